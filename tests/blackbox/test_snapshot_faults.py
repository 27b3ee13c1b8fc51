"""What can go wrong during a snapshot. It carries on correctly or stops with the cause."""

import signal
import subprocess
from contextlib import suppress

import pymysql
import pytest
from copying import COMMANDS, MAIN_FLAVORS, ROWS, copy, copy_with_pause, fill, reads, replay
from proxy import Proxy
from servers import PASSWORD, USER

one_server = pytest.mark.flavors("mariadb")
main_servers = pytest.mark.flavors(*MAIN_FLAVORS)
both_commands = pytest.mark.parametrize("command", COMMANDS)


@pytest.fixture
def grant(scene):
    """Has the scene connect as an account that may replicate, and returns a function that grants it more."""
    account = f"{scene.db}@'%'"
    scene.sql(
        f"CREATE USER {account} IDENTIFIED BY '{PASSWORD}'",
        f"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {account}",
    )
    scene.url = scene.url.replace(f"{USER}:", f"{scene.db}:")
    yield lambda what: scene.sql(f"GRANT {what} TO {account}")
    scene.sql(f"DROP USER {account}")


@pytest.mark.short_flavors("mysql-5.7", "mariadb")
@both_commands
def test_grants(cli, scene, grant, command):
    for table in ("hidden", "t"):
        fill(scene, table, range(3))

    def run(*patterns):
        return cli.run(*COMMANDS[command], "--source", scene.url, *(f"--include={pattern}" for pattern in patterns))

    assert run(scene.db).stopped(f"GRANT SELECT ON `{scene.db}`.*") == []
    grant("SELECT ON t")
    assert reads(run(f"{scene.db}.t").done_quietly()) == scene.select("t")
    # information_schema does not list the other table.
    assert run(f"{scene.db}.t", f"{scene.db}.hidden").stopped(f"GRANT SELECT ON `{scene.db}`.`hidden`") == []
    assert run(scene.db).stopped(f"GRANT SELECT ON `{scene.db}`.*", "or name each table") == []
    unfiltered = run()
    assert reads(unfiltered.done()) == scene.select("t") and "can't see" in unfiltered.warnings[0]
    grant("SELECT (id, version) ON hidden")
    assert run(f"{scene.db}.hidden").stopped(f"GRANT SELECT ON `{scene.db}`.`hidden`") == []
    grant(f"SELECT ON {scene.db}.*")
    assert len(run(scene.db).done_quietly()) == 6


@one_server
@both_commands
def test_grant_revoked_midway(cli, scene, grant, command):
    fill(scene)
    grant("SELECT ON t")
    revoke = f"REVOKE SELECT ON t FROM {scene.db}@'%'"
    outcome = copy_with_pause(cli, scene, command, lambda _: scene.sql(revoke), tables="t")
    assert len(outcome.stopped(f"GRANT SELECT ON `{scene.db}`.`t`")) < ROWS


@one_server
@both_commands
def test_filter_that_matches_nothing(cli, scene, command):
    fill(scene)
    for patterns, words in {
        f"{scene.db}.t,{scene.db}.typo": f"no table {scene.db}.typo",
        f"{scene.db}.x*": "no table",
        "nowhere": "database nowhere",
        "nowhere*": "no table",
    }.items():
        outcome = cli.run(*COMMANDS[command], "--source", scene.url, "--include", patterns)
        assert outcome.stopped(words, "check the patterns", status=2) == []


@pytest.mark.short_flavors("mariadb")
def test_snapshot_stops_at_a_dropped_table(cli, scene):
    fill(scene)
    outcome = copy_with_pause(cli, scene, "snapshot", lambda _: scene.sql("DROP TABLE t"))
    assert len(outcome.stopped(f"{scene.db}.t was dropped", "incomplete")) < ROWS


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
def test_snapshot_warns_of_a_replaced_table(cli, scene):
    fill(scene)
    swap = ["DO SLEEP(1.1)", "CREATE TABLE n LIKE t", "RENAME TABLE t TO o, n TO t", "DROP TABLE o"]
    outcome = copy_with_pause(cli, scene, "snapshot", lambda _: scene.sql(*swap))
    assert len(outcome.done()) < ROWS and "rebuilt or replaced" in outcome.warnings[0]


@one_server
def test_a_closed_output_is_no_success(cli, scene):
    fill(scene)
    command = cli.command("snapshot", "--source", scene.url, "--include", scene.db)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert "the output was closed" in process.stderr.read() and process.wait() == 1


@pytest.mark.short_flavors("mariadb")
def test_tail_goes_on_behind_a_dropped_table(cli, scene):
    for table in "tuv":
        fill(scene, table)
    outcome = copy_with_pause(cli, scene, "tail", lambda _: scene.sql("DROP TABLE t, u"))
    assert [event["op"] for event in outcome.done() if event["table"] == "t"][-1] == "ddl"
    assert reads(outcome.events, "v") == scene.select("v")
    assert [line.split()[2] for line in outcome.warnings if "dropped" in line] == [f"{scene.db}.t", f"{scene.db}.u"]


@pytest.mark.short_flavors("mariadb")
def test_snapshot_warns_of_other_columns(cli, scene):
    fill(scene)
    change = "ALTER TABLE t DROP version, ADD added INT DEFAULT 7 FIRST"
    outcome = copy_with_pause(cli, scene, "snapshot", lambda _: scene.sql(change))
    rows = reads(outcome.done())
    assert [row["id"] for row in rows] == list(range(ROWS))
    assert "version" in rows[0] and rows[-1] == scene.select("t")[-1]
    assert "was altered" in outcome.warnings[0]


NEW_KEY = "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (version, id)"


@one_server
def test_snapshot_stops_at_another_key(cli, scene):
    fill(scene)
    copy_with_pause(cli, scene, "snapshot", lambda _: scene.sql(NEW_KEY)).stopped("another key", "incomplete")


@one_server
@pytest.mark.parametrize(
    ("statements", "starts_anew"),
    [
        (["ALTER TABLE t ADD added INT DEFAULT 7 FIRST"], True),
        ([NEW_KEY], True),
        (["ALTER TABLE t DROP PRIMARY KEY"], True),
        (["ALTER TABLE t ADD INDEX (version)"], False),
        (["TRUNCATE t", "INSERT INTO t VALUES (0, 1, 'a'), (1400, 1, 'b')"], False),
        (["CREATE TABLE zz.n LIKE t", "INSERT zz.n SELECT * FROM t", "RENAME TABLE t TO zz.o, zz.n TO t"], True),
    ],
    ids=["column", "key", "no-key", "index", "truncate", "cutover"],
)
def test_tail_follows_ddl(cli, scene, statements, starts_anew):
    fill(scene)
    other = f"{scene.db}_other"
    statements = [f"CREATE DATABASE {other}", *(text.replace("zz.", f"{other}.") for text in statements)]
    events = copy_with_pause(cli, scene, "tail", lambda _: scene.sql(*statements, f"DROP DATABASE {other}")).done()
    assert replay(events) == scene.select("t")
    assert [row["id"] for row in reads(events)].count(0) == 1 + starts_anew


@one_server
@pytest.mark.parametrize("change", ["MODIFY note VARCHAR(2)", "DROP note, ADD note VARCHAR(600)"])
def test_tail_copies_anew_what_an_alter_has_rewritten(cli, scene, change):
    fill(scene)
    outcome = copy_with_pause(cli, scene, "tail", lambda _: scene.sql("SET sql_mode = ''", f"ALTER TABLE t {change}"))
    assert reads(outcome.done())[-ROWS:] == scene.select("t")


@one_server
def test_tail_copies_a_table_under_its_new_name(cli, scene):
    fill(scene)
    events = copy_with_pause(cli, scene, "tail", lambda _: scene.sql("RENAME TABLE t TO a")).done()
    assert reads(events, "a") == scene.select("a")


@one_server
@pytest.mark.parametrize(("command", "is_logged"), [("snapshot", False), ("tail", False), ("tail", True)])
def test_table_that_the_listing_missed(cli, scene, command, is_logged):
    """An ALTER that rebuilds a table moves its definition away for a moment."""
    fill(scene, "a", range(3))
    fill(scene)
    definition = scene.server.data / scene.db / "a.frm"
    scene.sql("FLUSH LOCAL TABLES a")
    aside = definition.rename(definition.with_suffix(".aside"))

    def finish_alter(_):
        aside.rename(definition)
        scene.sql(f"SET sql_log_bin = {int(is_logged)}", "ALTER TABLE a FORCE")

    events = copy_with_pause(cli, scene, command, finish_alter).done_quietly()
    assert reads(events, "a") == scene.select("a") and events[0]["table"] == "t"


@one_server
def test_tail_does_not_copy_a_table_that_it_saw_created(cli, scene):
    fill(scene)
    events = copy_with_pause(
        cli, scene, "tail", lambda _: (fill(scene, "a", [1]), fill(scene, "z", [1]))
    ).done_quietly()
    assert [event["op"] for event in events if event["table"] != "t"] == ["ddl", "insert"] * 2


def kill_connections(server):
    for (number,) in server.query(f"SELECT id FROM information_schema.PROCESSLIST WHERE user = '{USER}'"):
        with suppress(pymysql.OperationalError):  # it has ended by itself
            server.query(f"KILL {number}")


@pytest.mark.short_flavors("mariadb")
@both_commands
def test_killed_connection(cli, scene, command):
    fill(scene)
    outcome = copy_with_pause(cli, scene, command, lambda _: kill_connections(scene.server))
    assert reads(outcome.done()) == scene.select("t")
    assert "the connection broke" in outcome.warnings[0]


@one_server
@both_commands
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_connections_cut_inside_a_result(cli, scene, command, key):
    fill(scene, key=key)
    with Proxy(scene.server.port) as proxy:
        scene.url = proxy.url
        proxy.cut_after(lambda: 200_000 if proxy.cuts < 2 else None)
        assert reads(copy(cli, scene, "--chunk-rows", 100, command=command).done()) == scene.select("t")
        assert proxy.cuts == 2


@one_server
@both_commands
def test_server_that_stays_away(cli, scene, command):
    fill(scene)
    with Proxy(scene.server.port) as proxy:
        scene.url = proxy.url
        outcome = copy_with_pause(cli, scene, command, lambda _: proxy.block(), "--retry-for", "100ms")
    assert len(outcome.stopped("gave up")) < ROWS
    assert "--from" not in outcome.stderr


@one_server
def test_locked_table(cli, scene):
    fill(scene)
    with scene.server.connect(database=scene.db) as root:
        root.query("LOCK TABLES t WRITE")
        assert copy(cli, scene, "--retry-for", "1ms").stopped(f"{scene.db}.t is locked", "incomplete") == []


@one_server
@both_commands
def test_signal_is_no_success(cli, scene, command):
    fill(scene)
    outcome = copy_with_pause(cli, scene, command, lambda process: process.send_signal(signal.SIGTERM))
    assert outcome.status == 1 and "before the snapshot was complete" in outcome.stderr, outcome
    assert len(outcome.events) < ROWS
