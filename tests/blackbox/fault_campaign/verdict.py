"""Ends the load, and has the checker look at all three sinks."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from .changes import Violation
from .checker import Checker, mirror_differences
from .readers import STREAM
from .rig import Rig

SHOWN_PER_SINK = 5


@dataclass
class Verdict:
    transactions: int
    changes: int
    canal_batches: int
    canal_batches_seen_again: int

    def __str__(self) -> str:
        return (
            f"{self.transactions:,} transactions with {self.changes:,} changes checked in each sink; "
            f"{self.canal_batches_seen_again:,} of {self.canal_batches:,} Canal batches seen again"
        )


def _mirror_violations(rig: Rig) -> Iterable[str]:
    selected: dict[str, object] = {f"mirror:account:{row['id']}": row for row in rig.load.select("account")}
    selected |= {f"mirror:item:{row['id']}": row["version"] for row in rig.load.select("item")}
    client = rig.redis.client
    return mirror_differences(selected, {key: json.loads(client.get(key)) for key in client.keys("mirror:*")})


def judge(rig: Rig) -> Verdict:
    """Raises Violation unless all is as promised."""
    rig.load.stop()
    rig.await_delivery()
    committed = rig.load.committed()
    checker = Checker(committed)
    # The last mark shows only that its own partition has been read. What never comes, the checker names.
    with suppress(Violation):
        rig.wait(lambda: rig.kafka_reader.count() >= checker.change_count, "the other partitions")
    rig.settle()
    for reader in rig.redis_reader, rig.kafka_reader, rig.canal_reader:
        reader.stop()
    stream, length = rig.redis_reader.changes, rig.redis.client.xlen(STREAM)
    found = {
        "Redis stream": list(checker.stream(stream)),
        "Redis stream's length": [f"{length}, but {len(stream)} were read"] * (length != len(stream)),
        "Redis mirror": list(_mirror_violations(rig)),
        "Kafka": list(checker.partitions(rig.kafka_reader.partitions)),
        "Canal": list(checker.canal(rig.canal_reader.batches)),
    }
    if any(found.values()):
        everything = "".join(f"{sink}: {each}\n" for sink, violations in found.items() for each in violations)
        (rig.home / "violations.log").write_text(everything)
        lines = [
            f"{sink} ({number} of {len(violations)}): {each}"
            for sink, violations in found.items()
            for number, each in enumerate(violations[:SHOWN_PER_SINK], 1)
        ]
        raise Violation("\n".join(lines))
    batches = len(rig.canal_reader.batches)
    return Verdict(len(committed), checker.change_count, batches, checker.canal_batches_seen_again)
