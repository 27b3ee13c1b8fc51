"""The program's commands and flags, as its --help lists them."""

import re
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from cli import PATIENCE_SECONDS


def output_of(*command: object, **options: object) -> str:
    """What a command prints that must succeed and complain of nothing."""
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options)
    assert (run.returncode, run.stderr) == (0, ""), run
    return run.stdout


def verbs_in(text: str) -> list[str]:
    return re.findall(r"^  (\w[\w-]*)", text.partition("\nSubcommands:\n")[2], re.M)


def flags_in(text: str) -> set[str]:
    return set(re.findall(r"^  (?:-.,)?(--[\w-]+)", text, re.M))


def examples_in(text: str) -> list[str]:
    return [line.strip() for line in text.partition("\nExamples:\n")[2].partition("\n\n")[0].splitlines()]


@cache
def help_texts(rowtap: Path) -> dict[str, str]:
    """By the whole name, such as `rowtap pipe pause`."""

    def walk(*words: str) -> Iterator[tuple[str, str]]:
        text = output_of(rowtap, *words, "--help")
        yield " ".join(["rowtap", *words]), text
        for verb in verbs_in(text):
            yield from walk(*words, verb)

    texts = dict(walk())
    assert {"rowtap init", "rowtap mysqlbinlog", "rowtap pipe rewind"} <= texts.keys()
    return texts
