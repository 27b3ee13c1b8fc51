"""Every form of --from and --until."""

import re
import subprocess
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest
from scene import Scene, logged_gtids, purge_before, reset_logs
from servers import program

from cli import ids, row_events, wait_until

three_families = pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")


def write_six(scene):
    """Rows 1 to 6, a transaction each, two to a file. Returns the GTID set before each row, and after the last."""
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    states = [logged_gtids(scene.server)]
    for number in range(1, 7):
        scene.sql(f"INSERT INTO t VALUES ({number})")
        states.append(logged_gtids(scene.server))
        if number in (2, 4):
            scene.server.rotate()
    return states


def stretch_reader(cli, scene):
    """Returns a function that reads a stretch live and from the files, and gives the ids that both agree on."""
    files = scene.files()

    def read(start=None, until=None, **environment):
        live = cli.tail(scene.url, start or scene.start, until=until or "end", **environment).done_quietly()
        bounds = [*(["--from", start] if start else []), *(["--until", until] if until else [])]
        assert row_events(cli.decode(*files, *bounds, **environment).done_quietly()) == row_events(live)
        return ids(live)

    return read


def test_file_and_offset(cli, scene):
    write_six(scene)
    logged = scene.row_transactions()
    read = stretch_reader(cli, scene)
    for number, transaction in enumerate(logged, 1):
        assert read(transaction.pos) == list(range(number, 7))
        assert read(f"{transaction.file}:{transaction.end}") == list(range(number + 1, 7))
        assert read(until=transaction.pos) == list(range(1, number))
    assert read(f"{logged[2].file}:4", f"{logged[4].file}:4") == [3, 4]
    assert read(logged[1].pos, f"{logged[3].file}:{logged[3].start + 1}") == [2, 3, 4]
    assert read(logged[3].pos, logged[3].pos) == []


def test_gtid_sets(cli, scene):
    states = write_six(scene)
    read = stretch_reader(cli, scene)
    for done, state in enumerate(states):
        assert read(state) == list(range(done + 1, 7))
        assert read(until=state) == list(range(1, done + 1))
    assert read(states[1], states[5]) == [2, 3, 4, 5]
    assert read(states[3], states[3]) == []


@pytest.mark.flavors("mysql-5.7", "mysql-8.4")
def test_gtid_set_with_a_hole(cli, scene):
    states = write_six(scene)
    third = scene.row_transactions()[2].name
    [(holed,)] = scene.sql(f"SELECT GTID_SUBTRACT('{states[5]}', '{third}')")
    assert stretch_reader(cli, scene)(holed) == [3, 6]


@pytest.mark.flavors("mysql-8.4", "mysql-9", "mariadb")
def test_gtid_sets_over_tags_or_domains(cli, flavor, start_server):
    scene = Scene(start_server())
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    other = "SET gtid_domain_id = 7" if flavor == "mariadb" else "SET gtid_next = 'AUTOMATIC:import'"
    states = [logged_gtids(scene.server)]
    for number in range(1, 7):
        scene.sql(*([other] if number % 2 == 0 else []), f"INSERT INTO t VALUES ({number})")
        states.append(logged_gtids(scene.server))
        if number == 3:
            scene.server.rotate()
    read = stretch_reader(cli, scene)
    for done, state in enumerate(states):
        assert read(state) == list(range(done + 1, 7))
        assert read(until=state) == list(range(1, done + 1))


def test_until_that_lies_ahead_waits_for_it(cli, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    source, number = re.fullmatch(r"(.*\D)(\d+)", scene.transactions()[-1].name).groups()
    by_gtid = cli.follow(scene.url, "--until", f"{source}{int(number) + 2}")
    next_file = f"binlog.{int(scene.first.split('.')[1]) + 1:06}"
    by_offset = cli.follow(scene.url, "--until", f"{next_file}:4")
    scene.sql("INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2)")
    assert ids(by_gtid.outcome().done_quietly()) == [1, 2]
    scene.sql("INSERT INTO t VALUES (3)", "FLUSH BINARY LOGS")
    assert ids(by_offset.outcome().done_quietly()) == [1, 2, 3]


def test_now_until_end_is_empty(cli, scene):
    write_six(scene)
    assert cli.tail(scene.url, "now").done_quietly() == []


def test_offset_inside_a_transaction_or_an_event(cli, scene):
    write_six(scene)
    inside = scene.row_transactions()[2]
    files = scene.files()
    for offset in (inside.start + 1, inside.events[1].start, inside.events[-2].start + 3, inside.events[-1].start):
        start = f"{inside.file}:{offset}"
        for outcome in (cli.tail(scene.url, start), cli.decode(*files, "--from", start)):
            assert outcome.stopped() == []
            assert re.search(rf"{inside.file}:({inside.start}|{inside.end})\b", outcome.errors[0]), outcome


def test_position_that_the_log_has_not_reached(cli, scene):
    write_six(scene)
    source, number = re.fullmatch(r"(.*\D)(\d+)", scene.transactions()[-1].name).groups()
    ahead = int(number) + 100
    gtids = f"{source}{ahead}" if scene.server.flavor == "mariadb" else f"{logged_gtids(scene.server)},{source}{ahead}"
    files = scene.files()
    for start in (f"{scene.first}:99999999", "binlog.999999:4"):
        assert cli.tail(scene.url, start).stopped(start.split(":")[0]) == []
        assert cli.decode(*files, "--from", start).stopped(start.split(":")[0]) == []
    assert cli.tail(scene.url, gtids).stopped() == []


def commit_times(scene):
    """When each row's transaction committed, by the server's own mysqlbinlog."""
    times = []
    for transaction in scene.row_transactions():
        bounds = [f"--start-position={transaction.start}", f"--stop-position={transaction.end}"]
        command = [program(scene.server.flavor, "mysqlbinlog"), "--no-defaults", *bounds]
        text = subprocess.check_output([*command, scene.server.data / transaction.file], env={"TZ": "UTC"}, text=True)
        if exact := re.search(r"original_commit_timestamp=(\d+)", text):
            times.append(datetime.fromtimestamp(0, UTC) + timedelta(microseconds=int(exact[1])))
        else:
            stamp = re.search(r"^#(\d{6} +\d+:\d\d:\d\d) .*Xid = ", text, re.M)[1]
            times.append(datetime.strptime(stamp, "%y%m%d %H:%M:%S").replace(tzinfo=UTC))
    return times


def wait_for_next_second():
    second = int(time.time())
    wait_until(lambda: time.time() > second + 1.02, "the next second")  # a server's coarse clock may trail ours


@three_families
def test_times(cli, start_server):
    scene = Scene(start_server())
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    with scene.server.connect(database=scene.db) as slow:
        slow.query("BEGIN")
        slow.query("INSERT INTO t VALUES (3)")  # begun first, and committed third
        scene.sql("INSERT INTO t VALUES (1)", *["FLUSH BINARY LOGS"] * 3)
        wait_for_next_second()
        scene.sql("INSERT INTO t VALUES (2)")
        wait_for_next_second()
        slow.query("COMMIT")
    scene.server.rotate()
    wait_for_next_second()
    scene.sql("FLUSH BINARY LOGS", "INSERT INTO t VALUES (4)")
    times = commit_times(scene)
    read = stretch_reader(cli, scene)

    events = row_events(cli.tail(scene.url, scene.start).done())
    assert [datetime.fromisoformat(event["ts"]) for event in events] == times
    for number, moment in enumerate(times, 1):
        assert read(moment.isoformat()) == list(range(number, 5))
        assert read(until=moment.isoformat()) == list(range(1, number))

    second = times[2].replace(microsecond=0)
    local = second.astimezone(timezone(timedelta(hours=8)))
    for typed in (
        f"{local:%Y-%m-%d %H:%M:%S}",
        f"{local.year}-{local.month}-{local.day} {local.hour}:{local:%M:%S}",
        f"{local:%Y-%m-%dT%H:%M:%S}",
        f"{second:%Y-%m-%dT%H:%M:%SZ}",
        second.astimezone(timezone(-timedelta(hours=3, minutes=30))).isoformat(),
    ):
        assert read(typed, TZ="CST-8") == [3, 4], typed
        assert read(until=typed, TZ="CST-8") == [1, 2], typed
    assert read(until="10m ago") == []
    # The server is younger than that, and has lost nothing.
    assert ids(cli.tail(scene.url, "10m ago").done()) == [1, 2, 3, 4]
    wait_for_next_second()
    assert read(until="0s ago") == [1, 2, 3, 4]
    assert read("0s ago") == []


@three_families
def test_earliest_and_purged(cli, start_server):
    scene = Scene(start_server())
    states = write_six(scene)
    logged = scene.row_transactions()
    assert ids(cli.tail(scene.url, "earliest").done_quietly()) == [1, 2, 3, 4, 5, 6]
    purge_before(scene.server, logged[2].file)
    for start in ("earliest", states[2]):
        assert ids(cli.tail(scene.url, start).done_quietly()) == [3, 4, 5, 6]
    for start in (logged[1].pos, states[1], "1h ago"):
        assert cli.tail(scene.url, start).stopped("purged", "--from") == []


@three_families
def test_gtid_set_from_before_a_reset(cli, start_server):
    scene = Scene(start_server())
    states = write_six(scene)
    last = scene.row_transactions()[-1]
    reset_logs(scene.server)
    scene.sql("INSERT INTO t VALUES (7)")
    for start in (states[6], last.pos):
        assert cli.tail(scene.url, start).stopped("reset") == []


@pytest.mark.flavors("mysql-8.4")
def test_server_without_gtids(cli, start_server):
    scene = Scene(start_server(gtid=False))
    write_six(scene)
    logged = scene.row_transactions()
    assert [event["tx"] for event in cli.tail(scene.url, logged[3].pos).done()] == [t.name for t in logged[3:]]
    assert cli.tail(scene.url, "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5").stopped("GTID") == []
