"""What the benchmarks share: the tests' throwaway servers, and the commands that are measured."""

import hashlib
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests" / "blackbox"))

from canal_tools import JavaClient, OriginalServer
from http_receiver import Receiver
from java_tools import cached, class_path, run_installer
from kafka_server import Kafka
from redis_servers import Redis
from servers import DIE_WITH_PARENT, FLAVORS, PASSWORD, USER, NotInstalled, Server, free_port, program

from service import Service

__all__ = [
    "DIE_WITH_PARENT",
    "FLAVORS",
    "PASSWORD",
    "USER",
    "Command",
    "JavaClient",
    "Kafka",
    "NotInstalled",
    "OriginalServer",
    "Receiver",
    "Redis",
    "Server",
    "Service",
    "cached",
    "class_path",
    "count_rows",
    "free_port",
    "mysqldump",
    "output_digest",
    "peak_mib",
    "program",
    "ratio",
    "process_file",
    "process_peak_mib",
    "readers",
    "run_installer",
    "scratch_folder",
    "service_peak_mib",
]

Command = Sequence[str | Path]
RUNS = 5


def readers(rowtap: str, server: Server, first: str, end: str) -> tuple[Command, Command]:
    """`decode` and `tail` over the server's newest files, from `first` up to the empty one named `end`."""
    source = f"{server.url}?ssl-mode=disabled"
    return (
        [rowtap, "decode", *server.binlogs(first, end)],
        [rowtap, "tail", "--source", source, "--from", f"{first}:4", "--until", "end"],
    )


def mysqldump(server: Server, database: str) -> Command:
    options = server.home / "mysqldump.cnf"
    options.write_text(f"[client]\nuser={USER}\npassword={PASSWORD}\nhost=127.0.0.1\nport={server.port}\n")
    return [
        program("mysql-8.4", "mysqldump"), f"--defaults-file={options}", "--ssl-mode=DISABLED",
        "--get-server-public-key", "--single-transaction", "--set-gtid-purged=OFF", "--no-tablespaces", database,
    ]  # fmt: skip


def output_digest(command: Command) -> str:
    output = hashlib.sha256()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.stdout and (block := process.stdout.read(1 << 20)):
            output.update(block)
    if process.returncode:
        sys.exit(f"{command[0]} ended with status {process.returncode}")
    return output.hexdigest()


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    """In memory if there is room, so that no disk is still writing during the next run."""
    has_room = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 6 << 30
    return tempfile.TemporaryDirectory(dir="/dev/shm" if has_room else None)


def count_rows(command: Command) -> int:
    """Runs the command and counts the row changes that it prints."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        rows = sum(b'"after":' in line or b'"before":' in line for line in process.stdout or [])
    if process.returncode:
        sys.exit(f"{command[0]} ended with status {process.returncode}")
    return rows


def measure(command: Command) -> tuple[float, float]:
    """Wall and CPU seconds."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{Path(command[0]).name} {command[1]} failed")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime


def ratio(baseline: Command, ours: Command, clock: int) -> tuple[float, float]:
    """The median of baseline/ours over alternating runs, and our median time."""
    pairs = [(measure(baseline)[clock], measure(ours)[clock]) for _ in range(RUNS)]
    return statistics.median(a / b for a, b in pairs), statistics.median(b for _, b in pairs)


def peak_mib(command: Command, changes: int) -> float:
    # A child of this process would count the interpreter's pages in its peak; a child of `time` does not.
    with tempfile.NamedTemporaryFile("r") as report:
        rows = count_rows(["/usr/bin/time", "--format=%M", f"--output={report.name}", *command])
        if rows != changes:
            sys.exit(f"{command[1]} printed {rows} of {changes} changes")
        return int(report.read()) / 1024


def process_file(service: Service, name: str) -> str:
    assert service.process
    return Path(f"/proc/{service.process.pid}/{name}").read_text()


def process_peak_mib(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def service_peak_mib(service: Service) -> float:
    assert service.process
    return process_peak_mib(service.process.pid)
