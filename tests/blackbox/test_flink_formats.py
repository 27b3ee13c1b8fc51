"""Flink's own deserializers read the three peers' formats, and what they make of them ends equal to SELECT."""

import base64
import json
import struct
import subprocess
from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal

import every_type
import pytest
from case_file import NOT_DATA
from format_tools import flink_readers
from truth import BYTES, INTEGERS, from_event, read_tables

from cli import PATIENCE_SECONDS

pytestmark = pytest.mark.flavors("mysql-8.4")

# The flags that Flink needs, by its reader.
READERS = {
    "canal": "--format canal-json --ddl false --truncates false",
    "debezium": "--format debezium --decimals string",
    "debezium-schema": "--format debezium --decimals string --schema-block",
    "maxwell": "--format maxwell --bootstrap false",
}
SHAPES = ("point", "geometry", "linestring")
EPOCH = datetime(1970, 1, 1)


class Column:
    """How one reader takes a column: its Flink type, and the way back to a value of docs/events.md."""

    def __init__(self, scene, name, kind, declared, reader):
        self.scene, self.name, self.kind, self.declared = scene, name, kind, declared
        digits = declared.partition("(")[2].rstrip(")").split(",")[-1]
        self.scale = int(digits) if digits.isdigit() else 0
        self.flink_type, self.convert = getattr(self, reader.partition("-")[0])() or self.usual()

    def clock(self, text):
        seconds, _, fraction = text.rstrip("Z").partition(".")
        assert not fraction[self.scale :].strip("0")
        return seconds + (f".{fraction.ljust(6, '0')[: self.scale]}" if self.scale else "")

    def stamp(self, text):
        return self.clock(text).replace(" ", "T") + "Z"

    def usual(self):
        if self.kind in INTEGERS:
            return ("DECIMAL(20, 0)" if self.name in ("big_u", "bit64") else "BIGINT"), int
        if self.kind in ("float", "double"):
            return self.kind, float
        if self.kind == "decimal":  # Flink's have 38 digits at most
            return "STRING" if self.name == "widest" else self.declared, lambda v: f"{Decimal(v):.{self.scale}f}"
        if self.kind in ("datetime", "timestamp"):
            return f"TIMESTAMP({self.scale})", self.clock if self.kind == "datetime" else self.stamp
        if self.kind == "date" or self.declared == "time":
            return self.kind, str
        return "BYTES" if self.kind in BYTES else "STRING", str

    def canal(self):
        labels = self.declared.partition("('")[2][:-2].split("','")
        if self.kind == "enum":
            return "INT", lambda index: labels[index - 1]
        if self.kind == "set":
            return "BIGINT", lambda bits: ",".join(label for n, label in enumerate(labels) if bits >> n & 1)
        if self.kind in BYTES:
            size = self.scale if self.kind == "binary" else 0
            return "STRING", lambda text: base64.b64encode(text.encode("latin1").ljust(size, b"\0")).decode()
        return None

    def debezium(self):
        def since_epoch(count):
            time = EPOCH + timedelta(microseconds=count * (1000 if self.kind == "datetime" and self.scale <= 3 else 1))
            return self.clock(time.isoformat(" ", "microseconds"))

        def geometry(parts):
            return base64.b64encode(struct.pack("<I", parts["srid"] or 0) + base64.b64decode(parts["wkb"])).decode()

        if self.declared == "bit(1)":
            return "BOOLEAN", int
        if self.kind in SHAPES:
            return "ROW<wkb BYTES, srid INT>", geometry
        return {
            "bit": ("BYTES", lambda text: int.from_bytes(base64.b64decode(text), "little")),
            "date": ("INT", lambda days: (date(1970, 1, 1) + timedelta(days)).isoformat()),
            "time": ("BIGINT", lambda count: since_epoch(count)[11:]),
            "datetime": ("BIGINT", since_epoch),
            "timestamp": (f"TIMESTAMP({self.scale}) WITH LOCAL TIME ZONE", self.stamp),
        }.get(self.kind)

    def maxwell(self):
        def geometry(text):
            return base64.b64encode(self.scene.sql(f"SELECT ST_GeomFromText('{text}')")[0][0]).decode()

        if self.kind in SHAPES:
            return "STRING", geometry
        if self.kind == "json":  # Flink unwraps a document that is a string
            return "STRING", lambda text: text if text[0] in "[{" else json.dumps(text)
        return ("ARRAY<STRING>", ",".join) if self.kind == "set" else None

    def read(self, value):
        return from_event(None if value is None else self.convert(value), self.kind)


def as_maxwell_can(value, kind):
    """It has no SRID, and no way to tell JSON's null from SQL's."""
    if kind in SHAPES and value is not None:
        return bytes(4) + value[4:]
    return None if value == ("literal", None, None) else value


def lines_of(cli, *arguments):
    return subprocess.run(cli.command(*arguments), capture_output=True, check=True, timeout=PATIENCE_SECONDS).stdout


def read_with_flink(folder, jobs):
    """Each job is a reader, a row type and lines. Returns the kinds and rows of each."""
    arguments = []
    for number, (reader, row_type, lines) in enumerate(jobs):
        (folder / str(number)).write_bytes(lines)
        arguments += [reader, row_type, folder / str(number)]
    subprocess.run([*flink_readers(), *arguments], check=True, timeout=PATIENCE_SECONDS)
    outputs = [(folder / f"{number}.out").read_bytes().splitlines() for number in range(len(jobs))]
    return [[json.loads(line, parse_float=Decimal) for line in output] for output in outputs]


def selected_tables(scene):
    with scene.server.connect(init_command="SET time_zone = '+00:00'") as connection:
        return {name: table for (db, name), table in read_tables(connection, NOT_DATA).items() if db == scene.db}


def test_flink_follows_a_snapshot_and_every_operation(scene, cli, tmp_path):
    every_type.create(scene, "t")
    scene.sql("UPDATE t_types SET big_u = 18446744073709551615 WHERE id = 4")
    scene.restart_log()
    copied = selected_tables(scene)
    source = ["--source", scene.url, "--include", scene.db]
    copies = {reader: lines_of(cli, "snapshot", *source, *flags.split()) for reader, flags in READERS.items()}
    every_type.change(scene, "t")
    scene.sql("CREATE TABLE other (id INT)", "ALTER TABLE other ADD n INT", "TRUNCATE other", "DROP TABLE other")
    changed = selected_tables(scene)

    jobs, plans = [], []
    for reader, flags in READERS.items():
        stream = lines_of(cli, "tail", *source, "--from", scene.start, "--until", "end", *flags.split())
        for name, table in changed.items():
            columns = [Column(scene, column, table.types[column], kind, reader) for column, kind, _ in table.definition]
            row_type = f"ROW<{', '.join(f'`{column.name}` {column.flink_type}' for column in columns)}>"
            others = [f'"table":"{other}"'.encode() for other in changed if other != name]
            for lines, tables in ((copies[reader], copied), (copies[reader] + stream, changed)):
                own = [line for line in lines.splitlines(True) if not any(other in line for other in others)]
                jobs.append((reader, row_type, b"".join(own)))
                plans.append((reader, columns, tables[name]))

    for (reader, columns, table), changes in zip(plans, read_with_flink(tmp_path, jobs), strict=True):
        rows = Counter()
        for kind, fields in changes:
            assert kind != "rejected", (reader, fields)
            row = tuple(column.read(fields[column.name]) for column in columns)
            rows[row] += 1 if kind[0] == "+" else -1
            assert rows[row] >= 0, (reader, kind, fields)
        expected = table.rows
        if reader == "maxwell":
            expected = Counter(tuple(map(as_maxwell_can, row, table.types.values())) for row in expected.elements())
        assert sorted((+rows).elements(), key=lambda row: row[0]) == sorted(expected.elements(), key=lambda row: row[0])


def test_flink_rejects_what_the_switches_leave_out(scene, cli, tmp_path):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 1)")
    source = ["--source", scene.url, "--include", f"{scene.db}.t"]
    bootstrap = lines_of(cli, "snapshot", *source, "--format", "maxwell")
    scene.sql("ALTER TABLE t ADD m INT", "TRUNCATE t")
    tail = ["tail", *source, "--from", scene.start, "--until", "end", "--format"]
    lines = {
        "maxwell": bootstrap,
        "canal": lines_of(cli, *tail, "canal-json"),
        "debezium": lines_of(cli, *tail, "debezium", "--truncates", "true"),
    }
    outputs = read_with_flink(tmp_path, [(reader, "ROW<id INT, n INT>", text) for reader, text in lines.items()])
    rejected = [[row.get("type", row.get("op")) for kind, row in output if kind == "rejected"] for output in outputs]
    assert rejected == [["bootstrap-insert"], ["QUERY", "ALTER", "TRUNCATE"], ["t"]]
