"""The sinks http:// and https://."""

import base64
import hashlib
import hmac
import time
from email.utils import formatdate

import pytest
from certificates import make_certificates
from http_receiver import Receiver
from servers import free_port

from cli import afters, ids
from service import read_lines

pytestmark = pytest.mark.flavors("mariadb")


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


def wait_for_rows(sink_table, receiver, path):
    sink_table.service.wait_until(lambda: sink_table.count in ids(receiver.accepted(path)), f"the last row at {path}")
    assert afters(receiver.accepted(path)) == sink_table.rows()


def test_batches_keep_to_their_limits_and_none_is_empty(sink_table, scene, receiver):
    sink_table.configure(
        few=f'sink = "{receiver.origin}/few"\nbatch_changes = 4',
        small=f'sink = "{receiver.origin}/small"\nbatch_size = "2KiB"',
        array=f'sink = "{receiver.origin}/array"\nbody = "array"',
    ).start()
    scene.sql("CREATE DATABASE elsewhere", "DROP DATABASE elsewhere")
    sink_table.insert(10, r"REPEAT('a\r\nHost: é,', 50)")
    for path in ("/few", "/small", "/array"):
        wait_for_rows(sink_table, receiver, path)
    assert [len(post.events) for post in receiver.posts_to("/few")] == [4, 4, 2]
    assert all(post.body.rfind(b"\n", 0, -1) < 2048 for post in receiver.posts_to("/small"))
    assert all(post.events for post in receiver.posts)
    assert {(post.headers["Rowtap-Pipe"], post.headers["Content-Type"]) for post in receiver.posts} == {
        ("few", "application/x-ndjson"),
        ("small", "application/x-ndjson"),
        ("array", "application/json"),
    }


def test_requests_carry_their_secrets_and_nothing_else_does(sink_table, receiver):
    path = "/hooks/secret-path?key=secret-query"
    url = receiver.origin.replace("//", "//me:secret%40login@") + path
    keys = f'sink = "{url}"\nhmac_secret = "secret-key"\nheaders = {{ X-Api-Key = "secret-header", X-Empty = "" }}'
    receiver.answer = lambda _: (401 if len(receiver.posts) == 1 else 204, {})
    started = int(time.time())
    with Receiver() as proxy:
        service = sink_table.configure(hook=keys).start(http_proxy=proxy.origin, no_proxy="", NO_PROXY="")
        sink_table.insert()
        wait_for_rows(sink_table, receiver, path)
    assert not proxy.posts
    for post in receiver.posts:
        stamp = post.headers["Rowtap-Timestamp"]
        signature = hmac.new(b"secret-key", stamp.encode() + b"." + post.body, hashlib.sha256).hexdigest()
        assert post.headers["Rowtap-Signature"] == f"sha256={signature}" and started - 1 <= int(stamp) <= post.time
        assert post.headers["Authorization"] == "Basic " + base64.b64encode(b"me:secret@login").decode()
        assert (post.headers["X-Api-Key"], post.headers["X-Empty"]) == ("secret-header", "")
    assert service.pipe("hook")["sink"].startswith(f"{receiver.origin}/#") and "HTTP 401" in service.log
    stored = b"".join(file.read_bytes() for file in service.data.rglob("*") if file.is_file()).decode("latin1")
    assert "secret-" not in service.log + service.get("/api/status")[1] + service.get("/metrics")[1] + stored


def test_answers_that_are_not_about_the_body_are_retried_and_never_dead_letters(sink_table, receiver):
    statuses = [301, 307, 401, 403, 404, 405, 408, 415, 425, 429, 500, 503]
    pipes = {f"p{status}": f'sink = "{receiver.origin}/{status}"\ndead_letter = "dead{status}"' for status in statuses}
    receiver.answer = lambda post: (
        int(post.path[1:]) if len(receiver.posts_to(post.path)) < 3 else 200,
        {"Location": f"{receiver.origin}/moved"},
    )
    service = sink_table.configure(**pipes).start()
    sink_table.insert(3)
    for status in statuses:
        wait_for_rows(sink_table, receiver, f"/{status}")
        assert f"HTTP {status}" in service.log and not read_lines(service.home / f"dead{status}")
    assert not receiver.posts_to("/moved")


def test_a_refused_body_is_narrowed_to_the_change(sink_table, receiver):
    statuses = [400, 413, 422]
    pipes = {f"p{status}": f'sink = "{receiver.origin}/{status}"\ndead_letter = "dead{status}"' for status in statuses}
    receiver.answer = lambda post: (int(post.path[1:]) if 6 in ids(post.events) else 200, {})
    service = sink_table.configure(**pipes, strict=f'sink = "{receiver.origin}/0400"').start()
    sink_table.insert(9)
    for status in statuses:
        service.wait_until(lambda path=f"/{status}": 9 in ids(receiver.accepted(path)), "the last row")
        assert ids(receiver.accepted(f"/{status}")) == [1, 2, 3, 4, 5, 7, 8, 9]
        assert len(service.wait_for_lines(service.home / f"dead{status}", 1)) == 1
    assert "HTTP 400" in service.wait_for_state("strict", "stopped")
    assert ids(receiver.accepted("/0400")) == [1, 2, 3, 4, 5]


def test_retry_after_is_obeyed_up_to_its_cap(sink_table, receiver):
    def answer(post):
        waits = {"/seconds": "2", "/date": formatdate(post.time + 3, usegmt=True), "/capped": "86400", "/junk": "soon"}
        return (429, {"Retry-After": waits[post.path]}) if len(receiver.posts_to(post.path)) == 1 else (200, {})

    receiver.answer = answer
    pipes = {name: f'sink = "{receiver.origin}/{name}"' for name in ("seconds", "date", "capped", "junk")}
    pipes["capped"] += '\nmax_retry_after = "2s"'
    sink_table.configure(**pipes).start()
    sink_table.insert()
    for name in pipes:
        wait_for_rows(sink_table, receiver, f"/{name}")
        first, second = receiver.posts_to(f"/{name}")
        assert name == "junk" or second.time - first.time >= 1.9


@pytest.mark.full_only
def test_silence_ends_at_the_timeout_or_at_a_stop_and_loses_nothing(sink_table, receiver):
    receiver.answer = receiver.never_answer
    service = sink_table.configure(
        hasty=f'sink = "{receiver.origin}/hasty"\ntimeout = "500ms"',
        patient=f'sink = "{receiver.origin}/patient"\ntimeout = "1h"',
        nobody=f'sink = "http://127.0.0.1:{free_port()}/"',
    ).start()
    sink_table.insert()
    service.wait_until(lambda: "no answer in time" in service.log and receiver.posts_to("/patient"), "the timeout")
    assert "Connection refused" in service.wait_for_state("nobody", "retrying")
    service.stop()
    receiver.answer = lambda _: (200, {})
    service.start()
    wait_for_rows(sink_table, receiver, "/patient")


def test_tls_checks_the_server_and_shows_a_client_certificate(sink_table, tmp_path):
    folder = make_certificates(tmp_path)
    client = f'tls_cert = "{folder}/client.pem"\ntls_key = "{folder}/client.key"'
    with Receiver(folder) as receiver:
        by_address = receiver.origin.replace("localhost", "127.0.0.1")
        service = sink_table.configure(
            good=f'sink = "{receiver.origin}/good"\ntls_ca = "{folder}/ca.pem"\n{client}',
            other_ca=f'sink = "{receiver.origin}/bad"\ntls_ca = "{folder}/other-ca.pem"\n{client}',
            system_ca=f'sink = "{receiver.origin}/bad"\n{client}',
            other_name=f'sink = "{by_address}/bad"\ntls_ca = "{folder}/ca.pem"\n{client}',
            anonymous=f'sink = "{receiver.origin}/bad"\ntls_ca = "{folder}/ca.pem"',
        ).start()
        sink_table.insert()
        wait_for_rows(sink_table, receiver, "/good")
        for name in ("other_ca", "system_ca", "other_name"):
            assert "tls_ca" in service.wait_for_state(name, "retrying")
        service.wait_for_state("anonymous", "retrying")
        assert not receiver.posts_to("/bad")
