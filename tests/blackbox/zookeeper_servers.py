"""Throwaway ZooKeeper servers on loopback: one alone, or an ensemble. They are those of Debian's libzookeeper-java."""

import logging
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from java_tools import QUICK_START
from kazoo.client import KazooClient  # type: ignore[import-not-found]
from kazoo.exceptions import NoNodeError  # type: ignore[import-not-found]
from servers import DIE_WITH_PARENT, NotInstalled, free_port

from cli import PATIENCE_SECONDS, wait_until

# The manifest of the first names the other jars that it needs.
JARS = (Path("/usr/share/java/zookeeper.jar"), Path("/usr/share/java/slf4j-simple.jar"))
JVM = (*QUICK_START, "-Xmx128m", "-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")

# It warns of each server that a test has killed.
logging.getLogger("kazoo").setLevel(logging.ERROR)


class ZooKeeper:
    """Running servers, which keep their data across kill() and start(). Sessions last from two ticks to a minute."""

    def __init__(self, count: int = 1, tick_ms: int = 200) -> None:
        if not all(jar.exists() for jar in JARS):
            raise NotInstalled("ZooKeeper not found: apt-get install libzookeeper-java")
        self.ports = [free_port() for _ in range(count)]
        self.address = ",".join(f"127.0.0.1:{port}" for port in self.ports)
        self.home = Path(tempfile.mkdtemp(prefix="rowtap-zookeeper-"))
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        try:
            self._configure(tick_ms)
            for index in range(count):
                self.start(index)
            self.wait_for_quorum()
        except BaseException:
            self.__exit__()
            raise

    def _configure(self, tick_ms: int) -> None:
        count = len(self.ports)
        common = {
            "tickTime": tick_ms,
            "initLimit": max(10, 10_000 // tick_ms),
            "syncLimit": max(5, 4000 // tick_ms),
            "maxSessionTimeout": 60_000,
            "maxClientCnxns": 0,
            "clientPortAddress": "127.0.0.1",
            "admin.enableServer": "false",
            "4lw.commands.whitelist": "srvr",
            "forceSync": "no",  # only processes are killed here, never the machine
            "preAllocSize": 1024,
        }
        if count > 1:
            common |= {f"server.{index + 1}": f"127.0.0.1:{free_port()}:{free_port()}" for index in range(count)}
        for index, port in enumerate(self.ports):
            folder = self.home / str(index)
            folder.mkdir()
            (folder / "myid").write_text(str(index + 1))
            settings = common | {"clientPort": port, "dataDir": folder}
            (folder / "zoo.cfg").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))

    def start(self, index: int = 0) -> None:
        """Returns at once, since a server serves only when it has a quorum."""
        folder = self.home / str(index)
        command = [*DIE_WITH_PARENT, "java", *JVM, "-Dzookeeper.jmx.log4j.disable=true"]
        command += ["-cp", ":".join(map(str, JARS)), "org.apache.zookeeper.server.quorum.QuorumPeerMain"]
        with open(folder / "log", "ab") as log:
            self._processes[index] = subprocess.Popen([*command, str(folder / "zoo.cfg")], stdout=log, stderr=log)

    def kill(self, index: int = 0) -> None:
        if process := self._processes.pop(index, None):
            process.kill()
            process.wait()

    def wait_for_quorum(self) -> None:
        """Returns when every server that has not been killed serves clients."""
        for index in self._processes:
            self._wait_for(index)

    def _wait_for(self, index: int) -> None:
        process = self._processes[index]
        wait_until(lambda: process.poll() is not None or "Mode: " in self._report(index), "ZooKeeper to serve")
        if process.poll() is not None:
            raise RuntimeError(f"ZooKeeper did not start:\n{(self.home / str(index) / 'log').read_text()[-3000:]}")

    def _report(self, index: int) -> str:
        try:
            with socket.create_connection(("127.0.0.1", self.ports[index]), timeout=2) as server:
                server.sendall(b"srvr")
                with server.makefile() as answer:
                    return answer.read()
        except OSError:
            return ""

    def node_count(self) -> int:
        report = self._report(next(iter(self._processes)))
        return int(report.partition("Node count: ")[2].split()[0])

    @contextmanager
    def client(self) -> Iterator[KazooClient]:
        """A new session, which has seen all that was written before."""
        client = KazooClient(",".join(f"127.0.0.1:{self.ports[index]}" for index in self._processes))
        client.start(PATIENCE_SECONDS)
        try:
            client.sync("/")
            yield client
        finally:
            client.stop()
            client.close()

    def children(self, path: str) -> list[str]:
        """Sorted. Nothing if there is no such node."""
        with self.client() as client:
            try:
                return sorted(client.get_children(path))
            except NoNodeError:
                return []

    def get(self, path: str) -> bytes | None:
        with self.client() as client:
            try:
                return client.get(path)[0] or b""
            except NoNodeError:
                return None

    def put(self, path: str, data: bytes) -> None:
        with self.client() as client:
            if client.exists(path):
                client.set(path, data)
            else:
                client.create(path, data, makepath=True)

    def delete(self, path: str) -> None:
        with self.client() as client:
            client.delete(path, recursive=True)

    def __enter__(self) -> "ZooKeeper":
        return self

    def __exit__(self, *_: object) -> None:
        for index in list(self._processes):
            self.kill(index)
        shutil.rmtree(self.home)
