"""The replica connection delivers the bytes of the binlog files, and tells apart the ways in which it can end."""

import struct
import subprocess
import zlib
from contextlib import contextmanager

import pytest
from scene import purge_before
from servers import Server
from wiretap import Wiretap

ROTATE, HEARTBEAT, HEARTBEAT_V2, TAGGED_GTID, ANNOTATE = 4, 27, 41, 42, 160
FULL_PACKET = (1 << 24) - 1


@pytest.fixture(scope="module")
def source(flavor):
    """A server whose binlogs these tests may purge and damage."""
    with Server(flavor) as running:
        running.query("CREATE DATABASE d", "CREATE TABLE d.t (v LONGBLOB)")
        yield running


@pytest.fixture
def probe(tool):
    def run(*arguments):
        result = subprocess.run([tool("replica_probe"), *arguments], capture_output=True, text=True, timeout=120)
        return result.stdout.splitlines(), result.stderr

    return run


@pytest.fixture
def follow(tool):
    @contextmanager
    def start(url, position, server_id="77"):
        command = [tool("replica_probe"), url, "follow", position, server_id]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


def wait_for_heartbeat(process):
    """Returns its event type."""
    return next(
        int(line.split()[0]) for line in process.stdout if line.startswith((f"{HEARTBEAT} ", f"{HEARTBEAT_V2} "))
    )


def events_in(path):
    """As the probe prints them."""
    data, offset = path.read_bytes(), 4
    while offset < len(data):
        kind, size = struct.unpack_from("<4xB4xI", data, offset)
        yield f"{kind} {size} {zlib.adler32(data[offset : offset + size])}"
        offset += size


def of_rows(lines):
    """Only what transactions wrote: the server rewrites a file's header, and MariaDB adds checkpoints at any time."""
    return [line for line in lines if line.split()[0] not in ("idle", "end", "4", "15", "27", "35", "41", "161", "163")]


def test_the_state_is_the_servers(source, probe):
    lines, _ = probe(source.url, "state")
    mariadb = source.flavor == "mariadb"
    uuid = "" if mariadb else source.query("SELECT @@server_uuid")[0][0]
    logs_updates = "false" if mariadb or source.flavor == "mysql-5.7" else "true"
    files = [f"{row[0]} {row[1]}" for row in source.query("SHOW BINARY LOGS")]
    assert lines == [f"{source.port} {uuid} ROW true {logs_updates} false", files[-1], *files]


@pytest.mark.parametrize("mode", ["disabled", "preferred"])
def test_events_around_the_packet_limit_arrive_whole(source, probe, mode, full):
    file = source.rotate()
    source.query("INSERT INTO d.t VALUES (REPEAT('x', 1000))")
    overhead = max(int(line.split()[1]) for line in events_in(source.data / file)) - 1000
    # A packet holds a marker byte and the event.
    sizes = [FULL_PACKET - 1, FULL_PACKET] + ([FULL_PACKET - 2, 2 * FULL_PACKET - 1, 5 * FULL_PACKET] if full else [])
    for size in sizes:
        value = f"RPAD('', {size - overhead}, 'a pattern of 21 bytes')"
        source.query(f"INSERT INTO d.t VALUES ({value})", "TRUNCATE d.t")
    lines, errors = probe(f"{source.url}?ssl-mode={mode}", "dump", f"{file}:4")
    expected = of_rows(events_in(source.data / file))
    assert set(sizes) <= {int(line.split()[1]) for line in expected}
    assert (of_rows(lines), errors) == (expected, "")
    source.query(f"PURGE BINARY LOGS TO '{source.rotate()}'")


def first_gtids(server, count):
    """The server's first transactions, as the probe takes them."""
    if server.flavor == "mariadb":
        return f"0-{server.port}-{count}"
    uuid = server.query("SELECT @@server_uuid")[0][0].replace("-", "")
    return struct.pack("<Q", 1).hex() + uuid + struct.pack("<QQQ", 1, 1, count + 1).hex()


def test_a_dump_by_gtid_starts_behind_the_set(start_server, probe):
    server = start_server("--binlog-checksum=NONE")
    server.query("CREATE DATABASE d", "CREATE TABLE d.t (a INT)")
    file = server.rotate()
    tagged = server.flavor in ("mysql-8.4", "mysql-9")
    server.query("SET gtid_next = 'AUTOMATIC:tag'" if tagged else "DO 0", "INSERT INTO d.t VALUES (1)")
    start = first_gtids(server, 2)
    lines, errors = probe(server.url, "dump", f"gtid={start}")
    assert (of_rows(lines), errors) == (of_rows(events_in(server.data / file)), "")
    kinds = {int(line.split()[0]) for line in of_rows(lines)}
    assert (TAGGED_GTID in kinds, ANNOTATE in kinds) == (tagged, server.flavor == "mariadb")
    # The opening rotate event has a checksum although the files have none: header, offset, name, CRC32.
    assert next(line for line in lines if line != "idle").startswith(f"{ROTATE} {19 + 8 + len(file) + 4} ")

    assert probe(server.url, "dump", f"gtid={first_gtids(server, 99)}")[1].startswith("position: ")
    purge_before(server, server.rotate())
    assert probe(server.url, "dump", f"gtid={start}")[1].startswith("position: ")


def test_heartbeats_keep_an_idle_stream_alive_until_it_is_stopped(source, follow):
    with follow(f"{source.url}?timeout=1s", f"{source.rotate()}:4") as process:
        kinds = {wait_for_heartbeat(process) for _ in range(6)}
        assert kinds == {HEARTBEAT if source.flavor in ("mariadb", "mysql-5.7") else HEARTBEAT_V2}
        process.terminate()
        assert process.stdout.read().endswith("stopped\n")


@pytest.fixture(params=["disabled", "required"])
def paused(request, source, follow):
    """A relay that has frozen in the middle of an event, and a probe behind it whose timeout is a second."""
    file = source.rotate()
    source.query("INSERT INTO d.t VALUES (REPEAT('x', 100000))")
    with Wiretap(source.port, limit=50000) as wire:
        url = source.url.replace(str(source.port), str(wire.port))
        with follow(f"{url}?ssl-mode={request.param}&timeout=1s", f"{file}:4") as process:
            assert wire.frozen.wait(60)
            yield wire, process


@pytest.mark.flavors("mysql-8.4")
def test_a_pause_inside_an_event_is_idle_then_silence(paused):
    output, errors = paused[1].communicate(timeout=60)
    assert output.endswith("idle\n")
    assert errors.startswith("connection: ")
    assert "no answer for 1 s" in errors


@pytest.mark.flavors("mysql-8.4")
def test_a_trickle_is_not_silence(paused):
    wire, process = paused
    for _ in range(15):  # Never a whole TLS record.
        wire.limit += 1
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.1)
    wire.limit = 1 << 62
    assert wait_for_heartbeat(process) == HEARTBEAT_V2


def test_eviction_is_final_but_a_kill_is_worth_a_retry(source, follow):
    start = f"{source.rotate()}:4"
    with follow(source.url, start, "5") as first:
        wait_for_heartbeat(first)
        with follow(source.url, start, "5") as second:
            errors = first.communicate(timeout=60)[1]
            assert errors.startswith("server: ")
            assert "--server-id" in errors
            wait_for_heartbeat(second)
            newest = max(row[0] for row in source.query("SHOW PROCESSLIST") if row[4].startswith("Binlog Dump"))
            source.query(f"KILL {newest}")
            assert second.communicate(timeout=60)[1].startswith("connection: ")


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_a_shutdown_is_worth_a_retry(source, follow):
    with follow(source.url, f"{source.rotate()}:4") as process:
        wait_for_heartbeat(process)
        source.stop()
        errors = process.communicate(timeout=60)[1]
    source.start()
    assert errors.startswith("connection: ")


def test_missing_positions_and_damaged_files(source, probe):
    def kind_of_error(position):
        return probe(source.url, "count", position)[1].partition(":")[0]

    file = source.rotate()
    source.query("INSERT INTO d.t VALUES (REPEAT('x', 1000))")
    source.rotate()
    assert kind_of_error(f"{file}:4") == ""
    assert [kind_of_error(start) for start in (f"{file}:99999", f"{file}:1", "binlog.999999:4")] == ["position"] * 3
    path = source.data / file
    path.write_bytes(path.read_bytes()[:-500])
    assert kind_of_error(f"{file}:4") == "corrupt"
    path.write_bytes(b"junk" * 100)
    assert kind_of_error(f"{file}:4") == "corrupt"
    path.unlink()
    assert kind_of_error(f"{file}:4") == "position"


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_binary_logging_off(start_server, probe):
    server = start_server("--skip-log-bin")
    for request in [["state"], ["query", "SHOW BINARY LOGS"], ["dump", "binlog.000001:4"]]:
        assert probe(server.url, *request)[1].startswith(f"server: 127.0.0.1:{server.port}: binary logging is off")
