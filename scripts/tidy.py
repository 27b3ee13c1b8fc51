"""Runs clang-tidy on source files, except those whose inputs have passed before.

A file's inputs are clang-tidy's version and settings, the compile command, and the text of all that it includes.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@functools.cache
def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def compile_commands(build: Path) -> dict[Path, list[str]]:
    """Each file's compiler and flags, without its input and output."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        commands[Path(entry["file"]).resolve()] = words[: words.index("-o")]
    return commands


def inputs_digest(source: Path, command: list[str], version: str) -> str | None:
    """None if the file can't even be preprocessed."""
    rule = subprocess.run([*command, "-M", source], capture_output=True, text=True)
    if rule.returncode:
        return None
    included = [Path(name) for name in shlex.split(rule.stdout.replace("\\\n", " "))[1:]]
    settings = [path for folder in source.parents if (path := folder / ".clang-tidy").exists()]
    parts = [version, *command, *(f"{path} {file_digest(path)}" for path in [*settings, *included])]
    # Without the checkout's own path, a clone in another place shares the results.
    return hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def tidy(source: Path, command: list[str], passed: Path, version: str) -> str:
    digest = inputs_digest(source, command, version)
    if digest and (passed / digest).exists():
        return "unchanged"
    run = subprocess.run(["clang-tidy", "--quiet", source, "--", *command[1:]], capture_output=True, text=True)
    if run.returncode:
        print(run.stdout or run.stderr, end="", flush=True)
        return "with findings"
    if digest:
        (passed / digest).touch()
    return "clean"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("passed", type=Path, help="the folder that remembers what has passed")
    parser.add_argument("sources", nargs="+", type=lambda name: Path(name).resolve())
    args = parser.parse_args()
    args.passed.mkdir(parents=True, exist_ok=True)
    commands = compile_commands(args.build)
    # For files outside that build, such as the fuzz targets: a unit test sees every header.
    fallback = next(command for path, command in commands.items() if path.is_relative_to(ROOT / "tests" / "unit"))
    # The rest of this output names the CPU.
    version = subprocess.check_output(["clang-tidy", "--version"], text=True).partition("Host CPU")[0]

    def check(source: Path) -> str:
        return tidy(source, commands.get(source, fallback), args.passed, version)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(check, args.sources))
    print("clang-tidy:", ", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in sorted(set(outcomes))))
    return int("with findings" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
