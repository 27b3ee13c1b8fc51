"""Dumps, as the servers' own programs write them and as people then have them."""

import gzip
import subprocess

import pytest
from catalogs import Probe, ProbeError, listed_table
from servers import program

TABLES = ["plain", "订单"]
SCHEMA = [
    r"""CREATE TABLE plain (id INT UNSIGNED PRIMARY KEY COMMENT 'a; -- \'', kind ENUM('é', 'a;\\', '/*'),
        note TEXT CHARSET gbk, raw BLOB) CHARSET latin1""",
    "CREATE TABLE 订单 (编号 INT NOT NULL UNIQUE, `a;b` VARCHAR(5)) PARTITION BY HASH (编号) PARTITIONS 2",
    r"INSERT INTO plain VALUES (1, 2, '錦\'; DROP TABLE plain; -- ', x'00e55c27ff')",
    "CREATE VIEW seen AS SELECT id FROM plain",
    "CREATE PROCEDURE p() BEGIN DROP TABLE plain; CREATE TABLE plain (wrong INT); END",
    "CREATE TRIGGER g BEFORE INSERT ON plain FOR EACH ROW BEGIN SET @a = 1; SET @b = ';'; END",
]
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "no header": lambda text: text.replace("-- Host", "-- ").encode(),
}


def client(scene, name, *arguments):
    command = [program(scene.server.flavor, name), "--no-defaults", f"--socket={scene.server.socket}", "--user=root"]
    return subprocess.run([*command, *arguments], check=True, capture_output=True).stdout


@pytest.fixture
def reads_right(scene, tool, tmp_path):
    scene.sql(*SCHEMA)

    def check(content, what):
        path = tmp_path / "dump"
        path.write_bytes(content)
        with Probe(tool("catalog_probe")) as probe, scene.server.connect() as root, root.cursor() as cursor:
            assert probe.ask("dump", path, scene.sql("SELECT VERSION()")[0][0]) == [], what
            for table in TABLES:
                assert probe.table((scene.db, table)) == listed_table(cursor, (scene.db, table)), what

    return check


def test_options_of_mysqldump(scene, reads_right):
    for options in [
        ["--no-data", "--routines"],
        ["--routines", "--add-drop-database", "--databases"],
        ["--compact", "--skip-extended-insert"],
        ["--default-character-set=gbk", "--hex-blob"],
        ["--all-tablespaces", "--skip-quote-names", "--no-data"],
    ]:
        reads_right(client(scene, "mysqldump", *options, scene.db), options)


def test_ways_of_saving(scene, reads_right):
    text = client(scene, "mysqldump", "--no-data", "--routines", scene.db).decode()
    for way, save in SAVED_AS.items():
        reads_right(save(text), way)


def test_output_of_show_create_table(scene, reads_right):
    shown = [f"SHOW CREATE TABLE {table}" for table in TABLES]
    reads_right("\n".join(scene.sql(query)[0][1] for query in shown).encode(), "bare")
    for form in ["--batch", "--raw", "--table", "--vertical"]:
        reads_right(
            client(scene, "mysql", "--default-character-set=utf8mb4", form, "-e", ";".join(shown), scene.db), form
        )


def test_a_statement_that_is_not_understood_is_named_by_its_line(tool, tmp_path):
    path = tmp_path / "dump"
    path.write_text("USE d;\nCREATE TABLE a (x INT);\n\nCREATE TABLE b (\n  x WHAT\n);\nNONSENSE;\n")
    with Probe(tool("catalog_probe")) as probe:
        first, second = probe.ask("dump", path, "8.4.2")
        assert first.startswith(f"{path}:4: the table b stays unknown")
        assert second.startswith(f"{path}:7: ")
        assert probe.table(("d", "a")).kind == "table"


def test_a_definition_that_is_cut_short_is_left_out(tool, tmp_path):
    path = tmp_path / "dump"
    path.write_text("-- Server version\t8.4.2\nCREATE TABLE a (x INT);\nCREATE TABLE b (x TEXT) ENGINE=InnoDB")
    with Probe(tool("catalog_probe")) as probe:
        assert "cut short" in probe.ask("dump", path, "8.4.2")[0]
        assert probe.table(("any", "b")).kind.startswith("unknown")


@pytest.mark.parametrize("content", [b"", b"INSERT INTO t VALUES (1);\n", bytes(range(256)) * 9])
def test_a_file_without_tables_is_refused(tool, tmp_path, content):
    (tmp_path / "dump").write_bytes(content)
    with Probe(tool("catalog_probe")) as probe, pytest.raises(ProbeError, match="holds no table definition"):
        probe.ask("dump", tmp_path / "dump", "8.4.2")
