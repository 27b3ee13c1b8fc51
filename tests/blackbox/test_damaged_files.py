"""Files that can't be read to their end: every whole transaction before the fault, nothing of the broken one."""

import gzip
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from proxy import Proxy
from scene import Scene, Transaction
from servers import mariadb_plugins

from cli import afters, ids

HEADER_BYTES = 19
SECRET = "a-value-for-no-message"


@dataclass
class Sample:
    """Three transactions: rows 1 and 2, then 3 to 5 in two statements, then 6."""

    path: Path  # where damaged copies go
    in_use: bytes  # the file while the server was still writing it
    closed: bytes
    middle: Transaction


@pytest.fixture
def sample(scene, tmp_path):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(40) DEFAULT '" + SECRET + "')")
    scene.sql("INSERT INTO t (id) VALUES (1), (2)")
    scene.sql("BEGIN", "INSERT INTO t (id) VALUES (3), (4)", "INSERT INTO t (id) VALUES (5)", "COMMIT")
    scene.sql("INSERT INTO t (id) VALUES (6)")
    in_use = (scene.server.data / scene.first).read_bytes()
    [file] = scene.files()
    return Sample(tmp_path / file.name, in_use, file.read_bytes(), scene.row_transactions()[1])


def decode(cli, sample, data):
    sample.path.write_bytes(data)
    outcome = cli.decode(sample.path)
    assert SECRET not in outcome.stderr
    return outcome


def flip(data, offset):
    return data[:offset] + bytes([data[offset] ^ 0x41]) + data[offset + 1 :]


def places_inside(event, full):
    """In the header's time, type and size, at the body's start and middle, and in the checksum."""
    if full:
        return range(event.start + 1, event.end)
    start = event.start
    return [start + 1, start + 4, start + 9, start + 12, start + HEADER_BYTES, (start + event.end) // 2, event.end - 1]


def test_changed_byte(cli, sample, full):
    for event in sample.middle.events:
        for offset in places_inside(event, full):
            outcome = decode(cli, sample, flip(sample.closed, offset))
            assert ids(outcome.stopped(f"{sample.path.name}:{event.start}")) == [1, 2], (event, offset)


def test_changed_byte_in_the_format_description(cli, sample, full):
    """Whatever byte it is, even the one that says whether the file has checksums."""
    end = 4 + int.from_bytes(sample.closed[13:17], "little")
    for offset in range(4, end) if full else [4, 8, 13, 23, 25, 60, 79, end - 5, end - 1]:
        assert decode(cli, sample, flip(sample.closed, offset)).stopped(sample.path.name) == [], offset


def test_cut_between_transactions(cli, sample):
    assert ids(decode(cli, sample, sample.closed[: sample.middle.start]).done()) == [1, 2]
    assert ids(decode(cli, sample, sample.closed[: sample.middle.end]).done()) == [1, 2, 3, 4, 5]


def test_cut_between_the_events_of_a_transaction_is_a_warning(cli, sample):
    for event in sample.middle.events[1:]:
        outcome = decode(cli, sample, sample.closed[: event.start])
        assert ids(outcome.done()) == [1, 2], event
        assert len(outcome.warnings) == 1 and sample.middle.pos in outcome.warnings[0], outcome


def test_cut_inside_an_event_is_an_error(cli, sample, full):
    for event in sample.middle.events:
        for offset in places_inside(event, full):
            outcome = decode(cli, sample, sample.closed[:offset])
            assert ids(outcome.stopped(f"{sample.path.name}:{event.start}")) == [1, 2], (event, offset)


def test_cut_inside_an_event_of_a_file_in_use_is_no_error(cli, sample, full):
    for event in sample.middle.events:
        for offset in places_inside(event, full):
            assert ids(decode(cli, sample, sample.in_use[:offset]).done()) == [1, 2], (event, offset)


def test_cut_inside_the_format_description(cli, sample):
    for size in (1, 3, 5, 4 + HEADER_BYTES, 60):
        assert decode(cli, sample, sample.closed[:size]).stopped(sample.path.name) == [], size


def test_zeros_where_a_crash_lost_the_data(cli, sample):
    data = sample.closed[: sample.middle.events[2].start] + bytes(4096)
    assert ids(decode(cli, sample, data).stopped(sample.path.name)) == [1, 2]


def test_transaction_cut_off_by_the_end_of_a_file_does_not_join_the_next(cli, scene, sample):
    scene.restart_log()
    scene.sql("INSERT INTO t (id) VALUES (7)")
    sample.path.write_bytes(sample.in_use[: sample.middle.events[-1].start])
    outcome = cli.decode(sample.path, *scene.files())
    # The cut also took the file's last transaction, so the columns after it may count as unknown.
    assert [next(iter(row.values())) for row in afters(outcome.done())] == [1, 2, 7]
    assert any(sample.middle.pos in warning for warning in outcome.warnings), outcome


@pytest.mark.flavors("mysql-8.4")
@pytest.mark.parametrize("how", ["gzip", "zstd"])
def test_damaged_compressed_file(cli, sample, how):
    def pack(data):
        return gzip.compress(data) if how == "gzip" else subprocess.check_output(["zstd", "-q"], input=data)

    whole_transactions = ([], [1, 2], [1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6])
    # A file in use may end anywhere, but that is no excuse for a cut in its packing.
    for packed in (pack(sample.closed), pack(sample.in_use)):
        for data in (packed[: len(packed) // 2], packed[:-2], flip(packed, len(packed) // 2)):
            assert ids(decode(cli, sample, data).stopped(sample.path.name)) in whole_transactions


@pytest.mark.parametrize(
    "content",
    [b"", b"-- MySQL dump\nCREATE TABLE t (id INT);\n", random.Random(1).randbytes(5000), gzip.compress(b"some text")],
    ids=["empty", "text", "noise", "packed-text"],
)
def test_not_a_binlog(cli, tmp_path, content):
    (tmp_path / "other.000001").write_bytes(content)
    assert cli.decode(tmp_path / "other.000001").stopped("other.000001") == []
    assert cli.decode("-", stdin=content).stopped() == []


def start_encrypting(start_server, flavor, folder):
    keys = folder / "keys"
    if flavor == "mariadb":
        if not mariadb_plugins():
            pytest.skip("MariaDB's file_key_management plugin, from Debian's mariadb-server, is missing")
        keys.write_text("1;" + random.randbytes(32).hex() + "\n")
        plugin = ["--plugin-load-add=file_key_management", f"--file-key-management-filename={keys}"]
        return start_server(*plugin, "--encrypt-binlog")
    return start_server("--early-plugin-load=keyring_file.so", f"--keyring-file-data={keys}", "--binlog-encryption=ON")


# From 8.4 on a keyring needs a manifest beside the server's program; the files are the same as 8.0's.
@pytest.mark.flavors("mysql-8.0", "mariadb")
def test_encrypted_log_is_refused_as_a_file_and_read_live(cli, flavor, start_server, tmp_path):
    scene = Scene(start_encrypting(start_server, flavor, tmp_path))
    scene.sql("CREATE TABLE t (id INT, note TEXT)", f"INSERT INTO t VALUES (1, '{SECRET}')")
    [file] = scene.files()
    assert SECRET.encode() not in file.read_bytes()
    assert cli.decode(file).stopped(file.name, "encrypted", "tail") == []
    assert ids(cli.tail(scene.url, scene.start).done_quietly()) == [1]


@pytest.mark.flavors("mysql-8.0", "mariadb")
def test_encrypted_log_survives_a_lost_connection(cli, flavor, start_server, tmp_path):
    scene = Scene(start_encrypting(start_server, flavor, tmp_path))
    scene.sql("CREATE TABLE t (id INT)")
    with Proxy(scene.server.port) as proxy:
        tail = cli.follow(proxy.url, "--from", scene.start)
        for number in (1, 2, 3):
            scene.sql(f"INSERT INTO t VALUES ({number})")
            tail.wait_for_id(number)
            proxy.block()
            proxy.heal()
        assert ids(tail.interrupt().done()) == [1, 2, 3]
