#!/usr/bin/python3
"""The time and memory that a catalog of many tables takes to load, and the cost of one DDL statement on it."""

import argparse
import subprocess
import sys

from harness import Server, process_peak_mib

TARGET_SECONDS, TARGET_MIB = 5, 200
COLUMNS = """id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, owner INT NOT NULL, code CHAR(12) NOT NULL UNIQUE,
    title VARCHAR(200) DEFAULT '', body TEXT, state ENUM('new', 'paid', 'sent') DEFAULT 'new', total DECIMAL(12,2),
    weight DOUBLE, flags BIT(8), born DATE, made DATETIME(6), changed TIMESTAMP NULL, city VARCHAR(60),
    street VARCHAR(90), picture BLOB, KEY (owner, made)"""


def ask(probe: "subprocess.Popen[str]", *parts: object) -> float:
    assert probe.stdin
    assert probe.stdout
    print(*parts, sep="\t", file=probe.stdin, flush=True)
    return float(probe.stdout.readline())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("probe", help="an optimised build of tests/tools/catalog_probe")
    parser.add_argument("--flavor", default="mysql-8.4")
    parser.add_argument("--tables", type=int, default=10_000)
    options = parser.parse_args()
    with (
        Server(options.flavor, "--innodb-file-per-table=OFF") as server,
        subprocess.Popen([options.probe], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as probe,
    ):
        server.query("CREATE DATABASE big", f"CREATE TABLE big.t0 ({COLUMNS})")
        small = min(ask(probe, "server", server.url, "big") for _ in range(5))
        server.query(*(f"CREATE TABLE big.t{number} LIKE big.t0" for number in range(1, options.tables)))
        seconds = ask(probe, "server", server.url, "big")
        mib = process_peak_mib(probe.pid)
        each = ask(probe, "repeat", 2000, "ALTER TABLE big.t0 ADD extra INT AFTER id", "ALTER TABLE big.t0 DROP extra")
    print(f"one table: {small * 1e3:.1f} ms")
    print(f"{options.tables} tables: {seconds:.2f} s (target {TARGET_SECONDS}), {mib:.0f} MiB (target {TARGET_MIB})")
    print(f"a copy of that catalog and one ALTER TABLE: {each * 1e6:.0f} µs")
    return int(seconds > TARGET_SECONDS or mib > TARGET_MIB)


if __name__ == "__main__":
    sys.exit(main())
