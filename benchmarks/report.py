"""The comparison's results as Markdown."""

import statistics
from collections.abc import Iterable, Iterator

import workload
from contest import Contest
from results import Results
from targets import Verdict

HEADINGS = {
    "decode": "Decoding",
    "json": "File to JSON",
    "live": "Live to JSON",
    "redis": "Live to Redis",
    "snapshot": "Snapshot",
    "pipes": "Pipes to files",
    "growth": "Growth",
}
NOT_MEASURED = "not measured"
LEGEND = """Each cell has thousands of changes per second, thousands per CPU-second, and the peak memory in MiB:
medians, with half of the distance between the lowest and the highest run."""


def rounded(number: float) -> str:
    """To three digits."""
    return f"{float(f'{number:.3g}'):,.0f}" if number >= 99.95 else f"{number:#.3g}"


def _with_spread(figures: list[float]) -> str:
    median = statistics.median(figures)
    if len(figures) == 1:
        return rounded(median)
    return f"{rounded(median)} ±{(max(figures) - min(figures)) / 2 / median:.0%}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _cell(contest: Contest, name: str) -> str:
    runs, thousands = contest.samples[name], contest.changes[name] / 1000
    if not runs:
        return NOT_MEASURED
    figures = [(thousands / run.seconds, thousands / run.cpu_seconds, run.peak_mib) for run in runs]
    return ", ".join(_with_spread(list(column)) for column in zip(*figures))


def _job_table(heading: str, contests: dict[str, Contest]) -> str:
    names = [name for name in workload.CHANGES if name in contests]
    rows = ([who, *(_cell(contests[name], who) for name in names)] for who in contests[names[0]].samples)
    return _table([heading, *(f"`{name}`" for name in names)], rows)


def _goal(verdicts: list[Verdict]) -> str:
    by_goal: dict[float, list[str]] = {}
    for verdict in verdicts:
        if verdict.goal is not None:
            by_goal.setdefault(verdict.goal, []).append(f"`{verdict.workload}`")
    sign = "≤" if verdicts[0].is_ceiling else "≥"
    return "; ".join(
        f"{sign} {goal:g}" + ("" if len(names) == len(verdicts) else f" on {', '.join(names)}")
        for goal, names in by_goal.items()
    )


def _outcome(verdict: Verdict) -> str:
    if verdict.ratio is None:
        return NOT_MEASURED
    return f"{verdict.ratio:.2f}" if verdict.is_met else f"**{verdict.ratio:.2f}, missed**"


def _target_table(verdicts: list[Verdict], names: list[str], columns: list[str]) -> Iterator[str]:
    rows = []
    for title in dict.fromkeys(verdict.title for verdict in verdicts if verdict.workload in names):
        row = {verdict.workload: verdict for verdict in verdicts if verdict.title == title}
        rows.append([title, _goal([*row.values()]), *(_outcome(row[name]) if name in row else "" for name in names)])
    if rows:
        yield _table(["Measure", "Target", *columns], rows)


def _latency_table(runs: dict[str, list[list[float]]]) -> str:
    rows = (
        [who, *([_with_spread(list(column)) for column in zip(*figures)] or [NOT_MEASURED] * 2)]
        for who, figures in runs.items()
    )
    return _table(["Latency", "p50, ms", "p99, ms"], rows)


def markdown(results: Results, verdicts: list[Verdict]) -> str:
    names = [name for name in workload.CHANGES if any(verdict.workload == name for verdict in verdicts)]
    blocks = [f"Measured on {results.machine}, at scale {results.scale:g}.", LEGEND]
    blocks += [
        _job_table(heading, results.contests[job]) for job, heading in HEADINGS.items() if job in results.contests
    ]
    blocks += [_latency_table(results.latency)] if results.latency else []
    blocks += _target_table(verdicts, names, [f"`{name}`" for name in names])
    blocks += _target_table(verdicts, [""], ["Result"])
    return "\n\n".join(blocks)
