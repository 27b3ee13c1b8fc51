"""Takes snapshots while a case plays, and holds them against SELECT and against the log's events."""

import json
import subprocess
from collections import Counter
from pathlib import Path

from case_file import MARKS, Case, Mismatch, Tables
from check import Command, describe, read_image
from servers import Server


def _lines(command: Command) -> list[bytes]:
    run = subprocess.run(command, capture_output=True, timeout=120)
    if run.returncode:
        raise Mismatch(f"{command[1]}: exit status {run.returncode}: {run.stderr.decode(errors='replace')[-300:]}")
    return run.stdout.splitlines()


def _spelling(line: bytes) -> tuple:
    """A row with its numbers as they were written, so that 1.0 is not 1, nor -0 the same as 0."""
    event = json.loads(line, parse_float=lambda text: [text], parse_int=lambda text: [text])
    return event["db"], event.get("table"), json.dumps(event.get("after"))


class CaseSnapshots:
    def __init__(self, rowtap: Path, server: Server, case: Case, after_each: bool) -> None:
        # The marks are copied too, so that there is always a table.
        self._command = [rowtap, "snapshot", "--source", server.url, "--chunk-rows", "2" if after_each else "100"]
        self._case = case
        self._after_each = after_each
        self._taken: dict[int, list[bytes]] = {}

    def take(self, number: int) -> None:
        following = [statement.text for statement in self._case.statements[number : number + 1]]
        if self._after_each or not following or following[0].startswith(("DELETE", "DROP")):
            self._taken[number] = _lines(self._command)

    def check(self, states: list[Tables], log_reader: Command | None) -> None:
        for number, lines in self._taken.items():
            try:
                self._check_rows(lines, states[number])
            except Mismatch as error:
                raise Mismatch(f"snapshot after {self._case.statements[number - 1].text[:100]!r}: {error}") from None
        if log_reader:
            read = {row for lines in self._taken.values() for row in map(_spelling, lines) if row[0] != MARKS}
            assert read, "no snapshot had a row"
            if unlogged := read - set(map(_spelling, _lines(log_reader))):
                raise Mismatch(f"the log has no row that reads as {str(unlogged.pop())[:1000]}")

    def _check_rows(self, lines: list[bytes], tables: Tables) -> None:
        # MariaDB lists its sequences among the tables.
        left = {
            name: Counter(table.rows) for name, table in tables.items() if "next_not_cached_value" not in table.types
        }
        for event in map(json.loads, lines):
            if event["db"] == MARKS:
                continue
            name = event["db"], event["table"]
            if event["pk"] != tables[name].pk:
                raise Mismatch(f"`pk` is {event['pk']}, the table's is {tables[name].pk}")
            image = read_image(event, "after", tables[name], partial=False)
            if left[name][tuple(image.values())] == 0:
                raise Mismatch(describe(image, left[name], tables[name]))
            left[name][tuple(image.values())] -= 1
        if missing := [name for name, rows in left.items() if +rows]:
            raise Mismatch(f"rows of {missing} never arrived")
