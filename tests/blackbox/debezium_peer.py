"""The real Debezium, embedded in a Java program."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from java_tools import java_program
from scene import Scene
from servers import DIE_WITH_PARENT, PASSWORD, USER

from cli import wait_until
from service import read_lines

VERSION = "3.7.1.Final"
ARTIFACTS = (f"io.debezium:debezium-embedded:{VERSION}", f"io.debezium:debezium-connector-mysql:{VERSION}", "org.slf4j:slf4j-simple:1.7.36")


def _properties(scene: Scene, number: int, name: str) -> dict[str, object]:
    return {
        "name": name,
        "topic.prefix": name,
        "connector.class": "io.debezium.connector.mysql.MySqlConnector",
        "database.hostname": "127.0.0.1",
        "database.port": scene.server.port,
        "database.user": USER,
        "database.password": PASSWORD,
        "database.server.id": 4_000_000 + number,
        "database.include.list": scene.db,
        "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
        "schema.history.internal": "io.debezium.relational.history.MemorySchemaHistory",
        "snapshot.locking.mode": "none",
        "include.schema.changes": "false",
        "record.processing.threads": 1,
        "errors.max.retries": 0,
    }


class Debezium:
    def __init__(self, process: subprocess.Popen[bytes], home: Path) -> None:
        self._process = process
        self._home = home

    def records_up_to(self, name: str, text: str) -> list[dict[str, Any]]:
        """All that an engine has written, once the text has appeared in it."""
        output = self._home / f"{name}.out"

        def has_text() -> bool:
            assert self._process.poll() is None, (self._home / "log").read_text()[-4000:]
            written = output.read_bytes() if output.exists() else b""
            return text.encode() in written and written.endswith(b"\n")

        wait_until(has_text, f"{text} from Debezium")
        return read_lines(output)


@contextmanager
def debezium(scene: Scene, home: Path, engines: dict[str, dict[str, str]]) -> Iterator[Debezium]:
    """Starts an engine for each name, which is its topic prefix, with these properties."""
    for number, (name, more) in enumerate(engines.items()):
        (home / name).write_text("".join(f"{k}={v}\n" for k, v in (_properties(scene, number, name) | more).items()))
    command = [*DIE_WITH_PARENT, *java_program("DebeziumEngines", *ARTIFACTS), *engines]
    with (home / "log").open("wb") as log, subprocess.Popen(command, cwd=home, stdout=log, stderr=log) as process:
        try:
            yield Debezium(process, home)
        finally:
            process.kill()
