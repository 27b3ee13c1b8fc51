"""Times rowtap beside its peers, and prints Markdown tables. Exits with 1 if a target misses, or lacks a peer.

docs/performance.md describes the jobs and the method. All of them take about an hour and 20 GB of disk.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import chart
import jobs
import latency
import report
import service_jobs
import targets
import workload
from contest import Contest
from harness import NotInstalled
from results import Results
from stage import Stage, staged

JOBS: dict[str, Callable[[Stage, int], Contest]] = {
    "decode": jobs.decode,
    "json": jobs.to_json,
    "live": jobs.live,
    "redis": service_jobs.to_redis,
    "snapshot": jobs.snapshot,
    "pipes": service_jobs.ten_pipes,
    "growth": jobs.growth,
}
LATENCY = "latency"
# Ten times `wide` takes too long to make, and ten copies of it or of `bulk` need too much room.
WORKLOADS_OF = {"growth": workload.STANDARD, "pipes": ("mixed", "oltp")}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--job", action="append", choices=[*JOBS, LATENCY], help="only these (default: all)")
    parser.add_argument("--workload", action="append", choices=workload.CHANGES, help="only these (default: all)")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each (default: 5); 0 only prints --results")
    parser.add_argument("--scale", type=float, default=1, help="times the workloads' size, from 0.01 (default: 1)")
    parser.add_argument("--results", type=Path, help="keep every run in this JSON file, beside those that it has")
    parser.add_argument("--chart", type=Path, help="draw the json job into this SVG file")
    args = parser.parse_args()
    if args.runs < 0 or args.scale < 0.01 or abs(100 * args.scale - round(100 * args.scale)) > 1e-6:
        parser.error("--runs takes 0 or more, and --scale a multiple of 0.01")
    return args


def measure(args: argparse.Namespace, results: Results) -> None:
    results.require_like(args.scale)
    build, chosen = args.build.resolve(), args.job or [*JOBS, LATENCY]
    for name in args.workload or workload.CHANGES:
        due = [job for job in JOBS if job in chosen and name in WORKLOADS_OF.get(job, workload.CHANGES)]
        if not due:
            continue
        print(f"making {name}", file=sys.stderr)
        with staged(build, name, args.scale) as stage:
            for job in due:
                print(f"{name}: {job}", file=sys.stderr)
                results.contests.setdefault(job, {})[name] = JOBS[job](stage, args.runs)
                results.save(args.results)
    if LATENCY in chosen:
        print(LATENCY, file=sys.stderr)
        results.latency = latency.measure(build, args.runs)
        results.save(args.results)


def main() -> int:
    args = parse_arguments()
    results = Results.load(args.results)
    try:
        if args.runs:
            measure(args, results)
    except NotInstalled as problem:
        sys.exit(str(problem))
    verdicts = targets.judge(results)
    if not verdicts:
        sys.exit(
            "nothing was measured: give --runs, or --results with earlier ones, and a job that has those workloads"
        )
    print(report.markdown(results, verdicts))
    if args.chart and "json" in results.contests:
        args.chart.write_text(chart.svg(results.contests["json"]))
    return int(not all(verdict.is_met for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
