"""What can't be turned into exact rows stops the stream, or is passed on for what it is when the user says so."""

import base64

import pymysql
import pytest
from scene import Scene

from cli import afters, ids, row_events

STATEMENTS = {
    "plain": ["INSERT INTO t VALUES (2, 'é')"],
    "auto-increment": ["INSERT INTO t (note) VALUES ('x')"],
    "variable-and-rand": ["SET @v = 'x'", "INSERT INTO t VALUES (2, CONCAT(@v, FLOOR(RAND() * 9)))"],
    "behind-a-comment": ["/* CREATE TABLE */ UPDATE t SET note = 'x'"],
    "in-a-transaction": ["BEGIN", "DELETE FROM t", "COMMIT"],
}


def log_between_rows(scene, *statements):
    """Logs row 1, then the statements, then row 9. Returns the statements' first transaction."""
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, note VARCHAR(20))", "INSERT INTO t VALUES (1, '')")
    before = len(scene.transactions())
    scene.sql(*statements)
    scene.sql("INSERT INTO t VALUES (9, '')")
    return scene.transactions()[before]


@pytest.mark.parametrize("statements", STATEMENTS.values(), ids=STATEMENTS)
def test_statement_format(cli, scene, statements):
    logged = log_between_rows(scene, "SET binlog_format = STATEMENT", *statements)
    [text] = [statement for statement in statements if not statement.startswith(("SET", "BEGIN", "COMMIT"))]
    files = scene.files()
    for outcome in (cli.tail(scene.url, scene.start), cli.decode(*files, "--statements", "stop")):
        assert ids(outcome.stopped(logged.file, "--statements", "binlog_format")) == [1]
        assert text not in outcome.stderr
    decoded = cli.decode(*files)
    assert len(decoded.warnings) == 1
    for outcome in (decoded, cli.tail(scene.url, scene.start, "--statements", "emit")):
        first, statement, last = (event for event in outcome.done() if event["op"] != "ddl")
        assert ids([first, last]) == [1, 9]
        assert [statement[key] for key in ("op", "sql", "tx", "pos")] == ["statement", text, logged.name, logged.pos]


def test_rows_before_a_statement_in_its_transaction_are_held_back(cli, scene):
    as_rows, as_statement = "INSERT INTO t VALUES (2, LEFT(UUID(), 8))", "INSERT INTO t VALUES (3, '')"
    logged = log_between_rows(scene, "SET binlog_format = MIXED", "BEGIN", as_rows, as_statement, "COMMIT")
    assert logged.has_rows and any(event.info.endswith(as_statement) for event in logged.events)
    assert ids(cli.tail(scene.url, scene.start).stopped("--statements")) == [1]
    events = [event for event in cli.decode(*scene.files()).done() if event["tx"] == logged.name]
    assert [(e["op"], e["seq"], e.get("last")) for e in events] == [("insert", 0, None), ("statement", 1, True)]


@pytest.mark.flavors("mysql-8.0", "mysql-8.4", "mysql-9", "mariadb")
def test_create_select_as_a_statement_hides_rows(cli, scene):
    log_between_rows(scene, "SET binlog_format = STATEMENT", "CREATE TABLE u SELECT * FROM t")
    assert ids(cli.tail(scene.url, scene.start).stopped("--statements")) == [1]


def test_load_data_as_a_statement(cli, scene):
    path = scene.server.home / "rows.tsv"
    path.write_text("2\tx\n")
    scene.sql("CREATE TABLE t (id INT, note TEXT)", "INSERT INTO t VALUES (1, '')")
    [(was,)] = scene.sql("SELECT @@global.local_infile")
    scene.sql("SET GLOBAL local_infile = 1")
    with scene.server.connect(database=scene.db, local_infile=True) as root:
        root.query("SET binlog_format = STATEMENT")
        root.query(f"LOAD DATA LOCAL INFILE '{path}' INTO TABLE t")
    scene.sql(f"SET GLOBAL local_infile = {was}")
    assert ids(cli.tail(scene.url, scene.start).stopped("--statements")) == [1]
    event = cli.decode(*scene.files()).done()[-1]
    assert event["op"] == "statement" and event["sql"].startswith("LOAD DATA")


def test_incident(cli, start_server):
    """The server logs one when a change that it can't undo doesn't fit into its cache."""
    scene = Scene(start_server("--binlog-stmt-cache-size=4096", "--max-binlog-stmt-cache-size=4096"))
    scene.sql("CREATE TABLE t (id INT, note TEXT) ENGINE = MyISAM", "INSERT INTO t VALUES (1, '')")
    with pytest.raises(pymysql.OperationalError, match="1705"):  # ER_STMT_CACHE_FULL
        scene.sql("INSERT INTO t VALUES " + ",".join(["(2, REPEAT('x', 5000))"] * 10))
    scene.sql("INSERT INTO t VALUES (3, '')")
    assert "Incident" in [event.kind for transaction in scene.transactions() for event in transaction.events]
    for outcome in (cli.tail(scene.url, scene.start), cli.decode(*scene.files())):
        assert ids(outcome.stopped("incident", scene.first)) == [1]


@pytest.mark.flavors("mysql-8.0", "mysql-8.4", "mysql-9")
def test_partial_json_without_a_before_image(cli, scene):
    scene.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, doc JSON)",
        "INSERT INTO t VALUES (1, JSON_OBJECT('a', 1, 'padding', REPEAT('x', 200)))",
        "SET binlog_row_value_options = PARTIAL_JSON, binlog_row_image = MINIMAL",
        "BEGIN",
        "INSERT INTO t VALUES (2, '{}')",
        "UPDATE t SET doc = JSON_REPLACE(doc, '$.a', 2) WHERE id = 1",
        "COMMIT",
    )
    assert "Update_rows_partial" in [event.kind for event in scene.transactions()[-1].events]
    files = scene.files()
    for outcome in (cli.tail(scene.url, scene.start), cli.decode(*files)):
        assert ids(outcome.stopped(scene.first, f"{scene.db}.t", "binlog_row_")) == [1]
    assert row_events(cli.decode(*files, "--exclude", f"{scene.db}.t").done()) == []


@pytest.fixture
def dropped_table(scene):
    """Rows of a table that was made before the start and is gone since, between rows of a known one."""
    scene.sql("CREATE TABLE gone (id INT PRIMARY KEY, note VARCHAR(20), raw VARBINARY(20))")
    scene.restart_log()
    scene.sql("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)")
    scene.sql("BEGIN", "INSERT INTO t VALUES (2)", "INSERT INTO gone VALUES (7, 'naïve', x'ff00')", "COMMIT")
    scene.sql("DELETE FROM gone", "INSERT INTO t VALUES (3)", "DROP TABLE gone")
    return scene.files()


def test_unknown_schema_stops_a_stream(cli, scene, dropped_table):
    for outcome in (cli.tail(scene.url, scene.start), cli.decode(*dropped_table, "--unknown-schema", "stop")):
        assert ids(outcome.stopped(f"{scene.db}.gone", scene.first, "--schema")) == [1]


def test_unknown_schema_by_position(cli, scene, dropped_table):
    row = {"@1": 7, "@2": "naïve", "@3": {"base64": base64.b64encode(b"\xff\0").decode()}}
    for outcome in (cli.decode(*dropped_table), cli.tail(scene.url, scene.start, "--unknown-schema", "positional")):
        events = row_events(outcome.done())
        assert afters(events) == [{"id": 1}, {"id": 2}, row, None, {"id": 3}]
        assert events[3]["before"] == row
        assert [event.get("schema") for event in events] == [None, None, "unknown", "unknown", None]
        assert len(outcome.warnings) == 1 and f"{scene.db}.gone" in outcome.warnings[0]


def test_unknown_schema_of_an_unwanted_table_is_no_matter(cli, scene, dropped_table):
    assert ids(cli.tail(scene.url, scene.start, "--exclude", f"{scene.db}.gone").done_quietly()) == [1, 2, 3]
