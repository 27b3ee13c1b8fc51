"""Sentinel and Cluster."""

from contextlib import ExitStack

import pytest
from redis_pipe import CHECKPOINT, RedisPipe, row_ids
from redis_servers import Cluster, Watched
from servers import free_port

from cli import wait_until

pytestmark = pytest.mark.flavors("mariadb")
TABLE = "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20))"


@pytest.fixture
def watched():
    with ExitStack() as stack:
        yield Watched(stack)


@pytest.fixture(scope="module")
def shared_cluster():
    with ExitStack() as stack:
        yield Cluster(stack)


@pytest.fixture
def cluster(shared_cluster):
    for node in shared_cluster.nodes:
        node.client.flushall()
    return shared_cluster


def test_sentinel_failover(scene, service, watched):
    pipe = RedisPipe(scene, service, watched.master)
    pipe.start(sink=watched.sentinel.url)
    pipe.wait_for_problem("retrying", "?master=NAME")
    service.stop()

    pipe.start(
        {"type": "list", "key": "log"},
        sink=f"redis://127.0.0.1:{free_port()},127.0.0.1:{watched.sentinel.port}?master=main",
    )
    pipe.after(TABLE, "INSERT INTO t (id) VALUES (1)")
    wait_until(lambda: watched.replica.contents() == watched.master.contents(), "the replica")
    old = watched.master
    watched.fail_over()
    pushes = old.client.info("commandstats")["cmdstat_rpush"]["calls"]
    pipe.target = watched.master
    assert row_ids(pipe.after("INSERT INTO t (id) VALUES (2)")["log"]) == [1, 2]
    # Once it is a replica, it counts the new master's writes.
    assert old.client.info("commandstats")["cmdstat_rpush"]["calls"] == pushes or old.client.role()[0] == "slave"

    watched.sentinel.kill()
    assert row_ids(pipe.after("INSERT INTO t (id) VALUES (3)")["log"]) == [1, 2, 3]
    assert "no Sentinel answers" in service.log


def expected(pipe):
    rows = pipe.select("t")
    hashes = {
        f"user:{row['id']}": {name: str(value) for name, value in row.items() if value is not None} for row in rows
    }
    return hashes | {f"name:{row['name']}": str(row["id"]) for row in rows if row["name"]}


def start_on(cluster, scene, service, *more_rules):
    pipe = RedisPipe(scene, service, cluster)
    pipe.sql(TABLE)
    pipe.start({"type": "hash", "key": "user:{id}"}, {"key": "name:{name}", "value": "{id}"}, *more_rules)
    pipe.after("INSERT INTO t SELECT seq, CONCAT('n', seq) FROM seq_1_to_100")
    return pipe


def test_cluster_holds_the_rows(scene, service, cluster):
    pipe = start_on(cluster, scene, service)
    held = pipe.after(
        "UPDATE t SET name = NULL WHERE id <= 20",
        "UPDATE t SET id = id + 1000, name = CONCAT('{', id, '}') WHERE id > 80",
        "DELETE FROM t WHERE id % 7 = 0",
    )
    assert held == expected(pipe) and all(node.contents() for node in cluster.nodes)
    service.kill()
    pipe.sql("TRUNCATE t", "INSERT INTO t VALUES (5, 'five')")
    service.start()
    assert pipe.after() == expected(pipe)

    cluster.owner(cluster.slot("user:6")).client.set("user:6", "foreign")
    pipe.sql("INSERT INTO t VALUES (6, 'six')")
    assert "user:6" in pipe.wait_for_problem("stopped", "WRONGTYPE")


def test_cluster_resharding(scene, service, cluster):
    pipe = start_on(cluster, scene, service, {"type": "list", "key": "{{user:1}}log", "value": "{name}"})
    for key in ["user:1", CHECKPOINT]:
        slot = cluster.slot(key)
        source = cluster.owner(slot)
        target = next(node for node in cluster.nodes if node is not source)
        for step in (cluster.begin_move, cluster.move_keys, cluster.end_move):
            step(slot, source, target)
            held = pipe.after(f"UPDATE t SET name = '{step.__name__}' WHERE id = 1")
            log = held.pop("{user:1}log")
            assert held == expected(pipe)
    assert log[100:] == ["begin_move", "move_keys", "end_move"] * 2 and service.pipe("cache")["errors"] == 0


def test_what_one_node_loses_is_noticed(scene, service, cluster):
    pipe = start_on(cluster, scene, service)
    node = next(node for node in cluster.nodes if node is not cluster.owner(cluster.slot(CHECKPOINT)))
    node.client.save()
    pipe.after("UPDATE t SET name = CONCAT('m', id)")
    service.stop()
    node.client.execute_command("DEBUG", "RELOAD", "NOSAVE")
    assert pipe.contents() != expected(pipe)
    service.start()
    assert pipe.after() == expected(pipe)

    node.client.flushall()
    pipe.wait_for_problem("stopped", "emptied")
