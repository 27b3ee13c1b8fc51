"""Tables as rowtap's catalog holds them and as information_schema lists them, in one form."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Name = tuple[str, str]


class Column(NamedTuple):
    name: str
    type: str
    charset: str
    nullable: bool
    unsigned: bool
    generated: bool
    invisible: bool


@dataclass
class Table:
    kind: str  # table, view, sequence, absent, or unknown with the reason
    columns: list[Column] = field(default_factory=list)
    primary_key: set[str] = field(default_factory=set)
    # For each name: whether it is unique, and its columns in order.
    keys: dict[str, tuple[bool, list[str]]] = field(default_factory=dict)
    charset: str = ""

    def unique_keys(self) -> list[str]:
        """In the order that decides which would stand for a missing primary key."""
        return [name for name, (unique, parts) in self.keys.items() if unique and name != "PRIMARY" and all(parts)]


class ProbeError(Exception):
    pass


class Probe:
    """A running tests/tools/catalog_probe."""

    def __init__(self, program: Path) -> None:
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(self, *parts: object) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write("\t".join(map(str, parts)).encode() + b"\n")
        self.process.stdin.flush()
        answer = json.loads(self.process.stdout.readline())
        if isinstance(answer, dict):
            raise ProbeError(answer["error"])
        return answer

    def details(self, name: Name) -> Any:
        return self.ask("show", *name)[0]

    def table(self, name: Name) -> Table:
        shown = self.details(name)
        if shown["kind"] == "unknown":
            return Table(f"unknown: {shown['reason']}")
        if shown["kind"] != "table":
            return Table(shown["kind"])
        columns = [Column(*(column[part] for part in Column._fields)) for column in shown["columns"]]
        keys = {key: (unique, [column for column, _ in parts]) for key, unique, parts in shown["keys"]}
        return Table("table", list(map(_as_listed, columns)), set(shown["primary_key"]), keys, shown["charset"])

    def __enter__(self) -> "Probe":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()


def _as_listed(column: Column) -> Column:
    """information_schema has a question mark for each character that utf8mb3 lacks."""
    return column._replace(type="".join(c if c <= "\uffff" else "?" for c in column.type))


def _listed_column(name: str, type_: str, charset: str | None, nullable: str, extra: str) -> Column:
    has_labels = type_.startswith(("enum", "set"))
    charset = "utf8mb3" if charset == "utf8" else charset or ("binary" if has_labels else "")
    generated = "VIRTUAL" in extra or "STORED" in extra
    unsigned = "unsigned" in type_ and not has_labels
    return Column(name, type_, charset, nullable == "YES", unsigned, generated, "INVISIBLE" in extra)


def listed_table(cursor: Any, name: Name) -> Table:
    def select(fields: str, view: str) -> list[Any]:
        cursor.execute(
            f"SELECT {fields} FROM information_schema.{view} WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s", name
        )
        return list(cursor.fetchall())

    kinds = select("TABLE_TYPE, TABLE_COLLATION", "TABLES")
    if not kinds or kinds[0][0] in ("VIEW", "SEQUENCE"):
        return Table(kinds[0][0].lower() if kinds else "absent")
    table = Table("table", charset=kinds[0][1].replace("utf8_", "utf8mb3_").partition("_")[0])
    fields = "ORDINAL_POSITION, COLUMN_KEY, COLUMN_NAME, COLUMN_TYPE, CHARACTER_SET_NAME, IS_NULLABLE, EXTRA"
    for _, key, *column in sorted(select(fields, "COLUMNS")):
        table.columns.append(_listed_column(*column))
        if key == "PRI":
            table.primary_key.add(column[0])
    # Unlike information_schema, this keeps the server's order.
    cursor.execute("SHOW INDEX FROM `{}`.`{}`".format(*name))
    for _, repeats, key, _, part, *_ in cursor.fetchall():
        table.keys.setdefault(key, (not int(repeats), []))[1].append(part or "")
    return table
