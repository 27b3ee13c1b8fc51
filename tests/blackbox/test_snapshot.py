"""`rowtap snapshot` on quiet tables: keys, names, flags, the progress bar and the examples.

test_cases.py holds the values against SELECT and against the stream.
"""

import fcntl
import itertools
import json
import os
import pty
import re
import struct
import subprocess
import termios
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from copying import COMMANDS, MAIN_FLAVORS, ROWS, copy, fill, reads
from truth import quote

from cli import PATIENCE_SECONDS

one_server = pytest.mark.flavors("mariadb")
main_servers = pytest.mark.flavors(*MAIN_FLAVORS)

WORDS = [
    "''",
    "' '",
    "'a'",
    "'A'",
    "'a '",
    "'a\\t'",
    "'a\\0'",
    "'ä'",
    "'ae'",
    "'b'",
    "'B'",
    "'c'",
    "'ch'",
    "'d'",
    "'h'",
]
WORDS += [
    "'ß'",
    "'ss'",
    "'z'",
    "'Å'",
    "'it''s'",
    "'\\\\'",
    "'%'",
    "'a,b'",
    "'10'",
    "'9'",
    "'中'",
    "'😀'",
    "'😁'",
    "'€'",
]
BYTES = [
    "X''",
    "X'00'",
    "X'0000'",
    "X'20'",
    "X'27'",
    "X'5c'",
    "X'61'",
    "X'6100'",
    "X'6120'",
    "X'80'",
    "X'ff'",
    "X'ffff'",
]
COLLATIONS = ["utf8mb4_general_ci", "utf8mb4_bin", "utf8mb4_unicode_ci", "utf8mb4_czech_ci", "latin1_swedish_ci"]
COLLATIONS += ["latin1_german2_ci", "gbk_chinese_ci", "utf16_general_ci", "ucs2_bin"]
NO_PAD = {"mysql-5.7": [], "mariadb": ["utf8mb4_nopad_bin", "utf8mb4_unicode_nopad_ci", "utf8mb4_uca1400_as_cs"]}
MYSQL_NO_PAD = ["utf8mb4_0900_ai_ci", "utf8mb4_0900_as_cs", "utf8mb4_0900_bin"]
WIDE_SET = "SET(" + ",".join(f"'m{bit}'" for bit in range(64)) + ")"
TIMES = ["'0000-00-00'", "'2024-00-00'", "'2024-02-29 23:59:59.999999'", "'2024-02-29 23:59:59.999998'", "'2038-01-01'"]
# A key column's type, and values in no order; the server drops those that it finds equal.
KEYS = {
    "BIGINT": [0, -1, 1, -(2**63), 2**63 - 1, 2**63 - 2, 2**53, 2**53 + 1, 10**12],
    "BIGINT UNSIGNED": [0, 2**64 - 1, 2**64 - 2, 2**63, 2**63 - 1],
    "DECIMAL(40,20)": ["-0.5", "0", "1", "1.00000000000000000001", "1.00000000000000000002", "-99999999999999999999"],
    "FLOAT": ["0.1", "0.10000001", "0.3", "-1e38", "16777216", "1e-40"],
    "FLOAT(7,2)": ["0.1", "0.11", "-0.3", "99999.99"],
    "DOUBLE": ["0.1", "0.10000000000000002", "-1e308", "5e-324", "0"],
    "BIT(64)": [0, 1, 49, 2**63, 2**64 - 2, 2**64 - 1],
    "YEAR": [0, 1901, 2000, 2001, 2155],
    "DATE": [*TIMES, "'2023-02-31'"],
    "DATETIME(6)": TIMES,
    "TIMESTAMP(6)": TIMES,
    "TIME(3)": ["'-838:59:59'", "'-00:00:00.001'", "'00:00:00'", "'24:00:00'", "'100:00:00.5'"],
    "ENUM('z','b','a','3','1')": ["'a'", "'b'", "'z'", "'1'", "'3'", "'none of them'"],
    "SET('z','b','a')": ["''", "'a'", "'b'", "'z'", "'z,a'", "'z,b,a'"],
    WIDE_SET: ["''", "'m0'", "'m62'", "'m63'", "'m63,m0'", "'m63,m1'"],
    "VARBINARY(4)": BYTES,
    "BINARY(4)": BYTES,
}
UUIDS = [f"'{a}0000000-0000-{v}000-8000-00000000000{b}'" for a, v, b in ["111", "219", "315", "947", "242"]]
MARIADB_KEYS = {"UUID": UUIDS, "INET6": ["'::'", "'::1'", "'10::'", "'9::'", "'::ffff:1.2.3.4'"]}
# Keys over the columns of GRID.
SHAPES = [
    "PRIMARY KEY (number, word, label)",
    "PRIMARY KEY (label, word, number)",
    "PRIMARY KEY (number DESC, word, label DESC)",
    "PRIMARY KEY (word(2), number, label)",
    "UNIQUE KEY (word, label, number)",
    "UNIQUE KEY (optional), UNIQUE KEY (word(3), label, number)",
    "PRIMARY KEY (number, word, label)) PARTITION BY HASH (number) (PARTITION p0, PARTITION p1",
]
GRID = "number INT NOT NULL, word VARCHAR(9) COLLATE utf8mb4_general_ci NOT NULL, "
GRID += "label ENUM('z','a','m') NOT NULL, optional INT"


def make_keyed_tables(scene, full):
    """Returns each table's definition, by its name. Its rows are told apart by `n`."""
    flavor = scene.server.flavor
    keys = KEYS | (MARIADB_KEYS if flavor == "mariadb" else {})
    for collation in (COLLATIONS if full else COLLATIONS[::4]) + NO_PAD.get(flavor, MYSQL_NO_PAD)[
        : None if full else 1
    ]:
        keys |= {f"{kind}(9) COLLATE {collation}": WORDS for kind in ("VARCHAR", "CHAR")}
    tables = [(f"k {kind} NOT NULL PRIMARY KEY", values) for kind, values in keys.items()]
    tables.append(("k TEXT COLLATE utf8mb4_general_ci NOT NULL, PRIMARY KEY (k(2))", WORDS))
    grid = [f"{n}, '{word}', '{label}', NULL" for n in (7, -1, 8) for word in ("bcde", "Aaaa", "ab") for label in "amz"]
    tables += [(f"{GRID}, {shape}", grid) for shape in SHAPES]
    statements = ["SET sql_mode = 'ALLOW_INVALID_DATES'"]
    for index, (definition, values) in enumerate(tables):
        statements.append(f"CREATE TABLE t{index} (n INT, {definition})")
        statements.append(
            f"INSERT IGNORE INTO t{index} VALUES " + ",".join(f"({n}, {v})" for n, v in enumerate(values))
        )
    scene.sql(*statements)
    return {f"t{index}": definition for index, (definition, _) in enumerate(tables)}


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
def test_every_kind_of_key_gives_each_row_once(cli, scene, full):
    tables = make_keyed_tables(scene, full)
    stored = Counter(scene.sql(" UNION ALL ".join(f"SELECT '{name}', n FROM {name}" for name in tables)))
    # With one row to a chunk, every key is a chunk's end.
    for chunk_rows in (1, 2, 5) if full else (1,):
        events = copy(cli, scene, "--chunk-rows", chunk_rows).done()
        copied = Counter((event["table"], event["after"]["n"]) for event in events)
        assert [(tables[name], n) for name, n in (stored - copied) + (copied - stored)] == []
    outcome = copy(cli, scene, "--chunk-rows", 4, "--where", "n % 2 = 0", command="tail")
    copied = Counter((event["table"], event["after"]["n"]) for event in outcome.done())
    assert copied == Counter(row for row in stored if row[1] % 2 == 0)
    read_whole = [tables[re.search(r"\.(t\d+) has no key", warning)[1]] for warning in outcome.warnings]
    assert sorted(read_whole) == sorted(text for text in tables.values() if re.match("k CHAR.*nopad", text))


@pytest.mark.short_flavors("mariadb")
def test_keys_whose_index_has_another_order_lose_no_row(cli, scene):
    thai = ["".join(letters) for size in (1, 2, 3) for letters in itertools.product("กขเิ่้", repeat=size)]
    scene.sql(
        "CREATE TABLE thai (k CHAR(8) CHARSET tis620 PRIMARY KEY)",
        "INSERT IGNORE INTO thai VALUES " + ",".join(f"('{word}')" for word in thai),
        "CREATE TABLE prefix (k VARCHAR(20) COLLATE utf8mb4_unicode_ci, PRIMARY KEY (k(6)))",
        "INSERT INTO prefix VALUES ('Aachen'), ('Straßburg'), ('Strasse'), ('Ulm')",
        *[f"CREATE TABLE part{n} (k VARCHAR(9) PRIMARY KEY) ENGINE=MyISAM SELECT 'a' AS k" for n in (1, 2)],
        "CREATE TABLE merged (k VARCHAR(9) PRIMARY KEY) ENGINE=MERGE UNION=(part1, part2)",
    )
    events = copy(cli, scene, "--chunk-rows", 1).done()
    for table in ("thai", "prefix", "merged"):
        copied = [(event["after"]["k"],) for event in events if event["table"] == table]
        assert sorted(copied) == sorted(scene.sql(f"SELECT k FROM {table}")), table


@main_servers
def test_a_chunk_reads_only_its_own_rows(cli, scene):
    """A key that the server can't find a range by would make the copy quadratic."""
    scene.sql(
        "CREATE TABLE t (label ENUM('z','a'), word VARCHAR(9), id BIGINT, PRIMARY KEY (label, word, id))",
        "INSERT INTO t VALUES " + ",".join(f"({n % 2 + 1}, 'w{n % 3}', {n**5})" for n in range(3000)),
    )

    def rows_read():
        return sum(int(count) for _, count in scene.sql("SHOW GLOBAL STATUS LIKE 'Handler_read_%next'"))

    for arguments in ([], ["--where", "id >= 0"]):
        before = rows_read()
        assert len(copy(cli, scene, "--chunk-rows", 50, *arguments).done_quietly()) == 3000
        assert rows_read() - before < 3 * 3000, arguments


@pytest.mark.short_flavors("mariadb")
@pytest.mark.parametrize("command", COMMANDS)
def test_tables_without_a_usable_key_are_read_whole(cli, scene, command):
    for name, definition in {"bare": "(a INT)", "nullable": "(a INT, UNIQUE (a))"}.items():
        scene.sql(f"CREATE TABLE {name} {definition}", f"INSERT INTO {name} VALUES (NULL), (NULL), (1), (NULL), (2)")
    outcome = copy(cli, scene, "--chunk-rows", 2, command=command)
    for name, warning in zip(["bare", "nullable"], outcome.warnings, strict=True):
        assert Counter(row["a"] for row in reads(outcome.done(), name)) == {None: 3, 1: 1, 2: 1}
        assert f"{scene.db}.{name} has no key" in warning


@pytest.mark.short_flavors("mysql-5.7", "mariadb")
@pytest.mark.parametrize("command", COMMANDS)
def test_names_may_hold_anything(cli, scene, command):
    database = f"{scene.db} `é'?%"
    names = ["select", "a`b", "a.b", "it's", 'say "x"', "back\\slash", "?", "--", "/* x", "line\nfeed", "表", "1e3"]
    statements = [f"CREATE DATABASE {quote(database)}"]
    for name in names:
        table = f"{quote(database)}.{quote(name)}"
        statements.append(f"CREATE TABLE {table} ({quote(name)} INT NOT NULL, UNIQUE {quote(name)} ({quote(name)}))")
        statements.append(f"INSERT INTO {table} VALUES (1), (2)")
    try:
        scene.sql(*statements)
        arguments = ["--source", scene.url, "--include", f"{scene.db} *", "--chunk-rows", 1]
        events = cli.run(*COMMANDS[command], *arguments).done_quietly()
    finally:
        scene.sql(f"DROP DATABASE {quote(database)}")
    assert [(event["db"], event["table"], event["pk"], event["after"]) for event in events] == [
        (database, name, [name], {name: number}) for name in sorted(names) for number in (1, 2)
    ]


@one_server
def test_read_events(cli, scene):
    fill(scene, ids=[1])
    scene.sql("CREATE TABLE empty (id INT PRIMARY KEY)", "CREATE VIEW v AS SELECT * FROM t", "CREATE SEQUENCE s")
    start = datetime.now(UTC)
    outcome = copy(cli, scene)
    [event] = outcome.done_quietly()
    assert start <= datetime.fromisoformat(event.pop("ts")) <= datetime.now(UTC)
    assert event == {"op": "read", "db": scene.db, "table": "t", "pk": ["id"], "after": scene.select("t")[0]}
    assert outcome.stderr == f"rowtap: copied {scene.db}.empty: 0 rows\nrowtap: copied {scene.db}.t: 1 row\n"


@one_server
@pytest.mark.full_only
def test_rows_that_outgrow_a_chunk(cli, scene):
    scene.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, note LONGTEXT)",
        "INSERT INTO t SELECT seq, REPEAT('x', IF(seq > 60, 1500000, 1)) FROM seq_1_to_80",
        "UPDATE t SET note = REPEAT('y', 17000000) WHERE id = 70",
    )
    copied = [(row["id"], len(row["note"])) for row in reads(copy(cli, scene).done_quietly())]
    assert copied == scene.sql("SELECT id, LENGTH(note) FROM t ORDER BY id")


@one_server
@pytest.mark.parametrize("command", COMMANDS)
def test_where(cli, scene, command):
    fill(scene)
    events = copy(cli, scene, "--where", "id < 3 OR id > 1497 -- both ends", "--chunk-rows", 99, command=command).done()
    assert [row["id"] for row in reads(events)] == [0, 1, 2, 1498, 1499]
    for condition in ["missing = 1", "id <", "TRUE) OR (TRUE", "id = ?"]:
        assert copy(cli, scene, "--where", condition, command=command).stopped("condition", status=2) == []


@one_server
@pytest.mark.parametrize("command", COMMANDS)
def test_throttle(cli, scene, command):
    fill(scene)
    start = time.monotonic()
    assert reads(copy(cli, scene, "--rows-per-second", 2 * ROWS, command=command).done_quietly()) == scene.select("t")
    assert time.monotonic() - start > 0.3  # half a second, less the first chunk and a little credit


@one_server
def test_flags_that_do_not_go_together(cli, scene):
    cli.run("tail", "--source", scene.url, "--snapshot", "--from", "earliest").stopped("--from", status=2)
    cli.run("tail", "--source", scene.url, "--where", "TRUE").stopped("need --snapshot", status=2)


@one_server
@pytest.mark.parametrize("command", COMMANDS)
def test_progress_bar_on_a_terminal(cli, scene, command):
    fill(scene)
    scene.sql("ANALYZE TABLE t")
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 66, 0, 0))
    words = [*COMMANDS[command], "--source", scene.url, "--include", scene.db, "--rows-per-second", 2 * ROWS]
    process = subprocess.Popen(cli.command(*words), stdout=subprocess.DEVNULL, stderr=terminal)
    cli.kill_at_end(process)
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as output:  # EIO is a terminal's end of file
        while data := output.read(4096):
            shown += data
    assert process.wait(PATIENCE_SECONDS) == 0
    bars = re.findall(r"\r(\[[#-]{20}\] .*?)\x1b\[K", shown.decode())
    assert any(re.match(r"\[#+-+\] +\d+%  [\d,]+ rows  [\d,]+/s  0:\d\d left", bar) for bar in bars), shown
    assert max(map(len, bars)) < 66
    assert f"\r\x1b[Krowtap: copied {scene.db}.t: 1,500 rows\r\n" in shown.decode()


def run_example(rowtap, name, scene):
    fill(scene, "a", range(3))
    fill(scene, "b", range(2))
    run = subprocess.run([rowtap.parent / "examples" / name, scene.url, scene.db], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout.splitlines()


@one_server
def test_example_that_prints(rowtap, scene):
    lines = [
        json.loads(line)["after"] if line[0] == "{" else line for line in run_example(rowtap, "print_snapshot", scene)
    ]
    a, b = f"{scene.db}.a", f"{scene.db}.b"
    first = [f"start of {a}", *scene.select("a"), f"end of {a}: 3 rows"]
    assert lines == [*first, f"start of {b}", *scene.select("b"), f"end of {b}: 2 rows"]


@one_server
def test_example_that_counts(rowtap, scene):
    lines = run_example(rowtap, "count_rows", scene)
    assert lines == [f"{scene.db}.a: counted 3, copied 3", f"{scene.db}.b: counted 2, copied 2"]
