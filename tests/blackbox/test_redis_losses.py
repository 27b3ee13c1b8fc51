"""TRUNCATE, DROP and RENAME delete a table's own keys, and no others."""

import pytest
from redis_pipe import CHECKPOINT, Gate

pytestmark = pytest.mark.flavors("mariadb")


def filled(*tables: str) -> list[str]:
    statements = ["CREATE TABLE `{}` (id INT PRIMARY KEY, name TEXT)", "INSERT INTO `{}` VALUES (1, 'a'), (-2, 'b:c')"]
    return [statement.format(table) for table in tables for statement in statements]


@pytest.mark.parametrize(
    "loss", ["TRUNCATE t", "DROP TABLE t", "CREATE OR REPLACE TABLE t (id INT)", "RENAME TABLE t TO u"]
)
def test_only_the_tables_own_keys_go(redis_pipe, redis, loss):
    redis.client.mset(dict.fromkeys(["user:count", "user:1:visits", "user:007", "name:a:b", "x1", "a1"], "foreign"))
    redis.client.sadd("user:99", "foreign")
    redis_pipe.start(
        {"key": "user:{id}"},
        {"key": "name:{name}"},
        {"key": "[a-z]{id}"},
        {"type": "set", "key": "ids"},
        {"table": "profile", "key": "user:{id}:profile"},
        {"table": "admin", "key": "name:admin{id}"},
    )
    others = redis_pipe.after(*filled("profile", "admin"))
    assert len(redis_pipe.after(*filled("t"))) == len(others) + 7
    assert redis_pipe.after(loss) == others


def test_rows_around_a_truncate_across_a_restart(redis_pipe):
    redis_pipe.start()
    redis_pipe.after(*filled("t", "t:1", "t*"))
    redis_pipe.service.stop()
    redis_pipe.sql("INSERT INTO t (id) VALUES (3)", "TRUNCATE t", "INSERT INTO t (id) VALUES (4)", "TRUNCATE `t*`")
    redis_pipe.service.start()
    assert redis_pipe.after().keys() == {f"{redis_pipe.db}:{key}" for key in ["t:4", "t%3A1:1", "t%3A1:-2"]}


def test_drop_database(redis_pipe, redis):
    redis.client.set(f"{redis_pipe.db}:settings:1", "foreign")
    redis_pipe.start({"table": "shard*", "type": "hash", "key": "row:{id}"})
    assert len(redis_pipe.after(*filled("t", "shard1", "shard2"))) == 5
    redis_pipe.sql(f"DROP DATABASE {redis_pipe.db}")
    redis_pipe.service.wait_until(lambda: redis.contents().keys() == {f"{redis_pipe.db}:settings:1"}, "the keys to go")


def test_other_ddl_deletes_nothing(redis_pipe):
    redis_pipe.start()
    held = redis_pipe.after(*filled("t"), "CREATE INDEX i ON t (name(3))", "CREATE PROCEDURE p() SELECT 1")
    assert len(held) == 2
    statements = [
        "DROP INDEX i ON t",
        "DROP PROCEDURE p",
        "DROP VIEW IF EXISTS t",
        "CREATE TABLE IF NOT EXISTS t (id INT)",
    ]
    assert redis_pipe.after(*statements, "CREATE TEMPORARY TABLE t (id INT)", "DROP TABLE t") == held


def test_keep_and_stop(redis_pipe):
    redis_pipe.start(
        {"key": "kept:{id}"},
        {"key": "gone:{id}", "on_truncate": "delete"},
        more='on_truncate = "keep"\non_drop = "stop"\ndead_letter = "dead.jsonl"',
    )
    held = redis_pipe.after(*filled("t"), "TRUNCATE t")
    assert held.keys() == {"kept:1", "kept:-2"}
    redis_pipe.sql("DROP TABLE t")
    redis_pipe.wait_for_problem("stopped", 'on_drop = "stop"')
    assert redis_pipe.contents() == held


def test_keys_that_two_tables_share_are_not_guessed_at(redis_pipe):
    redis_pipe.start({"table": "shard*", "key": "row:{id}"})
    held = redis_pipe.after(*filled("shard1", "shard2"))
    redis_pipe.sql("TRUNCATE shard1")
    assert "on_truncate" in redis_pipe.wait_for_problem("stopped", "shard2")
    assert redis_pipe.contents() == held


def test_renames_that_leave_the_keys_right(redis_pipe):
    redis_pipe.start({"table": "user*", "key": "user:{id}"})
    held = redis_pipe.after(*filled("t", "users"))
    cutover = [*filled("_t_gho"), "RENAME TABLE t TO _t_del, _t_gho TO t", "DROP TABLE _t_del"]
    assert redis_pipe.after(*cutover, "ALTER TABLE users RENAME users2") == held
    assert redis_pipe.after("TRUNCATE users2", "TRUNCATE t") == {}


def test_a_table_that_is_renamed_out_of_the_pipe_loses_its_keys(redis_pipe):
    redis_pipe.start({"table": "user*", "key": "user:{id}"}, more=f'exclude = ["{redis_pipe.db}.users_old"]')
    assert redis_pipe.after(*filled("users"))
    assert redis_pipe.after("RENAME TABLE users TO users_old") == {}


def test_a_truncate_invalidates_rows_that_never_changed(redis_pipe, redis):
    redis_pipe.sql(*filled("t"))
    redis.client.mset(dict.fromkeys(["user:1", "user:-2", "user:count", "users"], "cached"))
    redis_pipe.start({"type": "invalidate", "key": "user:{id}"}, {"type": "invalidate", "key": "users"})
    assert redis_pipe.after("TRUNCATE t").keys() == {"user:count"}


def test_a_crash_while_deleting(redis_pipe, redis):
    with Gate(redis) as gate:
        redis_pipe.start({"key": "row:{id}"}, sink=gate.url)
        redis_pipe.sql(*filled("t"), "INSERT INTO t (id) SELECT seq FROM seq_2_to_9000")
        redis_pipe.service.wait_until(lambda: redis.has("row:9000"), "the rows")
        gate.hold_at(b"SCAN", b"UNLINK")
        redis_pipe.sql("TRUNCATE t", "INSERT INTO t (id) SELECT seq FROM seq_1_to_100")
        gate.wait_until_holding()
        redis_pipe.service.kill()
        redis_pipe.service.start()
        held = redis_pipe.after()
        assert held.keys() == {f"row:{n}" for n in range(1, 101)}
        gate.release()
        assert redis_pipe.after() == held
        assert not [field for field in redis.client.hkeys(CHECKPOINT) if field.startswith("sweep:")]


def test_keys_without_a_fixed_word_are_not_guessed_at(redis_pipe, redis):
    redis.client.set("77", "foreign")
    redis_pipe.start({"key": "{id}"})
    held = redis_pipe.after(*filled("t"))
    redis_pipe.sql("TRUNCATE t")
    assert "on_truncate" in redis_pipe.wait_for_problem("stopped", "no fixed word")
    assert redis_pipe.contents() == held


@pytest.mark.parametrize("checkpoint", ["rowtap:checkpoint:other", "rowtap:elsewhere"])
def test_another_pipes_keys_stay(redis_pipe, redis, checkpoint):
    other = f'[pipe.other]\ninclude = "{redis_pipe.db}.theirs"\nsink = "{redis.url}"\n'
    if "elsewhere" in checkpoint:
        other += f'checkpoint_key = "{checkpoint}"\n'
    other += 'rule = [{key = "row:{id}"}, {key = "name:admin{id}"}]\n'
    rules = [{"key": "name:{name}"}, {"table": "twin", "key": "row:{id}"}]
    service = redis_pipe.configure(*rules, more=f'exclude = "{redis_pipe.db}.theirs"')
    service.config.write_text(service.config.read_text() + other)
    service.start()
    redis_pipe.sql(*filled("theirs"))
    service.wait_until(lambda: redis.has("name:admin-2"), "the other pipe")
    theirs = redis_pipe.after()
    assert len(theirs) == 4 and redis_pipe.after(*filled("t"), "TRUNCATE t") == theirs

    redis_pipe.sql(*filled("twin"), "TRUNCATE twin")
    redis_pipe.wait_for_problem("stopped", checkpoint)
    assert redis_pipe.contents().keys() == theirs.keys()


def test_invalidation_spares_the_pipes_lists(redis_pipe, redis):
    redis_pipe.start({"type": "invalidate", "key": "t:{name}"}, {"type": "list", "key": "t:log", "value": "{id}"})
    redis_pipe.after(*filled("t"))
    redis.client.rpush("t:a", "cached")
    assert redis_pipe.after("TRUNCATE t") == {"t:log": ["1", "-2"]}


def test_a_rule_that_names_no_table_is_a_warning(redis_pipe):
    redis_pipe.sql(*filled("users"))
    redis_pipe.start({"table": "user", "key": "user:{id}"})
    assert "no table of the pipe matches its `table`" in redis_pipe.service.log


@pytest.mark.parametrize("words", ["DROP PARTITION", "TRUNCATE\n  PARTITION"])
def test_a_lost_partition_is_warned_of(redis_pipe, words):
    redis_pipe.start()
    parts = "PARTITION low VALUES LESS THAN (5), PARTITION high VALUES LESS THAN MAXVALUE"
    redis_pipe.after(f"CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY RANGE (id) ({parts})")
    redis_pipe.after("INSERT INTO t VALUES (1)", f"ALTER TABLE t {words} low")
    assert "so their keys stay in Redis" in redis_pipe.service.log
