"""What the benchmarks share: the tests' throwaway servers, and the commands that are measured."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests" / "blackbox"))

from redis_servers import Redis
from servers import FLAVORS, Server, program

from service import Service

__all__ = ["FLAVORS", "Command", "Redis", "Server", "Service", "count_rows", "program", "readers"]

Command = Sequence[str | Path]


def readers(rowtap: str, server: Server, first: str, end: str) -> tuple[Command, Command]:
    """`decode` and `tail` over the server's newest files, from `first` up to the empty one named `end`."""
    source = f"{server.url}?ssl-mode=disabled"
    return (
        [rowtap, "decode", *server.binlogs(first, end)],
        [rowtap, "tail", "--source", source, "--from", f"{first}:4", "--until", "end"],
    )


def count_rows(command: Command) -> int:
    """Runs the command and counts the row changes that it prints."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        rows = sum(b'"after":' in line or b'"before":' in line for line in process.stdout or [])
    if process.returncode:
        sys.exit(f"{command[0]} ended with status {process.returncode}")
    return rows
