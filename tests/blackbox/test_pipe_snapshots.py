"""Snapshots in the service's pipes."""

import hmac
import itertools
import json
import random
import threading
import time
from contextlib import suppress

import pymysql
import pytest
from redis_pipe import CHECKPOINT, RedisPipe
from scene import Scene, purge_before
from semi_sync import held_commit
from servers import PASSWORD, USER

from cli import ids
from service import file_sink, read_lines

on_one_server = pytest.mark.flavors("mariadb")
on_three_servers = pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")
ROWS = {"key": "row:{id}", "value": "{v}"}
# It is written in one transaction with the keys, so it shows every value that they have had.
LOG = {"type": "list", "key": "log"}


def fill(pipe: RedisPipe, rows: int, table: str = "t") -> None:
    pipe.sql(
        f"CREATE TABLE {table} (id INT PRIMARY KEY, v BIGINT)",
        f"INSERT INTO {table} VALUES " + ",".join(f"({n}, 0)" for n in range(1, rows + 1)),
    )


def selected(pipe: RedisPipe) -> dict[str, str]:
    return {f"row:{row['id']}": str(row["v"]) for row in pipe.select("t")}


def once_copied(pipe: RedisPipe) -> dict:
    pipe.service.wait_until(lambda: not pipe.service.pipe("cache")["snapshot"]["is_active"], "the snapshot's end")
    return pipe.after()


def assert_no_key_moves_back(log: list[str]) -> list[dict]:
    """`v` rises with every write. A key that was deleted may only come back with a later value."""
    events = [event for event in map(json.loads, log) if "pk" in event]
    least: dict[int, int] = {}
    for event in events:
        if before := event.get("before"):
            least[before["id"]] = before["v"] + 1
        if after := event.get("after"):
            assert after["v"] >= least.get(after["id"], 0), event
            least[after["id"]] = after["v"]
    return events


@pytest.fixture
def own_pipe(start_server, flavor, service, redis):
    return RedisPipe(Scene(start_server(gtid=flavor != "mysql-5.7")), service, redis)


def write_until(done: threading.Event, pipe: RedisPipe, rows: int) -> None:
    chance = random.Random(5)
    with pipe.scene.server.connect(database=pipe.db) as root, root.cursor() as sql:
        for v in itertools.count(1):
            if done.wait(0.001):
                return
            key, other = chance.randrange(2 * rows), chance.randrange(2 * rows)
            statements = [
                f"INSERT INTO t (id, v) VALUES ({key}, {v})",
                f"UPDATE t SET v = {v} WHERE id BETWEEN {key} AND {key + 10}",
                f"UPDATE t SET id = {other}, v = {v} WHERE id = {key}",
                f"DELETE FROM t WHERE id = {key}",
            ]
            with suppress(pymysql.IntegrityError):
                sql.execute(chance.choice(statements))


@on_three_servers
def test_a_snapshot_under_load_with_kills_ends_equal_to_select(own_pipe, full):
    pipe, service, rows, done = own_pipe, own_pipe.service, 30_000 if full else 4000, threading.Event()
    fill(pipe, rows)
    writer = threading.Thread(target=write_until, args=[done, pipe, rows], daemon=True)
    writer.start()
    chance, kills = random.Random(6), 0
    pipe.start(ROWS, LOG, more="snapshot = true\nsnapshot_rate = 1500\nsnapshot_chunk_rows = 100")
    # On a slow machine, kills without end would leave it no time to catch up.
    while service.pipe("cache")["snapshot"]["is_active"] and kills < rows / 100:
        time.sleep(chance.uniform(0, 0.5))
        if (kills := kills + 1) == 2:
            pipe.sql("ALTER TABLE t ADD extra INT DEFAULT 3 FIRST")
        service.kill()
        service.start()
    done.set()
    writer.join()
    held = once_copied(pipe)
    events = assert_no_key_moves_back(held.pop("log"))
    assert held == selected(pipe) and kills > 2
    # The ALTER has the table copied anew, with its new column; a kill has no row read twice.
    reads = [json.dumps(event["after"]) for event in events if event["op"] == "read"]
    assert len(set(reads)) == len(reads) > rows / 2
    print(f"{kills} kills, {len(reads)} rows read, {len(events) - len(reads)} changes")


@on_three_servers
@pytest.mark.parametrize("killed", [False, True])
def test_a_commit_that_semi_sync_holds_back_is_not_undone(own_pipe, redis, killed):
    pipe, service = own_pipe, own_pipe.service
    fill(pipe, 50)
    pipe.start(ROWS, LOG)
    changes = [
        "UPDATE t SET v = 1 WHERE id <= 10",
        "DELETE FROM t WHERE id = 20",
        "UPDATE t SET id = 99, v = 2 WHERE id = 30",
    ]
    with held_commit(pipe.scene.server, *(statement.replace(" t ", f" {pipe.db}.t ") for statement in changes)):
        service.wait_until(lambda: redis.has("row:99"), "the logged change")
        assert pipe.sql("SELECT MAX(v) FROM t") == [(0,)]
        service.command("pipe", "snapshot", "cache")
        time.sleep(0.5)
        if killed:
            service.kill()
            service.start()
            time.sleep(0.5)
    held = once_copied(pipe)
    assert_no_key_moves_back(held.pop("log"))
    assert held == selected(pipe)


@on_one_server
def test_copying_again_some_tables_or_rows(redis_pipe):
    pipe, service = redis_pipe, redis_pipe.service
    fill(pipe, 5)
    fill(pipe, 2, "u")
    pipe.start(ROWS)
    assert pipe.after() == {}
    service.command("pipe", "snapshot", "cache", "--table", f"{pipe.db}.t", "--where", "id > 3")
    assert once_copied(pipe) == {"row:4": "0", "row:5": "0"}
    service.command("pipe", "snapshot", "cache")
    assert once_copied(pipe).keys() == selected(pipe).keys() | {f"{pipe.db}:u:1", f"{pipe.db}:u:2"}


@on_one_server
@pytest.mark.parametrize(("flag", "value"), [("--where", "no_such_column > 1"), ("--table", "no.such_table")])
def test_a_request_that_cannot_work_is_refused_or_stops_the_pipe(redis_pipe, flag, value):
    fill(redis_pipe, 5)
    redis_pipe.start(ROWS)
    assert flag in redis_pipe.service.command("pipe", "snapshot", "cache", flag, value, status=2)
    redis_pipe.service.stop()
    redis_pipe.service.command("pipe", "snapshot", "cache", flag, value)
    redis_pipe.service.start()
    redis_pipe.wait_for_problem("stopped", "--cancel")
    redis_pipe.service.command("pipe", "snapshot", "cache", "--cancel")
    assert redis_pipe.after("UPDATE t SET v = 1 WHERE id = 1") == {"row:1": "1"}
    assert "cancelled" in redis_pipe.service.command("status")


@on_one_server
def test_a_missing_grant_stops_the_pipe_and_resume_completes_the_copy(own_pipe):
    pipe = own_pipe
    fill(pipe, 5)
    pipe.sql("SET sql_log_bin = 0", f"REVOKE SELECT ON *.* FROM {USER}@'%'")
    pipe.start(ROWS, more="snapshot = true")
    assert PASSWORD not in pipe.wait_for_problem("stopped", "SELECT")
    pipe.sql("SET sql_log_bin = 0", f"GRANT SELECT ON *.* TO {USER}@'%'")
    pipe.service.command("pipe", "resume", "cache")
    assert once_copied(pipe) == selected(pipe)


@on_one_server
def test_tables_added_to_the_filter_are_copied_and_no_others(scene, service):
    scene.sql(
        "CREATE TABLE a (id INT PRIMARY KEY)",
        "CREATE TABLE b LIKE a",
        "INSERT INTO a VALUES (1)",
        "INSERT INTO b VALUES (2)",
    )
    for tables, expected in [("a", [1]), ("*", [1, 2])]:
        service.configure(
            scene.url, f'[pipe.out]\ninclude = ["{scene.db}.{tables}"]\nsnapshot = true\n{file_sink("out")}'
        )
        service.start().wait_for_ids("out", expected)
        service.wait_until(lambda: not service.pipe("out")["snapshot"]["is_active"], "the snapshot's end")
        service.stop()
    assert ids(read_lines(service.home / "out.jsonl")) == [1, 2]


@on_one_server
def test_progress_shows_in_status_and_metrics(redis_pipe):
    service = redis_pipe.service
    fill(redis_pipe, 1000)
    redis_pipe.sql("ANALYZE TABLE t")
    redis_pipe.start(ROWS, more="snapshot = true\nsnapshot_rate = 20")
    service.wait_until(lambda: service.pipe("cache")["snapshot"]["table_rows"] > 0, "the first rows")
    progress = service.pipe("cache")["snapshot"]
    assert progress["table"] == f"{redis_pipe.db}.t" and progress["table_rows"] < 500 < progress["estimated_table_rows"]
    assert f"copying {redis_pipe.db}.t" in service.command("status")
    assert 'rowtap_pipe_snapshot_active{pipe="cache"} 1' in service.get("/metrics")[1]
    redis_pipe.configure(ROWS, more="snapshot = true").reload()
    assert once_copied(redis_pipe) == selected(redis_pipe)
    assert 'rowtap_pipe_snapshot_rows_total{pipe="cache"} 100' in service.get("/metrics")[1]


@on_one_server
def test_recovery_from_a_purged_position_removes_stale_keys(own_pipe, redis):
    pipe = own_pipe
    fill(pipe, 5)
    fill(pipe, 1, "dropped")
    redis.client.set("row:count", "the application's")
    pipe.start(ROWS, more='snapshot = true\nrecover = "snapshot"')
    assert f"{pipe.db}:dropped:1" in once_copied(pipe)
    pipe.service.stop()
    pipe.sql("DELETE FROM t WHERE id = 1", "UPDATE t SET v = 7 WHERE id = 2", "DROP TABLE dropped")
    purge_before(pipe.scene.server, pipe.scene.server.rotate())
    pipe.service.start()
    pipe.service.wait_until(lambda: "recovered" in pipe.service.command("status"), "the recovery")
    assert once_copied(pipe) == selected(pipe) | {"row:count": "the application's"}


@on_one_server
@pytest.mark.parametrize("by", ["a setting", "a command"])
def test_recovery_from_a_lost_checkpoint_removes_stale_keys(redis_pipe, redis, by):
    pipe = redis_pipe
    fill(pipe, 5)
    pipe.start(ROWS, more="snapshot = true\n" + ('recover = "snapshot"' if by == "a setting" else ""))
    once_copied(pipe)
    redis.client.pipeline().flushall().set("row:77", "stale").execute()
    if by == "a command":
        pipe.wait_for_problem("stopped", "emptied")
        pipe.service.command("pipe", "snapshot", "cache")
    pipe.service.wait_until(lambda: redis.has("row:5"), "the rows")
    assert once_copied(pipe) == selected(pipe)


@on_one_server
def test_a_snapshot_that_redis_loses_in_a_restart_is_taken_again(redis_pipe, redis):
    pipe = redis_pipe
    fill(pipe, 5)
    pipe.start(ROWS)
    pipe.after()
    earlier = redis.raw.dump(CHECKPOINT)
    pipe.service.command("pipe", "snapshot", "cache")
    once_copied(pipe)
    redis.raw.pipeline().flushall().restore(CHECKPOINT, 0, earlier).execute()
    pipe.service.wait_until(lambda: redis.has("row:5"), "the rows")
    assert once_copied(pipe) == selected(pipe)


@on_one_server
def test_a_new_data_directory_does_not_copy_again(redis_pipe, tmp_path):
    pipe = redis_pipe
    fill(pipe, 5)
    pipe.start(LOG, more="snapshot = true")
    held = once_copied(pipe)
    pipe.service.stop()
    pipe.service.data.rename(tmp_path / "lost")
    pipe.service.start()
    assert once_copied(pipe) == held


@on_one_server
@pytest.mark.parametrize("dead_letter", [False, True])
def test_rows_that_the_sink_refuses(redis_pipe, redis, dead_letter):
    pipe = redis_pipe
    fill(pipe, 30)
    redis.client.mset({"row:3": "foreign", "row:5": "foreign", "row:25": "foreign"})
    more = "snapshot = true\nsnapshot_chunk_rows = 10\n" + ('dead_letter = "dead.jsonl"' if dead_letter else "")
    pipe.start({"type": "hash", "key": "row:{id}"}, more=more)
    for refused in [] if dead_letter else [3, 5, 25]:
        pipe.wait_for_problem("stopped", f"(id = {refused})")
        pipe.service.command("pipe", "skip", "cache")
    held = once_copied(pipe)
    assert held == {f"row:{n}": "foreign" if n in (3, 5, 25) else {"id": str(n), "v": "0"} for n in range(1, 31)}
    letters = read_lines(pipe.service.home / "dead.jsonl")
    assert ids([letter["change"] for letter in letters]) == ([3, 5, 25] if dead_letter else [])


@on_one_server
@pytest.mark.parametrize("on_clear", ["delete", "stop"])
def test_cancel_takes_back_a_clearing_that_has_not_begun(redis_pipe, on_clear):
    pipe, service = redis_pipe, redis_pipe.service
    fill(pipe, 5)
    pipe.start(ROWS | {"on_clear": on_clear}, more="snapshot = true")
    once_copied(pipe)
    if on_clear == "delete":
        service.command("pipe", "pause", "cache")
    service.command("pipe", "snapshot", "cache", "--clear")
    if on_clear == "stop":
        pipe.wait_for_problem("stopped", "--cancel")
    service.command("pipe", "snapshot", "cache", "--cancel")
    if on_clear == "delete":
        service.command("pipe", "resume", "cache")
    assert once_copied(pipe) == selected(pipe)


@on_one_server
def test_a_rewind_does_not_hide_an_emptied_sink(redis_pipe, redis):
    pipe, service = redis_pipe, redis_pipe.service
    fill(pipe, 5)
    pipe.start(ROWS)
    service.command("pipe", "pause", "cache")
    redis.client.flushall()
    service.command("pipe", "rewind", "cache", "--to", "now")
    service.command("pipe", "resume", "cache")
    pipe.wait_for_problem("stopped", "emptied")
    service.command("pipe", "rewind", "cache", "--to", pipe.scene.start)
    assert pipe.after() == selected(pipe)


@on_one_server
def test_a_hashed_key_shows_nowhere(redis_pipe, redis):
    pipe, service = redis_pipe, redis_pipe.service
    rows = ",".join(f"('person{n:02}')" for n in range(40))
    pipe.sql("CREATE TABLE t (email VARCHAR(20) PRIMARY KEY)", f"INSERT INTO t VALUES {rows}")
    keys = [hmac.new(b"hush", email.encode(), "sha256").hexdigest() for (email,) in pipe.sql("SELECT * FROM t")]
    redis.client.set(f"row:{keys[25]}", "foreign")
    block = f'[[pipe.cache.table]]\nmatch = "{pipe.db}.t"\nhash = ["email"]\nhash_key = "hush"'
    pipe.start({"type": "hash", "key": "row:{email}"}, more=f"snapshot = true\nsnapshot_chunk_rows = 5\n{block}")
    pipe.wait_for_problem("stopped", keys[25])
    stored = redis.client.hget(CHECKPOINT, "position")
    assert json.loads(stored)["snapshot"] and b"person".hex() not in stored.lower()
    assert "person" not in stored + service.command("pipe", "skip", "cache") + service.log
    assert once_copied(pipe).keys() == {f"row:{key}" for key in keys} and "anew" not in service.log


@on_one_server
@pytest.mark.parametrize("snapshot", ["true", "false"])
def test_a_table_that_is_renamed_into_the_filter_is_copied_or_noted(redis_pipe, snapshot):
    pipe = redis_pipe
    fill(pipe, 5, "stage")
    pipe.start(ROWS, more=f'snapshot = {snapshot}\nexclude = ["*.stage"]')
    once_copied(pipe)
    pipe.after("RENAME TABLE stage TO t")
    if snapshot == "true":
        assert once_copied(pipe) == selected(pipe)
    else:
        pipe.service.wait_until(lambda: f"--table '{pipe.db}.t'" in pipe.service.command("status"), "the note")


@on_one_server
def test_a_table_that_leaves_the_filter_of_a_mirror_is_noted(redis_pipe):
    fill(redis_pipe, 1)
    redis_pipe.start(ROWS)
    redis_pipe.configure(more='exclude = ["*.t"]').reload()
    assert "goes stale" in redis_pipe.service.command("status")
