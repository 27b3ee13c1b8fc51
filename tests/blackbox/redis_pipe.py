"""A pipe named `cache` from a test's database into Redis, and a way to hold its commands back."""

import json
import socket
import threading
from contextlib import suppress
from typing import Any

from redis_servers import Cluster, Redis
from scene import Scene
from servers import free_port

from cli import wait_until
from service import Service

CHECKPOINT = "rowtap:checkpoint:cache"


class RedisPipe:
    def __init__(self, scene: Scene, service: Service, target: Redis | Cluster) -> None:
        self.service = service
        self.target = target
        self.db = scene.db
        self.sql = scene.sql
        self.select = scene.select
        self.scene = scene
        self._marks = 0
        scene.sql("CREATE TABLE mark (id INT PRIMARY KEY)")

    def configure(self, *rules: dict[str, Any], sink: str = "", more: str = "") -> Service:
        """A rule's `table` lies in the test's database, and is `t` unless given."""
        text = f'[pipe.cache]\ninclude = ["{self.db}.*"]\nsink = "{sink or self.target.url}"\n{more}\n'
        for rule in rules:
            settings = rule | {"table": f"{self.db}.{rule.get('table', 't')}"}
            text += "[[pipe.cache.rule]]\n" + "".join(f"{key} = {json.dumps(settings[key])}\n" for key in settings)
        return self.service.configure(self.scene.url, text)

    def start(self, *rules: dict[str, Any], sink: str = "", more: str = "") -> None:
        self.configure(*rules, sink=sink, more=more).start()

    def contents(self) -> dict[str, Any]:
        return {key: value for key, value in self.target.contents().items() if ":mark:" not in key}

    def after(self, *statements: str) -> dict[str, Any]:
        """What Redis holds once these statements, and all before them, have arrived."""
        self._marks += 1
        self.sql(*statements, f"INSERT INTO mark VALUES ({self._marks})")
        self.service.wait_until(lambda: self.target.has(f"{self.db}:mark:{self._marks}"), "the changes to reach Redis")
        if isinstance(self.target, Cluster):  # where one node may be ahead of another
            self.service.wait_until(lambda: self.service.pipe("cache")["lag_bytes"] == 0, "the other nodes")
        return self.contents()

    def wait_for_problem(self, state: str, words: str) -> str:
        return self.service.wait_for_problem("cache", state, words)


def row_ids(entries: list[str]) -> list[int]:
    """Of the row events in a list."""
    events = [json.loads(entry) for entry in entries]
    return [(event.get("after") or event["before"])["id"] for event in events if "pk" in event]


class Gate:
    """A proxy that can hold one connection's commands back, and deliver them even after their sender has died."""

    def __init__(self, redis: Redis) -> None:
        self._target = ("127.0.0.1", redis.port)
        self._listener = socket.create_server(("127.0.0.1", free_port()))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        self._words: list[bytes] = []
        self._holding, self._open, self._answered = threading.Event(), threading.Event(), threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def hold_at(self, *words: bytes) -> None:
        """From the piece with the last of these words on, once the others have passed in their order."""
        self._words = list(words)

    def wait_until_holding(self) -> None:
        wait_until(self._holding.is_set, "the command to be held")

    def release(self) -> None:
        """Returns when Redis has answered what was held."""
        self._open.set()
        wait_until(self._answered.is_set, "the answer to what was held")

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        was_held = threading.Event()
        with client, socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = threading.Thread(target=self._copy_replies, args=[server, client, was_held], daemon=True)
            replies.start()
            with suppress(OSError):
                while data := client.recv(1 << 20):
                    if self._is_to_be_held(data):
                        self._holding.set()
                        self._open.wait()
                        was_held.set()
                    server.sendall(data)
            with suppress(OSError):
                server.shutdown(socket.SHUT_WR)
            replies.join()

    def _is_to_be_held(self, data: bytes) -> bool:
        was_armed = bool(self._words)
        while self._words and self._words[0] in data:
            self._words.pop(0)
        return was_armed and not self._words

    def _copy_replies(self, server: socket.socket, client: socket.socket, was_held: threading.Event) -> None:
        with suppress(OSError):
            while data := server.recv(1 << 20):
                if was_held.is_set():
                    self._answered.set()
                with suppress(OSError):
                    client.sendall(data)

    def __enter__(self) -> "Gate":
        return self

    def __exit__(self, *_: object) -> None:
        self._open.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
