"""A pipe into a real OpenSearch that is busy, restarted or reached late, and a pipe that is killed."""

import json
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path

import pytest
from scene import Scene
from search_pipe import CHECKPOINT, Answer, Forward, SearchPipe, SearchProxy, actions
from search_servers import SearchServer
from servers import free_port

from cli import wait_until
from service import Service

pytestmark = pytest.mark.flavors("mysql-8.4")
# The server forgets each deletion at once, as it would after a long outage.
FORGETFUL = """index_settings = '{"gc_deletes": "0s"}'\n"""


@pytest.fixture
def pipe(search_server: Callable[[str], SearchServer], scene: Scene, service: Service) -> SearchPipe:
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT, note VARCHAR(200))")
    return SearchPipe(scene, service, search_server("opensearch-3"))


@pytest.fixture
def proxy(pipe: SearchPipe) -> Iterator[SearchProxy]:
    with SearchProxy(pipe.server) as running:
        yield running


def insert(first: int, count: int) -> str:
    return "INSERT INTO t VALUES " + ",".join(f"({row}, 0, '')" for row in range(first, first + count))


def test_a_busy_server_gets_again_only_what_it_turned_away(pipe: SearchPipe, proxy: SearchProxy) -> None:
    pipe.start(sink=f"opensearch://127.0.0.1:{free_port()},{proxy.url.split('//')[1]}")
    pipe.settle()
    taken: list[bytes] = []

    def take_a_third(body: bytes, forward: Forward) -> Answer:
        all_sent = actions(body)
        done = iter(json.loads(forward(b"".join(line for action in all_sent[::3] for line in action))[1])["items"])
        taken.extend(action[0] for action in all_sent[::3])
        busy = [{"index": {"status": status, "error": {"type": "busy"}}} for status in (429, 503)]
        items = [busy[i % 3 - 1] if i % 3 else next(done) for i in range(len(all_sent))]
        return 200, json.dumps({"items": items}).encode()

    proxy.on_bulk = take_a_third
    assert pipe.after(insert(0, 200)) == pipe.rows()
    assert len(taken) == len(set(taken)) == 201

    for answer, words in [
        ((429, b"{}"), "HTTP 429"),
        ((502, b"<html>"), "HTTP 502"),
        ((200, b'{"items": []}'), "the answer is not that of"),
        ((400, b'{"error": {"type": "odd", "reason": "private"}}'), "HTTP 400, odd"),
    ]:
        proxy.on_bulk = lambda *_, answer=answer: answer
        pipe.sql("UPDATE t SET n = n + 1")
        pipe.service.wait_until(lambda words=words: words in pipe.service.log, words)
        proxy.on_bulk = lambda body, forward: forward(body)
        assert pipe.after() == pipe.rows()
    assert "private" not in pipe.service.log


def test_a_blocked_index_makes_no_dead_letters(pipe: SearchPipe) -> None:
    pipe.start('dead_letter = "dead.jsonl"')
    pipe.settle(insert(0, 2))
    for block, lift, words in [
        (("PUT", "_block/write"), ("PUT", "_settings", {"blocks.write": False}), "cluster_block_exception"),
        (("POST", "_close"), ("POST", "_open"), "index_closed_exception"),
    ]:
        pipe.server.call(block[0], f"/{pipe.index}/{block[1]}")
        pipe.sql("UPDATE t SET n = n + 1")
        pipe.service.wait_for_problem("search", "retrying", words)
        pipe.server.call(lift[0], f"/{pipe.index}/{lift[1]}", *lift[2:])
        assert pipe.after() == pipe.rows()
    assert not (pipe.service.home / "dead.jsonl").exists()


def test_a_replay_in_other_batches_takes_no_row_back(pipe: SearchPipe, proxy: SearchProxy) -> None:
    pipe.start(FORGETFUL, proxy.url)
    pipe.settle(insert(1, 2))
    swallowed = proxy.swallow(b'"n":3', delivers=True)
    updates = ["UPDATE t SET n = n + 1"] * 3
    pipe.sql("BEGIN", insert(3, 1), *updates, "DELETE FROM t WHERE id > 1", "COMMIT")
    swallowed()
    pipe.service.kill()
    seen = [pipe.server.documents(pipe.index)]

    def look_after_each(body: bytes, forward: Forward) -> Answer:
        answer = forward(body)
        seen.append(pipe.server.documents(pipe.index))
        return answer

    proxy.on_bulk = look_after_each
    pipe.start(FORGETFUL + "batch_changes = 1", proxy.url)
    pipe.settle()
    assert len(seen) > 12 and all(documents == pipe.rows() for documents in seen)


@pytest.mark.parametrize("statement", ["UPDATE t SET n = 1", "DELETE FROM t", "TRUNCATE t"])
def test_a_dead_process_s_late_request_changes_nothing(pipe: SearchPipe, proxy: SearchProxy, statement: str) -> None:
    pipe.start(sink=proxy.url)
    pipe.settle(insert(1, 4))
    swallowed = proxy.swallow(pipe.index.encode(), delivers=False)
    pipe.sql(statement)
    late = swallowed()
    pipe.service.kill()
    pipe.start(sink=proxy.url)
    assert pipe.after() == pipe.rows()
    pipe.settle("REPLACE INTO t VALUES (1, 2, ''), (2, 2, '')", "DELETE FROM t WHERE id = 2")
    status, answer = pipe.server.exchange("POST", "/_bulk", late)
    assert status == 200 and answer.count(b'"status":409') == 2
    assert pipe.server.documents(pipe.index) == pipe.rows()


def test_a_rewind_and_a_snapshot_end_with_the_newest_rows(pipe: SearchPipe) -> None:
    pipe.start()
    pipe.settle(insert(1, 3), "UPDATE t SET n = 1", "TRUNCATE t", insert(2, 3), "UPDATE t SET id = 9 WHERE id = 2")
    pipe.server.call("DELETE", f"/{pipe.index}/_doc/3")
    pipe.service.command("pipe", "rewind", "search", "--to", pipe.scene.row_transactions()[0].pos)
    assert pipe.after() == pipe.rows()
    pipe.sql("SET sql_log_bin = 0", "UPDATE t SET n = 5", "DELETE FROM t WHERE id = 9")
    pipe.service.command("pipe", "snapshot", "search", "--clear")
    assert pipe.after() == pipe.rows()
    assert "another writer" not in pipe.service.log


def test_a_second_service_with_the_same_pipe_stops_one(pipe: SearchPipe, rowtap: Path, tmp_path: Path) -> None:
    pipe.start()
    pipe.settle(insert(1, 2))
    first, second = pipe.service, Service(rowtap, tmp_path / "second")
    try:
        second.configure(pipe.scene.url, pipe.section()).start()
        wait_until(lambda: "stopped" in [each.pipe("search")["state"] for each in (first, second)], "one to stop")
        loser, pipe.service = (first, second) if first.pipe("search")["state"] == "stopped" else (second, first)
        assert "taken over" in loser.pipe("search")["problem"]
        assert pipe.after("UPDATE t SET n = 1") == pipe.rows()
    finally:
        second.kill()


class Load:
    """Writes `t`, whose row 0 counts the transactions, and now and then truncates `brief`."""

    def __init__(self, pipe: SearchPipe, seed: int, truncates: bool) -> None:
        self.pipe = pipe
        self.chance = random.Random(seed)
        self.truncates = truncates
        self.commits = 0
        self.counts_seen = [0]
        self._stop = threading.Event()
        pipe.sql(insert(0, 1500), "CREATE TABLE brief LIKE t")

    def _statement(self) -> str:
        row, other = self.chance.randrange(1, 2000), self.chance.randrange(1, 2000)
        note = self.chance.randbytes(20).hex()
        return self.chance.choice(
            [
                f"REPLACE INTO t VALUES ({row}, 0, '{note}'), ({other}, 1, '')",
                f"UPDATE t SET n = n + 1, note = '{note}' WHERE id BETWEEN {row} AND {row + 30}",
                f"UPDATE IGNORE t SET id = {other} WHERE id = {row}",
                f"DELETE FROM t WHERE id = {row}",
                f"REPLACE INTO brief VALUES ({row}, 0, '{note}')",
            ]
        )

    def _write(self) -> None:
        with self.pipe.scene.server.connect(database=self.pipe.db) as root, root.cursor() as sql:
            while not self._stop.wait(0.01):
                if self.commits > self.counts_seen[-1] + 200:  # or a slow machine would never catch up
                    continue
                statements = [self._statement() for _ in range(self.chance.randint(1, 4))]
                end = "ROLLBACK" if self.chance.random() < 0.1 else "COMMIT"
                for statement in ["BEGIN", "UPDATE t SET n = n + 1 WHERE id = 0", *statements, end]:
                    sql.execute(statement)
                self.commits += end == "COMMIT"
                if self.truncates and self.chance.random() < 0.005:
                    sql.execute("TRUNCATE brief")

    def _watch(self) -> None:
        while not self._stop.wait(0.02):
            with suppress(OSError, HTTPException, AssertionError):  # while the server restarts
                if counter := self.pipe.server.document(self.pipe.index, 0):
                    self.counts_seen.append(counter["n"])

    @contextmanager
    def running(self) -> Iterator[None]:
        threads = [threading.Thread(target=work, daemon=True) for work in (self._write, self._watch)]
        for thread in threads:
            thread.start()
        try:
            yield
            assert all(thread.is_alive() for thread in threads)
        finally:
            self._stop.set()
            for thread in threads:
                thread.join()

    def wait_for_delivery(self) -> None:
        earlier = self.counts_seen[-1]
        self.pipe.service.wait_until(lambda: self.counts_seen[-1] > earlier, "more changes")

    def check(self) -> None:
        assert self.pipe.after() == self.pipe.rows()
        assert self.pipe.server.documents(f"{self.pipe.db}.brief") == self.pipe.rows("brief")


def test_kills_and_a_restart_under_load_leave_the_index_equal(pipe: SearchPipe, full: bool) -> None:
    seed = int(os.environ.get("ROWTAP_SEED", "1"))
    chance, load = random.Random(seed), Load(pipe, seed, truncates=True)
    pipe.start("snapshot = true\nsnapshot_chunk_rows = 100\nsnapshot_rate = 1500")
    kills, kills_in_a_batch = 60 if full else 8, 0
    with load.running():
        for kill in range(kills):
            load.wait_for_delivery()
            if kill % 30 == 5:
                pipe.server.kill()
                pipe.server.start()
                load.wait_for_delivery()
            if kill % 30 == 20:
                pipe.service.command("pipe", "snapshot", "search")
            time.sleep(chance.random() * 0.3)  # so that it falls on any step
            pipe.service.kill()
            stored = pipe.server.call("GET", CHECKPOINT)["_source"]
            kills_in_a_batch += stored["ceiling"] > stored["confirmed"]
            pipe.service.launch()
    pipe.service.wait_for_start()
    load.check()
    assert load.counts_seen == sorted(load.counts_seen)
    assert "another writer has given" not in pipe.service.log
    print(f"{kills} kills, {kills_in_a_batch} of them inside a batch; {load.commits} transactions")


def test_a_repair_under_load_overwrites_nothing_newer(pipe: SearchPipe) -> None:
    load = Load(pipe, 1, truncates=False)
    pipe.start()  # It has none of the rows.
    with load.running():
        load.wait_for_delivery()
        assert any(line.startswith("missing") for line in pipe.verify("--repair"))
        assert pipe.verify()[-1].endswith("0 missing, 0 stale, 0 extra")
    load.check()
    assert load.counts_seen == sorted(load.counts_seen)
