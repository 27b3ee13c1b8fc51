"""`rowtap undo`, with its scripts run by the servers' own clients."""

import os
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import pytest
from random_rows import RandomRows
from scene import Scene
from servers import Server
from sql_scripts import apply, contents, is_rolled_back, printed, quoted, run_script

from cli import Cli, wait_until

pytestmark = pytest.mark.short_flavors("mysql-5.7", "mysql-8.4", "mariadb")
one_flavor = pytest.mark.flavors("mysql-8.4")
SEED = int(os.environ.get("ROWTAP_SEED", "1"))

HOSTILE_SESSIONS = [
    ("utf8mb4", "sql_mode = DEFAULT"),
    ("gbk", "sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI,TRADITIONAL,PAD_CHAR_TO_FULL_LENGTH', time_zone = '+09:30'"),
    ("latin1", "sql_mode = '', time_zone = '-11:00', sql_safe_updates = 1, autocommit = 0, completion_type = 2"),
    ("sjis", "sql_mode = 'ANSI_QUOTES', sql_auto_is_null = 1"),
]


def session_options(number: int, flavor: str) -> list[str]:
    charset, settings = HOSTILE_SESSIONS[number % len(HOSTILE_SESSIONS)]
    if flavor == "mariadb":
        settings = settings.replace("'ANSI_QUOTES'", "'ORACLE,EMPTY_STRING_IS_NULL'")
    return [f"--default-character-set={charset}", f"--init-command=SET {settings}"]


def undo(cli: Cli, scene: Scene, *arguments: object, status: int = 0) -> tuple[str, str]:
    return printed(cli, "undo", "--source", scene.url, "--from", scene.start, *arguments, status=status)


def rows(scene: Scene) -> list[tuple[object, ...]]:
    return scene.sql("SELECT * FROM t ORDER BY id")


def table_of_three(scene: Scene) -> None:
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)")
    scene.restart_log()


def test_random_changes_are_undone_in_any_session(
    cli: Cli, scene: Scene, flavor: str, full: bool, tmp_path: Path
) -> None:
    tables = RandomRows(scene, SEED)
    tables.create()
    tables.fill(8)
    for number in range(24 if full else 4):
        first = contents(scene)
        scene.restart_log()
        packing = ["SET binlog_row_value_options = 'PARTIAL_JSON', binlog_transaction_compression = ON"]
        tables.change(12, *(packing if number % 2 and flavor not in ("mysql-5.7", "mariadb") else []))
        assert contents(scene) != first
        if number % 3 == 2:
            script, _ = printed(cli, "undo", *scene.files(), "--schema", scene.dump_schema(tmp_path / "dump.sql"))
        else:
            script, _ = undo(cli, scene)
        apply(scene, script, *session_options(number, flavor))
        assert contents(scene) == first
        tables.change(4)


# A column, its value before and after the change, and a later edit that the column's own `=` may not see.
LATER_EDITS = [
    ("VARCHAR(9)", "'x'", "'abc'", "'ABC'"),
    ("VARCHAR(9) COLLATE utf8mb4_general_ci", "'x'", "'abc'", "'abc '"),
    ("VARCHAR(9) COLLATE utf8mb4_bin", "'x'", "''", "' '"),
    ("TEXT COLLATE utf8mb4_general_ci", "'x'", "'😀'", "'😁'"),
    ("CHAR(9) CHARACTER SET latin1", "'x'", "'é'", "'e'"),
    ("VARCHAR(9) CHARACTER SET cp932", "'x'", "x'ed40'", "x'fa5c'"),
    ("VARBINARY(9)", "'x'", "'a'", "x'6100'"),
    ("FLOAT", "0", "1.1", "1.1000001"),
    ("DOUBLE", "0", "0.3e0", "0.1e0 + 0.2e0"),
    ("DECIMAL(65,30)", "0", "1", "1." + "0" * 29 + "1"),
    ("BIGINT UNSIGNED", "0", "18446744073709551615", "18446744073709551614"),
    ("BIT(64)", "0", "18446744073709551615", "18446744073709551614"),
    ("DATETIME(6)", "'2020-01-01'", "'2024-01-01'", "'2024-01-01 00:00:00.000001'"),
    ("JSON", "'0'", "'[\"a\"]'", "'[\"A\"]'"),
    ("JSON", "'0'", "JSON_ARRAY(1)", "JSON_ARRAY(1.0)"),
    ("INT", "1", "NULL", "0"),
    ("ENUM('', 'a')", "'a'", "1", "'invalid'"),
    ("GEOMETRY", "NULL", "POINT(1, 2)", "POINT(1, 2.000000000000001e0)"),
]


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_a_later_edit_aborts_it_with_nothing_changed(cli: Cli, scene: Scene, key: str) -> None:
    columns = ", ".join(f"c{i} {kind} NULL" for i, (kind, *_) in enumerate(LATER_EDITS))
    scene.sql(
        f"CREATE TABLE t (id INT {key}, {columns})",
        *(f"INSERT INTO t VALUES ({n}, {', '.join(edit[1] for edit in LATER_EDITS)})" for n in (1, 2, 3, 4)),
    )
    first = contents(scene)
    scene.restart_log()
    changed = ", ".join(f"c{i} = {edit[2]}" for i, edit in enumerate(LATER_EDITS))
    scene.sql("DELETE FROM t WHERE id = 4", f"UPDATE t SET {changed}", "INSERT INTO t (id) VALUES (5)")
    script, _ = undo(cli, scene)

    def edit(column: int, value: str) -> None:
        """By way of NULL, as MySQL skips an update to JSON that compares equal."""
        scene.sql("SET sql_mode = ''", *(f"UPDATE t SET c{column} = {step} WHERE id = 2" for step in ("NULL", value)))

    for i, (kind, _, after, later) in enumerate(LATER_EDITS):
        edit(i, later)
        edited = contents(scene)
        run = run_script(scene, script, *(["--force"] if i % 2 else []))
        assert is_rolled_back(run.stderr, "conflict at step 3") and (run.returncode or i % 2), kind
        assert contents(scene) == edited, kind
        edit(i, after)
    apply(scene, script)
    assert contents(scene) == first


def test_no_error_or_lost_line_lets_a_part_commit(cli: Cli, scene: Scene, flavor: str) -> None:
    may_reconnect = ["--commands"] if flavor == "mysql-9" else []
    table_of_three(scene)
    scene.sql("UPDATE t SET n = 10 WHERE id = 1", "DELETE FROM t WHERE id = 2", "INSERT INTO t VALUES (4, 4)")
    script, _ = undo(cli, scene)
    lines = script.splitlines(keepends=True)
    changed = rows(scene)
    insert = next(i for i, line in enumerate(lines) if line.startswith("INSERT"))
    head, tail = "".join(lines[:insert]), "".join(lines[insert + 1 :])
    for broken in (
        head + tail,
        head + "INSERT nonsense;\n" + tail,
        head + "connect;\n" + lines[insert] + tail,
        lines[insert] + tail,
    ):
        assert is_rolled_back(run_script(scene, broken + "COMMIT;\n", "--force", *may_reconnect).stderr)
        assert rows(scene) == changed

    scene.sql("INSERT INTO t VALUES (2, 20)")
    changed = rows(scene)
    # The second paste must not commit what the first, which was cut short, has left open.
    run = run_script(scene, head + script + "COMMIT;\n", "--force")
    assert "ERROR 1062" in run.stderr and is_rolled_back(run.stderr, "conflict at step 2") and rows(scene) == changed

    scene.sql("DELETE FROM t WHERE id = 2")
    look = "SELECT @@sql_mode, @@time_zone, @@character_set_client, @@collation_connection, @@sql_safe_updates;\n"
    run = run_script(scene, look + script + look, *session_options(2, ""))
    before, after = run.stdout.splitlines()
    assert before == after and not run.stderr and rows(scene) == [(1, 1), (2, 2), (3, 3)]
    assert is_rolled_back(run_script(scene, script).stderr, "conflict at step 3")


def test_a_deadlock_under_force_changes_nothing(cli: Cli, scene: Scene) -> None:
    table_of_three(scene)
    scene.sql("UPDATE t SET n = n + 10")
    script, _ = undo(cli, scene)
    scene.sql("CREATE TABLE ballast (n INT)")
    errors: list[str] = []
    with scene.server.connect(database=scene.db) as rival, rival.cursor() as sql:
        sql.execute("BEGIN")
        sql.execute("INSERT INTO ballast VALUES " + ",".join(["(0)"] * 100))  # the lighter transaction is the victim
        sql.execute("SELECT * FROM t WHERE id = 2 FOR UPDATE")
        client = threading.Thread(target=lambda: errors.append(run_script(scene, script, "--force").stderr))
        client.start()
        waiting = "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'UPDATE%`id` = 2 %'"
        wait_until(lambda: scene.sql(waiting), "the script to reach the locked row")
        sql.execute("SELECT * FROM t WHERE id = 3 FOR UPDATE")
        sql.execute("ROLLBACK")
        client.join()
    assert "ERROR 1213" in errors[0] and rows(scene) == [(1, 11), (2, 12), (3, 13)]


@one_flavor
def test_a_terminal_that_drops_text_changes_nothing(cli: Cli, scene: Scene) -> None:
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, name TEXT)", "INSERT INTO t VALUES (1, 'Zoë')")
    scene.restart_log()
    scene.sql("DELETE FROM t")
    script, _ = undo(cli, scene)
    assert "'Zoë'" in script
    assert "not whole" in run_script(scene, script.encode("ascii", "ignore").decode(), "--force").stderr
    assert rows(scene) == []


NAMES = [
    "a`b",
    "a'b\"c",
    "x; DROP TABLE t; -- x",
    "*/ /*",
    "end\\",
    "\\q",
    "new\nline",
    "\x1b[2J\x9b",
    "字",
    '字"`;',
    "?",
]


def test_names_stay_names(cli: Cli, scene: Scene, flavor: str, full: bool) -> None:
    scene.sql("CREATE TABLE t (id INT)")
    for name in map(quoted, NAMES):
        scene.sql(
            f"CREATE TABLE {name} (id INT PRIMARY KEY, {name} TEXT)", f"INSERT INTO {name} VALUES (1, 'a'), (2, 'b')"
        )
    first = contents(scene)
    for number in range(len(HOSTILE_SESSIONS)) if full else [1]:
        scene.restart_log()
        changes = ("UPDATE {0} SET {0} = '字', id = id + 2", "DELETE FROM {0} WHERE id = 3")
        scene.sql(*(change.format(quoted(name)) for name in NAMES for change in changes))
        apply(scene, undo(cli, scene)[0], *session_options(number, flavor), "--comments")
        assert contents(scene) == first
    for command in (["stats"], ["stats", "--json"], ["decode", "--format", "table"], ["decode", "--format", "sql"]):
        assert printed(cli, *command, "--source", scene.url, "--from", scene.start)[0]


def test_changes_are_chosen_by_position_gtid_table_operation_and_row(cli: Cli, scene: Scene) -> None:
    scene.sql("CREATE TABLE other (id INT)", "CREATE TABLE t (id INT PRIMARY KEY, n VARCHAR(9) CHARACTER SET gbk)")
    scene.sql("INSERT INTO t VALUES (1, 'a'), (2, '字'), (3, 'c')")
    scene.restart_log()
    scene.sql("UPDATE t SET n = 'x' WHERE id < 3", "DELETE FROM t WHERE id = 3", "INSERT INTO t VALUES (4, 'd')")
    scene.sql("INSERT INTO other VALUES (1)")
    _, delete, insert, last = scene.row_transactions()
    files = scene.files()

    def undone(*arguments: object) -> list[tuple[object, ...]]:
        apply(scene, printed(cli, "undo", *files, "--source", scene.url, *arguments)[0])
        return rows(scene)

    assert undone("--gtid", delete.name) == [(1, "x"), (2, "x"), (3, "c"), (4, "d")]
    assert undone("--include", f"{scene.db}.t", "--where", "n = '字'") == [(1, "x"), (2, "字"), (3, "c"), (4, "d")]
    assert undone("--from", insert.pos, "--until", last.pos) == [(1, "x"), (2, "字"), (3, "c")]
    assert undone("--op", "update", "--where", "id <> 2") == [(1, "a"), (2, "字"), (3, "c")]
    assert scene.sql("SELECT * FROM other") == [(1,)]
    assert "--include" in printed(cli, "undo", *files, "--source", scene.url, "--where", "n = 'x'", status=2)[1]
    assert "--from" in printed(cli, "undo", "--source", scene.url, status=2)[1]


@one_flavor
def test_other_transactions_need_not_be_readable(cli: Cli, scene: Scene) -> None:
    scene.sql("CREATE TABLE gone (id INT)")
    table_of_three(scene)
    scene.sql(
        "INSERT INTO gone VALUES (1)", "DELETE FROM t WHERE id = 1", "INSERT INTO gone VALUES (2)", "DROP TABLE gone"
    )
    script, summary = undo(cli, scene, "--gtid", scene.row_transactions()[1].name)
    apply(scene, script)
    assert rows(scene) == [(1, 1), (2, 2), (3, 3)] and "some later changes can't be read" in summary


def test_a_statement_that_began_before_the_window_is_not_missed(cli: Cli, scene: Scene, flavor: str) -> None:
    table_of_three(scene)
    start = int(time.time())
    window = datetime.fromtimestamp(start, UTC).isoformat()
    scene.sql(f"SET timestamp = {start - 30}", "UPDATE t SET n = 10 WHERE id = 1")
    scene.sql("UPDATE t SET n = 20 WHERE id = 2")
    scene.sql(f"SET timestamp = {start - 30}", "UPDATE t SET n = 30 WHERE id = 3")
    slow = scene.row_transactions()[0]
    script, summary = printed(cli, "undo", *scene.files(), "--source", scene.url, "--from", window)
    apply(scene, script)
    if flavor in ("mysql-5.7", "mariadb"):  # they log no time at which the first one ended
        assert rows(scene) == [(1, 10), (2, 2), (3, 3)] and f"--from {slow.pos}" in summary
    else:
        assert rows(scene) == [(1, 1), (2, 2), (3, 3)]


def test_the_summary_warns_of_what_stands_in_the_way(cli: Cli, scene: Scene) -> None:
    table_of_three(scene)
    scene.sql(
        "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)",
        "CREATE TABLE held (id INT, FOREIGN KEY (id) REFERENCES t (id))",
        "CREATE TRIGGER stamp BEFORE UPDATE ON t FOR EACH ROW SET NEW.n = NEW.n",
        "CREATE TABLE flat (id INT) ENGINE=MyISAM",
        "CREATE TABLE calm (id INT PRIMARY KEY)",
    )
    scene.sql("UPDATE t SET n = 0 WHERE id < 3", "INSERT INTO flat VALUES (1)", "INSERT INTO calm VALUES (1)")
    scene.sql("TRUNCATE held", "UPDATE t SET n = 5 WHERE id = 3", "INSERT INTO calm VALUES (2)")
    scene.sql("UPDATE t SET n = 6 WHERE id = 1", "ALTER TABLE flat ADD n INT")
    *_, unrelated, _, later = scene.row_transactions()
    summary = undo(cli, scene, "--until", unrelated.pos)[1]
    assert "undoes 4 changes of 3 transactions" in summary and f"{scene.db}.t: 0 inserts, 2 updates" in summary
    assert "TRIGGER privilege" in summary
    expected = [
        f"{scene.db}.flat: it has had 1 DDL statement",
        f"{scene.db}.t: the same rows have 1 later change (at {later.pos})",
        "1 TRUNCATE or DROP statement",
        f"cascade from {scene.db}.t into {scene.db}.child;",
        f"no transactions on {scene.db}.flat (MyISAM);",
    ]
    warnings = [line for line in summary.splitlines() if "warning:" in line]
    assert len(warnings) == len(expected) and all(words in line for words, line in zip(expected, warnings)), summary

    scene.sql("SET sql_log_bin = 0", "CREATE USER dba", "GRANT ALL ON *.* TO dba")
    try:
        url = f"mysql://dba@127.0.0.1:{scene.server.port}"
        summary = printed(cli, "undo", "--source", url, "--from", scene.start)[1]
    finally:
        scene.sql("SET sql_log_bin = 0", "DROP USER dba")
    assert f"triggers will fire on {scene.db}.t (stamp)" in summary and "TRIGGER privilege" not in summary


def test_what_cant_be_undone_exactly_is_refused(cli: Cli, scene: Scene) -> None:
    table_of_three(scene)
    scene.sql("UPDATE t SET n = 7 WHERE id = 3", "SET binlog_row_image = MINIMAL", "UPDATE t SET n = 0 WHERE id = 1")
    script, errors = undo(cli, scene, status=1)
    assert not script and "binlog_row_image=FULL" in errors
    script, errors = printed(cli, "undo", *scene.files(), status=1)
    assert not script and "--schema" in errors
    scene.restart_log()
    scene.sql("UPDATE t SET n = 8 WHERE id = 3", "SET binlog_format = STATEMENT", "UPDATE t SET n = 0 WHERE id = 2")
    script, errors = undo(cli, scene, status=1)
    assert not script and "binlog_format=ROW" in errors
    script, errors = undo(cli, scene, "--statements", "emit")
    apply(scene, script)
    assert "not undone" in errors and rows(scene) == [(1, 0), (2, 0), (3, 7)]


@one_flavor
def test_a_script_larger_than_its_memory_keeps_its_order(cli: Cli, scene: Scene) -> None:
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT, pad TEXT)", "INSERT INTO t VALUES (1, 0, REPEAT('p', 3000))")
    first = contents(scene)
    scene.restart_log()
    scene.sql("BEGIN", *["UPDATE t SET n = n + 1"] * 1100, "COMMIT")
    script, _ = undo(cli, scene)
    assert len(script) > 3 << 20
    apply(scene, script)
    assert contents(scene) == first


@pytest.mark.flavors("mariadb")
def test_a_system_versioned_table_gets_its_rows_back(cli: Cli, scene: Scene) -> None:
    scene.sql(
        """CREATE TABLE t (id INT PRIMARY KEY, n INT, s TIMESTAMP(6) AS ROW START INVISIBLE,
           e TIMESTAMP(6) AS ROW END INVISIBLE, PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING""",
        "INSERT INTO t VALUES (1, 1), (2, 2)",
    )
    scene.restart_log()
    scene.sql("UPDATE t SET n = 0", "DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (3, 3)")
    apply(scene, undo(cli, scene)[0])
    assert rows(scene) == [(1, 1), (2, 2)]


@one_flavor
@pytest.mark.full_only
def test_generated_columns_are_found_beside_full_row_metadata(cli: Cli, start_server: Callable[..., Server]) -> None:
    scene = Scene(start_server("--binlog-row-metadata=FULL"))
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, twice INT AS (id * 2))", "INSERT INTO t (id) VALUES (1)")
    scene.restart_log()
    scene.sql("DELETE FROM t")
    assert "which columns are generated" in printed(cli, "undo", *scene.files())[1]
    apply(scene, undo(cli, scene)[0])
    assert rows(scene) == [(1, 2)]


def test_a_backslash_in_sjis_keeps_its_code(cli: Cli, scene: Scene) -> None:
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, path VARCHAR(9) CHARACTER SET sjis)")
    scene.sql("INSERT INTO t VALUES (1, x'615c62'), (2, x'815f')")
    scene.restart_log()
    scene.sql("DELETE FROM t")
    apply(scene, undo(cli, scene)[0])
    assert scene.sql("SELECT HEX(path) FROM t ORDER BY id") == [("615C62",), ("815F",)]


def test_what_skipped_foreign_keys_is_undone_without_them(cli: Cli, scene: Scene) -> None:
    table_of_three(scene)
    scene.sql("CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)")
    scene.sql("SET foreign_key_checks = 0", "INSERT INTO child VALUES (1), (8), (9)")
    first = contents(scene)
    scene.restart_log()
    scene.sql("SET foreign_key_checks = 0", "REPLACE t VALUES (1, 5), (8, 8)", "DELETE FROM child WHERE id = 9")
    run = run_script(scene, undo(cli, scene)[0] + "SELECT @@foreign_key_checks;\n")
    assert not run.stderr and run.stdout == "1\n" and contents(scene) == first


def test_a_transaction_that_the_log_lacks_is_not_passed_over(cli: Cli, scene: Scene) -> None:
    table_of_three(scene)
    scene.sql("DELETE FROM t WHERE id = 1")
    (earlier,) = scene.row_transactions()
    scene.restart_log()
    scene.sql("DELETE FROM t WHERE id = 2")
    (later,) = scene.row_transactions()
    choice = ["--gtid", f"{earlier.name},{later.name}"]
    script, errors = printed(cli, "undo", *scene.files(), "--source", scene.url, *choice, status=2)
    assert not script and "the log lacks" in errors
    assert "these are not undone" in undo(cli, scene, *choice)[1]
    script, summary = printed(cli, "undo", "--source", scene.url, *choice)
    apply(scene, script)
    assert "lacks" not in summary and rows(scene) == [(1, 1), (2, 2), (3, 3)]


@one_flavor
@pytest.mark.parametrize("flag", ["--gtid", "--where", "--from", "--until"])
def test_an_empty_choice_does_not_choose_all(cli: Cli, scene: Scene, flag: str) -> None:
    table_of_three(scene)
    scene.sql("DELETE FROM t")
    script, errors = printed(cli, "undo", *scene.files(), "--source", scene.url, flag, "", status=2)
    assert not script and f"{flag}: it is empty" in errors


def test_the_summary_warns_of_columns_that_would_get_other_values(cli: Cli, scene: Scene, tmp_path: Path) -> None:
    scene.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, n DECIMAL(5,2))",
        "CREATE TABLE dated (id INT, at TIMESTAMP NULL, twice INT AS (id * 2) STORED)",
        "INSERT INTO t VALUES (1, 1.25)",
    )
    dump = scene.dump_schema(tmp_path / "dump.sql")
    scene.restart_log()
    scene.sql("DELETE FROM t", "INSERT INTO dated (id) VALUES (1)")
    command = ["undo", *scene.files(), "--schema", dump, "--source", scene.url]
    summary = printed(cli, *command)[1]
    assert "the files reach from" in summary and f"{scene.db}.dated: the script runs in UTC" in summary
    assert "on the server" not in summary
    scene.sql("SET sql_log_bin = 0", "ALTER TABLE t MODIFY n DECIMAL(5,1)")
    assert f"{scene.db}.t: on the server its column n has another type" in printed(cli, *command)[1]
