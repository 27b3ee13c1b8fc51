"""The debezium format against the real Debezium. Each difference that is let pass here is listed in docs/formats.md."""

import difflib
import json
import re

import every_type
import pytest
from debezium_peer import debezium
from scene import Scene

pytestmark = [pytest.mark.flavors("mysql-8.4", "mysql-9"), pytest.mark.full_only]

# Without these, Debezium shows a column's default for NULL, and the year 50 as 2050.
EXACT = {"enable.time.adjuster": "false", "converter.replace.null.with.default": "false"}
BARE = {"key.converter.schemas.enable": "false", "value.converter.schemas.enable": "false"}
# Debezium's properties, and the flags that mean the same.
SETTINGS = {
    "usual": ({"skipped.operations": "none"}, "--schema-block --truncates true"),
    "texts": (
        {"decimal.handling.mode": "string", "bigint.unsigned.handling.mode": "precise", "include.query": "true"},
        "--schema-block --decimals string --unsigned-as-decimal --with-sql",
    ),
    "doubles": (
        {"decimal.handling.mode": "double", "tombstones.on.delete": "false"},
        "--schema-block --decimals double --tombstones false",
    ),
    "bare": (BARE, ""),
}
LAX = "SET sql_mode = '', time_zone = '+00:00'"


def create_corners(scene, prefix):
    table = f"`{prefix} corners-é`"
    vector = ", v VECTOR(3)" if scene.server.flavor == "mysql-9" else ", v INT"
    scene.sql(
        LAX,
        f"""CREATE TABLE {table} (id DECIMAL(4,1) PRIMARY KEY, label ENUM('a,b','it''s'), none INT DEFAULT -5,
            zero DATE, zero_needed DATE NOT NULL, zero_default DATETIME NOT NULL DEFAULT '2020-01-01',
            zero_twice DATETIME NOT NULL DEFAULT 0, zero_stamp TIMESTAMP(3) NOT NULL DEFAULT 0,
            span TIME(1) DEFAULT '-01:02:03.5', early DATETIME, sum INT NOT NULL DEFAULT (1 + 1),
            derived INT AS (id * 10), hidden INT INVISIBLE {vector})""",
        f"""INSERT INTO {table} (id, label, none, zero, zero_needed, zero_default, span, early, hidden, v) VALUES
            (1.5, 1, NULL, 0, 0, 0, '-838:59:58.5', '1000-01-01 01:02:03', 3, NULL),
            (-2, 0, 1, NULL, '2020-01-01', 0, '100:00:00', '0050-01-01', NULL,
             {"STRING_TO_VECTOR('[1.5,-2,0.1]')" if "VECTOR" in vector else 1})""",
    )


def parsed(record):
    key, value = (record[part] and json.loads(record[part]) for part in ("key", "value"))
    headers = {name: json.loads(text) for name, text in record["headers"].items()}
    return {"key": key, "value": value} | ({"headers": headers} if headers else {})


def payload_of(message):
    return message["value"].get("payload", message["value"])


def as_streamed(row):
    """Debezium spells two types otherwise in a snapshot than in its stream."""
    if row.get("doc") is not None:
        row["doc"] = json.dumps(json.loads(row["doc"]), separators=(",", ":"), ensure_ascii=False)
    for name in {"ts3", "ts6"} & {name for name in row if row[name] is not None}:
        seconds, fraction = re.fullmatch(r"(.{19})\.?(\d*)Z", row[name]).groups()
        row[name] = f"{seconds}.{fraction.ljust(int(name[2]), '0')}Z"


def comparable(message, is_original):
    """Changes the message, and returns it as text in which the order of members and 1 against 1.0 count."""
    if is_original and message["key"] and "schema" in message["key"]:
        for field in message["key"]["schema"]["fields"]:
            field.pop("default", None)  # a new default would move the row to another partition
    if message["value"] is not None:
        payload = payload_of(message)
        source = payload["source"]
        assert payload["ts_ms"] == payload["ts_us"] // 1000 == payload["ts_ns"] // 1_000_000 >= source["ts_ms"]
        payload.update(ts_ms=0, ts_us=0, ts_ns=0)
        source.update(version="")
        if is_original:  # the default, which EXACT keeps the converter from filling in
            source.update(snapshot=source["snapshot"] or "false")
        if payload["op"] == "r":
            source.update(ts_ms=0, ts_us=0, ts_ns=0)
            if is_original:
                source.update(snapshot="true", file="", pos=0)
                as_streamed(payload["after"])
        if payload["op"] == "t":
            source.update(ts_us=source["ts_us"] // 1000 * 1000, ts_ns=source["ts_ns"] // 10**6 * 10**6)
            if is_original:
                source.update(row=0)
                for image in message["value"]["schema"]["fields"][:2]:
                    image.update(fields=[])
    return json.dumps(message, indent=0).split("\n")


def test_messages_equal_those_of_debezium(start_server, cli, tmp_path):
    scene = Scene(start_server("--binlog-rows-query-log-events=ON"))
    every_type.create(scene, "copied")
    create_corners(scene, "copied")
    scene.restart_log()

    def flags(name):
        return ["--include", scene.db, "--format", "debezium", "--with-keys", "--server-name", name]

    ours = {}
    for name, (_, more) in SETTINGS.items():
        words = more.replace("--with-sql", "").split()
        ours[name] = cli.run("snapshot", "--source", scene.url, *flags(name), *words).done()
    shared = EXACT | {"header.converter.schemas.enable": "false", "extended.headers.enabled": "false"}
    with debezium(scene, tmp_path, {name: shared | more for name, (more, _) in SETTINGS.items()}) as original:
        for name in SETTINGS:
            original.records_up_to(name, r"\"last\",\"db\"")
        every_type.change(scene, "copied")
        every_type.create(scene, "logged")
        create_corners(scene, "logged")
        scene.sql("UPDATE `logged corners-é` SET id = id + 1", "TRUNCATE logged_heap")
        scene.sql("ALTER TABLE logged_pairs ADD more DATE FIRST", "INSERT INTO logged_pairs VALUES (NULL, 9, 'End', 9)")
        theirs = {name: list(map(parsed, original.records_up_to(name, r"\"End\""))) for name in SETTINGS}

    differences = {}
    for name, (_, more) in SETTINGS.items():
        streamed = cli.tail(scene.url, scene.start, *flags(name), *more.split()).done()
        # A tombstone without a key deletes nothing.
        expected = [message for message in theirs[name] if message["key"] or message["value"]]
        assert {payload_of(message)["op"] for message in expected if message["value"]} >= set("rcud")
        assert sum("headers" in message for message in expected) >= 10
        assert len(ours[name] + streamed) == len(expected) > 80
        for number, (mine, real) in enumerate(zip(ours[name] + streamed, expected)):
            if lines := list(difflib.unified_diff(comparable(real, True), comparable(mine, False), n=1))[3:]:
                differences.setdefault(" ".join(line[:100] for line in lines), f"{name} {number}")
    assert not differences, "\n".join(f"{where}: {lines}" for lines, where in differences.items())
