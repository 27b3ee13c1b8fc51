"""Writers at work: about 50 transactions a second, with DDL, rollbacks, XA and a large one now and then."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from .changes import DATABASE, Change, Transaction
from .database import Database
from .writers import TABLES, Writer, receipt_id

# A prepared XA transaction keeps its locks, so each XA writer has accounts of its own.
COMMON_ACCOUNTS, BRIEF_XA_ACCOUNTS, LONG_XA_ACCOUNTS = range(20), range(20, 25), range(25, 30)
SECONDS_BETWEEN_LARGE = 60


class Load:
    def __init__(self, database: Database, seed: int) -> None:
        assert database.primary
        creations = [f"CREATE TABLE {DATABASE}.{name} ({columns})" for name, columns in TABLES.items()]
        database.primary.query(f"CREATE DATABASE {DATABASE}", *creations)
        # Each with the seconds from one of its turns to the next.
        self._jobs: list[tuple[Callable[[Writer], None], float]] = [
            *[(self._trade, 0.065)] * 3,
            (self._brief_xa, 0.25),
            (self._long_xa, 0.1),
            (Writer.alter_item, 1.5),
            (self._large, 0.1),
        ]
        self._writers = [Writer(database, number, seed) for number in range(len(self._jobs) + 1)]
        self._own = self._writers[-1]
        self._stopping = threading.Event()
        self._may_end_xa = threading.Event()
        self._wants_large = threading.Event()
        self._pool = ThreadPoolExecutor(len(self._jobs))
        self._running: list[Future[None]] = []

    def start(self) -> None:
        assert self._own.transact(lambda: self._own.populate(range(LONG_XA_ACCOUNTS.stop))).committed
        self._running = [self._pool.submit(self._run, writer, *job) for writer, job in zip(self._writers, self._jobs)]

    def _run(self, writer: Writer, turn: Callable[[Writer], None], seconds: float) -> None:
        due = time.monotonic() + seconds
        try:
            while not self._stopping.wait(max(0, due - time.monotonic())):
                due = time.monotonic() + writer.chance.uniform(0, 2 * seconds)
                turn(writer)
        finally:
            writer.close()

    def _trade(self, writer: Writer) -> None:
        work = writer.change_item if writer.chance.random() < 0.4 else lambda: writer.transfer(COMMON_ACCOUNTS)
        writer.transact(work, commits=writer.chance.random() < 0.95)

    def _brief_xa(self, writer: Writer) -> None:
        commits, seconds = writer.chance.random() < 0.7, writer.chance.uniform(0, 0.2)
        writer.transact_xa(lambda: writer.transfer(BRIEF_XA_ACCOUNTS), commits, lambda: self._stopping.wait(seconds))

    def _long_xa(self, writer: Writer) -> None:
        commits = writer.chance.random() < 0.7
        writer.transact_xa(lambda: writer.transfer(LONG_XA_ACCOUNTS), commits, lambda: self._take(self._may_end_xa))

    def _large(self, writer: Writer) -> None:
        self._take(self._wants_large, SECONDS_BETWEEN_LARGE)
        if not self._stopping.is_set():
            writer.commit_anyhow(writer.rewrite_documents)

    def _take(self, signal: threading.Event, seconds: float | None = None) -> None:
        if not self._stopping.is_set():
            signal.wait(seconds)
            signal.clear()

    def end_long_xa(self) -> None:
        """One XA transaction is always prepared. This ends it, and the next begins."""
        self._may_end_xa.set()

    def write_large(self) -> None:
        self._wants_large.set()

    def mark(self) -> Change:
        """Commits a change to look out for."""
        self._raise_failures()
        return self._own.commit_anyhow(self._own.mark).writes[0].change

    def _raise_failures(self) -> None:
        for job in self._running:
            if job.done():
                job.result()

    def stop(self) -> None:
        for signal in (self._stopping, self._may_end_xa, self._wants_large):
            signal.set()
        self._pool.shutdown()

    def committed(self) -> list[Transaction]:
        """After stop(). The receipts settle the commits whose answers were lost, and must agree with all others."""
        self._raise_failures()
        receipts = {row["id"] for row in self._own.sql("SELECT id FROM receipt")}
        transactions = [transaction for writer in self._writers for transaction in writer.transactions]
        for transaction in transactions:
            has_receipt = receipt_id(transaction) in receipts
            if transaction.committed is None:
                transaction.committed = has_receipt
            is_ddl = any(write.change.op == "ddl" for write in transaction.writes)
            assert is_ddl or transaction.committed == has_receipt, f"MySQL contradicts its answer to {transaction}"
        return [transaction for transaction in transactions if transaction.committed]

    def select(self, table: str) -> list[dict[str, object]]:
        return self._own.sql(f"SELECT * FROM {table}")
