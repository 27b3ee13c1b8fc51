"""What the writers remember and the sinks show, in one form that can be compared."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

DATABASE = "bank"
LONGEST_KEPT_VALUE = 100

Row = Mapping[str, object]


class Violation(Exception):
    """rowtap has broken a promise."""


class Change(NamedTuple):
    """No two that the writers make are equal. DDL has its statement in `after`."""

    table: str
    op: str
    before: str
    after: str


def _text(value: object) -> str:
    if value is None:
        return "NULL"
    text = str(value)
    return repr(text) if len(text) <= LONGEST_KEPT_VALUE else "#" + hashlib.sha256(text.encode()).hexdigest()[:16]


def _image(row: Row | None) -> str:
    return " ".join(f"{name}={_text(value)}" for name, value in (row or {}).items())


def row_change(table: str, op: str, before: Row | None, after: Row | None) -> Change:
    """It keeps the columns' names and order, and their values as text, which is all that Canal has."""
    return Change(table, op, _image(before), _image(after))


def ddl_change(table: str, statement: str) -> Change:
    return Change(table, "ddl", "", statement)


class Write(NamedTuple):
    change: Change
    row: tuple[str, int]  # its table and id
    version: int  # rises with each change of the row


@dataclass
class Transaction:
    writer: int
    serial: int  # a writer ends each transaction before it begins the next
    writes: list[Write] = field(default_factory=list)
    committed: bool | None = False  # None if the answer to the commit was lost


@dataclass
class CanalBatch:
    connection: int
    changes: list[Change]
    ack_sent: bool = False
