#!/usr/bin/python3
"""How fast `rowtap run` brings changes from MySQL 8.4 into a Redis without persistence.

catch-up  wall time of `redis-cli --pipe`, with the writes for `bulk` prepared in a file, over wall time of rowtap from
          its start on an empty data directory; for rows as strings and as hashes. rowtap deletes a hash before it
          writes it, so that no old field stays; the ratio to HSET alone is shown too, and has no target
latency   from the commit time in the binlog to the time at which MONITOR sees the write, at 1,000 inserts a second
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import workload
from harness import Redis, Server, Service

LEAST_RATIO = 0.7
MOST_P99_MS = 5.0
TRANSACTIONS_A_SECOND = 1000
LATENCY_SECONDS = 20
LAST_KEY = "bulk:done:1"
UNEQUAL_BASELINE = "HSET alone"
BASELINES = {"string": ["SET"], "hash": ["UNLINK and HSET", UNEQUAL_BASELINE]}


def row_events(rowtap: Path, server: Server, first: str, table: str) -> Iterator[dict[str, Any]]:
    tail = [str(rowtap), "tail", "--source", server.url, "--from", f"{first}:4", "--until", "end", "--include", table]
    with subprocess.Popen(tail, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield from (event for event in map(json.loads, process.stdout or []) if "pk" in event)
    if process.returncode:
        sys.exit(f"tail ended with status {process.returncode}")


def encoded(*words: str) -> bytes:
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in map(str.encode, words))


def commands_for(event: dict[str, Any], baseline: str) -> bytes:
    row = event.get("after")
    key = f"row:{(row or event['before'])['id']}"
    if not row:
        return encoded("UNLINK", key)
    if baseline == "SET":
        return encoded("SET", key, json.dumps(row, separators=(",", ":")))
    put = encoded("HSET", key, *(str(word) for field in row.items() for word in field))
    return put if baseline == UNEQUAL_BASELINE else encoded("UNLINK", key) + put


@contextmanager
def configured(rowtap: Path, server: Server, redis: Redis, first: str, kind: str) -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as home:
        rule = f'[[pipe.cache.rule]]\ntable = "*.sbtest"\ntype = "{kind}"\nkey = "row:{{id}}"'
        service = Service(rowtap, Path(home))
        service.configure(
            f"{server.url}?ssl-mode=disabled", f'[pipe.cache]\nsink = "{redis.url}"\n{rule}', f'from = "{first}:4"'
        )
        try:
            yield service
        finally:
            service.kill()


def digest(redis: Redis) -> str:
    redis.client.delete(LAST_KEY, "rowtap:checkpoint:cache")
    return str(redis.client.execute_command("DEBUG", "DIGEST"))


def time_pipe(commands: Path) -> tuple[float, str]:
    with Redis(durable=False) as redis, commands.open("rb") as stream:
        start = time.monotonic()
        subprocess.run(["redis-cli", "-p", str(redis.port), "--pipe"], stdin=stream, capture_output=True, check=True)
        return time.monotonic() - start, digest(redis)


def time_rowtap(rowtap: Path, server: Server, first: str, kind: str) -> tuple[float, str]:
    with Redis(durable=False) as redis:
        with configured(rowtap, server, redis, first, kind) as service:
            start = time.monotonic()
            service.launch()
            service.wait_until(lambda: redis.has(LAST_KEY), "the last row")
            seconds = time.monotonic() - start
        return seconds, digest(redis)


def catch_up(rowtap: Path, server: Server, runs: int) -> Iterator[tuple[str, str, float, float]]:
    """For each type of rule and baseline, the median ratio of alternating runs, and rowtap's changes a second."""
    first, _, changes = workload.run(server, "bulk")
    server.query("CREATE TABLE bulk.done (id INT PRIMARY KEY)", "INSERT INTO bulk.done VALUES (1)")
    for kind, baselines in BASELINES.items():
        ratios: dict[str, list[float]] = {name: [] for name in baselines}
        rates = []
        with tempfile.TemporaryDirectory() as scratch:
            for name in baselines:
                with Path(scratch, name).open("wb") as file:
                    file.writelines(commands_for(e, name) for e in row_events(rowtap, server, first, "bulk.sbtest"))
            for _ in range(runs):
                ours, held = time_rowtap(rowtap, server, first, kind)
                rates.append(changes / ours)
                for name in baselines:
                    seconds, expected = time_pipe(Path(scratch, name))
                    if held != expected:
                        sys.exit(f"{kind}: rowtap and redis-cli left different data in Redis")
                    ratios[name].append(seconds / ours)
        yield from ((kind, name, statistics.median(ratios[name]), statistics.median(rates)) for name in baselines)


def latencies(rowtap: Path, server: Server) -> tuple[list[float], float]:
    """Milliseconds for each transaction, and the transactions a second."""
    count = TRANSACTIONS_A_SECOND * LATENCY_SECONDS
    first = server.rotate()
    server.query("CREATE DATABASE steady", "USE steady", workload.SBTEST)
    with Redis(durable=False) as redis, configured(rowtap, server, redis, first, "string") as service:
        log = service.home / "monitor"
        service.start()
        monitor = ["redis-cli", "-p", str(redis.port), "monitor"]
        with log.open("wb") as output, subprocess.Popen(monitor, stdout=output) as process:
            try:
                service.wait_until(lambda: log.stat().st_size, "MONITOR")
                rate = workload.insert_steadily(server, count, TRANSACTIONS_A_SECOND)
                service.wait_until(lambda: f'"row:{count - 1}"' in log.read_text(), "the last row")
            finally:
                process.kill()
        writes = [line for line in log.read_text().splitlines() if '] "MSET" ' in line]
    written = {int(n): float(line.split()[0]) for line in writes for n in re.findall(r'"row:(\d+)"', line)}
    events = row_events(rowtap, server, first, "steady.sbtest")
    return [1000 * (written[e["after"]["id"]] - datetime.fromisoformat(e["ts"]).timestamp()) for e in events], rate


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rowtap", required=True, type=Path)
    parser.add_argument("--only", choices=["catch-up", "latency"])
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    short = False
    with Server("mysql-8.4") as server:
        if args.only != "catch-up":
            times, rate = latencies(args.rowtap, server)
            percentiles = statistics.quantiles(times, n=100)
            print(
                f"latency at {rate:,.0f} transactions/s: p50 {percentiles[49]:.2f} ms, p99 {percentiles[98]:.2f} ms "
                f"(target {MOST_P99_MS} ms), most {max(times):.2f} ms",
                flush=True,
            )
            short |= percentiles[98] >= MOST_P99_MS or rate < 0.99 * TRANSACTIONS_A_SECOND
        if args.only != "latency":
            for kind, baseline, ratio, rate in catch_up(args.rowtap, server, args.runs):
                target = "" if baseline == UNEQUAL_BASELINE else f" (target {LEAST_RATIO:.0%})"
                print(f"{kind:6} {rate:9,.0f} changes/s, {ratio:.0%} of --pipe with {baseline}{target}", flush=True)
                short |= bool(target) and ratio < LEAST_RATIO
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
