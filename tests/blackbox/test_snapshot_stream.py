"""`rowtap tail --snapshot` while the tables are written to. `replay` fails at any read that moves a key back."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pymysql
import pytest
from copying import MAIN_FLAVORS, copy_with_pause, fill, reads, replay
from replication import REPLICA_OPTIONS, catch_up, promote, replicate
from scene import Scene
from semi_sync import held_commit

main_servers = pytest.mark.flavors(*MAIN_FLAVORS)
# The writers keep below TOP. Half of the keys are free, for inserts and key changes.
TOP = 3000
DEADLOCK = 1213


@pytest.fixture
def source(request, flavor, start_server):
    """A scene, without GTIDs on MySQL 5.7."""
    return Scene(start_server(gtid=False)) if flavor == "mysql-5.7" else request.getfixturevalue("scene")


def write(scene, seed, stop, row_image):
    chance = random.Random(seed)
    with scene.server.connect(database=scene.db) as root, root.cursor() as sql:
        sql.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
        sql.execute(f"SET binlog_row_image = {row_image}")
        while not stop.wait(0.001):
            key, other = chance.randrange(TOP), chance.randrange(TOP)
            # These reach into every chunk, so also into the one that is being read.
            spread = ",".join(map(str, range(key % 97, TOP, 97)))
            statements = [
                f"UPDATE t SET version = version + 1 WHERE id IN ({spread})",
                f"UPDATE t SET note = '{chance.random()}' WHERE id IN ({spread})",
                f"UPDATE IGNORE t SET id = {other}, version = version + 1 WHERE id = {key}",
                f"UPDATE IGNORE t SET id = id ^ 1 WHERE id IN ({spread})",
                f"DELETE FROM t WHERE id = {key}",
                f"INSERT IGNORE INTO t (id, version, note) VALUES ({key}, {other}, 'new')",
            ]
            try:
                sql.execute("BEGIN")
                for statement in chance.sample(statements, 2):
                    sql.execute(statement)
                sql.execute("ROLLBACK" if chance.random() < 0.1 else "COMMIT")
            except pymysql.OperationalError as error:
                if error.args[0] != DEADLOCK:
                    raise


@contextmanager
def load(scene, row_image="FULL"):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, scene, seed, stop, row_image) for seed in (1, 2)]
        try:
            yield
        finally:
            stop.set()
        for writer in writers:
            writer.result()


def fill_for_load(scene):
    fill(scene, ids=[*range(0, TOP, 2), TOP + 1, TOP + 2])
    scene.sql("UPDATE t SET note = 'short'", "CREATE TABLE z_end (id INT PRIMARY KEY)")


def follow(cli, scene, rows_per_second):
    return cli.follow(scene.url, "--snapshot", "--include", scene.db, "--rows-per-second", rows_per_second)


def wait_for(tail, words, times=1):
    tail.wait_until(lambda: tail.stderr.count(words) >= times, repr(words))


def wait_for_a_read(tail):
    tail.wait_until(lambda: reads(tail.events[:]), "the first read")


def finish(tail, scene):
    wait_for(tail, "the snapshot is complete")
    scene.sql("INSERT INTO z_end VALUES (0)")
    tail.wait_until(lambda: tail.events[-1]["table"] == "z_end", "the last change")
    return tail.interrupt().done()


@main_servers
@pytest.mark.parametrize("row_image", ["FULL", pytest.param("MINIMAL", marks=pytest.mark.short_flavors("mariadb"))])
def test_under_load_and_ddl(cli, source, row_image):
    fill_for_load(source)
    with load(source, row_image):
        tail = follow(cli, source, 2000)
        wait_for_a_read(tail)
        source.sql("ALTER TABLE t ADD added INT AFTER id", "FLUSH BINARY LOGS")
        wait_for(tail, "the snapshot is complete")
    events = finish(tail, source)
    # A row that no event has brought since the ALTER has no `added`, and neither has a partial insert.
    assert [{"added": None} | row for row in replay(events)] == source.select("t")
    operations = [event["op"] for event in events]
    assert "update" in operations[operations.index("read") : -operations[::-1].index("read")]


@main_servers
def test_commit_that_is_held_back_at_the_start(cli, source):
    """The log has it before the stream starts, and SELECT sees it only later."""
    fill_for_load(source)
    changes = [
        "UPDATE t SET version = 1 WHERE id > 2000",
        "DELETE FROM t WHERE id = 2900",
        "INSERT t VALUES (1, 1, '')",
    ]
    with held_commit(source.server, f"USE {source.db}", *changes):
        tail = follow(cli, source, 5000)
        wait_for(tail, "semi-sync")
    assert replay(finish(tail, source)) == source.select("t")


@main_servers
def test_commit_that_is_held_back_under_load(cli, source):
    """The stream has delivered it, and a SELECT would still give the rows as they were before."""
    fill_for_load(source)
    changes = [f"UPDATE t SET version = 1 WHERE id = {TOP + 1}", f"DELETE FROM t WHERE id = {TOP + 2}"]
    with load(source):
        tail = follow(cli, source, 1000)
        wait_for_a_read(tail)
        with held_commit(source.server, f"USE {source.db}", *changes):
            tail.wait_until(lambda: "semi-sync" in tail.stderr or "is complete" in tail.stderr, "the wait")
        wait_for(tail, "the snapshot is complete")
    assert replay(finish(tail, source)) == source.select("t")


@pytest.mark.flavors("mysql-8.4", "mariadb")
@pytest.mark.full_only
def test_failover_in_the_middle(cli, start_server):
    primary, replica = start_server(), start_server(*REPLICA_OPTIONS)
    replica.rotate()  # so that no offset means the same on both
    scene = Scene(primary)
    fill_for_load(scene)
    replicate(replica, primary.port)
    catch_up(replica, primary)
    scene.url += f",127.0.0.1:{replica.port}"
    with load(scene):
        tail = follow(cli, scene, 300)
        wait_for_a_read(tail)
    catch_up(replica, primary)
    primary.kill()
    promote(replica)
    scene.server = replica
    with load(scene):
        wait_for(tail, "the snapshot is complete")
    assert replay(finish(tail, scene)) == scene.select("t")
    assert "the snapshot reconnects" in tail.stderr


@pytest.mark.short_flavors("mysql-5.7")
def test_prepared_xa_transaction_holds_nothing_up(cli, source):
    fill_for_load(source)
    source.sql("XA START 'x'", "UPDATE t SET version = 1 WHERE id < 10", "XA END 'x'", "XA PREPARE 'x'")
    tail = follow(cli, source, 100_000)
    wait_for(tail, "the snapshot is complete")
    source.sql("XA COMMIT 'x'")
    assert replay(finish(tail, source)) == source.select("t")


@pytest.mark.short_flavors("mariadb")
def test_partial_image_moves_a_row_behind_the_cursor(cli, scene):
    fill(scene)
    moves = [
        "SET binlog_row_image = MINIMAL",
        "UPDATE t SET id = -id WHERE id > 1400",
        "UPDATE t SET id = -1 WHERE id = -1499",
    ]
    assert replay(copy_with_pause(cli, scene, "tail", lambda _: scene.sql(*moves)).done()) == scene.select("t")


@pytest.mark.flavors("mariadb")
def test_table_without_a_key_gets_no_row_back(cli, scene):
    fill(scene, key="")
    changes = [
        "DELETE FROM t WHERE id % 7 = 0",
        "UPDATE t SET version = 1 WHERE id % 5 = 0",
        "INSERT t VALUES (-1, 0, '')",
    ]
    outcome = copy_with_pause(cli, scene, "tail", lambda _: scene.sql(*changes))
    assert replay(outcome.done()) == scene.select("t")
    assert "is written to while it is copied" in outcome.warnings[-1]
