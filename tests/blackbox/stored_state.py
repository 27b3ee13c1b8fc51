#!/usr/bin/python3
"""stored_state.py ROWTAP ARCHIVE FLAVOR: saves what a release stores, for test_stored_state.py to open ever after.

Three pipes have delivered the first row and are paused; the other rows are in the relay log alone.
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from redis_pipe import CHECKPOINT
from redis_servers import Redis
from scene import Scene
from servers import Server

from service import Service, file_sink

PIPES = ("out", "file", "cache")


def pipes(redis: Redis, key: str = "log") -> str:
    return f"""
[pipe.out]
sink = "stdout"
[pipe.file]
{file_sink("file")}
[pipe.cache]
sink = "{redis.url}"
[[pipe.cache.rule]]
type = "list"
key = "{key}"
"""


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def save(service: Service, scene: Scene, redis: Redis, archive: Path) -> None:
    scene.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, n BIGINT UNSIGNED, word VARCHAR(9) CHARSET latin1, size ENUM('s', 'm'))"
    )
    service.configure(scene.url, pipes(redis)).start()
    scene.sql("INSERT INTO t VALUES (1, 1, 'first', 's')")
    service.wait_until(lambda: all(service.pipe(name)["changes"] for name in PIPES), "the first row")
    for name in PIPES:
        service.command("pipe", "pause", name)
    scene.sql("INSERT INTO t VALUES (2, 18446744073709551615, 'café', 'm')")
    expected = scene.select("t")[1:]
    scene.server.rotate()
    scene.sql("ALTER TABLE t CHANGE word label VARCHAR(9) FIRST", "INSERT INTO t VALUES ('茶', 3, NULL, NULL)")
    expected.append(scene.select("t")[2])
    last = scene.transactions()[-1]
    service.wait_until(
        lambda: [service.source()["position"][part] for part in ("file", "offset")] == [last.file, last.end],
        "the intake",
    )
    service.stop()
    facts = {"rows": expected, "file": last.file, "offset": last.end, "redis": redis.client.hgetall(CHECKPOINT)}
    (service.home / "facts.json").write_text(json.dumps(facts))
    with tarfile.open(archive, "w:xz") as tar:
        for name in ("data", "facts.json"):
            tar.add(service.home / name, name, filter=_anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Server(sys.argv[3]) as server, Redis() as target:
        save(Service(Path(sys.argv[1]), Path(home)), Scene(server), target, Path(sys.argv[2]))
