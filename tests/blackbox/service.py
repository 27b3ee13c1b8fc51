"""Runs `rowtap run` as an operator would."""

import json
import os
import signal
import subprocess
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

from servers import DIE_WITH_PARENT, PASSWORD, free_port

from cli import PATIENCE_SECONDS, Event, ids, row_events, wait_until

TOKEN = "a-token-for-tests"


def read_lines(path: Path) -> list[Event]:
    """The whole lines of a file that may still be written."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []


def file_sink(name: str) -> str:
    """The key for a pipe that writes what Service.wait_for_ids() reads."""
    return f'sink = "file:{name}.jsonl"'


class Service:
    """A configuration file, a data directory, and the process that runs on them, if there is one."""

    def __init__(self, program: Path, home: Path) -> None:
        home.mkdir(exist_ok=True)
        self.program = program
        self.home = home
        self.data = home / "data"
        self.config = home / "rowtap.toml"
        self.stdout = home / "stdout"
        self.port = free_port()
        self.process: subprocess.Popen[bytes] | None = None
        self._log = home / "log"
        self._log.touch()

    def configure(self, url: str, pipes: str, source: str = "") -> "Service":
        """Writes a configuration with the source `db`; `source` holds more keys for it."""
        self.config.write_text(
            f'data_dir = "data"\n[admin]\nlisten = "127.0.0.1:{self.port}"\ntoken = "{TOKEN}"\n'
            f'[source.db]\nurl = "{url}"\n{source}\n{pipes}\n'
        )
        return self

    @property
    def log(self) -> str:
        return self._log.read_text()

    def launch(self, *arguments: object, **environment: str) -> None:
        command = [*DIE_WITH_PARENT, str(self.program), "run", *map(str, arguments or [self.config])]
        with self._log.open("ab") as log, self.stdout.open("ab") as stdout:
            self.process = subprocess.Popen(command, stdout=stdout, stderr=log, env=os.environ | environment)

    def start(self, **environment: str) -> "Service":
        """Returns when no source or pipe is starting any more, so that what commits next is delivered."""
        self.launch(**environment)
        self.wait_for_start()
        return self

    def wait_for_start(self) -> None:
        self.wait_until(self._has_started, "the start")

    def _has_started(self) -> bool:
        try:
            status = self.status()
        except OSError:
            return False
        return all(part["state"] != "starting" for part in status["sources"] + status["pipes"])

    def refusal(self, status: int = 2, **environment: str) -> str:
        """What a start that must fail says."""
        earlier = len(self.log)
        self.launch(**environment)
        assert self.process.wait(PATIENCE_SECONDS) == status and PASSWORD not in self.log, self.log
        return self.log[earlier:]

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(PATIENCE_SECONDS) == 0 and PASSWORD not in self.log, self.log[-3000:]

    def reload(self) -> None:
        """Returns when the service has taken or refused the configuration."""
        earlier = self.log.count("reload")
        self.process.send_signal(signal.SIGHUP)
        self.wait_until(lambda: self.log.count("reload") > earlier, "the reload")

    def get(self, path: str) -> tuple[int, str]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://127.0.0.1:{self.port}{path}", timeout=PATIENCE_SECONDS) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def status(self) -> dict[str, Any]:
        return json.loads(self.get("/api/status")[1])

    def source(self) -> dict[str, Any]:
        return self.status()["sources"][0]

    def pipe(self, name: str) -> dict[str, Any]:
        return next(pipe for pipe in self.status()["pipes"] if pipe["name"] == name)

    def command(self, *arguments: object, status: int = 0) -> str:
        """Runs `rowtap status` or `rowtap pipe`, and returns all that it prints."""
        run = subprocess.run(
            [self.program, *map(str, arguments), "--config", self.config],
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert run.returncode == status, run.stdout + run.stderr + self.log[-2000:]
        return run.stdout + run.stderr

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Waits for something that needs the process to stay alive."""
        try:
            wait_until(lambda: self.process.poll() is not None or condition(), what)
        except AssertionError as error:
            raise AssertionError(f"{error}: {self.log[-3000:]}") from None
        assert self.process.poll() is None, f"it ended before {what}: {self.log[-3000:]}"

    def wait_for_state(self, pipe: str, state: str) -> str:
        """Returns the pipe's problem."""
        return self.wait_for_problem(pipe, state, "")

    def wait_for_problem(self, pipe: str, state: str, words: str) -> str:
        """Both come from one status, since a pipe that retries shows no problem while it tries."""
        seen: dict[str, Any] = {}

        def has_it() -> bool:
            seen.update({"problem": ""} | self.pipe(pipe))
            return seen["state"] == state and words in seen["problem"]

        self.wait_until(has_it, f"{pipe} to be {state} {words}".strip())
        return str(seen["problem"])

    def wait_for_lines(self, path: Path, count: int) -> list[Event]:
        self.wait_until(lambda: len(read_lines(path)) >= count, f"{count} lines in {path.name}")
        return read_lines(path)

    def wait_for_ids(self, name: str, expected: list[int]) -> list[Event]:
        """Returns the row events of a file_sink(), which must be those rows and no others."""
        path = self.home / f"{name}.jsonl"
        self.wait_until(lambda: len(ids(read_lines(path))) >= len(expected), f"{len(expected)} rows in {path.name}")
        events = row_events(read_lines(path))
        assert ids(events) == expected, self.log[-3000:]
        return events
