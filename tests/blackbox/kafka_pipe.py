"""A pipe from a test's database into Kafka."""

from kafka_server import Kafka, Record
from scene import Scene

from service import Service


def by_key(records: list[Record]) -> dict[str | None, list]:
    """The events of each key, which must all be in the partition that the Java producer gives it."""
    events: dict[str | None, list] = {}
    for record in records:
        assert record.partition == record.partition_of_key, record
        events.setdefault(record.key, []).append(record.event)
    return events


class KafkaPipe:
    """The pipe has its database's name, so that tests can share a broker."""

    def __init__(self, scene: Scene, service: Service, kafka: Kafka) -> None:
        self.scene = scene
        self.service = service
        self.kafka = kafka
        self.name = self.db = scene.db
        self.checkpoint_topic = f"rowtap.checkpoint.{self.name}"

    def configure(self, keys: str = "", url: str = "") -> Service:
        """`DB` in the keys stands for the database."""
        head = f'[pipe.{self.name}]\ninclude = ["{self.db}.*"]\nsink = "{url or self.kafka.url}"'
        return self.service.configure(self.scene.url, f"{head}\n{keys.replace('DB', self.db)}")

    def start(self, keys: str = "", url: str = "") -> None:
        self.configure(keys, url).start()

    def read(self, table: str) -> list[Record]:
        return self.kafka.read(f"{self.db}.{table}")

    def wait_for(self, table: str, count: int) -> list[Record]:
        """The messages in the topic `DB.table`, which must be that many and no more."""
        records: list[Record] = []

        def has_them() -> bool:
            records[:] = self.read(table)
            return len(records) >= count

        self.service.wait_until(has_them, f"{count} messages for {table}")
        assert len(records) == count, [record.value for record in records[:20]]
        return records

    def wait_for_ids(self, table: str, ids: list[int]) -> None:
        """For inserts into a topic of one partition."""
        assert [record.event["after"]["id"] for record in self.wait_for(table, len(ids))] == ids

    def wait_for_problem(self, state: str, words: str = "") -> str:
        return self.service.wait_for_problem(self.name, state, words)

    def command(self, verb: str) -> None:
        self.service.command("pipe", verb, self.name)
