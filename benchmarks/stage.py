"""A server that holds one workload, and the ways in which programs are pointed at it."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import workload
from harness import PASSWORD, USER, Command, Server, program

FLAVOR = "mysql-8.4"
# The name of a database, its table and its column. The one row there is logged behind the workload.
END_MARK = "done"
SERVER_OPTIONS = ("--innodb-buffer-pool-size=2G", "--innodb-redo-log-capacity=1G", "--innodb-doublewrite=OFF")


@dataclass
class Stage:
    build: Path
    server: Server
    # Of the workload and its database.
    name: str
    first: str
    end: str
    changes: int

    @property
    def rowtap(self) -> Path:
        return self.build / "rowtap"

    @property
    def files(self) -> list[Path]:
        return self.server.binlogs(self.first, self.end)

    @property
    def url(self) -> str:
        return f"{self.server.url}?ssl-mode=disabled"

    @property
    def expected(self) -> list[int]:
        return [self.changes, workload.sum_of_ids(self.name, self.changes)]

    @property
    def updated_column(self) -> str:
        return "total" if self.name == "mixed" else "k"

    def count_and_sum(self, expression: str) -> list[int]:
        """Over the rows that the workload has left in its tables."""
        selects = (f"SELECT COUNT(*) AS n, SUM({expression}) AS s FROM {self.name}.{table}" for table in self.columns())
        [totals] = self.server.query(f"SELECT SUM(n), SUM(s) FROM ({' UNION ALL '.join(selects)}) AS tables")
        return [int(total) for total in totals]

    def decode(self, *flags: str) -> Command:
        return [self.rowtap, "decode", *flags, *self.files]

    def tail(self, *flags: str) -> Command:
        return [
            self.rowtap,
            "tail",
            *flags,
            "--source",
            self.url,
            "--from",
            f"{self.first}:4",
            "--until",
            f"{self.end}:4",
        ]

    def columns(self) -> dict[str, list[str]]:
        tables: dict[str, list[str]] = {}
        listed = f"FROM information_schema.columns WHERE table_schema = '{self.name}' ORDER BY ordinal_position"
        for table, column in self.server.query(f"SELECT table_name, column_name {listed}"):
            tables.setdefault(table, []).append(column)
        return tables

    def task(self, job: str) -> dict[str, Any]:
        """For a peer, which is told the columns' names."""
        return {
            "job": job,
            "changes": self.changes,
            "columns": self.columns(),
            "files": [str(path) for path in self.files],
            "port": self.server.port,
            "user": USER,
            "password": PASSWORD,
            "database": self.name,
            "first": self.first,
            "debezium": self._debezium_settings(job),
        }

    def _debezium_settings(self, job: str) -> dict[str, object]:
        from_the_log = {
            "snapshot.mode": "configuration_based",
            "snapshot.mode.configuration.based.start.stream": "true",
        }
        starts = {"snapshot": {"snapshot.mode": "initial"}, "latency": {"snapshot.mode": "no_data"}}
        return starts.get(job, from_the_log) | {
            "name": "peer",
            "topic.prefix": "peer",
            "connector.class": "io.debezium.connector.mysql.MySqlConnector",
            "database.hostname": "127.0.0.1",
            "database.port": self.server.port,
            "database.user": USER,
            "database.password": PASSWORD,
            "database.ssl.mode": "disabled",
            "driver.allowPublicKeyRetrieval": "true",
            "database.server.id": 5_000_002,
            "database.include.list": self.name,
            "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
            "schema.history.internal": "io.debezium.relational.history.MemorySchemaHistory",
            "snapshot.locking.mode": "none",
            "snapshot.max.threads": 2,
            "include.schema.changes": "false",
            "tombstones.on.delete": "false",
            "converter.schemas.enable": "false",
            "decimal.handling.mode": "string",
            "max.batch.size": 8192,
            "max.queue.size": 32768,
            "poll.interval.ms": 1 if job == "latency" else 10,
            "record.processing.threads": 1 if job == "latency" else 2,
            "errors.max.retries": 0,
        }

    def mysqlbinlog(self) -> Command:
        return [program(FLAVOR, "mysqlbinlog"), "--no-defaults", "-v", "--base64-output=decode-rows", *self.files]


def output_lines(command: Command) -> Iterator[bytes]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield from process.stdout or []
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, Path(command[0]).name)


@contextmanager
def staged(build: Path, name: str, scale: float) -> Iterator[Stage]:
    with Server(FLAVOR, *SERVER_OPTIONS) as server:
        first, end, changes = workload.run(server, name, scale)
        server.query(
            f"CREATE DATABASE {END_MARK}",
            f"CREATE TABLE {END_MARK}.{END_MARK} ({END_MARK} INT PRIMARY KEY)",
            f"INSERT INTO {END_MARK}.{END_MARK} VALUES (1)",
        )
        # A clean stop writes all dirty pages, which would else be done during the runs.
        server.stop()
        server.start()
        yield Stage(build, server, name, first, end, changes)
