#!/usr/bin/python3
"""How fast `rowtap run` brings `bulk` from MySQL 8.4 into Kafka, exactly once, and in how much memory.

The ratio is the wall time of kcat, with the same keys and values prepared in a file, over the wall time of rowtap from
its start on an empty data directory to its last commit. Both write to new topics of 8 partitions with acks=all and
idempotence, and kcat uses no transaction. The first pair of runs warms the broker up, and shows the topics to be equal.
"""

import argparse
import hashlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import workload
from harness import Kafka, Server, Service, service_peak_mib

LEAST_RATIO = 0.7
MOST_MIB = 256
PARTITIONS = 8
# Asking more often would take CPU time from what is measured.
POLL_SECONDS = 0.03
BROKER_JVM = ("-Xmx1g", "-XX:+UseParallelGC")
KCAT_PROPERTIES = ("acks=all", "enable.idempotence=true", "partitioner=murmur2")


@dataclass
class Run:
    seconds: float
    peak_mib: float


def dump(kafka: Kafka, topic: str, path: Path, form: str = r"%k\t%s\n") -> None:
    with path.open("wb") as file:
        consume = ["kcat", "-C", "-e", "-q", "-b", kafka.address, "-t", topic, "-f", form]
        subprocess.run([*consume, "-X", "isolation.level=read_committed"], stdout=file, check=True)


def digests(kafka: Kafka, topic: str, scratch: Path) -> tuple[list[str], int]:
    """One for the messages of each partition, and how many there are in all."""
    dump(kafka, topic, scratch / "dump", r"%p %k %s\n")
    hashes, count = [hashlib.sha256() for _ in range(PARTITIONS)], 0
    with (scratch / "dump").open("rb") as lines:
        for line in lines:
            hashes[int(line[:1])].update(line)
            count += 1
    return [each.hexdigest() for each in hashes], count


def in_written_order(messages: Path) -> None:
    """A consumer gives long stretches of one partition, which would spare kcat the work of spreading them."""

    def place(line: bytes) -> tuple[int, int]:
        found = re.search(rb'"tx":"[^"]*:(\d+)","seq":(\d+)', line)
        assert found
        return int(found[1]), int(found[2])

    messages.write_bytes(b"".join(sorted(messages.read_bytes().splitlines(keepends=True), key=place)))


def time_kcat(kafka: Kafka, topic: str, messages: Path) -> float:
    kafka.create(topic, PARTITIONS)
    produce = ["kcat", "-P", "-b", kafka.address, "-t", topic, "-K", r"\t", "-l", str(messages)]
    start = time.monotonic()
    subprocess.run([*produce, *(f"-X{each}" for each in KCAT_PROPERTIES)], check=True)
    return time.monotonic() - start


def time_rowtap(rowtap: Path, server: Server, kafka: Kafka, topic: str, first: str, changes: int) -> Run:
    kafka.create(topic, PARTITIONS)
    pipe = f'[pipe.{topic}]\nsink = "{kafka.url}"\ntopic = "{topic}"\noperations = ["insert", "update", "delete"]'
    with tempfile.TemporaryDirectory() as home:
        service = Service(rowtap, Path(home))
        service.configure(f"{server.url}?ssl-mode=disabled", pipe, f'from = "{first}:4"')

        def confirmed() -> int:
            time.sleep(POLL_SECONDS)
            return sum(each["count"] for each in service.pipe(topic)["changes"])

        start = time.monotonic()
        service.launch()
        try:
            service.wait_for_start()
            service.wait_until(lambda: confirmed() >= changes, "the last commit")
            seconds = time.monotonic() - start
            return Run(seconds, service_peak_mib(service))
        finally:
            service.kill()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True, type=Path)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    ours: list[Run] = []
    theirs: list[float] = []
    with Server("mysql-8.4") as server, Kafka(jvm=BROKER_JVM) as kafka, tempfile.TemporaryDirectory() as scratch:
        first, _, changes = workload.run(server, "bulk")
        messages = Path(scratch, "messages")
        for run in range(args.runs + 1):
            topics = f"rowtap{run}", f"kcat{run}"
            ours.append(time_rowtap(args.rowtap, server, kafka, topics[0], first, changes))
            if run == 0:
                dump(kafka, topics[0], messages)
                in_written_order(messages)
            theirs.append(time_kcat(kafka, topics[1], messages))
            if run == 0:
                held, expected = (digests(kafka, topic, Path(scratch)) for topic in topics)
                if held != expected or held[1] != changes:
                    sys.exit(f"rowtap and kcat left different messages: {held[1]} and {expected[1]} of {changes}")
            for topic in topics:
                kafka.ask("delete", topic=topic)
            print(f"rowtap {ours[-1].seconds:.2f} s, kcat {theirs[-1]:.2f} s", file=sys.stderr, flush=True)

    ratio = statistics.median(seconds / run.seconds for run, seconds in zip(ours[1:], theirs[1:]))
    rate = changes / statistics.median(run.seconds for run in ours[1:])
    peak = max(run.peak_mib for run in ours)
    print(f"{rate:,.0f} changes/s, {ratio:.0%} of kcat (target {LEAST_RATIO:.0%}), {peak:.1f} MiB (target {MOST_MIB})")
    return int(ratio < LEAST_RATIO or peak >= MOST_MIB)


if __name__ == "__main__":
    sys.exit(main())
