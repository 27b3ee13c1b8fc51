"""What rowtap is to reach, as ratios of medians."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import workload
from contest import Contest
from jobs import FILE_PEERS, LIVE_PEERS, SENDING, SYNCER, TENFOLD, TWO_THREADS
from results import Results
from service_jobs import PIPE_MODE

WALL, CPU, MEMORY = "seconds", "cpu_seconds", "peak_mib"
# Gives None if a program that it needs was not measured.
Ratio = Callable[[Contest], float | None]


def _least_of(rivals: list[str], cost: str, over: str = "rowtap") -> Ratio:
    def ratio(contest: Contest) -> float | None:
        if not all(contest.samples[name] for name in [*rivals, over]):
            return None
        return min(contest.median(name, cost) for name in rivals) / contest.median(over, cost)

    return ratio


def _everywhere(goal: float) -> dict[str, float]:
    return dict.fromkeys(workload.CHANGES, goal)


@dataclass
class Target:
    job: str
    title: str
    ratio: Ratio
    # By workload. Elsewhere the ratio is only reported.
    goals: dict[str, float]
    is_ceiling: bool = False


def _growth(command: str) -> Iterator[Target]:
    for what, cost, goal in (("time", WALL, 11), ("memory", MEMORY, 1)):
        ratio = _least_of([TENFOLD.format(command)], cost, over=command)
        yield Target("growth", f"`{command}` at ten times the workload: {what}", ratio, _everywhere(goal), True)


TARGETS = [
    Target("decode", "Decoding: times the fastest peer, per CPU-second", _least_of([*FILE_PEERS], CPU), _everywhere(4)),
    Target(
        "json",
        "File to JSON: times the fastest peer, per CPU-second",
        _least_of([*FILE_PEERS, "mysqlbinlog"], CPU),
        _everywhere(7),
    ),
    Target(
        "json",
        "File to JSON: times `mysqlbinlog -v`, per CPU-second",
        _least_of(["mysqlbinlog"], CPU),
        {"bulk": 20, "mixed": 12, "oltp": 20},
    ),
    Target("json", "`--threads 2`: times one thread", _least_of(["rowtap"], WALL, over=TWO_THREADS), {"mixed": 1.6}),
    Target("live", "Live to JSON: times the fastest peer", _least_of([*LIVE_PEERS], WALL), _everywhere(4)),
    Target("live", "Live to JSON: times the bare `BinlogSyncer`", _least_of([SYNCER], WALL), {}),
    Target(
        "live",
        "Live to JSON: times receiving alone",
        _least_of([SENDING], WALL),
        {"bulk": 0.85, "oltp": 0.85},
    ),
    Target("redis", "Live to Redis: times go-mysql", _least_of(["go-mysql"], WALL), _everywhere(1)),
    Target("redis", "Live to Redis: times go-mysql, per CPU-second", _least_of(["go-mysql"], CPU), _everywhere(3)),
    Target("redis", "Live to Redis: times `redis-cli --pipe`", _least_of([PIPE_MODE], WALL), _everywhere(0.8)),
    Target("snapshot", "Snapshot: times Debezium", _least_of(["Debezium"], WALL), _everywhere(5)),
    *_growth("decode"),
    *_growth("tail"),
    *(
        Target(
            "pipes", f"Ten pipes over one: {what}", _least_of(["ten pipes"], cost, "one pipe"), _everywhere(10), True
        )
        for what, cost in (("time", WALL), ("CPU time", CPU), ("memory", MEMORY))
    ),
]


@dataclass
class Verdict:
    title: str
    # Empty for latency, which has its own load.
    workload: str
    ratio: float | None
    goal: float | None
    is_ceiling: bool = False

    @property
    def is_met(self) -> bool:
        """By the two decimals that are shown."""
        if self.goal is None or self.ratio is None:
            return self.goal is None
        return round(self.ratio, 2) <= self.goal if self.is_ceiling else round(self.ratio, 2) >= self.goal


def _judge_latency(runs: dict[str, list[list[float]]]) -> Iterator[Verdict]:
    for index, name in enumerate(("p50", "p99")):
        ratio = None
        if all(runs.values()):
            medians = {who: statistics.median(run[index] for run in figures) for who, figures in runs.items()}
            ratio = medians.pop("rowtap") / min(medians.values())
        yield Verdict(f"Latency: rowtap's {name} over the lowest peer's", "", ratio, 1, True)


def judge(results: Results) -> list[Verdict]:
    verdicts = [
        Verdict(target.title, name, target.ratio(contest), target.goals.get(name), target.is_ceiling)
        for target in TARGETS
        for name, contest in results.contests.get(target.job, {}).items()
    ]
    return [*verdicts, *(_judge_latency(results.latency) if results.latency else [])]
