"""The library's BinlogClient and EventReader, through tests/tools/client_probe.cc."""

from contextlib import ExitStack

import pytest
from replication import REPLICA_OPTIONS, catch_up, promote, replicate
from scene import Scene, logged_gtids, reset_logs

from cli import Cli, afters, ids

pytestmark = pytest.mark.short_flavors("mysql-8.4", "mariadb")
TABLE = "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)"
# It leaves the table map as it was.
SWAP = "ALTER TABLE t MODIFY b INT AFTER id"


@pytest.fixture
def probe(tool):
    """`probe("listen", url, until="end")`; a trailing underscore is dropped from a setting's name."""
    with ExitStack() as stack:
        cli = Cli(tool("client_probe"), stack)
        yield lambda mode, *sources, **settings: cli.run(
            mode, *[f"{key.rstrip('_')}={value}" for key, value in settings.items()], *sources
        )


def said(events, what):
    return [event["text"] for event in events if event["op"] == what]


def checkpoint(events):
    (text,) = said(events, "checkpoint")
    return text


def story(events):
    """The calls in order, with the positions between two others as one, and none right behind the start."""
    words = []
    for event in events:
        if event["op"] != "position" or words[-1] not in ("position", "start"):
            words.append(event["op"])
    return " ".join(words)


def test_listeners_are_called_in_order(probe, scene):
    scene.sql(TABLE, "INSERT INTO t VALUES (1, 2, 3), (2, 3, 4)", "TRUNCATE t")
    events = probe("listen", scene.url, from_=scene.start, until="end").done()
    calls = "start on_ddl position on_ddl position insert insert position truncate position returned checkpoint"
    assert story(events) == calls
    assert said(events, "returned") == ["true"] and said(events, "on_ddl")[1] == TABLE
    assert said(events, "position")[-1] == checkpoint(events)


@pytest.mark.parametrize("source", ["server", "files"])
@pytest.mark.parametrize("failing", [1, 2, 3, 4])
def test_exception_from_a_listener_leaves_the_change_to_come_again(probe, scene, source, failing):
    scene.sql(TABLE, "INSERT INTO t (id) VALUES (1), (2), (3)", "INSERT INTO t (id) VALUES (4)")
    sources = scene.files() if source == "files" else [scene.url]
    bounds = {"from_": scene.start, "until": "end"} if source == "server" else {}
    first = probe("listen", *sources, throw_at=failing, takes_errors=1, **bounds).done()
    assert said(first, "thrown") == ["from the listener"] and said(first, "afterwards") == ["ended"]
    assert ids(first) == [1, 2, 3][: failing - 1] and not said(first, "error")
    rest = probe("listen", *sources, resume=checkpoint(first), **bounds).done()
    assert ids(first + rest) == [1, 2, 3, 4] and not said(rest, "on_ddl")
    again = probe("listen", *sources, resume=said(first, "position")[-1], **bounds).done()
    assert ids(again) == ([4] if failing == 4 else [1, 2, 3, 4])


def test_resuming_again_and_again_inside_a_transaction_of_several_batches(probe, scene):
    count = 17000
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    scene.restart_log()
    scene.sql("INSERT INTO t VALUES " + ",".join(f"({number})" for number in range(count)))
    settings, seen = {"from_": scene.start}, []
    for step in (16384, 100, count - 16484):
        events = probe("iterate", scene.url, until="end", stop_at=step, **settings).done()
        seen += ids(events)
        settings = {"resume": said(events, "after_change")[0]}
    assert seen == list(range(count))
    assert ids(probe("iterate", scene.url, until="end", **settings).done()) == []
    assert ids(probe("iterate", scene.url, until="end", resume=checkpoint(events)).done()) == [count - 1]


@pytest.mark.parametrize("start", ["now", "offset"])
def test_names_are_those_of_the_time_after_later_ddl(probe, scene, start):
    scene.sql(TABLE)
    scene.restart_log()
    first = probe("listen", scene.url, from_="now" if start == "now" else scene.start, until="end").done()
    scene.sql("INSERT INTO t (id, a, b) VALUES (1, 10, 20)", SWAP, "INSERT INTO t (id, a, b) VALUES (2, 10, 20)")
    rows = scene.select("t")
    scene.sql("DROP TABLE t")
    for text in (said(first, "start")[0], checkpoint(first)):
        assert afters(probe("listen", scene.url, resume=text, until="end").done()) == rows


@pytest.mark.flavors("mysql-8.4")
def test_empty_first_run_without_gtids_gives_a_checkpoint(probe, start_server):
    scene = Scene(start_server(gtid=False))
    scene.sql(TABLE)
    first = probe("listen", scene.url, until="end").done()
    scene.sql("INSERT INTO t VALUES (1, 10, 20), (2, 10, 20)", SWAP)
    second = probe("listen", scene.url, resume=checkpoint(first), throw_at=2).done()
    rest = probe("listen", scene.url, resume=checkpoint(second), until="end").done()
    assert afters(second + rest) == scene.select("t")


def test_start_at_a_gtid_set_is_resumed(probe, scene):
    scene.sql(TABLE)
    gtids = logged_gtids(scene.server)
    scene.sql("INSERT INTO t VALUES (1, 10, 20)", "INSERT INTO t VALUES (2, 10, 20)")
    first = probe("iterate", scene.url, from_=gtids, stop_at=1).done()
    rest = probe("iterate", scene.url, resume=said(first, "after_change")[0], until="end").done()
    assert afters(first + rest) == scene.select("t")


def test_table_that_the_checkpoint_lacks_stops_the_stream_after_later_ddl(probe, scene):
    scene.sql(TABLE)
    first = probe("listen", scene.url, include="elsewhere", until="end").done()
    scene.sql("INSERT INTO t VALUES (1, 10, 20)", SWAP)
    events = probe("listen", scene.url, resume=checkpoint(first), until="end", takes_errors=1).done()
    assert "unknown" in said(events, "error")[0] and said(events, "returned") == ["false"] and ids(events) == []


def test_files_that_defined_the_tables_may_be_gone(probe, scene):
    scene.sql(TABLE)
    scene.server.rotate()
    scene.sql("INSERT INTO t VALUES (1, 10, 20)", "INSERT INTO t VALUES (2, 10, 20)")
    defining, filling = scene.files()
    first = probe("iterate", defining, filling, stop_at=3).done()  # behind two DDL statements
    (text,) = said(first, "after_change")
    assert afters(first + probe("iterate", filling, resume=text).done()) == scene.select("t")
    assert probe("iterate", defining, resume=text).stopped("is not in the files") == []
    probe("iterate", scene.url, resume=text).stopped("is from files")


def test_snapshot_is_resumed(probe, scene):
    scene.sql(TABLE, "INSERT INTO t (id) VALUES " + ",".join(f"({number})" for number in range(10)))
    settings = {"include": scene.db, "snapshot": 2, "until": "end"}
    first = probe("iterate", scene.url, stop_at=4, **settings).done()
    (text,) = said(first, "after_change")
    rest = probe("iterate", scene.url, resume=text, **settings).done()
    assert sorted(set(ids(first + rest))) == list(range(10)) and 0 not in ids(rest)
    assert ids(probe("iterate", scene.url, resume=checkpoint(rest), **settings).done()) == []
    probe("iterate", scene.url, resume=text).stopped("middle of a snapshot")
    scene.sql("INSERT INTO t (id) VALUES (10)")
    assert ids(probe("iterate", scene.url, resume=checkpoint(rest), **settings).done()) == [10]


def test_resuming_inside_a_transaction_on_a_promoted_replica(probe, start_server):
    primary, replica = start_server(), start_server(*REPLICA_OPTIONS)
    for _ in range(3):  # so that no file name or offset means the same on both
        primary.rotate()
    scene = Scene(primary)
    scene.sql(TABLE, "INSERT INTO t VALUES (1, 10, 20), (2, 10, 20), (3, 10, 20)", SWAP)
    replicate(replica, primary.port)
    catch_up(replica, primary)
    first = probe("listen", primary.url, from_=scene.start, throw_at=2).done()
    primary.kill()
    promote(replica)
    scene.server = replica
    scene.sql("INSERT INTO t (id, a, b) VALUES (4, 10, 20)")
    rest = probe("listen", replica.url, resume=checkpoint(first), until="end").done()
    assert afters(first + rest) == scene.select("t")

    reset_logs(replica)
    scene.sql("INSERT INTO t (id) VALUES (5)")
    events = probe("listen", replica.url, resume=checkpoint(rest), until="end").done()
    assert "diverged" in said(events, "thrown")[0] and ids(events) == [] and not said(events, "start")


@pytest.mark.flavors("mariadb")
def test_damaged_checkpoints_are_refused(probe, scene):
    text = checkpoint(probe("listen", scene.url, until="end").done())
    changed = [text[:at] + ("A" if text[at] != "A" else "B") + text[at + 1 :] for at in (0, 9, 40, len(text) - 9)]
    for damaged in ("", "rowtap1.", "rowtap1..", "rowtap1.====.====", text[:-1], text[:-4], text[:60], *changed):
        probe("listen", scene.url, resume=damaged, until="end").stopped("checkpoint is damaged")
    probe("listen", scene.url, resume=text.replace("rowtap1.", "rowtap2.")).stopped("newer rowtap")


@pytest.mark.parametrize("source", ["server", "files"])
def test_raw_events_are_those_that_the_server_lists(probe, scene, source):
    scene.sql(TABLE, "INSERT INTO t VALUES (1, 2, NULL), (2, 3, 4)")
    before = scene.select("t")
    scene.sql("UPDATE t SET a = a + 10")
    after = scene.select("t")
    scene.sql("XA START 'x'", "DELETE FROM t", "XA END 'x'", "XA PREPARE 'x'", "XA ROLLBACK 'x'")
    files = scene.files()
    if source == "files":
        events = probe("events", *files).done()
    else:
        events = probe("events", scene.url, from_=scene.start, until="end").done()
    events = {event["offset"]: event for event in events if event["file"] == scene.first and event["offset"]}
    listed = scene.sql(f"SHOW BINLOG EVENTS IN '{scene.first}'")
    # A server sends its annotations only on request.
    listed = [row for row in listed if source == "files" or row[2] != "Annotate_rows"]
    assert [(at, at + event["size"]) for at, event in events.items()] == [(row[1], row[4]) for row in listed]
    for _, offset, kind, _, _, info in listed:
        if kind in ("Format_desc", "Gtid", "Query", "Table_map", "Xid", "Rotate"):
            assert events[offset]["detail"] and events[offset]["detail"] in info, (kind, info)
    rows = [pair for event in events.values() if isinstance(event["detail"], list) for pair in event["detail"]]
    assert rows == [[None, row] for row in before] + list(map(list, zip(before, after))) + [
        [row, None] for row in after
    ]
    transactions = scene.transactions()
    assert [at for at, event in events.items() if event["starts"]] == [each.start for each in transactions]
    assert [at + event["size"] for at, event in events.items() if event["ends"]] == [each.end for each in transactions]


def test_raw_events_begin_at_the_start_and_obey_the_filter(probe, scene):
    scene.sql(TABLE, "CREATE TABLE u LIKE t", "INSERT INTO t (id) VALUES (1)")
    scene.sql("INSERT INTO u (id) VALUES (2)", "INSERT INTO t (id) VALUES (3)")
    second = scene.row_transactions()[1]
    events = probe("events", *scene.files(), from_=second.pos, include=f"{scene.db}.t").done()
    assert events[0]["offset"] == second.start
    assert [event["detail"] for event in events if isinstance(event["detail"], list)] == [
        [[None, scene.select("t")[1]]]
    ]


@pytest.mark.flavors("mysql-8.4")
@pytest.mark.parametrize("count", [2, 20000])
def test_raw_events_of_a_compressed_transaction(probe, scene, count):
    scene.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, v CHAR(64))",
        "SET binlog_transaction_compression = ON",
        "INSERT INTO t VALUES " + ",".join(f"({number}, SHA2({number}, 256))" for number in range(count)),
    )
    packed = [event for event in probe("events", *scene.files()).done() if event["packed"]]
    rows = [after for event in packed if isinstance(event["detail"], list) for _, after in event["detail"]]
    assert rows == scene.select("t")
    assert [event["ends"] for event in packed] == [False] * (len(packed) - 1) + [True]


def test_raw_events_are_not_repeated_at_a_gap(probe, scene):
    scene.server.rotate()
    scene.server.rotate()
    first, _, third = scene.files()
    events = probe("events", first, third).done()
    listed = [row for file in (first, third) for row in scene.sql(f"SHOW BINLOG EVENTS IN '{file.name}'")]
    assert [(event["file"], event["offset"]) for event in events] == [row[:2] for row in listed]
