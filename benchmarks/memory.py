#!/usr/bin/python3
"""rowtap's peak resident memory, from files and live, on MySQL 8.4. Needs GNU time (Debian's package `time`).

It reads the standard workloads, then one transaction of 5,000,000 rows, plain and compressed. The limit is 64 MiB.
Read live, a compressed transaction may add its compressed size, since it arrives as one event.
"""

import argparse
import os
import sys

import workload
from harness import Server, peak_mib, readers

MIB = 1 << 20
LIMIT_MIB = 64
WORKLOADS = [*workload.STANDARD, "large", "large-compressed"]


def largest_payload_mib(server: Server, file: str) -> float:
    """The size of the largest compressed transaction in the file, or 0."""
    with open(server.data / file, "rb") as binlog:
        binlog.seek(4)
        largest = 0
        while header := binlog.read(19):
            size = int.from_bytes(header[9:13], "little")
            if header[4] == 40:  # TRANSACTION_PAYLOAD_EVENT
                largest = max(largest, size)
            binlog.seek(size - len(header), os.SEEK_CUR)
    return largest / MIB


def measure(rowtap: str, name: str, scale: float) -> bool:
    """Prints one workload's figures, and tells whether they are within the limit."""
    with Server("mysql-8.4", "--innodb-buffer-pool-size=2G") as server:
        if name in workload.CHANGES:
            first, end, changes = workload.run(server, name, scale)
        else:
            first, end, changes = workload.one_transaction(server, round(5000 * scale), name == "large-compressed")
        payload = largest_payload_mib(server, first)
        if name == "large-compressed" and not payload:
            sys.exit("the server did not compress the transaction")
        within = True
        for command, limit in zip(readers(rowtap, server, first, end), (LIMIT_MIB, LIMIT_MIB + payload)):
            peak = peak_mib(command, changes)
            print(f"{name:16} {command[1]:6} {peak:7.1f} MiB (limit {limit:.0f}) {changes:10,} changes", flush=True)
            within &= peak < limit
    return within


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True)
    parser.add_argument("--workload", action="append", choices=WORKLOADS, help="repeatable (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="a multiple of 0.01; 1 is the standard size")
    args = parser.parse_args()
    within = [measure(args.rowtap, name, args.scale) for name in args.workload or WORKLOADS]
    return int(not all(within))


if __name__ == "__main__":
    sys.exit(main())
