"""Nodes of one cluster on a test's own database, which has a table `t`."""

import json
import shutil
import signal
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from canal_socket import CanalSocket
from redis_pipe import row_ids
from scene import Scene
from servers import free_port
from zookeeper_servers import ZooKeeper

from cli import wait_until
from service import Service


def wait_for_list(redis, expected, name="cache"):
    wait_until(lambda: redis.client.llen(name) >= len(expected), f"{len(expected)} entries")
    assert row_ids(redis.client.lrange(name, 0, -1)) == expected


class Node(Service):
    def __init__(self, program: Path, home: Path) -> None:
        super().__init__(program, home)
        self.name = home.name
        self.canal_port = free_port()

    def leads(self) -> list[str]:
        return [source["name"] for source in self.status()["sources"] if source["is_leader"]]

    def wait_for_lead(self) -> None:
        self.wait_until(self.leads, f"{self.name} to lead")

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def wipe(self) -> None:
        self.kill()
        shutil.rmtree(self.data, ignore_errors=True)


class Nodes:
    """Each cluster has a chroot of its own, so that tests can share a ZooKeeper."""

    def __init__(self, program: Path, home: Path, scene: Scene, zookeeper: ZooKeeper, cleanup: ExitStack) -> None:
        self.scene = scene
        self.zookeeper = zookeeper
        self.chroot = f"/tests/{uuid.uuid4().hex}"
        self.root = f"{self.chroot}/rowtap/default"
        self.pipes = ""
        self.count = 0
        self.a, self.b = Node(program, home / "a"), Node(program, home / "b")
        self._cleanup = cleanup
        for node in (self.a, self.b):
            cleanup.callback(node.kill)
        scene.sql("CREATE TABLE t (id INT PRIMARY KEY, word TEXT)")

    def add_pipe(self, name: str, sink: str, keys: str = "") -> None:
        self.pipes += f'[pipe.{name}]\ninclude = ["{self.scene.db}.*"]\nsink = "{sink}"\n{keys}\n'

    def add_list(self, url: str, name: str = "cache") -> None:
        """Each change of `t` is appended to the Redis list of the pipe's name."""
        self.add_pipe(name, url, f'[[pipe.{name}.rule]]\ntable = "{self.scene.db}.t"\ntype = "list"\nkey = "{name}"')

    def configure(
        self, node: Node, zookeeper: str = "", url: str = "", cluster: str = "", source: str = "", canal: str = ""
    ) -> Node:
        """The last three hold more keys."""
        timeout = "" if "session_timeout" in cluster else 'session_timeout = "4s"'
        sections = f'[cluster]\nzookeeper = "{zookeeper or self.zookeeper.address}{self.chroot}"\n'
        sections += f'node = "{node.name}"\n{timeout}\n{cluster}\n'
        self.configure_alone(node, url, source, f"{canal}\n{sections}")
        return node

    def configure_alone(self, node: Node, url: str = "", source: str = "", more: str = "") -> Node:
        node.configure(url or self.scene.url, f"[canal]\nlisten = {node.canal_port}\n{more}\n{self.pipes}", source)
        return node

    def start(self, **settings: str) -> None:
        """Returns when `a` leads and `b` stands by."""
        self.configure(self.a, **settings).start()
        self.a.wait_for_lead()
        self.configure(self.b, **settings).start()

    def insert(self, rows: int = 1) -> list[int]:
        """A transaction for each row. Gives all ids so far."""
        self.scene.sql(*[f"INSERT INTO t (id) VALUES ({self.count + row + 1})" for row in range(rows)])
        self.count += rows
        return list(range(1, self.count + 1))

    def subscribe(self, node: Node, client_id: int = 1001) -> CanalSocket:
        client = CanalSocket(node.canal_port, client_id)
        self._cleanup.callback(client.close)
        return client.log_in().subscribe()

    def record(self, pipe: str) -> dict[str, Any]:
        return json.loads(self.zookeeper.get(f"{self.root}/pipes/{pipe}"))

    def wait_for_running(self, address: str) -> None:
        path = f"{self.chroot}/otter/canal/destinations/example/running"
        wanted = {"active": True, "address": address}
        wait_until(lambda: json.loads(self.zookeeper.get(path) or "null") == wanted, f"Canal's node to name {address}")
