"""All that the comparison has measured, and its file."""

import json
import os
import platform
import re
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

from contest import Contest, Sample

FORMAT_VERSION = 1


def _this_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    return f"{cores}, {memory:.0f} GiB, {platform.freedesktop_os_release()['PRETTY_NAME']}"


@dataclass
class Results:
    machine: str = field(default_factory=_this_machine)
    scale: float = 1
    # By job and workload.
    contests: dict[str, dict[str, Contest]] = field(default_factory=dict)
    # By program: for each run, the median and the 99th percentile in milliseconds.
    latency: dict[str, list[list[float]]] = field(default_factory=dict)

    def require_like(self, scale: float) -> None:
        """Ends the program if new runs would stand beside runs of another kind."""
        if (self.contests or self.latency) and (self.machine, self.scale) != (_this_machine(), scale):
            sys.exit(f"those results are from {self.machine} at scale {self.scale:g}; name another file")
        self.scale = scale

    def save(self, path: Path | None) -> None:
        if path:
            path.write_text(json.dumps({"version": FORMAT_VERSION} | asdict(self)))

    @staticmethod
    def load(path: Path | None) -> "Results":
        if not path or not path.exists():
            return Results()
        try:
            stored = json.loads(path.read_text())
            if stored["version"] != FORMAT_VERSION:
                raise ValueError(f"its version is {stored['version']}")
            results = Results(stored["machine"], stored["scale"], latency=stored["latency"])
            for job, contests in stored["contests"].items():
                for name, contest in contests.items():
                    samples = {who: [Sample(**run) for run in runs] for who, runs in contest["samples"].items()}
                    results.contests.setdefault(job, {})[name] = Contest(contest["changes"], samples)
        except (ValueError, KeyError, TypeError) as problem:
            sys.exit(f"{path} holds no results of this benchmark ({problem}); name another file")
        return results
