"""Entries, field by field: against Canal's own server, and against SELECT where that is wrong."""

import json
import struct
from pathlib import Path

import pytest
from canal_tools import JavaClient, OriginalServer, ids_of, rows_of
from case_file import MARKS, load_case, play
from scene import logged_gtids
from servers import free_port

CASES = Path(__file__).parent / "cases"
ZONE = "America/New_York"
SHORT_CASES = ["basic-dml", "image-minimal", "image-generated"] + [
    f"value-{name}"
    for name in ("bit-year", "blob-text", "char-binary", "datetime", "decimal", "enum-set", "escapes", "float")
    + ("geometry", "integers", "signedness", "time", "timestamp")
]
STATEMENTS = """
CREATE TABLE a (id INT PRIMARY KEY, n INT, doc JSON, KEY first (n));
INSERT INTO a VALUES (1, 1, '{"k": [1, 2.5, "茶\\\\n", null, true], "": {}}'), (2, NULL, NULL);
UPDATE a SET doc = '7';
ALTER TABLE a ADD word VARCHAR(9);
CREATE INDEX second ON a (word);
ALTER TABLE a ADD UNIQUE KEY third (n, word);
DROP INDEX second ON a;
ALTER TABLE a DROP KEY third;
CREATE DATABASE other;
RENAME TABLE a TO other.b;
ALTER TABLE other.b RENAME TO other.c;
CREATE TABLE other.d LIKE other.c;
/* why */ TRUNCATE other.c;
DROP TABLE other.c, other.d;
CREATE TABLE m (id INT PRIMARY KEY) ENGINE = MyISAM;
INSERT INTO m VALUES (1);
"""


@pytest.fixture(scope="module")
def java():
    with JavaClient() as client:
        yield client


def read_through_mark(client, number):
    entries = []
    while not any(
        entry["header"]["schemaName"] == MARKS and rows_of([entry]) == [{"n": str(number)}] for entry in entries
    ):
        batch_id, more = client.fetch()
        client.call("ack", batch_id)
        entries += more
    return entries


def forgive_value(theirs, ours):
    """Takes out the differences that docs/canal.md lists."""
    kind = theirs["mysqlType"].split("(")[0].split()[0]
    if kind in ("float", "double") and theirs["value"]:
        form = "f" if kind == "float" else "d"
        if struct.pack(form, float(theirs["value"])) == struct.pack(form, float(ours["value"])):
            # Java before 19 may print more digits than it takes.
            theirs["value"] = min(theirs["value"], ours["value"], key=len)
    if "\ufffd" in theirs["value"] and "\ufffd" not in ours["value"]:
        theirs.update(value=ours["value"])


def assert_same(theirs, ours):
    assert len(theirs) == len(ours) > 0
    for expected, entry in zip(theirs, ours):
        expected["header"]["schemaName"] = expected["header"]["schemaName"].strip("`")
        for expected_row, row in zip(expected["value"].get("rowDatas", []), entry["value"].get("rowDatas", [])):
            for image in ("beforeColumns", "afterColumns"):
                for expected_column, column in zip(expected_row[image], row[image]):
                    forgive_value(expected_column, column)
                    assert column == expected_column, entry["header"]
        assert entry == expected


@pytest.mark.flavors("mysql-5.7", "mysql-8.0")
@pytest.mark.short_flavors("mysql-8.0")
def test_entries_are_those_of_canals_server(start_server, service, java, tmp_path):
    server = start_server()
    server.query("CREATE DATABASE first", "DROP DATABASE first")
    first, port = server.rotate(), free_port()
    service.configure(server.url, f'[canal]\nlisten = {port}\n[pipe.example]\nsink = "canal"\ntime_zone = "{ZONE}"')
    service.start()
    (tmp_path / "statements.sql").write_text(STATEMENTS)
    streams = ([], [])
    with OriginalServer(server, first, logged_gtids(server), ZONE) as original, JavaClient() as other:
        clients = (other, java)
        for client, its_port in zip(clients, (original.port, port)):
            client.connect(its_port, "example")
            client.call("subscribe", "")

        # Canal asks the server for a table's columns when it meets the rows, so the next statement has to wait.
        def catch_up(number):
            for client, entries in zip(clients, streams):
                entries += read_through_mark(client, number)

        for path in [tmp_path / "statements.sql", *(CASES / f"{name}.sql" for name in SHORT_CASES)]:
            play(server, load_case(path, server.flavor), catch_up)
            # Canal keeps the columns of a dropped database's tables, and would take them for the next case's.
            tables = {entry["header"]["tableName"] for entry in streams[0] if entry["header"]["schemaName"] == "app"}
            server.query("DROP TABLE IF EXISTS " + ", ".join(f"app.`{name}`" for name in sorted(tables - {""})))
        server.query("CREATE DATABASE the_end")
        for client, entries in zip(clients, streams):
            entries += client.read_until("the_end")
    assert_same(*streams)


def test_text_is_read_in_each_columns_character_set(canal, java):
    canal.scene.sql(
        "CREATE TABLE words (id INT PRIMARY KEY, a VARCHAR(9) CHARSET latin1, b TEXT CHARSET gbk, "
        "c CHAR(9) CHARSET utf16, d VARCHAR(9) CHARSET utf8mb4, doc JSON)"
    )
    canal.start()
    java.connect(canal.port, "example")
    java.call("subscribe", "")
    canal.scene.sql(
        "INSERT INTO words VALUES (1, 'é€', '山间', 'a🐙', '🐙', "
        """JSON_OBJECT('q"k', 1e100, 'd', DATE '2024-02-29'))""",
        "UPDATE words SET a = 'ü€'",
        "ALTER TABLE words COMMENT 'the end'",
    )
    entries = java.read_until("the end")
    [selected] = canal.scene.select("words")
    assert rows_of(entries)[-1] == selected | {"id": "1"} and json.loads(selected["doc"])['q"k'] == 1e100
    [row] = entries[-2]["value"]["rowDatas"]
    assert [column["name"] for column in row["afterColumns"] if column["updated"]] == ["a"]

    logged = canal.scene.row_transactions()[-1]
    [event] = [event for event in logged.events if event.kind.startswith("Update_rows")]
    header = entries[-2]["header"]
    assert (header["logfileName"], header["logfileOffset"]) == (logged.file, event.start)
    assert (header["eventLength"], header["serverId"]) == (event.end - event.start, canal.scene.server.port)
    assert [entry["type"] for entry in entries] == ["TRANSACTIONBEGIN", "ROWDATA", "TRANSACTIONEND"] * 2


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
def test_xa_rows_come_when_they_commit(canal, java):
    canal.start()
    java.connect(canal.port, "example")
    java.call("subscribe", "")
    for n, end in enumerate(["ROLLBACK", "COMMIT"]):
        canal.scene.sql(
            "XA START 'x'", f"INSERT INTO t VALUES ({n}, '')", "XA END 'x'", "XA PREPARE 'x'", f"XA {end} 'x'"
        )
    canal.scene.sql("ALTER TABLE t COMMENT 'the end'")
    entries = java.read_until("the end")
    assert [entry["type"] for entry in entries] == ["TRANSACTIONBEGIN", "ROWDATA", "TRANSACTIONEND"]
    assert ids_of(entries) == [1]


@pytest.mark.flavors("mysql-8.4")
def test_compressed_transactions_partial_json_and_logged_statements(canal, java):
    canal.scene.sql("CREATE TABLE docs (id INT PRIMARY KEY, doc JSON)")
    canal.start("with_sql = true")
    java.connect(canal.port, "example")
    java.call("subscribe", "")
    statements = [
        "INSERT INTO docs VALUES (1, JSON_OBJECT('a', REPEAT('x', 99), 'b', 1))",
        "INSERT INTO docs VALUES (2, NULL)",
        "UPDATE docs SET doc = JSON_SET(doc, '$.b', 2) WHERE id = 1",
    ]
    canal.scene.sql(
        "SET binlog_transaction_compression = ON, binlog_row_value_options = PARTIAL_JSON",
        "SET binlog_rows_query_log_events = ON",
        *["BEGIN", *statements, "COMMIT", "ALTER TABLE t COMMENT 'the end'"],
    )
    entries = java.read_until("the end")[1:-1]
    assert [(entry["value"]["sql"], entry["value"]["isDdl"]) for entry in entries[::2]] == [
        (s, False) for s in statements
    ]
    assert ids_of(entries[1::2]) == [1, 2, 1]
    assert rows_of(entries)[-1]["doc"] == canal.scene.select("docs")[0]["doc"]
