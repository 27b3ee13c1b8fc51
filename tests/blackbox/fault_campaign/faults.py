"""The kinds of fault. Each function brings one about, and takes its cause away again."""

import os
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .changes import Violation
from .links import Link
from .node import Node
from .readers import DESTINATION
from .rig import Rig

# Past the first of the batches that a large transaction fills, in each sink.
INSIDE_LARGE_BYTES = {"redis": 5 << 20, "kafka": 2 << 20, "canal": 1 << 20}


def _is_batch(data: bytes) -> bool:
    """Nothing else holds a column's name, in any sink's protocol."""
    return b"balance" in data


def _is_redis_commit(data: bytes) -> bool:
    return data.endswith(b"$4\r\nEXEC\r\n")


def _is_kafka_commit(data: bytes) -> bool:
    """A request's length is followed by its kind, and EndTxn is 26."""
    return data[4:6] == (26).to_bytes(2) and b"rowtap.checkpoint" in data


def _is_canal_ack(data: bytes) -> bool:
    """A packet's type is its field 3, and that of a client's ack is 8."""
    return b"\x18\x08" in data[:12] and DESTINATION.encode() in data


STEPS_OF_A_BATCH = {
    "redis": [_is_batch, _is_redis_commit],
    "kafka": [_is_batch, _is_kafka_commit],
    "canal": [_is_batch, _is_canal_ack],
}


@dataclass
class Strike:
    rig: Rig
    node: Node
    hits_leader: bool
    chance: random.Random

    def linger(self, most_sessions: float = 0.5) -> None:
        time.sleep(self.chance.uniform(0, most_sessions * self.rig.settings.session_seconds))

    def await_takeover(self) -> None:
        """The other node must deliver. Often the fault ends while the slower sinks are still changing over."""
        self.rig.wait(self.rig.other(self.node).leads, "the other node to lead")
        self.rig.await_delivery(self.chance.choice([["Redis"], ["Redis", "Kafka"], list(self.rig.readers)]))

    def outlast_or_not(self) -> None:
        """Mostly until the other node has taken over; else for a time around the end of the lease."""
        if self.chance.random() < 0.7 and self.hits_leader:
            self.await_takeover()
        else:
            self.linger(1.2)

    def catch_batch(self, peer: str, trigger: Callable[[bytes], bool] | None = None) -> Link:
        """Freezes the link with a batch, its commit or its ack on the way."""
        link = self.node.links[peer]
        link.freeze_at(trigger or self.chance.choice(STEPS_OF_A_BATCH[peer]))
        self.rig.wait(lambda: link.is_frozen or not self.node.leads(), f"a batch for {peer}")
        return link


def kill(strike: Strike) -> None:
    strike.node.kill()
    strike.outlast_or_not()
    strike.node.boot()


def terminate(strike: Strike) -> None:
    node = strike.node
    node.terminate()
    strike.rig.wait(lambda: node.exit_status() is not None, "the exit after SIGTERM")
    if node.exit_status():
        raise Violation(f"node {node.name} ended with status {node.exit_status()} after SIGTERM")
    strike.await_takeover()
    node.boot()


def suspend(strike: Strike) -> None:
    strike.node.suspend()
    if strike.hits_leader:
        strike.await_takeover()
    else:
        time.sleep(1.2 * strike.rig.settings.session_seconds)
    strike.node.resume()


def suspend_in_flight(strike: Strike) -> None:
    """The leader wakes up deposed, in the middle of a batch for each sink."""
    links = [strike.catch_batch(peer) for peer in strike.chance.sample(["redis", "kafka", "canal"], 3)]
    strike.node.suspend()
    strike.await_takeover()
    strike.node.resume()
    for link in links:
        link.heal()


def late_batch(peer: str, strike: Strike) -> None:
    """A batch reaches the sink after another node has delivered. Its sender is dead, or cut off from ZooKeeper."""
    dies = strike.chance.random() < 0.5
    link = strike.catch_batch(peer)
    if dies:
        strike.node.kill()
    else:
        strike.node.links["zookeeper"].cut()
    strike.rig.await_delivery([peer.capitalize()])
    link.heal()
    strike.node.links["zookeeper"].heal()
    if dies:
        strike.node.boot()


def kill_inside_transaction(strike: Strike) -> None:
    peer = strike.chance.choice(list(INSIDE_LARGE_BYTES))
    passed = 0

    def is_inside(data: bytes) -> bool:
        nonlocal passed
        passed += len(data)
        return passed > INSIDE_LARGE_BYTES[peer]

    strike.rig.load.write_large()
    link = strike.catch_batch(peer, is_inside)
    kill(strike)
    link.heal()


def break_link(how: Callable[[Link], None], peer: str, strike: Strike) -> None:
    link = strike.node.links[peer]
    how(link)
    if peer in ("zookeeper", "mysql"):
        strike.outlast_or_not()
    else:
        strike.linger(1.5)
    link.heal()


def lose_quorum(strike: Strike) -> None:
    rig = strike.rig
    victims = strike.chance.sample(range(3), 2)
    for index in victims:
        rig.zookeeper.kill(index)
    rig.wait(lambda: not any(node.leads() for node in rig.nodes), "the leader to stop without a quorum")
    strike.linger()
    for index in victims:
        rig.zookeeper.start(index)
    rig.zookeeper.wait_for_quorum()


def restart_zookeeper_server(strike: Strike) -> None:
    index = strike.chance.randrange(3)
    strike.rig.zookeeper.kill(index)
    strike.rig.await_delivery()
    strike.rig.zookeeper.start(index)
    strike.rig.zookeeper.wait_for_quorum()


def wipe(strike: Strike) -> None:
    strike.node.kill()
    strike.node.wipe()
    strike.outlast_or_not()
    strike.node.boot()


def wipe_both(strike: Strike) -> None:
    for node in strike.rig.nodes:
        node.kill()
    strike.linger()
    for node in strike.rig.nodes:
        node.wipe()
        node.boot()


def tear_relay_tail(strike: Strike) -> None:
    """As after a power loss: the end is missing, and zeros or stale bytes may stand in its place."""
    chance = strike.chance
    missing, filling = chance.randrange(1, 20_000), chance.choice([b"", bytes(4096), chance.randbytes(300)])
    strike.node.kill()
    segment = strike.node.newest_segment()
    os.truncate(segment, max(0, segment.stat().st_size - missing))
    with segment.open("ab") as file:
        file.write(filling)
    strike.node.boot()


def fill_disk(strike: Strike) -> None:
    """Either no file takes a byte, or the relay log ends in the middle of a write."""
    node = strike.node
    room = strike.chance.choice([None, strike.chance.randrange(1, 2000)])
    node.limit_files(0 if room is None else node.newest_segment().stat().st_size + room)
    # Only in the first case is there no way on: a new segment starts below the limit.
    if room is None:
        strike.outlast_or_not()
    else:
        strike.linger(2)
    node.limit_files(None)


def restart_redis(strike: Strike) -> None:
    strike.rig.redis.kill()
    strike.linger()
    strike.rig.redis.start()


def restart_kafka(strike: Strike) -> None:
    strike.rig.kafka.kill()
    strike.rig.kafka.start()


def restart_canal_client(strike: Strike) -> None:
    strike.rig.canal_reader.stop()
    # The dead client's lock would last for the minute of its session.
    strike.rig.zookeeper.delete(f"/otter/canal/destinations/{DESTINATION}/1001/running")
    strike.rig.canal_reader.start()


def promote_replica(strike: Strike) -> None:
    strike.rig.database.promote_replica()


@dataclass(frozen=True)
class Kind:
    inflict: Callable[[Strike], None]
    weight: int  # low for those that take long
    may_hit_standby: bool = False


KINDS = {
    "kill": Kind(kill, 4, True),
    "kill-inside-transaction": Kind(kill_inside_transaction, 1),
    "terminate": Kind(terminate, 4, True),
    "suspend": Kind(suspend, 2, True),
    "suspend-in-flight": Kind(suspend_in_flight, 3),
    **{f"late-{peer}": Kind(partial(late_batch, peer), 2) for peer in ("redis", "kafka", "canal")},
    **{
        f"{how.__name__}-{peer}": Kind(partial(break_link, how, peer), weight, peer in ("zookeeper", "mysql"))
        for how in (Link.cut, Link.freeze)
        for peer, weight in {"zookeeper": 3, "mysql": 1, "redis": 1, "kafka": 1, "canal": 1}.items()
    },
    "lose-quorum": Kind(lose_quorum, 2),
    "restart-zookeeper-server": Kind(restart_zookeeper_server, 1),
    "wipe": Kind(wipe, 3, True),
    "wipe-both": Kind(wipe_both, 2),
    "torn-tail": Kind(tear_relay_tail, 3, True),
    "full-disk": Kind(fill_disk, 2, True),
    "restart-redis": Kind(restart_redis, 2),
    "restart-kafka": Kind(restart_kafka, 1),
    "restart-canal-client": Kind(restart_canal_client, 2),
    "promote-replica": Kind(promote_replica, 1),
}
