"""What reaches Kafka under crashes, second writers and refusals. ROWTAP_SEED chooses another run of the crashes."""

import json
import os
import random
import shutil
import signal
import time
from collections.abc import Iterator

import pytest
from kafka_pipe import KafkaPipe, by_key
from kafka_server import Kafka
from ledger import Ledger, assert_history
from sink_table import SinkTable

from service import Service, read_lines

pytestmark = [pytest.mark.flavors("mysql-8.4", "mariadb"), pytest.mark.short_flavors("mysql-8.4")]

SEED = int(os.environ.get("ROWTAP_SEED", "1"))
# Rows of a transaction that takes many batches.
BIG = 2000
SMALL_BATCHES = 'batch_size = "64KiB"\n'


@pytest.fixture(scope="module")
def kafka() -> Iterator[Kafka]:
    with Kafka() as running:
        yield running


@pytest.fixture
def pipe(scene, service, kafka) -> KafkaPipe:
    return KafkaPipe(scene, service, kafka)


@pytest.fixture
def table(scene, service) -> SinkTable:
    return SinkTable(scene, service)


@pytest.fixture
def rival(pipe, rowtap, tmp_path) -> Iterator[KafkaPipe]:
    """The same pipe in another service."""
    service = Service(rowtap, tmp_path / "rival")
    yield KafkaPipe(pipe.scene, service, pipe.kafka)
    service.kill()


def create_big(pipe: KafkaPipe) -> None:
    rows = ",".join(f"({n}, 0)" for n in range(BIG))
    pipe.scene.sql("CREATE TABLE big (id INT PRIMARY KEY, n INT)", f"INSERT INTO big VALUES {rows}")


def assert_each_update_of_big_once(pipe: KafkaPipe) -> None:
    held = by_key(pipe.wait_for("big", sum(row["n"] for row in pipe.scene.select("big"))))
    assert {key: [event["after"]["n"] for event in events] for key, events in held.items()} == {
        f'{{"id":{row["id"]}}}': list(range(1, row["n"] + 1)) for row in pipe.scene.select("big")
    }


def checkpoints(pipe: KafkaPipe, isolation: str = "read_committed") -> list[dict]:
    records = pipe.kafka.read(pipe.checkpoint_topic, isolation)
    return [record.event["position"] for record in records if record.key == "checkpoint"]


def run_crashes(pipe: KafkaPipe, ledger: Ledger, kills: int) -> None:
    """Each kill follows a sign of delivery, or it might always come before the sink is open."""
    service, chance = pipe.service, random.Random(SEED)
    with ledger.load():
        for kill in range(1, kills + 1):
            if kill % 3 == 1:
                pipe.scene.sql("UPDATE big SET n = n + 1")
            if kill % 10 == 4:
                pipe.kafka.kill()
                pipe.kafka.start()
            if kill % 5:
                service.wait_for_start()
                service.wait_until(lambda: service.pipe(pipe.name)["state"] == "running", "the pipe to run")
            time.sleep(chance.uniform(0, 0.6))
            assert service.process.poll() is None, service.log[-3000:]
            service.kill()
            service.launch()
    pipe.scene.sql("CREATE TABLE the_end (id INT)")
    service.wait_until(lambda: pipe.read("the_end"), "the last statement")


def in_commit_order(events: list[dict]) -> list[dict]:
    return sorted(events, key=lambda event: (event["after"].get("n", event["after"]["id"]), event["seq"]))


def test_every_change_arrives_once_and_in_order_per_key(pipe, scene, full):
    ledger, kills = Ledger(scene.server, scene.db, most_rows=5), 100 if full else 8
    create_big(pipe)
    pipe.start(SMALL_BATCHES + "partitions = 8")
    run_crashes(pipe, ledger, kills)

    assert_each_update_of_big_once(pipe)
    history = ledger.history()
    [counts] = by_key(pipe.wait_for("counter", sum(change[1] == "counter" for change in history))).values()
    entries = pipe.wait_for("entry", len(history) - len(counts))
    assert counts == in_commit_order(counts)
    for partition in range(8):
        events = [record.event for record in entries if record.partition == partition]
        assert events and events == in_commit_order(events)
    assert_history(in_commit_order(counts + [event for [event] in by_key(entries).values()]), history)
    assert "Z error:" not in pipe.service.log

    committed = checkpoints(pipe)
    assert any(checkpoint.get("begun") for checkpoint in committed), "no transaction was split"
    aborted = len(checkpoints(pipe, "read_uncommitted")) - len(committed)
    print(f"{kills} kills, {len(history) + len(pipe.read('big'))} changes, {aborted} aborted Kafka transactions")


def test_at_least_once_loses_nothing(pipe, scene, kafka, full):
    ledger = Ledger(scene.server, scene.db, most_rows=5)
    create_big(pipe)
    pipe.start(SMALL_BATCHES + 'partitions = 8\ndelivery = "at-least-once"')
    run_crashes(pipe, ledger, 30 if full else 3)

    def first_copies(table: str) -> dict[str | None, list]:
        held = by_key(pipe.read(table))
        return {key: [json.loads(text) for text in dict.fromkeys(map(json.dumps, held[key]))] for key in held}

    [counts] = first_copies("counter").values()
    assert counts == in_commit_order(counts)
    assert_history(in_commit_order(counts + [event for [event] in first_copies("entry").values()]), ledger.history())
    updates = [[event["after"]["n"] for event in events] for events in first_copies("big").values()]
    assert updates == [list(range(1, row["n"] + 1)) for row in scene.select("big")]
    assert pipe.checkpoint_topic not in kafka.topics()


def freeze_in_a_transaction(pipe: KafkaPipe) -> None:
    """Returns with a part of an update of `big` written to Kafka and not committed."""
    process = pipe.service.process

    def is_caught() -> bool:
        if not checkpoints(pipe)[-1].get("begun"):
            pipe.scene.sql("UPDATE big SET n = n + 1")
        time.sleep(random.uniform(0, 0.2))
        process.send_signal(signal.SIGSTOP)
        written = checkpoints(pipe, "read_uncommitted")
        time.sleep(0.5)  # for a commit that is on its way; if it is missed, the test only shows less
        if written[-1] != checkpoints(pipe)[-1]:
            return True
        process.send_signal(signal.SIGCONT)
        return False

    pipe.service.wait_until(is_caught, "an open transaction")


def test_a_frozen_writer_is_fenced(pipe, rival, scene):
    create_big(pipe)
    pipe.start(SMALL_BATCHES + "partitions = 8")
    freeze_in_a_transaction(pipe)
    # With an empty data directory, it has nothing but the checkpoint in Kafka.
    rival.start(SMALL_BATCHES)
    scene.sql("UPDATE big SET n = n + 1")
    assert_each_update_of_big_once(rival)

    pipe.service.process.send_signal(signal.SIGCONT)
    pipe.wait_for_problem("stopped", "another pipe has taken over the checkpoint")
    assert "this writer is fenced" in pipe.service.log
    assert "goes on from a checkpoint that it found" in rival.service.log
    scene.sql("UPDATE big SET n = n + 1")
    assert_each_update_of_big_once(rival)


def test_two_writers_with_one_identity_repeat_nothing(pipe, rival, scene):
    create_big(pipe)
    pipe.start("partitions = 8")
    pipe.service.stop()
    shutil.copytree(pipe.service.data, rival.service.data, ignore=shutil.ignore_patterns("*.sock"))
    pipe.service.start()
    rival.start()
    for _ in range(3):
        scene.sql("UPDATE big SET n = n + 1")
        assert_each_update_of_big_once(pipe)
    pipe.service.wait_until(lambda: "this writer is fenced" in pipe.service.log, "the older writer to be fenced")
    assert_each_update_of_big_once(pipe)


def test_the_checkpoint_is_found_behind_aborted_ones_and_open_transactions(pipe, table, kafka):
    pipe.start()
    table.insert(2)
    pipe.wait_for_ids("t", [1, 2])
    pipe.service.stop()
    shutil.rmtree(pipe.service.data)
    table.insert(2)

    kafka.ask("write", topic=pipe.checkpoint_topic, key="checkpoint", value="never committed", copies=500)
    try:
        pipe.start('timeout = "2s"')
        pipe.wait_for_problem("retrying", "another producer's open transaction")
    finally:
        kafka.ask("end", commit=False)
    pipe.service.stop()
    pipe.start()
    pipe.wait_for_ids("t", [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ('{"version":2,"where":{}}', "has version 2, from a newer rowtap"),
        ("[]", "a checkpoint that rowtap did not write"),
        (None, "has lost the pipe's checkpoint"),
    ],
    ids=["newer", "foreign", "removed"],
)
def test_a_checkpoint_that_cannot_be_used_stops_the_pipe(pipe, kafka, value, words):
    pipe.start()
    pipe.service.stop()
    kafka.ask("write", topic=pipe.checkpoint_topic, key="checkpoint", value=value, copies=1)
    kafka.ask("end", commit=True)
    pipe.start()
    pipe.wait_for_problem("stopped", words)


def test_a_deleted_checkpoint_topic_stops_the_pipe(pipe, table, kafka):
    pipe.start('timeout = "5s"')
    kafka.ask("delete", topic=pipe.checkpoint_topic)
    table.insert()
    pipe.wait_for_problem("stopped", "has lost the pipe's checkpoint")
    assert pipe.read("t") == []


def random_text(size: int) -> str:
    """As SQL. It can be compressed to about half."""
    return repr(random.randbytes(size // 2).hex())


@pytest.mark.parametrize("keys", ["", "properties.compression.type = 'gzip'"], ids=["plain", "compressed"])
def test_a_message_over_the_limit_stops_the_pipe(pipe, table, kafka, keys):
    kafka.create(f"{pipe.db}.t", config={"max.message.bytes": 20_000})
    pipe.start(keys)
    # Together, these are over the limit too.
    table.insert(50, random_text(15_000))
    table.insert(1, random_text(60_000))
    table.insert(2)
    problem = pipe.wait_for_problem("stopped")
    assert f"{pipe.db}.t (id = 51)" in problem and "its message of 60" in problem and "bytes of 20000" in problem
    pipe.wait_for_ids("t", list(range(1, 51)))
    pipe.command("skip")
    pipe.wait_for_ids("t", [*range(1, 51), 52, 53])


def test_a_raised_limit_holds_for_a_running_pipe(pipe, table, kafka):
    topic = f"{pipe.db}.t"
    kafka.create(topic, config={"max.message.bytes": 20_000})
    pipe.start('dead_letter = "dead.jsonl"')
    table.insert(1, random_text(30_000))
    pipe.service.wait_for_lines(pipe.service.home / "dead.jsonl", 1)
    kafka.ask("set", topic=topic, name="max.message.bytes", value="100000")
    pipe.service.wait_until(lambda: kafka.ask("describe", topic=topic)["max.message.bytes"] == "100000", "the limit")
    table.insert(1, random_text(30_000))
    pipe.wait_for_ids("t", [2])


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_refused_messages_become_dead_letters(pipe, table, kafka, delivery):
    kafka.create(f"{pipe.db}.t", config={"max.message.bytes": 2_000_000})
    kafka.create(f"{pipe.db}.keyless", config={"cleanup.policy": "compact"})
    pipe.scene.sql("CREATE TABLE keyless (id INT)")
    pipe.start(f"""dead_letter = "dead.jsonl"
        delivery = "{delivery}"
        properties = {{ compression.type = "gzip", message.max.bytes = 6000000 }}
    """)
    for note in (random_text(3_000_000), random_text(5_000_000), "REPEAT('a', 5000000)", "REPEAT('a', 7000000)"):
        table.insert(1, note)
    pipe.scene.sql("INSERT INTO keyless VALUES (9)")
    table.insert()

    def ids() -> list[int]:
        return [record.event["after"]["id"] for record in pipe.read("t")]

    pipe.service.wait_until(lambda: 5 in ids(), "the last row")
    pipe.service.wait_for_lines(pipe.service.home / "dead.jsonl", 3)
    letters = read_lines(pipe.service.home / "dead.jsonl")
    assert (ids() if delivery == "exactly-once" else sorted(set(ids()))) == [1, 3, 5]
    assert [letter["change"]["after"]["id"] for letter in letters] == [2, 4, 9]
    reasons = ["its max.message.bytes of 2000000", "the property message.max.bytes", "if there is no key"]
    assert all(reason in letter["reason"] for reason, letter in zip(reasons, letters)), letters[-1]["reason"]


def test_a_silent_broker_is_retried_and_does_not_hold_up_a_stop(pipe, table, kafka):
    pipe.start('timeout = "3s"')
    table.insert()
    pipe.wait_for_ids("t", [1])
    kafka.process.send_signal(signal.SIGSTOP)
    try:
        table.insert()
        pipe.wait_for_problem("retrying", "no answer in 3s")
        pipe.service.stop()
    finally:
        kafka.process.send_signal(signal.SIGCONT)
    pipe.start()
    pipe.wait_for_ids("t", [1, 2])
