"""The canal-json format against Canal's own server and its own code for flat messages."""

import json
import subprocess

import every_type
import pytest
from canal_tools import OriginalServer
from format_tools import flat_messages

from cli import PATIENCE_SECONDS

pytestmark = pytest.mark.flavors("mysql-8.4")

ZONE = "America/St_Johns"
# Canal decodes all text as UTF-8.
MISREAD = ("latin", "chinese")


def single_rows(message):
    """Canal's `old` also has what earlier rows of the message changed, and its `sqlType` is that of the last row."""
    for index, row in enumerate(message["data"] or [None]):
        if row is None:
            yield message
            continue
        old = message["old"] and [{name: was for name, was in message["old"][index].items() if was != row[name]}]
        types = message["sqlType"] if index == len(message["data"]) - 1 else None
        yield message | {"data": [row], "old": old, "sqlType": types}


def comparable(message, real):
    # Canal gives the second in which the statement began, and rowtap that of the commit.
    assert message["es"] % 1000 == 0 and real["es"] <= message["es"] <= message["ts"]
    for row in (message["data"] or []) + (message["old"] or []):
        for name in MISREAD:
            row.pop(name, None)
    types = real["sqlType"] and message["sqlType"]
    return json.dumps(message | {"es": 0, "ts": 0, "id": 0, "sqlType": types}, indent=0).split("\n")


def test_messages_equal_those_of_canal(scene, cli):
    every_type.create(scene, "t")
    every_type.change(scene, "t")
    scene.sql(
        "UPDATE t_types SET big_u = 18446744073709551615 WHERE id = 103",
        "CREATE TABLE other (id INT)",
        "ALTER TABLE other ADD n INT",
        "CREATE INDEX by_n ON other (n)",
        "DROP INDEX by_n ON other",
        "TRUNCATE other",
        "RENAME TABLE other TO another",
        "DROP TABLE another",
        "CREATE TABLE done (id INT)",
    )
    with OriginalServer(scene.server, scene.first, zone=ZONE) as original:
        command = [*flat_messages(), str(original.port), "done"]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=PATIENCE_SECONDS).stdout
    expected = [row for line in output.splitlines() for row in single_rows(json.loads(line))]

    ours = cli.tail(scene.url, scene.start, "--format", "canal-json", "--time-zone", ZONE).done_quietly()
    assert [message["type"] for message in ours] == [message["type"] for message in expected]
    assert len({message["type"] for message in expected}) == 11
    assert [message["id"] for message in ours] == sorted(message["id"] for message in ours) and ours[0]["id"] == 1
    for mine, real in zip(ours, expected):
        assert comparable(mine, real) == comparable(real, real)
