#!/usr/bin/python3
"""Whether two nodes stay the same size under the fault campaign's load, while the lead moves every half minute.

No process restarts: the leader is suspended, or cut off from ZooKeeper. The medians of the first and the last third
of the run are compared, for each node as leader and as standby. At the end the campaign's checker looks at the sinks.
"""

import argparse
import os
import re
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

from harness import process_file

# isort: split
from fault_campaign.node import Node
from fault_campaign.rig import Rig, Settings, running_rig
from fault_campaign.verdict import judge

TERM_SECONDS = 30
SAMPLES_PER_TERM = 10
# What a median may gain by chance. A leak of one file, thread or znode in each term is well beyond it.
TOLERANCES = {"RSS in MiB": 8, "open files": 2, "threads": 1, "znodes": 5}

# By whose it is and what it measures; each with the share of the run that had passed.
Samples = dict[tuple[str, str], list[tuple[float, float]]]


def sizes(node: Node) -> dict[str, float]:
    return {
        "RSS in MiB": int(re.findall(r"VmRSS:\s*(\d+)", process_file(node, "status"))[0]) / 1024,
        "open files": len(os.listdir(f"/proc/{node.pid}/fd")),
        "threads": len(os.listdir(f"/proc/{node.pid}/task")),
    }


def depose(rig: Rig, by_suspending: bool) -> None:
    leader = rig.settle()
    link = leader.links["zookeeper"]
    begin, end = (leader.suspend, leader.resume) if by_suspending else (link.cut, link.heal)
    begin()
    rig.wait(rig.other(leader).leads, "the other node to lead")
    rig.await_delivery()
    end()
    rig.load.end_long_xa()


def soak(rig: Rig, seconds: float) -> Samples:
    samples: Samples = defaultdict(list)
    start = time.monotonic()
    term = 0
    while True:
        # A leader keeps the buffers that a large transaction has filled. With one in every term, all terms compare.
        rig.load.write_large()
        for _ in range(SAMPLES_PER_TERM):
            time.sleep(TERM_SECONDS / SAMPLES_PER_TERM)
            if (share := (time.monotonic() - start) / seconds) > 1:
                print(f"the lead was moved {term} times")
                return samples
            leader = rig.settle()
            for node in rig.nodes:
                for measure, size in sizes(node).items():
                    samples[f"{node.name} as {'leader' if node is leader else 'standby'}", measure].append(
                        (share, size)
                    )
            samples["ZooKeeper", "znodes"].append((share, rig.zookeeper.node_count()))
        # In pairs, so that each node meets both.
        depose(rig, by_suspending=term % 4 < 2)
        term += 1


def grows(samples: Samples) -> bool:
    has_grown = False
    print(f"{'':26}{'first third':>12}{'last third':>12}{'peak':>8}")
    for (whose, measure), series in sorted(samples.items()):
        first = statistics.median(size for share, size in series if share < 1 / 3)
        last = statistics.median(size for share, size in series if share > 2 / 3)
        is_over = last > first + TOLERANCES[measure]
        peak = max(size for _, size in series)
        print(f"{whose:14}{measure:12}{first:12.1f}{last:12.1f}{peak:8.1f}{'  GROWS' if is_over else ''}")
        has_grown |= is_over
    return has_grown


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True, type=Path)
    parser.add_argument("--minutes", type=float, default=30)
    arguments = parser.parse_args()
    if arguments.minutes < 3:
        parser.error("--minutes must be 3 or more, so that each node leads in each third")
    with running_rig(arguments.rowtap, 1, Settings(session_seconds=4, relay_keep_size="4MiB")) as rig:
        has_grown = grows(soak(rig, 60 * arguments.minutes))
        print(judge(rig))
    return int(has_grown)


if __name__ == "__main__":
    sys.exit(main())
