"""`decode` on the relay logs of a real replica."""

import pytest
from proxy import Proxy
from replication import REPLICA_OPTIONS, catch_up, replicate
from scene import Scene

from cli import row_events

pytestmark = pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")

GTID_EVENTS = (33, 34, 162)
ROWS_EVENTS = (23, 30)
XID_EVENT = 16


def event_types(file):
    data, offset = file.read_bytes(), 4
    while offset < len(data):
        yield data[offset + 4]
        offset += int.from_bytes(data[offset + 9 : offset + 13], "little")


def ends_inside_a_transaction(file):
    marks = [kind for kind in event_types(file) if kind in (*GTID_EVENTS, *ROWS_EVENTS, XID_EVENT)]
    return bool(marks) and marks[-1] in ROWS_EVENTS


def write_rows(scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(500))", "INSERT INTO t VALUES (0, 'first')")
    scene.server.rotate()
    # A statement a row: a MariaDB replica can't resume between the events of one statement.
    scene.sql("BEGIN", *(f"INSERT INTO t VALUES ({n}, REPEAT(SHA2({n}, 256), 7))" for n in range(1, 501)), "COMMIT")
    scene.sql("INSERT INTO t VALUES (501, 'last')")


def assert_reads_as_the_source(outcome, scene):
    events = row_events(outcome.done())
    assert [event["after"] for event in events] == scene.select("t")
    first, large, last = scene.row_transactions()
    places = [(first, 0), *((large, seq) for seq in range(500)), (last, 0)]
    assert [(e["tx"], e["pos"], e["seq"]) for e in events] == [(t.name, t.pos, seq) for t, seq in places]


def test_small_relay_files(cli, start_server):
    scene = Scene(start_server())
    replica = start_server(*REPLICA_OPTIONS, "--relay-log-purge=0", "--max-relay-log-size=4096")
    replicate(replica, scene.server.port)
    write_rows(scene)
    catch_up(replica, scene.server)
    files = sorted(replica.data.glob("relay.[0-9]*"))
    if replica.flavor == "mariadb":  # MySQL waits for a transaction's end before it changes files
        assert any(map(ends_inside_a_transaction, files))
    assert_reads_as_the_source(cli.decode(*files), scene)
    outcome = cli.decode(replica.data / "relay.index")
    assert_reads_as_the_source(outcome, scene)
    assert not outcome.warnings


@pytest.mark.parametrize("by_gtid", [False, True], ids=["by-offset", "by-gtid"])
def test_replica_that_reconnected_inside_a_transaction(cli, start_server, by_gtid):
    """By offset the next file goes on with the transaction; by GTID MySQL fetches all of it again."""
    scene = Scene(start_server())
    replica = start_server(*REPLICA_OPTIONS, "--relay-log-purge=0", "--max-relay-log-size=65536")
    write_rows(scene)
    with Proxy(scene.server.port) as proxy:
        budgets = iter([100_000])
        proxy.cut_after(lambda: next(budgets, None))
        replicate(replica, proxy.port, by_gtid)
        catch_up(replica, scene.server)
        assert proxy.cuts == 1
    assert any(map(ends_inside_a_transaction, replica.data.glob("relay.[0-9]*")))
    assert_reads_as_the_source(cli.decode(replica.data / "relay.index"), scene)


def test_replica_and_source_that_differ_in_checksums(cli, start_server):
    scene = Scene(start_server("--binlog-checksum=NONE"))
    replica = start_server(*REPLICA_OPTIONS, "--relay-log-purge=0")
    replicate(replica, scene.server.port)
    write_rows(scene)
    catch_up(replica, scene.server)
    assert_reads_as_the_source(cli.decode(replica.data / "relay.index"), scene)
