"""`rowtap mysqlbinlog` reads its flags as MySQL's program does, and has some of its own."""

import re
import struct
import zlib
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import pytest
from mysqlbinlogs import Mysqlbinlogs, remote, replay, row_lines
from scene import Scene
from servers import Server

LOG = Path(__file__).parents[1] / "data" / "mysql-8.4-basic-dml.binlog"


def test_spellings(mysqlbinlog: Mysqlbinlogs) -> None:
    for words in (
        "-vvDdapp", "-v --verbose", "-d x --database app", "--base64-output=D -v", "--base64_output Decode-Rows",
        "--loose-verbose --loose-nothing=1", "--skip_gtids=off", "--skip-gtids=TRUE", "--skip-gtids=x",
        "--skip-gtids --skip-skip-gtids", "--enable-skip-gtids", "-D --disable-disable-log-bin", "--stop-position=2k",
        "--start-position=2", "--offset=-1", "-o7", "--server-id=1", "--include-gtids=", "-c -f -F --",
        "--rewrite-db=app->a --rewrite-db=app->b", "--rewrite-db=app->a --rewrite-db=a->b -d a",
    ):  # fmt: skip
        mysqlbinlog.agree(*words.split(), LOG)
    mysqlbinlog.agree(LOG, "-v", "--rewrite-db", "app -> other ")
    for words in (
        "--verb", "--verbose=2", "--skip-verbose", "--VERBOSE", "-x", "--base64-output=x", "--offset=x", "--offset=",
        "--rewrite-db=app", "--rewrite-db=->x", "--include-gtids=x", "--raw", "-v --no-defaults",
    ):  # fmt: skip
        mysqlbinlog.agree(*words.split(), LOG, succeeds=False)
    mysqlbinlog.agree(LOG, "--database", succeeds=False)


def test_each_flag_of_the_original_works_or_is_refused_by_name(mysqlbinlog: Mysqlbinlogs) -> None:
    listed = r"^  (?:-., ?)?(--[\w-]+)"
    theirs = set(re.findall(listed, mysqlbinlog.theirs("--help").stdout.decode(), re.M))
    ours = set(re.findall(listed, mysqlbinlog.script("--help").decode(), re.M))
    assert ours - theirs == {"--column-names", "--schema", "--source", "--table"}
    assert "--hexdump" in theirs - ours
    for flag in theirs - ours:
        run = mysqlbinlog.ours(flag, LOG)
        assert (run.returncode, run.stdout) == (2, b"") and f"{flag} is not supported".encode() in run.stderr


def test_option_files(mysqlbinlog: Mysqlbinlogs, tmp_path: Path) -> None:
    own, extra = tmp_path / ".my.cnf", tmp_path / "extra.cnf"
    own.write_text("[client]\nuser=x\nloose-pager=less\n[mysql]\nx\n[mysqlbinlog]\nverbose\ndatabase = 'app' # why\n")
    extra.write_text("[mysqlbinlog]\nskip_gtids\ndatabase=zz_marks\n[mysqlbinlog_b]\ndisable-log-bin\n")
    mysqlbinlog.defaults = f"--defaults-file={own}"
    assert b"### INSERT INTO `app`" in mysqlbinlog.agree(LOG)
    assert b"### INSERT INTO `zz_marks`" in mysqlbinlog.agree("-dzz_marks", "-v", LOG)
    mysqlbinlog.defaults = f"--defaults-file={extra}"
    assert b"SQL_LOG_BIN=0" in mysqlbinlog.agree("--defaults-group-suffix=_b", LOG)
    mysqlbinlog.defaults = f"--defaults-extra-file={extra}"
    assert b"### INSERT INTO `app`" in mysqlbinlog.agree(LOG)
    own.write_text("[client]\nnothing=secret\n")
    mysqlbinlog.agree(LOG, succeeds=False)
    assert f"{own}:2: unknown flag --nothing;".encode() in mysqlbinlog.ours(LOG).stderr
    own.write_text("[client]\npassword secret\n")
    assert f"{own}:2: unknown flag;".encode() in mysqlbinlog.ours(LOG).stderr


def log_of_times(path: Path, times: list[int]) -> Path:
    """A log with a stop event at each time, so that the output shows where a time falls."""
    head = LOG.read_bytes()
    head = head[: 4 + struct.unpack_from("<I", head, 13)[0]]
    events = [struct.pack("<IBIIIH", time, 3, 1, 23, 0, 0) for time in times]
    path.write_bytes(head + b"".join(event + struct.pack("<I", zlib.crc32(event)) for event in events))
    return path


def test_loose_times(mysqlbinlog: Mysqlbinlogs, tmp_path: Path) -> None:
    # The nights on which the zone's clocks go forward and back.
    nights = [int(datetime(2031, *day, tzinfo=UTC).timestamp()) for day in ((3, 30), (10, 26))]
    times = [night + minute * 60 + second for night in nights for minute in range(0, 240, 5) for second in (0, 6, 7)]
    log = log_of_times(tmp_path / "times", times)
    for time in (
        "2031-03-30 1", "2031-3-30 1:5", "31-03-30 1:5:7", "2031/03/30T01.05.07", "20310330010507", "310330010507",
        "20310330T010507", "3103300105", "2031-03-30 01:05:06.9", " 2031--03--30  1::5::007 ", "2031-03-30-01-05-07",
        "20310330010506.5", "2031-03-30 01:05:", "2031-03-30 02:30:00", "2031-03-30 03:00:00", "2031-10-26 02:30:00",
        "2031-10-26 03:00:00", "0000-00-00 00:00:00", "1960-01-01 1:1:1", "2040-01-01 0:0:0", "9999-01-01 0:0:0",
    ):  # fmt: skip
        mysqlbinlog.agree(f"--start-datetime={time}", log)
    for time in (
        "2031-03-30", "20310330", "203103300105", "2031-03-30 01:05:07Z", "2031-03-30 01:05:07+01:00", "2031-02-30 1:1",
        "2031-00-01 1:1", "2031-03-30 24:00", "2031-03-30 01 05", "2031-03-30T", "2031-03-30 010507", "", "today",
    ):  # fmt: skip
        mysqlbinlog.agree(f"--stop-datetime={time}", log, succeeds=False)
    mysqlbinlog.environment["TZ"] = "ABC+3:30"
    mysqlbinlog.agree("--stop-datetime=2031-03-29 22:00", log)


def cells(script: bytes) -> list[str]:
    return [line for line in row_lines(script) if "=" in line]


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
def test_column_names_are_those_of_the_time(scene: Scene, mysqlbinlog: Mysqlbinlogs, tmp_path: Path) -> None:
    scene.sql("CREATE TABLE t (a INT, `b\nc` INT)", "CREATE TABLE still (g POINT, n INT)")
    dump, first = scene.dump_schema(tmp_path / "dump.sql"), scene.first
    scene.restart_log()
    defining = scene.server.binlogs(first, scene.first)
    scene.sql("INSERT INTO t VALUES (1, 2)", "ALTER TABLE t MODIFY a INT AFTER `b\nc`", "INSERT INTO t VALUES (3, 4)")
    scene.sql("INSERT INTO still VALUES (NULL, 5)")
    late = str(scene.row_transactions()[1].start)
    [file] = scene.files()
    named = ["`a`=1", "`b\\x0ac`=2", "`b\\x0ac`=3", "`a`=4", "`g`=NULL", "`n`=5"]
    assert cells(mysqlbinlog.script("--column-names", f"--rewrite-db={scene.db}->x", *defining, file)) == named
    assert cells(mysqlbinlog.script("--column-names", "--schema", dump, file)) == named
    assert cells(mysqlbinlog.script("--column-names", *remote(scene.server), file.name)) == ["@1=1", "@2=2", *named[2:]]

    alone = mysqlbinlog.ours("--column-names", "-j", late, file)
    assert cells(alone.stdout) == ["@1=3", "@2=4", "@1=NULL", "@2=5"] and b"keep their numbers" in alone.stderr
    gap = tmp_path / "binlog.999999"
    gap.write_bytes(file.read_bytes())
    assert cells(mysqlbinlog.script("--column-names", *defining, gap))[0] == "@1=1"


@pytest.mark.flavors("mysql-8.4")
def test_column_names_from_full_metadata(start_server: Callable[..., Server], mysqlbinlog: Mysqlbinlogs) -> None:
    scene = Scene(start_server("--binlog-row-metadata=FULL", gtid=False))
    scene.sql("CREATE TABLE t (a INT, b INT)")
    scene.restart_log()
    scene.sql("INSERT INTO t VALUES (1, 2)")
    files = scene.files()
    assert cells(mysqlbinlog.script("--column-names", *files)) == ["`a`=1", "`b`=2"]
    mysqlbinlog.agree_with_each_flag(files)


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
def test_table_replays_that_table_alone(scene: Scene, mysqlbinlog: Mysqlbinlogs) -> None:
    scene.sql(
        "CREATE TABLE a (id INT PRIMARY KEY, v INT)",
        "CREATE TABLE b LIKE a",
        "INSERT INTO a VALUES (1, 0), (2, 0)",
        "INSERT INTO b VALUES (1, 0)",
        "UPDATE a JOIN b USING (id) SET a.v = 1, b.v = 2",
        "ALTER TABLE a ADD w INT",
        "SET binlog_format = STATEMENT",
        "UPDATE a SET w = 3",
        "DELETE FROM b",
    )
    files, rows = scene.files(), scene.select("a")
    for pattern in ("a", f"{scene.db}.a,other.*"):
        scene.drop()
        replay(mysqlbinlog.script("--skip-gtids", "--table", pattern, *files), scene.server)
        assert scene.sql("SHOW TABLES") == [("a",)] and scene.select("a") == rows
