#!/usr/bin/python3
"""How long delivery pauses when the leader of two nodes ends, with the default timeouts of rowtap and ZooKeeper.

Under the fault campaign's load, it is the time from the signal until a change that only the next leader can have
delivered is read from Redis, from Kafka, and by Canal's cluster client. That client sleeps between its tries.
"""

import argparse
import random
import statistics
import sys
import time
from pathlib import Path

from harness import RUNS

# isort: split
from fault_campaign.rig import Rig, Settings, running_rig
from fault_campaign.verdict import judge

SESSION_SECONDS = 10
MOST_REDIS_SECONDS = {"kill -9": SESSION_SECONDS + 2, "SIGTERM": 1}
DEFAULT_RETRY_MS, SHORT_RETRY_MS = 5000, 100


def pauses(rig: Rig, signal: str) -> dict[str, float]:
    leader = rig.settle()
    # So that the signal comes at any point between two heartbeats.
    time.sleep(random.uniform(2, 5))
    start = time.monotonic()
    if signal == "SIGTERM":
        leader.terminate()
        # Until then, the old leader might still deliver the change itself.
        rig.wait(lambda: leader.exit_status() is not None or rig.other(leader).leads(), "the handover")
    else:
        leader.kill()
    mark = rig.await_delivery()
    rig.wait(lambda: leader.exit_status() is not None, "the old leader's exit")
    leader.boot()
    return {sink: reader.mark_times[mark] - start for sink, reader in rig.readers.items()}


def misses_target(rowtap: Path, retry_ms: int) -> bool:
    settings = Settings(
        SESSION_SECONDS, tick_ms=2000, link_timeout="30s", canal_retry_ms=retry_ms, canal_timeout_ms=60_000
    )
    misses = False
    print(f"the Canal client retries after {retry_ms} ms")
    with running_rig(rowtap, 1, settings) as rig:
        for signal, most in MOST_REDIS_SECONDS.items():
            runs = [pauses(rig, signal) for _ in range(RUNS)]
            for sink in rig.readers:
                seconds = [run[sink] for run in runs]
                figures = f"median {statistics.median(seconds):5.2f} s, worst {max(seconds):5.2f} s"
                print(f"  {signal}  {sink}  {figures}{f' (target {most} s)' if sink == 'Redis' else ''}", flush=True)
            misses |= max(run["Redis"] for run in runs) > most
        print(f"  {judge(rig)}")
    return misses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True, type=Path)
    rowtap = parser.parse_args().rowtap
    return max(int(misses_target(rowtap, retry_ms)) for retry_ms in (DEFAULT_RETRY_MS, SHORT_RETRY_MS))


if __name__ == "__main__":
    sys.exit(main())
