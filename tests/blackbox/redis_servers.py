"""Throwaway Redis servers on loopback: one alone, a master and replica under a Sentinel, or a Cluster.

The program is that of Debian's redis-tools; the package redis-server adds only a link to it and a system service.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import redis
from servers import DIE_WITH_PARENT, NotInstalled, free_port

from cli import PATIENCE_SECONDS, wait_until

SLOTS = 16384


def redis_program() -> str:
    """It acts by the name that it is called by."""
    found = shutil.which("redis-server") or shutil.which("redis-check-rdb")
    if not found:
        raise NotInstalled("redis-server not found: apt-get install redis-tools")
    return found


class Redis:
    """A running server, which keeps what it has acknowledged across kill() and start() unless `durable` is false.

    Options are lines of redis.conf. `client` decodes replies as UTF-8, and `raw` leaves them as bytes.
    """

    def __init__(self, *options: str, durable: bool = True, sentinel: bool = False) -> None:
        program = redis_program()
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.home = Path(tempfile.mkdtemp(prefix="rowtap-redis-"))
        self.client = self.connect(decode_responses=True)
        self.raw = self.connect()
        self.process: subprocess.Popen[bytes] | None = None
        lines = ["bind 127.0.0.1", f"port {self.port}", f"dir {self.home}"]
        if not sentinel:
            lines += ['save ""', f"appendonly {'yes' if durable else 'no'}", "appendfsync no"]
            lines += ["repl-diskless-sync-delay 0", "enable-debug-command local"]
        (self.home / "redis.conf").write_text("\n".join([*lines, *options, ""]))
        (self.home / "redis-server").symlink_to(program)
        self._command = [*DIE_WITH_PARENT, str(self.home / "redis-server"), str(self.home / "redis.conf")]
        if sentinel:
            self._command.append("--sentinel")
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise

    def connect(self, **options: Any) -> "redis.Redis[Any]":
        return redis.Redis("127.0.0.1", self.port, socket_timeout=PATIENCE_SECONDS, **options)

    def start(self) -> None:
        with open(self.home / "log", "ab") as log:
            process = self.process = subprocess.Popen(self._command, stdout=log, stderr=log)
        wait_until(lambda: process.poll() is not None or self._answers(), "Redis to start")
        if process.poll() is not None:
            raise RuntimeError(f"Redis did not start:\n{(self.home / 'log').read_text()[-2000:]}")

    def _answers(self) -> bool:
        try:
            return bool(self.raw.ping())
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:  # also while it loads its data
            return False

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.client.connection_pool.disconnect()
        self.raw.connection_pool.disconnect()

    def restart(self) -> None:
        self.kill()
        self.start()

    def cpu_seconds(self) -> float:
        assert self.process
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def has(self, key: str) -> bool:
        return bool(self.client.exists(key))

    def contents(self, asking: bool = False) -> dict[str, Any]:
        """Every key but rowtap's own, with its value: a str, dict, set, or list; a sorted set as a dict of scores."""
        client = self.client
        readers = {
            "string": client.get,
            "hash": client.hgetall,
            "set": client.smembers,
            "zset": lambda key: dict(client.zrange(key, 0, -1, withscores=True)),
            "list": lambda key: client.lrange(key, 0, -1),
            "stream": lambda key: [fields for _, fields in client.xrange(key)],
            "none": lambda _: None,
        }

        def ask(read: Any, key: str) -> Any:
            if asking:  # a node of a Cluster then also answers for a slot that it is still importing
                client.execute_command("ASKING")
            return read(key)

        keys = client.keys()
        return {key: ask(readers[ask(client.type, key)], key) for key in keys if not key.startswith("rowtap:")}

    def __enter__(self) -> "Redis":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.home)


def tls_settings(certificates: Path, port: int) -> list[str]:
    """The options that add a TLS port, with the files of make_certificates()."""
    return [
        f"tls-port {port}",
        f"tls-cert-file {certificates}/server.pem",
        f"tls-key-file {certificates}/server.key",
        f"tls-ca-cert-file {certificates}/ca.pem",
    ]


class Watched:
    """A master and its replica, which a Sentinel knows as `main`."""

    def __init__(self, stack: ExitStack) -> None:
        self.master = stack.enter_context(Redis())
        self.replica = stack.enter_context(Redis(f"replicaof 127.0.0.1 {self.master.port}"))
        wait_until(lambda: self.replica.client.info("replication")["master_link_status"] == "up", "the replica")
        watch = [f"sentinel monitor main 127.0.0.1 {self.master.port} 1", "sentinel down-after-milliseconds main 5000"]
        self.sentinel = stack.enter_context(Redis(*watch, sentinel=True))

    def fail_over(self) -> None:
        """Returns when the Sentinel names the replica. The old master takes writes for a while yet."""

        def accepted() -> bool:
            try:
                return bool(self.sentinel.client.execute_command("SENTINEL", "FAILOVER", "main"))
            except redis.ResponseError:  # it has not heard from the replica yet
                return False

        wait_until(accepted, "the failover to start")
        named = self.sentinel.client.sentinel_get_master_addr_by_name
        wait_until(lambda: named("main")[1] == self.replica.port, "the failover")
        self.master, self.replica = self.replica, self.master


class Cluster:
    """Three masters, with a third of the slots each."""

    def __init__(self, stack: ExitStack) -> None:
        buses = [free_port() for _ in range(3)]
        self.nodes = [stack.enter_context(Redis("cluster-enabled yes", f"cluster-port {bus}")) for bus in buses]
        self.url = self.nodes[0].url
        for index, node in enumerate(self.nodes):
            self._tell(node, "ADDSLOTSRANGE", SLOTS * index // 3, SLOTS * (index + 1) // 3 - 1)
            self._tell(node, "SET-CONFIG-EPOCH", index + 1)
        for index, node in enumerate(self.nodes):
            self._tell(self.nodes[index - 1], "MEET", "127.0.0.1", node.port, buses[index])
        wait_until(lambda: all("cluster_state:ok" in self._tell(node, "INFO") for node in self.nodes), "the Cluster")

    @staticmethod
    def _tell(node: Redis, *words: object) -> Any:
        return node.client.execute_command("CLUSTER", *words)

    def contents(self) -> dict[str, Any]:
        return {key: value for node in self.nodes for key, value in node.contents(asking=True).items()}

    def has(self, key: str) -> bool:
        return any(node.client.keys(key) for node in self.nodes)

    def slot(self, key: str) -> int:
        return int(self._tell(self.nodes[0], "KEYSLOT", key))

    def owner(self, slot: int) -> Redis:
        ranges = self._tell(self.nodes[0], "SLOTS")
        port = next(master[1] for first, last, master, *_ in ranges if first <= slot <= last)
        return next(node for node in self.nodes if node.port == port)

    def begin_move(self, slot: int, source: Redis, target: Redis) -> None:
        self._tell(target, "SETSLOT", slot, "IMPORTING", self._tell(source, "MYID"))
        self._tell(source, "SETSLOT", slot, "MIGRATING", self._tell(target, "MYID"))

    def move_keys(self, slot: int, source: Redis, target: Redis) -> None:
        while keys := self._tell(source, "GETKEYSINSLOT", slot, 100):
            source.client.migrate("127.0.0.1", target.port, keys, 0, 60_000)

    def end_move(self, slot: int, source: Redis, target: Redis) -> None:
        self.move_keys(slot, source, target)
        for node in [target, *(node for node in self.nodes if node is not target)]:
            self._tell(node, "SETSLOT", slot, "NODE", self._tell(target, "MYID"))
