"""On one Redis every change takes effect once, whatever fails."""

import json

import pytest
from certificates import make_certificates
from redis_pipe import CHECKPOINT, Gate, row_ids
from redis_servers import Redis, tls_settings
from servers import free_port

pytestmark = pytest.mark.flavors("mariadb")
LOG = {"type": "list", "key": "log"}
ROWS = {"key": "row:{id}", "value": "{n}"}


@pytest.fixture
def pipe(redis_pipe):
    redis_pipe.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT DEFAULT 0)")
    return redis_pipe


def insert(*ids: int) -> str:
    return "INSERT INTO t (id) VALUES " + ", ".join(f"({n})" for n in ids)


@pytest.mark.parametrize("held_from", [(b"row:1",), (b"row:1", b"EXEC\r\n")], ids=["the batch", "its EXEC"])
def test_a_late_batch_of_a_killed_process_has_no_effect(pipe, redis, held_from):
    with Gate(redis) as gate:
        pipe.start(LOG, ROWS, sink=gate.url)
        pipe.after()
        gate.hold_at(*held_from)
        pipe.sql(insert(1))
        gate.wait_until_holding()
        pipe.service.kill()
        pipe.service.start()
        held = pipe.after("UPDATE t SET n = 5")
        assert row_ids(held["log"]) == [1, 1] and held["row:1"] == "5"
        gate.release()
        assert pipe.after() == held and redis.client.hget(CHECKPOINT, "epoch") == "2"


def test_a_batch_that_timed_out_is_not_applied_twice(pipe, redis):
    with Gate(redis) as gate:
        pipe.start(LOG, sink=f"{gate.url}?timeout=500ms")
        gate.hold_at(b'"insert"', b"EXEC\r\n")
        assert row_ids(pipe.after(insert(1))["log"]) == [1]
        gate.release()
        assert row_ids(pipe.after(insert(2))["log"]) == [1, 2] and "timeout" in pipe.service.log


@pytest.mark.parametrize("kind", ["hash", "set", "list", "stream"])
def test_a_wrong_type_stops_the_pipe_at_that_change(pipe, redis, kind):
    redis.client.set("key:2", "foreign")
    pipe.start(LOG, {"type": kind, "key": "key:{id}"})
    pipe.sql(insert(1), insert(2), insert(3))
    assert "key:2" in pipe.wait_for_problem("stopped", "WRONGTYPE")
    held = pipe.contents()
    assert row_ids(held.pop("log")) == [1] and held.keys() == {"key:1", "key:2"} and held["key:2"] == "foreign"
    redis.client.delete("key:2")
    pipe.service.command("pipe", "resume", "cache")
    assert row_ids(pipe.after()["log"]) == [1, 2, 3]


def test_a_list_and_a_stream_that_meet_at_one_new_key(pipe):
    pipe.start(LOG, {"type": "list", "key": "key:{id}"}, {"type": "stream", "key": "key:{n}"})
    pipe.after()
    held = pipe.contents()
    pipe.sql("INSERT INTO t VALUES (1, 1)")
    assert "key:1" in pipe.wait_for_problem("stopped", "WRONGTYPE")
    assert pipe.contents() == held


def test_a_wrong_type_goes_to_the_dead_letter_file(pipe, redis):
    redis.client.set("key:2", "foreign")
    pipe.start(LOG, {"type": "hash", "key": "key:{id}"}, more='dead_letter = "dead.jsonl"')
    assert row_ids(pipe.after(insert(1, 2, 3))["log"]) == [1, 3]
    [letter] = pipe.service.wait_for_lines(pipe.service.home / "dead.jsonl", 1)
    assert "key:2" in json.dumps(letter)


def test_a_type_that_changes_at_the_last_moment_does_not_move_the_checkpoint(pipe, redis):
    with Gate(redis) as gate:
        pipe.start(LOG, {"type": "set", "key": "ids"}, sink=gate.url)
        gate.hold_at(b"SADD", b"EXEC\r\n")
        pipe.sql(insert(1))
        gate.wait_until_holding()
        redis.client.set("ids", "foreign")
        gate.release()
        pipe.wait_for_problem("stopped", "WRONGTYPE")
        redis.client.delete("ids")
        pipe.service.command("pipe", "resume", "cache")
        held = pipe.after()
        assert held["ids"] == {"1"} and row_ids(held["log"]) == [1]


@pytest.mark.parametrize("denial", ["-xadd", "-mset", "resetchannels", "resetkeys ~rowtap:* ~log ~stream ~*:mark:*"])
def test_an_acl_denial_is_retried_and_repeats_nothing(pipe, redis, denial):
    def set_user(rules: str) -> None:
        redis.client.execute_command("ACL", "SETUSER", "tap", *rules.split())

    everything = "allkeys allchannels +@all -@dangerous"
    set_user(f"on >p@ss/word {everything}")
    sink = f"redis://tap:p%40ss%2Fword@127.0.0.1:{redis.port}"
    pipe.start(LOG, ROWS, {"type": "stream", "key": "stream"}, {"type": "publish", "key": "news"}, sink=sink)
    pipe.after()
    set_user(denial)
    pipe.sql(insert(1))
    pipe.wait_for_problem("retrying", "ACL SETUSER")
    assert pipe.contents() == {}
    set_user(everything)
    held = pipe.after()
    assert row_ids(held["log"]) == [1] and len(held["stream"]) == 1 and held["row:1"] == "0"
    assert "word" not in pipe.service.log + pipe.service.get("/api/status")[1]


def test_a_full_redis_is_retried(pipe, redis):
    pipe.start(LOG, ROWS)
    pipe.after()
    redis.client.config_set("maxmemory", 1)
    pipe.sql(insert(1))
    pipe.wait_for_problem("retrying", "OOM")
    redis.client.config_set("maxmemory", 0)
    assert row_ids(pipe.after()["log"]) == [1]


def test_what_redis_loses_in_a_restart_is_written_again(pipe):
    with Redis(durable=False) as redis:
        pipe.target = redis
        pipe.start(LOG)
        pipe.after(insert(1))
        redis.client.save()
        pipe.after(insert(2))
        redis.restart()
        assert row_ids(pipe.after(insert(3))["log"]) == [1, 2, 3]


def test_an_emptied_redis_is_noticed_while_idle(pipe, redis):
    pipe.start(ROWS)
    pipe.after(insert(1))
    redis.client.flushall()
    pipe.wait_for_problem("stopped", "emptied")
    assert redis.contents() == {}


def test_a_policy_that_may_evict_the_checkpoint(pipe, redis):
    redis.client.config_set("maxmemory", "1gb")
    redis.client.config_set("maxmemory-policy", "allkeys-lru")
    pipe.start(ROWS)
    pipe.after()
    assert f"may evict the checkpoint {CHECKPOINT}" in pipe.service.log


@pytest.mark.parametrize(
    ("fields", "problem"), [({"version": 2, "writer": "w"}, "newer"), ({"version": 1}, "checkpoint_key")]
)
def test_a_checkpoint_that_is_not_ours_is_left_alone(pipe, redis, fields, problem):
    redis.client.hset("mine", mapping=fields)
    held = redis.contents()
    pipe.start(more='checkpoint_key = "mine"')
    pipe.wait_for_problem("stopped", problem)
    assert redis.contents() == held


def test_password_and_database(pipe):
    with Redis("requirepass hush-hush") as redis:
        for login, problem in [("", "asks for a password"), (":hush-hush!@", "login was refused")]:
            pipe.configure(sink=f"redis://{login}127.0.0.1:{redis.port}").start()
            pipe.wait_for_problem("retrying", problem)
            pipe.service.stop()
        redis.client = redis.connect(password="hush-hush", db=3, decode_responses=True)
        pipe.target = redis
        pipe.start(ROWS, sink=f"redis://:hush-hush@127.0.0.1:{redis.port}/3")
        assert pipe.after(insert(1)) == {"row:1": "0"} and "hush" not in pipe.service.log


def test_tls(pipe, tmp_path):
    files, port = make_certificates(tmp_path), free_port()
    client = f"ssl-cert={files}/client.pem&ssl-key={files}/client.key"
    trust = f"ssl-ca={files}/ca.pem"
    with Redis(*tls_settings(files, port)) as redis:
        pipe.target = redis
        for sink, problem in [
            (f"rediss://localhost:{port}?{client}", "not trusted"),
            (f"rediss://127.0.0.1:{port}?{client}&{trust}", "mismatch"),
            (f"rediss://localhost:{port}?{trust}", "ssl-cert"),
            (f"rediss://localhost:{port}?ssl-ca=missing.pem", "missing.pem"),
        ]:
            pipe.start(sink=sink)
            pipe.wait_for_problem("retrying", problem)
            pipe.service.stop()
        for n, place in enumerate(
            [
                f"localhost:{port}?{trust}",
                f"127.0.0.1:{port}?{trust}&ssl-mode=verify-ca",
                f"127.0.0.1:{port}?ssl-mode=required",
            ]
        ):
            pipe.start({"key": "row:{id}", "value": "{id}"}, sink=f"rediss://{place}&{client}")
            assert pipe.after(insert(n))[f"row:{n}"] == str(n)
            pipe.service.stop()
