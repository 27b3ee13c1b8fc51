"""The catalog as it is read from a server."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from catalogs import Probe, listed_table

from cli import wait_until

MYSQL_8 = ("mysql-8.0", "mysql-8.4", "mysql-9")


@pytest.fixture
def probe(tool):
    with Probe(tool("catalog_probe")) as running:
        yield running


def names(table):
    return [column.name for column in table.columns]


def test_names_that_differ_in_case_and_databases_that_are_not_wanted(scene, probe):
    scene.sql("CREATE TABLE t (a INT PRIMARY KEY)", "CREATE TABLE T (b INT, c INT)")
    probe.ask("server", scene.url, scene.db)
    assert [names(probe.table((scene.db, table))) for table in "tT"] == [["a"], ["b", "c"]]
    assert probe.table((scene.db, "none")).kind == probe.table(("nowhere", "t")).kind == "absent"
    assert probe.table(("mysql", "user")).kind.startswith("unknown")


def test_labels_that_information_schema_hides(scene, probe):
    scene.sql(
        r"CREATE TABLE t (e ENUM('🙂', 'why?', 'it''s \\', 'b🙁'), s SET('a', '🎁', 'c🎈'))",
        "INSERT INTO t VALUES (1, 7), (2, 0)",
    )
    probe.ask("server", scene.url, scene.db)
    table = probe.details((scene.db, "t"))
    # MySQL tells a label only through a row that has it.
    tells_all = scene.server.flavor == "mariadb"
    assert table["columns"][0]["labels"] == ["🙂", "why?", "it's \\", "b🙁" if tells_all else "b?"]
    assert table["columns"][1]["labels"] == ["a", "🎁", "c🎈"]
    assert table["doubtful"] == ([] if tells_all else [[0, 3]])


def test_literal_defaults_read_the_same_from_the_log_and_the_server(scene, probe):
    scene.sql(
        r"""CREATE TABLE t (a INT DEFAULT -07, b DECIMAL(5,2) DEFAULT 1.5, c VARCHAR(9) DEFAULT 'it''s \\',
        d CHAR(4) DEFAULT 'NULL', e INT DEFAULT NULL, f BIT(4) DEFAULT b'101', g VARBINARY(4) DEFAULT 'ab',
        h TIMESTAMP DEFAULT CURRENT_TIMESTAMP, i BOOL DEFAULT TRUE, j TEXT, k CHAR(1) DEFAULT '')"""
    )
    expected = ["-7", "1.50", "it's \\", "NULL", None, "5", "ab", None, "1", None, ""]
    for command in [("log", scene.files()[0]), ("server", scene.url, scene.db)]:
        probe.ask(*command)
        assert [column["default"] for column in probe.details((scene.db, "t"))["columns"]] == expected


def test_an_account_that_sees_only_a_part(scene, probe):
    scene.sql(
        *(f"CREATE TABLE {table} (a INT, b INT)" for table in ("whole", "partly", "hidden")),
        "CREATE USER narrow IDENTIFIED BY 'narrow'",
        "GRANT SELECT ON whole TO narrow",
        "GRANT SELECT (a) ON partly TO narrow",
    )
    url = f"mysql://narrow:narrow@127.0.0.1:{scene.server.port}"
    try:
        probe.ask("server", url, scene.db)
        kinds = [probe.table((scene.db, table)).kind.partition(":")[0] for table in ("whole", "partly", "hidden")]
        assert kinds == ["table", "unknown", "unknown"]
        scene.sql("GRANT SELECT ON `sce_e%`.* TO narrow")
        probe.ask("server", url, scene.db)
        assert names(probe.table((scene.db, "partly"))) == ["a", "b"]
        assert probe.table((scene.db, "none")).kind == "absent"
        assert probe.table(("nowhere", "t")).kind.startswith("unknown")
    finally:
        scene.sql("DROP USER narrow")


def test_temporary_tables_under_statement_logging(scene, probe):
    scene.sql(
        "SET binlog_format = STATEMENT",
        "CREATE TABLE t (a INT)",
        "CREATE TEMPORARY TABLE t (x INT NOT NULL)",
        "ALTER TABLE t ADD y INT",
        "CREATE UNIQUE INDEX i ON t (x)",
        "CREATE TABLE u LIKE t",
        "ALTER TABLE t RENAME v",
        "ALTER TABLE t ADD b INT",
    )
    probe.ask("log", scene.files()[0])
    with scene.server.connect() as root, root.cursor() as cursor:
        for table in "tuv":
            assert probe.table((scene.db, table)) == listed_table(cursor, (scene.db, table))


@pytest.mark.flavors(*MYSQL_8)
def test_a_generated_key_that_the_server_does_not_show(scene, probe):
    scene.sql("SET sql_generate_invisible_primary_key = ON", "CREATE TABLE t (a INT)")
    scene.sql("SET GLOBAL show_gipk_in_create_table_and_information_schema = OFF")
    try:
        probe.ask("server", scene.url, scene.db)
    finally:
        scene.sql("SET GLOBAL show_gipk_in_create_table_and_information_schema = ON")
    table = probe.table((scene.db, "t"))
    assert (names(table), table.primary_key) == (["my_row_id", "a"], {"my_row_id"})


@pytest.mark.flavors(*MYSQL_8)
def test_ddl_that_waits_to_commit_is_seen(scene, probe):
    scene.sql("CREATE TABLE t (a INT)", "CREATE TABLE u (a INT)")
    assert probe.ask("locked", scene.url) == []
    # RENAME takes its locks in the order of the names, so it holds t while it waits for u.
    with ThreadPoolExecutor() as pool, scene.server.connect() as holder, holder.cursor() as cursor:
        cursor.execute(f"LOCK TABLES {scene.db}.u READ")
        pool.submit(scene.sql, "RENAME TABLE t TO v, u TO w")
        wait_until(lambda: [scene.db, "t"] in probe.ask("locked", scene.url), "the lock on t")


def test_a_quoted_name_with_a_backtick_as_a_second_byte(scene, probe):
    with scene.server.connect() as root, root.cursor() as cursor:
        cursor.execute("SET NAMES gbk")
        cursor.execute(f"CREATE TABLE {scene.db}.t (`乣_2` INT, `a乣` INT, 乣_3 INT)".encode("gbk"))
        cursor.execute("SET NAMES utf8mb4")
        probe.ask("log", scene.files()[0])
        assert probe.table((scene.db, "t")) == listed_table(cursor, (scene.db, "t"))
