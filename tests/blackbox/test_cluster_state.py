"""What a cluster keeps in ZooKeeper, and what a node can do with nothing else."""

import json
import random
import string

import pytest
from http_receiver import Receiver
from nodes import wait_for_list
from redis_pipe import Gate
from scene import purge_before

from cli import afters, ids, wait_until
from service import read_lines

pytestmark = pytest.mark.short_flavors("mysql-8.4")


def swap_names(scene):
    """No table map shows this, so only the right history gives the right names."""
    scene.sql("ALTER TABLE pair CHANGE x y INT, CHANGE y x INT")


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
@pytest.mark.parametrize("loses_zookeeper_first", [False, True])
def test_an_empty_disk_takes_over_with_the_columns_of_the_time(nodes, redis, receiver, loses_zookeeper_first):
    scene = nodes.scene
    scene.sql("CREATE TABLE pair (id INT PRIMARY KEY, x INT, y INT)")
    nodes.add_pipe("hook", receiver.origin)
    nodes.add_pipe("cache", redis.url)
    nodes.configure(nodes.a, source=f'from = "{scene.start}"').start()
    swap_names(scene)
    scene.restart_log()
    scene.sql("INSERT INTO pair (id, x, y) VALUES (1, 10, 20)")
    wait_until(lambda: ids(receiver.accepted("/")) and redis.has(f"{scene.db}:pair:1"), "the first row")
    nodes.a.stop()
    if loses_zookeeper_first:
        nodes.zookeeper.delete(nodes.chroot)
        nodes.a.start()
        # Joining restores the positions; the tables' definitions follow when the pipes run.
        wait_until(lambda: {pipe["state"] for pipe in nodes.a.status()["pipes"]} == {"running"}, "the pipes")
        nodes.a.stop()
    purge_before(scene.server, scene.first)

    for number in (2, 3):
        scene.sql(f"INSERT INTO pair (id, x, y) VALUES ({number}, 10, 20)")
        swap_names(scene)
    nodes.configure(nodes.b, source='from = "binlog.000000:4"').start()
    wait_until(lambda: 3 in ids(receiver.accepted("/")) and redis.has(f"{scene.db}:pair:3"), "the other rows")
    rows = [{"id": number, "x": 10, "y": 20} for number in (1, 2, 3)]
    assert afters(receiver.accepted("/")) == rows
    assert [json.loads(value) for _, value in sorted(redis.contents().items())] == rows


@pytest.mark.threaded
def test_a_pipe_behind_the_new_leaders_relay_log_has_its_columns(nodes, receiver):
    scene = nodes.scene
    scene.sql("CREATE TABLE pair (id INT PRIMARY KEY, x INT, y INT)")
    nodes.add_pipe("hook", receiver.origin)
    nodes.configure(nodes.a).start()
    scene.sql("INSERT INTO pair VALUES (1, 10, 20)")
    swap_names(scene)
    nodes.insert()
    wait_until(lambda: len(ids(receiver.accepted("/"))) == 2, "both rows")
    nodes.a.command("pipe", "pause", "hook")
    nodes.configure(nodes.b).start()
    nodes.b.command("pipe", "rewind", "hook", "--to", scene.row_transactions()[0].pos)
    nodes.a.stop()
    nodes.b.command("pipe", "resume", "hook")
    wait_until(lambda: len(ids(receiver.accepted("/"))) == 4, "both rows again")
    assert afters(receiver.accepted("/"))[2] == {"id": 1, "x": 10, "y": 20} and "catching up" in nodes.b.log


def test_values_beyond_a_nodes_limit_are_stored_in_parts(nodes):
    chance = random.Random(1)
    scene = nodes.scene

    def noise(length):
        return "".join(chance.choices(string.ascii_letters, k=length))

    for table in range(40):
        labels = ",".join(f"'{noise(200)}'" for _ in range(250))
        scene.sql(f"CREATE TABLE wide{table} (id INT PRIMARY KEY, kind ENUM({labels}))")
    scene.sql("CREATE TABLE pair (id INT PRIMARY KEY, x INT, y INT)")
    excluded = json.dumps([f"none.{noise(100_000)}" for _ in range(11)])
    nodes.add_pipe("out", "stdout", f"exclude = {excluded}")
    nodes.configure(nodes.a).start()
    chunks = f"{nodes.root}/sources/db/chunks"
    before = nodes.zookeeper.children(chunks)
    assert sum(len(nodes.zookeeper.get(f"{chunks}/{name}")) for name in before) > 2 << 20
    swap_names(scene)
    nodes.a.wait_for_lines(nodes.a.stdout, 1)
    nodes.a.stop()
    assert len(set(nodes.zookeeper.children(chunks)) - set(before)) < len(before) / 2

    scene.sql("INSERT INTO pair (id, x, y) VALUES (1, 10, 20)")
    swap_names(scene)
    nodes.configure(nodes.b).start()
    assert afters(nodes.b.wait_for_lines(nodes.b.stdout, 2)) == [{"id": 1, "x": 10, "y": 20}]


@pytest.mark.threaded
def test_catalogs_that_no_checkpoint_needs_are_removed(nodes, receiver):
    nodes.add_pipe("out", "stdout")
    nodes.add_pipe("hook", receiver.origin)
    nodes.configure(nodes.a).start()
    nodes.a.command("pipe", "pause", "hook")
    nodes.insert()
    for number in range(40):
        nodes.scene.sql(f"ALTER TABLE t ADD c{number} INT FIRST")
        nodes.a.wait_for_lines(nodes.a.stdout, number + 2)
    for folder in ("blobs", "chunks"):
        path = f"{nodes.root}/sources/db/{folder}"
        wait_until(lambda path=path: len(nodes.zookeeper.children(path)) < 20, f"old {folder} to go")
    nodes.a.stop()
    nodes.configure(nodes.b).start()
    nodes.b.command("pipe", "resume", "hook")
    wait_until(lambda: ids(receiver.accepted("/")), "the paused pipe's row")
    assert afters(receiver.accepted("/")) == [{"id": 1, "word": None}]


@pytest.mark.threaded
def test_every_canal_client_goes_on_behind_its_last_ack(nodes):
    nodes.add_pipe("example", "canal")
    nodes.start()
    first, second = nodes.subscribe(nodes.a), nodes.subscribe(nodes.a, 1002)
    nodes.insert(2)
    assert first.read_ids(2) == [1, 2] and second.read_ids(2, acks=False) == [1, 2]
    nodes.a.kill()
    nodes.b.wipe()
    nodes.insert()
    nodes.scene.sql("ALTER TABLE t ADD later INT")
    nodes.b.start().wait_for_lead()
    assert nodes.subscribe(nodes.b).read_ids(1) == [3]
    assert nodes.subscribe(nodes.b, 1002).read_ids(3) == [1, 2, 3]


def test_a_standby_keeps_what_a_paused_pipe_needs(nodes, redis):
    nodes.add_list(redis.url)
    nodes.start(source='relay_keep_size = "64KiB"')
    nodes.a.command("pipe", "pause", "cache")
    for number in range(1, 21):
        nodes.scene.sql(f"INSERT INTO t VALUES ({number}, REPEAT('w', 60000))")
        nodes.b.wait_until(lambda number=number: nodes.b.source()["transactions"] >= number, "the standby")
    nodes.a.wipe()
    nodes.scene.restart_log()
    purge_before(nodes.scene.server, nodes.scene.first)
    nodes.b.command("pipe", "resume", "cache")
    wait_for_list(redis, list(range(1, 21)))
    nodes.b.wait_until(lambda: nodes.b.source()["relay_bytes"] < 400_000, "the relay log to shrink")


@pytest.mark.threaded
def test_a_snapshot_goes_on_at_the_next_leader(nodes, redis):
    nodes.scene.sql("INSERT INTO t (id) VALUES " + ",".join(f"({number})" for number in range(1, 401)))
    nodes.add_list(redis.url)
    nodes.pipes = nodes.pipes.replace("sink =", "snapshot_rate = 50\nsnapshot_chunk_rows = 10\nsink =")
    nodes.start()
    nodes.a.command("pipe", "snapshot", "cache")
    wait_until(lambda: redis.client.llen("cache"), "the first rows")
    nodes.a.stop()
    assert redis.client.llen("cache") < 400
    wait_for_list(redis, list(range(1, 401)))


def test_a_shared_file_loses_no_line_when_leaders_take_turns(nodes, tmp_path):
    path = tmp_path / "audit.jsonl"
    nodes.add_pipe("audit", f"file:{path}")
    nodes.start()
    for node, how in [(nodes.a, "stop"), (nodes.b, "stop"), (nodes.a, "kill"), (nodes.b, "kill"), (nodes.a, "stop")]:
        nodes.insert(2)
        wait_until(lambda: nodes.count in ids(read_lines(path)), "the lines")
        if nodes.count <= 6:
            assert ids(read_lines(path)) == list(range(1, nodes.count + 1))
        getattr(node, how)()
        (nodes.b if node is nodes.a else nodes.a).wait_for_lead()
        node.start()
    assert list(dict.fromkeys(ids(read_lines(path)))) == list(range(1, 11))


def test_one_node_becomes_a_cluster_and_back(nodes, receiver):
    def expect(expected):
        wait_until(lambda: nodes.count in ids(receiver.accepted("/")), "the rows")
        assert ids(receiver.accepted("/")) == expected

    nodes.add_pipe("hook", receiver.origin)
    nodes.configure_alone(nodes.a).start()
    expect(nodes.insert())
    nodes.a.stop()
    nodes.insert()
    nodes.start()
    expect(nodes.insert())
    nodes.a.stop()
    expect(nodes.insert())
    nodes.b.stop()
    nodes.insert()
    nodes.configure_alone(nodes.b).start()
    expect(nodes.insert())
    nodes.b.stop()
    assert "the cluster has another" in nodes.configure(nodes.b).refusal(status=1)


def test_positions_are_not_given_up_for_those_of_an_empty_node(nodes):
    nodes.add_pipe("example", "canal")
    nodes.configure_alone(nodes.a).start().stop()
    nodes.insert()
    nodes.configure(nodes.b).start().stop()
    assert "start this node first" in nodes.configure(nodes.a).refusal(status=1)
    nodes.zookeeper.delete(nodes.root)
    nodes.a.start()
    assert nodes.subscribe(nodes.a).read_ids(1) == [1]


@pytest.mark.threaded
def test_a_running_cluster_restores_its_deleted_state(nodes, redis):
    nodes.add_list(redis.url)
    nodes.start()
    wait_for_list(redis, nodes.insert())
    identity = nodes.record("cache")["id"]
    nodes.b.wait_until(lambda: nodes.b.pipe("cache")["position"]["commit_micros"], "the standby's copy")
    for node in (nodes.a, nodes.b):
        node.freeze()
    nodes.zookeeper.delete(nodes.chroot)
    nodes.insert()
    for node in (nodes.a, nodes.b):
        node.thaw()
    wait_until(lambda: nodes.zookeeper.get(f"{nodes.root}/pipes/cache"), "the record")
    wait_for_list(redis, nodes.insert())
    assert nodes.record("cache")["id"] == identity


def test_a_damaged_record_shows_and_is_restored_once_it_is_deleted(nodes, receiver):
    nodes.add_pipe("hook", receiver.origin)
    nodes.start()
    nodes.a.command("pipe", "pause", "hook")
    nodes.b.wait_for_state("hook", "paused")
    nodes.insert(2)
    nodes.zookeeper.put(f"{nodes.root}/pipes/hook", b"{")
    nodes.b.wait_until(lambda: "is damaged" in nodes.b.get("/healthz")[1], "the problem")
    nodes.a.kill()
    nodes.zookeeper.delete(f"{nodes.root}/pipes/hook")
    nodes.b.wait_for_lead()
    assert nodes.b.pipe("hook")["state"] == "paused"
    nodes.b.command("pipe", "resume", "hook")
    expected = nodes.insert()
    wait_until(lambda: 3 in ids(receiver.accepted("/")), "the rows")
    assert ids(receiver.accepted("/")) == expected


def test_a_start_is_stored_while_the_sink_has_yet_to_answer(nodes, redis):
    with Gate(redis) as gate:
        nodes.add_list(gate.url)
        gate.hold_at(b"HELLO")
        nodes.configure(nodes.a).launch()
        gate.wait_until_holding()
        nodes.insert(3)
        nodes.a.wipe()
        nodes.configure(nodes.b).start()
        wait_for_list(redis, nodes.insert())


@pytest.mark.threaded
def test_the_node_that_has_a_purged_backlog_gets_the_lead(nodes, redis):
    nodes.add_list(redis.url)
    nodes.configure(nodes.a).start()
    nodes.a.command("pipe", "pause", "cache")
    nodes.insert(3)
    nodes.a.wait_until(lambda: nodes.a.source()["transactions"] >= 3, "the relay log")
    nodes.scene.restart_log()
    nodes.a.wait_until(lambda: nodes.a.source()["position"]["file"] == nodes.scene.first, "the next file")
    purge_before(nodes.scene.server, nodes.scene.first)
    nodes.configure(nodes.b).start()
    nodes.b.wait_until(lambda: "lacks the next changes of the pipe cache" in nodes.b.command("status"), "the note")
    nodes.a.stop()
    nodes.b.wait_for_lead()
    nodes.a.start().wait_for_lead()
    nodes.b.command("pipe", "resume", "cache")
    wait_for_list(redis, nodes.insert())
    nodes.b.wait_until(lambda: not nodes.b.status()["cluster"]["notes"], "the note to go")


def test_an_earlier_clusters_positions_are_refused(nodes):
    nodes.add_pipe("out", "stdout")
    nodes.configure(nodes.a).start().stop()
    nodes.configure(nodes.a, cluster='name = "next"').start()
    nodes.insert()
    nodes.a.wait_for_lines(nodes.a.stdout, 1)
    nodes.a.stop()
    assert "the cluster has another" in nodes.configure(nodes.a).refusal(status=1)


@pytest.mark.parametrize(
    ("node", "data", "words"),
    [
        ("", b'{"version":2}', "version 2"),
        ("/pipes/out", b'{"version":2}', "version 2"),
        ("/pipes/out", b"{", "is damaged"),
        ("/pipes/out", b'{"version":1,"blob":["00000000000000000000000000000000"]}', "is damaged"),
    ],
)
def test_state_that_cant_be_read_is_refused_and_left(nodes, node, data, words):
    nodes.add_pipe("out", "stdout")
    nodes.configure(nodes.a).start().stop()
    nodes.zookeeper.put(nodes.root + node, data)
    assert words in nodes.a.refusal(status=1) and nodes.zookeeper.get(nodes.root + node) == data
