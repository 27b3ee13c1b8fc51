"""Tables of every type and character set, and random changes to them, for the tests of the SQL that rowtap prints."""

import json
import random
import struct
from collections.abc import Callable

import every_type
from scene import Scene

SESSION = ("SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'", "SET time_zone = '+00:00'")
LETTERS = [*"aA bß'\"`\\;%_é漢😀\n\r\t\0\x1a\x1b\x7f\x9b\u202e", "*/", "/*!", "-- ", "\\G", "\\! ", "$$"]
WIDE_SET = ",".join(f"'m.{n}'" for n in range(64))
ODD_JSON = [
    "CAST(1.50 AS DECIMAL(6,2))", "CAST(7 AS UNSIGNED)", "4294967296", "-9223372036854775808", "1e0", "x'00ff'",
    "DATE'2024-02-29'", "TIME'-12:00:00.5'", "TIMESTAMP'2024-02-29 01:02:03.000004'", "CAST('null' AS JSON)", "TRUE",
    "18446744073709551615", "JSON_ARRAY()", "1/3", "_binary x'61ff'", "UNHEX('ff')",
]  # fmt: skip
CORNERS = {
    "DATE": ["'0000-00-00'", "'2023-02-31'", "'2023-00-05'"],
    "DATETIME(6)": ["'0000-00-00 00:00:00'", "'2023-02-31 01:02:03.5'"],
    "TIMESTAMP(3)": ["'0000-00-00 00:00:00'", "'2024-10-27 00:30:00'"],
    "TIME": ["'-838:59:59'", "'838:59:59'"],
    "TIME(6)": ["'-00:00:00.000001'"],
    "YEAR": ["0", "2000"],
    "BIGINT UNSIGNED": ["18446744073709551615", "18446744073709551614"],
    "BIT(64)": ["18446744073709551615"],
    "FLOAT": ["1e-45", "3.4028234e38"],
    "DOUBLE": ["5e-324", "-0e0"],
}


class RandomRows:
    """`keyed` has a primary key and generated columns, `heap` has no key, and `worded` has a key of text."""

    TABLES = ("keyed", "heap", "worded")

    def __init__(self, scene: Scene, seed: int) -> None:
        self.scene = scene
        self.random = random.Random(seed)
        self.next_id = 0
        self.columns: dict[str, tuple[str, Callable[[], str]]] = {}
        for name, (kind, *literals) in every_type.COLUMNS.items():
            self._add(name, kind, self._one_of([*literals, *CORNERS.get(kind, [])]))
        self._add("any_float", "FLOAT", lambda: self._real("f"))
        self._add("any_double", "DOUBLE", lambda: self._real("d"))
        self._add("any_text", "TEXT", self._text)
        self._add("any_char", "CHAR(40)", self._text)
        self._add("any_bytes", "VARBINARY(9)", lambda: self._bytes(self.random.randrange(9)))
        self._add("any_json", "JSON", self._document)
        self._add("plain_enum", "ENUM('new','2','1','paid')", self._one_of(["1", "2", "3", "4", "'invalid'"]))
        self._add("odd_enum", "ENUM('','*/ x','a''b\\\\')", self._one_of(["1", "2", "3", "'invalid'"]))
        self._add("wide_set", f"SET({WIDE_SET})", lambda: str(self.random.getrandbits(64)))
        for charset, *_ in scene.sql("SHOW CHARACTER SET"):
            kind = self.random.choice(["CHAR(8)", "VARCHAR(8)", "TINYTEXT"])
            self._add(f"in_{charset}", f"{kind} CHARACTER SET {charset}", lambda name=charset: self._coded(name))
        if scene.server.flavor == "mariadb":
            self._add("uid", "UUID", self._one_of(["UUID()", "'00000000-0000-0000-0000-000000000000'"]))
            self._add("ip6", "INET6", self._one_of(["'::'", "'::ffff:1.2.3.4'", "'2001:db8::1'"]))
            self._add("ip4", "INET4", self._one_of(["'0.0.0.0'", "'10.0.0.255'"]))
            self._add("packed", "BLOB COMPRESSED", lambda: f"REPEAT({self._text()}, 50)")
        if scene.server.flavor == "mysql-9":
            self._add("embedding", "VECTOR(2)", self._one_of(["TO_VECTOR('[1.1, -2]')", "TO_VECTOR('[0]')"]))

    def _add(self, name: str, kind: str, value: Callable[[], str]) -> None:
        self.columns[f"`{name}`"] = (kind, lambda: "NULL" if self.random.random() < 0.15 else value())

    def _one_of(self, literals: list[str]) -> Callable[[], str]:
        return lambda: self.random.choice(literals)

    def _bytes(self, count: int) -> str:
        return f"x'{self.random.randbytes(count).hex()}'"

    def _real(self, code: str) -> str:
        (number,) = struct.unpack(code, self.random.randbytes(struct.calcsize(code)))
        return f"{number:.17e}" if number - number == 0 else "0"

    def _letters(self) -> str:
        return "".join(self.random.choices(LETTERS, k=self.random.randrange(6)))

    def _text(self) -> str:
        return f"_utf8mb4 x'{self._letters().encode().hex()}'"

    def _coded(self, charset: str) -> str:
        """Any codes that the set accepts, also those that Unicode lacks or has once for several."""
        widths = {"utf32": [4], "ucs2": [2], "utf16": [2], "utf16le": [2]}.get(charset, [1, 2, 2])
        codes = [self.random.randbytes(self.random.choice(widths)) for _ in range(3)]
        if charset == "utf32":
            codes = [b"\0\0" + code[2:] for code in codes]
        parts = [f"CONVERT(x'{code.hex()}' USING {charset})" for code in codes[: self.random.randrange(4)]]
        parts.append(f"CONVERT({self._one_of([repr(''), repr('a'), repr('A ')])()} USING {charset})")
        return f"CONCAT_WS(CONVERT('' USING {charset}), {', '.join(parts)})"

    def _document(self) -> str:
        text = f"_utf8mb4 x'{json.dumps({self._letters(): [self._letters(), 1]}).encode().hex()}'"
        if self.scene.server.flavor == "mariadb":
            return text
        odd = self.random.choice([*ODD_JSON, self._real("d"), self._real("d")])
        nested = f"JSON_OBJECT('k', JSON_ARRAY({odd}, {self._text()}), 'pad', REPEAT('p', 200), 'n', {odd})"
        return self.random.choice([text, nested, nested, f"JSON_EXTRACT(JSON_ARRAY({odd}), '$[0]')"])

    def create(self) -> None:
        columns = ", ".join(f"{name} {kind} NULL" for name, (kind, _) in self.columns.items())
        self.scene.sql(
            f"""CREATE TABLE keyed (id INT AUTO_INCREMENT PRIMARY KEY, {columns},
                touched TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
                kept BIGINT AS (whole + 1) STORED, worked_out BIGINT AS (small * 2) VIRTUAL)""",
            f"CREATE TABLE heap (id INT, {columns})",
            """CREATE TABLE worded (id INT, word VARCHAR(20) CHARACTER SET gbk, weight FLOAT, `any_text` TEXT,
                PRIMARY KEY (word, weight))""",
        )

    def _insert(self, table: str) -> list[str]:
        row = {"id": str(self.next_id)}
        self.next_id += 1
        if table == "worded":
            row |= {"word": f"'字{row['id']}'", "weight": self._real("f"), "any_text": self._text()}
        else:
            row |= {name: value() for name, (_, value) in self.columns.items()}
        twins = 2 if table == "heap" and self.random.random() < 0.5 else 1
        return [f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join(row.values())})"] * twins

    def _change(self, table: str) -> list[str]:
        rows = f"WHERE id % 4 = {self.random.randrange(4)} LIMIT {self.random.randint(1, 3)}"
        what = self.random.choice(["insert", "insert", "update", "update", "update", "key", "json", "delete"])
        if what == "insert":
            return self._insert(table)
        if what == "delete":
            return [f"DELETE FROM {table} {rows}"]
        if table == "worded":
            word = self.random.choice(["word", "CONCAT(word, ' ')", "CONCAT(word, 'x')", "UPPER(word)"])
            return [f"UPDATE worded SET word = {word}, any_text = {self._text()} {rows}"]
        if what == "key":
            return [f"UPDATE {table} SET id = -id - 1000 {rows}"]
        if what == "json":
            return [f"UPDATE {table} SET any_json = JSON_REMOVE(JSON_SET(any_json, '$.n', 2.5), '$.k[1]') {rows}"]
        names = self.random.sample(sorted(self.columns), self.random.choice([1, 5, 50]))
        return [f"UPDATE {table} SET {', '.join(f'{name} = {self.columns[name][1]()}' for name in names)} {rows}"]

    def fill(self, rows: int) -> None:
        self.scene.sql(*SESSION, *(sql for _ in range(rows) for table in self.TABLES for sql in self._insert(table)))

    def change(self, transactions: int, *settings: str) -> None:
        statements = [*SESSION, *settings]
        for number in range(transactions):
            # Times stand still and jump, so that ON UPDATE columns sometimes change and sometimes don't.
            statements += [f"SET timestamp = {1_700_000_000 + number // 3}", "BEGIN"]
            for _ in range(self.random.randint(1, 4)):
                statements += self._change(self.random.choice(self.TABLES))
            statements.append("COMMIT")
        self.scene.sql(*statements)
