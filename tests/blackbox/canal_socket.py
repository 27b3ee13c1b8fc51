"""Canal's packets by hand, for what no real client sends: other client ids, wrong packets, and silence."""

import socket
import struct
from collections import defaultdict
from contextlib import suppress

from cli import PATIENCE_SECONDS, wait_until

LOGIN, RESULT, SUBSCRIBE, UNSUBSCRIBE, GET, MESSAGES, ACK, ROLLBACK = 2, 3, 4, 5, 6, 7, 8, 12
MILLISECONDS = 2


def _varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def encode(fields):
    parts = []
    for number, value in fields.items():
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            raw = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(raw)), raw]
    return b"".join(parts)


def decode(message):
    """Each field's values, by its number."""
    fields, at = defaultdict(list), 0

    def varint():
        nonlocal at
        number = shift = 0
        while shift == 0 or message[at - 1] & 128:
            number |= (message[at] & 127) << shift
            at, shift = at + 1, shift + 7
        return number - (number >> 63 << 64)

    while at < len(message):
        key, value = varint(), varint()
        if key & 7 == 2:
            value, at = message[at : at + value], at + value
        fields[key >> 3].append(value)
    return fields


def frame(kind, fields):
    packet = encode({3: kind, 5: encode(fields)})
    return struct.pack(">I", len(packet)) + packet


def first_values(entries):
    """The first column of each inserted row, as a number."""
    changes = [decode(entry[3][0]) for entry in map(decode, entries) if entry[2] == [2]]
    return [int(decode(decode(row)[2][0])[8][0]) for change in changes for row in change[12]]


class Refused(Exception):
    """The server's code and message."""


class CanalSocket:
    def __init__(self, port, client_id="1001", destination="example"):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.names = {1: destination, 2: str(client_id)}
        self._input = self.socket.makefile("rb")
        self.seed = self.receive()[2][0]

    def close(self):
        self._input.close()
        self.socket.close()

    def send(self, kind, fields=None):
        self.socket.sendall(frame(kind, self.names | (fields or {})))

    def receive(self):
        head = self._input.read(4)
        if not head:
            raise ConnectionResetError
        packet = decode(self._input.read(struct.unpack(">I", head)[0]))
        body = decode(packet[5][0])
        if packet[3] == [RESULT] and body[1]:
            raise Refused(f"{body[1][0]} {body[2][0].decode()}")
        return body

    def wait_for_close(self):
        with suppress(ConnectionResetError):
            self._input.read()

    def log_in(self, user="", password=""):
        self.socket.sendall(frame(LOGIN, {1: user, 2: password}))
        self.receive()
        return self

    def subscribe(self, patterns=""):
        self.send(ROLLBACK)
        self.send(SUBSCRIBE, {7: patterns})
        self.receive()
        return self

    def get(self, size=1000, timeout=-1):
        self.send(GET, {3: size, 4: timeout, 5: MILLISECONDS})
        batch = self.receive()
        return batch[1][0], batch[2]

    def ack(self, batch_id):
        self.send(ACK, {3: batch_id})

    def read_ids(self, count, size=1000, acks=True):
        """The last get shows that the server has taken the acks."""
        ids = []

        def has_all():
            batch_id, entries = self.get(size, 50)
            ids.extend(first_values(entries))
            if acks:
                self.ack(batch_id)
            return len(ids) >= count and batch_id == -1

        wait_until(has_all, f"{count} rows")
        return ids
