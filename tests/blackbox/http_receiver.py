"""An HTTP server on loopback that records what it is sent, and answers as a test tells it to."""

import json
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cli import Event


@dataclass
class Post:
    path: str
    headers: Message
    body: bytes
    time: float = field(default_factory=time.time)
    status: int = 0

    @property
    def events(self) -> list[Event]:
        if self.headers["Content-Type"] == "application/json":
            return list(json.loads(self.body))
        return [json.loads(line) for line in self.body.split(b"\n")[:-1]]


Answer = tuple[int, dict[str, str]]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "Receiver"

    def do_POST(self) -> None:
        post = Post(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posts.append(post)
        post.status, headers = self.server.answer(post)
        self.send_response(post.status)
        for name, value in (headers | {"Content-Length": "0"}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


class Receiver(ThreadingHTTPServer):
    """With `certificates` it speaks TLS as localhost, and demands a client certificate."""

    def __init__(self, certificates: Path | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.posts: list[Post] = []
        self.answer: Callable[[Post], Answer] = lambda _: (200, {})
        self.closing = threading.Event()
        self.origin = f"http://127.0.0.1:{self.server_port}"
        if certificates:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificates / "ca.pem")
            context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
            context.verify_mode = ssl.CERT_REQUIRED
            self.socket = context.wrap_socket(self.socket, server_side=True)
            self.origin = f"https://localhost:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_close(self) -> None:
        self.closing.set()
        self.shutdown()
        super().server_close()

    def handle_error(self, *_: object) -> None:
        """Clients hang up in tests of time limits."""

    def never_answer(self, _: Post) -> Answer:
        self.closing.wait()
        return 503, {}

    def posts_to(self, path: str) -> list[Post]:
        return [post for post in self.posts[:] if post.path == path]

    def accepted(self, path: str) -> list[Event]:
        return [event for post in self.posts_to(path) if 200 <= post.status < 300 for event in post.events]
