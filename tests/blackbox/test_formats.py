"""The formats' switches, refusals and warnings, on the command line and in each sink."""

import base64
import json
import random
import re
from decimal import Decimal

import pytest
from http_receiver import Receiver
from scene import Scene

from service import file_sink, read_lines

one_server = pytest.mark.flavors("mysql-8.4")
TABLE = "CREATE TABLE t (id INT PRIMARY KEY, n INT, note TEXT)"
LAX = "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'"


def tail(cli, scene, flags, table="t"):
    return cli.tail(scene.url, scene.start, "--include", f"{scene.db}.{table}", *flags.split())


def test_places_are_those_that_the_server_lists(scene, cli):
    scene.sql(TABLE, "INSERT INTO t VALUES (1, 1, 'a'), (2, 2, NULL)", "UPDATE t SET n = 3 WHERE id = 2")
    inserts, update = scene.row_transactions()
    rows = [(inserts, 0), (inserts, 1), (update, 0)]

    def event(transaction, kind):
        return next(event for event in transaction.events if re.search(kind, event.kind))

    sources = [message["source"] for message in tail(cli, scene, "--format debezium").done_quietly()]
    assert [[source[name] for name in ("gtid", "file", "pos", "row", "server_id")] for source in sources] == [
        [transaction.name, transaction.file, event(transaction, "(Write|Update)_rows").start, row, scene.server.port]
        for transaction, row in rows
    ]

    messages = cli.decode(*scene.files(), "--format", "maxwell", "--with-keys").done_quietly()
    seconds = [message["value"].pop("ts") for message in messages]
    assert seconds == [source["ts_ms"] // 1000 for source in sources]
    head = {"database": scene.db, "table": "t"}
    xids = [int(re.findall(r"\d+", event(transaction, "Xid").info)[0]) for transaction, _ in rows]
    assert [message["key"] for message in messages] == [head | {"pk.id": id} for id in (1, 2, 2)]
    assert [message["value"] for message in messages] == [
        head | {"type": "insert", "xid": xids[0], "xoffset": 0, "data": {"id": 1, "n": 1, "note": "a"}},
        head | {"type": "insert", "xid": xids[1], "commit": True, "data": {"id": 2, "n": 2, "note": None}},
        head | {"type": "update", "xid": xids[2], "commit": True, "data": scene.select("t")[1], "old": {"n": 2}},
    ]


@one_server
def test_debezium_has_no_gtid_where_the_server_logs_none(start_server, cli):
    scene = Scene(start_server(gtid=False))
    scene.sql(TABLE, "INSERT INTO t VALUES (1, 1, 'a')")
    assert [message["source"]["gtid"] for message in tail(cli, scene, "--format debezium").done()] == [None]


@one_server
def test_precise_decimals_are_the_shortest_twos_complement(scene, cli):
    chance = random.Random(1)
    numbers = [sign * (2**bits + step) for bits in range(215) for step in (-1, 0, 1) for sign in (1, -1)]
    numbers += [chance.randrange(-(10**digits) + 1, 10**digits) for digits in range(1, 66) for _ in range(5)]
    values = ", ".join(f"({id}, '{number}e-7')" for id, number in enumerate(numbers))
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, d DECIMAL(65,7))", f"INSERT INTO t VALUES {values}")
    stored = [int(f"{row['d']:f}".replace(".", "")) for row in scene.select("t")]
    assert stored == numbers
    assert [base64.b64decode(message["after"]["d"]) for message in tail(cli, scene, "--format debezium").done()] == [
        number.to_bytes((~number if number < 0 else number).bit_length() // 8 + 1, "big", signed=True)
        for number in stored
    ]


@one_server
def test_values_that_the_originals_get_wrong_are_exact(scene, cli):
    scene.sql(
        LAX,
        """CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, y YEAR, span TIME(1), d DATE, zero TIMESTAMP(2) NULL,
           e ENUM('a'), doc JSON, Shape GEOMETRY)""",
        """INSERT INTO t VALUES (18446744073709551615, 0, '-838:59:58.5', '2020-00-01', 0, 'other', '[1e30, " a "]',
           ST_GeomFromText('GEOMETRYCOLLECTION(MULTIPOINT(1 2,0.1 -1e20),GEOMETRYCOLLECTION())'))""",
    )
    [maxwell] = tail(cli, scene, "--format maxwell").done_quietly()
    assert maxwell["data"] == {
        "id": 2**64 - 1,
        "y": 0,
        "span": "-838:59:58.5",
        "d": "2020-00-01",
        "zero": "0000-00-00 00:00:00.00",
        "e": None,
        "doc": [1e30, " a "],
        "Shape": f"GEOMETRYCOLLECTION (MULTIPOINT ((1 2), (0.1 {Decimal('-1e20'):f})), GEOMETRYCOLLECTION EMPTY)",
    }
    [debezium] = tail(cli, scene, "--format debezium").done()
    assert [debezium["after"][name] for name in ("id", "y", "e")] == [2**64 - 1, 0, ""]


@pytest.mark.flavors("mariadb")
def test_what_a_format_cant_show_is_warned_of_once_or_refused(scene, cli):
    scene.sql(
        LAX,
        "CREATE TABLE t (id INT PRIMARY KEY, d DATE, p POINT NOT NULL)",
        "INSERT IGNORE INTO t (id, d) VALUES (1, 0), (2, '2020-01-00')",
        "TRUNCATE t",
        "TRUNCATE t",
    )
    outcome = tail(cli, scene, "--format debezium")
    assert [message["after"] for message in outcome.done()] == [{"id": id, "d": None, "p": None} for id in (1, 2)]
    for warning, words in zip(outcome.warnings, ("d holds a zero date", "p holds bytes", "truncated"), strict=True):
        assert f"{scene.db}.t: " in warning and words in warning
    assert len(tail(cli, scene, "--format maxwell").warnings) == 2
    assert len(tail(cli, scene, "--format maxwell --truncates false").warnings) == 1

    scene.sql(LAX, "INSERT INTO t VALUES (3, '2023-02-31', POINT(1, 2))")
    place = scene.row_transactions()[-1].pos
    assert len(tail(cli, scene, "--format debezium").stopped(place, f"{scene.db}.t", "column d", "its month")) == 2


@one_server
def test_unknown_columns_and_statements(scene, cli):
    scene.sql(TABLE)
    scene.restart_log()
    scene.sql("SET binlog_format = STATEMENT", "INSERT INTO t VALUES (1, 1, 'a')")
    [query] = tail(cli, scene, "--format canal-json --statements emit").done()
    assert (query["type"], query["isDdl"], query["sql"]) == ("QUERY", False, "INSERT INTO t VALUES (1, 1, 'a')")
    outcome = tail(cli, scene, "--format maxwell --statements emit")
    assert outcome.done() == [] and "no message is written" in outcome.warnings[-1]

    scene.restart_log()
    scene.sql("DELETE FROM t")
    files = scene.files()
    for name in ("canal-json", "debezium", "maxwell"):
        assert cli.decode(*files, "--format", name).stopped(f"{scene.db}.t", "unknown", "schema dump") == []


@one_server
def test_key_changes_and_tombstones_in_every_format(scene, cli):
    scene.sql("CREATE TABLE t (a INT, B CHAR(1), n INT, PRIMARY KEY (B, a))", "INSERT INTO t VALUES (1, 'x', 0)")
    scene.restart_log()
    scene.sql("UPDATE t SET B = 'X'", "UPDATE t SET n = 1")
    old, new = {"B": "x", "a": 1}, {"B": "X", "a": 1}

    def keys_and_kinds(flags):
        messages = tail(cli, scene, f"--with-keys {flags}").done_quietly()
        return [(m["key"], m["value"] and (m["value"].get("op") or m["value"]["type"])) for m in messages]

    split = "--split-key-changes true --tombstones true"
    assert keys_and_kinds("") == [(new, "update")] * 2
    assert list(keys_and_kinds("")[0][0]) == ["B", "a"]
    assert keys_and_kinds(split) == [(old, "delete"), (old, None), (new, "insert"), (new, "update")]
    assert keys_and_kinds(f"--format canal-json {split}") == [
        (old, "DELETE"), (old, None), (new, "INSERT"), (new, "UPDATE")
    ]  # fmt: skip
    assert keys_and_kinds("--format debezium --split-key-changes false") == [(new, "u")] * 2
    assert [key["pk.b"] for key, _ in keys_and_kinds(f"--format maxwell {split}")] == list("xxXX")
    assert [message["op"] for message in tail(cli, scene, "--format debezium").done()] == list("dcu")

    delete, insert, _ = tail(cli, scene, "--split-key-changes true").done()
    assert (delete["tx"], delete["seq"], "last" in delete) == (insert["tx"], insert["seq"], False) and insert["last"]
    assert (delete["before"], insert["after"]) == (old | {"n": 0}, new | {"n": 0})
    assert "after" not in delete and "before" not in insert


@one_server
def test_partial_images_keep_their_key_or_are_refused(scene, cli):
    scene.sql(TABLE, "INSERT INTO t VALUES (1, 1, 'a')")
    scene.restart_log()
    scene.sql("SET binlog_row_image = MINIMAL", "UPDATE t SET n = 2", "UPDATE t SET id = 5")
    canal = tail(cli, scene, "--format canal-json --with-keys").done_quietly()
    assert [(m["key"], m["value"]["data"], m["value"]["old"]) for m in canal] == [
        ({"id": 1}, [{"id": "1", "n": "2"}], [{}]),
        ({"id": 5}, [{"id": "5"}], [{"id": "1"}]),
    ]
    assert (canal[1]["value"]["mysqlType"], canal[1]["value"]["sqlType"]) == ({"id": "int"}, {"id": 4})
    maxwell = tail(cli, scene, "--format maxwell").done_quietly()
    assert [(m["data"], m["old"]) for m in maxwell] == [({"id": 1, "n": 2}, {}), ({"id": 5}, {"id": 1})]
    assert tail(cli, scene, "--format debezium").stopped("column n", "binlog_row_image=FULL") == []
    assert len(tail(cli, scene, "--split-key-changes true").stopped("column n", "new key")) == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--format avro", "--format"),
        ("--schema-block", "for the debezium format"),
        ("--format maxwell --decimals string", "for the debezium format"),
        ("--format debezium --time-zone +08:00", "for the canal-json format"),
        ("--format canal-json --time-zone Nowhere/Town", "time zone is not known"),
        ("--format debezium --ddl true", "no messages for DDL"),
        ("--format maxwell --truncates true", "no message for TRUNCATE"),
        ("--format debezium --tombstones true", "--with-keys"),
    ],
)
def test_switches_that_dont_fit_are_wrong_usage(cli, flags, words):
    cli.decode("-", *flags.split()).stopped(words, status=2)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('sink = "stdout"\nformat = "canal"', 'did you mean "canal-json"'),
        ('sink = "stdout"\nformat = "maxwell"\nschema_block = true', "pipe.p.schema_block: the schema block is for"),
        ('sink = "stdout"\nformat = "debezium"\ntombstones = true', "pipe.p.tombstones: it needs with_keys"),
        ('sink = "redis://127.0.0.1:1"\nformat = "maxwell"', "pipe.p.format: it is for rules"),
    ],
)
def test_keys_that_dont_fit_are_refused(cli, service, keys, words):
    service.configure("mysql://cdc@127.0.0.1:1", f"[pipe.p]\n{keys}")
    cli.run("run", "--check", service.config).stopped(words, status=2)


@one_server
def test_every_sink_of_messages_takes_a_format(sink_table, scene, service, redis):
    with Receiver() as receiver:
        sink_table.configure(
            file=f'{file_sink("file")}\nformat = "debezium"\nschema_block = true\nwith_keys = true\nserver_name = "s"',
            out='sink = "stdout"\nformat = "canal-json"\nddl = false',
            hook=f'sink = "{receiver.origin}/hook"\nformat = "maxwell"\nbody = "array"\nbatch_changes = 1',
            queue=f'sink = "{redis.url}"\nformat = "debezium"\n[[pipe.queue.rule]]\ntype = "list"\nkey = "row:{{id}}"',
        ).start()
        scene.sql("ALTER TABLE t COMMENT 'no message'", "INSERT INTO t VALUES (1, 'a')", "UPDATE t SET id = 2")
        service.wait_until(lambda: len(receiver.accepted("/hook")) >= 2 and redis.has("row:2"), "the update")
        assert [[(m["type"], m["data"]["id"]) for m in post.events] for post in receiver.posts] == [
            [("insert", 1)],
            [("update", 2)],
        ]
    lines = service.wait_for_lines(service.home / "file.jsonl", 4)
    assert [(m["key"]["payload"]["id"], m["value"] and m["value"]["payload"]["op"]) for m in lines] == [
        (1, "c"), (1, "d"), (1, None), (2, "c")
    ]  # fmt: skip
    assert lines[3]["value"]["schema"]["name"] == f"s.{scene.db}.t.Envelope"
    assert [lines[3]["value"]["payload"]["after"]] == sink_table.rows()
    assert [(m["type"], m["data"], m["old"]) for m in service.wait_for_lines(service.stdout, 2)] == [
        ("INSERT", [{"id": "1", "note": "a"}], None),
        ("UPDATE", [{"id": "2", "note": "a"}], [{"id": "1"}]),
    ]
    lists = {key: value for key, value in redis.contents().items() if key.startswith("row:")}
    assert {key: [json.loads(entry)["op"] for entry in entries] for key, entries in lists.items()} == {
        "row:1": ["c", "d"],
        "row:2": ["c"],
    }


@one_server
def test_a_change_that_the_format_refuses_is_a_dead_letter(sink_table, scene, service):
    sink_table.configure(p=f'{file_sink("p")}\nformat = "debezium"\ndead_letter = "dead"').start()
    scene.sql(
        LAX,
        "CREATE TABLE days (id INT PRIMARY KEY, d DATE)",
        "INSERT INTO days VALUES (1, '1970-01-02')",
        "UPDATE days SET id = 2, d = '2023-02-31'",
        "INSERT INTO days VALUES (3, '1970-01-04')",
    )
    lines = service.wait_for_lines(service.home / "p.jsonl", 2)
    assert [line["after"] for line in lines] == [{"id": 1, "d": 1}, {"id": 3, "d": 3}]
    [letter] = read_lines(service.home / "dead")
    assert "2023-02-31" in json.dumps(letter) and "a day that its month lacks" in json.dumps(letter)
