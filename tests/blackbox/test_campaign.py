"""The fault campaign, and that its checker can fail. ROWTAP_SEED chooses another run."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from fault_campaign.changes import CanalBatch, Transaction, Write, row_change
from fault_campaign.checker import Checker, mirror_differences
from fault_campaign.faults import KINDS
from fault_campaign.plan import plan
from servers import DIE_WITH_PARENT

SEED = os.environ.get("ROWTAP_SEED", "1")


def run_campaign(rowtap, faults, minutes):
    command = [*DIE_WITH_PARENT, sys.executable, Path(__file__).with_name("campaign.py"), "--rowtap", rowtap]
    command += ["--seed", SEED, "--faults", str(faults), "--minutes", str(minutes)]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0 and "passed: " in run.stdout, run.stdout + run.stderr


@pytest.mark.flavors("mysql-8.4")
def test_a_short_campaign(rowtap, flavor):
    run_campaign(rowtap, len(KINDS), minutes=1.5)


@pytest.mark.full_only
@pytest.mark.flavors("mysql-8.4")
def test_a_long_campaign(rowtap, flavor):
    run_campaign(rowtap, 150, minutes=15)


def test_the_seed_decides_the_plan():
    def faults(seed):
        return list(itertools.islice(plan(seed, list(KINDS)), 100))

    assert faults(1) == faults(1) != faults(2)
    assert {fault.kind for fault in faults(1)[: len(KINDS)]} == set(KINDS)


def update(key, version, column="balance", value=5):
    before, after = ({"id": key, "version": each, column: value} for each in (version - 1, version))
    return Write(row_change("account", "update", before, after), ("account", key), version)


# The first two are by one writer. The third changes a row of the first, and the fourth has nothing to do with any.
COMMITTED = [
    Transaction(1, 1, [update(1, 1), update(2, 1)]),
    Transaction(1, 2, [update(3, 1)]),
    Transaction(2, 1, [update(1, 2)]),
    Transaction(3, 1, [update(4, 1)]),
]
A, B, C, D, E = (write.change for transaction in COMMITTED for write in transaction.writes)


def kinds_of(violations):
    return {violation.partition(":")[0] for violation in violations}


STREAMS = {
    "as committed": ([A, B, C, D, E], set()),
    "another possible order": ([E, A, B, D, C], set()),
    "lost": ([A, B, D, E], {"lost"}),
    "lost at the end": ([A, B, C, D], {"lost"}),
    "repeated": ([A, B, C, C, D, E], {"repeated"}),
    "never committed": ([A, B, C, D, E, update(5, 1).change], {"invented"}),
    "a wrong value": ([A, B, update(3, 1, value=6).change, D, E], {"invented", "lost"}),
    "a wrong name": ([A, B, update(3, 1, column="c1").change, D, E], {"invented", "lost"}),
    "against a writer's order": ([C, A, B, D, E], {"out of order"}),
    "against a row's order": ([D, A, B, C, E], {"out of order"}),
    "against a transaction's order": ([B, A, C, D, E], {"out of order"}),
    "interleaved": ([A, E, B, C, D], {"out of order"}),
}


@pytest.mark.parametrize("case", STREAMS)
def test_the_checker_on_a_stream(case):
    changes, expected = STREAMS[case]
    assert kinds_of(Checker(COMMITTED).stream(changes)) == expected
    assert kinds_of(Checker(COMMITTED).canal([CanalBatch(1, changes, True)])) == expected


PARTITIONS = {
    "as committed": ([A, D], [B, C, E], set()),
    "lost": ([A, D], [B, E], {"lost"}),
    "repeated": ([A, D], [B, C, E, E], {"repeated"}),
    "a wrong value": ([A, D], [B, C, update(4, 1, value=None).change], {"invented", "lost"}),
    "against a row's order": ([D, A], [B, C, E], {"out of order"}),
    "against a writer's order": ([A, D], [C, B, E], {"out of order"}),
    "a row in two partitions": ([A], [B, C, D, E], {"out of order"}),
}


@pytest.mark.parametrize("case", PARTITIONS)
def test_the_checker_on_partitions(case):
    *partitions, expected = PARTITIONS[case]
    assert kinds_of(Checker(COMMITTED).partitions(dict(enumerate(partitions)))) == expected


# Each batch is its connection, its changes, and whether an ack was sent. Then come the batches seen again.
REPLAYS = {
    "no ack": ([(1, [A, B], True), (1, [C], False), (2, [C, D, E], True)], 1, set()),
    "an ack in flight": ([(1, [A, B], True), (1, [C, D], True), (2, [C], True), (2, [D, E], True)], 2, set()),
    "an ack in flight that was stored": ([(1, [A, B], True), (2, [C, D, E], True)], 0, set()),
    "a stored ack": (
        [(1, [A, B], True), (1, [C], True), (2, [B, C, D, E], True)],
        1,
        {"repeated after its ack was stored"},
    ),
    "an ack that an empty transaction shows as stored": (
        [(1, [A, B], True), (1, [], True), (2, [A, B, C, D, E], True)],
        1,
        {"repeated after its ack was stored"},
    ),
    "passed over without an ack": ([(1, [A, B], False), (2, [C, D, E], True)], 0, {"lost"}),
    "different the second time": ([(1, [A, B, C, D], True), (2, [A, B, D, C, E], True)], 1, {"out of order"}),
}


@pytest.mark.parametrize("case", REPLAYS)
def test_the_checker_on_canal_batches(case):
    batches, seen_again, expected = REPLAYS[case]
    checker = Checker(COMMITTED)
    assert kinds_of(checker.canal([CanalBatch(*batch) for batch in batches])) == expected
    assert checker.canal_batches_seen_again == seen_again


@pytest.mark.parametrize(
    ("mirrored", "count"), [({"a": 1, "b": 2}, 0), ({"a": 1}, 1), ({"a": 1, "b": 3}, 1), ({"a": 1, "b": 2, "c": 3}, 1)]
)
def test_the_checker_on_a_mirror(mirrored, count):
    assert len(list(mirror_differences({"a": 1, "b": 2}, mirrored))) == count
