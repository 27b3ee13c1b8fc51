#!/usr/bin/python3
"""Canal's Java client fetches and acknowledges `bulk` from MySQL 8.0, from rowtap and Canal's server in turn.

Canal's server and the clients are warm: a first copy of the workload is not timed. rowtap starts with an empty data
directory each time, and its start and its reading of the binlog count.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import workload
from harness import JavaClient, OriginalServer, Server, Service, free_port, service_peak_mib

LEAST_RATIO = 3
MOST_MIB = 128
FETCH_KIB = 1000
# The kind of connector, and how far the client parses.
CLIENTS = {
    "lazy entry parsing": ("lazy", "entries"),
    "the client's defaults": ("simple", "entries"),
    "every row parsed too": ("simple", "rows"),
}
JAVA_OPTIONS = ("-Xms2g", "-Xmx2g", "-XX:+UseParallelGC")
CHANGES = workload.CHANGES["bulk"]


def rate(client: JavaClient, port: int, kind: tuple[str, str], start: float) -> float:
    client.connect(port, "example", kind[0])
    client.call("subscribe", r"bulk\..*")
    count: int = client.call("drain", FETCH_KIB, CHANGES, kind[1])
    seconds = time.monotonic() - start
    client.call("disconnect")
    return count / seconds


def through_rowtap(rowtap: Path, server: Server, first: str, client: JavaClient, kind: tuple[str, str]) -> list[float]:
    """Changes a second, and the peak memory."""
    with tempfile.TemporaryDirectory() as home:
        port = free_port()
        sections = f'[canal]\nlisten = {port}\n[pipe.example]\nsink = "canal"'
        service = Service(rowtap, Path(home))
        service.configure(f"{server.url}?ssl-mode=disabled", sections, f'from = "{first}:4"')
        try:
            start = time.monotonic()
            service.start()
            return [rate(client, port, kind, start), service_peak_mib(service)]
        finally:
            service.kill()


def compare(rowtap: Path, server: Server, files: list[str], kind: tuple[str, str]) -> list[list[float]]:
    """For each run, Canal's changes a second and what through_rowtap() gives."""
    with OriginalServer(server, files[0], options=JAVA_OPTIONS) as original, JavaClient(options=JAVA_OPTIONS) as client:
        # From the last file on, rowtap has as much left to read as it delivers.
        runs = [
            [
                rate(client, original.port, kind, time.monotonic()),
                *through_rowtap(rowtap, server, files[-1], client, kind),
            ]
            for _ in files[:-1]
        ]
    return runs[1:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True, type=Path)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    short = False
    with Server("mysql-8.0") as server:
        files = []
        # One more than is read, as a client's last batch reaches into the next.
        for _ in range(args.runs + 2):
            server.query("DROP DATABASE IF EXISTS bulk")
            files.append(workload.run(server, "bulk")[0])
        for name, kind in CLIENTS.items():
            runs = compare(args.rowtap, server, files, kind)
            theirs, ours, mib = zip(*runs)
            ratio = statistics.median(b / a for a, b, _ in runs)
            print(
                f"{name}: Canal {statistics.median(theirs):,.0f} changes/s, rowtap {statistics.median(ours):,.0f}, "
                f"{ratio:.2f} times; rowtap's peak {max(mib):.1f} MiB",
                flush=True,
            )
            short |= (kind[1] == "entries" and ratio < LEAST_RATIO) or max(mib) >= MOST_MIB
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
