"""The data directory: its limits, and what a full disk, damage or a newer version do to it."""

import resource
import sqlite3
import struct
from contextlib import closing

import pytest
from scene import Scene, purge_before

from cli import ids
from service import file_sink, read_lines

pytestmark = pytest.mark.flavors("mariadb")
NOTE = "REPEAT('x', 20000)"


def configure(sink_table, source: str = ""):
    pipes = [f'[pipe.{name}]\ninclude = ["{sink_table.scene.db}.*"]\n{file_sink(name)}\n' for name in ("slow", "fast")]
    return sink_table.service.configure(sink_table.scene.url, "".join(pipes), source)


def segments(service):
    return sorted(service.data.glob("sources/db/relay.*"))


def fill_behind_a_pause(sink_table, source: str = 'relay_keep_size = "1MiB"', rows: int = 40):
    service = configure(sink_table, source).start()
    service.command("pipe", "pause", "slow")
    sink_table.insert(note=NOTE, transactions=rows)
    service.wait_for_ids("fast", list(range(1, rows + 1)))
    return service


@pytest.mark.parametrize("limit", ['relay_keep_size = "200KiB"', 'relay_keep_for = "1s"\nrelay_keep_size = "1MiB"'])
def test_retention_waits_for_the_slowest_pipe(sink_table, limit):
    service = fill_behind_a_pause(sink_table, limit)
    service.stop()
    assert service.start().source()["relay_bytes"] > 800_000
    service.command("pipe", "resume", "slow")
    service.wait_for_ids("slow", list(range(1, 41)))
    service.wait_until(
        lambda: sum(path.stat().st_size for path in segments(service) if path.exists()) < 500_000, "the retention"
    )
    assert "catching up" not in service.log


def test_at_the_cap_the_intake_pauses_and_says_so(sink_table):
    service = configure(sink_table, 'relay_max_size = "1MiB"').start()
    service.command("pipe", "pause", "slow")
    sink_table.insert(note=NOTE, transactions=150)
    service.wait_until(lambda: "relay_max_size" in service.source()["problem"], "the pause")
    assert service.source()["relay_bytes"] < 1_500_000 and service.get("/healthz")[0] == 503
    service.command("pipe", "resume", "slow")
    for pipe in ("slow", "fast"):
        service.wait_for_ids(pipe, list(range(1, 151)))


def test_a_full_disk_pauses_and_recovers(sink_table):
    service = configure(sink_table).start()
    most_bytes = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)[1]
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (300_000, most_bytes))
    sink_table.insert(note=NOTE, transactions=30)
    service.wait_until(lambda: service.source()["state"] == "paused", "the pause")
    assert "relay." in service.source()["problem"]
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    for pipe in ("slow", "fast"):
        service.wait_for_ids(pipe, list(range(1, 31)))
    service.wait_until(lambda: service.get("/healthz")[0] == 200, "good health")


def flip_a_bit(path, offset=None):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if offset is None else offset] ^= 4
    path.write_bytes(data)


DAMAGE = {
    "a flipped bit": lambda paths: flip_a_bit(paths[1]),
    "a flipped bit in a head": lambda paths: flip_a_bit(paths[1], 40),
    "a flipped bit in the newest": lambda paths: flip_a_bit(paths[-1]),
    "a cut": lambda paths: paths[1].write_bytes(paths[1].read_bytes()[:30_000]),
    "a missing segment": lambda paths: paths[1].unlink(),
    "no segment at all": lambda paths: [path.unlink() for path in paths],
    "a damaged history": lambda paths: (paths[0].parent / "schemas.db").write_bytes(b"x" * 5000),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_fetched_again(sink_table, damage):
    service = fill_behind_a_pause(sink_table)
    service.stop()
    DAMAGE[damage](segments(service))
    service.start().command("pipe", "resume", "slow")
    sink_table.insert()
    for pipe in ("slow", "fast"):
        service.wait_for_ids(pipe, list(range(1, 42)))
    assert "damaged" in service.log or damage == "no segment at all"


def test_damage_that_the_server_has_purged_is_named(start_server, service):
    scene = Scene(start_server())
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT)")
    pipes = f"[pipe.slow]\n{file_sink('slow')}\n[pipe.fast]\n{file_sink('fast')}"
    service.configure(scene.url, pipes, 'relay_keep_size = "1MiB"').start().command("pipe", "pause", "slow")
    scene.sql(*[f"INSERT INTO t VALUES ({n}, {NOTE})" for n in range(1, 41)])
    service.wait_for_ids("fast", list(range(1, 41)))
    purge_before(scene.server, scene.server.rotate())
    flip_a_bit(damaged := segments(service)[0])
    service.command("pipe", "resume", "slow")
    assert "purged" in service.wait_for_state("slow", "stopped") and f"{damaged} is damaged" in service.log
    delivered = ids(read_lines(service.home / "slow.jsonl"))
    assert 0 < len(delivered) < 40 and delivered == list(range(1, len(delivered) + 1))


def set_in_database(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def write_newer_segment(service):
    data = bytearray((path := segments(service)[-1]).read_bytes())
    data[12:20] = struct.pack("<Ii", 2, ~2)
    path.write_bytes(data)


NEWER = {
    "state": lambda service: set_in_database(service.data / "state.db", "PRAGMA user_version = 2"),
    "record": lambda service: set_in_database(
        service.data / "state.db", "UPDATE pipes SET record = json_set(record, '$.version', 2)"
    ),
    "checkpoint": lambda service: set_in_database(
        service.data / "state.db", "UPDATE pipes SET record = json_set(record, '$.checkpoint.version', 2)"
    ),
    "history": lambda service: set_in_database(service.data / "sources/db/schemas.db", "PRAGMA user_version = 2"),
    "segment": write_newer_segment,
}


@pytest.mark.parametrize("part", NEWER)
def test_state_from_a_newer_version_is_refused_and_left_alone(sink_table, part):
    service = fill_behind_a_pause(sink_table, rows=2)
    service.stop()
    NEWER[part](service)

    def contents():
        return {path: path.read_bytes() for path in service.data.rglob("*") if path.is_file()}

    before = contents()
    assert "newer" in service.refusal(status=1)
    assert contents() == before
