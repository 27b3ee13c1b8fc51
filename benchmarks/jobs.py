"""The jobs in which rowtap and its peers write changes out, or only decode them."""

import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import peer_tools
import workload
from contest import Contest, Entrant, OneShot, hold, resident, start_peer, tally_lines
from harness import Command, mysqldump, output_digest
from stage import Stage, staged

Installers = dict[str, Callable[[], list[str]]]

FILE_PEERS: Installers = {
    "go-mysql": peer_tools.go_mysql,
    "binlog-connector-java": peer_tools.java_connector,
    "mysql_common": peer_tools.mysql_common,
}
LIVE_PEERS: Installers = {
    "go-mysql canal": peer_tools.go_mysql,
    "Debezium": peer_tools.debezium,
    "python-mysql-replication": peer_tools.python_replication,
}
# Leaner than any of those: it follows no table definitions.
SYNCER = "go-mysql BinlogSyncer"
SENDING = "receiving alone"
TWO_THREADS = "rowtap --threads 2"
# What the machine's second core is worth.
TWO_PROCESSES = "two rowtaps at once"
TENFOLD = "{}, ten times the workload"


def _peers(stack: ExitStack, installers: Installers, task: dict[str, object]) -> list[Entrant]:
    tally = None if task["job"] == "decode" else tally_lines
    return [Entrant(name, start_peer(stack, install, task), tally) for name, install in installers.items()]


def _tally_matches(pattern: bytes, path: Path) -> list[int]:
    ids = [int(found[1]) for found in re.finditer(pattern, path.read_bytes())]
    return [len(ids), sum(ids)]


def decode(stage: Stage, runs: int) -> Contest:
    with ExitStack() as stack:
        ours = Entrant("rowtap", stack.enter_context(resident([stage.build / "read_values", *stage.files])))
        return hold([ours, *_peers(stack, FILE_PEERS, stage.task("decode"))], stage.expected, runs)


def to_json(stage: Stage, runs: int) -> Contest:
    if output_digest(stage.decode()) != output_digest(stage.decode("--threads", "2")):
        sys.exit(f"{stage.name}: decode prints something else with two threads")
    statements = partial(_tally_matches, rb"\n### (?:INSERT|UPDATE|DELETE) .*\n.*\n###   @1=(\d+)")
    twice: Command = ["sh", "-c", '"$@" & "$@" && wait $!', "sh", *stage.decode()]
    with ExitStack() as stack:
        entrants = [
            Entrant("rowtap", OneShot(stage.decode()), tally_lines),
            Entrant(TWO_THREADS, OneShot(stage.decode("--threads", "2")), tally_lines),
            Entrant(TWO_PROCESSES, OneShot(twice), is_limit=True, expected=[2 * stage.changes]),
            *_peers(stack, FILE_PEERS, stage.task("json")),
            Entrant("mysqlbinlog", OneShot(stage.mysqlbinlog()), statements),
        ]
        return hold(entrants, stage.expected, runs)


def live(stage: Stage, runs: int) -> Contest:
    with ExitStack() as stack:
        entrants = [
            Entrant("rowtap", OneShot(stage.tail()), tally_lines),
            Entrant(SENDING, OneShot([stage.build / "drain", str(stage.server.port), stage.first]), is_limit=True),
            *_peers(stack, LIVE_PEERS, stage.task("live")),
            *_peers(stack, {SYNCER: peer_tools.go_mysql}, stage.task("syncer")),
        ]
        return hold(entrants, stage.expected, runs)


def snapshot(stage: Stage, runs: int) -> Contest:
    expected = stage.count_and_sum("id")
    ours: Command = [stage.rowtap, "snapshot", "--source", stage.url, "--include", stage.name]
    dumped_rows = partial(_tally_matches, rb"(?:VALUES |\),)\((\d+),")
    with ExitStack() as stack:
        entrants = [
            Entrant("rowtap", OneShot(ours), tally_lines),
            *_peers(stack, {"Debezium": peer_tools.debezium}, stage.task("snapshot") | {"changes": expected[0]}),
            Entrant("mysqldump", OneShot(mysqldump(stage.server, stage.name)), dumped_rows),
        ]
        return hold(entrants, expected, runs)


def growth(stage: Stage, runs: int) -> Contest:
    with staged(stage.build, stage.name, 10 * stage.changes / workload.CHANGES[stage.name]) as large:
        entrants = [
            Entrant(title.format(name), OneShot(command(each)), tally_lines, expected=each.expected)
            for name, command in (("decode", Stage.decode), ("tail", Stage.tail))
            for title, each in (("{}", stage), (TENFOLD, large))
        ]
        return hold(entrants, stage.expected, runs)
