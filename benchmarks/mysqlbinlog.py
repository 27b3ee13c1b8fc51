#!/usr/bin/python3
"""CPU time of MySQL 8.4's `mysqlbinlog -v` over that of `rowtap mysqlbinlog -v` on the standard workloads.

Both write to /dev/null, after a run that shows their outputs to be the same.
"""

import argparse
import sys

import workload
from harness import Command, Server, output_digest, program, ratio

FORMS = (["-v"], ["-v", "--base64-output=decode-rows"])
TARGET = 8


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True)
    parser.add_argument("--workload", action="append", choices=workload.STANDARD)
    args = parser.parse_args()
    short = False
    with Server("mysql-8.4") as server:
        for name in args.workload or workload.STANDARD:
            first, end, changes = workload.run(server, name)
            for form in FORMS:
                words: Command = ["--no-defaults", *form, *server.binlogs(first, end)]
                theirs: Command = [program("mysql-8.4", "mysqlbinlog"), *words]
                ours: Command = [args.rowtap, "mysqlbinlog", *words]
                if output_digest(theirs) != output_digest(ours):
                    sys.exit(f"{name}: the outputs of {' '.join(form)} differ")
                times, seconds = ratio(theirs, ours, 1)
                rate = f"{changes / seconds:12,.0f} changes/s"
                print(f"{name:5} {' '.join(form):30} {times:5.2f}x (target {TARGET}x) {rate}", flush=True)
                short |= times < TARGET
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
