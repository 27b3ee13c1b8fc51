"""Loopback proxies for links that can be cut, or frozen so that their bytes arrive late."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from servers import free_port

# For a server to work off the last bytes of a client that has gone.
LINGER_SECONDS = 1


def _hang_up(*ends: socket.socket) -> None:
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


class Link:
    """All connections between one node and one kind of peer, through any number of gateways."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._ends: set[socket.socket] = set()
        self._is_cut = False
        self.is_frozen = False
        self._trigger: Callable[[bytes], bool] | None = None

    def cut(self) -> None:
        """Closes the open connections, and hangs up on future ones."""
        with self._changed:
            self._is_cut = True
            _hang_up(*self._ends)

    def freeze(self) -> None:
        """Holds back all bytes and closes until heal()."""
        self.is_frozen = True

    def freeze_at(self, trigger: Callable[[bytes], bool]) -> None:
        """Freezes at the first bytes, in either direction, that the trigger accepts. They are held back too."""
        self._trigger = trigger

    def heal(self) -> None:
        """What was held back arrives now, even if its sender has died."""
        with self._changed:
            self._is_cut = self.is_frozen = False
            self._trigger = None
            self._changed.notify_all()

    def carry(self, client: socket.socket, target_port: int) -> None:
        with socket.socket() as server:
            with self._changed:
                if self._is_cut:
                    return
                self._ends |= {client, server}
            if not server.connect_ex(("127.0.0.1", target_port)):
                replies = threading.Thread(target=self._copy, args=[server, client], daemon=True)
                replies.start()
                self._copy(client, server)
                replies.join(LINGER_SECONDS)
                _hang_up(client, server)
                replies.join()
            with self._changed:
                self._ends -= {client, server}

    def _copy(self, source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                self._hold(data)
                target.sendall(data)
        self._hold(b"")
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    def _hold(self, data: bytes) -> None:
        with self._changed:
            if self._trigger and self._trigger(data):
                self.is_frozen = True
            self._changed.wait_for(lambda: not self.is_frozen)


class Gateway:
    """Takes connections to a server, each over the link that `link_of` gives for the client's port."""

    def __init__(self, target_port: int, link_of: Callable[[int], Link | None]) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._target_port = target_port
        self._link_of = link_of
        self._listener = socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, (_, port) = self._listener.accept()
                threading.Thread(target=self._serve, args=[client, port], daemon=True).start()

    def _serve(self, client: socket.socket, port: int) -> None:
        with client:
            if link := self._link_of(port):
                link.carry(client, self._target_port)

    def __enter__(self) -> "Gateway":
        return self

    def __exit__(self, *_: object) -> None:
        _hang_up(self._listener)
        self._listener.close()


def owner_of_port(port: int, pids: list[int]) -> int | None:
    """Which of the processes has a socket that is bound to this port of loopback."""
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines() if f":{port:04X} " in line]
    names = {f"socket:[{fields[9]}]" for fields in sockets if fields[1].endswith(f":{port:04X}")}
    for pid in pids:
        with suppress(OSError):
            for descriptor in os.listdir(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    if os.readlink(f"/proc/{pid}/fd/{descriptor}") in names:
                        return pid
    return None
