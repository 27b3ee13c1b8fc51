"""A start in the past may use today's columns only for tables that no DDL has touched since."""

import threading

import pytest
from scene import Scene

from cli import afters, row_events, wait_until
from service import file_sink, read_lines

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


@pytest.mark.flavors("mysql-5.7", "mysql-8.4")
def test_dump_whose_gtids_are_older_than_the_start_is_brought_forward(cli, scene, dump):
    swap(scene, "moved")
    start = scene.row_transactions()[-1].pos
    assert afters(cli.decode(*scene.files(), "--schema", dump, "--from", start).done_quietly()) == [NEW_ROW]


@pytest.mark.flavors("mariadb")
def test_dump_that_may_be_older_than_the_start_is_warned_of(cli, scene, dump):
    swap(scene, "moved")
    outcome = cli.decode(*scene.files(), "--schema", dump, "--from", scene.row_transactions()[-1].pos)
    assert len(outcome.warnings) == 1 and f"older than this DDL on {scene.db}.swapped" in outcome.warnings[0]


@pytest.mark.flavors("mysql-5.7", "mysql-8.4")
def test_dump_that_is_newer_than_ddl_is_found_out(cli, scene, dump, tmp_path):
    swap(scene, "moved")
    todays = scene.dump_schema(tmp_path / "today.sql")
    cli.tail(scene.url, scene.start, "--schema", todays).stopped(f"{scene.db}.swapped", "older than", "wrong names")


@pytest.mark.flavors("mysql-8.4")
def test_ddl_in_a_hole_of_the_gtid_set_counts(cli, scene):
    scene.sql("CREATE TABLE swapped (id INT, a INT, b INT)")
    swap(scene, "moved")
    *_, create, alter, _ = (transaction.name.split(":") for transaction in scene.transactions())
    seen = f"{create[0]}:1-{int(create[1]) - 1}:{alter[1]}"
    assert afters(cli.tail(scene.url, seen).done()) == [NEW_ROW]


def test_new_start_gets_past_ddl_that_was_not_logged(cli, scene):
    scene.sql("CREATE TABLE t (id INT)", "SET sql_log_bin = 0", "ALTER TABLE t ADD n INT")
    scene.sql("INSERT INTO t VALUES (1, 2)")
    cli.tail(scene.url, scene.start).stopped("sql_log_bin=0")
    assert afters(cli.tail(scene.url, scene.row_transactions()[-1].pos).done()) == scene.select("t")


@pytest.mark.flavors("mysql-8.0", "mysql-8.4")
@pytest.mark.parametrize("witness", ["locks", "gtids"])
def test_alter_that_is_logged_but_not_committed_at_the_start(cli, start_server, witness):
    options = ["--sync-binlog=1"] + (["--performance-schema=OFF"] if witness == "gtids" else [])
    scene = Scene(start_server(*options, gtid=witness == "gtids"))
    scene.sql("CREATE TABLE swapped (id INT, a INT, b INT)", "SET GLOBAL binlog_group_commit_sync_delay = 1000000")
    file = scene.server.data / scene.first
    size = file.stat().st_size
    alter = threading.Thread(target=scene.sql, args=SWAPS["renamed"])
    alter.start()
    wait_until(lambda: file.stat().st_size > size, "the ALTER in the log")
    tail = cli.follow(scene.url)
    alter.join()
    scene.sql("SET GLOBAL binlog_group_commit_sync_delay = 0", "INSERT INTO swapped SET id = 3, a = 30, b = 40")
    tail.wait_for_id(3)
    assert afters(tail.interrupt().done()) == [NEW_ROW]


@pytest.mark.flavors("mysql-8.4")
def test_if_not_exists_counts_only_where_it_took_effect(cli, scene, dump):
    scene.sql("CREATE TABLE IF NOT EXISTS swapped (id INT, b INT, a INT)", "CREATE TABLE IF NOT EXISTS fresh (id INT)")
    scene.sql("INSERT INTO swapped VALUES (3, 30, 40)", "INSERT INTO fresh VALUES (4)")
    assert afters(cli.decode(*scene.files()).done())[-2:] == [{"@1": 3, "@2": 30, "@3": 40}, {"id": 4}]


@pytest.mark.flavors("mysql-8.4")
def test_the_service_refuses_ddl_behind_a_hole_of_the_gtid_set(scene, service):
    scene.sql("CREATE TABLE swapped (id INT, a INT, b INT)")
    swap(scene, "moved")
    *_, old_row, alter, _ = scene.transactions()
    origin, hole = old_row.name.split(":")
    pipe = f'[pipe.out]\n{file_sink("out")}\ninclude = ["{scene.db}"]'
    service.configure(scene.url, pipe, f'from = "{origin}:1-{int(hole) - 1}:{int(hole) + 1}"').launch()
    service.wait_until(lambda: f"holds the DDL at {alter.pos}" in service.log, "the refusal")
    assert f"earlier transaction at {old_row.pos}" in service.source()["problem"]
    service.stop()

    service.configure(scene.url, pipe, f'from = "{origin}:1-{int(hole) + 1}"').start()
    service.wait_for_ids("out", [3])
    assert [event["after"] for event in read_lines(service.home / "out.jsonl")] == [NEW_ROW]
