"""A leader that is deposed, frozen or cut off delivers nothing more."""

import json
from contextlib import ExitStack

import pytest
from canal_socket import Refused, first_values
from http_receiver import Receiver
from kafka_server import Kafka
from nodes import wait_for_list
from proxy import Proxy
from redis_pipe import Gate, row_ids
from redis_servers import Cluster

from cli import ids, wait_until

pytestmark = [pytest.mark.short_flavors("mysql-8.4"), pytest.mark.threaded]


def thaw_as_standby(node):
    node.thaw()
    node.wait_until(lambda: node.source()["leader"] == "b", "it to learn of its successor")


@pytest.mark.parametrize("held_at", [(b'"id":2', b"EXEC"), (b'"id":2',)])
def test_a_frozen_leaders_late_batch_is_void_in_redis(nodes, redis, held_at):
    with Gate(redis) as gate:
        nodes.add_list(gate.url)
        nodes.start()
        wait_for_list(redis, nodes.insert())
        gate.hold_at(*held_at)
        nodes.insert()
        gate.wait_until_holding()
        nodes.a.freeze()
        wait_for_list(redis, nodes.insert())
        gate.release()
        thaw_as_standby(nodes.a)
        wait_for_list(redis, nodes.insert())


def test_a_deposed_leader_that_claims_late_writes_nothing(nodes, redis):
    with Gate(redis) as gate:
        nodes.add_list(gate.url)
        nodes.start()
        wait_for_list(redis, nodes.insert())
        gate.hold_at(b"HINCRBY")
        redis.client.client_kill_filter(_type="normal", skipme=True)
        gate.wait_until_holding()
        nodes.a.freeze()
        wait_for_list(redis, nodes.insert())
        gate.release()
        nodes.insert()
        thaw_as_standby(nodes.a)
        wait_for_list(redis, nodes.insert())
        changes = nodes.b.pipe
        nodes.b.wait_until(lambda: sum(each["count"] for each in changes("cache")["changes"]) == 3, "b to do all three")


def test_a_new_leader_closes_the_old_ones_connections_to_a_redis_cluster(nodes):
    def connections():
        names = [(node.port, each["id"], each["name"]) for node in target.nodes for each in node.client.client_list()]
        return {(port, number) for port, number, name in names if name == "rowtap:checkpoint:cache"}

    with ExitStack() as stack:
        target = Cluster(stack)
        nodes.add_pipe("cache", target.url)
        nodes.start()
        nodes.insert()
        wait_until(lambda: target.has(f"{nodes.scene.db}:t:1"), "the first row")
        old = connections()
        assert len(old) == len(target.nodes)
        nodes.a.freeze()
        nodes.insert()
        wait_until(lambda: target.has(f"{nodes.scene.db}:t:2"), "the second row")
        assert len(connections()) == len(old) and not connections() & old


def test_a_frozen_leader_repeats_nothing_in_kafka(nodes):
    def arrived():
        return [record.event["after"]["id"] for record in kafka.read(f"{nodes.scene.db}.t")]

    with Kafka() as kafka:
        nodes.add_pipe("events", kafka.url)
        nodes.start()
        nodes.insert()
        wait_until(arrived, "the first message")
        nodes.insert(200)
        nodes.a.freeze()
        nodes.insert()
        wait_until(lambda: nodes.count in arrived(), "the successor")
        thaw_as_standby(nodes.a)
        expected = nodes.insert()
        wait_until(lambda: nodes.count in arrived(), "the last message")
        assert arrived() == expected


@pytest.mark.parametrize("fault", ["freeze", "block"])
def test_a_leader_without_zookeeper_stops_while_its_session_lasts(nodes, redis, fault):
    with Proxy(nodes.zookeeper.ports[0]) as proxy, Receiver() as receiver:
        nodes.add_list(redis.url)
        nodes.add_pipe("hook", receiver.origin)
        nodes.configure(nodes.a, zookeeper=proxy.address, cluster='session_timeout = "8s"').start()
        wait_for_list(redis, nodes.insert())
        getattr(proxy, fault)()
        nodes.a.wait_until(lambda: not nodes.a.leads(), "the lease to lapse")
        assert nodes.zookeeper.children(f"{nodes.root}/leaders") == ["db"]

        expected = nodes.insert(2)
        nodes.a.wait_until(lambda: nodes.a.source()["transactions"] >= 3, "the relay log")
        nodes.a.wait_for_state("hook", "standby")
        assert row_ids(redis.client.lrange("cache", 0, -1)) == [1] and ids(receiver.accepted("/")) == [1]
        proxy.heal()
        wait_for_list(redis, expected)
        wait_until(lambda: 3 in ids(receiver.accepted("/")), "the hook")
        assert ids(receiver.accepted("/")) in ([1, 2, 3], [1, 1, 2, 3])


def test_another_epoch_keeps_a_leader_from_moving_a_checkpoint(nodes):
    nodes.add_pipe("example", "canal")
    nodes.configure(nodes.a).start()
    client = nodes.subscribe(nodes.a)
    nodes.insert()
    assert client.read_ids(1) == [1]
    nodes.insert()
    batch_id, entries = client.get(1000, 1000)
    assert first_values(entries) == [2]
    stored = nodes.record("example")["checkpoint"]["offset"]

    nodes.zookeeper.put(f"{nodes.root}/sources/db", b"")
    client.ack(batch_id)
    nodes.a.wait_until(lambda: nodes.a.source()["epoch"] == 3 and nodes.a.leads(), "the next term")
    assert "another node has taken over" in nodes.a.log
    assert nodes.record("example")["checkpoint"]["offset"] == stored
    assert nodes.subscribe(nodes.a).read_ids(1) == [2]


def test_no_canal_batch_follows_an_ack_that_is_not_stored(nodes):
    nodes.add_pipe("example", "canal", 'batch_mode = "entries"')
    with Proxy(nodes.zookeeper.ports[0]) as proxy:
        nodes.configure(nodes.a, zookeeper=proxy.address).start()
        nodes.configure(nodes.b).start()
        client = nodes.subscribe(nodes.a)
        nodes.insert(3)
        client.ack(client.get(3, 0)[0])
        batch_id, entries = client.get(3, 0)
        assert first_values(entries) == [2]
        proxy.freeze()
        client.ack(batch_id)
        with pytest.raises(Refused, match="stands by"):
            while True:
                assert client.get(3, 100) == (-1, [])
        nodes.b.wait_for_lead()
        client = nodes.subscribe(nodes.b)
        client.ack(batch_id)  # as Canal's cluster client repeats it
        assert client.read_ids(2) == [2, 3]


def test_canals_nodes_follow_the_leader(nodes):
    nodes.add_pipe("example", "canal")
    nodes.configure(nodes.a).start()
    nodes.configure(nodes.b, canal='advertise = "localhost"').start()
    addresses = [f"127.0.0.1:{nodes.a.canal_port}", f"localhost:{nodes.b.canal_port}"]
    nodes.wait_for_running(addresses[0])
    for folder in ("cluster", "destinations/example/cluster"):
        path = f"{nodes.chroot}/otter/canal/{folder}"
        wait_until(lambda path=path: nodes.zookeeper.children(path) == addresses, "both servers")
    with pytest.raises(Refused, match="stands by"):
        nodes.subscribe(nodes.b)
    nodes.a.freeze()
    nodes.wait_for_running(addresses[1])


def test_a_canal_server_that_still_runs_keeps_its_node(nodes):
    nodes.add_pipe("example", "canal")
    path = f"{nodes.chroot}/otter/canal/destinations/example/running"
    with nodes.zookeeper.client() as canal:
        canal.create(path, json.dumps({"active": True, "address": "127.0.0.1:1"}).encode(), None, True, makepath=True)
        nodes.configure(nodes.a).start()
        nodes.a.wait_until(lambda: "a server outside this cluster" in nodes.a.log, "the warning")
        nodes.wait_for_running("127.0.0.1:1")
    nodes.wait_for_running(f"127.0.0.1:{nodes.a.canal_port}")
