"""Transactions that reach further than a case file can: before the start, or beyond memory."""

import shutil

import pymysql
import pytest
from scene import Scene, purge_before

from cli import afters, ids, row_events, wait_until


def prepare(scene, xid, *numbers):
    """The transaction outlives its connection."""
    inserts = [f"INSERT INTO t VALUES ({number})" for number in numbers]
    with scene.server.connect(database=scene.db) as root:
        for statement in [f"XA START '{xid}'", *inserts, f"XA END '{xid}'", f"XA PREPARE '{xid}'"]:
            root.query(statement)


def finish(scene, statement):
    """The server hands a prepared transaction over only once it has seen its connection close."""

    def succeeds():
        try:
            scene.sql(statement)
        except pymysql.MySQLError as error:
            assert error.args[0] == 1397  # XAER_NOTA
            return False
        return True

    wait_until(succeeds, statement)


def test_xa_prepared_before_the_start_is_found_in_older_files(cli, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    prepare(scene, "reused", 10)
    finish(scene, "XA COMMIT 'reused'")
    scene.server.rotate()
    prepare(scene, "reused", 2, 3)
    prepare(scene, "undone", 11)
    scene.server.rotate()
    scene.restart_log()
    tail = cli.follow(scene.url)
    scene.sql("INSERT INTO t VALUES (1)")
    finish(scene, "XA ROLLBACK 'undone'")
    finish(scene, "XA COMMIT 'reused'")
    scene.sql("INSERT INTO t VALUES (4)")
    tail.wait_for_id(4)
    before, _, commit, after = scene.transactions()
    expected = [(1, before, 0), (2, commit, 0), (3, commit, 1), (4, after, 0)]
    for outcome in (tail.interrupt(), cli.tail(scene.url, scene.start), cli.tail(scene.url, before.pos)):
        assert [(e["after"]["id"], e["tx"], e["pos"], e["seq"]) for e in outcome.done()] == [
            (number, transaction.name, transaction.pos, seq) for number, transaction, seq in expected
        ]


def test_xa_prepared_before_the_start_of_a_decode(cli, scene, tmp_path):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    prepare(scene, "x", 2)
    second = scene.server.rotate()
    scene.sql("INSERT INTO t VALUES (1)")
    finish(scene, "XA COMMIT 'x'")
    files = scene.files()
    assert ids(cli.decode(*files, "--from", f"{second}:4").done_quietly()) == [1, 2]
    assert afters(cli.decode(files[1]).done()) == [{"@1": 1}, {"@1": 2}]  # the older file lies beside it
    assert afters(cli.decode(shutil.copy(files[1], tmp_path)).stopped("XA", second)) == [{"@1": 1}]


@pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")
def test_xa_whose_prepare_is_purged(cli, start_server):
    scene = Scene(start_server())
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    prepare(scene, "undone", 10)
    prepare(scene, "lost", 2)
    scene.restart_log()
    finish(scene, "XA ROLLBACK 'undone'")
    scene.sql("INSERT INTO t VALUES (1)")
    finish(scene, "XA COMMIT 'lost'")
    scene.sql("INSERT INTO t VALUES (3)")
    purge_before(scene.server, scene.first)
    assert ids(cli.tail(scene.url, scene.start).stopped("XA", scene.first)) == [1]


def test_transaction_that_spills_to_disk_with_savepoints(cli, scene):
    def insert(numbers):
        return "INSERT INTO t VALUES " + ",".join(f"({n}, REPEAT(SHA2({n}, 256), 1600))" for n in numbers)

    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, note MEDIUMTEXT)", "CREATE TABLE side (n INT) ENGINE = MyISAM")
    # Once a table without transactions is touched, MariaDB logs the undone rows and a ROLLBACK TO.
    touch = ["INSERT INTO side VALUES (1)"] if scene.server.flavor == "mariadb" else []
    scene.sql(
        "BEGIN",
        insert(range(100)),  # 100 KiB a row
        "SAVEPOINT early",
        *touch,
        insert(range(1000, 1100)),
        "ROLLBACK TO early",
        insert(range(100, 200)),
        "SAVEPOINT late",
        insert(range(2000, 2020)),
        "ROLLBACK TO late",
        insert(range(200, 210)),
        "COMMIT",
    )
    large = scene.transactions()[-1]
    assert large.end - large.start > 16 << 20
    assert not touch or sum(event.info.startswith("ROLLBACK TO") for event in large.events) == 2
    [file] = scene.files()
    rows = scene.select("t")
    for outcome in (cli.tail(scene.url, scene.start), cli.decode(file), cli.decode("-", stdin=file.read_bytes())):
        events = [event for event in row_events(outcome.done_quietly()) if event["table"] == "t"]
        assert [(e["after"]["id"], e["seq"], "last" in e) for e in events] == [(n, n, n == 209) for n in range(210)]
        assert all(event["after"] == row for event, row in zip(events, rows))
