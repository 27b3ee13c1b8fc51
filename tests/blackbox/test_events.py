"""Filters, `--with-sql`, DDL events, and how `tail` starts and ends."""

import signal
import subprocess

import pytest

from cli import PATIENCE_SECONDS, ids, row_events


@pytest.fixture
def both_ways(cli, scene):
    """Reads the scene live and from its files, and returns the events, which must be the same."""

    def read(*arguments):
        events = cli.decode(*scene.files(), *arguments).done_quietly()
        assert cli.tail(scene.url, scene.start, *arguments).done_quietly() == events
        return events

    return read


@pytest.mark.parametrize(
    ("arguments", "seqs"),
    [
        ([], [0, 1, 2, 3, 4]),
        (["--include", "{db}.orders"], [0, 1, 3]),
        (["--include", "{db}.order*"], [0, 1, 2, 3]),
        (["--include", "*.audit", "--include", "{db}.order_items"], [2, 4]),
        (["--exclude", "{db}.orders"], [2, 4]),
        (["--include", "{db}.*", "--exclude", "*.*_items", "--exclude", "*.audit"], [0, 1, 3]),
        (["--include", "{db}.order"], []),
    ],
)
@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_filter_keeps_seq_and_moves_last(scene, both_ways, arguments, seqs):
    tables = ["orders", "orders", "order_items", "orders", "audit"]
    scene.sql(*(f"CREATE TABLE {table} (id INT)" for table in set(tables)))
    rows = ["orders VALUES (0), (1)", "order_items VALUES (2)", "orders VALUES (3)", "audit VALUES (4)"]
    scene.sql("BEGIN", *(f"INSERT INTO {row}" for row in rows), "COMMIT")
    events = both_ways(*(argument.format(db=scene.db) for argument in arguments))
    assert [(e["table"], e["after"]["id"], e["seq"], e.get("last", False)) for e in row_events(events)] == [
        (tables[seq], seq, seq, seq == seqs[-1]) for seq in seqs
    ]
    assert {e["table"] for e in events if e["op"] == "ddl" and "table" in e} == {tables[seq] for seq in seqs}


def test_servers_own_schemas_appear_only_when_asked_for(scene, both_ways):
    scene.sql("CREATE TABLE mysql.own (id INT)", "INSERT INTO mysql.own VALUES (1)", "DROP TABLE mysql.own")
    scene.sql("CREATE USER passing IDENTIFIED BY 'a password'", "DROP USER passing")
    assert {event["db"] for event in both_ways()} == {scene.db}
    assert {event["db"] for event in both_ways("--include", "*.*")} == {scene.db}
    asked = both_ways("--include", "mysql.*")
    assert [(e["op"], e["table"]) for e in asked] == [("ddl", "own"), ("insert", "own"), ("ddl", "own")]


def test_with_sql(scene, both_ways):
    setting = "binlog_annotate_row_events" if scene.server.flavor == "mariadb" else "binlog_rows_query_log_events"
    insert = "INSERT INTO t VALUES (1, 'é \"🍵\"'), (2, '" + "long " * 100 + "')"
    update = "UPDATE t /* why */\nSET note = '' WHERE id = 2"
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT)", f"SET {setting} = 1", "BEGIN", insert, update, "COMMIT")
    scene.sql(f"SET {setting} = 0", "DELETE FROM t WHERE id = 1")
    assert [event.get("sql") for event in row_events(both_ways("--with-sql"))] == [insert, insert, update, None]
    assert [event.get("sql") for event in row_events(both_ways())] == [None] * 4


def test_ddl_gives_one_event_for_each_table_named(scene, both_ways):
    scene.sql("CREATE TABLE a (id INT)", "CREATE TABLE b (id INT)", "TRUNCATE TABLE a", "DROP TABLE a, b")
    events = both_ways()
    database, a, b, truncate, drop = scene.transactions()
    assert [(e["op"], e["db"], e.get("table"), e["tx"], e["seq"], e.get("last", False)) for e in events] == [
        ("ddl", scene.db, None, database.name, 0, True),
        ("ddl", scene.db, "a", a.name, 0, True),
        ("ddl", scene.db, "b", b.name, 0, True),
        ("truncate", scene.db, "a", truncate.name, 0, True),
        ("ddl", scene.db, "a", drop.name, 0, False),
        ("ddl", scene.db, "b", drop.name, 1, True),
    ]
    assert [event["sql"] for event in events[1:4]] == [
        "CREATE TABLE a (id INT)",
        "CREATE TABLE b (id INT)",
        "TRUNCATE TABLE a",
    ]
    assert [(e["table"], e["seq"]) for e in both_ways("--include", f"{scene.db}.b")[-1:]] == [("b", 1)]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_tail_prints_each_commit_at_once_and_ends_on_a_signal(cli, scene, how):
    scene.sql("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (0)")
    tail = cli.follow(scene.url)
    for number in (1, 2, 3):
        scene.sql(f"INSERT INTO t VALUES ({number})")
        tail.wait_for_id(number)
    assert ids(tail.interrupt(how).done_quietly()) == [1, 2, 3]


@pytest.mark.flavors("mysql-8.4", "mariadb")
@pytest.mark.parametrize("mode", ["idle", "tail", "decode"])
def test_closed_pipe_is_a_clean_end(cli, scene, mode):
    scene.sql("CREATE TABLE t (note LONGTEXT)", *["INSERT INTO t VALUES (REPEAT('x', 1000000))"] * 5)
    arguments = {
        "idle": ["tail", "--source", scene.url],
        "tail": ["tail", "--source", scene.url, "--from", scene.start],
        "decode": ["decode", *scene.files()],
    }
    process = subprocess.Popen(cli.command(*arguments[mode]), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    cli.kill_at_end(process)
    with process.stderr:
        assert b"streaming from" in process.stderr.readline() if mode == "idle" else process.stdout.readline()
        process.stdout.close()
        assert process.wait(PATIENCE_SECONDS) == 0
        assert b"error" not in process.stderr.read()


@pytest.mark.flavors("mariadb")
def test_full_disk_is_an_error(cli, scene):
    with open("/dev/full", "w") as full_disk:
        run = subprocess.run(cli.command("decode", *scene.files()), stdout=full_disk, stderr=subprocess.PIPE)
    assert run.returncode == 1 and run.stderr.startswith(b"rowtap: error:")


def test_two_tails_do_not_evict_each_other(cli, scene):
    scene.sql("CREATE TABLE t (id INT)")
    tails = [cli.follow(scene.url), cli.follow(scene.url)]
    scene.sql("INSERT INTO t VALUES (1)")
    for tail in tails:
        tail.wait_for_id(1)
    assert [ids(tail.interrupt().done_quietly()) for tail in tails] == [[1], [1]]


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["decode"],
        ["tail"],
        ["decode", "-", "--statements", "maybe"],
        ["decode", "-", "--unknown-schema", "guess"],
        ["decode", "-", "--from", "the beginning"],
        ["decode", "-", "--until", "2021-13-45 00:00:00"],
    ],
    ids=" ".join,
)
def test_wrong_usage(cli, arguments):
    outcome = cli.run(*arguments)
    assert outcome.status == 2 and outcome.stderr and not outcome.events, outcome
