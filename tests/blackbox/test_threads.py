"""--threads: the rows are the server's, and the bytes are those of one thread."""

import re
import signal
import socket
import subprocess

import pytest

from cli import PATIENCE_SECONDS, afters, ids

pytestmark = pytest.mark.short_flavors("mysql-8.4", "mariadb")
# The tests with signals lack the mark `threaded`: TSan holds a signal back from a thread that awaits a mutex.

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, note TEXT)"


def insert(number, size=2000):
    return f"INSERT INTO t (id, note) VALUES ({number}, REPEAT('{number % 10}', {size}))"


def fill(scene, numbers):
    """A thread takes 256 KiB of the log at a time, which is about 125 of these transactions."""
    scene.sql(*map(insert, numbers))


def printed(cli, *arguments):
    run = subprocess.run(cli.command(*arguments), capture_output=True, timeout=PATIENCE_SECONDS)
    assert run.returncode == 0 and run.stdout, run.stderr
    return run.stdout


@pytest.mark.threaded
def test_rows_come_in_order_across_ddl_xa_and_large_transactions(scene, cli):
    scene.sql(TABLE)
    fill(scene, range(400))
    scene.sql("ALTER TABLE t ADD n INT DEFAULT 7")
    # More than a transaction may keep in memory, and more than a thread may print ahead.
    scene.sql("BEGIN", *(insert(number, 60_000) for number in range(400, 600)), "COMMIT")
    scene.sql("XA START 'x'", insert(800), "XA END 'x'", "XA PREPARE 'x'")
    fill(scene, range(600, 800))
    scene.sql("XA COMMIT 'x'")
    rows = scene.select("t")
    expected = [{"id": row["id"], "note": row["note"]} for row in rows[:400]] + rows[400:]
    files = scene.files()
    assert afters(cli.decode(*files, "--threads", 3).done_quietly()) == expected
    assert afters(cli.tail(scene.url, scene.start, "--threads", 3).done_quietly()) == expected
    assert printed(cli, "decode", *files, "--threads", 64) == printed(cli, "decode", *files)


@pytest.mark.parametrize(
    "flags",
    [
        ("--format", "maxwell"),
        ("--format", "canal-json"),
        ("--format", "sql"),
        ("--format", "table"),
        ("--where", "id BETWEEN 200 AND 300"),
        ("--op", "update"),
    ],
    ids=" ".join,
)
@pytest.mark.threaded
def test_formats_and_selections_print_what_one_thread_prints(scene, cli, flags):
    scene.sql(TABLE)
    fill(scene, range(500))
    scene.sql("UPDATE t SET note = 'changed' WHERE id % 3 = 0", "DELETE FROM t WHERE id > 250")
    files = scene.files()
    several, one = (printed(cli, "decode", *files, *flags, "--threads", count) for count in (4, 1))
    made_now = re.compile(rb'"ts":\d{13}')  # canal-json has the time of its writing.
    assert made_now.sub(b"", several) == made_now.sub(b"", one)


@pytest.mark.threaded
def test_all_before_damage_is_printed_and_nothing_behind_it(scene, cli, tmp_path):
    scene.sql(TABLE)
    fill(scene, range(900))
    damaged = scene.row_transactions()[450]
    [file] = scene.files()
    content = bytearray(file.read_bytes())
    content[damaged.end - 100] ^= 1
    (tmp_path / file.name).write_bytes(content)
    assert ids(cli.decode(tmp_path / file.name, "--threads", 4).stopped("checksum")) == list(range(450))


@pytest.mark.threaded
def test_a_value_that_one_thread_cannot_decode_stops_the_others(scene, cli, tmp_path):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT, kind ENUM('a') DEFAULT 'a')")
    outdated = scene.dump_schema(tmp_path / "dump.sql")
    scene.sql("ALTER TABLE t MODIFY kind ENUM('a', 'b') DEFAULT 'a'")
    scene.restart_log()
    fill(scene, range(450))
    scene.sql("BEGIN", insert(450), "INSERT INTO t VALUES (451, '', 'b')", "COMMIT")
    fill(scene, range(452, 900))
    outcome = cli.decode(*scene.files(), "--schema", outdated, "--threads", 4)
    assert ids(outcome.stopped("label")) == list(range(450))


@pytest.mark.threaded
def test_a_warning_is_given_once(scene, cli):
    scene.sql(TABLE)
    scene.restart_log()
    fill(scene, range(600))
    files = scene.files()
    outcome = cli.decode(*files, "--threads", 4)
    assert len(outcome.done()) == 600
    assert len(outcome.warnings) == 1 and outcome.warnings == cli.decode(*files).warnings


def test_tail_prints_each_commit_and_goes_on_where_it_stopped(scene, cli):
    scene.sql(TABLE)
    tail = cli.follow(scene.url, "--threads", 3)
    for number in range(5):
        fill(scene, [number])
        tail.wait_for_id(number)
    fill(scene, range(5, 600))
    outcome = tail.interrupt(signal.SIGTERM)
    fill(scene, range(600, 610))
    [position] = re.findall(r"go on with --from '(.*)'", outcome.stderr)
    assert ids(outcome.done()) + ids(cli.tail(scene.url, position, "--threads", 2).done()) == list(range(610))


@pytest.mark.parametrize("backlog", [1, 900])
@pytest.mark.threaded
def test_tail_ends_when_its_reader_has_gone(scene, cli, backlog):
    scene.sql(TABLE)
    fill(scene, range(backlog))
    command = cli.command("tail", "--source", scene.url, "--from", scene.start, "--threads", 3)
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    cli.kill_at_end(process)
    assert b"CREATE DATABASE" in process.stdout.readline()
    process.stdout.close()
    assert process.wait(PATIENCE_SECONDS) == 0


def test_a_signal_while_connecting_ends_tail_in_good_order(cli):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(PATIENCE_SECONDS)
        url = f"mysql://u@127.0.0.1:{silent.getsockname()[1]}"
        process = subprocess.Popen(cli.command("tail", "--source", url, "--threads", 2))
        cli.kill_at_end(process)
        with silent.accept()[0]:
            process.terminate()
            assert process.wait(PATIENCE_SECONDS) == 0


def test_what_cannot_run_on_threads_is_refused(cli):
    for count in (0, 65):
        cli.decode("-", "--threads", count).stopped("--threads takes 1 to 64", status=2)
    cli.run("tail", "--source", "mysql://u@127.0.0.1:1", "--snapshot", "--threads", 2).stopped("one thread", status=2)
