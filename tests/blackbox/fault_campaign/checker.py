"""Holds what arrived against what the writers committed. Each function yields the violations that it finds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .changes import CanalBatch, Change, Transaction, Write


class _Origin(NamedTuple):
    writer: int
    serial: int
    step: int  # within the transaction
    write: Write


class Checker:
    def __init__(self, committed: Sequence[Transaction]) -> None:
        self._origins = {
            write.change: _Origin(transaction.writer, transaction.serial, step, write)
            for transaction in committed
            for step, write in enumerate(transaction.writes)
        }
        self.change_count = sum(len(transaction.writes) for transaction in committed)
        assert len(self._origins) == self.change_count, "the writers made two changes that look alike"
        self.canal_batches_seen_again = 0

    def stream(self, changes: Sequence[Change]) -> Iterator[str]:
        """All changes once, in order, and each transaction in one piece."""
        yield from self._exactly_once(changes)
        yield from self._in_order(changes)
        previous = None
        for origin in self._known(changes):
            if origin.step and previous != (origin.writer, origin.serial):
                yield f"out of order: another transaction comes right before {origin.write.change}"
            previous = origin.writer, origin.serial

    def partitions(self, partitions: Mapping[int, Sequence[Change]]) -> Iterator[str]:
        """All changes once, those of a row in one partition, and each partition in order."""
        yield from self._exactly_once(change for changes in partitions.values() for change in changes)
        homes: dict[tuple[str, int], int] = {}
        for partition, changes in partitions.items():
            yield from self._in_order(changes)
            for origin in self._known(changes):
                if homes.setdefault(origin.write.row, partition) != partition:
                    yield f"out of order: the row's other changes are in another partition: {origin.write.change}"

    def canal(self, batches: Sequence[CanalBatch]) -> Iterator[str]:
        """A stream that may go back, but never behind a stored ack, and never passes over what has no ack."""
        history: list[Change] = []
        places: dict[Change, int] = {}
        stored = acknowledged = end = 0  # lengths of the history
        previous = None
        for batch in batches:
            if previous and previous.ack_sent and previous.connection == batch.connection:
                stored = max(stored, end)
            previous = batch
            if not batch.changes:
                continue
            start = places.get(batch.changes[0], len(history))
            end = start + len(batch.changes)
            again = history[start:end]
            self.canal_batches_seen_again += bool(again)
            if start < stored:
                yield f"repeated after its ack was stored: {batch.changes[0]}"
            if start > acknowledged:
                yield f"lost: never acknowledged, and passed over: {history[acknowledged]}"
            if again != batch.changes[: len(again)]:
                yield f"out of order: other changes than the first time follow {batch.changes[0]}"
            for change in batch.changes[len(again) :]:
                places.setdefault(change, len(history))
                history.append(change)
            acknowledged = max(acknowledged, end if batch.ack_sent else start)
        yield from self.stream(history)

    def _known(self, changes: Iterable[Change]) -> Iterator[_Origin]:
        return (self._origins[change] for change in changes if change in self._origins)

    def _exactly_once(self, changes: Iterable[Change]) -> Iterator[str]:
        seen = set()
        for change in changes:
            if change not in self._origins:
                yield f"invented: {change}"
            elif change in seen:
                yield f"repeated: {change}"
            seen.add(change)
        yield from (f"lost: {change}" for change in self._origins if change not in seen)

    def _in_order(self, changes: Iterable[Change]) -> Iterator[str]:
        progress: dict[int, tuple[int, int]] = {}
        versions: dict[tuple[str, int], int] = {}
        for writer, serial, step, write in self._known(changes):
            if (serial, step) < progress.get(writer, (0, 0)):
                yield f"out of order: behind a later change of its writer: {write.change}"
            elif write.version < versions.get(write.row, 0):
                yield f"out of order: behind a later version of its row: {write.change}"
            progress[writer] = serial, step
            versions[write.row] = write.version


def mirror_differences(selected: Mapping[str, object], mirrored: Mapping[str, object]) -> Iterator[str]:
    for key in sorted(selected.keys() | mirrored.keys()):
        if selected.get(key) != mirrored.get(key):
            yield f"{key} is {mirrored.get(key)}, but SELECT gives {selected.get(key)}"
