"""`rowtap import-canal` for a Canal that keeps its cursors in ZooKeeper."""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from canal_conf import CanalConf, cursor
from canal_move import Move
from canal_tools import CURSOR_VERSIONS, ClusterClient, OriginalServer, store_client
from java_tools import QUICK_START
from kazoo.security import make_digest_acl  # type: ignore[import-not-found]
from scene import Scene
from servers import PASSWORD, NotInstalled, free_port
from zookeeper_servers import ZooKeeper

from cli import PATIENCE_SECONDS, wait_until
from service import Service

pytestmark = pytest.mark.short_flavors("mysql-8.4")

IN_ZOOKEEPER = "canal.instance.global.spring.xml = classpath:spring/default-instance.xml"
MIDNIGHT = json.dumps(cursor("bin.000012", 4711, 1767225600, 1, 3306)).encode()
BEFORE_MIDNIGHT = "shop@1001 starts at 2025-12-31T23:59:00Z"


class Chroot:
    """One test's part of the ensemble."""

    def __init__(self, servers: ZooKeeper) -> None:
        self.servers = servers
        root = f"/{uuid.uuid4().hex}"
        servers.put(root, b"")
        self.address = servers.address + root
        self.destinations = f"{root}/otter/canal/destinations"

    def put(self, path: str, data: bytes = b"") -> None:
        self.servers.put(f"{self.destinations}/{path}", data)

    def get(self, path: str) -> bytes | None:
        return self.servers.get(f"{self.destinations}/{path}")

    def nodes(self, path: str) -> dict[str, Any]:
        """All from there on, with their data and versions."""
        found = {}
        with self.servers.client() as client:
            paths = [f"{self.destinations}/{path}"]
            for each in paths:
                found[each] = client.get(each)
                paths += [f"{each}/{child}" for child in client.get_children(each)]
        return found


@pytest.fixture(scope="module")
def ensemble() -> Iterator[ZooKeeper]:
    try:
        with ZooKeeper() as servers:
            yield servers
    except NotInstalled as reason:
        pytest.skip(str(reason))


@pytest.fixture
def chroot(ensemble: ZooKeeper) -> Chroot:
    return Chroot(ensemble)


@pytest.fixture
def conf(rowtap: Path, tmp_path: Path) -> CanalConf:
    """With the destination `shop`, whose MySQL server is not there."""
    (tmp_path / "new").mkdir()
    made = CanalConf(rowtap, tmp_path / "canal" / "conf", tmp_path / "new" / "rowtap.toml")
    made.set(IN_ZOOKEEPER)
    made.instance("shop", free_port())
    return made


def test_a_real_cluster_client_goes_from_real_canal_to_rowtap(
    scene: Scene, service: Service, chroot: Chroot, tmp_path: Path
) -> None:
    move = Move(scene, service)
    move.conf.set(IN_ZOOKEEPER, f"canal.zkServers = {chroot.address}", "canal.register.ip = localhost")
    move.conf.instance("example", scene.server.port)
    move.insert(1, 2)
    end = move.insert(3).events[-1].start
    with (
        OriginalServer(scene.server, scene.first, options=(*QUICK_START, f"-Dzookeeper={chroot.address}")) as original,
        ClusterClient(chroot.address, "example", tmp_path / "client") as client,
    ):
        wait_until(lambda: b'"position":%d,' % end in (chroot.get("example/1001/cursor") or b""), "Canal's cursor")
        move.conf.refusal(status=1).says("a server is still up", f"127.0.0.1:{original.port}")
        move.conf.run("--dry-run").says("warning: example: a server is still up", "at the end of a transaction")
        original.process.terminate()
        original.process.wait(PATIENCE_SECONDS)
        wait_until(lambda: chroot.get("example/running") is None, "Canal to leave")

        move.insert(4, 5)
        move.take_over().says("Import on ONE node")
        wait_until(lambda: 5 in client.ids(), "the client to find rowtap")
        assert json.loads(chroot.get("example/running") or "")["address"] == f"localhost:{move.port}"
        move.insert(6)
        wait_until(lambda: 6 in client.ids(), "the last row")
        assert client.ids() == [1, 2, 3, 4, 5, 6]


def test_cursors_and_subscriptions_of_each_version_are_read_and_left_as_they_are(
    scene: Scene, service: Service, chroot: Chroot
) -> None:
    move = Move(scene, service)
    scene.sql("CREATE TABLE other LIKE t")
    move.conf.set(IN_ZOOKEEPER, f"canal.zkServers = {chroot.address};127.0.0.1:{free_port()}")
    move.conf.instance("shop", scene.server.port, rf"canal.instance.filter.regex={scene.db}\\.other")
    move.conf.meta("shop", {7: None})  # from an earlier time
    for row, version in enumerate(CURSOR_VERSIONS, 1):
        store_client(version, chroot.address, 1000 + row, rf"{scene.db}\.t", move.cursor_behind(move.insert(row)))
    move.insert(9, table="other")
    move.insert(4)
    before = chroot.nodes("shop")
    assert "shop@7" not in move.conf.run().stdout
    assert chroot.nodes("shop") == before

    move.conf.serve(service)
    wait_until(lambda: chroot.get("shop/running") is not None, "rowtap to lead")
    assert [move.read_ids("shop", 4, client_id) for client_id in (1001, 1002, 1003)] == [[2, 3, 4], [3, 4], [4]]


def test_what_is_missing_or_damaged_is_never_passed_over(conf: CanalConf, chroot: Chroot) -> None:
    flags = ("--offline", "--zookeeper", chroot.address)
    conf.refusal(*flags, status=1).says("Canal never ran there", "--from shop=FILE:OFFSET")
    chroot.put("another/1001/cursor", MIDNIGHT)
    conf.run(*flags, "--dry-run").says("has no client of it", "warning: shop has no cursor")
    chroot.put("shop/1001/cursor")
    conf.refusal(*flags, status=1).says("it has subscribed but has no cursor")
    for damaged, message in [
        (MIDNIGHT[:-1], "it is not whole JSON"),
        (b"[]", "what should hold postion is no object"),
        (b"null", "a cursor lacks its file"),
        (MIDNIGHT.replace(b"4711", b'"4711"'), "position is not a possible number"),
    ]:
        chroot.put("shop/1001/cursor", damaged)
        conf.refusal(*flags, status=1).says(f"shop/1001/cursor is damaged: {message}", "--from shop=FILE:OFFSET")
    chroot.put("shop/1001/cursor", MIDNIGHT)
    conf.run(*flags, "--dry-run").says(BEFORE_MIDNIGHT)
    chroot.put("shop/1001/filter", b"\xff")
    conf.refusal(*flags, status=1).says("shop/1001/filter is damaged")
    conf.run(*flags, "--from", "shop=bin.000012:4").says("shop starts at bin.000012:4")


def test_a_standby_is_refused_too_wherever_the_cursors_are(conf: CanalConf, chroot: Chroot) -> None:
    conf.set("canal.instance.global.spring.xml = classpath:spring/file-instance.xml")
    chroot.put("shop/cluster/127.0.0.1:11111")
    conf.refusal("--offline", "--zookeeper", chroot.address, status=1).says("shop/cluster/127.0.0.1:11111")


def test_zookeeper_out_of_reach(conf: CanalConf, chroot: Chroot) -> None:
    chroot.put("shop/1001/cursor", MIDNIGHT)
    conf.set(f"canal.zkServers = {chroot.address}")
    conf.refusal("--offline", status=1).says("--offline asks ZooKeeper only if --zookeeper names it")
    conf.set(f"canal.zkServers = 127.0.0.1:{free_port()}")
    conf.refusal(status=1).says("no answer", "name others with --zookeeper", "--from shop=FILE:OFFSET")
    conf.run("--offline", "--zookeeper", chroot.address).says(BEFORE_MIDNIGHT)
    assert conf.config["cluster"] == {"zookeeper": chroot.address}


def test_a_digest_login_comes_from_the_environment(conf: CanalConf, chroot: Chroot) -> None:
    chroot.put("shop/1001/cursor", MIDNIGHT)
    with chroot.servers.client() as client:
        client.set_acls(f"{chroot.destinations}/shop/1001/cursor", [make_digest_acl("reader", PASSWORD, read=True)])
    flags = ("--offline", "--zookeeper", chroot.address)
    conf.refusal(*flags, status=1).says("denies access", "ROWTAP_ZOOKEEPER_PASSWORD")
    login = {"ROWTAP_ZOOKEEPER_USER": "reader", "ROWTAP_ZOOKEEPER_PASSWORD": PASSWORD}
    conf.run(*flags, environment=login).says(BEFORE_MIDNIGHT)
    assert conf.config["cluster"] == {"zookeeper": chroot.address, "user": "reader", "password": PASSWORD}
