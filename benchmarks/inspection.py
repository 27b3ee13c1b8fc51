#!/usr/bin/python3
"""The speed of `rowtap stats` and the memory of `rowtap undo`, on MySQL 8.4's binlogs. Needs GNU time.

stats  CPU time of `mysqlbinlog -v` over CPU time of `rowtap stats`, on the standard workloads
undo   peak resident memory for one transaction of 5,000,000 changes; its script takes 2 GB in $TMPDIR or /var/tmp
"""

import argparse
import json
import subprocess
import sys
import tempfile

import workload
from harness import Command, Server, program, ratio

TARGET_TIMES = 25
LIMIT_MIB = 128


def stats_is_fast(rowtap: str, name: str, scale: float) -> bool:
    with Server("mysql-8.4") as server:
        first, end, changes = workload.run(server, name, scale)
        files = server.binlogs(first, end)
        found = json.loads(subprocess.check_output([rowtap, "stats", "--json", *files]))
        if (counted := found["inserts"] + found["updates"] + found["deletes"]) != changes:
            sys.exit(f"{name}: stats counted {counted} of {changes} changes")
        mysqlbinlog: Command = [program("mysql-8.4", "mysqlbinlog"), "-v", "--base64-output=decode-rows", *files]
        times, seconds = ratio(mysqlbinlog, [rowtap, "stats", *files], 1)
    print(f"stats {name:5} {times:6.1f}x (target {TARGET_TIMES}x) {changes / seconds:12,.0f} changes/s", flush=True)
    return times >= TARGET_TIMES


def undo_is_bounded(rowtap: str, scale: float) -> bool:
    with Server("mysql-8.4", "--innodb-buffer-pool-size=2G") as server, tempfile.NamedTemporaryFile("r") as report:
        first, end, changes = workload.one_transaction(server, round(5000 * scale), compressed=False)
        timed: Command = ["/usr/bin/time", "--format=%M %U %S", f"--output={report.name}"]
        command: Command = [*timed, rowtap, "undo", *server.binlogs(first, end)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            steps = sum(line.startswith(b"DELETE FROM") for line in process.stdout or [])
        if process.returncode or steps != changes:
            sys.exit(f"undo ended with status {process.returncode} after {steps} of {changes} steps")
        kib, user, system = map(float, report.read().split())
    print(f"undo {kib / 1024:.1f} MiB (limit {LIMIT_MIB}), {changes:,} changes in {user + system:.1f} CPU-seconds")
    return kib / 1024 < LIMIT_MIB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True)
    parser.add_argument("--only", choices=["stats", "undo"])
    parser.add_argument("--scale", type=float, default=1, help="a multiple of 0.01; 1 is the standard size")
    args = parser.parse_args()
    met = []
    if args.only != "undo":
        met += [stats_is_fast(args.rowtap, name, args.scale) for name in workload.STANDARD]
    if args.only != "stats":
        met.append(undo_is_bounded(args.rowtap, args.scale))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
