"""scripts/layers.py passes a tree that keeps to its tables, and names each way of leaving them."""

import subprocess
import sys
from pathlib import Path

import pytest

LAYERS = Path(__file__).parents[2] / "scripts" / "layers.py"
PAGE = "docs/architecture.md"
TREE = {
    PAGE: """\
### The library
| `base/` | Bytes | |
| `log/` | Events | |
| `model/` | Changes | |
| `stream/` | Both | `log` |
### The service and the program
| `sink/` | Sinks | `stream` |
| `sink/odd/` | One apart | |
| `cli/` | Flags | All above |
""",
    "include/rowtap/api.h": "#include <string>",
    "src/base/base.h": '#include "rowtap/api.h"',
    "src/log/log.h": '#include "base/base.h"',
    "src/model/model.h": "",
    "src/stream/stream.h": '#include "log/log.h"',
    "src/sink/sink.h": "",
    "src/sink/redis/redis.cc": '#include "sink/sink.h"\n#include "stream/stream.h"',
    "src/sink/odd/odd.cc": "",
    "src/cli/main.cc": '#include "model/model.h"\n#include "sink/sink.h"',
}


def check(root, changes):
    for name, text in (TREE | changes).items():
        if text is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
    run = subprocess.run([sys.executable, LAYERS, root], capture_output=True, text=True)
    assert run.stderr == ""
    return run.returncode, run.stdout.splitlines()


def test_a_tree_that_keeps_to_its_tables_passes(tmp_path):
    assert check(tmp_path, {}) == (0, [])


@pytest.mark.parametrize(
    ("file", "text", "fault"),
    [
        ("src/model/model.h", '#include "log/log.h"', "does not let model/ use log/"),
        ("src/model/model.h", "#  include <log/log.h>", "does not let model/ use log/"),
        ("src/model/model.h", '#include "../log/log.h"', "does not let model/ use log/"),
        ("src/sink/sink.h", '#include "log/log.h"', "src/sink/sink.h:1: includes src/log/log.h"),
        ("src/sink/odd/odd.cc", '#include "sink/sink.h"', "does not let sink/odd/ use sink/"),
        ("src/base/base.h", '#include "log/log.h"', "base/ may not use log/, which stands below it"),
        ("src/log/log.h", '#include "sink/sink.h"', "the library's log/ may not use the service's sink/"),
        ("include/rowtap/api.h", '#include "base/base.h"', "a public header may not use a private one"),
        ("src/new/new.cc", "", "src/new/: the tables in docs/architecture.md lack this folder"),
        ("src/stream/stream.h", "", "docs/architecture.md:5: stream/ does not use log/"),
        ("src/sink/odd/odd.cc", None, "there is no code in src/sink/odd/"),
    ],
)
def test_a_fault_is_named(tmp_path, file, text, fault):
    status, lines = check(tmp_path, {file: text})
    assert status == 1
    assert len(lines) == 1 and fault in lines[0], lines


def test_no_row_can_let_the_library_use_the_service(tmp_path):
    page = TREE[PAGE].replace("| Changes | |", "| Changes | `sink` |")
    assert check(tmp_path, {PAGE: page, "src/model/model.h": '#include "sink/sink.h"'})[0] == 1
