"""What `rowtap import-canal` makes of Canal's settings. No test here needs a server."""

import random
import stat
import subprocess
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest
from canal_conf import CanalConf, cursor, source_settings
from java_tools import java_program
from servers import PASSWORD, USER, NotInstalled, free_port

KEY = b"canal.instance.dbPassword"
ADDRESS = b"canal.instance.master.address=127.0.0.1:3306\n"
BOM = "\ufeff".encode()
# The second byte of the last character is a backslash.
GBK_COMMENT = "# 数据库密码 乗".encode("gbk")

# Each is the beginning of an instance.properties.
SPELLINGS = [
    *(KEY + rest for rest in (b"=a", b":a", b" a", b"\t=\f a b \t", b" = = a", b"::a", b"", b"=", b"=  ", b"=a # b")),
    *(KEY + b"=" + value for value in (rb".*\\..*", rb".*\..*", rb"a\tb\nc\rd\fe\zf", rb"\ a\ ", rb"a\\", b"a\\")),
    *(KEY + b"=" + value for value in (rb"\u5bc6\u7801", rb"\uD83C\udf75", rb"\ud83c", rb"\\u12", b"p@:/?#%41+'\"")),
    *(KEY + b"=" + "pä密".encode(encoding) for encoding in ("utf-8", "gb18030")),
    *(KEY + b"=a,\\" + end + b"   b,\\" + end + b"\t#c" + end + b"d=e" for end in (b"\n", b"\r\n", b"\r")),
    KEY + b"=a\\\n\nb",
    KEY + b"=a\\ \nb",
    KEY + b"=\\u00\\\n  41",
    b"canal.instance.\\\n  db\\Password=a",
    b"  " + KEY + b"=first\n" + KEY + b"=second",
    b"#" + KEY + b"=a\n!" + KEY + b"=b",
    b"# a comment \\\n" + KEY + b"=a",
    GBK_COMMENT + b"\r\n" + KEY + b"=a\r\n",
    "# 数据库密码\u2028\x85\n".encode() + KEY + b"=a",
    BOM + b"# a comment\r\n" + KEY + b"=a",
    BOM + b"# a comment\\\n" + KEY + b"=a",
    BOM + KEY + b"=a",
    KEY + b"=${shared}-${own}\nown = x ",
    KEY + b"=${shared}\nshared=from-the-instance",
    KEY + b"=${shared:blank}\nshared=",
    KEY + b"=${unset: a:b }",
    KEY + b"=${unset:}",
    KEY + b"=${unset:${also.unset:${shared}}}",
    KEY + b"=${sha${part}}\npart=red",
    KEY + b"=${one}\none=<${two}>\ntwo=2",
    KEY + b"=${canal.instance.destination}",
    KEY + b"=${FROM_ENVIRONMENT:no}\nFROM_ENVIRONMENT=no",
    KEY + b"=$a{b}${open",
    KEY + b"=${unset:t{1,2}}",
]
PIECES = [
    KEY,
    KEY + b"=",
    b"=",
    b":",
    b" ",
    b"\t",
    b"\\",
    b"\\",
    b"\n",
    b"\r",
    b"\r\n",
    b"#",
    b"!",
    b"n",
    b"\\u00e9",
    b"\xe9",
]


@pytest.fixture
def conf(rowtap: Path, tmp_path: Path) -> CanalConf:
    (tmp_path / "new").mkdir()
    return CanalConf(rowtap, tmp_path / "canal" / "conf", tmp_path / "new" / "rowtap.toml")


def ask_canal(*arguments: object, **environment: str) -> list[str]:
    try:
        command = java_program("OriginalSettings", "com.alibaba.otter:canal.instance.spring:1.1.7")
    except NotInstalled as reason:
        pytest.skip(str(reason))
    variables = [f"{name}={value}" for name, value in environment.items()]
    run = subprocess.run(
        ["env", *variables, *command, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return run.stdout.splitlines()


def passwords(conf: CanalConf) -> dict[str, bytes]:
    """By destination."""
    config = conf.config
    urls = {name: config["source"][pipe["source"]]["url"] for name, pipe in config["pipe"].items()}
    return {name: unquote_to_bytes(url.split("@")[0].split(":")[2]) for name, url in urls.items()}


def test_files_are_read_as_canal_reads_them(conf: CanalConf, full: bool) -> None:
    chance = random.Random(6)
    jumbles = [b"".join(chance.choices(PIECES, k=chance.randrange(2, 14))) for _ in range(1000 if full else 150)]
    files = {f"d{i}": text for i, text in enumerate(SPELLINGS + [KEY + b"=" + jumble for jumble in jumbles])}
    conf.write("canal.properties", ADDRESS + b"canal.auto.scan=true\nshared=from-the-server\n" + KEY + b"=inherited")
    for name, text in files.items():
        conf.write(f"{name}/instance.properties", text)
    environment = {"FROM_ENVIRONMENT": " yes "}
    answers = ask_canal("read", conf.folder, *files, **environment)
    conf.run("--offline", environment=environment)
    ours = passwords(conf)
    for (name, text), answer in zip(files.items(), answers, strict=True):
        assert ours[name] == bytes.fromhex(answer), text


def test_what_canal_refuses_is_refused_with_its_line(conf: CanalConf) -> None:
    faults = {
        "escape": (rb"=C:\users", "escape/instance.properties:2: \\u lacks its four hex digits"),
        "sign": (rb"=\u+123", "sign/instance.properties:2: \\u lacks its four hex digits"),
        "circle": (b"=${a}\na=${b}\nb=${a}", "circle/instance.properties:2: canal.instance.dbPassword holds a ${"),
    }
    for name, (value, _) in faults.items():
        conf.write(f"{name}/instance.properties", ADDRESS + KEY + value)
    assert ask_canal("read", conf.folder, *faults) == ["refused"] * len(faults)
    for name, (_, message) in faults.items():
        conf.refusal("--offline", *(f"--skip={other}" for other in faults if other != name)).says(message)


def test_a_password_hidden_by_druid_is_revealed_to_the_file_alone(conf: CanalConf) -> None:
    key, hidden = ask_canal("hide", PASSWORD)
    druid = ["canal.instance.enableDruid=true", f"canal.instance.pwdPublicKey={key}"]
    conf.instance("shop", 3306, *druid, f"canal.instance.dbPassword={hidden[::-1]}")
    conf.refusal("--offline").says("shop/instance.properties:6: canal.instance.dbPassword can't be decrypted")
    conf.instance("shop", 3306, *druid, f"canal.instance.dbPassword={hidden}")
    assert hidden not in conf.run("--offline").stdout
    assert passwords(conf) == {"shop": PASSWORD.encode()}


def test_settings_become_keys(conf: CanalConf) -> None:
    password_hash = "E3619321C1A937C46A0D8BD1DAC39F93B27D4458"
    conf.set("canal.ip=", "canal.port=12345", "canal.user=app", f"canal.passwd={password_hash}")
    conf.set("canal.instance.memory.buffer.memunit = 2048 ", "canal.instance.filter.dml.delete = true")
    conf.instance(
        "shop.eu",
        3306,
        r"canal.instance.filter.regex=shop\\..*,crm\\.it's\\$\\{1\\}",
        r"canal.instance.filter.black.regex=shop\\.tmp_.*",
        "canal.instance.filter.field=shop.users:id/name",
        "canal.instance.filter.black.field=shop.users:name, shop.orders:note",
        "canal.instance.filter.query.ddl=true",
        "canal.instance.get.ddl.isolation=true",
        "canal.instance.master.journal.name=bin.000007",
        "canal.instance.master.position=1180",
    )
    conf.instance(
        "same", 3306, "canal.instance.filter.dml.delete=false", "canal.instance.master.timestamp=1767225600999"
    )
    conf.instance(
        "other",
        3307,
        "canal.instance.standby.address=[::1]:3308",
        "canal.instance.master.sslMode=VERIFY_IDENTITY",
        "canal.instance.memory.batch.mode=ITEMSIZE",
        "canal.instance.filter.transaction.entry=true",
        "canal.instance.gtidon=true",
        "canal.instance.master.gtid=3e11fa47-71ca-11e1-9e33-c80aa9429562:1-23",
    )
    outcome = conf.run("--offline", "--time-zone", "Asia/Shanghai", "--data-dir", conf.output.parent / "state")
    assert password_hash not in outcome.stdout + outcome.stderr and "Not carried over" not in outcome.stdout

    config = conf.config
    assert config["data_dir"] == str(conf.output.parent / "state")
    assert config["canal"] == {"listen": "0.0.0.0:12345", "user": "app", "password_hash": password_hash}
    assert {name: source["url"] for name, source in config["source"].items()} == {
        "other": f"mysql://{USER}:{PASSWORD}@127.0.0.1:3307,[::1]:3308?ssl-mode=verify-identity",
        "same": f"mysql://{USER}:{PASSWORD}@127.0.0.1:3306",
    }
    common = {"sink": "canal", "time_zone": "Asia/Shanghai", "filter": r".*\..*"}
    assert config["pipe"] == {
        "other": common
        | {
            "source": "other",
            "from": "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-23",
            "exclude_operations": ["delete"],
            "batch_mode": "entries",
            "transaction_entries": False,
        },
        "same": common | {"source": "same", "from": "2026-01-01T00:00:00Z", "batch_unit": 2048},
        "shop.eu": common
        | {
            "source": "same",
            "from": "bin.000007:1180",
            "filter": r"shop\..*,crm\.it's\$\{1\}",
            "black_filter": r"shop\.tmp_.*",
            "exclude_operations": ["delete", "truncate", "ddl"],
            "batch_unit": 2048,
            "ddl_isolation": True,
            "table": [
                {"match": "shop.orders", "drop": ["note"], "optional": ["note"]},
                {"match": "shop.users", "keep": ["id", "name"], "optional": ["id", "name"]},
            ],
        },
    }


def test_filters_that_could_let_less_through_than_in_canal_are_told(conf: CanalConf) -> None:
    settings = ["filter.regex=shop.orders", "parser.parallel=false", "filter.dml.insert=true"]
    conf.instance("shop", 3306, *(f"canal.instance.{setting}" for setting in settings))
    conf.run("--offline").says("No subscription was found", "Canal ignores it while parser.parallel is false")
    assert "exclude_operations" not in conf.config["pipe"]["shop"]


def test_all_that_is_left_is_listed_without_its_value(conf: CanalConf) -> None:
    of_server = ["canal.zookeeper.x", "canal.admin.passwd", "canal.aliyun.secretKey", "rocketmq.namesrv.addr", "my.own"]
    of_instance = ["canal.instance.tsdb.dbPassword", "canal.instance.mysql.slaveId", "canal.instance.filter.regx"]
    conf.set("canal.serverMode = rocketMQ", "canal.register.ip =", *(f"{key} = {PASSWORD}" for key in of_server))
    conf.instance("shop", 3306, *(f"{key}={PASSWORD}" for key in of_instance), PASSWORD)
    outcome = conf.run("--offline").says("NOTHING WILL BE SENT")
    listed = outcome.stdout.split("Not carried over:")[1].split("\n\n")[0].splitlines()
    keys = [key for line in listed if line.startswith("    ") for key in line.strip(" ,").split(", ")]
    assert sorted(keys) == sorted([*of_server, *of_instance, "canal.serverMode", "line 7"])
    assert all(key in conf.output.read_text() for key in keys)


def test_kafka_mode_becomes_kafka_pipes(conf: CanalConf) -> None:
    conf.set(
        "canal.serverMode = kafka", "canal.mq.database.hash = false", "canal.mq.partitionsNum = 4", "kafka.acks = 1"
    )
    conf.set("kafka.bootstrap.servers = PLAINTEXT://127.0.0.1:9092, 127.0.0.1:9093,", "kafka.compression.type = lz4")
    conf.instance("plain", 3306, "canal.mq.topic=all.changes", "canal.mq.partition=2", "canal.mq.flatMessage=false")
    conf.instance(
        "spread",
        3306,
        r"canal.mq.dynamicTopic=orders:shop\\.order_.*,crm",
        r"canal.mq.partitionHash=shop.users:id^region,.*\\..*:$pk$",
        "canal.mq.dynamicTopicPartitionNum=orders:8",
    )
    conf.run("--offline").says("goes to the topic spread", "kafka.acks", "canal.ip", "canal.mq.flatMessage")
    common = {
        "sink": "kafka://127.0.0.1:9092,127.0.0.1:9093",
        "source": "plain",
        "from": "now",
        "time_zone": "local",
        "filter": r".*\..*",
        "format": "canal-json",
        "delivery": "at-least-once",
        "properties": {"compression.type": "lz4"},
    }
    rules = {"partitions_num": 4, "database_hash": False}
    spread = {
        "dynamic_topic": r"orders:shop\.order_.*,crm",
        "partition_hash": r"shop.users:id^region,.*\..*:$pk$",
        "dynamic_topic_partition_num": "orders:8",
    }
    assert "canal" not in conf.config and conf.config["pipe"] == {
        "plain": common | {"topic": "all.changes", "canal_mq": rules | {"partition": 2}},
        "spread": common | {"topic": "spread", "canal_mq": rules | spread},
    }

    conf.set("canal.mq.servers = 127.0.0.1:6667", "canal.mq.properties.security.protocol = SSL")
    conf.refusal("--offline").says("canal.mq.dynamicTopic stands beside canal.mq.servers")
    conf.instance("spread", 3306, "canal.mq.topic=spread")
    conf.run("--offline", "--overwrite-config", "--overwrite-positions")
    assert conf.config["pipe"]["plain"]["sink"] == "kafka://127.0.0.1:6667"
    assert conf.config["pipe"]["plain"]["properties"]["security.protocol"] == "SSL"
    conf.set("canal.mq.flatMessage = false")
    conf.refusal("--offline", status=1).says("only flat messages")


@pytest.mark.parametrize(
    ("lines", "properties", "warning"),
    [
        (
            [
                "security.protocol=SASL_PLAINTEXT",
                "sasl.mechanism=PLAIN",
                rf"""sasl.jaas.config=a.PlainLoginModule required username = app password="{PASSWORD} \\";${{x}}";""",
            ],
            {"sasl.mechanism": "PLAIN", "sasl.username": "app", "sasl.password": f'{PASSWORD} ";$${{x}}'},
            "",
        ),
        (
            ["security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", f'sasl.jaas.config=a b password="{PASSWORD}'],
            {"sasl.mechanism": "PLAIN"},
            "such as sasl.username and sasl.password",
        ),
        (
            ["security.protocol=SASL_PLAINTEXT", "kerberos.enable=true"],
            {"sasl.mechanism": "GSSAPI", "sasl.kerberos.service.name": "kafka"},
            "sasl.kerberos.keytab",
        ),
        (
            [
                "security.protocol=SSL",
                "ssl.endpoint.identification.algorithm=",
                "ssl.truststore.location=trust.jks",
                "ssl.keystore.type=PKCS12",
                "ssl.keystore.location=/etc/canal/own.p12",
                f"ssl.keystore.password={PASSWORD}",
            ],
            {
                "ssl.endpoint.identification.algorithm": "none",
                "ssl.keystore.location": "/etc/canal/own.p12",
                "ssl.keystore.password": PASSWORD,
            },
            "ssl.ca.location, with its certificates as a PEM file",
        ),
    ],
    ids=["password", "malformed", "kerberos", "stores"],
)
def test_kafkas_logins(conf: CanalConf, lines: list[str], properties: dict[str, str], warning: str) -> None:
    conf.set("canal.serverMode=kafka", "kafka.bootstrap.servers=127.0.0.1:9092", *(f"kafka.{line}" for line in lines))
    conf.instance("shop", 3306, "canal.mq.topic=shop")
    outcome = conf.run("--offline").says(warning)
    assert ("can't be carried over" in outcome.stderr) == bool(warning)
    assert conf.config["pipe"]["shop"]["properties"] == properties | {"security.protocol": lines[0].split("=")[1]}


def test_a_server_without_a_password_is_opened_to_others_only_on_request(conf: CanalConf) -> None:
    conf.set("canal.ip =")
    conf.instance("shop", 3306)
    conf.run("--offline").says("clients on other machines can't connect")
    assert conf.config["canal"] == {"listen": "127.0.0.1:11111"}
    conf.run("--offline", "--allow-no-password", "--overwrite-config", "--overwrite-positions")
    assert conf.config["canal"] == {"listen": "0.0.0.0:11111", "allow_no_password": True}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["canal.destinations = a"], ["a", "b1", "b2"]),
        (["canal.auto.scan = false", "canal.destinations = b2, example ,a"], ["a", "b2"]),
        (["canal.auto.scan = false", "canal.destinations = a", "canal.destinations.expr = b{1-2}"], ["b1", "b2"]),
    ],
)
def test_the_destinations_are_those_that_canal_runs(conf: CanalConf, lines: list[str], expected: list[str]) -> None:
    for name in ("a", "b1", "b2", "spring"):
        conf.instance(name, 3306)
    conf.write("metrics/template.json", "{}")
    conf.set(*lines)
    conf.run("--offline").says(*(f"{name} is left out" for name in {"a", "b1", "b2"} - set(expected)))
    assert list(conf.config["pipe"]) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("canal.instance.master.address=", "shop/instance.properties:4: canal.instance.master.address is not set"),
        ("canal.instance.master.address=127.0.0.1:3306 # main", "must be HOST:PORT, with no quotes or comment"),
        ("canal.instance.gtidon=true # since May", ":4: canal.instance.gtidon must be true or false"),
        ('canal.instance.memory.batch.mode="MEMSIZE"', "must be one of MEMSIZE, ITEMSIZE, with no quotes"),
        ("canal.instance.master.position=\u00a04", "no-break space"),
        ("canal.instance.master.position=99999999999999999999", "must be a whole number"),
        ("canal.instance.master.journal.name=bin", "must be like mysql-bin.000012"),
        ("canal.instance.filter.regex=shop.(", ":4: canal.instance.filter.regex is refused"),
        ("canal.instance.filter.black.regex=shop.log_[0-9]{1,3}", "Canal splits it at a comma inside brackets"),
        ("canal.instance.dbPassword=${DB_SECRET_OF_CANAL}", "is set nowhere; run this with the environment"),
        ("canal.instance.master.sslMode=VERIFY_CA", "pass --url-options ssl-ca=FILE"),
    ],
)
def test_a_bad_setting_is_named(conf: CanalConf, line: str, message: str) -> None:
    conf.instance("shop", 3306, line)
    conf.refusal("--offline").says(message)


def test_files_and_flags_that_cannot_be_meant_are_refused(conf: CanalConf) -> None:
    conf.refusal("--offline").says("has no destination to import")
    conf.write("shop/instance.properties", BOM + source_settings(3306).encode())
    conf.refusal("--offline").says("master.address is not set", "byte-order mark")
    conf.write("shop/instance.properties", source_settings(3306).encode("utf-16"))
    conf.refusal("--offline").says("shop/instance.properties is UTF-16")
    conf.instance("shop", 3306)
    conf.refusal("--offline", "--from", "shpo=now").says("--from names shpo, but there are only shop")
    conf.refusal("--offline", "--time-zone", "Mars/Olympus").says("time_zone")
    conf.set("canal.instance.shop.spring.xml = classpath:spring/group-instance.xml")
    conf.refusal("--offline", status=1).says("shop merges several servers")
    conf.set("canal.admin.manager = 127.0.0.1:8089")
    conf.refusal("--offline", status=1).says("Canal Admin")
    (conf.folder / "canal.properties").unlink()
    conf.refusal("--offline").says("has no canal.properties")


def test_cursors_that_cannot_be_read_stop_the_import(conf: CanalConf) -> None:
    conf.instance("shop", 3306)
    whole = conf.meta("shop", {1001: cursor("bin.000012", 4711, 1767225600, 1, 3306)}).read_text()
    for damaged, message in [
        ("", "not whole JSON"),
        (whole[:-30], "not whole JSON"),
        ("[" * 100_000 + "]" * 100_000, "is no object"),
        (whole.replace("postion", "position"), "lacks its file or its offset"),
        (whole.replace("4711", "-1"), "position is not a possible number"),
        (whole.replace('"shop"', '"example"'), "belongs to another destination"),
    ]:
        conf.write("shop/meta.dat", damaged)
        conf.refusal("--offline", status=1).says("shop/meta.dat can't be used", message, "--from shop=FILE:OFFSET")

    conf.write("shop/meta.dat", whole)
    conf.set("canal.file.data.dir = ../cursors")
    conf.refusal("--offline", status=1).says("name that folder with --meta-dir")
    conf.run("--offline", "--dry-run", "--meta-dir", conf.folder).says("shop@1001 starts at 2025-12-31T23:59:00Z")
    conf.set("canal.instance.global.spring.xml = classpath:spring/default-instance.xml")
    conf.refusal("--offline", status=1).says("its cursors are in ZooKeeper, but canal.zkServers is not set")


def test_zookeeper_makes_a_cluster(conf: CanalConf) -> None:
    conf.instance("shop", 3306)
    conf.set("canal.register.ip = canal-1.example")
    conf.run("--offline").says("canal.register.ip")
    assert "cluster" not in conf.config and "advertise" not in conf.config["canal"]

    conf.set("canal.zkServers = 127.0.0.1:2191, 127.0.0.2/a/b;127.0.0.3:2193/ignored;")
    outcome = conf.run("--offline", "--overwrite-config", "--overwrite-positions")
    outcome.says("Import on ONE node", "it is not known whether Canal has stopped")
    assert "Not carried over" not in outcome.stdout
    assert conf.config["cluster"] == {"zookeeper": "127.0.0.1:2191,127.0.0.2:2181,127.0.0.3:2193/a/b"}
    assert conf.config["canal"]["advertise"] == "canal-1.example"

    conf.set("canal.register.ip = ::1")
    conf.run("--offline", "--overwrite-config", "--overwrite-positions").says("canal.register.ip is left out")
    assert "advertise" not in conf.config["canal"]

    conf.refusal("--offline", "--zookeeper", f"me:{PASSWORD}@127.0.0.1").says("as ROWTAP_ZOOKEEPER_USER")
    conf.run("--offline", status=2, environment={"ROWTAP_ZOOKEEPER_PASSWORD": PASSWORD}).says("needs both")
    conf.set("canal.zkServers = 127.0.0.1:port")
    conf.refusal("--offline").says("canal.zkServers is refused: a port must be")


def test_the_configuration_alone_starts_with_the_client_that_is_furthest_behind(conf: CanalConf) -> None:
    conf.instance("shop", 3306)
    midnight = 1767225600
    conf.meta(
        "shop",
        {1001: cursor("bin.000012", 99, midnight + 600, 1, 3306), 7: cursor("bin.000011", 99, midnight, 1, 3306)},
    )
    conf.run("--offline")
    assert conf.config["pipe"]["shop"]["from"] == conf.config["source"]["shop"]["from"] == "2025-12-31T23:59:00Z"


def test_without_its_server_the_settings_are_still_listed(conf: CanalConf) -> None:
    conf.instance("shop", free_port(), "canal.instance.mysql.slaveId=7")
    conf.refusal(status=1).says("canal.instance.mysql.slaveId", "--offline", "nothing was written")


def test_nothing_is_overwritten_unasked_and_all_is_private(conf: CanalConf) -> None:
    conf.instance("shop", 3306)
    conf.run("--offline", "--dry-run")
    assert not list(conf.output.parent.iterdir())
    conf.run("--offline")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in conf.output.parent.iterdir()}
    assert modes == {"rowtap.toml": 0o600, "data": 0o700}

    conf.output.write_text("# mine")
    conf.output.chmod(0o644)
    conf.refusal("--offline").says("exists", "--overwrite-config")
    conf.refusal("--offline", "--overwrite-config").says("already has a position for shop", "--overwrite-positions")
    assert conf.output.read_text() == "# mine"
    conf.run("--offline", "--overwrite-config", "--overwrite-positions")
    assert stat.S_IMODE(conf.output.stat().st_mode) == 0o600 and list(conf.config["pipe"]) == ["shop"]
