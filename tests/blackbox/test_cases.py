"""The files in cases/, played on each server and read back live and from files. check.py does the comparing."""

import functools
from dataclasses import dataclass

import pytest
from case_file import CASES, load_case, play
from case_snapshots import CaseSnapshots
from check import check_output, commands, transaction_names
from servers import FLAVORS, Server

MYSQL = [flavor for flavor in FLAVORS if flavor != "mariadb"]


@dataclass(frozen=True)
class Variant:
    """Another way to log the same cases. Without --full it runs `short_cases` on `short_flavors`."""

    name: str
    options: list[str]
    flavors: list[str]
    short_flavors: list[str]
    short_cases: tuple[str, ...]  # prefixes
    gtid: bool = True


VARIANTS = [
    Variant(
        "full-metadata",
        ["--binlog-row-metadata=FULL"],
        flavors=["mysql-8.0", "mysql-8.4", "mysql-9", "mariadb"],
        short_flavors=["mysql-8.4", "mariadb"],
        short_cases=("basic", "charset", "ddl", "image", "value"),
    ),
    Variant(
        "no-gtid",
        [],
        flavors=MYSQL,
        short_flavors=["mysql-5.7", "mysql-8.4"],
        short_cases=("basic", "tx"),
        gtid=False,
    ),
    Variant(
        "compressed-events",
        ["--log-bin-compress=ON", "--log-bin-compress-min-len=10"],
        flavors=["mariadb"],
        short_flavors=["mariadb"],
        short_cases=("basic", "ddl-create", "tx", "value-blob"),
    ),
    Variant(
        "no-checksum",
        ["--binlog-checksum=NONE"],
        flavors=FLAVORS,
        short_flavors=["mysql-8.0", "mariadb"],
        short_cases=("basic", "tx"),
    ),
]
PORTABLE_SHORT_CASES = ("charset", "json", "value-blob", "value-char", "value-escapes")
# Each row of these is in the log as a whole, so a snapshot's can be held against it.
VALUE_CASES = ("charset", "image-generated", "json-large", "json-scalars", "json-typed", "value")


@functools.cache
def cases_for(flavor):
    return [path for path in CASES if flavor in load_case(path, flavor).servers]


def plain_runs():
    for flavor in FLAVORS:
        for path in cases_for(flavor):
            yield pytest.param(flavor, path, id=f"{flavor}-{path.stem}")


def variant_runs():
    for variant in VARIANTS:
        for flavor in variant.flavors:
            for path in cases_for(flavor):
                short = flavor in variant.short_flavors and path.stem.startswith(variant.short_cases)
                marks = [] if short else [pytest.mark.full_only]
                yield pytest.param(flavor, variant, path, marks=marks, id=f"{flavor}-{variant.name}-{path.stem}")


@pytest.fixture(scope="module")
def case_server():
    """Keeps the last server asked for. Cases drop every database, so they can't use the shared one."""
    running = {}

    def get(flavor, options=(), gtid=True):
        key = flavor, tuple(options), gtid
        if key not in running:
            stop()
            running[key] = Server(flavor, *options, gtid=gtid)
        return running[key]

    def stop():
        while running:
            running.popitem()[1].__exit__()

    yield get
    stop()


def play_and_check(rowtap, server, path, monkeypatch, portable_too=False, snapshots=None):
    case = load_case(path, server.flavor)
    first, end, states = play(server, case, snapshots and snapshots.take)
    names = transaction_names(server, server.binlogs(first, end))
    ways = commands(rowtap, server, first, end)
    check_output(ways["decode"], case, states, names)
    check_output(ways["tail"], case, states, names)
    if snapshots:
        snapshots.check(states, ways["decode"] if path.stem.startswith(VALUE_CASES) else None)
    if portable_too:
        monkeypatch.setenv("ROWTAP_NO_SIMD", "1")
        check_output(ways["decode"], case, states, names)


@pytest.mark.parametrize(("flavor", "path"), plain_runs(), indirect=["flavor"])
def test_case(rowtap, flavor, path, case_server, full, monkeypatch):
    portable_too = full or path.stem.startswith(PORTABLE_SHORT_CASES)
    server = case_server(flavor)
    takes_snapshots = full or path.stem.startswith(VALUE_CASES)
    snapshots = CaseSnapshots(rowtap, server, load_case(path, flavor), full) if takes_snapshots else None
    play_and_check(rowtap, server, path, monkeypatch, portable_too, snapshots)


@pytest.mark.parametrize(("flavor", "variant", "path"), variant_runs(), indirect=["flavor"])
def test_variant(rowtap, flavor, variant, path, case_server, monkeypatch):
    play_and_check(rowtap, case_server(flavor, variant.options, variant.gtid), path, monkeypatch)
