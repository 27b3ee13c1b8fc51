#!/usr/bin/python3
"""Brings faults upon two rowtap nodes under load, and checks what reaches Redis, Kafka and a Canal client.

The seed decides the faults and their order. The exit status is 1 after a violation or a stall, and the logs are kept.
"""

import argparse
import itertools
import statistics
import sys
import time
from pathlib import Path

from fault_campaign.changes import Violation
from fault_campaign.faults import KINDS
from fault_campaign.plan import plan
from fault_campaign.rig import Settings, running_rig
from fault_campaign.verdict import judge


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"kinds: {', '.join(KINDS)}")
    parser.add_argument("--rowtap", required=True, type=Path)
    parser.add_argument("--seed", required=True, type=int)
    parser.add_argument("--faults", required=True, type=int)
    parser.add_argument("--minutes", type=float, default=20, help="begin no fault after that long (default: 20)")
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(KINDS), metavar="KIND,...")
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - set(KINDS):
        parser.error(f"no kind {', '.join(sorted(unknown))}; choose from {', '.join(KINDS)}")
    return arguments


def _print_counts(seconds_by_kind: dict[str, list[float]]) -> None:
    everything = [seconds for each in seconds_by_kind.values() for seconds in each]
    print(f"\n{'kind':26}{'faults':>6}{'mean':>8}{'worst':>8}")
    for kind, seconds in [*seconds_by_kind.items(), ("all", everything)]:
        if seconds:
            print(f"{kind:26}{len(seconds):6}{statistics.mean(seconds):6.1f} s{max(seconds):6.1f} s")


def main() -> int:
    arguments = _parse_arguments()
    seconds_by_kind: dict[str, list[float]] = {kind: [] for kind in KINDS}
    try:
        with running_rig(arguments.rowtap, arguments.seed, Settings()) as rig:
            deadline = time.monotonic() + 60 * arguments.minutes
            for number, fault in enumerate(itertools.islice(plan(arguments.seed, arguments.only), arguments.faults), 1):
                if (start := time.monotonic()) > deadline:
                    break
                print(f"{number:4} {fault}", end="", flush=True)
                fault.run(rig)
                seconds_by_kind[fault.kind].append(time.monotonic() - start)
                print(f": {seconds_by_kind[fault.kind][-1]:.1f} s", flush=True)
            verdict = judge(rig)
    except Violation as violation:
        _print_counts(seconds_by_kind)
        print(f"FAILED: {violation}", *violation.__notes__, sep="\n")
        return 1
    _print_counts(seconds_by_kind)
    print(f"passed: {verdict}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
