"""A stream that loses its server goes on with every committed change exactly once, in order."""

import random

import pytest
from ledger import Ledger, assert_history
from proxy import Proxy
from scene import Scene

from cli import afters, wait_until

pytestmark = pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")
DURABLE = ["--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1"]


@pytest.fixture
def proxy(server):
    with Proxy(server.port) as running:
        yield running


def cut_under_load(tail, ledger, proxy, most_bytes, cuts):
    chance = random.Random(1)
    proxy.cut_after(lambda: chance.randrange(most_bytes))
    with ledger.load():
        tail.wait_until(lambda: proxy.cuts >= cuts, f"{cuts} cuts")
    ledger.check_exactly_once(tail)


@pytest.mark.parametrize("ssl_mode", ["disabled", "preferred"])
def test_cut_at_random_bytes(cli, scene, proxy, full, ssl_mode):
    ledger = Ledger(scene.server, scene.db)
    tail = cli.follow(f"{proxy.url}?ssl-mode={ssl_mode}")
    cut_under_load(tail, ledger, proxy, most_bytes=60_000, cuts=100 if full else 10)


@pytest.mark.flavors("mysql-8.4")
def test_cut_at_random_bytes_without_gtids(cli, start_server, full):
    scene = Scene(start_server(gtid=False))
    ledger = Ledger(scene.server, scene.db)
    with Proxy(scene.server.port) as proxy:
        cut_under_load(cli.follow(proxy.url), ledger, proxy, most_bytes=60_000, cuts=100 if full else 10)


def test_transactions_larger_than_the_distance_between_cuts(cli, scene, proxy):
    """No connection lives to carry a whole transaction, so starting each one again would never end."""
    ledger = Ledger(scene.server, scene.db)
    tail = cli.follow(proxy.url)
    chance = random.Random(1)
    proxy.cut_after(lambda: chance.randrange(100_000, 200_000))
    ledger.commit(3, rows=2000)  # 400 kB each
    ledger.check_exactly_once(tail)
    assert proxy.cuts >= 6


def test_frozen_connection(cli, scene, proxy):
    ledger = Ledger(scene.server, scene.db)
    tail = cli.follow(f"{proxy.url}?timeout=2s")
    with ledger.load():
        ledger.wait_for_commits(10)
        proxy.freeze()
        attempts = proxy.attempts
        # The first new connection freezes too, before the server's greeting.
        tail.wait_until(lambda: proxy.attempts > attempts, "a new connection")
        proxy.heal()
        ledger.wait_for_delivery(tail)
    ledger.check_exactly_once(tail)
    assert "rowtap: warning:" in tail.stderr


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_server_restarted(cli, start_server, full, how):
    scene = Scene(start_server(*DURABLE))
    ledger = Ledger(scene.server, scene.db, most_rows=200)
    tail = cli.follow(scene.url)
    with ledger.load():
        for _ in range(5 if full else 1):
            ledger.wait_for_commits(20)
            getattr(scene.server, how)()
            scene.server.start()
        ledger.wait_for_commits(20)
    ledger.check_exactly_once(tail)


@pytest.mark.flavors("mysql-8.4")
def test_server_without_gtids_killed(cli, start_server):
    scene = Scene(start_server(*DURABLE, gtid=False))
    ledger = Ledger(scene.server, scene.db, most_rows=200)
    tail = cli.follow(scene.url)
    with ledger.load():
        ledger.wait_for_commits(20)
        scene.server.kill()
        scene.server.start()
        ledger.wait_for_commits(20)
    ledger.check_exactly_once(tail)


def test_ddl_and_xa_commit_while_away(cli, scene, proxy):
    scene.sql("CREATE TABLE t (id INT, a INT, b INT)", "CREATE TABLE u (id INT)")
    tail = cli.follow(proxy.url)
    with scene.server.connect(database=scene.db) as branch:
        for statement in ("XA START 'x'", "INSERT INTO u VALUES (2)", "XA END 'x'", "XA PREPARE 'x'"):
            branch.query(statement)
        scene.sql("INSERT INTO u VALUES (1)")
        tail.wait_for_id(1)
        proxy.block()
        branch.query("XA COMMIT 'x'")
    scene.sql("INSERT INTO t VALUES (3, 5, 6)", "ALTER TABLE t MODIFY a INT AFTER b", "INSERT INTO t VALUES (4, 8, 7)")
    proxy.heal()
    tail.wait_for_id(4)
    assert afters(tail.interrupt().done()) == [{"id": 1}, {"id": 2}, *scene.select("t")]


@pytest.mark.flavors("mariadb")
def test_retry_for_gives_up(cli, scene, proxy):
    ledger = Ledger(scene.server, scene.db)
    tail = cli.follow(proxy.url, "--retry-for", "1s")
    ledger.commit(3, rows=2)
    ledger.wait_for_delivery(tail)
    proxy.block()
    assert_history(tail.outcome().stopped(proxy.address), ledger.history())


@pytest.mark.flavors("mariadb")
@pytest.mark.parametrize("fault", ["block", "freeze"])
def test_ctrl_c_while_reconnecting(cli, scene, proxy, fault):
    tail = cli.follow(f"{proxy.url}?timeout=2s")
    attempts = proxy.attempts
    getattr(proxy, fault)()
    wait_until(lambda: proxy.attempts > attempts, "a new connection")
    assert tail.interrupt().done() == []


def test_idle_server_is_not_taken_for_a_dead_one(cli, scene):
    """A second stream, frozen later, is the clock: by the time that it has timed out, the first would have."""
    scene.sql("CREATE TABLE t (id INT)")
    idle = cli.follow(f"{scene.url}?timeout=3s")
    with Proxy(scene.server.port) as proxy:
        frozen = cli.follow(f"{proxy.url}?timeout=4s")
        proxy.freeze()
        frozen.wait_until(lambda: "rowtap: warning:" in frozen.stderr, "the timeout")
    scene.sql("INSERT INTO t VALUES (1)")
    idle.wait_for_id(1)
    assert afters(idle.interrupt().done_quietly()) == [{"id": 1}]
