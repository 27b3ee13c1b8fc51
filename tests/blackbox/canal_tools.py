"""Canal's real clients, and its own server as far as that can be put together from its libraries.

Run it to install them all.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from java_tools import QUICK_START, cached, java_program, run_installer
from servers import DIE_WITH_PARENT, PASSWORD, USER, Server, free_port

from cli import PATIENCE_SECONDS, wait_until

JAVA_VERSIONS = ("1.1.4", "1.1.8")
NEWEST = JAVA_VERSIONS[-1]
# The newest whose server is published.
SERVER_VERSION = "1.1.7"
# Each has another fastjson, and 1.1.6's writes a cursor in its own way.
CURSOR_VERSIONS = ("1.1.4", "1.1.6", NEWEST)
# The client's generated code is too old for protobuf 4.
PYTHON_PACKAGES = ("canal-python==0.4", "protobuf==3.20.3")
GO_MODULE = "github.com/withlin/canal-go v1.1.2"

Entry = dict[str, Any]


def _artifacts(version: str, *names: str) -> list[str]:
    return [f"com.alibaba.otter:canal.{name}:{version}" for name in names]


def python_client() -> Path:
    """An interpreter that has canal-python."""

    def install(folder: Path) -> None:
        run_installer(sys.executable, "-m", "venv", folder)
        run_installer(folder / "bin" / "pip", "install", "--quiet", *PYTHON_PACKAGES)

    return cached("canal-python", " ".join(PYTHON_PACKAGES), install) / "bin" / "python"


def go_client() -> Path:
    """The program go/canal_reader.go."""
    source = (Path(__file__).parent / "go" / "canal_reader.go").read_text()

    def build(folder: Path) -> None:
        (folder / "main.go").write_text(source)
        (folder / "go.mod").write_text(f"module reader\ngo 1.19\nrequire {GO_MODULE}\n")
        run_installer("go", "build", "-mod=mod", "-buildvcs=false", cwd=folder)

    return cached("canal-go", GO_MODULE + source, build) / "reader"


class ClientError(Exception):
    """What the client has thrown."""


class JavaClient:
    """Makes one call of Canal's client at a time; see java/DrivenClient.java."""

    def __init__(self, version: str = NEWEST, options: tuple[str, ...] = QUICK_START) -> None:
        command = java_program("DrivenClient", *_artifacts(version, "client", "protocol"), options=options)
        self._process = subprocess.Popen(
            [*DIE_WITH_PARENT, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def call(self, *words: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(*words, sep="\t", file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        if "error" in answer:
            raise ClientError(answer["error"])
        return answer["result"]

    def connect(self, port: int, destination: str, kind: str = "simple", user: str = "", password: str = "") -> None:
        """`kind` is simple, lazy, or cluster, which reconnects by itself."""
        self.call("connect", kind, port, destination, user, password)

    def fetch(self, size: int = 1000) -> tuple[int, list[Entry]]:
        """The next batch that is not empty."""
        batch: dict[str, Any] = {}
        wait_until(lambda: batch.update(self.call("get", size, 20, "MILLISECONDS")) or batch["id"] != -1, "a batch")
        return batch["id"], batch["entries"]

    def read_until(self, statement: str) -> list[Entry]:
        """Acknowledges all up to DDL with these words, and returns the entries before it."""
        entries: list[Entry] = []
        while True:
            batch_id, more = self.fetch()
            self.call("ack", batch_id)
            for entry in more:
                if statement in entry["value"].get("sql", ""):
                    return entries
                entries.append(entry)

    def __enter__(self) -> "JavaClient":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()


class OriginalServer:
    """With the destination `example`; see java/OriginalServer.java."""

    def __init__(
        self, source: Server, file: str, gtids: str = "", zone: str = "UTC", options: tuple[str, ...] = QUICK_START
    ) -> None:
        self.port = free_port()
        artifacts = _artifacts(SERVER_VERSION, "server", "instance.manager")
        command = [*DIE_WITH_PARENT, *java_program("OriginalServer", *artifacts, options=options)]
        command += map(str, (self.port, source.port, USER, PASSWORD, file, gtids, zone))
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout and self.process.stdout.readline() == "started\n"

    def __enter__(self) -> "OriginalServer":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()


class ClusterClient:
    """Finds the destination's server in ZooKeeper, and acknowledges all; see java/ClusterClient.java."""

    def __init__(self, zookeeper: str, destination: str, output: Path) -> None:
        self._output = output
        command = [*DIE_WITH_PARENT, *java_program("ClusterClient", *_artifacts(NEWEST, "client", "protocol"))]
        with output.open("wb") as file:
            self._process = subprocess.Popen([*command, zookeeper, destination, "200", "5000"], stdout=file)

    def ids(self) -> list[int]:
        """Of all the rows that it has got."""
        lines = map(json.loads, self._output.read_bytes().split(b"\n")[:-1])
        return [int(change["after"]["id"]) for line in lines for change in line.get("changes", []) if "after" in change]

    def __enter__(self) -> "ClusterClient":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()


def store_client(version: str, zookeeper: str, client_id: int, subscription: str, cursor: dict[str, Any]) -> None:
    """Of the destination `shop`; see java/CursorWriter.java."""
    place = [cursor["postion"][key] for key in ("journalName", "position", "timestamp", "serverId")]
    arguments = [zookeeper, client_id, subscription, cursor["identity"]["sourceAddress"]["port"], *place]
    command = [*DIE_WITH_PARENT, *java_program("CursorWriter", *_artifacts(version, "meta")), *map(str, arguments)]
    subprocess.run(command, check=True, timeout=PATIENCE_SECONDS)


def rows_of(entries: list[Entry]) -> list[dict[str, str | None]]:
    """Each row's last image."""
    return [
        {column["name"]: None if column["isNull"] else column["value"] for column in columns}
        for entry in entries
        for row in entry["value"].get("rowDatas", [])
        for columns in [row["afterColumns"] or row["beforeColumns"]]
    ]


def ids_of(entries: list[Entry]) -> list[int]:
    return [int(str(row["id"])) for row in rows_of(entries)]


if __name__ == "__main__":
    for each in JAVA_VERSIONS:
        java_program("DrivenClient", *_artifacts(each, "client", "protocol"))
    java_program("OriginalServer", *_artifacts(SERVER_VERSION, "server", "instance.manager"))
    for each in CURSOR_VERSIONS:
        java_program("CursorWriter", *_artifacts(each, "meta"))
    python_client()
    go_client()
