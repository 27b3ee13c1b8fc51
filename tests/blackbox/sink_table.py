"""A table for tests that care where rows go, not what is in them."""

from scene import Scene

from service import Service


class SinkTable:
    def __init__(self, scene: Scene, service: Service) -> None:
        self.scene = scene
        self.service = service
        self.count = 0
        scene.sql("CREATE TABLE t (id INT PRIMARY KEY, note LONGTEXT)")

    def configure(self, **pipes: str) -> Service:
        """Each argument is a pipe of this table's database, with its keys."""
        sections = [f'[pipe.{name}]\ninclude = ["{self.scene.db}.*"]\n{keys}' for name, keys in pipes.items()]
        return self.service.configure(self.scene.url, "\n".join(sections))

    def insert(self, rows: int = 1, note: str = "''", transactions: int = 1) -> None:
        """Ids count up from 1. `note` is SQL."""
        statements = []
        for _ in range(transactions):
            values = ",".join(f"({self.count + row + 1}, {note})" for row in range(rows))
            statements.append(f"INSERT INTO t VALUES {values}")
            self.count += rows
        self.scene.sql(*statements)

    def rows(self) -> list[dict[str, object]]:
        return self.scene.select("t")
