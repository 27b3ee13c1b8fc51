"""`rowtap decode` with --format sql and table, --op, --gtid and --where, and its progress bar."""

import re

import pytest
from random_rows import RandomRows
from scene import Scene
from sql_scripts import apply, contents, on_terminal, printed
from test_undo import SEED, one_flavor, session_options

from cli import Cli, ids

pytestmark = pytest.mark.short_flavors("mysql-5.7", "mysql-8.4", "mariadb")


def test_sql_replays_to_an_equal_copy(cli: Cli, scene: Scene, flavor: str, full: bool) -> None:
    tables = RandomRows(scene, SEED + 1)
    tables.create()
    tables.fill(6)
    tables.change(200 if full else 15)
    tables.change(10, "SET binlog_row_image = MINIMAL")
    if flavor not in ("mysql-5.7", "mariadb"):
        tables.change(10, "SET binlog_row_value_options = 'PARTIAL_JSON'")
    scene.sql(
        "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'",
        "CREATE TABLE \"odd\" (\n id INT, path VARCHAR(9) DEFAULT 'c:\\') -- ;",
        "CREATE TABLE gone (id INT)",
        "CREATE TABLE gone_too (id INT)",
        "INSERT INTO odd (id) VALUES (1)",
        "TRUNCATE odd",
        "CREATE TRIGGER doubling BEFORE INSERT ON odd FOR EACH ROW BEGIN SET NEW.id = NEW.id * 2; END",
        "INSERT INTO odd (id) VALUES (2)",
        "ALTER TABLE odd ADD n INT DEFAULT 5",
        "DROP TABLE gone, gone_too",
    )
    original = contents(scene)
    script, errors = printed(cli, "decode", *scene.files(), "--format", "sql")
    assert "triggers, routines and events are printed as comments" in errors
    for number in range(4) if full else [1]:
        scene.drop()
        apply(scene, script, *session_options(number, flavor))
        assert contents(scene) == original


def test_sql_replays_ddl_as_it_ran(cli: Cli, scene: Scene) -> None:
    scene.sql(
        "SET foreign_key_checks = 0, timestamp = 1700000000",
        "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES parent (id))",
        "INSERT INTO child VALUES (1)",
        "CREATE TABLE parent (id INT PRIMARY KEY)",
        "TRUNCATE parent",
        "ALTER TABLE child ADD at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP",
        "CREATE VIEW v AS SELECT 1 AS n",
        "ALTER VIEW v AS SELECT\n2 AS n",
        "ALTER DATABASE CHARACTER SET latin1 -- for older clients",
    )
    if scene.server.flavor != "mysql-5.7":  # it refuses this beside GTIDs
        scene.sql("CREATE TABLE twin SELECT * FROM child")
    original = contents(scene), scene.sql(f"SHOW CREATE DATABASE {scene.db}")
    script, _ = printed(cli, "decode", *scene.files(), "--format", "sql")
    scene.drop()
    apply(scene, script)
    assert (contents(scene), scene.sql(f"SHOW CREATE DATABASE {scene.db}")) == original


@one_flavor
def test_sql_drops_only_the_selected_tables(cli: Cli, scene: Scene) -> None:
    tables = ["CREATE TABLE chosen (id INT)", "CREATE TABLE other (id INT)"]
    scene.sql(*tables)
    scene.restart_log()
    scene.sql("DROP TABLE chosen, other")
    script, _ = printed(cli, "decode", *scene.files(), "--format", "sql", "--include", f"{scene.db}.chosen")
    scene.sql(*tables)
    apply(scene, script)
    assert scene.sql("SHOW TABLES") == [("other",)]


@one_flavor
def test_sql_refuses_what_it_cant_write_exactly(cli: Cli, scene: Scene) -> None:
    scene.sql("CREATE TABLE t (id INT, doc JSON, lump BLOB)", "INSERT INTO t VALUES (1, NULL, 'b')")
    scene.restart_log()
    scene.sql("UPDATE t SET doc = JSON_ARRAY(lump)", "SET binlog_format = STATEMENT", "DELETE FROM t")
    command = ["decode", *scene.files(), "--format", "sql"]
    assert "--schema" in printed(cli, *command, status=1)[1]
    assert "base64:type252" in printed(cli, *command, "--source", scene.url, status=1)[1]
    assert "logged as a statement" in printed(cli, *command, "--op", "statement", status=1)[1]
    assert "switches" in printed(cli, *command, "--with-keys", status=2)[1]


def orders(scene: Scene) -> None:
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, status ENUM('new','paid'), total DECIMAL(6,2), note TEXT)")
    scene.sql(
        "INSERT INTO t VALUES (7, 'new', 19.90, 'it''s\x1b[2J'), (8, 'new', 1, NULL)",
        "UPDATE t SET status = 'paid'",
        "UPDATE t SET id = 9, note = NULL WHERE id = 7",
        "DELETE FROM t",
    )


def test_changes_are_chosen_by_operation_gtid_and_row(cli: Cli, scene: Scene) -> None:
    orders(scene)
    update = scene.row_transactions()[1]
    files = scene.files()
    history = cli.decode(*files, "--where", "id = 7").done_quietly()
    assert [(event["op"], event["seq"], event["last"]) for event in history] == [
        ("insert", 0, True),
        ("update", 0, True),
        ("update", 0, True),
    ]
    assert cli.decode("--source", scene.url, "--from", scene.start, "--where", "id = 7").done() == history
    assert [event["op"] for event in cli.decode(*files, "--op", "ddl,delete").done()] == ["ddl"] * 2 + ["delete"] * 2
    assert ids(cli.decode(*files, "--gtid", update.name).done()) == [7, 8]
    cli.decode(*files, "--op", "upsert").stopped("--op", status=2)
    cli.decode(*files, "--gtid", "7").stopped("--gtid", status=2)
    cli.decode(*files, "--where", "id =").stopped("--where", status=2)
    cli.decode(*files, "--where", "missing = 1").stopped("missing", "--include", status=2)
    cli.decode().stopped("FILE", "--source", status=2)


@one_flavor
def test_the_table_shows_what_changed(cli: Cli, scene: Scene) -> None:
    orders(scene)
    places = [f"{transaction.pos}  {transaction.name}" for transaction in scene.row_transactions()]
    command = ["decode", *scene.files(), "--format", "table", "--where", "id = 7"]
    text = printed(cli, *command)[0]
    assert re.sub(r"(?m)^\S+Z  ", "", text).splitlines() == [
        places[0],
        f"insert {scene.db}.t",
        "  id      7",
        "  status  'new'",
        "  total   19.90",
        r"  note    'it''s\x1b[2J'",
        "",
        places[1],
        f"update {scene.db}.t  id=7",
        "  status  'new' -> 'paid'",
        "",
        places[2],
        f"update {scene.db}.t  id=7",
        "  id    7 -> 9",
        r"  note  'it''s\x1b[2J' -> NULL",
    ]
    colored = on_terminal(cli, "stdout", *command, TERM="xterm", NO_COLOR="")
    assert "\x1b[31m'new'\x1b[0m -> \x1b[32m'paid'\x1b[0m" in colored
    assert re.sub(r"\x1b\[\d+m|\r", "", colored) == text
    assert on_terminal(cli, "stdout", *command, NO_COLOR="1").replace("\r", "") == text


@one_flavor
def test_long_files_have_a_progress_bar_on_a_terminal(cli: Cli, scene: Scene) -> None:
    scene.sql("CREATE TABLE t (lump LONGBLOB)", *["INSERT INTO t VALUES (REPEAT('x', 1 << 20))"] * 6)
    files = scene.files()
    for command in ("decode", "stats"):
        shown = on_terminal(cli, "stderr", command, *files)
        assert re.fullmatch(r"(\r\[#+-+\] \d\d%  \S+MiB of 6\.0MiB  \S+ left\x1b\[K)+\r\x1b\[K", shown), shown
    assert printed(cli, "stats", *files)[1] == ""


@one_flavor
def test_sql_keeps_a_generated_time_in_the_key(cli: Cli, scene: Scene) -> None:
    scene.sql(
        "CREATE TABLE t (id INT, n INT, day DATETIME(6), at TIMESTAMP(6) AS (day) STORED, PRIMARY KEY (id, at))",
        "INSERT INTO t (id, n, day) VALUES (1, 0, '2020-01-01'), (1, 0, '2020-01-02'), (1, 0, '2020-01-03')",
        "UPDATE t SET n = 1 WHERE day = '2020-01-01'",
        "DELETE FROM t WHERE day = '2020-01-02'",
    )
    original = scene.sql("SELECT id, n, day FROM t ORDER BY day")
    script, _ = printed(cli, "decode", *scene.files(), "--format", "sql")
    scene.drop()
    apply(scene, script)
    assert scene.sql("SELECT id, n, day FROM t ORDER BY day") == original
