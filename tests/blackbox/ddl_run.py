"""Runs random DDL on a server, and holds the catalog that follows its log against information_schema."""

import re
from contextlib import suppress
from typing import Any

import pymysql
from catalogs import Column, Name, Probe, Table, listed_table
from random_ddl import DATABASES, NAMES, Generator, Step
from servers import Server

STEPS_PER_SESSION = 25
STEPS_REMEMBERED = 12
# The log does not always settle it; then the table must become unknown.
NO_KEY_CERTAIN = "it can't be told which unique key now stands for the primary key"
# Errors from this number on are the client's: the server is gone.
CLIENT_ERRORS = range(2000, 2100)


class ServerCrash(Exception):
    pass


class Run:
    def __init__(self, server: Server, tracker: Probe, seed: int) -> None:
        self.server = server
        self.tracker = tracker
        self.generator = Generator(seed, server.flavor)
        self.writer = server.connect().cursor()
        self.reader = server.connect().cursor()
        self.attempts = 0
        self.accepted = 0
        self.refusals = 0
        self.differences: list[str] = []
        self.history: dict[Name, list[str]] = {name: [] for name in NAMES}
        self.log = server.data / server.rotate()
        self.reader.execute("CREATE DATABASE anchor")
        self.reader.execute("CREATE TABLE anchor.parent (id INT PRIMARY KEY)")
        for database in DATABASES:
            self.reader.execute(f"CREATE DATABASE `{database}`")

    def close(self) -> None:
        for database in [*DATABASES, "anchor"]:
            self.reader.execute(f"DROP DATABASE `{database}`")
        self.writer.connection.close()
        self.reader.connection.close()

    def advance(self) -> None:
        """Goes on until the server has accepted one more DDL statement."""
        while True:
            if self.attempts % STEPS_PER_SESSION == 0:
                self._change_session()
            self.attempts += 1
            step = self.generator.step()
            accepted = self._execute(step)
            if not accepted and "ALTER TABLE" in step.sql:
                self._undo_unlogged_effects(step)
            logged = self.tracker.ask("log", self.log)
            if logged and not accepted and "REPLACE" in step.sql:
                # MariaDB drops the old table, logs the failed statement, and so leaves the name unknown.
                self.reader.execute("DROP TABLE IF EXISTS `{}`.`{}`".format(*step.touches[0]))
                logged += self.tracker.ask("log", self.log)
            if accepted or logged:
                self._check(step, logged)
            if accepted and step.touches:
                self.accepted += 1
                return

    def compare(self, probe: Probe, name: Name, story: str) -> None:
        listed, tracked = self.generator.tables[name], probe.table(name)
        if not _differences(listed, tracked):
            return
        if tracked.kind.endswith(NO_KEY_CERTAIN):
            self.refusals += 1
            self._drop([name])
            return
        # A label that is marked as doubtful is never shown, so it may differ.
        if tracked.kind == listed.kind == "table" and len(tracked.columns) == len(listed.columns):
            cut = [index for index, column in enumerate(listed.columns) if _is_garbled(column, tracked.columns[index])]
            for index in [*cut, *(column for column, _ in probe.details(name)["doubtful"])]:
                tracked.columns[index] = tracked.columns[index]._replace(type=listed.columns[index].type)
            # Likewise an order of keys that is marked so. The key that identifies a row must still be right.
            if probe.details(name)["keys_uncertain"] and tracked.keys == listed.keys:
                tracked.keys = listed.keys
        if differences := _differences(listed, tracked):
            self._record([name], f"{name} {story}\n{differences}")

    def compare_all(self, probe: Probe, story: str) -> None:
        for name in NAMES:
            self.compare(probe, name, story)

    def _record(self, names: list[Name], difference: str) -> None:
        steps = [sql for name in names for sql in self.history[name]]
        self.differences.append("\n".join([difference, "last statements:", *steps]))
        print(f"\nDIFFERENCE {self.differences[-1]}", flush=True)
        self._drop(names)

    def _drop(self, names: list[Name]) -> None:
        """Lets the run go on, and tell each difference once."""
        for name in names:
            kind = "VIEW" if self.generator.tables[name].kind == "view" else "TABLE"
            self.reader.execute("DROP {} IF EXISTS `{}`.`{}`".format(kind, *name))
            self.generator.tables[name] = Table("absent")
        self.tracker.ask("log", self.log)

    def _change_session(self) -> None:
        self.writer.execute("SET NAMES utf8mb4")
        for statement in self.generator.new_session():
            self.writer.execute(statement)
        if self.generator.encoding != "utf8":
            self.writer.execute(f"SET NAMES {self.generator.encoding}")

    def _execute(self, step: Step) -> bool:
        try:
            # An error message in another character set must not hide the error.
            with suppress(UnicodeError):
                self.writer.execute(step.sql.encode(self.generator.encoding))
                return True
        except pymysql.MySQLError as error:
            if error.args[0] in CLIENT_ERRORS:
                raise ServerCrash(step.sql) from error
        return False

    def _undo_unlogged_effects(self, failed: Step) -> None:
        name = failed.touches[0]
        if re.search("RENAME (KEY|INDEX)", failed.sql):
            # The open table has taken a foreign key's index for the user's own.
            self.reader.execute("FLUSH LOCAL TABLES `{}`.`{}`".format(*name))
        # MySQL 5.7 keeps the other changes when it fails at the table's new name.
        may_be_half_done = self.server.flavor == "mysql-5.7" and len(failed.touches) > 1
        if may_be_half_done and listed_table(self.reader, name) != self.generator.tables[name]:
            self._drop([name])

    def _check(self, step: Step, logged: list[Any]) -> None:
        before = [self.generator.tables[name] for name in step.touches[:1]]
        for name in step.touches:
            self.generator.tables[name] = listed_table(self.reader, name)
            self.history[name] = [*self.history[name], step.sql][-STEPS_REMEMBERED:]
        story = f"after {step.sql!r} in mode {self.generator.mode!r}\nbefore: {before}"
        for event in logged:
            if event.get("is_dml") or not event.get("least", 0) <= event.get("logged", 0) <= event.get("most", 0):
                self._record(step.touches, f"{event} {story}")
        for name in step.touches:
            self.compare(self.tracker, name, story)


def _is_garbled(listed: Column, tracked: Column) -> bool:
    """Each server has its own way with label bytes that are not valid utf8mb3. MySQL 5.7 stops the list there."""
    return "?" in tracked.type and (listed.charset == "binary" or listed.type.count("'") % 2 == 1)


def _differences(listed: Table, tracked: Table) -> str:
    if listed.kind != tracked.kind:
        return f"listed: {listed.kind}\ntracked: {tracked.kind}"
    pairs: list[tuple[object, object]] = [
        ([column.name for column in listed.columns], [column.name for column in tracked.columns]),
        *zip(listed.columns, tracked.columns, strict=False),
        (listed.primary_key, tracked.primary_key),
        (listed.keys, tracked.keys),
        (listed.unique_keys(), tracked.unique_keys()),
        (listed.charset, tracked.charset),
    ]
    return "\n".join(f"listed: {theirs}\ntracked: {ours}" for theirs, ours in pairs if theirs != ours)
