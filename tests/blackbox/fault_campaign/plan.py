"""The faults of a run, which follow from its seed alone."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .faults import KINDS, Strike
from .rig import Rig

SHARE_FOR_STANDBY = 0.15


@dataclass(frozen=True)
class Fault:
    kind: str
    hits_leader: bool
    seed: int  # for its details

    def __str__(self) -> str:
        return self.kind if self.hits_leader else f"{self.kind} (standby)"

    def run(self, rig: Rig) -> None:
        """Returns when all sinks get fresh changes again."""
        leader = rig.settle()
        chance = random.Random(self.seed)
        rig.note(f"{self} begins; {leader.name} leads")
        KINDS[self.kind].inflict(
            Strike(rig, leader if self.hits_leader else rig.other(leader), self.hits_leader, chance)
        )
        rig.note(f"{self} ends")
        rig.settle()
        rig.await_delivery()
        if chance.random() < 0.7:
            rig.load.end_long_xa()


def plan(seed: int, kinds: Sequence[str]) -> Iterator[Fault]:
    """Without end. Kinds are dealt from shuffled decks, so that no long run misses a rare one."""
    chance = random.Random(seed)
    # The first deck has each kind once, so that a short run meets many.
    deck = list(kinds)
    while True:
        chance.shuffle(deck)
        for kind in deck:
            hits_standby = chance.random() < SHARE_FOR_STANDBY and KINDS[kind].may_hit_standby
            yield Fault(kind, not hits_standby, chance.getrandbits(32))
        deck = [kind for kind in kinds for _ in range(KINDS[kind].weight)]
