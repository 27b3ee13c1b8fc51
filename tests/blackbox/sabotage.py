#!/usr/bin/python3
"""Shows that the fault campaign can fail: builds rowtap with one safeguard broken at a time, and runs it.

It needs a finished release build, which it leaves as it is. The exit status is 1 if the checker misses a break.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]


@dataclass
class Break:
    edits: list[tuple[str, str, str]]  # a file in src/, its text, and what takes the place of that
    faults: str
    findings: list[str]  # each is a pattern for a line of the verdict


BREAKS = {
    "redis-fencing": Break(
        [
            ("sink/redis/checkpoint.cc", "if held[1] ~= A[1] or held[2] ~= A[2] then", "if false then"),
            ("sink/redis/single_store.cc", '{"WATCH", key_}', '{"PING"}'),
        ],
        "late-redis",
        ["Redis stream .*: repeated"],
    ),
    "sink-checkpoint": Break(
        [("pipe/pipe_run.cc", "stored && keeps_checkpoint && !record.overrides_sink", "false")],
        "kill",
        ["Redis stream .*: repeated", "Kafka .*: repeated"],
    ),
    "late-canal-checkpoint": Break(
        [("pipe/pipe_keeper.cc", "if (!sink_keeps_checkpoint || has_new_schema", "if (has_new_schema")],
        "kill",
        ["Canal .*: repeated after its ack was stored"],
    ),
    "early-canal-checkpoint": Break(
        [
            (
                "canal/subscriber.cc",
                "return batch_frame(self_->ledger_",
                "confirm(batch); return batch_frame(self_->ledger_",
            )
        ],
        "late-canal",
        ["Canal .*: lost"],
    ),
}


def build_broken(build: Path, edits: list[tuple[str, str, str]], home: Path) -> Path:
    """The edited files are linked first, so that the libraries' own are not taken."""
    commands = {entry["file"]: entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())}
    objects = []
    for name, old, new in edits:
        original, edited = ROOT / "src" / name, home / Path(name).name
        assert original.read_text().count(old) == 1, f"{name} has changed; mend its break"
        edited.write_text(original.read_text().replace(old, new))
        objects.append(f"{edited}.o")
        words = shlex.split(commands[str(original)])
        subprocess.run([*words[: words.index("-o")], "-w", "-o", objects[-1], "-c", edited], cwd=build, check=True)
    steps = subprocess.check_output(["ninja", "-t", "commands", "rowtap_program"], cwd=build, text=True)
    program = home / "rowtap"
    link = steps.splitlines()[-1].replace(" -o rowtap ", f" {shlex.join(objects)} -o {shlex.quote(str(program))} ")
    assert str(program) in link, "the command that links has another form"
    subprocess.run(link, shell=True, cwd=build, check=True)
    return program


def is_caught(name: str, build: Path) -> bool:
    broken = BREAKS[name]
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, Path(__file__).with_name("campaign.py"), "--seed", "1", "--faults", "8"]
        command += ["--only", broken.faults, "--rowtap", build_broken(build, broken.edits, Path(home))]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
    found = [re.search(f"{pattern}.*", output) for pattern in broken.findings]
    if not all(found):
        print(f"{name}: MISSED\n{output}", flush=True)
        return False
    print(f"{name}: caught", *(f"  {line[0][:110]}" for line in found), sep="\n", flush=True)
    shutil.rmtree(re.search("the logs are in (.*)", output)[1])
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "release")
    parser.add_argument("--only", action="append", choices=BREAKS)
    arguments = parser.parse_args()
    missed = [name for name in arguments.only or BREAKS if not is_caught(name, arguments.build)]
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
