"""A test's own database and stretch of binlog, and what the server says of that log."""

import itertools
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from servers import Server, program

from cli import wait_until

_numbers = itertools.count(1)


@dataclass
class LoggedEvent:
    kind: str
    start: int
    end: int
    info: str


@dataclass
class Transaction:
    file: str
    name: str  # its `tx`
    events: list[LoggedEvent] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.events[0].start

    @property
    def end(self) -> int:
        return self.events[-1].end

    @property
    def pos(self) -> str:
        return f"{self.file}:{self.start}"

    @property
    def has_rows(self) -> bool:
        return any("_rows" in event.kind for event in self.events)


def transactions(server: Server, file: str) -> list[Transaction]:
    """A file's transactions, by SHOW BINLOG EVENTS."""
    found: list[Transaction] = []
    for _, start, kind, server_id, end, info in server.query(f"SHOW BINLOG EVENTS IN '{file}'"):
        if kind == "Anonymous_Gtid":
            found.append(Transaction(file, f"{server_id}:{file}:{start}"))
        elif kind.startswith("Gtid") and kind != "Gtid_list":
            found.append(Transaction(file, re.findall(r"GTID(?:_NEXT= '| )([\w:-]+)", info)[0]))
        if found and kind not in ("Rotate", "Stop", "Binlog_checkpoint"):
            found[-1].events.append(LoggedEvent(kind, start, end, info))
    return found


def logged_gtids(server: Server) -> str:
    variable = "gtid_binlog_pos" if server.flavor == "mariadb" else "gtid_executed"
    return server.query(f"SELECT @@global.{variable}")[0][0].replace("\n", "")


def purge_before(server: Server, file: str) -> None:
    """MariaDB keeps a file until its background checkpoint has passed it, so this may take several tries."""
    wait_until(lambda: server.query(f"PURGE BINARY LOGS TO '{file}'", "SHOW BINARY LOGS")[0][0] == file, "the purge")


def reset_logs(server: Server) -> None:
    server.query("RESET BINARY LOGS AND GTIDS" if server.flavor in ("mysql-8.4", "mysql-9") else "RESET MASTER")


class Scene:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.url = server.url
        self.db = f"scene{next(_numbers)}"
        self.first = server.rotate()
        server.query(f"CREATE DATABASE {self.db} CHARACTER SET utf8mb4")

    @property
    def start(self) -> str:
        return f"{self.first}:4"

    def sql(self, *statements: str) -> list[tuple[Any, ...]]:
        """Runs the statements on one new connection, and returns the rows of the last."""
        return self.server.query(f"USE {self.db}", *statements)

    def select(self, table: str) -> list[dict[str, Any]]:
        names = [column[0] for column in self.sql(f"SHOW COLUMNS FROM {table}")]
        return [dict(zip(names, row)) for row in self.sql(f"SELECT * FROM {table} ORDER BY id")]

    def restart_log(self) -> None:
        """Puts all that has happened so far before the start."""
        self.first = self.server.rotate()

    def files(self) -> list[Path]:
        """Closes the current file, and returns all since the start."""
        return self.server.binlogs(self.first, self.server.rotate())

    def transactions(self) -> list[Transaction]:
        files = [name for name, *_ in self.server.query("SHOW BINARY LOGS") if name >= self.first]
        return [transaction for file in files for transaction in transactions(self.server, file)]

    def row_transactions(self) -> list[Transaction]:
        return [transaction for transaction in self.transactions() if transaction.has_rows]

    def dump_schema(self, path: Path) -> Path:
        command = [program(self.server.flavor, "mysqldump"), "--no-defaults", f"--socket={self.server.socket}"]
        command += ["--user=root", "--no-data", f"--result-file={path}", "--databases", self.db]
        subprocess.run(command, check=True, capture_output=True)
        return path

    def drop(self) -> None:
        for *_, xid in self.server.query("XA RECOVER"):  # left by a test that failed, they would block the drop
            self.server.query(f"XA ROLLBACK '{xid.decode() if isinstance(xid, bytes) else xid}'")
        self.server.query("SET lock_wait_timeout = 60", f"DROP DATABASE IF EXISTS {self.db}")
