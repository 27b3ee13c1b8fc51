"""What each kind of rule keeps in Redis."""

import json

import pytest
from redis_pipe import row_ids

pytestmark = pytest.mark.flavors("mariadb")
USERS = "CREATE TABLE t (id INT PRIMARY KEY, email VARCHAR(40), city VARCHAR(40), points DECIMAL(6,2))"
THREE_USERS = "INSERT INTO t VALUES (1, 'a@b.c', 'Oslo', 1.5), (2, 'd@e.f', 'Oslo', -2), (3, NULL, 'Rome', NULL)"


@pytest.mark.flavors("mariadb", "mysql-8.4")
def test_without_a_rule_a_row_is_its_json(redis_pipe):
    pipe = redis_pipe
    pipe.start()
    held = pipe.after(
        "CREATE TABLE t (id INT PRIMARY KEY, note TEXT)",
        """INSERT INTO t VALUES (1, 'a'), (2, 'say "hi"\r\nFLUSHALL\r\n'), (3, NULL), (4, '龙')""",
        "UPDATE t SET id = 10 WHERE id = 1",
        "DELETE FROM t WHERE id = 4",
    )
    assert {key: json.loads(value) for key, value in held.items()} == {
        f"{pipe.db}:t:{row['id']}": row for row in pipe.select("t")
    }


def test_each_type_follows_its_rows(redis_pipe):
    redis_pipe.sql(USERS)
    redis_pipe.start(
        {"type": "hash", "key": "user:{id}"},
        {"key": "email:{email}", "value": "{id}"},
        {"type": "hash", "key": "cities", "field": "{id}", "value": "{city}/{email}"},
        {"type": "set", "key": "city:{{{city}}}"},
        {"type": "zset", "key": "{table}:top", "value": "u{ID}", "score": "{points}"},
    )
    assert redis_pipe.after(THREE_USERS) == {
        "user:1": {"id": "1", "email": "a@b.c", "city": "Oslo", "points": "1.50"},
        "user:2": {"id": "2", "email": "d@e.f", "city": "Oslo", "points": "-2.00"},
        "user:3": {"id": "3", "city": "Rome"},
        "email:a@b.c": "1",
        "email:d@e.f": "2",
        "cities": {"1": "Oslo/a@b.c", "2": "Oslo/d@e.f", "3": "Rome/"},
        "city:{Oslo}": {"1", "2"},
        "city:{Rome}": {"3"},
        "t:top": {"u1": 1.5, "u2": -2},
    }
    assert redis_pipe.after(
        "UPDATE t SET email = NULL, points = NULL, city = 'Rome' WHERE id = 1",
        "UPDATE t SET id = 7, email = 'x@y.z' WHERE id = 2",
        "DELETE FROM t WHERE id = 3",
    ) == {
        "user:1": {"id": "1", "city": "Rome"},
        "user:7": {"id": "7", "email": "x@y.z", "city": "Oslo", "points": "-2.00"},
        "email:x@y.z": "7",
        "cities": {"1": "Rome/", "7": "Oslo/x@y.z"},
        "city:{Oslo}": {"7"},
        "city:{Rome}": {"1"},
        "t:top": {"u7": -2},
    }


def test_writes_to_one_key_keep_their_order_in_a_batch(redis_pipe):
    redis_pipe.sql(USERS)
    redis_pipe.start(
        {"type": "hash", "key": "h:{id}"}, {"key": "s:{id}", "value": "{city}"}, {"key": "e:{email}", "value": "{id}"}
    )
    assert redis_pipe.after(
        "BEGIN",
        THREE_USERS,
        "DELETE FROM t WHERE id IN (1, 3)",
        "INSERT INTO t VALUES (1, 'a@b.c', 'Bern', NULL)",
        "UPDATE t SET email = NULL, city = NULL, points = NULL WHERE id = 2",
        "COMMIT",
    ) == {"h:1": {"id": "1", "email": "a@b.c", "city": "Bern"}, "h:2": {"id": "2"}, "s:1": "Bern", "e:a@b.c": "1"}


def test_values_read_as_select_shows_them(redis_pipe, redis):
    redis_pipe.start({"type": "hash", "key": "r:{id}"}, {"type": "zset", "key": "by-time", "score": "{at}"})
    redis_pipe.sql(
        "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, b BLOB, at DATETIME(3),"
        " d DOUBLE, e ENUM('x'), t TIME, s TEXT)",
        "INSERT INTO t VALUES (18446744073709551615, x'00ff0d0a', '2024-02-29 12:00:00.5', 0.1, 'x', '-1:02:03', '')",
    )
    redis_pipe.service.wait_until(lambda: redis.has("by-time"), "the row")
    names = [b"id", b"b", b"at", b"d", b"e", b"t", b"s"]
    casts = ", ".join(f"CAST({name.decode()} AS BINARY)" for name in names)
    *cells, seconds = redis_pipe.sql("SET time_zone = '+00:00'", f"SELECT {casts}, UNIX_TIMESTAMP(at) FROM t")[0]
    assert redis.raw.hgetall("r:18446744073709551615") == dict(zip(names, cells))
    assert redis.client.zscore("by-time", "18446744073709551615") == float(seconds)


def test_composite_keys_do_not_collide(redis_pipe):
    redis_pipe.sql("CREATE TABLE t (a VARCHAR(9), b VARCHAR(9), PRIMARY KEY (a, b))")
    redis_pipe.start(
        {}, {"key": "{a}-{b}"}, {"type": "set", "key": "all"}, {"key": "raw/{a|raw}/{b|raw}", "value": "1"}
    )
    pairs = [("a:b", "c"), ("a", "b:c"), ("a%3Ab", "c"), ("a-b", "c"), ("a", "b-c"), ("", ":"), (":", "")]
    held = redis_pipe.after("INSERT INTO t VALUES " + ", ".join(map(str, pairs)))
    assert len(held.pop("all")) == len(pairs) and len(held) == 3 * len(pairs)
    assert {f"{redis_pipe.db}:t:a%3Ab:c", "a%2Db-c", "a-b-c", "raw/a:b/c"} <= held.keys()


def test_a_secondary_key_stays_with_the_row_that_took_it(redis_pipe):
    redis_pipe.sql(USERS)
    redis_pipe.start(
        {"key": "id:{city}", "value": "{id}"},
        {"key": "json:{city}"},
        {"type": "hash", "key": "hash:{city}"},
        {"type": "hash", "key": "field", "field": "{city}"},
    )
    taken = redis_pipe.after("INSERT INTO t (id, city) VALUES (1, 'Oslo'), (12, 'Oslo')")
    assert taken["id:Oslo"] == "12" and len(taken) == 4
    assert redis_pipe.after("DELETE FROM t WHERE id = 1") == taken
    # The row no longer reads as it was written, and is known all the same.
    assert redis_pipe.after("ALTER TABLE t ADD age INT DEFAULT 5, DROP points", "DELETE FROM t") == {}


def test_old_columns_leave_a_hash_with_the_next_write(redis_pipe):
    redis_pipe.start({"type": "hash", "key": "user:{id}"})
    held = redis_pipe.after(
        USERS,
        THREE_USERS,
        "ALTER TABLE t DROP points, CHANGE city town TEXT",
        "UPDATE t SET email = 'new' WHERE id = 1",
    )
    assert held["user:1"] == {"id": "1", "email": "new", "town": "Oslo"}


def test_logs_carry_the_events_of_tail(redis_pipe, redis, scene, rowtap, cli):
    redis_pipe.start(
        {"type": "list", "key": "list"},
        {"type": "stream", "key": "stream"},
        {"type": "publish", "key": "news:{table}"},
        {"type": "list", "key": "last", "value": "{id}", "max_length": 2},
        {"type": "stream", "key": "last:{city}", "field": "id", "value": "{id}", "max_length": 2},
    )
    with redis.client.pubsub() as news:
        news.subscribe("news:t")
        messages = news.listen()
        assert next(messages)["type"] == "subscribe"
        scene.restart_log()
        held = redis_pipe.after(
            USERS, THREE_USERS, "UPDATE t SET id = 9 WHERE id = 1", "DELETE FROM t WHERE id = 3", "TRUNCATE t"
        )
        events = cli.run(
            "tail", "--source", scene.url, "--from", scene.start, "--until", "end", "--include", f"{scene.db}.t"
        ).done()
        assert len(events) == 7 and [json.loads(next(messages)["data"]) for _ in events] == events
    assert [json.loads(entry) for entry in held["list"]] == events
    assert held["stream"] == [{"event": entry} for entry in held["list"]]
    assert held["last"] == ["9", "3"] and held["last:Oslo"] == [{"id": "2"}, {"id": "9"}]


def test_a_transaction_larger_than_a_batch(redis_pipe, redis):
    redis_pipe.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    redis_pipe.start({"type": "list", "key": "log"}, {"type": "set", "key": "ids"})
    held = redis_pipe.after("INSERT INTO t SELECT seq FROM seq_1_to_25000")
    assert row_ids(held["log"]) == list(range(1, 25001)) and len(held["ids"]) == 25000


def test_ttl(redis_pipe, redis):
    types = ["string", "hash", "set", "list", "stream"]
    redis_pipe.start(*({"type": kind, "key": kind + ":{id}", "ttl": "1h"} for kind in types), {"key": "lasting:{id}"})
    redis_pipe.after(USERS, THREE_USERS)
    assert all(0 < redis.client.ttl(f"{kind}:1") <= 3600 for kind in types) and redis.client.ttl("lasting:1") == -1


def test_invalidation(redis_pipe, redis):
    redis_pipe.sql(USERS, THREE_USERS, "UPDATE t SET email = 'a:b' WHERE id = 1")
    redis.client.mset(dict.fromkeys(["page:a:b", "page:new", "page:d@e.f", "user:1", "user:2", "user:count"], "cached"))
    redis_pipe.start({"type": "invalidate", "key": "page:{email}"}, {"type": "invalidate", "key": "user:{id}"})
    assert redis_pipe.after("UPDATE t SET email = 'new' WHERE id = 1").keys() == {"page:d@e.f", "user:2", "user:count"}


def test_tables_without_a_primary_key(redis_pipe):
    redis_pipe.sql("CREATE TABLE t (name TEXT, n INT)", "CREATE TABLE bare (n INT)")
    redis_pipe.start({"type": "hash", "key": "n:{name}"})
    held = redis_pipe.after("INSERT INTO t VALUES ('a', 1), ('b', 2), (NULL, 3)", "DELETE FROM t WHERE n = 1")
    assert held == {"n:b": {"name": "b", "n": "2"}}
    redis_pipe.sql("INSERT INTO bare VALUES (1)")
    redis_pipe.wait_for_problem("stopped", "bare has no primary key")


def test_minimal_images_serve_only_rules_that_read_the_primary_key(redis_pipe):
    redis_pipe.sql(USERS, "CREATE TABLE whole LIKE t")
    redis_pipe.start({"type": "set", "key": "ids"}, {"type": "list", "key": "log", "value": "{id}"})
    minimal = "SET binlog_row_image = MINIMAL"
    held = redis_pipe.after(
        minimal, THREE_USERS, "UPDATE t SET city = '' WHERE id = 1", "UPDATE t SET id = 5 WHERE id = 2"
    )
    assert held == {"ids": {"1", "3", "5"}, "log": ["1", "2", "3", "1", "5"]}
    redis_pipe.sql("INSERT INTO whole SELECT * FROM t", minimal, "UPDATE whole SET city = 'Bern'")
    redis_pipe.wait_for_problem("stopped", "binlog_row_image=FULL")


def test_a_score_that_is_no_number_is_refused(redis_pipe):
    redis_pipe.start({"type": "zset", "key": "top", "score": "{city}"})
    redis_pipe.sql(USERS, THREE_USERS)
    redis_pipe.wait_for_problem("stopped", "not a number")
    assert redis_pipe.contents() == {}


def test_a_template_that_names_no_column_stops_the_start(redis_pipe):
    redis_pipe.sql(USERS)
    said = redis_pipe.configure({"key": "user:{emial}"}).refusal()
    assert "rowtap.toml:" in said and "{emial} names no column" in said and "{email}" in said
