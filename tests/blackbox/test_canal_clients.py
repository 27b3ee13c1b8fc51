"""Canal's real clients against rowtap."""

import hashlib
import json
import subprocess
import threading

import pytest
from canal_tools import JAVA_VERSIONS, ClientError, JavaClient, go_client, ids_of, python_client, rows_of
from ledger import Ledger

from cli import PATIENCE_SECONDS

pytestmark = pytest.mark.short_flavors("mysql-8.4")
LOGIN = 'user = "canal"\npassword = "pässword"'
BY_ENTRIES = 'batch_mode = "entries"'


@pytest.fixture(scope="module", params=JAVA_VERSIONS)
def java(request):
    with JavaClient(request.param) as client:
        yield client


def kinds(entries):
    return [entry["header"]["eventType"] if entry["type"] == "ROWDATA" else entry["type"] for entry in entries]


def test_batches_are_acknowledged_and_rolled_back(canal, java):
    canal.start(BY_ENTRIES)
    java.connect(canal.port, "example")
    java.call("subscribe", f"{canal.scene.db}\\..*")
    java.call("rollback")
    assert java.call("get", 10) == {"id": -1, "entries": []}
    for n in range(1, 5):
        canal.insert(n)

    first, second, third = (java.call("get", 3, 0, "SECONDS") for _ in range(3))
    assert kinds(first["entries"]) == ["TRANSACTIONBEGIN", "INSERT", "TRANSACTIONEND"]
    assert [ids_of(batch["entries"]) for batch in (first, second, third)] == [[1], [2], [3]]
    java.call("ack", first["id"])
    java.call("rollback", second["id"])
    java.call("rollback", third["id"])
    again = java.call("get", 3, 0, "SECONDS")
    assert again["entries"] == second["entries"] and again["id"] > third["id"]

    java.call("disconnect")
    java.connect(canal.port, "example")
    java.call("subscribe", "")
    assert ids_of(java.call("get", 9, 0, "SECONDS")["entries"]) == [2, 3, 4]

    java.call("unsubscribe")
    with pytest.raises(ClientError, match="subscribe first"):
        java.call("get", 1)
    java.call("disconnect")


def test_a_get_waits_for_a_full_batch_as_long_as_it_is_told(canal, java):
    canal.start(BY_ENTRIES)
    java.connect(canal.port, "example")
    java.call("subscribe", "")
    canal.insert(1)
    assert ids_of(java.fetch(100)[1]) == [1]

    writer = threading.Timer(0.5, lambda: [canal.insert(n) for n in (2, 3)])
    writer.start()
    assert ids_of(java.call("get", 6, 1, "HOURS")["entries"]) == [2, 3]
    writer.join()
    assert java.call("get", 6, 1, "NANOSECONDS")["id"] == -1
    java.call("disconnect")


def test_an_acknowledged_batch_stays_so_across_a_kill_inside_a_transaction(canal, java):
    canal.start(BY_ENTRIES)
    java.connect(canal.port, "example", "cluster")
    java.call("subscribe", "")
    canal.insert(1, 2, 3, 4, 5)
    acknowledged = java.call("get", 3, 0, "SECONDS")
    assert ids_of(acknowledged["entries"]) == [1, 2]
    java.call("ack", acknowledged["id"])
    assert ids_of(java.call("get", 1, 0, "SECONDS")["entries"]) == [3]

    canal.crash()
    entries = java.call("get", 4, 0, "SECONDS")["entries"]
    assert (kinds(entries), ids_of(entries)) == (["INSERT"] * 3 + ["TRANSACTIONEND"], [3, 4, 5])
    java.call("disconnect")


def test_kills_under_load_repeat_only_what_was_not_acknowledged(canal, java, full):
    ledger = Ledger(canal.scene.server, canal.scene.db)
    canal.start()
    java.connect(canal.port, "example", "cluster")
    java.call("subscribe", ".*\\.entry")
    rows = []
    with ledger.load():
        for _ in range(40 if full else 4):
            ledger.wait_for_commits(5)
            for _ in range(3):
                batch_id, entries = java.fetch(1)
                rows += rows_of(entries)
                java.call("ack", batch_id)
            # Its answer shows that the ack has arrived.
            java.fetch(1)
            canal.crash()
    canal.scene.sql("ALTER TABLE entry COMMENT 'the end'")
    rows += rows_of(java.read_until("the end"))
    written = canal.scene.sql("SELECT id, line, note FROM entry ORDER BY id, line")
    assert [(int(row["id"]), int(row["line"]), row["note"]) for row in rows] == written
    java.call("disconnect")


def test_a_login_is_checked_against_the_password_or_its_hash(canal, java):
    hashed = hashlib.sha1(hashlib.sha1(b"secret word").digest()).hexdigest().upper()
    for keys in ('password = "secret word"', f'password_hash = "{hashed}"'):
        canal.start(server=f'user = "canal"\n{keys}')
        for user, password in [("canal", "wrong"), ("canal", ""), ("other", "secret word"), ("canal", hashed)]:
            with pytest.raises(ClientError, match="auth failed"):
                java.connect(canal.port, "example", user=user, password=password)
        java.connect(canal.port, "example", user="canal", password="secret word")
        java.call("subscribe", "")
        java.call("disconnect")
        canal.service.stop()
    assert "secret word" not in canal.service.log and hashed not in canal.service.log.upper()


def expected_rows(canal):
    canal.scene.sql("INSERT INTO t VALUES (1, '茶 😀'), (2, NULL)", "INSERT INTO t VALUES (3, REPEAT('x', 100000))")
    return [row | {"id": str(row["id"])} for row in canal.scene.select("t")]


def printed_rows(*command):
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert run.returncode == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines() if line.startswith("{")]


def test_the_go_client_reads(canal):
    canal.start(server=LOGIN)
    rows = expected_rows(canal)
    assert printed_rows(go_client(), canal.port, "example", "canal", "pässword", len(rows)) == rows


PYTHON_READER = """
import json, sys
from canal.client import Client
from canal.protocol import EntryProtocol_pb2 as protocol

client = Client()
client.connect("127.0.0.1", int(sys.argv[1]))
client.check_valid(b"canal", "pässword".encode())
client.subscribe(b"7", b"example")
left = int(sys.argv[2])
while left:
    for entry in client.get(100)["entries"]:
        for row in protocol.RowChange.FromString(entry.storeValue).rowDatas if entry.entryType == 2 else []:
            print(json.dumps({column.name: None if column.isNull else column.value for column in row.afterColumns}))
            left -= 1
"""


def test_the_python_client_reads(canal):
    canal.start(server=LOGIN)
    rows = expected_rows(canal)
    assert printed_rows(python_client(), "-c", PYTHON_READER, canal.port, len(rows)) == rows
