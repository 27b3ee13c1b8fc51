"""Random names, column definitions and keys for random_ddl.py."""

import random
from collections.abc import Sequence

from catalogs import Column

COLUMN_NAMES = [*"abcdefgh", "id", "Qty", "état", "编号", "乣", "1st", "two words", "x`y", "key", "comment", "period"]
KEY_NAMES = ["k1", "k2", "K3", "a", "b", "a_2", "索引"]
RESERVED = {"key", "order", "two words", "x`y", "乣", "period"}
CHARSETS = ["latin1", "utf8", "utf8mb4", "utf8mb4", "gbk", "koi8r", "ascii", "sjis", "binary"]
COLLATIONS = ["latin1_bin", "utf8_general_ci", "utf8mb4_bin", "gbk_bin", "cp1251_general_ci"]
LABELS = ["a", "B c", "it's", "x\\y", 'q"', "é", "錦", "🙂", " lead", "trail ", "/*", "-- ", "1", "new\nline", "(", "?"]
INTEGERS = ["TINYINT", "SMALLINT", "MEDIUMINT", "INT", "INTEGER", "BIGINT", "INT1", "INT2", "INT3", "INT4", "INT8"]
NUMBERS = [
    "DECIMAL", "DEC(7)", "NUMERIC(9,3)", "FIXED(30,10)", "FLOAT", "FLOAT(10)", "FLOAT(40)", "FLOAT(7,2)", "DOUBLE",
    "DOUBLE PRECISION(9,1)", "REAL", "FLOAT4", "FLOAT8", "MIDDLEINT",
]  # fmt: skip
TEXTS = [
    "CHAR", "CHAR(9)", "CHARACTER(4)", "VARCHAR(4)", "VARCHAR(30)", "CHAR VARYING(12)", "VARCHAR(900)", "TINYTEXT",
    "TEXT", "TEXT(100)", "TEXT(30000)", "MEDIUMTEXT", "LONGTEXT", "LONG", "LONG VARCHAR", "VARCHAR(30000)",
]  # fmt: skip
OTHERS = [
    "BOOL", "BIT", "BIT(11)", "YEAR", "DATE", "TIME", "TIME(2)", "DATETIME", "DATETIME(6)", "TIMESTAMP", "TIMESTAMP(3)",
    "BINARY", "BINARY(6)", "VARBINARY(20)", "TINYBLOB", "BLOB", "BLOB(70000)", "MEDIUMBLOB", "LONGBLOB", "JSON",
    "LONG VARBINARY", "NCHAR(3)", "NATIONAL VARCHAR(7)", "NVARCHAR(5)", "POINT", "GEOMETRY", "GEOMETRYCOLLECTION",
    "SERIAL", "CHAR(3) BYTE", "CHAR(3) ASCII", "VARCHAR(3) UNICODE",
]  # fmt: skip
MARIADB_TYPES = ["UUID", "INET4", "INET6", "VARCHAR(200) COMPRESSED", "BLOB COMPRESSED=zlib", "mariadb_schema.date"]
ORACLE_TYPES = ["VARCHAR2(8)", "NUMBER", "NUMBER(6,2)", "RAW(5)", "CLOB", "DATE", "BLOB"]


class Parts:
    def __init__(self, seed: int, flavor: str) -> None:
        self.random = random.Random(seed)
        self.flavor = flavor
        self.mariadb = flavor == "mariadb"
        self.mysql8 = flavor not in ("mariadb", "mysql-5.7")
        self.mode = ""

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def maybe(self, share: float, *choices: str) -> str:
        return self.pick(*choices) if self.chance(share) else ""

    def if_mariadb(self, words: str) -> str:
        return self.maybe(0.2 * self.mariadb, words)

    def quoted(self, name: str) -> str:
        if name not in RESERVED and self.chance(0.6):
            return name
        if ("ANSI" in self.mode or "ORACLE" in self.mode) and self.chance(0.5):
            return f'"{name}"'
        return "`" + name.replace("`", "``") + "`"

    def respelled(self, name: str) -> str:
        """A column's or key's name, whose case does not matter."""
        return name.swapcase() if name not in RESERVED and self.chance(0.1) else name

    def string(self, text: str) -> str:
        if "NO_BACKSLASH" in self.mode:
            return "'" + text.replace("'", "''") + "'"
        escaped = text.replace("\\", "\\\\").replace("'", self.pick("''", "\\'")).replace("\n", self.pick("\n", "\\n"))
        return f"'{escaped}'"

    def comment(self) -> str:
        return self.maybe(
            0.06,
            "/* DROP a, ' */", "-- UNSIGNED `\n", "# FIRST\n", "/**/", "/*!99999 UNSIGNED /* ( */ */",
            "/*M!999999 , DROP b */",
        )  # fmt: skip

    def hidden(self, words: str) -> str:
        """The words, now and then in a comment that only some servers run."""
        return f"/*{self.pick('!', '!50100', '!80000', 'M!100100')} {words} */" if self.chance(0.08) else words

    def charset(self) -> str:
        if self.chance(0.3):
            return f"COLLATE {self.pick(*COLLATIONS)}"
        return f"{self.pick('CHARACTER SET', 'CHARSET', 'CHAR SET')} {self.pick(*CHARSETS)}"

    def labelled_type(self) -> str:
        labels = [self.string(label) for label in self.random.sample(LABELS, self.random.randint(1, 4))]
        labels += [self.pick("x'6869'", "0x7a", "b'01011010'")] * self.chance(0.1)
        # How servers list the labels of a binary column is tested apart.
        charset = self.pick("latin1", "utf8", "utf8mb4", "gbk")
        return f"{self.pick('ENUM', 'SET')}({', '.join(labels)}) {self.maybe(0.5, 'CHARSET ' + charset)}"

    def type(self) -> str:
        share = self.random.random()
        signs = self.hidden(self.maybe(0.4, "UNSIGNED", "UNSIGNED", "SIGNED", "ZEROFILL", "UNSIGNED ZEROFILL"))
        if share < 0.35:
            return f"{self.pick(*INTEGERS)}{self.maybe(0.2, '(1)', '(5)')} {signs}"
        if share < 0.45:
            return f"{self.pick(*NUMBERS)} {signs}"
        if share < 0.7:
            return f"{self.pick(*TEXTS)} {self.maybe(0.4, self.hidden(self.charset()), 'BINARY')}"
        if share < 0.8:
            return self.labelled_type()
        own = MARIADB_TYPES * self.mariadb + ["VECTOR(3)", "VECTOR"] * (self.flavor == "mysql-9")
        return self.pick(*OTHERS, *own, *ORACLE_TYPES * 3 * ("ORACLE" in self.mode))

    def column(self, name: str) -> str:
        type_ = self.type()
        if self.chance(0.05):
            storage = self.pick("", "VIRTUAL", "STORED")
            attributes = [f"{self.pick('AS', 'GENERATED ALWAYS AS')} (IF(1, 1, ',)')) {storage}"]
            attributes += [self.maybe(0.5 * (not self.mariadb), "NOT NULL"), self.maybe(0.3, "UNIQUE")]
        else:
            is_integer = type_.startswith(("INT", "BIGINT"))
            attributes = [
                self.maybe(0.6, "NOT NULL", "NOT NULL", "NOT NULL", "NULL"),
                self.maybe(0.3 * is_integer, "DEFAULT 1", "DEFAULT '2'", "DEFAULT TRUE", "DEFAULT +3"),
                self.maybe(0.03 * is_integer, "AUTO_INCREMENT UNIQUE", "SERIAL DEFAULT VALUE"),
                self.maybe(0.1 * ("TEXT" not in type_), "UNIQUE", "UNIQUE", "UNIQUE KEY", "PRIMARY KEY", "KEY"),
                self.maybe(0.1, "COMMENT " + self.string(self.pick(*LABELS))),
                self.maybe(0.04 * (self.mysql8 or self.mariadb), "INVISIBLE"),
            ]
            self.random.shuffle(attributes)
            attributes.append(self.maybe(0.02, "CHECK (1 IN (1, 2))"))
        return " ".join(filter(None, [self.quoted(name), self.comment(), type_, self.comment(), *attributes]))

    def key_part(self, column: Column) -> str:
        if self.mysql8 and self.chance(0.04):
            return f"(({self.quoted(column.name)} IS NULL) + 1)"
        share = 0.8 if "text" in column.type or "blob" in column.type else 0.3 * ("char" in column.type)
        prefix = self.maybe(share, "(2)", "(4)", "(4)", "(255)")
        return f"{self.quoted(self.respelled(column.name))}{prefix} {self.maybe(0.1, 'ASC', 'DESC')}"

    def key_parts(self, columns: Sequence[Column]) -> str:
        chosen = self.random.sample(columns, min(len(columns), self.random.choice([1, 1, 1, 2, 2, 3])))
        return "(" + ", ".join(map(self.key_part, chosen)) + ")"

    def key_name(self) -> str:
        return self.quoted(self.pick(*KEY_NAMES))

    def key(self, columns: Sequence[Column], condition: str = "") -> str:
        constraint = self.maybe(0.3, "CONSTRAINT", "CONSTRAINT " + self.key_name())
        name = self.maybe(0.4, self.key_name())
        integers = [column.name for column in columns if column.type in ("int", "int(11)")]
        if integers and self.chance(0.3):
            reference = f"REFERENCES anchor.parent (id) {self.maybe(0.5, 'ON DELETE CASCADE')}"
            return f"{constraint} FOREIGN KEY {name} ({self.quoted(self.pick(*integers))}) {reference}"
        if self.chance(0.05):
            return f"{constraint} CHECK (1 < 2)"
        head = self.pick(
            f"{constraint} PRIMARY KEY {condition}",
            *[f"{constraint} UNIQUE {self.pick('', 'KEY', 'INDEX')} {condition} {name}"] * 3,
            f"{self.pick('KEY', 'INDEX')} {condition} {name}",
        )
        option = self.maybe(0.1, "USING BTREE", "COMMENT 'a'", *["USING HASH"] * ("UNIQUE" in head))
        return f"{head} {self.key_parts(columns)} {option}"
