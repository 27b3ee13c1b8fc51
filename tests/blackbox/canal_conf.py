"""A Canal server's conf folder, and `rowtap import-canal` run on it."""

import json
import os
import struct
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scene import LoggedEvent, Transaction
from servers import PASSWORD, USER, Server

from cli import PATIENCE_SECONDS
from service import Service


def source_settings(port: int) -> str:
    return (
        f"canal.instance.master.address=127.0.0.1:{port}\n"
        f"canal.instance.dbUsername={USER}\ncanal.instance.dbPassword={PASSWORD}\n"
    )


def cursor(file: str, offset: int, second: int, server_id: int, port: int, gtids: str = "") -> dict[str, Any]:
    place = {"gtid": gtids, "included": False, "journalName": file, "position": offset, "serverId": server_id}
    return {
        "identity": {"slaveId": -1, "sourceAddress": {"address": "localhost", "port": port}},
        "postion": place | {"timestamp": second * 1000},
    }


def cursor_at(server: Server, transaction: Transaction, event: LoggedEvent, gtids: str = "") -> dict[str, Any]:
    second, _, server_id = struct.unpack_from("<IBI", (server.data / transaction.file).read_bytes(), event.start)
    return cursor(transaction.file, event.start, second, server_id, server.port, gtids)


@dataclass
class Imported:
    stdout: str
    stderr: str

    def says(self, *phrases: str) -> "Imported":
        text = " ".join((self.stdout + self.stderr).split())
        for phrase in phrases:
            assert phrase in text, f"no {phrase!r} in: {self.stdout}{self.stderr}"
        return self


class CanalConf:
    def __init__(self, program: Path, folder: Path, output: Path) -> None:
        self.program = program
        self.folder = folder
        self.output = output
        self.write("canal.properties", "canal.ip = 127.0.0.1\ncanal.auto.scan = true\n")

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def set(self, *lines: str) -> None:
        """Adds to canal.properties."""
        with (self.folder / "canal.properties").open("a") as file:
            file.write("".join(f"{line}\n" for line in lines))

    def instance(self, name: str, port: int, *lines: str) -> None:
        self.write(f"{name}/instance.properties", source_settings(port) + "".join(f"{line}\n" for line in lines))

    def meta(self, name: str, cursors: dict[int, dict[str, Any] | None], subscription: str = "") -> Path:
        clients = [
            {"clientIdentity": {"clientId": client_id, "destination": name, "filter": subscription}}
            | ({"cursor": stored} if stored else {})
            for client_id, stored in cursors.items()
        ]
        return self.write(f"{name}/meta.dat", json.dumps({"clientDatas": clients, "destination": name}))

    def run(self, *flags: object, status: int = 0, environment: dict[str, str] | None = None) -> Imported:
        command = [self.program, "import-canal", self.folder, "--output", self.output, *map(str, flags)]
        run = subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, env=os.environ | (environment or {})
        )
        assert run.returncode == status and PASSWORD not in run.stdout + run.stderr, run.stdout + run.stderr
        return Imported(run.stdout, run.stderr)

    def refusal(self, *flags: object, status: int = 2) -> Imported:
        """A run that must fail and leave nothing behind."""
        before = sorted(self.output.parent.rglob("*"))
        outcome = self.run(*flags, status=status)
        assert sorted(self.output.parent.rglob("*")) == before
        return outcome

    def serve(self, service: Service) -> None:
        """Starts the service on what was imported."""
        with self.output.open("a") as config:
            config.write(f"[admin]\nlisten = {service.port}\n")
        service.start()

    @property
    def config(self) -> dict[str, Any]:
        return tomllib.loads(self.output.read_text())
