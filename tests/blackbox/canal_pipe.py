"""A Canal destination on a test's own database."""

from contextlib import ExitStack

from canal_socket import CanalSocket
from scene import Scene
from servers import free_port

from service import Service


class CanalPipe:
    def __init__(self, scene: Scene, service: Service, cleanup: ExitStack) -> None:
        self.scene = scene
        self.service = service
        self.port = free_port()
        self._cleanup = cleanup
        scene.sql("CREATE TABLE t (id INT PRIMARY KEY, word MEDIUMTEXT)")

    def configure(self, pipe: str = "", server: str = "", source: str = "") -> Service:
        """The arguments hold more keys."""
        sections = f'[canal]\nlisten = {self.port}\n{server}\n[pipe.example]\nsink = "canal"\n{pipe}'
        return self.service.configure(self.scene.url, sections, source)

    def start(self, pipe: str = "", server: str = "", source: str = "") -> None:
        self.configure(pipe, server, source).start()

    def crash(self) -> None:
        self.service.kill()
        self.service.start()

    def connect(self, client_id: object = 1001, destination: str = "example") -> CanalSocket:
        client = CanalSocket(self.port, client_id, destination)
        self._cleanup.callback(client.close)
        return client

    def subscribe(self, client_id: object = 1001, patterns: str = "") -> CanalSocket:
        return self.connect(client_id).log_in().subscribe(patterns)

    def insert(self, *ids: int, table: str = "t", size: int = 4) -> None:
        """One transaction, with a statement for each row."""
        self.scene.sql("BEGIN", *[f"INSERT INTO {table} VALUES ({n}, REPEAT('w', {size}))" for n in ids], "COMMIT")
