#!/usr/bin/python3
"""Copies a table of 5,000,000 rows from MySQL 8.4, side by side with `mysqldump --single-transaction`.

The ratio is mysqldump's wall time over rowtap's, both to /dev/null and without TLS. `rowtap snapshot` must reach 1, and
it and `tail --snapshot` must stay under 128 MiB. Needs GNU time (Debian's package `time`).
"""

import argparse
import sys

import workload
from harness import Server, mysqldump, peak_mib, ratio

LIMIT_MIB = 128
TABLES = ["bulk", "mixed"]


def measure(rowtap: str, name: str, thousands: int) -> bool:
    """Prints one table's figures, and tells whether they meet the targets."""
    rows = thousands * 1000
    with Server("mysql-8.4", "--innodb-buffer-pool-size=3G", "--innodb-redo-log-capacity=1G") as server:
        workload.table(server, name, thousands)
        dump = mysqldump(server, name)
        source = ["--source", f"{server.url}?ssl-mode=disabled", "--include", name]
        commands = {
            "snapshot": [rowtap, "snapshot", *source],
            "tail --snapshot": [rowtap, "tail", "--snapshot", "--until", "end", *source],
        }
        met = True
        for mode, command in commands.items():
            peak = peak_mib(command, rows)
            times, seconds = ratio(dump, command, 0)
            print(f"{name:5} {mode:15} {times:5.2f}x {rows / seconds:10,.0f} rows/s {peak:6.1f} MiB", flush=True)
            met &= peak < LIMIT_MIB and (times >= 1 or mode != "snapshot")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True)
    parser.add_argument("--workload", action="append", choices=TABLES, help="repeatable (default: both)")
    parser.add_argument("--scale", type=float, default=1, help="1 is the standard size")
    args = parser.parse_args()
    met = [measure(args.rowtap, name, round(5000 * args.scale)) for name in args.workload or TABLES]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
