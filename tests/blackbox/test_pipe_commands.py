"""`rowtap pipe`, and what stops a pipe."""

import json
import time

import pytest
from http_receiver import Receiver
from scene import Scene, logged_gtids, purge_before, reset_logs

from cli import afters, ids
from service import file_sink, read_lines

on_one_server = pytest.mark.flavors("mariadb")


@pytest.fixture
def running(sink_table):
    return sink_table.configure(out=file_sink("out"), witness=file_sink("witness")).start()


@on_one_server
def test_a_pause_outlasts_a_restart(sink_table, running):
    running.command("pipe", "pause", "out")
    sink_table.insert()
    running.wait_for_ids("witness", [1])
    running.kill()
    running.start()
    assert running.pipe("out")["state"] == "paused" and read_lines(running.home / "out.jsonl") == []
    running.wait_until(lambda: running.pipe("out")["lag_bytes"], "the backlog to show")
    running.command("pipe", "resume", "out")
    running.wait_for_ids("out", [1])


@pytest.mark.parametrize("begins", ["before the relay log", "inside it"])
@pytest.mark.threaded
def test_rewind_to_an_offset_a_gtid_set_a_time_and_now(sink_table, begins):
    scene, service = sink_table.scene, sink_table.configure(out=file_sink("out"))
    if begins == "inside it":
        service.start()
    sink_table.insert()
    gtids = logged_gtids(scene.server)
    sink_table.insert()
    time.sleep(1.1)  # some servers log whole seconds
    [(moment,)] = scene.sql("SELECT DATE_FORMAT(UTC_TIMESTAMP(), '%Y-%m-%dT%H:%i:%sZ')")
    sink_table.insert()
    expected = [1, 2, 3] if begins == "inside it" else []
    if not expected:
        service.start()
    service.wait_for_ids("out", expected)
    for to, again in [(scene.row_transactions()[0].pos, [1, 2, 3]), (gtids, [2, 3]), (moment, [3])]:
        service.command("pipe", "rewind", "out", "--to", to)
        expected += again
        service.wait_for_ids("out", expected)
    service.command("pipe", "pause", "out")
    sink_table.insert()
    service.command("pipe", "rewind", "out", "--to", "now")
    assert service.pipe("out")["position"]["offset"] == scene.transactions()[-1].end
    sink_table.insert()
    service.command("pipe", "resume", "out")
    service.wait_for_ids("out", [*expected, 5])
    service.command("pipe", "rewind", "out", "--to", logged_gtids(scene.server))
    service.wait_for_state("out", "running")


@on_one_server
def test_a_rewind_that_fails_leaves_the_pipe_where_it_was(sink_table, running):
    assert "--to" in running.command("pipe", "rewind", "out", "--to", "yesterday-ish", status=2)
    sink_table.insert()
    running.wait_for_ids("out", [1])
    inside = sink_table.scene.row_transactions()[0]
    said = running.command("pipe", "rewind", "out", "--to", f"{inside.file}:{inside.events[1].start}", status=1)
    assert "not rewound" in said and inside.pos in said
    sink_table.insert()
    running.command("pipe", "resume", "out")
    running.wait_for_ids("out", [1, 2])


@on_one_server
def test_commands_work_while_the_service_is_down(sink_table, running):
    sink_table.insert()
    running.wait_for_ids("out", [1])
    running.stop()
    assert "next start" in running.command("pipe", "rewind", "out", "--to", sink_table.scene.row_transactions()[0].pos)
    assert "did you mean witness" in running.command("pipe", "pause", "witnes", status=2)
    running.start().wait_for_ids("out", [1, 1])


@on_one_server
def test_forget_starts_a_pipe_anew(sink_table, running):
    assert "pause it" in running.command("pipe", "forget", "out", status=2)
    sink_table.configure(witness=file_sink("witness")).reload()
    sink_table.insert()
    running.command("pipe", "forget", "out")
    assert [pipe["name"] for pipe in running.status()["pipes"]] == ["witness"]
    sink_table.configure(out=file_sink("out"), witness=file_sink("witness")).reload()
    running.wait_for_start()
    sink_table.insert()
    running.wait_for_ids("out", [2])


def test_a_statement_stops_only_pipes_that_want_it_until_it_is_skipped(sink_table):
    scene = sink_table.scene
    scene.sql("CREATE TABLE other (id INT PRIMARY KEY)")
    unconcerned = f'{file_sink("unconcerned")}\nexclude = ["*.other"]'
    service = sink_table.configure(out=file_sink("out"), unconcerned=unconcerned).start()
    assert "nothing to skip" in service.command("pipe", "skip", "out", status=2)
    sink_table.insert()
    scene.sql("SET binlog_format = STATEMENT", "INSERT INTO other VALUES (9)")
    sink_table.insert()
    assert "rowtap pipe skip out" in service.wait_for_state("out", "stopped")
    service.wait_for_ids("unconcerned", [1, 2])
    service.wait_for_ids("out", [1])
    service.kill()
    service.start().wait_for_state("out", "stopped")
    assert scene.transactions()[-2].name in service.command("pipe", "skip", "out")
    service.wait_for_ids("out", [1, 2])
    service.wait_until(lambda: service.pipe("out")["skips"] == 1, "the count")


@on_one_server
@pytest.mark.parametrize("dead_letter", [False, True])
def test_a_refusal_that_names_no_change_is_narrowed_down(sink_table, dead_letter):
    bad = [7, 8, 31]
    with Receiver() as receiver:
        receiver.answer = lambda post: (422 if set(bad) & set(ids(post.events)) else 200, {})
        more = 'dead_letter = "dead.jsonl"' if dead_letter else ""
        service = sink_table.configure(hook=f'sink = "{receiver.origin}/in"\n{more}').start()
        service.command("pipe", "pause", "hook")
        sink_table.insert(rows=20, transactions=2)
        service.command("pipe", "resume", "hook")
        for refused in [] if dead_letter else bad:
            assert f"(id = {refused})" in service.wait_for_state("hook", "stopped")
            assert ids(receiver.accepted("/in")) == [n for n in range(1, refused) if n not in bad]
            service.command("pipe", "skip", "hook")
        service.wait_until(lambda: 40 in ids(receiver.accepted("/in")), "the last row")
        assert ids(receiver.accepted("/in")) == [n for n in range(1, 41) if n not in bad]
    if dead_letter:
        letters = read_lines(service.home / "dead.jsonl")
        assert afters([letter["change"] for letter in letters]) == [
            row for row in sink_table.rows() if row["id"] in bad
        ]
        assert "422" in letters[0]["reason"] and service.pipe("hook")["dead_letters"] == 3


@pytest.mark.flavors("mysql-8.4", "mariadb")
@pytest.mark.parametrize("loss", ["purged", "reset"])
def test_lost_history_stops_a_pipe_behind_all_that_the_relay_log_has(start_server, service, loss):
    scene = Scene(start_server())
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    service.configure(scene.url, f"[pipe.out]\n{file_sink('out')}\n[pipe.witness]\n{file_sink('witness')}").start()
    service.command("pipe", "pause", "out")
    scene.sql("INSERT INTO t VALUES (1)")
    service.wait_for_ids("witness", [1])
    service.stop()
    scene.sql("INSERT INTO t VALUES (2)")
    if loss == "purged":
        purge_before(scene.server, scene.server.rotate())
    else:
        reset_logs(scene.server)
    service.start().command("pipe", "resume", "out")
    problem = service.wait_for_state("out", "stopped")
    assert ("purged" if loss == "purged" else "reset") in problem and "rowtap pipe rewind out" in problem
    service.wait_for_ids("out", [1])
    service.command("pipe", "rewind", "out", "--to", "now")
    scene.sql("INSERT INTO t VALUES (3)")
    service.wait_for_ids("out", [1, 3])
    assert service.wait_for_state("witness", "stopped") and ids(read_lines(service.home / "witness.jsonl")) == [1]


@on_one_server
def test_resume_asks_the_server_after_a_change_that_the_log_does_not_show(sink_table, running):
    sink_table.scene.sql("SET sql_log_bin = 0", "ALTER TABLE t ADD n INT")
    sink_table.scene.sql("INSERT INTO t VALUES (1, 'x', 5)")
    assert "columns" in running.wait_for_state("out", "stopped")
    running.command("pipe", "resume", "out")
    running.wait_for_ids("out", [1])
    sink_table.scene.sql("INSERT INTO t VALUES (2, 'y', 6)")
    assert afters(running.wait_for_ids("out", [1, 2])) == sink_table.rows()
    running.wait_until(lambda: not running.pipe("out")["is_catching_up"], "one connection")


@on_one_server
def test_a_rewind_past_the_history_takes_the_pipes_schema_dump(sink_table, tmp_path):
    scene = sink_table.scene
    dump = scene.dump_schema(tmp_path / "dump.sql")
    scene.restart_log()
    sink_table.insert(note="'old'")
    expected = sink_table.rows()
    scene.sql("ALTER TABLE t CHANGE note remark LONGTEXT")
    service = sink_table.configure(out=file_sink("out")).start()
    service.command("pipe", "rewind", "out", "--to", scene.start)
    assert "`schema`" in service.wait_for_state("out", "stopped")
    sink_table.configure(out=f"{file_sink('out')}\nschema = {json.dumps(str(dump))}").reload()
    assert afters(service.wait_for_ids("out", [1])) == expected
