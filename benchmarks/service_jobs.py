"""The jobs that run rowtap as a service, from its start on an empty data directory to the last change."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import peer_tools
from contest import Contest, Entrant, OneShot, Runner, Sample, cpu_seconds, hold, start_peer, tally_lines
from harness import Redis, Service, process_peak_mib, scratch_folder
from redis_sink import encoded
from stage import END_MARK, Stage, output_lines

PIPE_MODE = "redis-cli --pipe"
PATIENCE_SECONDS = 600


def _serve(stage: Stage, home: Path, pipes: str, is_done: Callable[[], bool]) -> Sample:
    service = Service(stage.rowtap, home).configure(stage.url, pipes, f'from = "{stage.first}:4"')
    start = time.monotonic()
    service.launch()
    assert service.process
    try:
        while not is_done():
            if service.process.poll() is not None or time.monotonic() > start + PATIENCE_SECONDS:
                sys.exit(f"the service did not deliver all:\n{service.log[-2000:]}")
            time.sleep(0.002)
        pid = service.process.pid
        return Sample(time.monotonic() - start, cpu_seconds(pid), process_peak_mib(pid))
    finally:
        service.kill()


@dataclass
class _IntoRedis:
    """Has a writer fill an empty Redis. It reports the rows, and in a run with an output the sum of a column too."""

    stage: Stage
    redis: Redis
    write: Callable[[], Sample]

    def run(self, target: str) -> Sample:
        client = self.redis.raw
        client.flushall()
        sample = self.write()
        client.delete(f"{END_MARK}:{END_MARK}:1", "rowtap:checkpoint:cache")
        sample.report = [client.dbsize()]
        if target != os.devnull:
            keys, column = client.keys(), self.stage.updated_column
            rows = (row for at in range(0, len(keys), 1000) for row in client.mget(keys[at : at + 1000]))
            sample.report.append(sum(round(100 * float(json.loads(row)[column])) for row in rows))
        return sample


def _write_commands(stage: Stage, path: Path) -> None:
    with path.open("wb") as file:
        for event in map(json.loads, output_lines(stage.decode("--op", "insert,update,delete"))):
            row = event.get("after")
            key = f"{stage.name}:{event['table']}:{(row or event['before'])['id']}"
            value = json.dumps(row, separators=(",", ":"), ensure_ascii=False)
            file.write(encoded("SET", key, value) if row else encoded("UNLINK", key))


def to_redis(stage: Stage, runs: int) -> Contest:
    with ExitStack() as stack:
        redis = stack.enter_context(Redis(durable=False))
        commands = Path(stack.enter_context(scratch_folder())) / "commands"
        _write_commands(stage, commands)
        pipe_mode = OneShot(["redis-cli", "-p", str(redis.port), "--pipe"], commands)
        peer = start_peer(stack, peer_tools.go_mysql, stage.task("redis"))

        def serve() -> Sample:
            with tempfile.TemporaryDirectory() as home:
                pipe = f'[pipe.cache]\nsink = "{redis.url}"'
                return _serve(stage, Path(home), pipe, lambda: redis.has(f"{END_MARK}:{END_MARK}:1"))

        entrants = [
            Entrant("rowtap", _IntoRedis(stage, redis, serve)),
            Entrant("go-mysql", peer and _IntoRedis(stage, redis, lambda: peer.run(str(redis.port)))),
            Entrant(PIPE_MODE, _IntoRedis(stage, redis, lambda: pipe_mode.run(os.devnull))),
        ]
        contest = hold(entrants, stage.count_and_sum(f"100 * {stage.updated_column}"), runs)
        # What is checked is the rows that remain.
        return Contest(dict.fromkeys(contest.changes, stage.changes), contest.samples)


def _ends_with_mark(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1000))
        return f'"after":{{"{END_MARK}":1}}}}\n'.encode() in file.read()


@dataclass
class _IntoFiles:
    """A pipe for each file. In a run with an output it reports what each has got, if that is the same."""

    stage: Stage
    count: int

    def run(self, target: str) -> Sample:
        with scratch_folder() as home:
            files = [Path(home, f"{number}.jsonl") for number in range(self.count)]
            pipes = "".join(f'[pipe.p{file.stem}]\nsink = "file:{file.name}"\n' for file in files)
            sample = _serve(self.stage, Path(home), pipes, lambda: all(map(_ends_with_mark, files)))
            if len({file.stat().st_size for file in files}) > 1:
                sys.exit("the pipes have written files of different sizes")
            if target != os.devnull:
                sample.report = tally_lines(files[-1])
            return sample


def ten_pipes(stage: Stage, runs: int) -> Contest:
    runners: dict[str, Runner] = {"one pipe": _IntoFiles(stage, 1), "ten pipes": _IntoFiles(stage, 10)}
    return hold([Entrant(name, runner) for name, runner in runners.items()], stage.expected, runs)
