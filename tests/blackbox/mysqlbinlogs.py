"""Runs `rowtap mysqlbinlog` beside MySQL 8.4's own program, and replays scripts."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

import pytest
from servers import PASSWORD, USER, NotInstalled, Server, program

from cli import PATIENCE_SECONDS

Words = Sequence[str | Path]
Run = subprocess.CompletedProcess[bytes]
ZONE = "Europe/Berlin"


class Mysqlbinlogs:
    def __init__(self, rowtap: Path, folder: Path) -> None:
        try:
            self.original = program("mysql-8.4", "mysqlbinlog")
        except NotInstalled as reason:
            pytest.skip(str(reason))
        self.rowtap = rowtap
        self.folder = folder
        # The first word. Tests of option files replace it.
        self.defaults = "--no-defaults"
        self.environment = {**os.environ, "TZ": ZONE, "HOME": str(folder), "TMPDIR": str(folder)}

    def run(self, command: Words, stdin: bytes = b"") -> Run:
        for left_over in self.folder.glob("SQL_LOAD_MB-*"):  # the next one would get another name
            left_over.unlink()
        return subprocess.run(command, input=stdin, capture_output=True, env=self.environment, timeout=PATIENCE_SECONDS)

    def ours(self, *words: str | Path, stdin: bytes = b"") -> Run:
        return self.run([self.rowtap, "mysqlbinlog", self.defaults, *words], stdin)

    def theirs(self, *words: str | Path, stdin: bytes = b"") -> Run:
        return self.run([self.original, self.defaults, *words], stdin)

    def script(self, *words: str | Path) -> bytes:
        run = self.ours(*words)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def agree(self, *words: str | Path, stdin: bytes = b"", succeeds: bool | None = True) -> bytes:
        """Both print the same, which is returned. With `succeeds` None, the status is not compared."""
        theirs, ours = self.theirs(*words, stdin=stdin), self.ours(*words, stdin=stdin)
        assert ours.returncode in (0, 1, 2) and PASSWORD.encode() not in ours.stderr, (words, ours.stderr)
        if succeeds is not None:
            assert (ours.returncode == 0) == (theirs.returncode == 0) == succeeds, (words, ours.stderr, theirs.stderr)
        if ours.stdout != theirs.stdout:
            lines = zip_longest(ours.stdout.split(b"\n"), theirs.stdout.split(b"\n"), fillvalue=b"(the end)")
            number, (got, wanted) = next((n, pair) for n, pair in enumerate(lines, 1) if pair[0] != pair[1])
            pytest.fail(f"{words}, line {number}:\n{got[:300]!r}\nin place of\n{wanted[:300]!r}")
        return theirs.stdout

    def agree_with_each_flag(self, files: Sequence[Path]) -> None:
        script = self.agree(*files)
        gtids = b",".join(re.findall(rb"GTID_NEXT= '([\w-]+:[\w:]+)'", script)[::2]).decode()
        times = re.findall(rb"^#(\d\d)(\d\d)(\d\d) +([\d:]+) server id", script, re.M)
        time = "{}-{}-{} {}".format(*(part.decode() for part in times[len(times) // 2]))
        first, last = (offsets(self.theirs(file).stdout) for file in (files[0], files[-1]))
        for flags in (
            ["-v"],
            ["-vv"],
            ["-v", "--base64-output=decode-rows"],
            ["--start-datetime", time],
            ["--stop-datetime", time],
            ["-v", f"--start-position={first[len(first) // 2]}"],
            [f"--stop-position={last[len(last) // 2]}"],
            ["-vv", "--database=app"],
            ["-d", "zz_marks", "--skip-gtids"],
            ["--include-gtids", gtids],
            ["-v", "--exclude-gtids", gtids],
            ["-vv", "--rewrite-db=app->a_longer_name", "--rewrite-db=zz_marks->z"],
            ["-D", "--idempotent", "--set-charset=utf8mb4"],
            ["--short-form"],
            ["-v", "--offset=23"],
        ):
            self.agree(*flags, *files)
        self.agree("--base64-output=never", *files, succeeds=None)


def offsets(script: bytes) -> list[int]:
    return [int(offset) for offset in re.findall(rb"^# at (\d+)$", script, re.M)]


def row_lines(script: bytes) -> list[str]:
    return [line[4:].strip() for line in script.decode(errors="replace").split("\n") if line.startswith("### ")]


def remote(server: Server, settings: Mapping[str, str] | None = None) -> list[str]:
    values = {"host": "127.0.0.1", "port": str(server.port), "user": USER, "password": PASSWORD, **(settings or {})}
    return ["-R", *(f"--{name}={value}" for name, value in values.items())]


def replay(script: bytes, server: Server) -> None:
    client: Words = [program(server.flavor, "mysql"), "--no-defaults", f"--socket={server.socket}", "--user=root"]
    command = [*client, "--binary-mode", "--skip-comments", "--local-infile", "--max-allowed-packet=1G"]
    run = subprocess.run(command, input=script, capture_output=True)
    assert run.returncode == 0, run.stderr[-1000:]
