"""Where Canal's clients go on after `rowtap import-canal`."""

import itertools
import json
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
import replication
from canal_conf import cursor_at
from canal_move import Move
from canal_tools import Entry, JavaClient, OriginalServer, ids_of, rows_of
from java_tools import QUICK_START
from scene import Scene, Transaction, logged_gtids, purge_before, reset_logs
from servers import NotInstalled, Server

from cli import wait_until
from service import Service

pytestmark = pytest.mark.short_flavors("mysql-8.4")

LAST = "last_of_all"


@pytest.fixture
def move(scene: Scene, service: Service) -> Move:
    return Move(scene, service)


@pytest.fixture
def client() -> Iterator[JavaClient]:
    try:
        with JavaClient() as running:
            yield running
    except NotInstalled as reason:
        pytest.skip(str(reason))


def statements_of(entries: list[Entry]) -> list[str]:
    return [entry["value"]["sql"] for entry in entries if entry["value"].get("isDdl")]


def stored_with_offset(meta: Path, offset: int | None = None) -> str:
    """Waits for Canal to have written a cursor: any, or one at that offset."""
    text = ""

    def is_written() -> bool:
        nonlocal text
        try:
            text = meta.read_text()
            return offset in (None, json.loads(text)["clientDatas"][0]["cursor"]["postion"]["position"])
        except (OSError, ValueError, KeyError):
            return False

    wait_until(is_written, "Canal's meta.dat")
    return text


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
@pytest.mark.parametrize("by_gtid", [False, True], ids=["by_offset", "by_gtid"])
def test_a_real_client_goes_on_where_real_canal_left_it(move: Move, client: JavaClient, by_gtid: bool) -> None:
    scene, conf = move.scene, move.conf
    conf.instance("example", scene.server.port, f"canal.instance.gtidon={by_gtid}")
    meta = conf.folder / "example" / "meta.dat"
    ddl = "CREATE TABLE u (id INT PRIMARY KEY)"
    # Canal's meta.dat at several moments, with the rows and the DDL that the client then has yet to get.
    moments: list[tuple[str, list[int], list[str]]] = []

    def ack_up_to(transaction: Transaction) -> None:
        end = transaction.events[-1].start
        entries: list[Entry] = []
        while not entries or entries[-1]["header"]["logfileOffset"] != end:
            batch_id, entries = client.fetch()
            client.call("ack", batch_id)
        stored_with_offset(meta, end)

    gtids = logged_gtids(scene.server) if by_gtid else ""
    first = move.insert(1, 2)
    options = (*QUICK_START, f"-Dmeta.dir={conf.folder}")
    with OriginalServer(scene.server, scene.first, gtids, options=options) as original:
        client.connect(original.port, "example")
        client.call("subscribe", "")
        client.fetch()
        client.call("rollback")
        client.call("subscribe", rf"{scene.db}\..*")
        moments.append((stored_with_offset(meta), [1, 2, 3, 4, 5, 6, 7], [ddl]))

        ack_up_to(first)
        moments.append((stored_with_offset(meta), [3, 4, 5, 6, 7], [ddl]))

        second = move.insert(3, 4, 5)
        batch_id, entries = client.fetch(1)
        client.call("ack", batch_id)
        assert ids_of(entries) == [3]
        has_moved = entries[0]["type"] == "TRANSACTIONBEGIN" and not by_gtid
        begin = entries[0]["header"]["logfileOffset"] if has_moved else None
        moments.append((stored_with_offset(meta, begin), [3, 4, 5, 6, 7], [ddl]))

        ack_up_to(second)
        scene.sql(ddl)
        ack_up_to(scene.transactions()[-1])
        move.insert(6)
        assert ids_of(client.fetch()[1]) == [6]
        moments.append((stored_with_offset(meta), [6, 7], []))
        client.call("disconnect")
    move.insert(7)
    scene.sql(f"CREATE TABLE {LAST} (id INT)")

    for text, ids, statements in moments:
        meta.write_text(text)
        move.take_over()
        client.connect(move.port, "example")
        client.call("subscribe", "")
        entries = client.read_until(LAST)
        client.call("disconnect")
        assert (ids_of(entries), statements_of(entries)) == (ids, statements), text


@pytest.mark.flavors("mysql-8.0", "mysql-8.4", "mysql-9")
def test_a_compressed_transaction_that_was_acknowledged_in_part_comes_whole(move: Move, client: JavaClient) -> None:
    scene, conf = move.scene, move.conf
    conf.instance("example", scene.server.port)
    for rows in ((1, 2), (3, 4, 5)):
        inserts = [f"INSERT INTO t VALUES ({n}, REPEAT('w', 2000))" for n in rows]
        scene.sql("SET binlog_transaction_compression = ON", "BEGIN", *inserts, "COMMIT")
    with OriginalServer(scene.server, scene.first, options=(*QUICK_START, f"-Dmeta.dir={conf.folder}")) as original:
        client.connect(original.port, "example")
        client.call("subscribe", "")
        entries: list[Entry] = []
        while 3 not in ids_of(entries):
            batch_id, entries = client.fetch(1)
            client.call("ack", batch_id)
        text = stored_with_offset(conf.folder / "example" / "meta.dat", entries[-1]["header"]["logfileOffset"])
    conf.write("example/meta.dat", text)
    move.take_over().says("compressed")
    assert move.read_ids("example", 5) == [3, 4, 5]


@pytest.mark.flavors("mariadb")
@pytest.mark.short_flavors("mariadb")
def test_a_cursor_may_name_the_file_of_the_last_checkpoint_event(move: Move) -> None:
    server = move.scene.server
    move.insert(-3, -2)  # so that the earlier file has no such event at the same offset
    for row in itertools.count(1):
        file = server.rotate()
        transaction = move.insert(row)
        events = server.query(f"SHOW BINLOG EVENTS IN '{file}'")
        named = [
            info for _, start, kind, *_, info in events if kind == "Binlog_checkpoint" and start < transaction.start
        ]
        if named[-1] != file:
            break
    move.insert(-1)
    stored = move.cursor_behind(transaction)
    stored["postion"]["journalName"] = named[-1]
    move.destination("shop", stored)
    move.take_over()
    assert move.read_ids("shop", -1) == [-1]


def test_no_event_of_a_transaction_but_its_end_passes_it(move: Move) -> None:
    move.insert(1)
    middle = move.insert(2, 3)
    move.scene.server.rotate()
    move.insert(4)
    move.conf.instance("shop", move.scene.server.port)
    move.conf.meta(
        "shop", {i: cursor_at(move.scene.server, middle, event) for i, event in enumerate(middle.events)} | {1001: None}
    )
    move.take_over().says("MAY REPEAT", "each gets all that follows its start")
    inside = len(middle.events) - 1
    assert [move.read_ids("shop", 4, i) for i in range(inside + 1)] == [[2, 3, 4]] * inside + [[4]]
    assert move.read_ids("shop", 4, 1001) == [2, 3, 4]

    move.service.stop()
    move.insert(5)
    move.service.start()
    assert [move.read_ids("shop", 5, i) for i in (0, inside, 1001)] == [[5]] * 3


def test_ddl_at_the_cursor_shapes_the_rows_and_is_sent_only_if_never_acked(move: Move, client: JavaClient) -> None:
    scene = move.scene
    ddl = "ALTER TABLE t CHANGE word renamed TEXT"
    scene.sql(ddl)
    stored = move.cursor_behind(scene.transactions()[-1], logged_gtids(scene.server))
    scene.sql("INSERT INTO t VALUES (1, 'a')", f"CREATE TABLE {LAST} (id INT)")
    for name in ("acked", "never"):
        move.destination(name, stored, "canal.instance.gtidon=true")
    assert "WILL STOP" not in move.take_over("--never-acked", "never").stdout
    for name, statements in (("acked", []), ("never", [ddl])):
        client.connect(move.port, name)
        client.call("subscribe", "")
        entries = client.read_until(LAST)
        assert (statements_of(entries), rows_of(entries)) == (statements, [{"id": "1", "renamed": "a"}])


def test_a_table_that_was_altered_later_is_foretold_and_a_dump_mends_it(move: Move, tmp_path: Path) -> None:
    scene = move.scene
    move.destination("shop", move.cursor_behind(move.insert(1)))
    dump = scene.dump_schema(tmp_path / "dump.sql")
    move.insert(2)
    scene.sql("ALTER TABLE t CHANGE word renamed TEXT")
    move.insert(3)
    move.conf.run().says(f"WILL STOP at rows whose table was altered later: {scene.db}.t")
    config = move.service.config.read_text().replace("[source.shop]", f'[source.shop]\nschema = "{dump}"')
    move.service.config.write_text(config)
    move.conf.serve(move.service)
    assert move.read_ids("shop", 3) == [2, 3]


def test_what_cannot_be_read_of_a_table_that_the_filters_leave_out_stops_nothing(move: Move) -> None:
    scene = move.scene
    scene.sql("CREATE TABLE t_black LIKE t", "CREATE TABLE other LIKE t")
    filters = [rf"canal.instance.filter.regex={scene.db}\\.T.*", "canal.instance.filter.black.regex=.*_black"]
    move.destination("shop", move.cursor_behind(move.insert(1)), *filters)
    for table in ("t_black", "other"):
        move.insert(9, table=table)
        scene.sql("SET binlog_format = STATEMENT", f"DELETE FROM {table}", f"ALTER TABLE {table} ADD more INT")
    move.insert(2)
    assert "WILL STOP" not in move.take_over().stdout
    assert move.read_ids("shop", 2) == [2]


def test_starts_without_a_cursor(move: Move) -> None:
    scene, conf = move.scene, move.conf
    move.insert(1)
    gtids = logged_gtids(scene.server)
    second = move.insert(2)
    later_file = scene.server.rotate()
    move.insert(3)
    master = "canal.instance.master"
    offset = [f"{master}.journal.name={second.file}", f"{master}.position={second.start}"]
    move.destination("offset", None, *offset, f"{master}.gtid={logged_gtids(scene.server)}")
    move.destination("file", None, f"{master}.journal.name={later_file}")
    move.destination(
        "gtids", None, f"{master}.journal.name={later_file}", f"{master}.gtid={gtids}", "canal.instance.gtidon=on"
    )
    move.destination("cursor_first", move.cursor_behind(second), *offset)
    move.destination("unknown", None)
    conf.instance("unused", scene.server.port)
    conf.refusal(status=1).says("unknown@1001: it has subscribed but has no cursor", "--from unknown@1001=now")

    inside = f"unknown={second.file}:{second.events[-1].start}"
    conf.run("--from", inside).says("warning: unused has no cursor")
    move.insert(4)
    move.conf.serve(move.service)
    expected = {"offset": 2, "file": 3, "gtids": 2, "cursor_first": 3, "unknown": 2, "unused": 4}
    assert {name: move.read_ids(name, 4) for name in expected} == {
        name: list(range(first, 5)) for name, first in expected.items()
    }


def test_offline_repeats_and_loses_nothing(move: Move) -> None:
    second = move.insert(1, 2)
    move.insert(3)
    move.destination(
        "shop",
        cursor_at(move.scene.server, second, second.events[1]),
        rf"canal.instance.filter.regex={move.scene.db}\\.t",
    )
    move.take_over("--offline").says("MAY REPEAT")
    assert move.read_ids("shop", 3) == [1, 2, 3]


def test_a_stored_subscription_replaces_the_filter_and_fields_stay_hidden(move: Move, client: JavaClient) -> None:
    scene = move.scene
    scene.sql("CREATE TABLE Users (id INT PRIMARY KEY, name TEXT, secret TEXT)")
    stored = move.cursor_behind(move.insert(1))
    move.insert(2)
    scene.sql("INSERT INTO Users VALUES (3, 'ann', 'hush')", f"CREATE DATABASE {LAST}", f"DROP DATABASE {LAST}")
    move.conf.instance(
        "shop",
        scene.server.port,
        rf"canal.instance.filter.regex={scene.db}\\.t",
        f"canal.instance.filter.black.field={scene.db}.users:SECRET/id/absent,{scene.db}.gone:a",
    )
    move.conf.meta("shop", {1001: stored}, subscription=rf"{scene.db}\.users")
    move.take_over().says("Clients will see the column id")
    client.connect(move.port, "shop")
    client.call("subscribe", "")
    assert rows_of(client.read_until(LAST)) == [{"id": "3", "name": "ann"}]


def test_a_running_service_keeps_its_positions_and_an_import_over_it_drops_old_clients(move: Move) -> None:
    first, second = move.insert(1), move.insert(2)
    move.insert(3)
    move.conf.instance("shop", move.scene.server.port)
    move.conf.meta("shop", {1001: move.cursor_behind(second), 7: move.cursor_behind(second)})
    move.take_over()
    assert move.read_ids("shop", 3) == [3]
    move.conf.meta("shop", {1001: move.cursor_behind(first)})
    move.conf.run("--overwrite-config", "--overwrite-positions", status=1).says("is in use")
    move.take_over()
    assert move.read_ids("shop", 3) == [2, 3]
    assert [pipe["name"] for pipe in move.service.status()["pipes"]] == ["shop"]


@pytest.mark.short_flavors("mariadb")
def test_a_purged_or_reset_log_is_never_passed_over(start_server: Callable[..., Server], service: Service) -> None:
    move = Move(Scene(start_server()), service)
    server = move.scene.server
    behind = move.cursor_behind(move.insert(1), logged_gtids(server))
    last_in_file = move.cursor_behind(move.insert(2), logged_gtids(server))
    purge_before(server, server.rotate())
    move.scene.restart_log()
    move.insert(3)
    for stored, by_gtid, flags in (
        (behind, True, []),
        (last_in_file, False, []),
        (last_in_file, True, ["--never-acked=shop"]),
    ):
        move.destination("shop", stored, f"canal.instance.gtidon={by_gtid}")
        move.conf.refusal(*flags, status=1).says("has purged the cursor's", "--from shop@1001=earliest")
    move.take_over().says("behind the cursor's GTID set")
    assert move.read_ids("shop", 3) == [3]
    service.kill()

    reset_logs(server)
    move.scene.restart_log()
    for row in range(4, 12):
        move.insert(row)
    move.conf.refusal(status=1).says("its binlog was reset or restored")


@pytest.mark.short_flavors("mariadb")
def test_a_cursor_of_another_server(start_server: Callable[..., Server], service: Service) -> None:
    primary, replica = start_server(), start_server(*replication.REPLICA_OPTIONS)
    replication.replicate(replica, primary.port)
    move = Move(Scene(primary), service)
    stored = move.cursor_behind(move.insert(1), logged_gtids(primary))
    move.insert(2)
    replication.catch_up(replica, primary)
    move.conf.meta("shop", {1001: stored})

    move.conf.instance("shop", replica.port)
    move.conf.refusal(status=1).says(
        f"its server_id is {replica.port}, and the cursor's {primary.port}", "start by time"
    )

    move.conf.instance("shop", replica.port, "canal.instance.gtidon=true")
    move.take_over().says("behind the cursor's GTID set")
    assert move.read_ids("shop", 2) == [2]

    # As after Canal has switched to its standby, whose name it has stored in another form.
    move.conf.instance("shop", replica.port, f"canal.instance.standby.address=127.0.0.1:{primary.port}")
    move.take_over().says("at the end of a transaction")
    assert move.read_ids("shop", 2) == [2]
