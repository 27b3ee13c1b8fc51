"""Takes text from the program, runs its SQL through the servers' own clients, and tells what tables hold."""

import os
import pty
import re
import subprocess
from contextlib import suppress
from typing import Any

from scene import Scene
from servers import PASSWORD, program

from cli import PATIENCE_SECONDS, Cli

CONTROL_CODE = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printed(cli: Cli, *arguments: object, status: int = 0) -> tuple[str, str]:
    """Standard output and standard error, which must both be safe for a terminal."""
    run = subprocess.run(cli.command(*arguments), capture_output=True, timeout=PATIENCE_SECONDS)
    output, errors = run.stdout.decode(), run.stderr.decode()
    assert run.returncode == status and PASSWORD not in errors, errors
    assert not CONTROL_CODE.search(output + errors)
    return output, errors


def on_terminal(cli: Cli, stream: str, *arguments: object, **environment: str) -> str:
    """What the program writes to `stream`, stdout or stderr, when that alone is a terminal."""
    screen, terminal = pty.openpty()
    streams: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: terminal}
    shown = b""
    with subprocess.Popen(cli.command(*arguments), env=os.environ | environment, **streams) as process:
        os.close(terminal)
        with suppress(OSError):  # how a terminal tells that its other end is closed
            while piece := os.read(screen, 1 << 16):
                shown += piece
    os.close(screen)
    assert process.returncode == 0
    return shown.decode()


def run_script(scene: Scene, script: str, *options: str) -> subprocess.CompletedProcess[str]:
    command = [program(scene.server.flavor, "mysql"), "--no-defaults", f"--socket={scene.server.socket}"]
    command += ["--user=root", "--max-allowed-packet=1G", "--skip-column-names", *options]
    return subprocess.run(
        command, input=script, capture_output=True, encoding="utf-8", errors="replace", timeout=PATIENCE_SECONDS
    )


def apply(scene: Scene, script: str, *options: str) -> None:
    run = run_script(scene, script, *options)
    if run.returncode or "ERROR" in run.stderr:
        step = re.search(r"conflict at step (\d+)", run.stderr)
        lines = [line for line in script.splitlines() if step and re.search(rf"_step = {step[1]}\b", line)]
        raise AssertionError(f"{run.stderr[-1000:]}\n{''.join(lines)[:9000]}")


def is_rolled_back(errors: str, reason: str = "") -> bool:
    """The tests' MySQL 5.7 has no file of messages, and gives only the error's number."""
    return f"rowtap undo is rolled back: {reason}" in errors or "Unknown error 1231" in errors


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def contents(scene: Scene) -> dict[str, Any]:
    """Each table's checksum and bytes. A checksum sees only the text of JSON, so its types are listed too."""
    found: dict[str, Any] = {}
    for (table,) in scene.sql("SHOW TABLES"):
        columns = scene.sql(f"SHOW COLUMNS FROM {quoted(table)}")
        summed = [quoted(column) for column, kind, *_ in columns if kind != "json"]
        checksum = [f"CHECKSUM TABLE {quoted(table)}"]
        if scene.server.flavor == "mysql-5.7" and len(summed) < len(columns):  # its sum of equal JSON varies
            copy = f"CREATE TEMPORARY TABLE copy SELECT {', '.join(summed)} FROM {quoted(table)}"
            checksum = ["SET sql_mode = 'ALLOW_INVALID_DATES'", copy, "CHECKSUM TABLE copy"]
        found[f"checksum of {table}"] = scene.sql(*checksum)[0][1]
        cells = {}
        for column, kind, *_ in columns:
            name = quoted(column)
            cells[column] = f"HEX(CAST({name} AS BINARY))"
            if kind in ("json", b"json"):
                types = (f"JSON_TYPE(JSON_EXTRACT({name}, '{path}'))" for path in ("$", "$.n", "$.k[0]"))
                cells[f"types in {column}"] = f"CONCAT_WS(' ', {', '.join(types)})"
        rows = sorted(scene.sql(f"SELECT {', '.join(cells.values())} FROM {quoted(table)}"), key=repr)
        found |= {f"{table}.{column}": [row[i] for row in rows] for i, column in enumerate(cells)}
    return found
