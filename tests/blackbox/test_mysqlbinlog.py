"""`rowtap mysqlbinlog` prints what MySQL 8.4's program prints, and its script rebuilds the tables."""

import gzip
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pymysql
import pytest
from case_file import CASES, MARKS, NOT_DATA, Case, load_case, play
from mysqlbinlogs import Mysqlbinlogs, offsets, remote, replay, row_lines
from replication import catch_up, replicate
from scene import Scene, logged_gtids
from servers import DIE_WITH_PARENT, Server
from truth import quote, read_tables

from cli import wait_until

MYSQL = ("mysql-5.7", "mysql-8.0", "mysql-8.4", "mysql-9")
DATA = Path(__file__).parents[1] / "data"
WITH_EACH_FLAG = ("tx-compression", "tx-rows-query", "tx-xa")
REPLAYED = (*WITH_EACH_FLAG, "json-partial", "value-escapes", "value-compressed-columns")
PRINTED = (
    *REPLAYED, "image-minimal", "image-partitions", "json-scalars", "json-typed", "value-bit-year", "value-char-binary",
    "value-datetime", "value-decimal", "value-enum-set", "value-float", "value-geometry", "value-integers",
    "value-time", "value-timestamp",
)  # fmt: skip
# The scripts of the servers' own programs fail on these in the same way.
NOT_REPLAYABLE = {
    "mysql": ("ddl-database-charset", "ddl-enum-connection-charset", "ddl-sql-mode"),
    "mariadb": ("ddl-database-charset", "charset-collations", "ddl-mariadb-hidden-columns"),
}


def cases(flavor: str, short: tuple[str, ...], full: bool) -> list[Case]:
    loaded = [load_case(path, flavor) for path in CASES if full or path.stem in short]
    return [case for case in loaded if flavor in case.servers]


@pytest.mark.flavors(*MYSQL)
@pytest.mark.short_flavors("mysql-8.4")
def test_cases_print_as_from_the_original(server: Server, mysqlbinlog: Mysqlbinlogs, full: bool) -> None:
    for case in cases(server.flavor, PRINTED, full):
        if case.name == "value-vector":  # newer than that program
            continue
        files = server.binlogs(*play(server, case)[:2])
        if (server.flavor, case.name) == ("mysql-5.7", "json-typed"):  # -v would show its JSON's raw bytes
            assert b"BINLOG" in mysqlbinlog.agree(*files)
            continue
        assert b"### INSERT" in mysqlbinlog.agree("-vv", *files)
        if full or case.name in WITH_EACH_FLAG:
            mysqlbinlog.agree_with_each_flag(files)


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
def test_the_script_rebuilds_the_tables(
    flavor: str, start_server: Callable[..., Server], mysqlbinlog: Mysqlbinlogs, full: bool
) -> None:
    packing = ["--log-bin-compress", "--log-bin-compress-min-len=10"] if flavor == "mariadb" else []
    source, copy = start_server(*packing), start_server()
    for case in cases(flavor, REPLAYED, full):
        if case.name in NOT_REPLAYABLE[flavor.partition("-")[0]]:
            continue
        ends: list[str] = []

        def end_file(number: int, last: int = len(case.statements), ends: list[str] = ends) -> None:
            if number == last:
                ends.append(source.rotate())

        first, end, states = play(source, case, end_file)
        replay(mysqlbinlog.script("-vv", *source.binlogs(first, ends[0])), copy)
        with copy.connect() as connection:
            connection.query("SET time_zone = '+00:00'")
            assert read_tables(connection, NOT_DATA) == states[-1], case.name
        replay(mysqlbinlog.script(*source.binlogs(ends[0], end)), copy)
        assert not copy.query(f"SHOW DATABASES LIKE '{MARKS}'")
    assert logged_gtids(copy) == logged_gtids(source)


def log_statements(scene: Scene, folder: Path) -> None:
    """Every kind of event that statement logging has."""
    data = folder / "rows.txt"
    data.write_text("".join(f"{number}\t{'x' * 100}\n" for number in range(100, 3000)))
    locale = "en_GB" if scene.server.flavor == "mysql-5.7" else "de_DE"  # its build has no files of messages
    statements = [
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v TEXT)",
        "SET binlog_format = STATEMENT",
        "INSERT INTO t (v) VALUES (RAND())",
        "SET @a = 1.50, @b = 25e299, @c = 'x', @d = NULL, @e = -5, @f = ~0, @g = _latin1'', @`h``` = x'0041'",
        "INSERT INTO t (v) VALUES (@a), (@b), (@c), (@d), (@e), (@f), (@g), (@`h```), (LAST_INSERT_ID())",
        f"SET time_zone = '+01:00', lc_time_names = '{locale}', auto_increment_increment = 3, foreign_key_checks = 0",
        "INSERT INTO t (v) VALUES (NOW(6)), (MONTHNAME('2020-03-01'))",
        f"LOAD DATA LOCAL INFILE '{data}' INTO TABLE t",
        f"LOAD DATA LOCAL INFILE '{data}' REPLACE INTO TABLE t",
        "CREATE TEMPORARY TABLE scratch (v INT)",
        "INSERT INTO scratch VALUES (7)",
        "INSERT INTO t (v) SELECT v FROM scratch",
        "DROP TEMPORARY TABLE scratch",
    ]
    with scene.server.connect(database=scene.db, local_infile=True) as connection:
        for statement in statements:
            connection.query(statement)


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
def test_statement_logging(start_server: Callable[..., Server], mysqlbinlog: Mysqlbinlogs, tmp_path: Path) -> None:
    scene = Scene(start_server("--local-infile=1"))
    log_statements(scene, tmp_path)
    files, rows = scene.files(), scene.sql("SELECT * FROM t ORDER BY id")
    if scene.server.flavor != "mariadb":
        mysqlbinlog.agree_with_each_flag(files)
    scene.drop()
    scene.server.query("CREATE DATABASE renamed CHARACTER SET utf8mb4")
    replay(mysqlbinlog.script("--skip-gtids", f"--rewrite-db={scene.db}->renamed", *files), scene.server)
    assert scene.server.query("SELECT * FROM renamed.t ORDER BY id") == rows


@pytest.mark.flavors("mysql-8.4")
def test_variables_of_every_collation(scene: Scene, mysqlbinlog: Mysqlbinlogs) -> None:
    collations = scene.sql("SELECT character_set_name, collation_name FROM information_schema.collations")
    values = [f"@v{n} = CONVERT('a' USING {quote(row[0])}) COLLATE {quote(row[1])}" for n, row in enumerate(collations)]
    rows = ", ".join(f"(@v{n})" for n in range(len(values)))
    scene.sql(
        "CREATE TABLE t (v BLOB)",
        "SET binlog_format = STATEMENT",
        "SET " + ", ".join(values),
        f"INSERT t VALUES {rows}",
    )
    assert mysqlbinlog.agree(*scene.files()).count(b" COLLATE `") == len(collations)


@pytest.mark.flavors("mysql-8.4")
def test_odd_texts_and_a_statement_too_large_for_memory(scene: Scene, mysqlbinlog: Mysqlbinlogs) -> None:
    scene.sql(
        "CREATE TABLE `a``b` (j JSON, v LONGBLOB)",
        "SET binlog_rows_query_log_events = ON",
        "INSERT INTO `a``b` (j)\r\n\n\nVALUES (JSON_ARRAY(CHAR(31 USING utf8mb4), '\\\\u001f')),"
        " (JSON_QUOTE('a\\n\"\\\\')),"
        " (CAST(CAST(REPEAT('x', 200) AS BINARY) AS JSON)), (CAST(1.50 AS JSON)), (CAST(TIME'-1:2:3' AS JSON))\n",
        "INSERT INTO `a``b` (v) SELECT REPEAT(x'0027415c', 700000) FROM `a``b`",
    )
    assert len(mysqlbinlog.agree("-vv", *scene.files())) > 40 << 20


def test_every_start_and_stop(mysqlbinlog: Mysqlbinlogs, full: bool) -> None:
    for log in (DATA / "mysql-8.4-tx-xa.binlog", DATA / "mysql-8.4-compressed-tx-xa.binlog"):
        for number, offset in list(enumerate(offsets(mysqlbinlog.agree(log))))[:: 1 if full else 7]:
            mysqlbinlog.agree("-v", "-j", str(offset), log)
            mysqlbinlog.agree("-d", "app", f"--stop-position={offset}", log)
            mysqlbinlog.agree("-v", "-o", str(number), log)


def test_a_link_files_and_pipes(mysqlbinlog: Mysqlbinlogs, tmp_path: Path) -> None:
    log = DATA / "mysql-5.7-basic-dml.binlog"
    script = mysqlbinlog.agree("-v", log)
    (tmp_path / "mysqlbinlog").symlink_to(mysqlbinlog.rowtap)
    assert mysqlbinlog.run([tmp_path / "mysqlbinlog", "--no-defaults", "-v", log]).stdout == script
    assert mysqlbinlog.script("-vr", tmp_path / "out.sql", log) == b""
    assert (tmp_path / "out.sql").read_bytes() == script
    (tmp_path / "log.gz").write_bytes(gzip.compress(log.read_bytes()))
    assert mysqlbinlog.script("-v", tmp_path / "log.gz") == script
    mysqlbinlog.agree("-v", "-", stdin=log.read_bytes() * 2)
    mysqlbinlog.agree(DATA / "mysql-8.4-basic-dml.binlog", log, log)
    assert b"would overwrite" in mysqlbinlog.ours("-r", tmp_path / "log.gz", tmp_path / "log.gz").stderr


def test_damage_ends_the_script_with_an_error(mysqlbinlog: Mysqlbinlogs, tmp_path: Path) -> None:
    whole = (DATA / "mysql-8.4-basic-dml.binlog").read_bytes()
    starts = offsets(mysqlbinlog.agree("-", stdin=whole))
    log = tmp_path / "binlog.000001"
    for start in starts[5:45:4]:
        flipped = whole[: start + 20] + bytes([whole[start + 20] ^ 1]) + whole[start + 21 :]
        for damaged in (whole[: start + 22], flipped):
            log.write_bytes(damaged)
            mysqlbinlog.agree("-v", "--verify-binlog-checksum", log, succeeds=False)
            assert f"error: {log}:{start}: ".encode() in mysqlbinlog.ours(log).stderr
    mysqlbinlog.agree("-j", str(starts[50]), log)
    in_use = whole[:21] + b"\1" + whole[22:]
    log.write_bytes(in_use[: starts[20] + 22])
    mysqlbinlog.agree(log)
    mysqlbinlog.agree("--skip-force-if-open", log, succeeds=False)
    log.write_bytes(in_use[: starts[20] + 11] + b"\1" + in_use[starts[20] + 12 :])
    assert b"disagrees with its end position" in mysqlbinlog.ours(log).stderr
    assert b"no intact event starts here" in mysqlbinlog.ours("-j", str(starts[50] + 1), log).stderr
    log.write_bytes(b"not a binlog")
    mysqlbinlog.agree(log, succeeds=False)
    mysqlbinlog.agree(tmp_path / "missing", succeeds=False)


@pytest.mark.flavors("mysql-8.4")
def test_a_filter_commits_no_half_transaction(scene: Scene, mysqlbinlog: Mysqlbinlogs, tmp_path: Path) -> None:
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", "CREATE TABLE other (id INT PRIMARY KEY)")
    scene.sql("BEGIN", "INSERT INTO t VALUES (1)", "INSERT INTO other VALUES (1)", "INSERT INTO t VALUES (2)", "COMMIT")
    [file] = scene.files()
    commit = offsets(mysqlbinlog.agree(file))[-2]
    cut = tmp_path / file.name
    cut.write_bytes(file.read_bytes()[: commit + 5])
    for words in (["--table=t", f"--stop-position={commit}", file], ["--table=t", cut], ["--database=elsewhere", cut]):
        last = mysqlbinlog.ours(*words).stdout.split(b"\nBEGIN\n")[-1]
        assert b"ROLLBACK" in last and b"COMMIT" not in last, words


@pytest.mark.flavors("mariadb")
def test_mariadb_rows(scene: Scene, mysqlbinlog: Mysqlbinlogs) -> None:
    scene.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, y YEAR, v VARCHAR(200) COMPRESSED, g POINT)",
        "INSERT INTO t VALUES (1, 0, REPEAT('a', 150), NULL)",
        "DELETE FROM t",
    )
    cells = ["@1=1", "@2=0000", f"@3='{'a' * 150}'", "@4=NULL"]
    wanted = [f"INSERT INTO `{scene.db}`.`t`", "SET", *cells, f"DELETE FROM `{scene.db}`.`t`", "WHERE", *cells]
    [file] = scene.files()
    assert row_lines(mysqlbinlog.script("-v", file)) == wanted
    assert mysqlbinlog.script("-v", *remote(scene.server), file.name) == mysqlbinlog.script("-v", file)


@pytest.mark.flavors(*MYSQL)
@pytest.mark.short_flavors("mysql-8.4")
def test_logs_on_a_server(scene: Scene, mysqlbinlog: Mysqlbinlogs, tmp_path: Path) -> None:
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    before = logged_gtids(scene.server)
    second = scene.server.rotate()
    scene.sql("INSERT INTO t VALUES (2)")
    start = str(scene.row_transactions()[0].start)
    flags = remote(scene.server)
    by_gtid = [*flags[1:], "--read-from-remote-source=BINLOG-DUMP-GTIDS", f"--exclude-gtids={before}"]
    mysqlbinlog.agree("-v", scene.server.data / second)  # in use
    for number, words in enumerate(
        (
            [*flags, scene.first],
            [*flags, scene.first, second],
            [*flags, "-t", scene.first],
            [*flags, "-j", start, scene.first],
            [*flags, "--to-last-log", "-j", start, f"--rewrite-db={scene.db}->x", scene.first],
            [*by_gtid, "-t", scene.first],
            ["-R", "-uroot", "-S", scene.server.socket, second],
        )
    ):
        assert b"### INSERT" in mysqlbinlog.agree("-v", *words)
        copies = []
        for run in (mysqlbinlog.ours, mysqlbinlog.theirs):
            folder = tmp_path / f"{run.__name__}{number}"
            folder.mkdir()
            assert run("--raw", f"--result-file={folder}/x-", *words).returncode == 0
            copies.append({path.name: path.read_bytes() for path in folder.iterdir()})
        assert copies[0] == copies[1] != {}, words
    mysqlbinlog.agree(*flags, f"--stop-position={start}", scene.first)
    mysqlbinlog.agree(*flags, "binlog.999999", succeeds=False)
    mysqlbinlog.agree(*remote(scene.server, {"password": "wrong"}), scene.first, succeeds=False)
    assert mysqlbinlog.script("--source", scene.url, second) == mysqlbinlog.theirs(*flags, second).stdout


@pytest.mark.flavors(*MYSQL)
@pytest.mark.short_flavors("mysql-8.4")
def test_stop_never_follows_the_server(scene: Scene, mysqlbinlog: Mysqlbinlogs, tmp_path: Path) -> None:
    flags = [*remote(scene.server), scene.first]
    command = [*DIE_WITH_PARENT, mysqlbinlog.rowtap, "mysqlbinlog", "--no-defaults", "--stop-never", *flags]
    script = tmp_path / "script"
    script.touch()
    printer = subprocess.Popen([*command, "-v", "-r", script], env=mysqlbinlog.environment)
    copier = subprocess.Popen([*command, "--raw"], cwd=tmp_path)
    try:
        scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
        [file] = scene.files()
        scene.sql("INSERT INTO t VALUES (77)")
        wait_until(lambda: b"@1=77" in (text := script.read_bytes()) and text.endswith(b"COMMIT/*!*/;\n"), "the row")
        assert mysqlbinlog.theirs("-v", "-t", *flags).stdout.startswith(script.read_bytes())
        copy = tmp_path / file.name
        wait_until(lambda: copy.exists() and copy.read_bytes() == file.read_bytes(), "the copy")
        assert os.fsencode(flags[-2]) not in Path(f"/proc/{printer.pid}/cmdline").read_bytes()
    finally:
        for process in (printer, copier):
            process.kill()
            process.wait()


@pytest.mark.flavors(*MYSQL)
@pytest.mark.short_flavors("mysql-8.4")
def test_the_logs_of_a_replica(start_server: Callable[..., Server], mysqlbinlog: Mysqlbinlogs) -> None:
    scene = Scene(start_server())
    replica = start_server("--relay-log=relay", "--relay-log-purge=0", "--max-relay-log-size=4096")
    replicate(replica, scene.server.port)
    inserts = [f"INSERT INTO t VALUES ({number}, REPEAT('x', 3000))" for number in range(5)]
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)", "BEGIN", *inserts, "COMMIT")
    catch_up(replica, scene.server)
    replica.stop()
    relay_logs = sorted(replica.data.glob("relay.0*"))
    assert mysqlbinlog.agree("-v", *relay_logs).count(b"### INSERT") == len(inserts)
    assert b"\tStop\n" in mysqlbinlog.agree("-v", *sorted(replica.data.glob("binlog.0*")))
    for log in relay_logs:
        mysqlbinlog.agree("-v", f"--start-position={offsets(mysqlbinlog.agree(log))[-2]}", log, succeeds=None)


@pytest.mark.flavors("mysql-5.7")
def test_v1_rows_read_as_v2_rows_do(start_server: Callable[..., Server], mysqlbinlog: Mysqlbinlogs) -> None:
    server = start_server()
    case = load_case(next(path for path in CASES if path.stem == "basic-dml"), server.flavor)
    wanted = row_lines(mysqlbinlog.agree("-vv", *server.binlogs(*play(server, case)[:2])))
    server.query("SET GLOBAL log_bin_use_v1_row_events = ON")
    files = server.binlogs(*play(server, case)[:2])
    assert "Write_rows_v1" in [event[2] for event in server.query(f"SHOW BINLOG EVENTS IN '{files[0].name}'")]
    assert row_lines(mysqlbinlog.script("-vv", *files)) == wanted != []


@pytest.mark.flavors("mariadb")
def test_a_two_phase_alter_replays_once(scene: Scene, mysqlbinlog: Mysqlbinlogs) -> None:
    scene.sql("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1), (1)")
    scene.sql("SET binlog_alter_two_phase = ON", "ALTER TABLE t ADD v INT DEFAULT 5")
    with pytest.raises(pymysql.IntegrityError):
        scene.sql("SET binlog_alter_two_phase = ON", "ALTER TABLE t ADD UNIQUE (id)")
    files, rows = scene.files(), scene.select("t")
    scene.drop()
    replay(mysqlbinlog.script("--skip-gtids", *files), scene.server)
    assert scene.select("t") == rows
