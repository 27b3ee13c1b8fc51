"""Starting, stopping and reloading `rowtap run`."""

import json

import pytest
from http_receiver import Receiver
from ledger import Ledger, assert_history
from replication import catch_up, promote, replicate
from scene import Scene
from servers import free_port

from cli import afters, ids, row_events
from service import Service, file_sink, read_lines

on_one_server = pytest.mark.flavors("mariadb")


def test_a_restart_misses_nothing_and_keeps_the_columns_of_the_time(sink_table):
    scene, service = sink_table.scene, sink_table.configure(out=file_sink("out"))
    scene.sql("CREATE TABLE pair (id INT PRIMARY KEY, a INT, b INT)", "INSERT INTO t VALUES (100, 'before')")
    service.start()
    scene.sql("INSERT INTO pair VALUES (1, 10, 20)")
    service.wait_for_ids("out", [1])
    service.stop()
    # The table map is the same after the swap, so only the stored history knows the names before it.
    scene.sql(
        "INSERT INTO pair VALUES (2, 10, 20)",
        "ALTER TABLE pair MODIFY a INT AFTER b",
        "INSERT INTO pair (id, a, b) VALUES (3, 10, 20)",
    )
    scene.server.rotate()
    assert afters(service.start().wait_for_ids("out", [1, 2, 3])) == scene.select("pair")


@on_one_server
def test_several_sources_feed_their_own_pipes(scene, start_server, service):
    other = Scene(start_server())
    for each in (scene, other):
        each.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    pipes = [("a", "db"), ("b", "other"), ("c", "other")]
    text = "".join(f'[pipe.{name}]\nsource = "{source}"\n{file_sink(name)}\n' for name, source in pipes)
    service.configure(scene.url, f'[source.other]\nurl = "{other.url}"\n{text}').start()
    other.sql("INSERT INTO t VALUES (2)")
    service.wait_for_ids("b", [2])
    other.server.kill()
    scene.sql("INSERT INTO t VALUES (1)")
    service.wait_for_ids("a", [1])
    service.wait_until(
        lambda: [source["state"] for source in service.status()["sources"]] == ["running", "retrying"], "the outage"
    )
    other.server.start()
    other.sql("INSERT INTO t VALUES (3)")
    service.wait_for_ids("c", [2, 3])


def test_a_new_pipe_starts_at_the_head_or_at_its_from(sink_table):
    scene = sink_table.scene
    sink_table.insert()
    service = sink_table.configure(old=file_sink("old")).start()
    sink_table.insert(transactions=2)
    service.wait_for_ids("old", [2, 3])
    first, _, third = scene.row_transactions()
    sink_table.configure(
        old=file_sink("old"),
        head=file_sink("head"),
        relay=f'{file_sink("relay")}\nfrom = "{third.pos}"',
        server=f'{file_sink("server")}\nfrom = "{first.pos}"',
    ).reload()
    service.wait_for_start()
    sink_table.insert()
    for name, expected in {"old": [2, 3, 4], "head": [4], "relay": [3, 4], "server": [1, 2, 3, 4]}.items():
        service.wait_for_ids(name, expected)
    service.wait_until(lambda: not any(pipe["is_catching_up"] for pipe in service.status()["pipes"]), "one connection")
    assert not list(service.data.glob("pipes/*/catch-up"))


@on_one_server
@pytest.mark.threaded
def test_a_failing_pipe_disturbs_no_other(sink_table):
    with Receiver() as receiver:
        receiver.answer = lambda _: (503, {})
        service = sink_table.configure(out=file_sink("out"), hook=f'sink = "{receiver.origin}/in"').start()
        sink_table.insert(transactions=3)
        service.wait_for_ids("out", [1, 2, 3])
        assert "503" in service.wait_for_state("hook", "retrying")
        assert service.pipe("hook")["lag_bytes"] > 0 and service.pipe("hook")["lag_seconds"] > 0
        receiver.answer = lambda _: (200, {})
        service.wait_for_state("hook", "running")
        assert ids(receiver.accepted("/in")) == [1, 2, 3]


@on_one_server
@pytest.mark.threaded
def test_a_stop_under_load_repeats_nothing_on_an_at_least_once_sink(scene, service):
    ledger = Ledger(scene.server, scene.db)
    service.configure(scene.url, f'[pipe.out]\ninclude = ["{scene.db}.*"]\nsink = "stdout"').start()
    with ledger.load():
        for _ in range(3):
            ledger.wait_for_commits(10)
            service.stop()
            service.start()
    history = ledger.history()
    assert_history(service.wait_for_lines(service.stdout, len(history)), history)


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_a_checkpoint_holds_after_a_failover_and_without_the_data_directory(start_server, service, redis, tmp_path):
    primary, replica = start_server(), start_server("--log-slave-updates")
    replicate(replica, primary.port)
    scene = Scene(primary)
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    pipe = f'[pipe.cache]\nsink = "{redis.url}"\n[[pipe.cache.rule]]\ntype = "list"\nkey = "log"\nvalue = "{{id}}"'
    service.configure(primary.url, pipe).start()
    scene.sql("INSERT INTO t VALUES (1)")
    service.wait_until(lambda: redis.client.llen("log") == 1, "the first row")
    service.kill()
    scene.sql("INSERT INTO t VALUES (2)")
    catch_up(replica, primary)
    primary.kill()
    promote(replica)
    service.data.rename(tmp_path / "lost")
    service.configure(replica.url, pipe).start()
    replica.query(f"INSERT INTO {scene.db}.t VALUES (3)")
    service.wait_until(lambda: redis.client.llen("log") >= 3, "the other rows")
    assert redis.client.lrange("log", 0, -1) == ["1", "2", "3"]


@on_one_server
@pytest.mark.threaded
def test_a_reload_changes_pipes_and_a_bad_one_changes_nothing(sink_table):
    service = sink_table.configure(stays=file_sink("stays"), goes=file_sink("goes")).start()
    sink_table.insert()
    service.wait_for_ids("goes", [1])
    sink_table.configure(stays=file_sink("stays") + '\noperation = ["insert"]').reload()
    assert "did you mean operations" in service.status()["reload_error"]
    sink_table.insert()
    service.wait_for_ids("goes", [1, 2])

    sink_table.configure(stays=file_sink("stays")).reload()
    assert service.status()["reload_error"] == "" and service.pipe("goes")["state"] == "removed"
    sink_table.insert()
    service.wait_for_ids("stays", [1, 2, 3])
    assert ids(read_lines(service.home / "goes.jsonl")) == [1, 2]
    sink_table.configure(stays=file_sink("stays"), goes=file_sink("goes")).reload()
    service.wait_for_ids("goes", [1, 2, 3])


@on_one_server
def test_a_reload_takes_a_changed_source(sink_table):
    scene, service = sink_table.scene, sink_table.service
    pipe = f'[pipe.out]\ninclude = ["{scene.db}.*"]\n{file_sink("out")}'
    service.configure(scene.url, pipe).start()
    service.configure(scene.url.replace("@", "wrong@"), pipe).reload()
    service.wait_until(lambda: service.source()["state"] == "retrying", "the refusal")
    sink_table.insert()
    service.configure(scene.url, pipe, 'relay_keep_for = "1h"').reload()
    service.wait_for_ids("out", [1])


@on_one_server
def test_widening_a_filter_says_which_rows_are_missing(scene, service):
    scene.sql("CREATE TABLE a (id INT PRIMARY KEY)", "CREATE TABLE b LIKE a")

    def configure(tables: str) -> Service:
        return service.configure(scene.url, f'[pipe.out]\ninclude = ["{scene.db}.{tables}"]\n{file_sink("out")}')

    configure("*").start()
    configure("a").reload()
    assert service.pipe("out")["notes"] == []
    scene.sql("INSERT INTO b VALUES (1)", "INSERT INTO a VALUES (2)")
    service.wait_for_ids("out", [2])
    configure("*").reload()
    said = f"earlier rows of {scene.db}.b are missing"
    assert said in service.log and said in service.command("status")
    scene.sql("INSERT INTO b VALUES (3)")
    service.wait_for_ids("out", [2, 3])


@on_one_server
def test_a_data_directory_takes_one_service(sink_table):
    service = sink_table.configure(out=file_sink("out")).start()
    second = Service(service.program, service.home)
    assert "is in use by another rowtap" in second.refusal(status=1)
    sink_table.insert()
    service.wait_for_ids("out", [1])


@on_one_server
def test_a_source_that_is_down_at_the_first_start_is_awaited(start_server, service):
    scene = Scene(start_server())
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    scene.server.stop()
    service.configure(scene.url, f"[pipe.out]\n{file_sink('out')}").launch()
    service.wait_until(lambda: "retrying" in service.log, "a retry")
    assert service.get("/healthz")[0] == 503
    scene.server.start()
    service.wait_for_state("out", "running")
    scene.sql("INSERT INTO t VALUES (1)")
    service.wait_for_ids("out", [1])


@on_one_server
def test_one_pipe_from_flags(sink_table):
    service, out = sink_table.service, sink_table.service.home / "out.jsonl"
    sink_table.insert()
    flags = ["--source", sink_table.scene.url, "--sink", f"file:{out}", "--data-dir", service.data, "--snapshot"]
    service.launch(*flags, "--include", sink_table.scene.db, "--admin-listen", f"127.0.0.1:{free_port()}")
    service.wait_for_ids("out", [1])
    sink_table.insert()
    assert [event["op"] for event in service.wait_for_ids("out", [1, 2])] == ["read", "insert"]


@on_one_server
def test_the_checkpoint_passes_what_the_pipe_does_not_want(scene, service):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    service.configure(scene.url, f'[pipe.out]\ninclude = ["nothing.*"]\n{file_sink("out")}').start()
    scene.sql("INSERT INTO t VALUES (1)")
    end = scene.row_transactions()[-1].end
    service.wait_until(lambda: service.pipe("out")["position"]["offset"] == end, "the checkpoint to move")
    service.stop()
    [pipe] = json.loads(service.command("status", "--json"))["pipes"]
    assert pipe["position"]["offset"] == end and row_events(read_lines(service.home / "out.jsonl")) == []


@on_one_server
def test_a_pipe_does_not_take_up_the_position_of_another_service(redis_pipe, redis, tmp_path):
    scene, other = redis_pipe.scene, Service(redis_pipe.service.program, tmp_path / "other")
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    redis_pipe.start({"key": "row:{id}", "value": "{id}"})
    try:
        other.configure(scene.url, f'[pipe.cache]\ninclude = ["nothing.*"]\nsink = "{redis.url}"').start()
        scene.sql("INSERT INTO t VALUES (1)")
        redis_pipe.wait_for_problem("stopped", "another pipe")
    finally:
        other.kill()
    redis_pipe.service.command("pipe", "resume", "cache")
    assert redis_pipe.after() == {"row:1": "1"}


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_a_url_that_was_wrong_for_a_while_costs_no_history(sink_table, start_server):
    scene, service, wrong = sink_table.scene, sink_table.service, start_server()
    wrong.query(*[f"CREATE DATABASE d{n}" for n in range(5)], "SET @done = 1")
    pipe = f'[pipe.out]\ninclude = ["{scene.db}.*"]\n{file_sink("out")}'
    service.configure(scene.url, pipe).start()
    if scene.server.flavor == "mariadb":  # or it would only seem to be behind
        [(number,)] = scene.sql("SELECT SUBSTRING_INDEX(@@gtid_binlog_pos, '-', -1) + 100")
        wrong.query(f"SET gtid_seq_no = {int(number)}", "CREATE DATABASE far")
    service.configure(f"{wrong.url}?timeout=1s", pipe).reload()
    service.wait_for_state("out", "stopped")
    sink_table.insert(note="'old'")
    expected = sink_table.rows()
    scene.sql("ALTER TABLE t CHANGE note remark LONGTEXT")
    service.configure(scene.url, pipe).reload()
    service.command("pipe", "resume", "out")
    assert afters(service.wait_for_ids("out", [1])) == expected
