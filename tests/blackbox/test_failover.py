"""A stream moves to another server only if that has all that was seen, and stops when history has changed."""

import shutil
from dataclasses import dataclass

import pytest
from ledger import Ledger, assert_history
from proxy import Proxy
from replication import REPLICA_OPTIONS, catch_up, pause, promote, replicate, resume
from scene import Scene, logged_gtids, purge_before, reset_logs
from servers import Server

from cli import ids

pytestmark = pytest.mark.flavors("mysql-8.4", "mariadb")


@dataclass
class Pair:
    primary: Server
    replica: Server
    to_primary: Proxy
    to_replica: Proxy
    ledger: Ledger

    @property
    def url(self):
        return f"{self.to_primary.url},{self.to_replica.address}"


@pytest.fixture
def pair(start_server):
    primary, replica = start_server(), start_server(*REPLICA_OPTIONS)
    for _ in range(3):  # so that no file name or offset means the same on both
        replica.rotate()
    ledger = Ledger(primary, Scene(primary).db)
    replicate(replica, primary.port)
    catch_up(replica, primary)
    with Proxy(primary.port) as to_primary, Proxy(replica.port) as to_replica:
        yield Pair(primary, replica, to_primary, to_replica, ledger)


@pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")
def test_primary_killed_and_replica_promoted(cli, pair):
    ledger = pair.ledger
    tail = cli.follow(f"{pair.url}?timeout=10m")
    with ledger.load():
        ledger.wait_for_commits(30)
        ledger.wait_for_delivery(tail)
        # Replication is asynchronous: only by holding the stream back can the replica be sure to have all it saw.
        pair.to_primary.freeze()
        ledger.wait_for_commits(5)
        catch_up(pair.replica, pair.primary)
        pair.primary.kill()
        pair.to_primary.block()
        promote(pair.replica)
        ledger.server = pair.replica
        ledger.wait_for_commits(30)
    ledger.check_exactly_once(tail)


def test_replica_that_lags_is_waited_for(cli, pair):
    ledger = pair.ledger
    tail = cli.follow(pair.url)
    with ledger.load():
        ledger.wait_for_commits(5)
        pause(pair.replica)
        ledger.wait_for_commits(10)
        ledger.wait_for_delivery(tail)
        pair.to_primary.block()
        attempts = pair.to_replica.attempts
        tail.wait_until(lambda: pair.to_replica.attempts >= attempts + 3, "three tries of the replica")
        resume(pair.replica)
        ledger.wait_for_commits(10)
    ledger.check_exactly_once(tail)


@pytest.mark.parametrize("written", [2, 20], ids=["less-than-it-lacks", "more-than-it-lacks"])
def test_promoted_replica_that_lacks_what_was_seen(cli, pair, written):
    ledger = pair.ledger
    tail = cli.follow(pair.url, "--retry-for", "3s")
    ledger.commit(5, rows=3)
    catch_up(pair.replica, pair.primary)
    promote(pair.replica)
    ledger.commit(5, rows=3)
    ledger.wait_for_delivery(tail)
    seen = ledger.history()
    ledger.server = pair.replica
    ledger.commit(written, rows=3, seed=1)
    pair.primary.kill()
    assert_history(tail.outcome().stopped(pair.to_replica.address), seen)


@pytest.mark.flavors("mysql-5.7", "mysql-8.4")
def test_changed_server_without_gtids(cli, start_server):
    """The second server has the same files, with a transaction at the very offset where the stream stands."""
    ledgers = []
    for server in (start_server(gtid=False), start_server(gtid=False)):
        server.query("CREATE DATABASE shop")
        ledgers.append(Ledger(server, "shop"))
    first, second = ledgers
    second.commit(10, rows=3, seed=1)
    with Proxy(first.server.port) as proxy:
        tail = cli.follow(proxy.url)
        first.commit(5, rows=3)
        first.wait_for_delivery(tail)
        proxy.block()
        proxy.target_port = second.server.port
        proxy.heal()
        assert_history(tail.outcome().stopped("--from", "GTID"), first.history())


class Interruption:
    """A stream that has seen five transactions, and is kept from its server until `assert_stops`."""

    def __init__(self, cli, ledger, proxy):
        self._proxy = proxy
        self._tail = cli.follow(proxy.url)
        ledger.commit(5, rows=3)
        ledger.wait_for_delivery(self._tail)
        self._seen = ledger.history()
        proxy.block()

    def assert_stops(self, *words):
        self._proxy.heal()
        assert_history(self._tail.outcome().stopped(*words, "--from"), self._seen)


def restore_and_write(cli, server, written):
    ledger = Ledger(server, Scene(server).db)
    server.stop()
    shutil.copytree(server.data, server.home / "backup")
    server.start()
    with Proxy(server.port) as proxy:
        interruption = Interruption(cli, ledger, proxy)
        server.kill()
        shutil.rmtree(server.data)
        (server.home / "backup").rename(server.data)
        server.start()
        ledger.commit(written, rows=3, seed=1)  # the same GTIDs at the same offsets, with other values
        interruption.assert_stops("diverged")


@pytest.mark.parametrize("written", [2, 5, 20], ids=["fewer", "as-many", "more"])
def test_server_restored_from_a_backup(cli, start_server, written):
    restore_and_write(cli, start_server(), written)


@pytest.mark.flavors("mysql-8.4")
def test_server_without_gtids_restored_from_a_backup(cli, start_server):
    restore_and_write(cli, start_server(gtid=False), written=20)


@pytest.mark.parametrize("written", [0, 20], ids=["idle", "written-past"])
def test_logs_reset_while_away(cli, start_server, written):
    server = start_server()
    ledger = Ledger(server, Scene(server).db)
    with Proxy(server.port) as proxy:
        interruption = Interruption(cli, ledger, proxy)
        reset_logs(server)
        server.rotate()
        ledger.commit(written, rows=3, seed=1)
        interruption.assert_stops("diverged")


def test_logs_reset_under_a_running_stream(cli, start_server):
    server = start_server()
    ledger = Ledger(server, Scene(server).db)
    tail = cli.follow(f"{server.url}?timeout=2s")
    ledger.commit(5, rows=3)
    ledger.wait_for_delivery(tail)
    seen = ledger.history()
    reset_logs(server)
    ledger.commit(20, rows=3, seed=1)
    assert_history(tail.outcome().stopped("diverged"), seen)


def test_unread_logs_purged_while_away(cli, start_server):
    server = start_server()
    ledger = Ledger(server, Scene(server).db)
    with Proxy(server.port) as proxy:
        interruption = Interruption(cli, ledger, proxy)
        ledger.commit(1, rows=3)
        purge_before(server, server.rotate())
        ledger.commit(1, rows=3)
        interruption.assert_stops("purged")


def test_logs_that_were_read_may_be_purged_while_away(cli, start_server):
    server = start_server()
    ledger = Ledger(server, Scene(server).db)
    with Proxy(server.port) as proxy:
        tail = cli.follow(proxy.url)
        ledger.commit(5, rows=3)
        ledger.wait_for_delivery(tail)
        proxy.block()
        purge_before(server, server.rotate())
        ledger.commit(5, rows=3)
        proxy.heal()
        ledger.check_exactly_once(tail)


@pytest.mark.flavors("mysql-5.7", "mariadb")
def test_replica_that_does_not_log_its_updates_is_refused(cli, start_server):
    primary, replica = start_server(), start_server("--relay-log=relay")
    scene = Scene(primary)
    scene.sql("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)")
    following = cli.follow(replica.url)
    replicate(replica, primary.port)
    catch_up(replica, primary)
    following.outcome().stopped("log_slave_updates")
    cli.tail(replica.url, "earliest").stopped("log_slave_updates")
    assert ids(cli.tail(f"{replica.url},127.0.0.1:{primary.port}", "earliest").done()) == [1]


def test_start_at_the_end_of_a_file_that_a_crash_closes(cli, start_server):
    scene = Scene(start_server("--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1"))
    scene.sql("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)")
    head = ":".join(map(str, scene.server.query("SHOW BINARY LOGS")[-1][:2]))
    tail = cli.follow(scene.url, "--from", head)
    scene.server.kill()
    scene.server.start()
    scene.sql("INSERT INTO t VALUES (2)")
    tail.wait_for_id(2)
    assert ids(tail.interrupt().done()) == [2]
    assert ids(cli.tail(scene.url, head).done()) == [2]
    assert ids(cli.decode(*scene.files(), "--from", head).done()) == [2]


def test_offset_counts_on_the_first_host_alone(cli, pair):
    pair.to_primary.block()
    cli.tail(pair.url, "binlog.000001:4").stopped(pair.to_primary.address)


def test_start_by_gtid_passes_over_a_host_that_is_behind(cli, pair):
    pause(pair.replica)
    scene = Scene(pair.primary)
    seen = logged_gtids(pair.primary)
    scene.sql("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)")
    assert ids(cli.tail(f"{pair.to_replica.url},{pair.to_primary.address}", seen).done()) == [1]


def test_history_that_a_rebuilt_replica_never_logged_is_not_replayed(cli, flavor, start_server):
    primary, replica = start_server(), start_server(*REPLICA_OPTIONS)
    scene = Scene(primary)
    old_domain = ["SET gtid_domain_id = 7"] if flavor == "mariadb" else []
    backup = ["CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1)"]
    scene.sql(*old_domain, *backup)
    replica.query("SET sql_log_bin = 0", f"CREATE DATABASE {scene.db}", f"USE {scene.db}", *backup)
    variable = "gtid_slave_pos" if flavor == "mariadb" else "gtid_purged"
    replica.query(f"SET GLOBAL {variable} = '{logged_gtids(primary)}'")
    replicate(replica, primary.port)
    tail = cli.follow(f"{replica.url},127.0.0.1:{primary.port}", "--from", "earliest")
    scene.sql("INSERT INTO t VALUES (2)")
    tail.wait_for_id(2)
    replica.kill()
    scene.sql("INSERT INTO t VALUES (3)")
    tail.wait_for_id(3)
    assert ids(tail.interrupt().done()) == [2, 3]
