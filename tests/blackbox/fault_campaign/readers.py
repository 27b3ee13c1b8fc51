"""Consumers of the three sinks, which note what arrives."""

import json
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

import redis
from java_tools import QUICK_START, java_program
from kafka_server import LOGGING, NEWEST
from redis_servers import Redis
from servers import DIE_WITH_PARENT

from .changes import DATABASE, CanalBatch, Change, ddl_change, row_change

STREAM, TOPIC, DESTINATION = "changes", "changes", "example"
CANAL_CLIENT = ("com.alibaba.otter:canal.client:1.1.8", "com.alibaba.otter:canal.protocol:1.1.8")
KAFKA_CLIENT = (f"org.apache.kafka:kafka_2.13:{NEWEST}", "org.slf4j:slf4j-simple:1.7.36")
JVM = (*QUICK_START, "-Xmx200m", "-Djava.net.preferIPv4Stack=true")


class Reader:
    def __init__(self) -> None:
        self.mark_times: dict[Change, float] = {}  # of their first arrival, by time.monotonic()

    def _read_event(self, event: dict[str, Any]) -> Change:
        table = event.get("table", "") if event["db"] == DATABASE else f"{event['db']}.{event.get('table')}"
        if event["op"] == "ddl":
            return ddl_change(table, event["sql"])
        change = row_change(table, event["op"], event.get("before"), event.get("after"))
        if table == "mark":
            self.mark_times.setdefault(change, time.monotonic())
        return change


class RedisReader(Reader):
    def __init__(self, server: Redis) -> None:
        super().__init__()
        self.changes: list[Change] = []
        self._client = server.connect()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def _follow(self) -> None:
        last = b"0"
        while not self._stopping.wait(0.01):
            try:
                streams = self._client.xread({STREAM: last}, count=2000, block=200)
            except redis.ConnectionError:
                continue
            for _, entries in streams:
                self.changes += [self._read_event(json.loads(fields[b"event"])) for _, fields in entries]
                last = entries[-1][0]

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        self._client.close()


class _JavaReader(Reader):
    """A program that prints a line of JSON for each thing that it sees."""

    def __init__(self, command: list[str], log: Path) -> None:
        super().__init__()
        self._command = [*DIE_WITH_PARENT, *command]
        self._log = log
        self.start()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(self._command, stdout=subprocess.PIPE, stderr=log)
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def _follow(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):  # a kill can cut the last one
                    self._read_line(json.loads(line))

    def _read_line(self, line: dict[str, Any]) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._thread.join()


class KafkaReader(_JavaReader):
    """See java/CommittedConsumer.java."""

    def __init__(self, address: str, log: Path) -> None:
        self.partitions: dict[int, list[Change]] = {}
        program = java_program("CommittedConsumer", *KAFKA_CLIENT, options=(*JVM, LOGGING))
        super().__init__([*program, address, TOPIC], log)

    def _read_line(self, line: dict[str, Any]) -> None:
        self.partitions.setdefault(line["partition"], []).append(self._read_event(line["value"]))

    def count(self) -> int:
        return sum(map(len, list(self.partitions.values())))


class CanalReader(_JavaReader):
    """See java/ClusterClient.java."""

    def __init__(self, zookeeper: str, retry_ms: int, timeout_ms: int, log: Path) -> None:
        self.batches: list[CanalBatch] = []
        program = java_program("ClusterClient", *CANAL_CLIENT, options=JVM)
        super().__init__([*program, zookeeper, DESTINATION, str(retry_ms), str(timeout_ms)], log)

    def _read_line(self, line: dict[str, Any]) -> None:
        if "ack" in line:
            self.batches[-1].ack_sent = True
        else:
            self.batches.append(CanalBatch(line["connection"], list(map(self._read_event, line["changes"]))))
