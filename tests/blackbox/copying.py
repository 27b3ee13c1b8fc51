"""What the tests of snapshots share: a table to copy, a way to act in the middle of a copy, and a consumer."""

import json
import subprocess
import threading
from collections.abc import Callable, Iterable

from scene import Scene

from cli import PATIENCE_SECONDS, Cli, Event, Outcome

# One of each dialect, and the ways in which they tell what has committed.
MAIN_FLAVORS = ("mysql-5.7", "mysql-8.4", "mariadb")
COMMANDS = {"snapshot": ["snapshot"], "tail": ["tail", "--snapshot", "--until", "end"]}
ROWS = 1500


def fill(scene: Scene, table: str = "t", ids: Iterable[int] = range(ROWS), key: str = "PRIMARY KEY") -> None:
    """The rows are wide, so that they are far more than a pipe holds."""
    scene.sql(
        f"CREATE TABLE {table} (id INT NOT NULL {key}, version INT NOT NULL, note VARCHAR(600))",
        f"INSERT INTO {table} VALUES " + ",".join(f"({number}, 0, REPEAT('n', 500))" for number in ids),
    )


def copy(cli: Cli, scene: Scene, *arguments: object, command: str = "snapshot") -> Outcome:
    return cli.run(*COMMANDS[command], "--source", scene.url, "--include", scene.db, *arguments)


def copy_with_pause(
    cli: Cli,
    scene: Scene,
    command: str,
    act: Callable[[subprocess.Popen], object],
    *arguments: object,
    tables: str = "*",
) -> Outcome:
    """Calls `act` with the process once the first row is out. Nobody reads meanwhile, so the copy can't get far."""
    words = [*COMMANDS[command], "--source", scene.url, "--include", f"{scene.db}.{tables}", "--chunk-rows", 40]
    process = subprocess.Popen(
        cli.command(*words, *arguments), stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    )
    cli.kill_at_end(process)
    watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
    watchdog.start()
    start = process.stdout.read(1)
    watchdog.cancel()
    assert start, process.stderr.read()
    act(process)
    rest, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    return Outcome(process.returncode, [json.loads(line) for line in (start + rest).splitlines()], stderr.decode())


def reads(events: list[Event], table: str = "t") -> list[dict]:
    return [event["after"] for event in events if event["op"] == "read" and event["table"] == table]


def replay(events: list[Event], table: str = "t") -> list[dict]:
    """The rows that a consumer ends with, by `id`. A read that contradicts an earlier event is a failure."""
    rows: dict[int, dict] = {}
    gone: set[int] = set()
    for event in events:
        if event.get("table") != table:
            continue
        before, after = event.get("before"), event.get("after")
        if event["op"] == "truncate":
            gone.update(rows)
            rows.clear()
        elif event["op"] == "read":
            assert after["id"] not in gone, f"a row came back: {after}"
            known = rows.get(after["id"], {})
            assert all(after.get(name, value) == value for name, value in known.items()), f"{known} became {after}"
            rows[after["id"]] = after
        else:
            old = {}
            if before:
                old = rows.pop(before["id"], before)
                gone.add(before["id"])
            if after:
                row = old | after
                rows[row["id"]] = row
                gone.discard(row["id"])
    return [rows[key] for key in sorted(rows)]
