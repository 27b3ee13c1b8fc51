"""The Kafka sink's settings, and its properties for TLS, SASL and compression against a broker with ACLs."""

import random
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from certificates import make_certificates
from kafka_pipe import KafkaPipe
from kafka_server import KAFKA_PASSWORD, WITH_OLD_SCRAM, Kafka
from servers import free_port
from sink_table import SinkTable

pytestmark = pytest.mark.flavors("mysql-8.4")


@pytest.fixture(scope="module")
def certificates(tmp_path_factory) -> Path:
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="module")
def kafka(certificates) -> Iterator[Kafka]:
    with Kafka(WITH_OLD_SCRAM, certificates) as running:
        yield running


@pytest.fixture
def pipe(scene, service, kafka, certificates) -> Iterator[KafkaPipe]:
    shutil.copytree(certificates, service.home / "tls")
    yield KafkaPipe(scene, service, kafka)
    assert "s3cret" not in service.log + service.get("/api/status")[1]


@pytest.fixture
def table(scene, service) -> SinkTable:
    return SinkTable(scene, service)


def tls(ca: str = "ca", client: str = "client") -> dict[str, str]:
    files = {"ssl.certificate.location": f"tls/{client}.pem", "ssl.key.location": f"tls/{client}.key"}
    return {"security.protocol": "ssl", "ssl.ca.location": f"tls/{ca}.pem"} | files


def sasl(user: str, mechanism: str = "PLAIN", password: str = KAFKA_PASSWORD) -> dict[str, str]:
    login = {"sasl.mechanism": mechanism, "sasl.username": user, "sasl.password": password}
    return {"security.protocol": "sasl_ssl", "ssl.ca.location": "tls/ca.pem"} | login


def start(pipe: KafkaPipe, properties: dict[str, str], keys: str = "", host: str = "localhost") -> None:
    port = pipe.kafka.ports[properties["security.protocol"].upper()]
    lines = "\n".join(f'{name} = "{value}"' for name, value in properties.items())
    pipe.start(f"{keys}\n[pipe.DB.properties]\n{lines}", f"kafka://{host}:{port}")


@pytest.mark.parametrize(
    "properties", [tls(), sasl("plain"), sasl("scram", "SCRAM-SHA-512")], ids=["certificate", "plain", "scram"]
)
def test_logins(pipe, table, properties):
    start(pipe, properties)
    table.insert(2)
    pipe.wait_for_ids("t", [1, 2])


@pytest.mark.parametrize(
    ("properties", "host", "words"),
    [
        (tls(ca="other-ca"), "localhost", "certificate verify failed"),
        (tls(), "127.0.0.1", "certificate verify failed"),
        (sasl("scram", "SCRAM-SHA-512", "wrong-s3cret"), "localhost", "invalid credentials"),
    ],
    ids=["authority", "host-name", "password"],
)
def test_a_failed_login_says_why(pipe, table, properties, host, words):
    start(pipe, properties, host=host)
    table.insert()
    assert "check the security.protocol" in pipe.wait_for_problem("retrying", words)
    assert pipe.kafka.topics(f"{pipe.db}.") == set()


def test_the_documented_permissions_are_enough_even_for_a_low_size_limit(pipe, table, kafka):
    def allow(operation: str, resource: str, prefix: str) -> None:
        kafka.ask("allow", user="limited", operation=operation, resource=resource, prefix=prefix)

    kafka.create(pipe.checkpoint_topic, config={"cleanup.policy": "compact"})
    allow("read", "topic", pipe.checkpoint_topic)
    allow("write", "topic", pipe.checkpoint_topic)
    allow("write", "topic", f"{pipe.db}.")
    start(pipe, sasl("limited"))
    pipe.wait_for_problem("retrying", "needs Write on the transactional id")
    allow("write", "transactional_id", pipe.checkpoint_topic)
    table.insert(40, repr("a" * 9000))
    table.insert(1, repr(random.randbytes(60_000).hex()))
    pipe.wait_for_problem("retrying", f"can't create the topic {pipe.db}.t")

    kafka.create(f"{pipe.db}.t", config={"max.message.bytes": 100_000})
    problem = pipe.wait_for_problem("stopped")
    assert "(id = 41)" in problem and "its message of 120" in problem
    pipe.wait_for_ids("t", list(range(1, 41)))


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compression(pipe, table, kafka, codec):
    pipe.start(f'properties.compression.type = "{codec}"')
    table.insert(3, "REPEAT('a', 5000)")
    assert [record.event["after"] for record in pipe.wait_for("t", 3)] == table.rows()
    assert kafka.codecs(f"{pipe.db}.t") == {codec}


def test_a_broker_that_is_down_is_passed_over(pipe, table, kafka):
    keys = 'delivery = "at-least-once"\nproperties.enable.idempotence = false'
    down = f"127.0.0.1:{free_port()}"
    pipe.start(keys, f"kafka://{down}")
    pipe.wait_for_problem("retrying", "Connection refused")
    table.insert()
    pipe.configure(keys, f"kafka://{down},{kafka.address}").reload()
    pipe.wait_for_ids("t", [1])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('sink = "kafka://me:s3cret@127.0.0.1"', "logins and options go into `properties`"),
        ('sink = "kafka://127.0.0.1/topic"', "the topic goes into `topic`"),
        ('sink = "kafka://127.0.0.1:0"', "a port must be"),
        ('sink = "kafka://127.0.0.1,"', "a host is missing"),
        ('topic = "a b"', "a topic's name has"),
        ('topic = "{id}"', "only placeholders are {db} and {table}"),
        ('key = "{nte}"', "the nearest is {note}"),
        ('batch_size = "1GiB"', "from 1KiB to 256MiB"),
        ('delivery = "at-least-once"\ncheckpoint_key = "a"', "in the data directory"),
        ("properties.acks = 1", "acks is refused"),
        ("properties.topic.request.required.acks = 0", "acks is refused"),
        ("properties.enable.idempotence = false", "transactions need it"),
        ('properties.transactional.id = "a"', "set checkpoint_key"),
        ('properties.topic.partitioner = "random"', "use key, partition_by"),
        ('properties.isolation.level = "read_uncommitted"', "to read its checkpoint"),
        ('properties.sasl.jaas.config = "s3cret"', "sasl.jaas.config is refused"),
        ('properties.compression.type = "rar"', "compression.type is refused"),
        ("canal_mq.partition_hash = 'a(:id'", "not a regular expression"),
        ("canal_mq.dynamic_topic_partition_num = 'a:0'", "TOPIC_PATTERN:COUNT"),
        ('partition_by = "{id}"\ncanal_mq.partition = 1', "leave one of the two out"),
        ('[[pipe.p.rule]]\nkey = "{id}"', "name the tables"),
        ('[pipe.q]\nsink = "kafka://localhost:1"\ncheckpoint_key = "rowtap.checkpoint.p"', "already the checkpoint"),
    ],
)
def test_bad_settings_are_refused(table, keys, words):
    service = table.configure(p=keys if keys.startswith("sink") else f'sink = "kafka://127.0.0.1:1"\n{keys}')
    assert words in service.refusal() and "s3cret" not in service.log
