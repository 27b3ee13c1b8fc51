"""A pipe named `search` from a test's database into a search server, and a proxy that disturbs it."""

import json
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from scene import Scene
from search_servers import SearchServer

from cli import PATIENCE_SECONDS, wait_until
from service import Service

CHECKPOINT = "/rowtap-checkpoints/_doc/search"


class SearchPipe:
    def __init__(self, scene: Scene, service: Service, server: SearchServer) -> None:
        self.scene = scene
        self.service = service
        self.server = server
        self.db = scene.db
        self.sql = scene.sql
        self.index = f"{scene.db}.t"
        self._marks = 0
        server.empty()
        scene.sql("CREATE TABLE mark (id INT PRIMARY KEY)")

    def section(self, keys: str = "", sink: str = "", name: str = "search", tables: str = "*") -> str:
        """`DB` in the keys stands for the test's database."""
        head = f'[pipe.{name}]\ninclude = ["{self.db}.{tables}"]\nsink = "{sink or self.server.url}"\n'
        return head + self.server.keys + keys.replace("DB", self.db) + "\n"

    def configure(self, keys: str = "", sink: str = "") -> Service:
        return self.service.configure(self.scene.url, self.section(keys, sink))

    def start(self, keys: str = "", sink: str = "") -> None:
        self.configure(keys, sink).start()

    def settle(self, *statements: str) -> None:
        """Returns once these statements, and all before them, have arrived."""
        self._marks += 1
        self.sql(*statements, f"INSERT INTO mark VALUES ({self._marks})")

        def has_arrived() -> bool:
            status = self.service.pipe("search")
            assert status["state"] != "stopped", status["problem"]
            is_done = status.get("lag_bytes") == 0 and not (status.get("snapshot") or {}).get("is_active")
            return is_done and self.server.document(f"{self.db}.mark", self._marks) is not None

        self.service.wait_until(has_arrived, "the changes to reach the index")

    def after(self, *statements: str, index: str = "") -> dict[str, Any]:
        self.settle(*statements)
        return self.server.documents(index or self.index)

    def rows(self, table: str = "t", prefix: str = "") -> dict[str, Any]:
        """The documents that a table of plain columns with the key `id` should have."""
        return {f"{prefix}{row['id']}": row for row in self.scene.select(table)}

    def stops(self, words: str, *statements: str) -> str:
        self.sql(*statements)
        return self.service.wait_for_problem("search", "stopped", words)

    def verify(self, *flags: str, status: int = 0) -> list[str]:
        command = [self.service.program, "verify", self.service.config, f"--wait={PATIENCE_SECONDS}", *flags]
        run = subprocess.run(command, capture_output=True, text=True)
        assert run.returncode == status, run.stdout[-2000:] + run.stderr
        return [line.removeprefix("search: ") for line in run.stdout.splitlines()]


def rule(table: str, **keys: object) -> str:
    def toml(value: object) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{json.dumps(key)} = {json.dumps(value[key])}" for key in value) + "}"
        return json.dumps(value)

    return f'\n[[pipe.search.rule]]\ntable = "DB.{table}"\n' + "".join(f"{key} = {toml(keys[key])}\n" for key in keys)


def actions(body: bytes) -> list[list[bytes]]:
    """The lines of each action in a bulk request."""
    lines = iter(body.splitlines(keepends=True))
    return [[line] if "delete" in json.loads(line) else [line, next(lines)] for line in lines]


Answer = tuple[int, bytes]
Forward = Callable[[bytes], Answer]


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "SearchProxy"

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))

        def forward(sent: bytes) -> Answer:
            return self.server.target.exchange(self.command, self.path, sent)

        status, answer = self.server.on_bulk(body, forward) if self.path.startswith("/_bulk") else forward(body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_PUT = do_POST = do_DELETE = relay

    def log_message(self, *_: object) -> None:
        pass


class SearchProxy(ThreadingHTTPServer):
    """Passes requests on to a real server. Bulk requests go through `on_bulk`."""

    def __init__(self, target: SearchServer) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target = target
        self.url = f"opensearch://127.0.0.1:{self.server_port}"
        self.on_bulk: Callable[[bytes, Forward], Answer] = lambda body, forward: forward(body)
        self._closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def swallow(self, words: bytes, delivers: bool) -> Callable[[], bytes]:
        """The next bulk request with these words gets no answer. The result waits for it, and gives its body."""
        swallowed: list[bytes] = []

        def on_bulk(body: bytes, forward: Forward) -> Answer:
            if swallowed or words not in body:
                return forward(body)
            if delivers:
                forward(body)
            swallowed.append(body)
            self._closing.wait()
            return 503, b""

        def wait() -> bytes:
            wait_until(lambda: swallowed, "the bulk request")
            return swallowed[0]

        self.on_bulk = on_bulk
        return wait

    def server_close(self) -> None:
        self._closing.set()
        self.shutdown()
        with suppress(OSError):
            super().server_close()

    def handle_error(self, *_: object) -> None:
        """Its clients are killed."""
