#!/usr/bin/python3
"""What `rowtap run` costs with four pipes from MySQL 8.4.

memory  the peak while a pipe to a dead HTTP receiver falls 2 GiB behind, and a file, Redis and standard output keep up
idle    the share of a core over a minute without writes, all four pipes running and at the head
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import workload
from harness import Receiver, Redis, Server, Service, process_file, service_peak_mib

MOST_MIB = 128
MOST_IDLE_SHARE = 0.01
BACKLOG_BYTES = 2 << 30
IDLE_SECONDS = 60
KEEPING_UP = ("file", "cache", "out")


def idle_share(service: Service) -> float:
    def cpu_seconds() -> float:
        assert service.process
        threads = os.listdir(f"/proc/{service.process.pid}/task")
        return sum(int(process_file(service, f"task/{thread}/schedstat").split()[0]) for thread in threads) / 1e9

    before = cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return (cpu_seconds() - before) / IDLE_SECONDS


def fall_behind(service: Service, server: Server) -> int:
    """Returns the number of changes."""
    workload.table(server, "bulk", 100)
    changes = 0
    while (service.pipe("stalled")["lag_bytes"] or 0) < BACKLOG_BYTES:
        server.query(
            *[f"UPDATE bulk.sbtest SET k = k + 1 WHERE id >= {n} AND id < {n + 1000}" for n in range(0, 100_000, 1000)]
        )
        server.query(f"PURGE BINARY LOGS TO '{server.rotate()}'")
        changes += 100_000
        service.wait_until(lambda: all(service.pipe(name)["lag_bytes"] == 0 for name in KEEPING_UP), "the other pipes")
    return changes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True, type=Path)
    rowtap = parser.parse_args().rowtap
    with (
        Server("mysql-8.4") as server,
        Redis(durable=False) as redis,
        Receiver() as receiver,
        tempfile.TemporaryDirectory() as home,
    ):
        service = Service(rowtap, Path(home))
        service.stdout = Path(os.devnull)
        pipes = {
            "stalled": f'"{receiver.origin}"',
            "file": '"file:out.jsonl"\nrotate_size = "256MiB"\nkeep_files = 1',
            "cache": f'"{redis.url}"',
            "out": '"stdout"',
        }
        service.configure(
            server.url, "".join(f"[pipe.{name}]\nsink = {sink}\n" for name, sink in pipes.items())
        ).start()
        try:
            share = idle_share(service)
            print(f"idle: {share:.3%} of a core (target {MOST_IDLE_SHARE:.0%})", flush=True)
            receiver.answer = receiver.never_answer
            changes = fall_behind(service, server)
            for name in KEEPING_UP:
                if (
                    sum(count["count"] for count in service.pipe(name)["changes"] if count["operation"] == "update")
                    != changes
                ):
                    sys.exit(f"the pipe {name} did not deliver {changes} changes")
            peak, backlog = service_peak_mib(service), service.pipe("stalled")["lag_bytes"] / (1 << 30)
            print(f"{changes:,} changes, backlog {backlog:.2f} GiB: peak {peak:.1f} MiB (target {MOST_MIB} MiB)")
        finally:
            service.kill()
    return int(share >= MOST_IDLE_SHARE or peak >= MOST_MIB)


if __name__ == "__main__":
    sys.exit(main())
