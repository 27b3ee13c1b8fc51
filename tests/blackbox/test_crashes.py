"""Kills rowtap, Redis and the server under a write load with DDL. ROWTAP_SEED chooses another run."""

import json
import os
import random
import threading
import time
from contextlib import suppress

import pymysql
import pytest
from ledger import Ledger, assert_history
from redis_servers import Redis
from scene import Scene

from cli import row_events
from service import file_sink, read_lines

SEED = int(os.environ.get("ROWTAP_SEED", "1"))


class Churn(threading.Thread):
    """Changes rows, keys and columns of `item`. A column `c…` holds its own number, so it can't pass for another."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(daemon=True)
        self.scene = scene
        self.done = threading.Event()
        self.statements = 0
        scene.sql(
            "CREATE TABLE item (id INT PRIMARY KEY, n INT, c0 INT DEFAULT 0)",
            "CREATE TABLE big (id INT PRIMARY KEY, n INT)",
        )
        # More than fits into one batch.
        scene.sql("SET sql_log_bin = 0", "INSERT INTO big VALUES " + ",".join(f"({n}, 0)" for n in range(25_000)))

    def _statement(self, chance: random.Random) -> str:
        key, other, column = chance.randrange(200), chance.randrange(200), chance.randrange(1, 6)
        choices = {
            f"REPLACE INTO item (id, n) VALUES ({key}, {other})": 100,
            f"UPDATE item SET n = NULLIF(IFNULL(n, 0) + 1, 7) WHERE id % 20 = {key % 20}": 40,
            f"UPDATE IGNORE item SET id = {other} WHERE id = {key}": 40,
            f"DELETE FROM item WHERE id = {key}": 40,
            f"ALTER TABLE item ADD c{column} INT DEFAULT {column} FIRST": 5,
            f"ALTER TABLE item DROP c{column}": 5,
            f"ALTER TABLE item MODIFY c{column} INT DEFAULT {column} AFTER id": 5,
            "TRUNCATE item": 1,
            "UPDATE big SET n = n + 1": 0.3,
        }
        return chance.choices(list(choices), list(choices.values()))[0]

    def run(self) -> None:
        chance = random.Random(SEED)
        while not self.done.wait(0.02):
            with suppress(pymysql.MySQLError):  # the server is down, or the column is or isn't there
                self.scene.sql(self._statement(chance))
                self.statements += 1


def pipes(db: str, redis: Redis) -> str:
    return f"""
[pipe.file]
include = ["{db}.*"]
{file_sink("file")}

[pipe.cache]
include = ["{db}.*"]
sink = "{redis.url}"
[[pipe.cache.rule]]
type = "list"
key = "log"
[[pipe.cache.rule]]
table = "{db}.item"
key = "item:{{id}}"
value = "n={{n}}"
[[pipe.cache.rule]]
table = ["{db}.entry", "{db}.counter"]
type = "hash"
key = "{{table}}:{{pk}}"
"""


def expected_keys(scene: Scene) -> dict:
    keys = {f"item:{row['id']}": f"n={'' if row['n'] is None else row['n']}" for row in scene.select("item")}
    for table, key in [("entry", "entry:{id}:{line}"), ("counter", "counter:{id}")]:
        keys |= {key.format(**row): {name: str(value) for name, value in row.items()} for row in scene.select(table)}
    return keys


def assert_replays_to_select(events: list, scene: Scene, table: str, rows: dict) -> None:
    """Each change must find the row as the one before left it, so a lost or repeated one shows."""
    for event in events:
        if event.get("table") != table:
            continue
        if event["op"] == "truncate":
            rows.clear()
        for image in (event.get("before"), event.get("after")):
            assert all(value == int(name[1:]) for name, value in (image or {}).items() if name[0] == "c"), event
        if before := event.get("before"):
            assert rows.pop(before["id"]) == before["n"], event
        if after := event.get("after"):
            assert after["id"] not in rows, event
            rows[after["id"]] = after["n"]
    assert rows == {row["id"]: row["n"] for row in scene.select(table)}


@pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")
def test_every_change_takes_effect_once(start_server, flavor, service, full):
    scene = Scene(start_server(gtid=flavor != "mysql-5.7"))
    ledger, churn, chance = Ledger(scene.server, scene.db, most_rows=5), Churn(scene), random.Random(SEED)
    kills = 200 if full else 12
    with Redis() as redis:
        # Small segments, so that kills also hit their turnover.
        service.configure(scene.url, pipes(scene.db, redis), 'relay_keep_size = "512KiB"').start()
        churn.start()
        with ledger.load():
            for kill in range(1, kills + 1):
                if kill % 10 == 3:
                    scene.sql("UPDATE big SET n = n + 1")
                time.sleep(chance.uniform(0, 0.8))
                if kill % 10 == 5:
                    redis.restart()
                    time.sleep(chance.uniform(0, 0.3))
                if kill % 25 == 8:
                    scene.server.stop()
                    scene.server.start()
                    time.sleep(chance.uniform(0, 0.5))
                assert service.process.poll() is None, service.log[-3000:]
                service.kill()
                service.launch()
        churn.done.set()
        churn.join()
        scene.sql("CREATE TABLE the_end (id INT)")
        path = service.home / "file.jsonl"

        def has_ended() -> bool:
            with path.open("rb") as file:
                file.seek(max(path.stat().st_size - 500, 0))
                return b"the_end" in file.read() and "the_end" in (redis.client.lindex("log", -1) or "")

        service.wait_until(has_ended, "the last statement")
        service.stop()
        held = redis.contents()

    events = read_lines(path)
    assert [json.loads(entry) for entry in held.pop("log")] == events
    assert held == expected_keys(scene)
    assert_history([event for event in events if event.get("table") in ("entry", "counter")], ledger.history())
    assert_replays_to_select(events, scene, "item", {})
    assert_replays_to_select(events, scene, "big", dict.fromkeys(range(25_000), 0))
    assert len({(event["tx"], event["seq"]) for event in events}) == len(events)
    assert churn.statements > kills and "Z error:" not in service.log
    print(f"{kills} kills, {len(row_events(events))} row changes, {len(events) - len(row_events(events))} statements")
