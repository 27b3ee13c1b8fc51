"""A TCP proxy on loopback that cuts, freezes and redirects connections to a test's server."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from servers import PASSWORD, USER, free_port


class _Link:
    def __init__(self, client: socket.socket, server: socket.socket, budget: int | None, frozen: bool) -> None:
        self.client = client
        self.server = server
        self.budget = budget  # bytes from the server until the cut
        self.frozen = frozen

    def cut(self) -> None:
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Proxy:
    def __init__(self, target_port: int) -> None:
        self.target_port = target_port
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"mysql://{USER}:{PASSWORD}@{self.address}"
        self.attempts = 0  # connections accepted, whatever became of them
        self.cuts = 0
        self._next_budget: Callable[[], int | None] = lambda: None
        self._blocked = self._frozen = False
        self._links: set[_Link] = set()
        self._lock = threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_after(self, budget: Callable[[], int | None]) -> None:
        """Cuts each connection, open or future, after that many more bytes from the server; None spares it."""
        with self._lock:
            self._next_budget = budget
            for link in self._links:
                link.budget = budget()

    def freeze(self) -> None:
        """Connections, open or future, go silent for good, as behind a dead switch: not even a close gets through."""
        with self._lock:
            self._frozen = True
            for link in self._links:
                link.frozen = True

    def block(self) -> None:
        """Cuts the open connections, and hangs up on future ones."""
        with self._lock:
            self._blocked = True
            for link in self._links:
                link.cut()

    def heal(self) -> None:
        """Future connections work."""
        self.cut_after(lambda: None)
        with self._lock:
            self._blocked = self._frozen = False

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as server:
            with self._lock:
                self.attempts += 1
                if self._blocked or server.connect_ex(("127.0.0.1", self.target_port)):
                    return
                link = _Link(client, server, self._next_budget(), self._frozen)
                self._links.add(link)
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = threading.Thread(target=self._copy_replies, args=[link], daemon=True)
            replies.start()
            with suppress(OSError):
                while data := client.recv(65536):
                    if not link.frozen:
                        server.sendall(data)
            link.cut()
            replies.join()
            with self._lock:
                self._links.remove(link)

    def _copy_replies(self, link: _Link) -> None:
        with suppress(OSError):
            while (data := link.server.recv(65536)) and not link.frozen:
                with self._lock:
                    spent = link.budget is not None and link.budget <= len(data)
                    if link.budget is not None:
                        data = data[: link.budget]
                        link.budget -= len(data)
                    self.cuts += spent
                link.client.sendall(data)
                if spent:
                    break
        if not link.frozen:
            link.cut()

    def __enter__(self) -> "Proxy":
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.block()
