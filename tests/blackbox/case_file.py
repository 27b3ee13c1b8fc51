"""Reads a case file (docs/testing.md has the format) and plays it on a server."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pymysql
from servers import FLAVORS, Server
from truth import Table, quote, read_tables

CASES = sorted((Path(__file__).parent / "cases").glob("*.sql"))
DIRECTIVE = re.compile(r"-- (about|servers|images|only|on|encoding|may-fail)(?:: (.*))?")
MARKS = "zz_marks"  # a row goes here after each statement, which tells whose events are whose
NOT_DATA = ("mysql", "sys", "information_schema", "performance_schema", MARKS)
Tables = dict[tuple[str, str], Table]


class Mismatch(Exception):
    pass


@dataclass
class Statement:
    text: str
    connection: str
    encoding: str
    may_fail: bool


@dataclass
class Case:
    name: str
    servers: list[str] = field(default_factory=lambda: FLAVORS)
    partial_images: bool = False
    statements: list[Statement] = field(default_factory=list)


def load_case(path: Path, flavor: str) -> Case:
    case = Case(path.stem)
    lines: list[str] = []
    connection, encoding, may_fail, only = "main", "utf-8", False, FLAVORS
    for line in path.read_text(encoding="utf-8").split("\n"):
        directive = None if lines else DIRECTIVE.fullmatch(line)
        if directive:
            key, value = directive.groups()
            case.servers = value.split() if key == "servers" else case.servers
            case.partial_images |= key == "images"
            connection = value if key == "on" else connection
            encoding = value if key == "encoding" else encoding
            may_fail |= key == "may-fail"
            only = value.split() if key == "only" else only
        elif line.strip() or lines:
            lines.append(line)
            if line.endswith(";"):
                if flavor in only:
                    case.statements.append(Statement("\n".join(lines)[:-1], connection, encoding, may_fail))
                lines, may_fail, only = [], False, FLAVORS
    assert not lines, f"{path.name}: the last statement has no ';'"
    return case


def play(server: Server, case: Case, watch: Callable[[int], None] | None = None) -> tuple[str, str, list[Tables]]:
    """Runs the case. Returns its first binlog file, the file after its last, and the tables around each statement.

    `watch` is called after each statement with its number, which is the index of the tables as they then are.
    """
    first = server.rotate()
    connections: dict[str, pymysql.Connection[Any]] = {}
    with server.connect() as observer, observer.cursor() as sql:
        sql.execute("SET time_zone = '+00:00', lock_wait_timeout = 5")
        try:
            sql.execute(f"CREATE DATABASE {MARKS} CHARACTER SET latin1")
            sql.execute(f"CREATE TABLE {MARKS}.step (n INT PRIMARY KEY)")
            sql.execute("CREATE DATABASE app CHARACTER SET utf8mb4")
            sql.execute(f"INSERT INTO {MARKS}.step VALUES (0)")
            states = [read_tables(observer, NOT_DATA)]
            for number, statement in enumerate(case.statements, 1):
                if statement.connection not in connections:
                    connections[statement.connection] = server.connect(database="app", conv={}, use_unicode=False)
                try:
                    connections[statement.connection].query(statement.text.encode(statement.encoding))
                except pymysql.MySQLError as error:
                    if not statement.may_fail:
                        raise Mismatch(f"the server refused {statement.text[:120]!r}: {error}") from None
                states.append(read_tables(observer, NOT_DATA))
                sql.execute(f"INSERT INTO {MARKS}.step VALUES ({number})")
                if watch:
                    watch(number)
        finally:
            for connection in connections.values():
                connection.close()
            sql.execute("SET foreign_key_checks = 0")
            sql.execute("SHOW DATABASES")
            for (name,) in sql.fetchall():
                if name == MARKS or name not in NOT_DATA:
                    sql.execute(f"DROP DATABASE {quote(name)}")
    return first, server.rotate(), states
