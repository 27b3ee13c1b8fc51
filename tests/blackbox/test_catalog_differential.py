"""The tracked catalog equals information_schema after each statement of a random sequence."""

from contextlib import closing, suppress

import pytest
from catalogs import Probe
from ddl_run import Run, ServerCrash
from random_ddl import DATABASES
from servers import FLAVORS

FAST_DDL = [
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=OFF",
    "--performance-schema=OFF",
    "--loose-innodb-log-writer-threads=OFF",
]


def play(run, program, statements):
    with Probe(program) as reader:
        while run.accepted < statements:
            run.advance()
            if run.accepted % 100 == 0:
                reader.ask("server", run.server.url, *DATABASES)
                run.compare_all(reader, f"as read from the server after {run.accepted} statements")
                run.compare_all(run.tracker, f"after {run.accepted} statements")


def test_random_ddl(server, tool):
    with Probe(tool("catalog_probe")) as tracker, closing(Run(server, tracker, seed=1)) as run:
        play(run, tool("catalog_probe"), 400)
    assert not run.differences
    assert run.refusals == 0


@pytest.mark.full_only
def test_much_random_ddl(flavor, start_server, tool):
    left = 20_000
    differences = []
    refusals = 0
    first_seed = 100 * (FLAVORS.index(flavor) + 1)
    # Some statements crash a server, MySQL 5.7.20 most of all. A new one then takes over.
    for seed in range(first_seed, first_seed + 20):
        with Probe(tool("catalog_probe")) as tracker:
            run = Run(start_server(*FAST_DDL), tracker, seed)
            with suppress(ServerCrash):
                play(run, tool("catalog_probe"), left)
        left -= run.accepted
        differences += run.differences
        refusals += run.refusals
        if left == 0:
            break
    assert not differences
    assert refusals <= 10
    assert left == 0
