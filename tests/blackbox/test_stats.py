"""`rowtap stats`, against what the server says it did and logged."""

import json
import time
from datetime import UTC, datetime
from typing import Any

import pytest
from scene import Scene
from sql_scripts import printed

from cli import Cli

pytestmark = pytest.mark.short_flavors("mysql-5.7", "mysql-8.4", "mariadb")

# A row image is a byte of null bits, then the cells: 4 bytes for an INT, and a text behind its length.
WIDE_BYTES = 1 + 4 + 4 + (2 + 1000)
NARROW_BYTES = 1 + 4


def stats(cli: Cli, *arguments: object) -> dict[str, Any]:
    return json.loads(printed(cli, "stats", "--json", *arguments)[0])


def work(scene: Scene, *settings: str) -> None:
    scene.sql(
        *settings,
        "CREATE TABLE wide (id INT PRIMARY KEY, n INT, body TEXT)",
        "CREATE TABLE narrow (id INT)",
        "INSERT INTO wide VALUES " + ",".join(f"({n}, 0, REPEAT('b', 1000))" for n in range(20)),
        "UPDATE wide SET n = 1 WHERE id < 15",
        "BEGIN",
        "INSERT INTO narrow VALUES (1), (2), (3)",
        "DELETE FROM wide WHERE id < 2",
        "COMMIT",
        "XA START 'never'",
        "INSERT INTO narrow VALUES (4)",
        "XA END 'never'",
        "XA PREPARE 'never'",
        "XA ROLLBACK 'never'",
    )


def expected_tables(scene: Scene) -> list[dict[str, Any]]:
    return [
        {"db": scene.db, "table": "wide", "inserts": 20, "updates": 15, "deletes": 2, "bytes": 52 * WIDE_BYTES},
        {"db": scene.db, "table": "narrow", "inserts": 3, "updates": 0, "deletes": 0, "bytes": 3 * NARROW_BYTES},
    ]


def test_counts_sizes_and_positions(cli: Cli, scene: Scene) -> None:
    work(scene)
    scene.sql("DROP TABLE wide, narrow")
    insert, update, *_ = scene.row_transactions()
    files = scene.files()
    found = stats(cli, *files, "--top", 2)
    assert found["tables"] == expected_tables(scene)
    assert [found[key] for key in ("transactions", "inserts", "updates", "deletes", "ddl_count")] == [7, 23, 15, 2, 4]
    assert [(size["pos"], size["tx"], size["log_bytes"], size["bytes"]) for size in found["largest"]] == [
        (update.pos, update.name, update.end - update.start, 30 * WIDE_BYTES),
        (insert.pos, insert.name, insert.end - insert.start, 20 * WIDE_BYTES),
    ]
    assert [(column["column"], column["bytes"]) for column in found["unchanged_columns"]] == [
        ("body", 30 * 1002),
        ("id", 30 * 4),
    ]
    assert [ddl["sql"].split()[0] for ddl in found["ddl"]] == ["CREATE"] * 3 + ["DROP"]
    assert sum(bucket["changes"] for bucket in found["timeline"]) == 40
    assert stats(cli, "--source", scene.url, "--from", scene.start, "--top", 2) == found
    assert stats(cli, *files, "--exclude", "*.wide")["tables"] == expected_tables(scene)[1:]
    assert stats(cli, *files, "--include", "nothing")["transactions"] == 0

    lines = [line.split() for line in printed(cli, "stats", *files)[0].splitlines()]
    assert ["20", "15", "2", "51.3KiB", "100.0%", f"{scene.db}.wide"] in lines
    assert ["29.4KiB", "57.2%", f"{scene.db}.wide.body"] in lines
    assert any(line[-2:] == [update.pos, update.name] for line in lines) and any("#" * 40 in line for line in lines)


@pytest.mark.flavors("mysql-8.0", "mysql-8.4", "mysql-9", "mariadb")
def test_compressed_transactions_count_as_plain_ones(cli: Cli, scene: Scene, flavor: str) -> None:
    switch = "GLOBAL log_bin_compress" if flavor == "mariadb" else "binlog_transaction_compression"
    try:
        work(scene, f"SET {switch} = ON")
    finally:
        scene.sql(f"SET {switch} = OFF")
    found = stats(cli, *scene.files())
    assert found["tables"] == expected_tables(scene)
    assert found["largest"][0]["log_bytes"] < found["largest"][0]["bytes"] / 5


@pytest.mark.flavors("mysql-5.7", "mariadb")
def test_the_longest_transactions_and_the_timeline(cli: Cli, scene: Scene) -> None:
    scene.sql("CREATE TABLE t (id INT)")
    scene.restart_log()
    start = int(time.time()) // 3600 * 3600 - 7200  # these servers take every time from the session's clock
    for began, seconds in ((0, 5), (100, 90), (1200, 30)):
        times = [f"SET timestamp = {start + began + passed}" for passed in (0, seconds)]
        scene.sql(times[0], "BEGIN", "INSERT INTO t VALUES (1), (2)", times[1], "COMMIT")
    short, long, middle = scene.row_transactions()
    found = stats(cli, *scene.files())
    assert [(size["pos"], size["seconds"]) for size in found["longest"]] == [
        (long.pos, 90),
        (middle.pos, 30),
        (short.pos, 5),
    ]
    assert found["bucket_seconds"] == 60
    assert found["timeline"][0]["ts"] == datetime.fromtimestamp(start, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    assert [bucket["changes"] for bucket in found["timeline"]] == [2, 0, 0, 2, *[0] * 16, 2]
