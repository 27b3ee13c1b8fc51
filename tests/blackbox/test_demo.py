"""scripts/demo shows events, and leaves nothing behind however it ends."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from servers import DIE_WITH_PARENT

from cli import PATIENCE_SECONDS

DEMO = Path(__file__).parents[2] / "scripts" / "demo"
pytestmark = pytest.mark.flavors("mariadb")


@contextmanager
def demo(rowtap):
    # Not pytest's folder, whose path may be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"ROWTAP": str(rowtap), "TMPDIR": folder}
        command = [*DIE_WITH_PARENT, DEMO]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, start_new_session=True) as process:
            try:
                yield process, Path(folder)
            finally:
                process.kill()


def test_demo(rowtap, flavor):
    with demo(rowtap) as (process, folder):
        output = process.communicate(timeout=PATIENCE_SECONDS)[0].decode()
        assert process.returncode == 0 and not list(folder.iterdir())
    events = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert [event["op"] for event in events] == ["ddl", "insert", "insert", "update", "insert", "ddl", "delete"]
    assert events[-1]["before"] == {"id": 1, "quantity": 1, "product": "Crème brûlée", "total": "7.50", "status": "new"}
    hashes = [text.split("\n\n")[0].splitlines() for text in output.split("HGETALL order:2\n")[1:]]
    row = ["id 2", "quantity 3", "product 龙井茶 🍵", "total 59.70"]
    assert hashes == [[*row, "status paid"], row]


def test_demo_cleans_up_on_ctrl_c(flavor, tmp_path):
    # A program that never starts its stream holds the demo still, with its server running.
    stalled = tmp_path / "stalled"
    stalled.write_text("#!/bin/sh\nexec sleep 600\n")
    stalled.chmod(0o755)
    with demo(stalled) as (process, folder):
        assert any(b"rowtap tail" in line for line in process.stdout)
        [pid_file] = folder.glob("*/data/*.pid")
        server = Path("/proc", pid_file.read_text().strip())
        assert server.exists()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 130
        assert not server.exists() and not list(folder.iterdir())
