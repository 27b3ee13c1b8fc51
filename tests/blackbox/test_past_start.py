"""A start in the past may use today's columns only for tables that no DDL has touched since."""

import pytest

from cli import afters, row_events

# Each leaves the table map as it was, and today's catalog wrong for the older row.
SWAPS = {
    "moved": ["ALTER TABLE swapped MODIFY a INT AFTER b"],
    "renamed": ["ALTER TABLE swapped CHANGE a b INT, CHANGE b a INT"],
    "replaced": ["CREATE TABLE fresh (id INT, b INT, a INT)", "RENAME TABLE swapped TO old, fresh TO swapped"],
    "made-again": ["DROP TABLE swapped", "CREATE TABLE swapped (id INT, b INT, a INT)"],
}
STEADY = {"id": 1, "note": "café", "size": "large", "count": 4000000000}
OLD_ROW = {"id": 2, "a": 10, "b": 20}
NEW_ROW = {"id": 3, "a": 30, "b": 40}


@pytest.fixture
def dump(scene, tmp_path):
    """Makes two tables before the start, and dumps their definitions."""
    scene.sql(
        "CREATE TABLE steady (id INT PRIMARY KEY, note CHAR(9) CHARACTER SET latin1, size ENUM('small', 'large'),"
        " count INT UNSIGNED)",
        "CREATE TABLE swapped (id INT, a INT, b INT)",
    )
    path = scene.dump_schema(tmp_path / "schema.sql")
    scene.restart_log()
    scene.sql("INSERT INTO steady VALUES (1, 'café', 'large', 4000000000)", "INSERT INTO swapped VALUES (2, 10, 20)")
    return path


def swap(scene, how):
    scene.server.rotate()
    scene.sql(*SWAPS[how], "INSERT INTO swapped SET id = 3, a = 30, b = 40")


def test_untouched_tables_use_todays_catalog(cli, scene, dump):
    scene.sql("CREATE TABLE other (id INT)", "ALTER TABLE other ADD x INT", "TRUNCATE TABLE swapped")
    for outcome in (cli.tail(scene.url, scene.start), cli.decode(*scene.files(), "--source", scene.url)):
        events = row_events(outcome.done_quietly())
        assert [(event["pk"], event["after"]) for event in events] == [(["id"], STEADY), ([], OLD_ROW)]


@pytest.mark.parametrize("how", SWAPS)
def test_table_changed_since_is_unknown(cli, scene, dump, how):
    swap(scene, how)
    files = scene.files()
    assert afters(cli.tail(scene.url, scene.start).stopped(f"{scene.db}.swapped", "--schema")) == [STEADY]
    # The DDL lies beyond what is read here, and counts all the same.
    until = f"{files[1].name}:4"
    assert afters(cli.tail(scene.url, scene.start, until=until).stopped(f"{scene.db}.swapped")) == [STEADY]
    assert afters(cli.decode(files[0], "--source", scene.url).done()) == [STEADY, {"@1": 2, "@2": 10, "@3": 20}]


@pytest.mark.parametrize("how", SWAPS)
def test_dump_from_that_time_mends_it(cli, scene, dump, how):
    swap(scene, how)
    for outcome in (cli.tail(scene.url, scene.start, "--schema", dump), cli.decode(*scene.files(), "--schema", dump)):
        assert afters(outcome.done_quietly()) == [STEADY, OLD_ROW, NEW_ROW]


def test_rows_after_the_last_ddl_use_todays_catalog(cli, scene, dump):
    scene.restart_log()
    swap(scene, "moved")
    assert afters(cli.tail(scene.url, scene.start).done_quietly()) == [NEW_ROW]


def test_database_made_again_takes_its_tables_with_it(cli, scene, dump):
    scene.sql(f"DROP DATABASE {scene.db}", f"CREATE DATABASE {scene.db}")
    scene.sql("SET sql_log_bin = 0", "CREATE TABLE swapped (id INT, b INT, a INT)")
    outcome = cli.tail(scene.url, scene.start, "--include", f"{scene.db}.swapped")
    assert afters(outcome.stopped(f"{scene.db}.swapped")) == []


def test_dump_that_does_not_fit_the_log_is_refused(cli, scene, dump, tmp_path):
    scene.sql("SET sql_log_bin = 0", "ALTER TABLE swapped ADD c INT")
    later = scene.dump_schema(tmp_path / "later.sql")
    assert afters(cli.tail(scene.url, scene.start, "--schema", later).stopped(f"{scene.db}.swapped")) == [STEADY]


def test_ddl_that_was_not_logged_is_noticed_where_it_changes_the_shape(cli, scene, dump):
    tail = cli.follow(scene.url)
    scene.sql("INSERT INTO swapped VALUES (3, 30, 40)")
    tail.wait_for_id(3)
    scene.sql("SET sql_log_bin = 0", "ALTER TABLE swapped MODIFY a VARCHAR(9)")
    scene.sql("INSERT INTO swapped VALUES (4, 'text', 0)")
    assert afters(tail.outcome().stopped(f"{scene.db}.swapped")) == [NEW_ROW]
