"""What a release has stored opens whole, here without the server that it came from."""

import json
import tarfile
from pathlib import Path

import pytest
from redis_pipe import CHECKPOINT
from servers import free_port
from stored_state import PIPES, pipes

from cli import afters
from service import read_lines

ARCHIVES = Path(__file__).parents[1] / "data" / "state"


@pytest.mark.parametrize("name", ["1-mysql-8.4", "1-mariadb"])
def test_a_stored_data_directory_and_checkpoint_open(service, redis, name):
    with tarfile.open(ARCHIVES / f"{name}.tar.xz") as tar:
        tar.extractall(service.home)
    facts = json.loads((service.home / "facts.json").read_text())
    redis.client.hset(CHECKPOINT, mapping=facts["redis"])
    nowhere = f"mysql://nobody@127.0.0.1:{free_port()}"

    # Only the schema history can tell that the column was renamed.
    assert "word" in service.configure(nowhere, pipes(redis, "log:{word}")).refusal()
    [source] = json.loads(service.command("status", "--json"))["sources"]
    assert (source["position"]["file"], source["position"]["offset"]) == (facts["file"], facts["offset"])

    service.configure(nowhere, pipes(redis)).start()
    for pipe in PIPES:
        assert service.pipe(pipe)["state"] == "paused"
        service.command("pipe", "resume", pipe)
        service.wait_until(lambda pipe=pipe: service.pipe(pipe)["lag_bytes"] == 0, f"the backlog of {pipe}")
    assert afters(read_lines(service.stdout)) == facts["rows"]
    assert afters(read_lines(service.home / "file.jsonl")) == facts["rows"]
    assert afters([json.loads(entry) for entry in redis.client.lrange("log", 0, -1)]) == facts["rows"]
