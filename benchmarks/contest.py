"""Runs programs on the same work in turn, checks what they deliver, and takes their time and memory.

A peer is a Resident: it is started once, with the path of its task as JSON, so that it can warm up. For each line of
its input, which names a file to write to or a Redis port, it does the task and prints three lines: `begun`; the number
of changes, and for a job without output the sum of their ids; and `idle`. The clocks run from the first to the second.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from harness import DIE_WITH_PARENT, Command, NotInstalled, process_peak_mib, scratch_folder

WARM_UP_SECONDS = 3
MOST_WARM_UPS = 10
# A quick program does the work again and again for this long in each run, so that it meets as much of the machine's
# unrest as a slow one.
SHORTEST_RUN_SECONDS = 1
# By the seconds that a pass takes at least: the most timed runs that a program gets.
FEWER_RUNS = {10: 3, 60: 1}


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    # What a Resident said of its changes.
    report: list[int] = field(default_factory=list)


@dataclass
class Contest:
    # By program: how many changes a run delivers, and the runs. One that is not installed has none.
    changes: dict[str, int]
    samples: dict[str, list[Sample]]

    def median(self, name: str, cost: str) -> float:
        return float(statistics.median(getattr(sample, cost) for sample in self.samples[name]))


class Runner(Protocol):
    def run(self, target: str) -> Sample: ...


def cpu_seconds(pid: int) -> float:
    """Of all of a process's threads, exactly: this is the clock that clock_getcpuclockid() names."""
    return time.clock_gettime(~pid << 3 | 2)


@dataclass
class OneShot:
    """A command that writes to its standard output. Its start-up counts."""

    command: Command
    stdin: str | Path = os.devnull

    def run(self, target: str) -> Sample:
        # A child of this process would count the interpreter's pages in its peak; a child of `time` does not.
        with open(self.stdin) as source, open(target, "w") as output, tempfile.TemporaryFile("w+") as errors:
            start = time.monotonic()
            timed: Command = ["/usr/bin/time", "--format=%M", *self.command]
            process = subprocess.Popen(timed, stdin=source, stdout=output, stderr=errors)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            seconds = time.monotonic() - start
            errors.seek(0)
            said = errors.read()
        if process.returncode:
            sys.exit(f"{Path(self.command[0]).name} failed:\n{said[-2000:]}")
        return Sample(seconds, usage.ru_utime + usage.ru_stime, int(said.split()[-1]) / 1024)


class Resident:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def _line(self) -> str:
        assert self._process.stdout
        return self._process.stdout.readline() or sys.exit(f"{self._process.args!r} has ended")

    def begin(self, target: str) -> None:
        Path(f"/proc/{self._process.pid}/clear_refs").write_text("5")  # Resets the peak.
        print(target, file=self._process.stdin, flush=True)

    def finish(self) -> Sample:
        pid = self._process.pid
        self._line()
        start, cpu_start = time.monotonic(), cpu_seconds(pid)
        report = [int(word) for word in self._line().split()]
        sample = Sample(time.monotonic() - start, cpu_seconds(pid) - cpu_start, process_peak_mib(pid), report)
        self._line()
        return sample

    def run(self, target: str) -> Sample:
        self.begin(target)
        return self.finish()


@contextmanager
def resident(command: Command, task: dict[str, Any] | None = None) -> Iterator[Resident]:
    with tempfile.NamedTemporaryFile("w") as task_file:
        json.dump(task, task_file)
        task_file.flush()
        whole: Command = [*DIE_WITH_PARENT, *command, *([task_file.name] if task else [])]
        with subprocess.Popen(whole, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield Resident(process)
            finally:
                process.kill()


def start_peer(stack: ExitStack, install: Callable[[], list[str]], task: dict[str, Any]) -> Resident | None:
    """None for a peer that can't be installed."""
    try:
        return stack.enter_context(resident(install(), task))
    except NotInstalled as problem:
        print(f"{install.__name__} is not measured: {problem}", file=sys.stderr)
        return None


def tally_lines(path: Path) -> list[int]:
    """The changes in lines of JSON, and the sum of their ids."""
    search = re.compile(rb'"id":(\d+)').search
    with path.open("rb") as lines:
        ids = [int(found[1]) for line in lines if (found := search(line))]
    return [len(ids), sum(ids)]


@dataclass
class Entrant:
    name: str
    # None if it could not be installed.
    runner: Runner | None
    # Reads the output of a run as `expected` is given. Without it, the report is compared.
    tally: Callable[[Path], list[int]] | None = None
    # For a program that only shows a limit, and whose output is not checked.
    is_limit: bool = False
    # If its work is not that of the others.
    expected: list[int] | None = None


def _refuse(entrant: Entrant, delivered: list[int], expected: list[int]) -> None:
    sys.exit(f"{entrant.name} delivered the count and sum {delivered}, where {expected} are due")


def _check_and_warm_up(entrant: Entrant, runner: Runner, expected: list[int]) -> float:
    """Gives the seconds of the last pass."""
    with scratch_folder() as folder:
        output = Path(folder, "output")
        samples = [runner.run(str(output))]
        delivered = entrant.tally(output) if entrant.tally else samples[0].report
    if not entrant.is_limit and delivered != expected:
        _refuse(entrant, delivered, expected)
    while sum(sample.seconds for sample in samples) < WARM_UP_SECONDS and len(samples) < MOST_WARM_UPS:
        samples.append(runner.run(os.devnull))
    return samples[-1].seconds


def _timed_run(entrant: Entrant, runner: Runner, expected: list[int]) -> Sample:
    passes: list[Sample] = []
    while sum(each.seconds for each in passes) < SHORTEST_RUN_SECONDS:
        passes.append(sample := runner.run(os.devnull))
        if sample.report != expected[: len(sample.report)]:
            _refuse(entrant, sample.report, expected)
    costs = zip(*((each.seconds, each.cpu_seconds, each.peak_mib) for each in passes))
    seconds, cpu, peak = map(statistics.fmean, costs)
    return Sample(seconds, cpu, peak)


def hold(entrants: list[Entrant], expected: list[int], runs: int) -> Contest:
    """`expected` is a count and a sum, as of ids."""
    due = {entrant.name: entrant.expected or expected for entrant in entrants}
    present = [(entrant, entrant.runner) for entrant in entrants if entrant.runner]
    seconds = {entrant.name: _check_and_warm_up(entrant, runner, due[entrant.name]) for entrant, runner in present}
    contest = Contest({name: totals[0] for name, totals in due.items()}, {name: [] for name in due})
    for number in range(runs):
        for entrant, runner in present:
            if all(number < most for least, most in FEWER_RUNS.items() if seconds[entrant.name] >= least):
                contest.samples[entrant.name].append(_timed_run(entrant, runner, due[entrant.name]))
    return contest
