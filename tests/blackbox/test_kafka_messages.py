"""Which topic, key and partition a change gets in Kafka, as the Java consumer and Canal's own rules see it."""

import json
import subprocess
from collections.abc import Iterator

import pytest
from canal_tools import SERVER_VERSION
from java_tools import java_program
from kafka_pipe import KafkaPipe, by_key
from kafka_server import Kafka, Record

from cli import PATIENCE_SECONDS

pytestmark = [pytest.mark.flavors("mysql-8.4", "mariadb"), pytest.mark.short_flavors("mysql-8.4")]


@pytest.fixture(scope="module")
def kafka() -> Iterator[Kafka]:
    with Kafka() as running:
        yield running


@pytest.fixture
def pipe(scene, service, kafka) -> KafkaPipe:
    return KafkaPipe(scene, service, kafka)


def images(events: list) -> list[tuple]:
    return [(event["op"], event.get("before"), event.get("after")) for event in events]


def values(rows: range, rest: str = "") -> str:
    return ",".join(f"({row}{rest.format(row)})" for row in rows)


def test_a_row_stays_in_the_java_clients_partition_of_its_key(pipe, scene, kafka):
    scene.sql("CREATE TABLE t (n INT, name VARCHAR(20), id INT, PRIMARY KEY (id, name))")
    pipe.start('topic = "DB.of-{table}"\npartitions = 8\ntopic_config = { retention.ms = 7200000 }')
    scene.sql("INSERT INTO t (id, name, n) VALUES " + values(range(100), ", '行{}', 0"), "UPDATE t SET n = 1")
    rows = scene.select("t")
    scene.sql("DELETE FROM t")

    records = pipe.wait_for("of-t", 300)
    held = {tuple(sorted(json.loads(key).items())): images(events) for key, events in by_key(records).items()}
    assert held == {
        (("id", row["id"]), ("name", row["name"])): [
            ("insert", None, row | {"n": 0}),
            ("update", row | {"n": 0}, row),
            ("delete", row, None),
        ]
        for row in rows
    }
    assert {record.partition for record in records} == set(range(8))
    assert kafka.ask("describe", topic=f"{pipe.db}.of-t")["retention.ms"] == "7200000"
    checkpoints = kafka.ask("describe", topic=pipe.checkpoint_topic)
    assert (checkpoints["partitions"], checkpoints["cleanup.policy"]) == (1, "compact")


def test_a_key_change_is_a_delete_and_an_insert(pipe, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    pipe.start("partitions = 8")
    scene.sql("INSERT INTO t VALUES (1, 5)", "UPDATE t SET id = 2", "INSERT INTO t VALUES (1, 6)")
    held = by_key(pipe.wait_for("t", 4))
    assert {key: images(events) for key, events in held.items()} == {
        '{"id":1}': [
            ("insert", None, {"id": 1, "n": 5}),
            ("delete", {"id": 1, "n": 5}, None),
            ("insert", None, {"id": 1, "n": 6}),
        ],
        '{"id":2}': [("insert", None, {"id": 2, "n": 5})],
    }


def test_debezium_messages_have_their_tombstones_and_headers(pipe, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    pipe.start('format = "debezium"\npartitions = 8')
    scene.sql("INSERT INTO t VALUES (1, 5)", "UPDATE t SET id = 2", "DELETE FROM t")
    records = pipe.wait_for("t", 6)
    held = {
        key: [(record.value and record.event["op"], record.headers) for record in records if record.key == key]
        for key in by_key(records)
    }
    new, old = {"__debezium.newkey": '{"id":2}'}, {"__debezium.oldkey": '{"id":1}'}
    assert held == {'{"id":1}': [("c", {}), ("d", new), (None, new)], '{"id":2}': [("c", old), ("d", {}), (None, {})]}


def test_a_key_with_its_schema_does_not_depend_on_defaults(pipe, scene):
    scene.sql("CREATE TABLE t (id INT, day DATE DEFAULT '1970-1-1', PRIMARY KEY (id, day))")
    pipe.start('format = "debezium"\nschema_block = true\npartitions = 8')
    scene.sql("INSERT INTO t VALUES (1, '2020-01-01')", "ALTER TABLE t ALTER id SET DEFAULT 5", "DELETE FROM t")
    assert len({record.key for record in pipe.wait_for("t", 3)}) == 1


@pytest.mark.parametrize("name", ["canal-json", "maxwell"])
def test_other_formats_are_keyed_by_row_too(pipe, scene, name):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    pipe.start(f'format = "{name}"\npartitions = 8')
    scene.sql(f"INSERT INTO t VALUES {values(range(30), ', 0')}", "UPDATE t SET n = 1", "DELETE FROM t")
    kinds = [[event["type"].lower() for event in events] for events in by_key(pipe.wait_for("t", 90)).values()]
    assert kinds == [["insert", "update", "delete"]] * 30


def test_rules_choose_keys_and_partitions(pipe, scene, kafka):
    scene.sql(*(f"CREATE TABLE {name} (id INT PRIMARY KEY, owner VARCHAR(9))" for name in ("keyed", "placed", "whole")))
    pipe.start("""partitions = 8
        partition_by = "{db}.{table}"
        [[pipe.DB.rule]]
        table = "DB.placed"
        partition_by = "{owner}"
        [[pipe.DB.rule]]
        table = "DB.keyed"
        topic = "DB.owners"
        key = "{owner}"
        partition_by = "{owner}"
        [[pipe.DB.rule]]
        table = "DB.kyed"
    """)
    assert "no table of the pipe matches" in pipe.service.log
    for table in ("keyed", "placed", "whole"):
        scene.sql(f"INSERT INTO {table} VALUES {values(range(20), ', ' + repr('o{}'))}, (20, NULL)")
        scene.sql(f"UPDATE {table} SET owner = 'o7' WHERE id = 3")

    def owner(record: Record) -> str:
        return (record.event.get("after") or record.event["before"])["owner"] or ""

    keyed, placed = pipe.wait_for("owners", 23), pipe.wait_for("placed", 23)
    assert all(record.key == owner(record) for record in keyed)
    held = by_key(keyed)
    assert images(held["o3"]) == [
        ("insert", None, {"id": 3, "owner": "o3"}),
        ("delete", {"id": 3, "owner": "o3"}, None),
    ]
    assert [(event["after"]["id"], event.get("last")) for event in held["o7"]] == [(7, None), (3, True)]
    assert all(record.partition == kafka.partition_of(owner(record), 8) for record in placed)
    assert {record.key for record in placed} == {f'{{"id":{n}}}' for n in range(21)}
    assert {record.partition for record in pipe.wait_for("whole", 22)} == {kafka.partition_of(f"{pipe.db}.whole", 8)}


def test_a_column_that_is_not_logged_is_refused(pipe, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, owner INT, n INT)")
    pipe.start('key = "{owner}"')
    scene.sql("INSERT INTO t VALUES (1, 7, 0)", "SET binlog_row_image = MINIMAL", "UPDATE t SET n = 1")
    problem = pipe.wait_for_problem("stopped")
    assert "(id = 1)" in problem and "did not log its column owner" in problem
    assert [record.key for record in pipe.wait_for("t", 1)] == ["7"]


def test_statements_are_in_order_with_a_table_that_has_no_key(pipe, scene, kafka):
    pipe.start("partitions = 8")
    scene.sql("CREATE TABLE `日志 1` (n INT)", "INSERT INTO `日志 1` VALUES (1), (2)", "TRUNCATE `日志 1`")
    scene.sql(f"ALTER DATABASE {pipe.db} CHARACTER SET latin1")
    records = pipe.wait_for("_u65e5_u5fd7_u00201", 4)
    assert [(record.key, record.event["op"]) for record in records] == [
        (None, operation) for operation in ("ddl", "insert", "insert", "truncate")
    ]
    assert {record.partition for record in records} == {kafka.partition_of(f"{pipe.db}.日志 1", 8)}
    [statement] = pipe.wait_for("_ddl", 1)
    assert statement.partition == 0 and statement.event["sql"].startswith("ALTER DATABASE")


def test_statements_can_have_a_topic_and_reach_all_partitions(pipe, scene):
    pipe.start("""partitions = 3
        ddl_topic = "{db}.schema"
        ddl_to_all_partitions = true
        topic_config = { "cleanup.policy" = "compact" }
    """)
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", f"INSERT INTO t VALUES {values(range(20))}", "TRUNCATE t")
    scene.sql(f"INSERT INTO t VALUES {values(range(20))}")
    records = pipe.wait_for("t", 43)
    for partition in range(3):
        operations = [record.event["op"] for record in records if record.partition == partition]
        inserts = ["insert"] * (len(operations) // 2)
        assert inserts and operations == [*inserts, "truncate", *inserts]
    statements = [(record.partition, record.key, record.event["op"]) for record in pipe.wait_for("schema", 3)]
    assert statements == [(partition, f"{pipe.db}.t", "ddl") for partition in range(3)]


def test_a_snapshot_fills_the_topic(pipe, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", f"INSERT INTO t VALUES {values(range(3000))}")
    pipe.start('snapshot = true\nbatch_size = "64KiB"')
    assert [record.event["after"] for record in pipe.wait_for("t", 3000)] == scene.select("t")


def test_a_missing_topic_is_waited_for_if_it_may_not_be_created(pipe, scene, kafka):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    kafka.create(pipe.checkpoint_topic)
    pipe.start("create_topics = false")
    assert "set its cleanup.policy to compact" in pipe.service.log
    scene.sql("INSERT INTO t VALUES (1)")
    pipe.wait_for_problem("retrying", f"{pipe.db}.t: it does not exist")
    kafka.create(f"{pipe.db}.t")
    pipe.wait_for_ids("t", [1])


def test_a_topic_that_kafka_will_not_create_stops_the_pipe(pipe, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    pipe.start("topic_config = { no.such.setting = 1 }")
    scene.sql("INSERT INTO t VALUES (1)")
    assert "no.such.setting" in pipe.wait_for_problem("stopped", f"can't create the topic {pipe.db}.t")


CANAL_TABLES = {
    "Users": ["id"],
    "order_1": ["id", "name"],
    "order_22": ["name"],
    "notes": [],
    "misc": ["id"],
}
CANAL_RULES = [
    {
        "dynamic_topic": r"DB.orders : DB\.order_\d+;DB.users,other\..*",
        "partition_hash": r"DB.USERS:name^id^Price^lacking,DB\.(order|no).*:$PK$",
        "partitions_num": 5,
        "dynamic_topic_partition_num": "DB_ord.*:7",
    },
    {
        "dynamic_topic": r"DB\.m.*,scene\d+",
        "partition_hash": r"DB\.order_.*;.*\..*:name^price",
        "partitions_num": 6,
        "database_hash": False,
    },
    {"partition": 2},
]


@pytest.mark.parametrize("rules", CANAL_RULES, ids=["columns", "databases", "fixed"])
def test_canals_rules_give_canals_topics_and_partitions(pipe, scene, kafka, rules):
    rules = {key: value.replace("DB", pipe.db) if isinstance(value, str) else value for key, value in rules.items()}
    keys = "\n".join(f"{key} = {json.dumps(value)}" for key, value in rules.items())
    pipe.start(f'topic = "DB.rest"\n[pipe.DB.canal_mq]\n{keys}')
    asked = []
    for table, key in CANAL_TABLES.items():
        primary = f", PRIMARY KEY ({', '.join(key)})" if key else ""
        scene.sql(f"CREATE TABLE {table} (id INT, name VARCHAR(30), price DECIMAL(6,2){primary})")
        # polygenelubricants hashes to Java's least integer.
        scene.sql(f"INSERT INTO {table} VALUES {values(range(-9, 20), ', ' + repr('名😀{0}') + ', {0}.25')}")
        scene.sql(f"INSERT INTO {table} VALUES (99, 'polygenelubricants', NULL)")
        rows = [
            {name: None if value is None else str(value) for name, value in row.items()} for row in scene.select(table)
        ]
        asked += [{"table": table, "pk": key or None, "row": row} for row in [None, *rows]]

    questions = "".join(json.dumps(rules | each | {"db": pipe.db, "topic": f"{pipe.db}.rest"}) + "\n" for each in asked)
    canal = java_program(
        "CanalRoutes", *(f"com.alibaba.otter:{name}:{SERVER_VERSION}" for name in ("connector.core", "canal.protocol"))
    )
    run = subprocess.run(canal, input=questions, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    routes = [line.split()[1:] for line in run.stdout.splitlines() if line.startswith("route ")]
    assert len(routes) == len(asked), run.stderr
    expected = {
        (each["table"], each["row"] and int(each["row"]["id"])): (topic, int(partition))
        for each, (topic, partition) in zip(asked, routes)
    }

    def held() -> dict:
        return {
            (record.event["table"], record.event.get("after", {}).get("id")): (topic, record.partition)
            for topic in {topic for topic, _ in expected.values()}
            for record in kafka.read(topic)
        }

    pipe.service.wait_until(lambda: len(held()) == len(expected), "all messages")
    assert held() == expected


def test_canals_rules_need_their_partitions(pipe, scene, kafka):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    kafka.create(f"{pipe.db}.t", 2)
    pipe.start("[pipe.DB.canal_mq]\npartition_hash = '.*:$pk$'\npartitions_num = 3")
    scene.sql("INSERT INTO t VALUES (1)")
    pipe.wait_for_problem("stopped", f"needs 3 partitions, but the topic {pipe.db}.t has 2")
