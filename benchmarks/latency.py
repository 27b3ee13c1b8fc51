"""The time from a commit, as the binlog has it, to its line's arrival at a reader of the program's output."""

import multiprocessing
import os
import re
import select
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import peer_tools
import workload
from contest import start_peer
from harness import DIE_WITH_PARENT, Server, scratch_folder
from stage import FLAVOR, Stage, output_lines

RATE = 1000
WARM_UP_SECONDS = 5
MEASURED_SECONDS = 10
PATIENCE_SECONDS = 60

# Starts a program that writes to the path, and tells whether it is installed.
Starter = Callable[[ExitStack, Stage, Path], bool]


def _start_rowtap(stack: ExitStack, stage: Stage, path: Path) -> bool:
    command = [*DIE_WITH_PARENT, str(stage.rowtap), "tail", "--source", stage.url, "--from", f"{stage.first}:4"]
    with path.open("w") as output:
        process = stack.enter_context(subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)
    return True


def _starter_of(install: Callable[[], list[str]]) -> Starter:
    def start(stack: ExitStack, stage: Stage, path: Path) -> bool:
        peer = start_peer(stack, install, stage.task("latency") | {"changes": 1 << 30})
        if peer:
            peer.begin(str(path))
        return peer is not None

    return start


def _await_first_line(server: Server, reader: int) -> None:
    for number in range(1, 10 * PATIENCE_SECONDS):
        server.query(f"INSERT INTO steady.sbtest VALUES (-{number}, 0, '', '')")
        if select.select([reader], [], [], 0.1)[0]:
            return
    sys.exit("no change has arrived")


def _arrivals(reader: int, last_id: int) -> dict[int, float]:
    pieces: list[tuple[float, bytes]] = []
    last = re.compile(rb'"id":%d\b' % last_id)
    while not pieces or not last.search(pieces[-1][1]):
        if not select.select([reader], [], [], PATIENCE_SECONDS)[0]:
            sys.exit("the changes have stopped arriving")
        piece = os.read(reader, 1 << 20)
        pieces.append((time.time(), piece))
    arrivals, rest = {}, b""
    for moment, piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        arrivals.update({int(found[1]): moment for line in lines if (found := re.search(rb'"id":(\d+)', line))})
    return arrivals


def _commits(stage: Stage) -> dict[int, float]:
    log = b"".join(output_lines(stage.mysqlbinlog()))
    found = re.findall(rb"(?s)\n# original_commit_timestamp=(\d+).*?\n###   @1=(-?\d+)", log)
    return {int(number): int(micros) / 1e6 for micros, number in found}


def _run(build: Path, server: Server, start: Starter) -> list[float] | None:
    """The median and the 99th percentile, in milliseconds."""
    count = RATE * (WARM_UP_SECONDS + MEASURED_SECONDS)
    server.query("TRUNCATE steady.sbtest")
    stage = Stage(build, server, "steady", server.rotate(), "", count)
    with ExitStack() as stack:
        path = Path(stack.enter_context(scratch_folder())) / "lines"
        os.mkfifo(path)
        # For writing too, so that opening waits for nobody.
        reader = os.open(path, os.O_RDWR)
        stack.callback(os.close, reader)
        if not start(stack, stage, path):
            return None
        _await_first_line(server, reader)
        writer = multiprocessing.Process(target=workload.insert_steadily, args=(server, count, RATE))
        writer.start()
        arrivals = _arrivals(reader, count - 1)
        writer.join()
    stage.end = server.rotate()
    commits = _commits(stage)
    measured = range(RATE * WARM_UP_SECONDS, count)
    if any(number not in arrivals for number in range(count)):
        sys.exit("a change has not arrived")
    if commits[measured[-1]] - commits[measured[0]] > 1.01 * MEASURED_SECONDS:
        sys.exit(f"the server did not keep up with {RATE} transactions a second")
    percentiles = statistics.quantiles([1000 * (arrivals[number] - commits[number]) for number in measured], n=100)
    return [percentiles[49], percentiles[98]]


def measure(build: Path, runs: int) -> dict[str, list[list[float]]]:
    starters = {
        "rowtap": _start_rowtap,
        "go-mysql": _starter_of(peer_tools.go_mysql),
        "Debezium": _starter_of(peer_tools.debezium),
    }
    figures: dict[str, list[list[float]]] = {name: [] for name in starters}
    with Server(FLAVOR) as server:
        server.query("CREATE DATABASE steady", "USE steady", workload.SBTEST)
        for _ in range(runs):
            for name, start in starters.items():
                if percentiles := _run(build, server, start):
                    figures[name].append(percentiles)
    return figures
