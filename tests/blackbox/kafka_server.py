"""A throwaway Apache Kafka on loopback, one node in KRaft mode, and its Java clients to look at it."""

import base64
import json
import shutil
import socket
import subprocess
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from java_tools import QUICK_START, class_path, java_program
from servers import DIE_WITH_PARENT, free_port

from cli import wait_until

NEWEST = "4.1.1"
# Kafka 4 refuses the SCRAM login of librdkafka before 2.6.1, and Debian 12 has 2.0.2.
WITH_OLD_SCRAM = "3.9.1"
LOGGING = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
# Under `certificates`, these users can log in with it: scram by SCRAM-SHA-512, plain and limited by PLAIN.
KAFKA_PASSWORD = "kafka-s3cret"


def _artifacts(version: str) -> tuple[str, ...]:
    return f"org.apache.kafka:kafka_2.13:{version}", "org.slf4j:slf4j-simple:1.7.36"


@dataclass
class Record:
    partition: int
    # Where the Java producer puts that key.
    partition_of_key: int | None
    key: str | None
    value: str | None
    headers: dict[str, str]

    @property
    def event(self) -> Any:
        return json.loads(self.value or "null")


def _secure_settings(certificates: Path, home: Path) -> dict[str, object]:
    store = home / "server.p12"
    export = ["openssl", "pkcs12", "-export", "-in", "server.pem", "-inkey", "server.key", "-passout", "pass:store"]
    subprocess.run([*export, "-out", store], cwd=certificates, check=True)
    module = "org.apache.kafka.common.security.{} required {};"
    users = f'user_plain="{KAFKA_PASSWORD}" user_limited="{KAFKA_PASSWORD}"'
    return {
        "ssl.keystore.type": "PKCS12",
        "ssl.keystore.location": store,
        "ssl.keystore.password": "store",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificates / "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": module.format("plain.PlainLoginModule", users),
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": module.format("scram.ScramLoginModule", ""),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:CN=client;User:scram;User:plain",
    }


class Kafka:
    """A running broker, which keeps its data across kill() and start(). It creates no topic by itself.

    With `certificates` it also listens for SSL and SASL_SSL, at `ports`, and the user `limited` needs ACLs.
    """

    def __init__(
        self, version: str = NEWEST, certificates: Path | None = None, jvm: tuple[str, ...] = (*QUICK_START, "-Xmx400m")
    ) -> None:
        jars = class_path(*_artifacts(version))
        self.home = Path(tempfile.mkdtemp(prefix="rowtap-kafka-"))
        names = ["PLAINTEXT", "CONTROLLER", *(["SSL", "SASL_SSL"] if certificates else [])]
        self.ports = {name: free_port() for name in names}
        self.address = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        self.url = f"kafka://{self.address}"
        self.process: subprocess.Popen[bytes] | None = None
        self._peer: subprocess.Popen[str] | None = None
        self._java = [*DIE_WITH_PARENT, "java", *jvm, LOGGING, "-Djava.net.preferIPv4Stack=true", "-cp", jars]
        try:
            self._format(certificates)
            self.start()
        except BaseException:
            self.__exit__()
            raise

    def _format(self, certificates: Path | None) -> None:
        advertised = {name: "localhost" if "SSL" in name else "127.0.0.1" for name in self.ports}
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{self.ports['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items()),
            "advertised.listeners": ",".join(f"{name}://{advertised[name]}:{self.ports[name]}" for name in self.ports),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self.ports
            ),
            "log.dirs": self.home / "data",
            "auto.create.topics.enable": "false",
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "offsets.topic.replication.factor": 1,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "log.index.size.max.bytes": 1 << 20,
            # After a kill, the controller takes the broker back only once its session has ended.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 6000,
        } | (_secure_settings(certificates, self.home) if certificates else {})
        (self.home / "server.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        command = [*self._java, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster}"]
        command += ["--config=server.properties", f"--add-scram=SCRAM-SHA-512=[name=scram,password={KAFKA_PASSWORD}]"]
        run = subprocess.run(command, cwd=self.home, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr

    def start(self) -> None:
        with open(self.home / "log", "ab") as log:
            command = [*self._java, "kafka.Kafka", "server.properties"]
            process = self.process = subprocess.Popen(command, cwd=self.home, stdout=log, stderr=log)
        wait_until(lambda: process.poll() is not None or self._listens(), "Kafka to start")
        if process.poll() is not None:
            raise RuntimeError(f"Kafka did not start:\n{(self.home / 'log').read_text()[-3000:]}")

    def _listens(self) -> bool:
        try:
            for port in self.ports.values():
                socket.create_connection(("127.0.0.1", port)).close()
        except OSError:
            return False
        return True

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def ask(self, do: str, **request: object) -> Any:
        """See java/KafkaPeer.java."""
        if not self._peer:
            peer = java_program("KafkaPeer", *_artifacts(NEWEST), options=(*QUICK_START, LOGGING, "-Xmx1g"))
            command = [*DIE_WITH_PARENT, *peer]
            with open(self.home / "peer-log", "ab") as log:
                self._peer = subprocess.Popen(
                    [*command, self.address], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, encoding="utf8"
                )
        assert self._peer.stdin and self._peer.stdout
        print(json.dumps({"do": do} | request), file=self._peer.stdin, flush=True)
        answer = json.loads(self._peer.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def topics(self, prefix: str = "") -> set[str]:
        return {name for name in self.ask("topics") if name.startswith(prefix)}

    def create(self, topic: str, partitions: int = 1, config: dict[str, object] | None = None) -> None:
        self.ask("create", topic=topic, partitions=partitions, config=config or {})
        wait_until(lambda: topic in self.topics(), "the new topic")

    def read(self, topic: str, isolation: str = "read_committed") -> list[Record]:
        """By partition, and within that in order. Nothing if there is no such topic."""
        found = self.ask("read", topic=topic, isolation=isolation) if topic in self.topics() else []
        return sorted((Record(*fields) for fields in found), key=lambda record: record.partition)

    def partition_of(self, key: str, partitions: int) -> int:
        return int(self.ask("partition", key=key, partitions=partitions))

    def codecs(self, topic: str) -> set[str]:
        """Those of the record batches in the first segment of partition 0, but for the markers of transactions."""
        log = (self.home / "data" / f"{topic}-0" / f"{0:020}.log").read_bytes()
        found = set()
        while log:
            attributes = log[22]
            if not attributes & 0x20:
                found.add(["none", "gzip", "snappy", "lz4", "zstd"][attributes & 7])
            log = log[12 + int.from_bytes(log[8:12]) :]
        return found

    def __enter__(self) -> "Kafka":
        return self

    def __exit__(self, *_: object) -> None:
        if self._peer:
            self._peer.kill()
            self._peer.communicate()
        self.kill()
        shutil.rmtree(self.home, ignore_errors=True)
