#!/usr/bin/python3
"""CPU time of MySQL 8.4's `mysqlbinlog -v` over that of `rowtap mysqlbinlog -v` on the standard workloads.

Both write to /dev/null, after a run that shows their outputs to be the same.
"""

import argparse
import hashlib
import subprocess
import sys

import workload
from harness import Command, Server, program, ratio

FORMS = (["-v"], ["-v", "--base64-output=decode-rows"])
TARGET = 8


def digest(command: Command) -> str:
    output = hashlib.sha256()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.stdout and (block := process.stdout.read(1 << 20)):
            output.update(block)
    if process.returncode:
        sys.exit(f"{command[0]} ended with status {process.returncode}")
    return output.hexdigest()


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
                if digest(theirs) != digest(ours):
                    sys.exit(f"{name}: the outputs of {' '.join(form)} differ")
                times, seconds = ratio(theirs, ours, 1)
                rate = f"{changes / seconds:12,.0f} changes/s"
                print(f"{name:5} {' '.join(form):30} {times:5.2f}x (target {TARGET}x) {rate}", flush=True)
                short |= times < TARGET
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
