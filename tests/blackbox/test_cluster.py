"""Elections, the status, commands and settings of a cluster."""

import json
import signal

import pytest
from http_receiver import Receiver
from nodes import wait_for_list
from prometheus_client.parser import text_string_to_metric_families
from proxy import Proxy
from redis_pipe import row_ids
from zookeeper_servers import ZooKeeper

from cli import ids, wait_until

pytestmark = [pytest.mark.short_flavors("mysql-8.4"), pytest.mark.threaded]


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
@pytest.mark.parametrize("how", ["kill", "stop"])
def test_the_standby_goes_on_from_its_own_relay_log(nodes, redis, how):
    nodes.add_list(redis.url)
    nodes.start()
    wait_for_list(redis, nodes.insert(20))
    nodes.b.wait_until(lambda: nodes.b.source()["transactions"] >= 20, "the standby's relay log")
    getattr(nodes.a, how)()
    wait_for_list(redis, nodes.insert(20))
    assert "catching up" not in nodes.b.log

    nodes.a.start()
    assert nodes.a.pipe("cache")["state"] == "standby"
    getattr(nodes.b, how)()
    wait_for_list(redis, nodes.insert(20))
    nodes.a.wait_until(lambda: nodes.a.source()["epoch"] == 3, "the third epoch")


def test_sigterm_hands_over_without_waiting_for_the_session(nodes, redis):
    nodes.add_list(redis.url)
    nodes.start(cluster='session_timeout = "60s"')
    nodes.a.stop()
    assert len(nodes.zookeeper.children(f"{nodes.root}/nodes")) == 1
    wait_for_list(redis, nodes.insert())


def test_the_status_shows_nodes_and_leaders(nodes, redis):
    nodes.add_list(redis.url)
    nodes.start()
    nodes.a.wait_until(lambda: len(nodes.a.status()["cluster"]["nodes"]) == 2, "both nodes")
    for node in (nodes.a, nodes.b):
        node.wait_until(lambda node=node: node.source()["leader"] == "a", "the leader's name")
        status = node.status()
        assert [(each["name"], each["is_self"], each["leads"]) for each in status["cluster"]["nodes"]] == [
            ("a", node is nodes.a, ["db"]),
            ("b", node is nodes.b, []),
        ]
        assert status["cluster"]["notes"] == [] and node.get("/healthz")[0] == 200
        families = text_string_to_metric_families(node.get("/metrics")[1])
        values = {sample.name: sample.value for family in families for sample in family.samples}
        assert (values["rowtap_source_leader"], values["rowtap_cluster_nodes"]) == (node is nodes.a, 2)
    lines = [line.split() for line in nodes.b.command("status").splitlines()]
    assert lines[:3] == [["NODE", "STATE", "LEADS"], ["a", "leader", "db"], ["b", "(this)", "standby", "-"]]


def test_sources_spread_over_the_nodes(nodes, redis):
    names = ["db", "second", "third", "fourth"]
    for name in names:
        if name != "db":
            nodes.pipes += f'[source.{name}]\nurl = "{nodes.scene.url}"\n'
        nodes.add_list(redis.url, name)
        nodes.pipes = nodes.pipes.replace(f"[pipe.{name}]", f'[pipe.{name}]\nsource = "{name}"')
    nodes.start()

    def have_spread():
        nodes.insert()
        return len(nodes.a.leads()) == len(nodes.b.leads()) == 2

    wait_until(have_spread, "two sources on each node")
    assert sorted(nodes.a.leads() + nodes.b.leads()) == sorted(names)
    for name in names:
        wait_for_list(redis, nodes.insert(), name)


def test_a_leader_that_is_cut_off_from_its_source_gives_way(nodes, redis):
    nodes.add_list(redis.url)
    with Proxy(nodes.scene.server.port) as proxy:
        nodes.configure(nodes.a, url=proxy.url).start()
        nodes.configure(nodes.b).start()
        proxy.block()
        wait_for_list(redis, nodes.insert(3))
    assert nodes.b.leads() == ["db"] and "gives way" in nodes.a.log


def test_commands_reach_the_leader_and_outlast_it(nodes, redis):
    nodes.add_list(redis.url)
    nodes.start()
    wait_for_list(redis, nodes.insert(2))
    assert "is paused" in nodes.b.command("pipe", "pause", "cache")
    assert nodes.a.pipe("cache")["state"] == "paused"
    assert "nothing to skip" in nodes.b.command("pipe", "skip", "cache", status=2)
    assert "did you mean cache" in nodes.b.command("pipe", "pause", "cach", status=2)
    nodes.insert(2)

    nodes.a.kill()
    assert "run the command on another node" in nodes.a.command("pipe", "resume", "cache", status=2)
    # It waits for the election.
    assert "is to go on from" in nodes.b.command("pipe", "rewind", "cache", "--to", nodes.scene.start)
    assert nodes.b.pipe("cache")["state"] == "paused" and redis.client.llen("cache") == 2
    nodes.b.command("pipe", "resume", "cache")
    wait_until(lambda: len(row_ids(redis.client.lrange("cache", 0, -1))) >= 6, "the rewind")
    assert row_ids(redis.client.lrange("cache", 0, -1)) == [1, 2, 1, 2, 3, 4]
    assert nodes.zookeeper.children(f"{nodes.root}/commands") == []


def test_a_reload_adds_and_removes_pipes(nodes, redis):
    nodes.add_list(redis.url, "old")
    nodes.start()
    nodes.pipes = ""
    nodes.add_list(redis.url)
    nodes.configure(nodes.a).reload()
    nodes.a.wait_for_start()
    nodes.a.wait_until(lambda: "b has other pipes" in nodes.a.command("status"), "the note")
    nodes.configure(nodes.b).reload()
    assert nodes.b.pipe("old")["state"] == "removed"
    nodes.b.command("pipe", "forget", "old")
    assert nodes.record("old")["forgotten"]
    nodes.insert(2)
    nodes.a.stop()
    wait_for_list(redis, nodes.insert(2))
    assert redis.client.llen("old") == 0


def test_a_pipe_that_the_leader_still_runs_is_not_forgotten_elsewhere(nodes, redis):
    nodes.add_list(redis.url)
    nodes.start()
    nodes.pipes = ""
    nodes.configure(nodes.b).reload()
    assert "is running, and would lose its position" in nodes.b.command("pipe", "forget", "cache", status=2)


@pytest.mark.parametrize("first", ["a", "b"])
def test_a_renamed_source_has_its_pipes_run_on_one_node_at_a_time(nodes, first):
    with Receiver() as receiver:
        nodes.add_pipe("hook", receiver.origin)
        nodes.start()
        for node in [nodes.a, nodes.b] if first == "a" else [nodes.b, nodes.a]:
            node.config.write_text(node.config.read_text().replace("[source.db]", "[source.shop]"))
            node.reload()
            node.wait_until(lambda node=node: node.source()["leader"], "the new source's leader")
            nodes.insert(2)
            wait_until(lambda: nodes.count in ids(receiver.accepted("/")), "the rows")
        nodes.b.command("pipe", "pause", "hook")
        assert ids(receiver.accepted("/")) == [1, 2, 3, 4] and nodes.record("hook")["source"] == "shop"


def test_a_node_that_hangs_in_a_reload_is_not_elected(nodes, redis):
    nodes.add_list(redis.url)
    with Proxy(nodes.scene.server.port) as proxy:
        nodes.configure(nodes.a).start()
        nodes.configure(nodes.b, url=f"{proxy.url}?timeout=10m").start()
        nodes.add_pipe("new", "stdout")
        proxy.freeze()
        attempts = proxy.attempts
        nodes.configure(nodes.b, url=f"{proxy.url}?timeout=10m").process.send_signal(signal.SIGHUP)
        wait_until(lambda: proxy.attempts > attempts, "the reload's question")
        nodes.a.stop()
        nodes.a.start().wait_for_lead()
        wait_for_list(redis, nodes.insert())


def test_nodes_with_one_server_id_are_told(nodes):
    nodes.add_pipe("out", "stdout")
    nodes.configure(nodes.a, source="server_id = 77").start()
    nodes.configure(nodes.b, source="server_id = 77").launch()
    nodes.a.wait_until(lambda: "b has the same server_id" in nodes.a.command("status"), "the note")


def test_a_node_waits_for_zookeeper_and_says_so(nodes, redis):
    nodes.add_list(redis.url)
    with Proxy(nodes.zookeeper.ports[0]) as proxy:
        proxy.block()
        nodes.configure(nodes.a, zookeeper=f"no-such-host.invalid,{proxy.address}").launch()
        nodes.a.wait_until(lambda: "has started" in nodes.a.log, "the start")
        assert f"{proxy.address}{nodes.chroot}: no answer" in nodes.a.command("status")
        assert nodes.a.get("/healthz")[0] == 503
        assert "no session with ZooKeeper" in nodes.a.command("pipe", "pause", "cache", status=1)
        proxy.heal()
        nodes.a.wait_for_start()
        wait_for_list(redis, nodes.insert())


def test_a_digest_login_guards_the_state_but_not_canals_nodes(nodes):
    nodes.add_pipe("example", "canal")
    nodes.start(cluster='user = "rowtap"\npassword = "zk-s3cret"')
    nodes.wait_for_running(f"127.0.0.1:{nodes.a.canal_port}")
    with pytest.raises(Exception) as refusal:
        nodes.record("example")
    assert refusal.typename == "NoAuthError"
    with nodes.zookeeper.client() as client:
        client.add_auth("digest", "rowtap:zk-s3cret")
        assert json.loads(client.get(f"{nodes.root}/pipes/example")[0])["name"] == "example"

    nodes.b.stop()
    message = nodes.configure(nodes.b, cluster='user = "rowtap"\npassword = "zk-wrong"').refusal(status=1)
    assert "denies access" in message and "zk-" not in nodes.a.log + nodes.b.log


def test_the_timeout_that_zookeeper_grants_counts(nodes):
    nodes.add_pipe("out", "stdout")
    with ZooKeeper(tick_ms=1500) as slow:
        nodes.configure(nodes.a, zookeeper=slow.address, cluster='session_timeout = "1s"').start()
    assert "session timeout of 3s, which is the nearest" in nodes.a.log


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("", "zookeeper is missing"),
        ('zookeper = "zk"', "did you mean zookeeper"),
        ('zookeeper = "zk:0"', "a port must be"),
        ('zookeeper = "zk1/a,zk2/a"', "the chroot stands once"),
        ('zookeeper = "me:hidden@zk"', "the login goes into"),
        ('zookeeper = "zk"\nuser = "me"', "needs both"),
        ('zookeeper = "zk"\nsession_timeout = 10000', "from 1s to 10m"),
        ('zookeeper = "zk"\nname = "a/b"', "cluster.name"),
        ('zookeeper = "zk"\n[canal]\nadvertise = "[::1]:1"', "canal.advertise"),
    ],
)
def test_bad_settings_are_refused(service, keys, words):
    service.configure("mysql://cdc@127.0.0.1:1", f"[cluster]\n{keys}")
    service.launch(service.config, "--check")
    assert service.process.wait() == 2 and words in service.log and "hidden" not in service.log
