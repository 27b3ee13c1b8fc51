"""What a destination keeps for each client: its checkpoint and filter, through commands, reloads and crashes."""

import pytest
from canal_socket import ROLLBACK, UNSUBSCRIBE, Refused, decode, first_values
from proxy import Proxy
from scene import purge_before

pytestmark = pytest.mark.short_flavors("mysql-8.4", "mariadb")
BY_ENTRIES = 'batch_mode = "entries"'


@pytest.mark.threaded
def test_each_client_id_has_a_checkpoint_of_its_own(canal):
    canal.start()
    canal.insert(1, 2)
    early = canal.subscribe(1001)
    assert early.read_ids(2) == [1, 2]
    late, idle = canal.subscribe(7), canal.subscribe(-8)
    canal.insert(3)
    assert late.read_ids(3) == [1, 2, 3]
    assert idle.read_ids(3, acks=False) == [1, 2, 3]

    canal.crash()
    canal.insert(4)
    assert canal.subscribe(7).read_ids(1) == [4]
    assert canal.subscribe(1001).read_ids(2) == [3, 4]
    assert canal.subscribe(-8).read_ids(4) == [1, 2, 3, 4]
    assert [pipe["name"] for pipe in canal.service.status()["pipes"]] == ["example", "example@-8", "example@7"]


@pytest.mark.threaded
def test_a_further_client_can_be_forgotten(canal):
    canal.start()
    canal.subscribe(1)
    canal.insert(1)
    second = canal.subscribe(2)
    assert second.read_ids(1) == [1]
    canal.service.command("pipe", "pause", "example@2")
    canal.service.command("pipe", "forget", "example@2")
    with pytest.raises(Refused, match="subscribe first"):
        second.get()
    canal.crash()
    assert [pipe["name"] for pipe in canal.service.status()["pipes"]] == ["example"]
    assert canal.subscribe(2).read_ids(1) == [1]


def test_a_filter_applies_at_once_narrows_only_and_outlasts_a_restart(canal):
    db = canal.scene.db
    canal.scene.sql(*[f"CREATE TABLE {name} LIKE t" for name in ("t22", "hidden", "black")])
    canal.start(f"exclude = ['{db}.hidden']\nblack_filter = '.*\\.BLACK'")

    def insert_everywhere(start):
        for n, table in enumerate(["t", "t22", "hidden", "black"], start):
            canal.insert(n, table=table)

    client = canal.subscribe(patterns=f"{db}\\.t")
    insert_everywhere(10)
    assert client.read_ids(1, acks=False) == [10]
    assert client.subscribe(f"nothing,{db.upper()}\\.t\\d{{1,2}}").read_ids(1) == [11]
    canal.crash()
    insert_everywhere(20)
    assert canal.subscribe().read_ids(1) == [21]
    canal.crash()
    insert_everywhere(30)
    # Nothing is passed over for a client that is away.
    canal.service.wait_until(lambda: canal.service.pipe("example")["lag_seconds"] > 2, "some time to pass")
    assert canal.subscribe(patterns=".*").read_ids(2) == [30, 31]


def test_a_client_that_unsubscribes_keeps_its_place_but_not_its_filter(canal):
    canal.start()
    client = canal.subscribe(patterns="other")
    client.send(UNSUBSCRIBE)
    client.receive()
    canal.insert(1)
    assert client.subscribe().read_ids(1) == [1]


def test_the_checkpoint_moves_past_unwanted_changes(canal):
    canal.start()
    client = canal.subscribe(patterns="other")
    canal.insert(1)
    end = canal.scene.transactions()[-1].end
    canal.service.wait_until(
        lambda: client.get() == (-1, []) and canal.service.pipe("example")["position"]["offset"] == end,
        "the checkpoint",
    )


def test_a_client_that_never_acknowledges_goes_on_and_loses_nothing(canal):
    canal.start(BY_ENTRIES)
    ids = list(range(1500))
    canal.insert(*ids)
    client = canal.subscribe()
    batches = [client.get(1, 0) for _ in ids]
    assert [n for _, entries in batches for n in first_values(entries)] == ids

    for batch_id, _ in batches[:1000]:
        client.ack(batch_id)
    client.send(ROLLBACK)
    assert client.read_ids(500) == ids[1000:]


@pytest.mark.threaded
def test_a_rewind_and_a_pause_reach_a_connected_client(canal):
    canal.start()
    client = canal.subscribe()
    for n in (1, 2):
        canal.insert(n)
    assert client.read_ids(2) == [1, 2]
    canal.insert(3)
    outstanding, _ = client.get(1, 500)

    canal.service.command("pipe", "pause", "example")
    canal.service.command("pipe", "rewind", "example", "--to", canal.scene.row_transactions()[1].pos)
    client.ack(outstanding)
    assert client.get(1, 200) == (-1, [])
    canal.service.command("pipe", "resume", "example")
    assert client.read_ids(2) == [2, 3]


def test_a_snapshot_comes_as_inserts_for_each_client_and_resumes(canal):
    canal.insert(*range(300))
    canal.start("snapshot = true\nsnapshot_chunk_rows = 100\n" + f"include = ['{canal.scene.db}.t']")
    client = canal.subscribe()
    batch_id, entries = client.get(1, 0)
    chunk = first_values(entries)
    assert 0 < len(chunk) <= 100
    assert [decode(entry)[2] for entry in entries] == [[1], [2], [3]]
    client.ack(batch_id)
    client.get(1, 0)

    canal.crash()
    assert chunk + canal.subscribe().read_ids(300 - len(chunk)) == list(range(300))
    other = canal.subscribe(2)
    assert other.read_ids(300) == list(range(300))
    canal.service.command("pipe", "snapshot", "example@2", "--where", "id < 2")
    assert other.read_ids(2) == [0, 1]


@pytest.mark.threaded
def test_a_reload_keeps_connections_and_outstanding_batches(canal):
    canal.start()
    client = canal.subscribe()
    canal.insert(1, size=2000)
    outstanding, _ = client.get(1, 0)
    canal.configure('[[pipe.example.table]]\nmatch = "*.t"\nwhere = "id <> 2"\n[pipe.added]\nsink = "canal"').reload()
    canal.service.wait_for_start()
    canal.insert(2, 3)
    client.ack(outstanding)
    assert client.read_ids(1) == [3]
    assert canal.connect(destination="added").log_in().subscribe().read_ids(2) == [2, 3]


def test_ddl_can_be_isolated_and_transaction_entries_left_out(canal):
    canal.start(f"{BY_ENTRIES}\nddl_isolation = true\ntransaction_entries = false")
    client = canal.subscribe()
    canal.insert(1, 2)
    canal.scene.sql("ALTER TABLE t COMMENT 'x'")
    canal.insert(3, 4, 5)
    batches = [client.get(3, 0)[1] for _ in range(3)]
    assert [(len(entries), first_values(entries)) for entries in batches] == [(2, [1, 2]), (1, []), (3, [3, 4, 5])]


def test_a_pipe_that_stops_gives_all_before_the_fault(canal):
    canal.start()
    client = canal.subscribe()
    canal.insert(1)
    canal.scene.sql("SET binlog_format = STATEMENT", "INSERT INTO t VALUES (2, '')")
    canal.insert(3)
    assert client.read_ids(1) == [1]
    assert "binlog_format" in canal.service.wait_for_state("example", "stopped")
    canal.service.command("pipe", "skip", "example")
    assert client.read_ids(1) == [3]


def test_a_skip_a_rewind_and_new_keys_hold_for_a_later_client(canal):
    canal.start()
    first = canal.subscribe(1)
    canal.insert(1)
    canal.service.command("pipe", "rewind", "example", "--to", "now")
    canal.insert(2)
    assert first.read_ids(1) == [2] and canal.subscribe(2).read_ids(1) == [2]

    canal.configure("ddl_isolation = true").reload()
    canal.insert(3)
    assert first.read_ids(1) == [3] and canal.subscribe(3).read_ids(1) == [3]

    canal.scene.sql("SET binlog_format = STATEMENT", "INSERT INTO t VALUES (4, '')")
    canal.service.wait_for_state("example", "stopped")
    canal.service.command("pipe", "skip", "example")
    canal.service.wait_until(lambda: canal.service.pipe("example")["skips"] == 1, "the skip")
    canal.insert(5)
    assert first.read_ids(1) == [5] and canal.subscribe(4).read_ids(1) == [5]


def test_a_batch_that_is_made_ahead_passes_over_nothing(canal):
    canal.scene.sql("CREATE TABLE other LIKE t")
    canal.start(BY_ENTRIES)
    canal.insert(1)
    canal.insert(2, table="other")
    canal.service.wait_until(
        lambda: canal.service.source()["position"]["offset"] == canal.scene.transactions()[-1].end, "the intake"
    )
    client = canal.subscribe(patterns=r".*\.t")
    client.ack(client.get(3, 0)[0])
    canal.service.wait_until(lambda: canal.service.pipe("example")["lag_seconds"] > 3, "some time to pass")
    assert canal.subscribe(patterns=".*").read_ids(1) == [2]


def test_a_black_listed_table_cannot_stop_the_pipe(canal):
    canal.scene.sql("CREATE TABLE checksums LIKE t")
    canal.start("black_filter = '.*\\.checksums'")
    canal.scene.sql("SET binlog_format = STATEMENT", "INSERT INTO checksums VALUES (1, '')")
    canal.insert(2)
    assert canal.subscribe().read_ids(1) == [2]


def fill_with_unwanted(canal):
    canal.scene.sql("CREATE TABLE IF NOT EXISTS other (n SERIAL, word MEDIUMTEXT)")
    canal.scene.sql(*["INSERT INTO other (word) VALUES (REPEAT('w', 100000))"] * 40)


SMALL_LOG = 'relay_max_size = "1MiB"'


def test_a_forgotten_first_client_holds_nobody_back(canal):
    canal.start(f"include = ['{canal.scene.db}.t']", source=SMALL_LOG)
    canal.subscribe(7, "gone")
    client = canal.subscribe(1001)
    assert canal.service.pipe("example")["client"] == {"id": 7, "filter": "gone"}
    assert "serves the client 7, with the filter gone" in canal.service.command("status")
    canal.service.command("pipe", "pause", "example")
    canal.service.command("pipe", "forget", "example")
    fill_with_unwanted(canal)
    canal.insert(1)
    assert client.read_ids(1) == [1]
    successor = canal.subscribe(8)
    canal.insert(2)
    assert successor.read_ids(1) == [2] and canal.service.pipe("example")["client"]["id"] == 8


@pytest.mark.parametrize("is_catching_up", [False, True])
def test_a_full_relay_log_ends_the_wait_for_a_full_batch(canal, is_catching_up):
    canal.scene.restart_log()
    start = f'from = "{canal.scene.start}"\n'
    canal.insert(1)
    fill_with_unwanted(canal)
    canal.insert(2, size=2000)
    pipe = f"include = ['{canal.scene.db}.t']\n"
    canal.start(pipe + start * is_catching_up, source=start * (not is_catching_up) + SMALL_LOG)
    client = canal.subscribe()
    batch_id, entries = client.get(1, 0)
    assert first_values(entries) == [1]
    if not is_catching_up:
        client.ack(batch_id)
    assert first_values(client.get(1, 0)[1]) == [2]


def test_what_was_caught_up_is_kept_until_it_is_acknowledged(canal):
    canal.scene.restart_log()
    canal.insert(1)
    newer = canal.scene.server.rotate()
    canal.start(f'from = "{canal.scene.start}"')
    canal.insert(2)
    client = canal.subscribe()
    assert client.read_ids(2, acks=False) == [1, 2]
    purge_before(canal.scene.server, newer)
    assert client.subscribe().read_ids(2) == [1, 2]
    canal.service.wait_until(lambda: not list(canal.service.data.glob("pipes/*/catch-up")), "the log to go")


def test_gets_are_answered_while_the_pipe_waits_for_its_source(canal):
    with Proxy(canal.scene.server.port) as proxy:
        canal.scene.url = proxy.url
        canal.start()
        client = canal.subscribe()
    canal.service.command("pipe", "rewind", "example", "--to", "now")
    client.send(ROLLBACK)
    assert client.get() == (-1, [])
