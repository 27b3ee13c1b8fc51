"""A move from Canal to rowtap, on a live server."""

from contextlib import closing
from typing import Any

from canal_conf import CanalConf, Imported, cursor_at
from canal_socket import CanalSocket
from scene import Scene, Transaction
from servers import free_port

from service import Service


class Move:
    """Canal's folder for a scene with the table `t`, and the service that takes over."""

    def __init__(self, scene: Scene, service: Service) -> None:
        self.scene = scene
        self.service = service
        self.port = free_port()
        self.conf = CanalConf(service.program, service.home.parent / "conf", service.config)
        self.conf.set(f"canal.port = {self.port}")
        scene.sql("CREATE TABLE t (id INT PRIMARY KEY, word TEXT)")
        scene.restart_log()

    def insert(self, *ids: int, table: str = "t") -> Transaction:
        """One transaction, with a statement for each row. A row fills a batch of the smallest size."""
        self.scene.sql("BEGIN", *(f"INSERT INTO {table} VALUES ({n}, REPEAT('w', 2000))" for n in ids), "COMMIT")
        return self.scene.transactions()[-1]

    def cursor_behind(self, transaction: Transaction, gtids: str = "") -> dict[str, Any]:
        return cursor_at(self.scene.server, transaction, transaction.events[-1], gtids)

    def destination(self, name: str, stored: dict[str, Any] | None, *lines: str) -> None:
        self.conf.instance(name, self.scene.server.port, *lines)
        self.conf.meta(name, {1001: stored})

    def take_over(self, *flags: object) -> Imported:
        self.service.kill()
        outcome = self.conf.run("--overwrite-config", "--overwrite-positions", *flags)
        self.conf.serve(self.service)
        return outcome

    def read_ids(self, destination: str, last: int, client_id: int = 1001, patterns: str = "") -> list[int]:
        """All that the client gets up to the row `last`."""
        with closing(CanalSocket(self.port, client_id, destination)) as client:
            client.log_in().subscribe(patterns)
            ids: list[int] = []
            while last not in ids:
                ids += client.read_ids(1)
            return ids
