#!/usr/bin/python3
"""The speed of each format as a share of the speed of json, on the standard workloads on MySQL 8.4.

It is the CPU time of `rowtap decode` over that of the same command with the format's flags, both to /dev/null.
"""

import argparse
import subprocess
import sys

import workload
from harness import Command, Server, ratio, readers

TARGET = 0.5
FORMATS = {
    "canal-json": "--format canal-json --ddl false",
    "debezium": "--format debezium",
    "debezium with schema": "--format debezium --schema-block",
    "maxwell": "--format maxwell",
}


def count_messages(command: Command) -> int:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        count = sum(1 for _ in process.stdout or [])
    return -1 if process.returncode else count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True)
    parser.add_argument("--workload", action="append", choices=workload.CHANGES)
    args = parser.parse_args()
    shares = []
    with Server("mysql-8.4") as server:
        for name in args.workload or workload.STANDARD:
            first, end, changes = workload.run(server, name)
            native, _ = readers(args.rowtap, server, first, end)
            for title, flags in FORMATS.items():
                command = [*native, *flags.split()]
                if (count := count_messages(command)) != changes:
                    sys.exit(f"{name}: {title} printed {count} messages for {changes} changes")
                share, seconds = ratio(native, command, 1)
                rate = changes / seconds
                print(f"{name:5} {title:20} {share:4.2f}x (target {TARGET}x) {rate:12,.0f} changes/s", flush=True)
                shares.append(share)
    print(f"the lowest share of the speed of json: {min(shares):.2f}x")
    return int(min(shares) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
