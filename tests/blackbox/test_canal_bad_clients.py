"""A client that misbehaves is refused or cut off, and the others go on."""

import resource
import socket
import struct
from contextlib import ExitStack

import pytest
from canal_socket import ACK, GET, ROLLBACK, SUBSCRIBE, Refused, encode, first_values, frame

pytestmark = pytest.mark.flavors("mariadb")


def framed(packet):
    return struct.pack(">I", len(packet)) + packet


def test_nothing_is_served_before_the_login(canal):
    canal.start(server='password = "word"')
    canal.connect().log_in(password="word").subscribe()
    canal.insert(1)
    for kind in (SUBSCRIBE, GET, ACK, ROLLBACK):
        client = canal.connect()
        client.send(kind, {3: 1})
        with pytest.raises(Refused, match="log in first"):
            client.receive()
        client.wait_for_close()
    client = canal.connect()
    with pytest.raises(Refused, match="auth failed"):
        client.log_in(password="Word")
    client.wait_for_close()


def test_a_port_in_use_is_refused(canal):
    with socket.create_server(("127.0.0.1", canal.port)):
        assert "canal.listen" in canal.configure().refusal(1)


def test_a_bad_frame_closes_its_connection_alone(canal):
    canal.start()
    good = canal.subscribe()
    for bad, words in [
        (b"\x7f\xff\xff\xff", "over the limit"),
        (b"GET / HTTP/1.1\r\n\r\n", "over the limit"),
        (framed(b"\x2a\x7f"), "not a valid packet"),
        (framed(b"\x18" + b"\xff" * 11), "not a valid packet"),
        (framed(encode({3: GET, 5: b"\x0a\x50x"})), "not a valid packet"),
        (framed(encode({3: GET, 4: 2})), "compressed"),
        (frame(SUBSCRIBE, {1: b"\xff"}), "UTF-8"),
    ]:
        client = canal.connect().log_in()
        client.socket.sendall(bad)
        with pytest.raises(Refused, match=words):
            client.receive()
        client.wait_for_close()
    canal.insert(1)
    assert good.read_ids(1) == [1]


def test_a_wrong_request_is_refused_and_changes_nothing(canal):
    canal.start('batch_mode = "entries"')
    client = canal.subscribe()
    canal.insert(1, 2, 3)
    first, second = (client.get(2, 0)[0] for _ in range(2))
    for kind, fields, words in [
        (ACK, {3: second}, f"400 .* not the oldest .* {first}"),
        (ACK, {3: second + 1}, "400 .* not the oldest"),
        (ROLLBACK, {3: second}, "400 .* not the oldest"),
        (ACK, {3: 0}, "402"),
        (GET, {1: ""}, "401"),
        (GET, {1: "nowhere"}, "400 there is no destination nowhere.* example"),
        (GET, {2: "5"}, "400 .* subscribe first"),
        (SUBSCRIBE, {2: "70000"}, "400 a client id"),
        (SUBSCRIBE, {1: "../x"}, "400 there is no destination"),
        (SUBSCRIBE, {7: "a,(b"}, "400 pattern 2 .* not a regular expression"),
        (99, {}, "400 .* not supported"),
    ]:
        client.send(kind, fields)
        with pytest.raises(Refused, match=words):
            client.receive()
    client.ack(first)
    client.send(ROLLBACK)
    assert client.read_ids(2) == [2, 3]


def test_an_exponential_pattern_holds_up_its_client_alone_and_loses_nothing(canal):
    name = "a" * 60
    canal.scene.sql(f"CREATE TABLE {name} LIKE t")
    canal.start()
    bad, good = canal.subscribe(1, r".*\.(a+)+\d"), canal.subscribe(2)
    canal.insert(1, table=name)
    with pytest.raises(Refused, match="too many steps"):
        bad.get(1, 0)
    assert good.read_ids(1) == [1]
    assert bad.subscribe(r".*\.a+").read_ids(1) == [1]


def test_client_ids_are_limited(canal):
    canal.start()
    for client_id in range(32):
        canal.subscribe(client_id)
    with pytest.raises(Refused, match="forget example@ID"):
        canal.subscribe(32)


def test_a_client_that_stops_reading_holds_up_no_other(canal):
    canal.start()
    deaf, good = canal.subscribe(1), canal.subscribe(2)
    for n in range(30):
        canal.insert(n, size=1 << 20)
    for _ in range(100):
        deaf.send(GET, {3: 2000, 4: 0})
    assert good.read_ids(30) == list(range(30))
    assert canal.subscribe(1).read_ids(30) == list(range(30))


def test_a_get_of_a_client_that_has_gone_takes_no_batch(canal):
    canal.start()
    gone = canal.subscribe()
    gone.send(GET, {3: 1, 4: 0})
    client = canal.subscribe()
    assert gone.receive()[1] == [-1]
    canal.insert(1, size=2000)
    assert first_values(client.get(1, 0)[1]) == [1]


def test_a_thousand_idle_connections_keep_nobody_out(canal):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    canal.start()
    early = canal.subscribe(1)
    with ExitStack() as stack:
        for _ in range(1100):
            stack.enter_context(socket.create_connection(("127.0.0.1", canal.port)))
        canal.insert(1)
        assert early.read_ids(1) == [1]
        assert canal.subscribe(2).read_ids(1) == [1]
        canal.service.stop()
