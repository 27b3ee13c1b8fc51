"""A seeded source of DDL. It looks at the tables as they are, so that the server accepts most of what it writes."""

from collections.abc import Callable
from dataclasses import dataclass

from catalogs import Column, Name, Table
from random_columns import CHARSETS, COLUMN_NAMES, Parts

DATABASES = ["one", "Two 库"]
NAMES = [(database, table) for database in DATABASES for table in ["t", "u", "order", "Mixed", "表"]]
OPTIONS = ["ENGINE=InnoDB", "ENGINE MyISAM", "COMMENT 'CHARSET=gbk, ('", "ROW_FORMAT=DYNAMIC", "MAX_ROWS = 7"]
MODES = [
    "",
    "",
    "STRICT_ALL_TABLES",
    "ANSI_QUOTES",
    "NO_BACKSLASH_ESCAPES",
    "ANSI,NO_BACKSLASH_ESCAPES",
    "REAL_AS_FLOAT",
]


@dataclass
class Step:
    sql: str
    touches: list[Name]


class Generator(Parts):
    def __init__(self, seed: int, flavor: str) -> None:
        super().__init__(seed, flavor)
        self.tables = {name: Table("absent") for name in NAMES}
        self.database = DATABASES[0]
        self.encoding = "utf8"

    def new_session(self) -> list[str]:
        """Statements that give the session other settings."""
        self.mode = self.pick(*MODES, *["ORACLE"] * self.mariadb, *["MAXDB"] * (not self.mysql8))
        if self.mode == "MAXDB":
            self.mode += ",ANSI_QUOTES"
        self.database = self.pick(*DATABASES)
        self.encoding = self.pick("utf8", "utf8", "utf8", "gbk")
        settings = [
            f"sql_mode = '{self.mode}'",
            f"character_set_server = {self.pick('latin1', 'utf8mb4', 'gbk')}",
            f"explicit_defaults_for_timestamp = {self.pick('ON', 'OFF')}",
            *["system_versioning_alter_history = KEEP"] * self.mariadb,
            # In ANSI mode the server logs such a table without its character set.
            *[f"sql_generate_invisible_primary_key = {self.chance(0.15) and 'ANSI,' not in self.mode}"] * self.mysql8,
        ]
        return [f"SET {', '.join(settings)}", f"USE `{self.database}`"]

    def step(self) -> Step:
        present = self.names("table")
        if len(present) < 3:
            return self.create()
        name = self.random.choice(present)
        makers: list[tuple[int, Callable[[], Step]]] = [
            (60, lambda: self.alter(name)),
            (10, self.create),
            (8, lambda: self.index(name)),
            (5, self.drop),
            (4, lambda: self.rename(name)),
            (3, lambda: self.like(name)),
            (3, lambda: Step(f"INSERT IGNORE INTO {self.table(name)} () VALUES ()", [])),
            (3, lambda: Step(f"TRUNCATE {self.table(name)}", [name])),
            (2, self.view_or_sequence),
            (1, self.on_database),
        ]
        step = self.random.choices([maker for _, maker in makers], [weight for weight, _ in makers])[0]()
        prefix = self.maybe(0.03 * self.mariadb, "SET STATEMENT lock_wait_timeout = 5 FOR ")
        return Step(self.comment() + prefix + step.sql, step.touches)

    def names(self, kind: str) -> list[Name]:
        return [name for name, table in self.tables.items() if table.kind == kind]

    def free_name(self) -> Name:
        return self.random.choice(self.names("absent") if self.names("absent") and self.chance(0.8) else NAMES)

    def table(self, name: Name) -> str:
        database = "" if name[0] == self.database and self.chance(0.7) else f"`{name[0]}`."
        return database + self.quoted(name[1])

    def creation(self, kind: str) -> str:
        return self.pick(
            f"CREATE {kind}", f"CREATE {kind} IF NOT EXISTS", f"CREATE {'OR REPLACE' * self.mariadb} {kind}"
        )

    def option(self) -> str:
        return self.pick(*OPTIONS, *[f"{self.pick('', 'DEFAULT')} {self.charset()}"] * 4)

    def create(self) -> Step:
        name = self.free_name()
        names = self.random.sample(COLUMN_NAMES, self.random.randint(1, 5))
        elements = [self.column(column) for column in names]
        columns = [Column(column, "", "", True, False, False, False) for column in names]
        for _ in range(self.random.choice([0, 0, 1, 2])):
            elements.insert(self.random.randint(0, len(elements)), self.key(columns))
        options = [self.option() for _ in range(self.random.randint(0, 2))]
        if self.mariadb and self.chance(0.1):
            options.append("WITH SYSTEM VERSIONING")
            periods = "s TIMESTAMP(6) AS ROW START, z TIMESTAMP(6) AS ROW END INVISIBLE, PERIOD FOR SYSTEM_TIME (s, z)"
            elements += [periods] * self.chance(0.5)
        if self.mariadb and self.chance(0.04):
            elements.append("since DATE, till DATE, PERIOD FOR p (since, till)")
            elements += [f"UNIQUE ({self.quoted(names[0])}, p WITHOUT OVERLAPS)"] * self.chance(0.5)
        tail = self.pick(" ", ", ").join(options) + self.maybe(0.03, " PARTITION BY KEY () PARTITIONS 2")
        return Step(f"{self.creation('TABLE')} {self.table(name)} ({', '.join(elements)}) {tail}", [name])

    def like(self, original: Name) -> Step:
        name = self.free_name()
        source = self.pick("LIKE {}", "(LIKE {})").format(self.table(original))
        return Step(f"{self.creation('TABLE')} {self.table(name)} {source}", [name])

    def drop(self) -> Step:
        names = self.random.sample(NAMES, self.random.randint(1, 2))
        kind = self.pick("TABLE", "TABLE", "TABLE", "VIEW", "SEQUENCE" if self.mariadb else "TABLES")
        return Step(f"DROP {kind} IF EXISTS {', '.join(map(self.table, names))}", names)

    def rename(self, name: Name) -> Step:
        spare, other = self.free_name(), self.random.choice(NAMES)
        pairs = [(name, spare), (other, name), (spare, other)][: self.random.randint(1, 3)]
        text = ", ".join(f"{self.table(old)} TO {self.table(new)}" for old, new in pairs)
        return Step(f"RENAME TABLE {self.if_mariadb('IF EXISTS')} {text}", [name, spare, other])

    def view_or_sequence(self) -> Step:
        name = self.free_name()
        if self.mariadb and self.chance(0.5):
            return Step(f"{self.creation('SEQUENCE')} {self.table(name)} START WITH 3", [name])
        return Step(f"{self.creation('VIEW')} {self.table(name)} AS SELECT 1 AS n", [name])

    def on_database(self) -> Step:
        database = self.pick(*DATABASES)
        options = self.maybe(0.7, f"CHARACTER SET {self.pick(*CHARSETS[:-1])}", "DEFAULT COLLATE gbk_bin")
        verb = self.pick("ALTER DATABASE", "ALTER SCHEMA", self.creation("DATABASE"))
        return Step(f"{verb} `{database}` {options}", [name for name in NAMES if name[0] == database])

    def existing_key(self, table: Table) -> str:
        name = self.pick(*table.keys, *["k1"] * (not table.keys))
        return "`PRIMARY`" if name == "PRIMARY" else self.quoted(self.respelled(name) if name.isalnum() else name)

    def index(self, name: Name) -> Step:
        table = self.tables[name]
        if table.keys and self.chance(0.5):
            key = self.existing_key(table)
            return Step(f"DROP INDEX {self.if_mariadb('IF EXISTS')} {key} ON {self.table(name)}", [name])
        head = self.creation(self.pick("INDEX", "UNIQUE INDEX")) if self.mariadb else "CREATE UNIQUE INDEX"
        return Step(f"{head} {self.key_name()} ON {self.table(name)} {self.key_parts(table.columns)}", [name])

    def alter(self, name: Name) -> Step:
        table = self.tables[name]
        clauses = [self.clause(table) for _ in range(self.random.choice([1, 1, 1, 2, 2, 3, 4]))]
        touches = [name]
        # MariaDB 10.11 leaves the old table behind if its name is not ASCII.
        if self.chance(0.03) and (name[1].isascii() or not self.mariadb):
            touches.append(self.free_name())
            clauses.append(f"RENAME {self.pick('', 'TO', 'AS')} {self.table(touches[1])}")
        self.random.shuffle(clauses)
        return Step(f"ALTER TABLE {self.table(name)} {self.if_mariadb('WAIT 3')} {', '.join(clauses)}", touches)

    def clause(self, table: Table) -> str:
        if self.chance(0.6):
            return self.column_clause(table)
        if self.chance(0.3):
            versioning = ["ADD SYSTEM VERSIONING", "DROP SYSTEM VERSIONING"] * self.mariadb
            conversion = f"CONVERT TO CHARACTER SET {self.pick(*CHARSETS, 'DEFAULT')}"
            return self.pick(*[self.option()] * 3, conversion, conversion, "ALGORITHM=COPY", "FORCE", *versioning)
        if len(table.keys) < self.random.randint(1, 5):
            return "ADD " + self.key(table.columns, self.if_mariadb("IF NOT EXISTS"))
        key = self.existing_key(table)
        return self.pick(
            *[f"DROP {self.pick('KEY', 'INDEX')} {self.if_mariadb('IF EXISTS')} {key}"] * 4,
            f"DROP {self.pick('CONSTRAINT', 'FOREIGN KEY')} {key}",
            f"RENAME {self.pick('KEY', 'INDEX')} {key} TO {self.key_name()}",
            "DROP PRIMARY KEY",
        )

    def column_clause(self, table: Table) -> str:
        names = [column.name for column in table.columns]
        taken = {name.lower() for name in names}
        free = [name for name in COLUMN_NAMES if name.lower() not in taken]
        new = self.pick(*(free if free and self.chance(0.85) else COLUMN_NAMES))
        old = self.respelled(self.pick(*(names if self.chance(0.95) else COLUMN_NAMES)))
        place = self.maybe(0.5, "FIRST", *[f"AFTER {self.quoted(self.pick(*names, *names, new))}"] * 2)
        word = self.pick("", "COLUMN")
        existing = f"{word} {self.if_mariadb('IF EXISTS')}"
        if self.chance(0.5):
            if len(names) > self.random.randint(1, 10):
                return f"DROP {existing} {self.quoted(old)}"
            added = self.pick(*[f"{self.column(new)} {place}"] * 9, f"({self.column(new)}, {self.column('last')})")
            return f"ADD {word} {self.if_mariadb('IF NOT EXISTS')} {added}"
        visibility = ["SET INVISIBLE", "SET VISIBLE"] * self.mysql8
        return self.pick(
            *[f"MODIFY {existing} {self.column(old)} {place}"] * 3,
            *[f"CHANGE {existing} {self.quoted(old)} {self.column(new)} {place}"] * 2,
            *[f"RENAME COLUMN {self.quoted(old)} TO {self.quoted(new)}"] * (self.mysql8 or self.mariadb),
            f"ALTER {word} {self.quoted(old)} {self.pick('SET DEFAULT 1', 'DROP DEFAULT', *visibility)}",
        )
