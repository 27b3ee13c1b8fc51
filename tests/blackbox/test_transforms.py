"""A pipe's conditions, hidden columns and merged tables, seen through the file sink."""

import hashlib
import hmac
import random
import re

import pytest
from servers import PASSWORD

pytestmark = pytest.mark.flavors("mariadb")


def configure(service, scene, blocks, keys=""):
    """`DB` stands for the scene's database."""
    pipe = f'[pipe.out]\ninclude = "DB"\nsink = "file:out.jsonl"\n{keys}\n{blocks}'
    return service.configure(scene.url, pipe.replace("DB", scene.db))


def delivered(service, scene):
    """All that has been committed so far."""
    scene.sql("CREATE TABLE IF NOT EXISTS mark (id SERIAL)", "INSERT INTO mark VALUES ()")
    [(marks,)] = scene.sql("SELECT COUNT(*) FROM mark")

    def events():
        return service.wait_for_lines(service.home / "out.jsonl", 1)

    service.wait_until(lambda: sum(e["op"] == "insert" and e["table"] == "mark" for e in events()) == marks, "the mark")
    return [event for event in events() if event.get("table") != "mark"]


def test_the_sink_holds_what_select_shows(service, scene):
    where = "score BETWEEN 2.5 AND 7 AND state <> 'gone'"
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, score DECIMAL(3,1), state ENUM('new','gone'), mail TEXT, pin INT)")
    blocks = f"""
        [[pipe.out.table]]
        match = "DB.t"
        where = "{where}"
        drop = ["PIN", "state"]
        hash = ["id", "mail"]
        hash_key = "${{HASH_KEY}}"
        mask = {{ score = "?" }}
        rename = {{ mail = "who" }}"""
    configure(service, scene, blocks).start(HASH_KEY="k")
    chance = random.Random(1)
    statements = []
    for number in range(300):
        score, key = chance.choice(["NULL", *range(10)]), chance.randrange(30)
        choices = [
            f"REPLACE INTO t VALUES ({key}, {score}, 'new', {chance.choice(['NULL', repr(f'é{number}')])}, 1)",
            f"UPDATE t SET score = {score} WHERE id % 7 = {key % 7}",
            f"UPDATE IGNORE t SET id = {chance.randrange(30)}, state = {chance.choice([1, 2])} WHERE id = {key}",
            f"DELETE FROM t WHERE id = {key}",
        ]
        statements += chance.choices(choices, [5, 2, 2, 1])
    scene.sql(*statements)

    events = delivered(service, scene)
    rows = {}
    for event in events:
        if "before" in event:
            assert rows.pop(event["before"]["id"]) == event["before"]
        if "after" in event:
            assert event["after"]["id"] not in rows
            rows[event["after"]["id"]] = event["after"]

    def hashed(value):
        return None if value is None else hmac.new(b"k", str(value).encode(), hashlib.sha256).hexdigest()

    selected = scene.sql(f"SELECT id, mail FROM t WHERE {where}")
    assert rows and rows == {
        hashed(key): {"id": hashed(key), "score": "?", "who": hashed(mail)} for key, mail in selected
    }
    assert {event["op"] for event in events} == {"insert", "update", "delete"}
    assert len({event["tx"] for event in events}) == sum("last" in event for event in events)


def test_a_hidden_column_that_is_renamed_stops_the_pipe_until_both_names_are_hidden(service, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, ssn TEXT)")
    block = '[[pipe.out.table]]\nmatch = "DB.t"\n'
    configure(service, scene, block + 'drop = "ssn"', 'exclude_operations = "ddl"').start()
    scene.sql(
        "INSERT INTO t VALUES (1, 'secret')",
        "ALTER TABLE t CHANGE ssn old TEXT, ADD ssn TEXT",
        "INSERT INTO t VALUES (2, 'secret', 'secret')",
    )
    assert "renames the hidden column `ssn`" in service.wait_for_state("out", "stopped")
    service.command("pipe", "skip", "out", status=2)
    configure(service, scene, block + 'drop = ["ssn", "old"]\noptional = "old"', 'exclude_operations = "ddl"').reload()
    assert [event["after"] for event in delivered(service, scene)] == [{"id": 1}, {"id": 2}]
    assert "secret" not in service.log


def test_a_block_that_would_hide_nothing_is_refused_unless_it_is_optional(service, scene):
    scene.sql("CREATE TABLE users (id INT PRIMARY KEY, ssn TEXT)")
    block = '[[pipe.out.table]]\nmatch = "DB.user"\ndrop = "ssn"\n'
    assert "would hide nothing" in configure(service, scene, block).refusal()
    configure(service, scene, block + "optional = true", 'exclude_operations = "ddl"').start()
    scene.sql("CREATE TABLE user LIKE users", "INSERT INTO user VALUES (1, 'secret')")
    assert [event["after"] for event in delivered(service, scene)] == [{"id": 1}]


def test_skipping_the_loss_of_a_shard_spares_the_statements_other_tables(service, scene):
    scene.sql("CREATE TABLE t_1 (id INT PRIMARY KEY)", "CREATE TABLE other LIKE t_1")
    configure(service, scene, '[[pipe.out.table]]\nmatch = "DB.t_*"\nas = "all.t"').start()
    scene.sql("DROP TABLE t_1, other")
    service.wait_for_state("out", "stopped")
    service.command("pipe", "skip", "out")
    assert [(event["op"], event["table"]) for event in delivered(service, scene)] == [("ddl", "other")]


def test_a_partial_row_image_is_named(service, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)", "INSERT INTO t VALUES (1, 1, 1)")
    configure(service, scene, '[[pipe.out.table]]\nmatch = "DB.t"\nwhere = "a = 1"').start()
    scene.sql("SET binlog_row_image = MINIMAL", "UPDATE t SET b = 2")
    assert "binlog_row_image=FULL" in service.wait_for_state("out", "stopped")


def test_shards_come_under_one_name_and_the_loss_of_one_stops_the_pipe(service, scene):
    scene.sql("CREATE TABLE t_1 (id INT PRIMARY KEY)", "CREATE TABLE t_2 LIKE t_1")
    configure(service, scene, '[[pipe.out.table]]\nmatch = "DB.t_*"\nas = "all.t"\nshard_column = "shard"').start()
    scene.sql(
        "INSERT INTO t_1 VALUES (1)", "ALTER TABLE t_2 ADD v INT", "TRUNCATE t_1", "INSERT INTO t_2 VALUES (1, 2)"
    )
    assert f"{scene.db}.t_1 was truncated" in service.wait_for_state("out", "stopped")
    service.command("pipe", "skip", "out")
    assert [(e["op"], e["db"], e["table"], e.get("pk"), e.get("after")) for e in delivered(service, scene)] == [
        ("insert", "all", "t", ["shard", "id"], {"id": 1, "shard": f"{scene.db}.t_1"}),
        ("ddl", "all", "t", None, None),
        ("insert", "all", "t", ["shard", "id"], {"id": 1, "v": 2, "shard": f"{scene.db}.t_2"}),
    ]


def test_a_file_from_windows_with_an_awkward_password_in_a_variable(service, scene):
    password = "p@ss:/#?=%41 w"
    scene.sql(f"CREATE USER {scene.db}@'127.0.0.1' IDENTIFIED BY '{password}'")
    try:
        scene.sql(f"GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {scene.db}@'127.0.0.1'")
        configure(service, scene, "")
        text = re.sub(f"//\\w+:{PASSWORD}@", f"//{scene.db}:${{CDC_PASSWORD}}@", service.config.read_text())
        service.config.write_text(text, encoding="utf-8-sig", newline="\r\n")
        assert "rowtap.toml:6: source.db.url: the environment variable CDC_PASSWORD is not set" in service.refusal()
        assert not service.data.exists()
        service.start(CDC_PASSWORD=password)
        scene.sql("CREATE TABLE t (id INT)")
        assert [event["table"] for event in delivered(service, scene)] == ["t"]
        assert password not in service.log + service.command("status")
    finally:
        service.kill()
        scene.sql(f"DROP USER {scene.db}@'127.0.0.1'")
