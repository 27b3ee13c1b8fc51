"""Runs the program as a user would, and reads what it prints."""

import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from servers import DIE_WITH_PARENT, PASSWORD

PATIENCE_SECONDS = int(os.environ.get("ROWTAP_PATIENCE", "90"))  # only a failing test waits this long
Event = dict[str, Any]


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


def row_events(events: list[Event]) -> list[Event]:
    return [event for event in events if event["op"] in ("insert", "update", "delete", "read")]


def afters(events: list[Event]) -> list[dict[str, Any] | None]:
    return [event.get("after") for event in row_events(events)]


def ids(events: list[Event]) -> list[int]:
    return [(event.get("after") or event["before"])["id"] for event in row_events(events)]


@dataclass(repr=False)
class Outcome:
    status: int
    events: list[Event]
    stderr: str

    def __repr__(self) -> str:
        return f"status {self.status} after {len(self.events)} events: {self.stderr[-1500:]}"

    @property
    def warnings(self) -> list[str]:
        return [line for line in self.stderr.splitlines() if line.startswith("rowtap: warning:")]

    @property
    def errors(self) -> list[str]:
        return [line for line in self.stderr.splitlines() if line.startswith("rowtap: error:")]

    def done(self) -> list[Event]:
        """The events of a run that must have succeeded."""
        assert self.status == 0 and not self.errors and PASSWORD not in self.stderr, self
        return self.events

    def done_quietly(self) -> list[Event]:
        assert not self.warnings, self
        return self.done()

    def stopped(self, *words: str, status: int = 1) -> list[Event]:
        """The events of a run that must have ended on one line of error that holds all the words."""
        assert self.status == status and self.errors == self.stderr.splitlines()[-1:] != [], self
        assert PASSWORD not in self.stderr, self
        for word in words:
            assert word.lower() in self.errors[0].lower(), f"no {word!r} in: {self}"
        return self.events


class Tail:
    """A running `rowtap tail`, and what it has printed so far."""

    def __init__(self, command: list[str]) -> None:
        self.events: list[Event] = []
        self.stderr = ""
        self._broken_lines: list[bytes] = []
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self._readers = [threading.Thread(target=read, daemon=True) for read in (self._read_events, self._read_stderr)]
        for reader in self._readers:
            reader.start()

    def _read_events(self) -> None:
        with self.process.stdout as lines:
            for line in lines:
                try:
                    self.events.append(json.loads(line))
                except ValueError:
                    self._broken_lines.append(line[:200])

    def _read_stderr(self) -> None:
        with self.process.stderr as lines:
            for line in lines:
                self.stderr += line.decode()

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Waits for something that needs the program to stay alive."""

        def over() -> object:
            return condition() or not any(reader.is_alive() for reader in self._readers)

        try:
            wait_until(over, what)
        except AssertionError as error:
            raise AssertionError(f"{error} after {len(self.events)} events: {self.stderr[-1500:]}") from None
        assert condition(), f"it ended before {what}: {self.outcome()}"

    def wait_for_id(self, wanted: int) -> None:
        self.wait_until(lambda: wanted in ids(self.events[:]), f"the row with id {wanted}")

    def outcome(self) -> Outcome:
        """Waits for the program to end."""
        try:
            status = self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"still running after {len(self.events)} events: {self.stderr[-1500:]}") from None
        for reader in self._readers:
            reader.join()
        assert not self._broken_lines
        return Outcome(status, self.events, self.stderr)

    def interrupt(self, how: signal.Signals = signal.SIGINT) -> Outcome:
        self.process.send_signal(how)
        return self.outcome()


class Cli:
    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self._path = path
        self._cleanup = cleanup

    def command(self, *arguments: object) -> list[str]:
        return [*DIE_WITH_PARENT, str(self._path), *map(str, arguments)]

    def run(self, *arguments: object, stdin: bytes = b"", **environment: str) -> Outcome:
        run = subprocess.run(
            self.command(*arguments),
            input=stdin,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
            env=os.environ | environment,
        )
        assert run.stdout[-1:] in (b"", b"\n"), "the last line is not whole"
        return Outcome(run.returncode, [json.loads(line) for line in run.stdout.splitlines()], run.stderr.decode())

    def decode(self, *arguments: object, **options: Any) -> Outcome:
        return self.run("decode", *arguments, **options)

    def tail(self, url: str, start: str, *arguments: object, until: str = "end", **options: Any) -> Outcome:
        """Reads a stretch of a server's log."""
        return self.run("tail", "--source", url, "--from", start, "--until", until, *arguments, **options)

    def follow(self, url: str, *arguments: object) -> Tail:
        """Leaves `tail` running. Its start position is fixed when this returns."""
        tail = Tail(self.command("tail", "--source", url, *arguments))
        self.kill_at_end(tail.process)
        tail.wait_until(lambda: "streaming from" in tail.stderr, "the start of the stream")
        return tail

    def kill_at_end(self, process: subprocess.Popen[bytes]) -> None:
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
