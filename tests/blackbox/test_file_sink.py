"""The sinks file: and stdout. tests/unit/sink crashes the file sink at each of its steps."""

import fcntl
import json
import os
import resource
import shutil
import subprocess
import termios

import pytest

from cli import PATIENCE_SECONDS, afters, ids
from service import read_lines

pytestmark = pytest.mark.flavors("mariadb")


def all_lines(path):
    """Oldest first. A rotation that comes in between makes it miss lines, never repeat them."""
    return [event for file in [*sorted(path.parent.glob(path.name + ".0*")), path] for event in read_lines(file)]


def wait_for_confirmation(sink_table, pipe="out"):
    service = sink_table.service
    file, offset = sink_table.scene.sql("SHOW MASTER STATUS")[0][:2]

    def position():
        place = service.pipe(pipe)["position"]
        return place["file"], place["offset"]

    service.wait_until(lambda: position() >= (file, offset), "the sink's confirmation")


def test_a_file_and_stdout_hold_what_tail_prints(sink_table, scene, cli, tmp_path):
    deep = tmp_path / "new" / "folders" / "b.jsonl"
    service = sink_table.configure(a='sink = "file:a.jsonl"', b=f'sink = "file://{deep}"', c='sink = "stdout"').start()
    sink_table.insert(3, r"'é\n\"'")
    scene.sql("UPDATE t SET note = NULL", "DELETE FROM t WHERE id = 2", "ALTER TABLE t ADD n INT", "TRUNCATE t")
    printed = cli.tail(scene.url, scene.start).done()[-9:]
    assert printed[0]["after"]["id"] == 1
    for path in (service.home / "a.jsonl", deep, service.stdout):
        assert service.wait_for_lines(path, len(printed)) == printed
    service.stop()


def test_rotated_files_hold_each_change_once_through_kills(sink_table, full):
    service = sink_table.configure(out='sink = "file:out.jsonl"\nrotate_size = "20KiB"').start()
    path = service.home / "out.jsonl"
    for _ in range(40 if full else 4):
        sink_table.insert(20, "REPEAT('x', 200)", transactions=10)
        service.kill()
        service.start()
    wait_for_confirmation(sink_table)
    service.stop()
    assert afters(all_lines(path)) == sink_table.rows()
    rotated = sorted(service.home.glob("out.jsonl.*"))
    assert [file.name for file in rotated] == [f"out.jsonl.{number + 1:06}" for number in range(len(rotated))] != []
    assert all(20 << 10 <= file.stat().st_size < 30 << 10 for file in rotated)


@pytest.mark.full_only
def test_an_idle_file_is_rotated_by_age_and_old_ones_go(sink_table):
    service = sink_table.configure(out='sink = "file:out"\nrotate_age = "1s"\nkeep_files = 1').start()
    for name in ("out.000001", "out.000002"):
        sink_table.insert()
        service.wait_until((service.home / name).exists, "the rotation")
    service.stop()
    assert {file.name: ids(read_lines(file)) for file in service.home.glob("out*")} == {"out": [], "out.000002": [2]}


@pytest.mark.parametrize("how", ["moved", "removed", "shortened"])
def test_what_logrotate_does_is_noticed(sink_table, how):
    service = sink_table.configure(out='sink = "file:out"').start()
    path = service.home / "out"
    sink_table.insert(2)
    wait_for_confirmation(sink_table)
    if how == "moved":
        path.rename(service.home / "out.1")
    elif how == "removed":
        path.unlink()
    else:
        os.truncate(path, 0)
    sink_table.insert(2)
    assert ids(service.wait_for_lines(path, 2)) == [3, 4]
    assert [line for line in service.log.splitlines() if "warning" in line and how in line]
    assert how != "moved" or ids(read_lines(service.home / "out.1")) == [1, 2]


@pytest.mark.parametrize("how", ["moved", "copied", "linked"])
def test_a_file_under_another_path_is_no_new_sink(sink_table, how):
    sink_table.insert()
    service = sink_table.configure(out='sink = "file:old.jsonl"\nsnapshot = true').start()
    service.wait_for_lines(service.home / "old.jsonl", 1)
    sink_table.insert()
    wait_for_confirmation(sink_table)
    service.wait_until(lambda: not service.pipe("out")["snapshot"]["is_active"], "the snapshot's end")
    service.stop()
    earlier = read_lines(service.home / "old.jsonl")
    {"moved": os.rename, "copied": shutil.copy, "linked": os.symlink}[how](
        service.home / "old.jsonl", service.home / "new.jsonl"
    )
    sink_table.configure(out='sink = "file:new.jsonl"\nsnapshot = true').start()
    sink_table.insert()
    wait_for_confirmation(sink_table)
    assert not service.pipe("out")["snapshot"]["is_active"]
    events = read_lines(service.home / "new.jsonl")
    assert events[:-1] == earlier and ids(events[-1:]) == [3]


def test_a_file_that_cannot_grow_is_retried_and_keeps_what_it_had(sink_table):
    service = sink_table.configure(out='sink = "file:out"')
    path = service.home / "out"
    earlier = b"\n" * (16 << 20)  # more than any file in the data directory, which the limit must not touch
    path.write_bytes(earlier)
    service.start()
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (len(earlier) + 100, resource.RLIM_INFINITY))
    sink_table.insert(5)
    service.wait_until(lambda: f"{path}: can't write" in service.log, "the failure")
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    wait_for_confirmation(sink_table)
    contents = path.read_bytes()
    assert contents.startswith(earlier)
    assert afters([json.loads(line) for line in contents[len(earlier) :].splitlines()]) == sink_table.rows()


def test_a_file_has_one_writer(sink_table):
    service = sink_table.configure(out='sink = "file:out"')
    path = service.home / "out"
    with path.open("w") as other_writer:
        fcntl.flock(other_writer, fcntl.LOCK_EX)
        service.start()
        sink_table.insert()
        assert "another writer" in service.wait_for_state("out", "retrying") and not path.read_bytes()
    assert ids(service.wait_for_lines(path, 1)) == [1]


def start_into_pipe(service):
    """Returns the reading end of its standard output."""
    os.mkfifo(service.stdout)
    reader = os.open(service.stdout, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(reader, True)
    service.start()
    return os.fdopen(reader, "rb")


def test_pipes_that_share_stdout_write_whole_lines(sink_table):
    service = sink_table.configure(a='sink = "stdout"', b='sink = "stdout"', c='sink = "stdout"')
    with start_into_pipe(service) as reader:
        sink_table.insert(2, "REPEAT('x', 100000)", transactions=5)
        head = subprocess.run(["head", "-n", "30"], stdin=reader, capture_output=True, timeout=PATIENCE_SECONDS)
    rows = afters([json.loads(line) for line in head.stdout.splitlines()])
    assert sorted(rows, key=lambda row: row["id"]) == [row for row in sink_table.rows() for _ in range(3)]


def test_a_closed_stdout_is_an_error_and_not_some_other_file(sink_table, cli):
    service = sink_table.configure(out='sink = "stdout"')
    service.process = subprocess.Popen(["sh", "-c", 'exec "$@" >&- 2>&-', "sh", *cli.command("run", service.config)])
    service.wait_until((service.data / "admin.sock").exists, "the socket")
    service.wait_for_state("out", "running")
    sink_table.insert()
    assert "Bad file descriptor" in service.wait_for_state("out", "retrying")


@pytest.mark.parametrize("reader_is", ["gone", pytest.param("stuck", marks=pytest.mark.full_only)])
def test_stdout_without_a_reader_neither_holds_up_a_stop_nor_loses_rows(sink_table, reader_is):
    service = sink_table.configure(out='sink = "stdout"')
    with start_into_pipe(service) as reader:
        if reader_is == "gone":
            reader.close()
        sink_table.insert(3, "REPEAT('x', 100000)")
        if reader_is == "gone":
            assert "reader has gone" in service.wait_for_state("out", "retrying")
        else:
            service.wait_until(lambda: fcntl.ioctl(reader, termios.FIONREAD, bytes(4)) != bytes(4), "the first bytes")
        service.stop()
    service.stdout.unlink()
    assert afters(service.start().wait_for_lines(service.stdout, 3)) == sink_table.rows()
