"""Table kinds and server settings that change what the log holds."""

import pytest
from scene import Scene

from cli import afters, row_events

mariadb_only = pytest.mark.flavors("mariadb")


def changes(events):
    return [(event["op"], event.get("before"), event.get("after")) for event in row_events(events)]


def every_reading(cli, scene, rows_from):
    """The events with the table known from the log, and from the server's catalog."""
    files = scene.files()
    yield cli.decode(*files).done_quietly()
    yield cli.tail(scene.url, scene.start).done_quietly()
    yield cli.tail(scene.url, f"{rows_from}:4").done_quietly()


@mariadb_only
@pytest.mark.parametrize("metadata", ["NO_LOG", "FULL"])
def test_system_versioned_table_reads_as_select_shows_it(cli, start_server, metadata):
    scene = Scene(start_server(f"--binlog-row-metadata={metadata}"))
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH SYSTEM VERSIONING")
    rows_from = scene.server.rotate()
    scene.sql("INSERT INTO t VALUES (1, 10), (2, 20)", "UPDATE t SET v = 11 WHERE id = 1", "DELETE FROM t WHERE id = 2")
    scene.sql("DELETE HISTORY FROM t")
    assert scene.select("t") == [{"id": 1, "v": 11}]
    for events in every_reading(cli, scene, rows_from):
        assert changes(events) == [
            ("insert", None, {"id": 1, "v": 10}),
            ("insert", None, {"id": 2, "v": 20}),
            ("update", {"id": 1, "v": 10}, {"id": 1, "v": 11}),
            ("delete", {"id": 2, "v": 20}, None),
        ]
        assert [(e["pk"], "last" in e) for e in row_events(events)] == [(["id"], False), *[(["id"], True)] * 3]


@mariadb_only
def test_system_versioned_table_with_its_own_period_columns(cli, scene):
    scene.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END, v INT,"
        " PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING"
    )
    rows_from = scene.server.rotate()
    shown = "SELECT id, DATE_FORMAT(s, '%Y-%m-%dT%T.%fZ'), DATE_FORMAT(e, '%Y-%m-%dT%T.%fZ'), v FROM t"
    old, new = (
        dict(zip(["id", "s", "e", "v"], scene.sql(statement, "SET time_zone = '+00:00'", shown)[0]))
        for statement in ("INSERT INTO t (id, v) VALUES (1, 10)", "UPDATE t SET v = 11")
    )
    scene.sql("DELETE FROM t")
    for events in every_reading(cli, scene, rows_from):
        assert changes(events) == [("insert", None, old), ("update", old, new), ("delete", new, None)]


@mariadb_only
def test_sequence_has_no_rows(cli, scene):
    scene.sql("CREATE SEQUENCE s START WITH 5 NOCACHE", "CREATE TABLE t (id INT PRIMARY KEY DEFAULT NEXTVAL(s))")
    rows_from = scene.server.rotate()
    scene.sql("INSERT INTO t VALUES (), ()", "SELECT SETVAL(s, 100)", "INSERT INTO t VALUES ()")
    for events in every_reading(cli, scene, rows_from):
        assert afters(events) == scene.select("t")


@mariadb_only
def test_alter_logged_in_two_phases(cli, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)", "INSERT INTO t VALUES (1, 5, 6), (2, 5, 7)")
    swap = "ALTER TABLE t CHANGE a b INT, CHANGE b a INT"
    scene.sql("SET binlog_alter_two_phase = 1", swap, "INSERT INTO t SET id = 3, a = 8, b = 9")
    with pytest.raises(Exception, match="Duplicate entry"):
        scene.sql("SET binlog_alter_two_phase = 1", "ALTER TABLE t CHANGE a c INT, ADD UNIQUE (b)")
    scene.sql("INSERT INTO t SET id = 4, a = 10, b = 11")
    marks = " ".join(transaction.events[0].info for transaction in scene.transactions())
    assert all(f"{phase} ALTER" in marks for phase in ("START", "COMMIT", "ROLLBACK"))
    for outcome in (cli.decode(*scene.files()), cli.tail(scene.url, scene.start)):
        events = outcome.done_quietly()
        assert afters(events)[2:] == scene.select("t")[2:]
        assert [event["sql"] for event in events if event["op"] == "ddl"][2:] == [swap]


@mariadb_only
def test_temporal_formats_from_before_mysql_5_6(cli, start_server):
    scene = Scene(start_server("--mysql56-temporal-format=OFF", "--default-time-zone=+00:00", "--sql-mode="))
    values = {
        "TIME": ["-838:59:58.999999", "-00:00:00.500001", "00:00:00", "12:34:56.789012", "838:59:59"],
        "DATETIME": ["0000-00-00", "1000-01-01", "2024-02-29 12:34:56.789012", "2024-00-00",
                     "9999-12-31 23:59:59.999999"],
        "TIMESTAMP": ["0000-00-00", "1970-01-01 00:00:01", "2024-02-29 12:34:56.789012", "2001-01-01 00:00:00.000001",
                      "2038-01-19 03:14:07.999999"],
    }  # fmt: skip
    columns = [(f"{kind.lower()}{digits}", kind, digits) for kind in values for digits in range(7)]
    scene.sql(
        f"CREATE TABLE t (id INT, {', '.join(f'{name} {kind}({digits}) NULL' for name, kind, digits in columns)})"
    )
    assert "mariadb-5.3" in scene.sql("SHOW CREATE TABLE t")[0][1]
    rows_from = scene.server.rotate()
    for n in range(5):
        scene.sql(f"INSERT INTO t VALUES ({n}, {', '.join(repr(values[kind][n]) for _, kind, _ in columns)})")
    shown = [
        f"CONCAT(REPLACE({name}, ' ', 'T'), 'Z')" if kind == "TIMESTAMP" else f"CAST({name} AS CHAR)"
        for name, kind, _ in columns
    ]
    names = ["id", *(name for name, _, _ in columns)]
    expected = [dict(zip(names, row)) for row in scene.sql(f"SELECT id, {', '.join(shown)} FROM t ORDER BY id")]
    for events in every_reading(cli, scene, rows_from):
        assert afters(events) == expected


@pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")
def test_lower_case_table_names(cli, start_server):
    scene = Scene(start_server("--lower-case-table-names=1"))
    scene.sql("CREATE TABLE Earlier (id INT, A INT)")
    scene.restart_log()
    tail = cli.follow(scene.url)
    scene.sql("ALTER TABLE EARLIER CHANGE a B INT", "INSERT INTO earLIER VALUES (1, 2)")
    tail.wait_for_id(1)
    assert [(e["table"], e.get("after")) for e in tail.interrupt().done_quietly()] == [
        ("earlier", None),
        ("earlier", {"id": 1, "B": 2}),
    ]

    scene.restart_log()
    scene.sql(
        "CREATE DATABASE MyShop",
        "CREATE TABLE MYSHOP.Orders (id INT, a INT)",
        "ALTER TABLE myshop.ORDERS CHANGE a b INT",
        "INSERT INTO MyShop.orders VALUES (1, 2)",
        "RENAME TABLE MyShop.OrderS TO myShop.Sales",
        "INSERT INTO myshop.SALES VALUES (3, 4)",
    )
    files = scene.files()
    for outcome in (cli.tail(scene.url, scene.start), cli.decode(*files, "--source", scene.url)):
        assert [(e["db"], e["table"], e["after"]) for e in row_events(outcome.done_quietly())] == [
            ("myshop", "orders", {"id": 1, "b": 2}),
            ("myshop", "sales", {"id": 3, "b": 4}),
        ]


@pytest.mark.flavors("mariadb")
def test_files_of_a_lower_case_server_never_give_stale_names(cli, start_server):
    """Files don't say how their server compares names, so the table may be unknown; it must not be wrong."""
    scene = Scene(start_server("--lower-case-table-names=1"))
    scene.sql("CREATE TABLE orders (id INT, a INT, b INT)", "ALTER TABLE ORDERS CHANGE a b INT, CHANGE b a INT")
    scene.sql("INSERT INTO orders SET id = 1, a = 2, b = 3")
    assert afters(cli.decode(*scene.files()).done()) in (scene.select("orders"), [{"@1": 1, "@2": 3, "@3": 2}])
