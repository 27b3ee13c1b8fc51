"""Connections that change the bank's tables, and remember each change as SELECT showed it."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pymysql
from pymysql.cursors import DictCursor

from cli import wait_until

from .changes import DATABASE, Row, Transaction, Write, ddl_change, row_change
from .database import Database

STAMP = "id BIGINT PRIMARY KEY, version INT NOT NULL"
TABLES = {
    "account": f"{STAMP}, balance BIGINT NOT NULL",
    "item": f"{STAMP}, c0 INT",  # its columns `c…` come and go
    "document": f"{STAMP}, body TEXT",
    "receipt": STAMP,  # a row for each transaction, which shows whether it has committed
    "mark": STAMP,
}
# Those of a lost connection, a lock wait's timeout and a deadlock. Any other is a mistake of the writer's.
PASSING_ERRORS = {2003, 2006, 2013, 1205, 1213}
IDS_PER_WRITER = 10**9
# Together they are more than the 4 MiB of a batch for Redis.
DOCUMENTS, DOCUMENT_BYTES = 400, 8000
MOST_ITEMS, MOST_COLUMNS = 20, 6


class Writer:
    """For one thread at a time."""

    def __init__(self, database: Database, number: int, seed: int) -> None:
        self.number = number
        self.chance = random.Random(f"{seed} {number}")
        self.transactions: list[Transaction] = []
        self._database = database
        self._connection: pymysql.Connection[Any] | None = None

    def sql(self, statement: str, *values: object) -> list[dict[str, Any]]:
        if not self._connection:
            wait_until(self._connect, "a primary")
        assert self._connection
        with self._connection.cursor(DictCursor) as cursor:
            cursor.execute(statement, values or None)
            return list(cursor.fetchall())

    def _connect(self) -> bool:
        if primary := self._database.primary:
            with suppress(pymysql.OperationalError):
                self._connection = primary.connect(database=DATABASE)
        return self._connection is not None

    def close(self) -> None:
        if self._connection and self._connection.open:
            self._connection.close()
        self._connection = None

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except pymysql.OperationalError as error:
            if error.args[0] not in PASSING_ERRORS:
                raise
            self.close()

    def _insist(self, statement: str) -> list[dict[str, Any]]:
        while True:
            with self._surviving():
                return self.sql(statement)

    def _open(self) -> Transaction:
        self.transactions.append(Transaction(self.number, len(self.transactions) + 1))
        return self.transactions[-1]

    def _commit(self, statement: str) -> None:
        self.transactions[-1].committed = None
        self.sql(statement)
        self.transactions[-1].committed = True

    def transact(self, work: Callable[[], object], commits: bool = True) -> Transaction:
        transaction = self._open()
        with self._surviving():
            self.sql("BEGIN")
            work()
            self._insert("receipt", {"id": receipt_id(transaction)})
            if commits:
                self._commit("COMMIT")
            else:
                self.sql("ROLLBACK")
        return transaction

    def commit_anyhow(self, work: Callable[[], object]) -> Transaction:
        """Does the work anew until it is known to have committed."""
        while True:
            if (transaction := self.transact(work)).committed:
                return transaction

    def transact_xa(self, work: Callable[[], object], commits: bool, while_prepared: Callable[[], object]) -> None:
        transaction = self._open()
        xid = str(receipt_id(transaction))
        with self._surviving():
            self.sql(f"XA START '{xid}'")
            work()
            self._insert("receipt", {"id": receipt_id(transaction)})
            self.sql(f"XA END '{xid}'")
            self.sql(f"XA PREPARE '{xid}'")
            while_prepared()
        while any(row["data"] in (xid, xid.encode()) for row in self._insist("XA RECOVER")):
            with self._surviving():
                if commits:
                    self._commit(f"XA COMMIT '{xid}'")
                else:
                    self.sql(f"XA ROLLBACK '{xid}'")

    def _select(self, table: str, key: object) -> dict[str, Any]:
        return self.sql(f"SELECT * FROM {table} WHERE id = %s FOR UPDATE", key)[0]

    def _note(self, table: str, op: str, before: Row | None, after: Row | None) -> None:
        row: Any = after or before
        write = Write(row_change(table, op, before, after), (table, row["id"]), row["version"] + (op == "delete"))
        self.transactions[-1].writes.append(write)

    def _insert(self, table: str, values: Row) -> None:
        self.sql(f"INSERT INTO {table} SET version = 0{_assignments(values)}", *values.values())
        self._note(table, "insert", None, self._select(table, values["id"]))

    def _update(self, table: str, before: Row, values: Row) -> None:
        statement = f"UPDATE {table} SET version = version + 1{_assignments(values)} WHERE id = {before['id']}"
        self.sql(statement, *values.values())
        self._note(table, "update", before, self._select(table, before["id"]))

    def populate(self, accounts: range) -> None:
        for key in accounts:
            self._insert("account", {"id": key, "balance": 1000})
        for key in range(DOCUMENTS):
            self._insert("document", {"id": key, "body": self.chance.randbytes(DOCUMENT_BYTES // 2).hex()})

    def mark(self) -> None:
        self._insert("mark", {"id": receipt_id(self.transactions[-1])})

    def transfer(self, accounts: range) -> None:
        amount = self.chance.randrange(-99, 100)
        for key, gain in zip(sorted(self.chance.sample(accounts, 2)), (amount, -amount)):
            before = self._select("account", key)
            self._update("account", before, {"balance": before["balance"] + gain})

    def change_item(self) -> None:
        """The first SELECT keeps DDL out until the transaction ends."""
        first = self.number * IDS_PER_WRITER
        own = self.sql("SELECT * FROM item WHERE id > %s AND id < %s", first, first + IDS_PER_WRITER)
        if self.chance.randrange(MOST_ITEMS) >= len(own):
            self._insert("item", {"id": receipt_id(self.transactions[-1])})
            return
        before = self.chance.choice(own)
        if self.chance.random() < 0.2:
            self.sql("DELETE FROM item WHERE id = %s", before["id"])
            self._note("item", "delete", before, None)
        else:
            columns = [name for name in before if name.startswith("c")]
            self._update("item", before, {name: self.chance.randrange(20) * 1009 or None for name in columns})

    def rewrite_documents(self) -> None:
        befores = self.sql("SELECT * FROM document ORDER BY id FOR UPDATE")
        # Random, so that compression leaves it large. Each piece has a little over 1,000 characters.
        body = f"CONCAT({', '.join(['TO_BASE64(RANDOM_BYTES(750))'] * (DOCUMENT_BYTES // 1000))})"
        self.sql(f"UPDATE document SET version = version + 1, body = {body} ORDER BY id")
        for before, after in zip(befores, self.sql("SELECT * FROM document ORDER BY id")):
            self._note("document", "update", before, after)

    def alter_item(self) -> None:
        """Most columns have one type, so that a stale schema fits the rows and shows only in the names."""
        columns = [row["Field"] for row in self._insist("SHOW COLUMNS FROM item")]
        transaction = self._open()
        old, new = self.chance.choice([name for name in columns if name.startswith("c")]), f"c{transaction.serial}"
        place = self.chance.choice(["FIRST", *(f"AFTER {name}" for name in columns if name != old)])
        clauses = [f"RENAME COLUMN {old} TO {new}", f"MODIFY {old} INT {place}"]
        if len(columns) < 2 + MOST_COLUMNS:
            kind = self.chance.choice(["INT", "INT", "VARCHAR(20)"])
            clauses.append(f"ADD {new} {kind} DEFAULT {transaction.serial} {place}")
        if len(columns) > 3:
            clauses.append(f"DROP {old}")
        # DDL can't have a receipt, so the table's comment stands in for one.
        statement = f"ALTER TABLE item {self.chance.choice(clauses)}, COMMENT '{transaction.serial}'"
        transaction.writes.append(Write(ddl_change("item", statement), ("columns of item", 0), transaction.serial))
        with self._surviving():
            self._commit(statement)
        if transaction.committed is None:
            definition = self._insist("SHOW CREATE TABLE item")[0]["Create Table"]
            transaction.committed = f"COMMENT='{transaction.serial}'" in definition


def receipt_id(transaction: Transaction) -> int:
    return transaction.writer * IDS_PER_WRITER + transaction.serial


def _assignments(values: Row) -> str:
    return "".join(f", {name} = %s" for name in values)
