"""A relay on loopback that records what a client sends, and can hold back or cut what the server answers."""

import select
import socket
import threading
from contextlib import suppress


class Wiretap:
    """Relays one connection at a time. Of each, it passes `limit` bytes from the server, then freezes or cuts it."""

    def __init__(self, server_port: int, limit: int = 1 << 62, cut: bool = False) -> None:
        self.limit = limit
        self.sent = bytearray()
        self.passed = 0
        self.connections = 0
        self.frozen = threading.Event()
        self._server_port = server_port
        self._cut = cut
        self._closing = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def _serve(self) -> None:
        while not self._closing:
            with suppress(OSError):
                client, _ = self._listener.accept()
                self.connections += 1
                self.passed = 0
                with client, socket.create_connection(("127.0.0.1", self._server_port)) as server:
                    self._relay(client, server)

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while not self._closing:
            room = self.limit - self.passed
            if room <= 0:
                self.frozen.set()
                if self._cut:
                    return
            for source in select.select([client, server] if room > 0 else [client], [], [], 0.01)[0]:
                data = source.recv(min(room, 1 << 16) if source is server else 1 << 16)
                if not data:
                    return
                if source is server:
                    self.passed += len(data)
                    client.sendall(data)
                else:
                    self.sent += data
                    server.sendall(data)

    def __enter__(self) -> "Wiretap":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
