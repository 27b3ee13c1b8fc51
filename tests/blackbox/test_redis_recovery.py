"""What a snapshot's rows become in Redis, and what a pipe clears before it copies its tables anew."""

import json
from contextlib import ExitStack

import pytest
from redis_pipe import CHECKPOINT, Gate, RedisPipe
from redis_servers import Cluster

from cli import wait_until

pytestmark = pytest.mark.flavors("mariadb")
TABLE = ["CREATE TABLE t (id INT PRIMARY KEY, city TEXT)", "INSERT INTO t VALUES (1, 'Oslo'), (2, 'Rome'), (3, NULL)"]
RECOVERS = 'snapshot = true\nrecover = "snapshot"'
MIRRORS = [
    {"key": "s:{id}", "value": "{city}"},
    {"type": "hash", "key": "h:{id}"},
    {"type": "hash", "key": "cities", "field": "{id}", "value": "{city}"},
    {"type": "set", "key": "in:{city}"},
    {"type": "zset", "key": "top", "score": "{id}"},
]


def mirrored(pipe):
    """What MIRRORS should hold, where no two rows share a city."""
    rows = {str(row["id"]): row["city"] for row in pipe.select("t")}
    cities = {n: city for n, city in rows.items() if city}
    held = {f"h:{n}": {"id": n} | ({"city": city} if city else {}) for n, city in rows.items()}
    held |= {f"s:{n}": city for n, city in cities.items()} | {f"in:{city}": {n} for n, city in cities.items()}
    return held | {"cities": cities, "top": {n: float(n) for n in rows}}


def copied(pipe):
    """What Redis holds once the snapshot that is under way has ended."""
    pipe.after()
    pipe.service.wait_until(lambda: not pipe.service.pipe("cache")["snapshot"]["is_active"], "the snapshot")
    return pipe.after()


def recovered(pipe):
    pipe.service.wait_until(lambda: "recovers by copying" in pipe.service.log, "the recovery")
    pipe.service.wait_for_state("cache", "running")
    return copied(pipe)


def delete_unlogged(pipe):
    pipe.sql("SET sql_log_bin = 0", "DELETE FROM t WHERE id = 2", "SET sql_log_bin = 1")


def test_every_type_takes_a_snapshots_rows(redis_pipe, redis):
    redis_pipe.sql(*TABLE)
    redis.client.mset({"page:1": "cached", "page:9": "cached", "s:3": "stale"})
    logs = [{"type": "list", "key": "log"}, {"type": "stream", "key": "stream", "value": "{id}"}]
    redis_pipe.start(*MIRRORS, *logs, {"type": "invalidate", "key": "page:{id}"}, more="snapshot = true")
    held = copied(redis_pipe)
    events = [json.loads(entry) for entry in held.pop("log")]
    assert [(event["op"], event["after"]) for event in events] == [("read", row) for row in redis_pipe.select("t")]
    assert held == mirrored(redis_pipe) | {"page:9": "cached", "stream": [{"event": n} for n in "123"]}


def test_a_lost_checkpoint_takes_stale_keys_with_it_and_no_others(redis_pipe, redis):
    redis_pipe.sql(*TABLE)
    log = {"type": "list", "key": "page:log", "value": "{id}"}
    redis_pipe.start(*MIRRORS, log, {"type": "invalidate", "key": "page:{city}"}, more=RECOVERS)
    copied(redis_pipe)
    redis_pipe.service.stop()
    foreign = dict.fromkeys(["s:count", "s:1:visits", "h:77", "in:Bern", "other"], "foreign")
    redis.client.mset(foreign | {"page:Rome": "cached"})
    delete_unlogged(redis_pipe)
    redis.client.delete(CHECKPOINT)
    redis_pipe.service.start()
    assert recovered(redis_pipe) == mirrored(redis_pipe) | foreign | {"page:log": list("12313")}


def test_lost_history_clears_a_table_that_was_dropped_in_it(redis_pipe, server):
    redis_pipe.sql(*TABLE, "CREATE TABLE gone (id INT PRIMARY KEY)", "INSERT INTO gone VALUES (1)")
    redis_pipe.start(*MIRRORS, more=RECOVERS)
    assert f"{redis_pipe.db}:gone:1" in copied(redis_pipe)
    redis_pipe.service.stop()
    redis_pipe.sql("DROP TABLE gone", "DELETE FROM t WHERE id = 1")
    newest = server.rotate()
    wait_until(lambda: len(server.query(f"PURGE BINARY LOGS TO '{newest}'", "SHOW BINARY LOGS")) == 1, "the purge")
    redis_pipe.service.start()
    assert recovered(redis_pipe) == mirrored(redis_pipe)


def test_a_crash_while_clearing(redis_pipe, redis):
    redis_pipe.sql(*TABLE)
    with Gate(redis) as gate:
        redis_pipe.start(*MIRRORS, sink=gate.url, more=RECOVERS)
        copied(redis_pipe)
        delete_unlogged(redis_pipe)
        gate.hold_at(b"sweep:", b"SCAN", b"UNLINK")
        redis.client.delete(CHECKPOINT)
        gate.wait_until_holding()
        redis_pipe.service.kill()
        redis_pipe.service.start()
        assert recovered(redis_pipe) == mirrored(redis_pipe)
        gate.release()
        assert redis_pipe.after() == mirrored(redis_pipe)


def test_keys_that_could_be_anybodys_are_cleared_only_on_request(redis_pipe, redis):
    redis_pipe.sql(*TABLE)
    redis_pipe.start({"key": "{id}"}, more=RECOVERS)
    held = copied(redis_pipe)
    delete_unlogged(redis_pipe)
    redis.client.delete(CHECKPOINT)
    assert "on_clear" in redis_pipe.wait_for_problem("stopped", "no fixed word")
    assert redis_pipe.contents() == held
    redis_pipe.service.stop()
    redis_pipe.start({"key": "{id}", "on_clear": "delete"}, more=RECOVERS)
    if redis_pipe.service.pipe("cache")["state"] == "stopped":
        redis_pipe.service.command("pipe", "resume", "cache")
    assert recovered(redis_pipe).keys() == {"1", "3"}


@pytest.mark.full_only
def test_one_emptied_master_of_a_cluster(scene, service):
    with ExitStack() as stack:
        cluster = Cluster(stack)
        pipe = RedisPipe(scene, service, cluster)
        pipe.sql(*TABLE, "INSERT INTO t SELECT seq, seq FROM seq_4_to_60")
        pipe.start(*MIRRORS, more=RECOVERS)
        copied(pipe)
        pipe.sql("SET sql_log_bin = 0", "DELETE FROM t WHERE id % 2 = 0", "SET sql_log_bin = 1")
        cluster.owner(cluster.slot(CHECKPOINT)).client.flushall()
        assert recovered(pipe) == mirrored(pipe)
