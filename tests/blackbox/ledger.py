"""A write load whose tables tell afterwards which changes were committed, and in which order.

Each transaction first raises a counter, whose row lock makes the order of the counts the order of the commits. Then
it inserts entries under its count. Some transactions roll back, wholly or to a savepoint.
"""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import pymysql
from servers import Server

from cli import Event, Tail, row_events, wait_until

CONNECTION_LOST = (1053, 2003, 2006, 2013)


class Ledger:
    def __init__(self, server: Server, db: str, most_rows: int = 20) -> None:
        self.server = server  # may be changed while the load runs
        self.db = db
        self.most_rows = most_rows
        self.commits = 0
        self._failure: BaseException | None = None
        server.query(
            f"CREATE TABLE {db}.counter (id INT PRIMARY KEY, n INT)",
            f"CREATE TABLE {db}.entry (id INT, line INT, note VARCHAR(300), PRIMARY KEY (id, line))",
            f"INSERT INTO {db}.counter VALUES (0, 0)",
        )

    def _transact(self, sql: pymysql.cursors.Cursor, chance: random.Random, rows: int, end: str = "COMMIT") -> None:
        sql.execute("BEGIN")
        sql.execute("UPDATE counter SET n = (@n := n + 1)")
        values = ",".join(f"(@n, {line}, '{chance.randbytes(100).hex()}')" for line in range(rows))
        sql.execute(f"INSERT INTO entry VALUES {values}")
        for statement in end.split("; "):
            sql.execute(statement)

    def commit(self, count: int, rows: int, seed: int = 0) -> None:
        """Commits transactions that all take the same room in the log."""
        chance = random.Random(seed)
        with self.server.connect(database=self.db) as root, root.cursor() as sql:
            for _ in range(count):
                self._transact(sql, chance, rows)

    def _write(self, seed: int, stop: threading.Event) -> None:
        chance = random.Random(seed)
        ends = ["COMMIT"] * 8 + ["ROLLBACK", "SAVEPOINT s; DELETE FROM entry WHERE id = @n; ROLLBACK TO s; COMMIT"]
        while not stop.wait(0.02):
            try:
                with self.server.connect(database=self.db) as root, root.cursor() as sql:
                    while not stop.wait(0.02):  # the pause leaves the reader its share of two cores
                        end = chance.choice(ends)
                        self._transact(sql, chance, chance.randint(1, self.most_rows), end)
                        self.commits += end != "ROLLBACK"
                        if chance.random() < 0.02:
                            sql.execute("FLUSH LOCAL BINARY LOGS")
            except Exception as error:
                if not isinstance(error, pymysql.OperationalError) or error.args[0] not in CONNECTION_LOST:
                    self._failure = error
                    return

    @contextmanager
    def load(self) -> Iterator[None]:
        """Keeps two connections writing. They outlast a restart of the server."""
        stop = threading.Event()
        writers = [threading.Thread(target=self._write, args=[seed, stop], daemon=True) for seed in (1, 2)]
        for writer in writers:
            writer.start()
        try:
            yield
        finally:
            stop.set()
            for writer in writers:
                writer.join()
        assert not self._failure

    def wait_for_commits(self, more: int) -> None:
        target = self.commits + more
        wait_until(lambda: self.commits >= target or self._failure, f"{more} more commits")

    def history(self) -> list[tuple]:
        """Every committed change, as `_change` shows an event."""
        entries: dict[int, list[dict]] = {}
        for n, line, note in self.server.query(f"SELECT id, line, note FROM {self.db}.entry ORDER BY id, line"):
            entries.setdefault(n, []).append({"id": n, "line": line, "note": note})
        changes = []
        for n, rows in entries.items():
            changes.append(("update", "counter", 0, False, {"id": 0, "n": n - 1}, {"id": 0, "n": n}))
            changes += [("insert", "entry", seq, seq == len(rows), None, row) for seq, row in enumerate(rows, 1)]
        return changes

    def wait_for_delivery(self, tail: Tail) -> None:
        """Waits until all that is committed by now has been printed."""
        count = self.server.query(f"SELECT n FROM {self.db}.counter")[0][0]

        def arrived() -> bool:
            newest = next((event for event in reversed(tail.events) if event.get("last") and "after" in event), None)
            return newest is not None and newest["after"]["id"] >= count

        tail.wait_until(arrived, f"transaction {count}")

    def check_exactly_once(self, tail: Tail) -> None:
        self.wait_for_delivery(tail)
        assert_history(tail.interrupt().done(), self.history())


def _change(event: Event) -> tuple:
    return event["op"], event["table"], event["seq"], event.get("last", False), event.get("before"), event["after"]


def assert_history(events: list[Event], history: list[tuple]) -> None:
    changes = [_change(event) for event in row_events(events)]
    for index, (ours, theirs) in enumerate(zip(changes, history)):
        assert ours == theirs, f"change {index} is {ours}, the server has {theirs}"
    assert len(changes) == len(history) > 0, f"{len(changes)} changes arrived, the server has {len(history)}"
    names = [event["tx"] for event in row_events(events) if event["seq"] == 0]
    assert len(set(names)) == len(names), "two transactions share a `tx`"
