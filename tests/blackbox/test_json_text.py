"""Seeded random JSON documents and partial updates: `rowtap decode` must give SELECT's text, byte for byte."""

import json
import math
import random
import re
import struct
import subprocess

import pytest

pytestmark = pytest.mark.flavors("mysql-5.7", "mysql-8.0", "mysql-8.4", "mysql-9")

CHARACTERS = "abcXYZ019 _$.[]*'\"\\/\n\t\b\x00\x1f\x7féß雪\u2028🐙"
KEYS = ["", "a", "b", "z", "aa", "ab", "é", "last", "0", "$", "a b", "a.b", 'q"', "\\", "\\u0041", "\n\x01", "雪", "🐙"]
PARTIAL_UPDATE_ROWS_EVENT = 39


class Generator:
    """Makes SQL expressions."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    @staticmethod
    def quoted(text):
        return f"CONVERT(x'{text.encode().hex()}' USING utf8mb4)"

    def digits(self, most):
        return "".join(self.random.choices("0001234567899", k=self.random.randint(1, most)))

    def string(self):
        length = self.random.choice([0, 1, 3, 7, 8, 9, 16, 17, 40, 130])
        return self.quoted("".join(self.random.choices(self.random.choice([CHARACTERS, "abcdef "]), k=length)))

    def integer(self):
        number = 2 ** self.random.choice([0, 7, 15, 16, 31, 32, 53, 62, 63]) - self.random.randint(0, 1)
        return self.random.choice([str(number), str(-number), f"CAST({number} AS UNSIGNED)"])

    def double(self):
        number = self.random.choice(
            [
                struct.unpack("<d", self.random.randbytes(8))[0],
                float(f"{self.digits(17)}e{self.random.randint(-35, 20)}"),
                -self.random.random() * 10.0 ** self.random.randint(-18, 18),
                2.0 ** self.random.randint(-1074, 1023),
            ]
        )
        return f"{number if math.isfinite(number) else -0.0:.17e}"

    def decimal(self):
        some, other = f"{self.random.choice('+-')}{self.digits(30)}.{self.digits(30)}", f"0.{self.digits(9)}1"
        return self.random.choice(
            [
                some,
                f"{some} * {other}",
                f"{some} % {other}",
                f"-{other} / 7000",
                f"-{other} * 0",
                f"ROUND(-{other})",
                f"TRUNCATE(-{other}, 1)",
                f"CAST({other} AS DECIMAL(65,30))",
            ]
        )

    def temporal(self):
        pick = self.random.randint
        date = f"{pick(1, 9999):04}-{pick(1, 12):02}-{pick(1, 28):02}"
        rest = f"{pick(0, 59):02}:{pick(0, 59):02}.{self.digits(6)}"
        return self.random.choice(
            [
                f"DATE '{date}'",
                f"TIMESTAMP '{date} {pick(0, 23):02}:{rest}'",
                f"TIME '{self.random.choice(['', '-'])}{pick(0, 837)}:{rest}'",
            ]
        )

    def binary(self):
        return f"x'{self.random.randbytes(self.random.choice([0, 1, 2, 3, 56, 57, 58, 114, 200])).hex()}'"

    def literal(self):
        return self.random.choice(["TRUE", "FALSE", "NULL"])

    def value(self, depth):
        if depth > 0 and self.random.random() < 0.5:
            return self.container(depth)
        kinds = [self.string, self.integer, self.double, self.decimal, self.temporal, self.binary, self.literal]
        return self.random.choice(kinds)()

    def container(self, depth):
        keys = self.random.sample(KEYS, self.random.randint(0, 5))
        if self.random.random() < 0.5:
            return f"JSON_ARRAY({', '.join(self.value(depth - 1) for _ in keys)})"
        return f"JSON_OBJECT({', '.join(f'{self.quoted(key)}, {self.value(depth - 1)}' for key in keys)})"

    def padded_document(self):
        """Long enough for edits to be worth logging, and now and then for the large form of object."""
        members = ", ".join(f"{self.quoted(key)}, {self.value(3)}" for key in self.random.sample(KEYS, 6))
        return f"JSON_OBJECT({members}, 'padding', REPEAT('p', {self.random.choice([2000] * 9 + [66000])}))"

    def path(self, node):
        """Mostly to something in `node`, but also to new keys, beyond the ends of arrays, and into scalars."""
        path = "$"
        while path == "$" or self.random.random() < (0.8 if isinstance(node, dict | list) else 0.1):
            if isinstance(node, dict):
                present = [key for key in node if key != "padding"]
                key = self.random.choice(present if present and self.random.random() < 0.8 else KEYS)
                path, node = f"{path}.{json.dumps(key, ensure_ascii=False)}", node.get(key)
            else:
                members = node if isinstance(node, list) else [node]
                index = self.random.randint(-1, len(members))
                from_last = index < 0 or (index < len(members) and self.random.random() < 0.3)
                path += f"[last-{len(members) - 1 - index}]" if from_last else f"[{index}]"
                node = members[index] if 0 <= index < len(members) else None
        return self.quoted(path)

    def edited(self, column, text):
        document = json.loads(text)
        for _ in range(self.random.randint(1, 3)):
            function = self.random.choice(["JSON_SET", "JSON_SET", "JSON_REPLACE", "JSON_REMOVE"])
            paths = [self.path(document) for _ in range(self.random.randint(1, 3))]
            arguments = paths if function == "JSON_REMOVE" else [f"{path}, {self.value(1)}" for path in paths]
            column = f"{function}({column}, {', '.join(arguments)})"
        return column


@pytest.fixture
def sql(server):
    with server.connect() as connection, connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE json_text")
        cursor.execute("USE json_text")
        yield cursor
        cursor.execute("DROP DATABASE json_text")


def start_log(server, sql):
    first = server.rotate()
    sql.execute("CREATE TABLE docs (id INT PRIMARY KEY, doc JSON)")
    return first


def decoded_documents(rowtap, files):
    output = subprocess.run([rowtap, "decode", *files], stdout=subprocess.PIPE, check=True).stdout
    return [event["after"]["doc"] for event in map(json.loads, output.splitlines()) if "after" in event]


def count_events(files, event_type):
    count = 0
    for log in (file.read_bytes() for file in files):
        offset = 4
        while offset < len(log):
            kind, size = struct.unpack_from("<4xB4xI", log, offset)
            count, offset = count + (kind == event_type), offset + size
    return count


def assert_same(decoded, shown):
    assert len(decoded) == len(shown)
    for ours, theirs in zip(decoded, shown):
        # MySQL 5.7 leaves U+001F and the line breaks of base64 bare, which is not valid JSON.
        assert ours == re.sub("[\n\x1f]", lambda bare: json.dumps(bare[0])[1:-1], theirs)


def test_documents_read_as_select_shows_them(rowtap, server, sql, full):
    make = Generator(seed=1)
    first = start_log(server, sql)
    for batch in range(200 if full else 10):
        documents = [make.padded_document(), f"JSON_ARRAY({', '.join(make.double() for _ in range(500))})"]
        documents += [make.container(4) for _ in range(24)]
        documents += [f"JSON_EXTRACT(JSON_ARRAY({make.value(0)}), '$[0]')" for _ in range(24)]
        sql.execute("INSERT INTO docs VALUES " + ", ".join(f"({batch * 50 + i}, {d})" for i, d in enumerate(documents)))
    sql.execute("SELECT doc FROM docs ORDER BY id")
    shown = [text for (text,) in sql.fetchall()]
    assert_same(decoded_documents(rowtap, server.binlogs(first, server.rotate())), shown)


@pytest.mark.flavors("mysql-8.0", "mysql-8.4", "mysql-9")
def test_partial_updates_read_as_select_shows_them(rowtap, server, sql, full):
    make = Generator(seed=2)
    first = start_log(server, sql)
    sql.execute("SET binlog_row_value_options = PARTIAL_JSON")
    shown = []

    def change(statement, row):
        if sql.execute(statement):
            sql.execute(f"SELECT doc FROM docs WHERE id = {row}")
            shown.append(sql.fetchone()[0])

    for row in range(1000 if full else 40):
        change(f"INSERT INTO docs VALUES ({row}, {make.padded_document()})", row)
        for _ in range(10):
            change(f"UPDATE docs SET doc = {make.edited('doc', shown[-1])} WHERE id = {row}", row)
    files = server.binlogs(first, server.rotate())
    assert count_events(files, PARTIAL_UPDATE_ROWS_EVENT) > len(shown) / 2
    assert_same(decoded_documents(rowtap, files), shown)
