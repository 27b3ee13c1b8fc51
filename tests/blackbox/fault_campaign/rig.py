"""Two rowtap nodes between MySQL, three ZooKeeper servers and three sinks, all on loopback."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kafka_server import Kafka
from redis_servers import Redis
from servers import PASSWORD, USER, Server, free_port
from zookeeper_servers import ZooKeeper

from .changes import DATABASE, Change, Violation
from .database import Database
from .links import Gateway, Link, owner_of_port
from .load import Load
from .node import Node
from .readers import DESTINATION, STREAM, TOPIC, CanalReader, KafkaReader, Reader, RedisReader

# Less than the minute after which Kafka would abort a transaction that a dead leader has left open.
STALL_SECONDS = 45
PARTITIONS = 4


@dataclass(frozen=True)
class Settings:
    """The defaults make faults pass quickly."""

    session_seconds: int = 2
    tick_ms: int = 200
    link_timeout: str = "2s"
    canal_retry_ms: int = 100
    canal_timeout_ms: int = 1500
    relay_keep_size: str = "32MiB"


class _ProxiedKafka(Kafka):
    """With a further listener, which tells its clients to come back through the gateway."""

    def __init__(self, port: int, gateway: Gateway) -> None:
        self._more = {
            "listeners": f"NODES://127.0.0.1:{port}",
            "advertised.listeners": f"NODES://{gateway.address}",
            "listener.security.protocol.map": "NODES:PLAINTEXT",
        }
        super().__init__()

    def _format(self, certificates: Path | None) -> None:
        super()._format(certificates)
        path = self.home / "server.properties"
        settings = dict(line.split("=", 1) for line in path.read_text().splitlines())
        settings |= {key: f"{settings[key]},{value}" for key, value in self._more.items()}
        path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))


class Rig:
    """Its servers die with the thread that starts them, so only one thread may use it."""

    def __init__(self, stack: ExitStack, rowtap: Path, home: Path, seed: int, settings: Settings) -> None:
        self._stack = stack
        self.home = home
        self.settings = settings
        self.nodes = [Node(rowtap, home / name) for name in "ab"]
        self.zookeeper = stack.enter_context(ZooKeeper(3, settings.tick_ms))
        self.database = Database(stack)
        self.redis = stack.enter_context(Redis("auto-aof-rewrite-percentage 0"))
        kafka_port = free_port()
        to_kafka = self._shared_gateway(kafka_port, "kafka")
        self.kafka = stack.enter_context(_ProxiedKafka(kafka_port, to_kafka))
        self.load = Load(self.database, seed)
        stack.callback(self.load.stop)
        pipes = self._pipes(self._shared_gateway(self.redis.port, "redis"), to_kafka)
        for node in self.nodes:
            self._configure(node, pipes)
            stack.callback(node.kill)
            node.boot()
        self.settle()
        self.redis_reader = RedisReader(self.redis)
        self.kafka_reader = KafkaReader(self.kafka.address, home / "kafka-consumer.log")
        self.canal_reader = CanalReader(
            self.zookeeper.address, settings.canal_retry_ms, settings.canal_timeout_ms, home / "canal-client.log"
        )
        self.readers: dict[str, Reader] = {}
        for name, reader in ("Redis", self.redis_reader), ("Kafka", self.kafka_reader), ("Canal", self.canal_reader):
            self.readers[name] = reader
            stack.callback(reader.stop)

    def _gateway(self, port: int, link_of: Callable[[int], Link | None]) -> Gateway:
        return self._stack.enter_context(Gateway(port, link_of))

    def _shared_gateway(self, port: int, peer: str) -> Gateway:
        """A sink's URL is the same on all nodes."""

        def link_of(client_port: int) -> Link | None:
            links = {node.pid: node.links[peer] for node in self.nodes if node.process}
            return links.get(owner_of_port(client_port, list(links)) or 0)

        return self._gateway(port, link_of)

    def _pipes(self, to_redis: Gateway, to_kafka: Gateway) -> str:
        timeout = self.settings.link_timeout
        return f"""
[pipe.cache]
include = ["{DATABASE}.*"]
sink = "redis://{to_redis.address}?timeout={timeout}"
[[pipe.cache.rule]]
type = "stream"
key = "{STREAM}"
[[pipe.cache.rule]]
table = "{DATABASE}.account"
key = "mirror:account:{{id}}"
[[pipe.cache.rule]]
table = "{DATABASE}.item"
key = "mirror:item:{{id}}"
value = "{{version}}"

[pipe.events]
include = ["{DATABASE}.*"]
sink = "kafka://{to_kafka.address}"
topic = "{TOPIC}"
partitions = {PARTITIONS}
batch_size = "1MiB"
timeout = "{timeout}"
[pipe.events.properties]
reconnect.backoff.max.ms = "500"

[pipe.{DESTINATION}]
include = ["{DATABASE}.*"]
sink = "canal"
"""

    def _configure(self, node: Node, pipes: str) -> None:
        def to_mysql(server: Server) -> Gateway:
            return self._gateway(
                server.port, lambda _: node.links["mysql"] if server is self.database.primary else None
            )

        hosts = ",".join(to_mysql(server).address for server in self.database.servers)
        node.configure(
            f"mysql://{USER}:{PASSWORD}@{hosts}?timeout={self.settings.link_timeout}",
            self._cluster_sections(node) + pipes,
            f'relay_keep_size = "{self.settings.relay_keep_size}"',
        )

    def _cluster_sections(self, node: Node) -> str:
        to_zookeeper = [self._gateway(port, lambda _: node.links["zookeeper"]) for port in self.zookeeper.ports]
        return f"""
[cluster]
zookeeper = "{",".join(gateway.address for gateway in to_zookeeper)}"
node = "{node.name}"
session_timeout = "{self.settings.session_seconds}s"

[canal]
listen = "127.0.0.1:{node.canal_port}"
advertise = "{self._gateway(node.canal_port, lambda _: node.links["canal"]).address}"
"""

    def wait(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + STALL_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                raise Violation(f"stalled: waited {STALL_SECONDS} s for {what}")
            time.sleep(0.03)

    def await_delivery(self, sinks: Iterable[str] = ()) -> Change:
        """Commits a change, and returns it when it is in those sinks; by default, in all."""
        mark = self.load.mark()
        for sink in sinks or self.readers:
            self._await_mark(mark, sink)
        return mark

    def _await_mark(self, mark: Change, sink: str) -> None:
        self.wait(lambda: mark in self.readers[sink].mark_times, f"a fresh change in {sink}")

    def settle(self) -> Node:
        """Returns the leader, once all is well with both nodes."""
        leaders: list[Node] = []

        def is_calm() -> bool:
            if sum(map(self._is_well, self.nodes)) < len(self.nodes):
                return False
            leaders[:] = filter(Node.leads, self.nodes)
            return len(leaders) == 1

        self.wait(is_calm, "one leader and a healthy standby")
        return leaders[0]

    def _is_well(self, node: Node) -> bool:
        if (status := node.exit_status()) is not None:
            raise Violation(f"node {node.name} ended by itself, with status {status}")
        if not (report := node.report()):
            return False
        for pipe in report["pipes"]:
            if pipe["state"] == "stopped":
                raise Violation(f"node {node.name} stopped the pipe {pipe['name']}: {pipe['problem']}")
        source = report["sources"][0]
        wanted = "running" if source["is_leader"] else "standby"
        is_connected = report["cluster"]["state"] == source["state"] == "running"
        return is_connected and all(pipe["state"] == wanted for pipe in report["pipes"])

    def other(self, node: Node) -> Node:
        return next(each for each in self.nodes if each is not node)

    def note(self, text: str) -> None:
        """Into the record of the run, with a time that can be held against the nodes' logs."""
        now = time.time()
        with (self.home / "faults.log").open("a") as log:
            print(f"{time.strftime('%FT%T', time.gmtime(now))}.{int(now % 1 * 1000):03}Z {text}", file=log)

    def save_evidence(self) -> None:
        for node in self.nodes:
            node.resume()
            (node.home / "status.json").write_text(json.dumps(node.report(), indent=2))
        others = {"redis": self.redis.home, "kafka": self.kafka.home}
        others |= {f"mysql-{server.port}": server.home for server in self.database.servers}
        others |= {f"zookeeper-{index}": self.zookeeper.home / str(index) for index in range(3)}
        for name, folder in others.items():
            shutil.copy(folder / "log", self.home / f"{name}.log")


@contextmanager
def running_rig(rowtap: Path, seed: int, settings: Settings) -> Iterator[Rig]:
    """Under load, and delivering. If anything fails, its folder stays, and a note on the exception names it."""
    home = Path(tempfile.mkdtemp(prefix=f"rowtap-campaign-{seed}-"))
    try:
        with ExitStack() as stack:
            # A copy, so that a build during the run doesn't change what restarts.
            rig = Rig(stack, Path(shutil.copy(rowtap, home / "rowtap")), home, seed, settings)
            try:
                rig.load.start()
                rig.await_delivery()
                yield rig
            except Exception:
                rig.save_evidence()
                raise
    except BaseException as error:
        error.add_note(f"seed {seed}; the logs are in {home}")
        raise
    finally:
        (home / "rowtap").unlink(missing_ok=True)
    shutil.rmtree(home)
