"""The tracked catalog equals information_schema after each statement of a random sequence."""

from contextlib import closing

import pytest
from catalogs import Probe
from ddl_run import Run
from random_ddl import DATABASES


def play(server, program, seed, statements):
    with Probe(program) as tracker, Probe(program) as reader, closing(Run(server, tracker, seed)) as run:
        for done in range(1, statements + 1):
            run.advance()
            if done % 100 == 0:
                reader.ask("server", server.url, *DATABASES)
                run.compare_all(reader, f"as read from the server after {done} statements")
                run.compare_all(tracker, f"after {done} statements")


def test_random_ddl(server, tool):
    play(server, tool("catalog_probe"), seed=1, statements=400)


@pytest.mark.full_only
def test_much_random_ddl(start_server, tool):
    play(start_server("--innodb-flush-log-at-trx-commit=0"), tool("catalog_probe"), seed=2, statements=20_000)
