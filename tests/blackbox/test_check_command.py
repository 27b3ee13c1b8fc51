"""`rowtap check` finds what is wrong with a real server, and each fix that it prints removes its finding."""

import json
import socket
import subprocess
import time

import pytest
from certificates import make_certificates
from servers import PASSWORD, Server


@pytest.fixture(scope="module")
def source(flavor):
    """A server whose settings these tests may change."""
    with Server(flavor) as running:
        yield running


@pytest.fixture
def database(source):
    source.query("CREATE DATABASE shop")
    yield
    source.query("DROP DATABASE shop")


@pytest.fixture
def check(rowtap):
    def run(url, *flags):
        """The first server's findings by topic."""
        result = subprocess.run([rowtap, "check", "--json", "--source", url, *flags], capture_output=True, timeout=120)
        report = json.loads(result.stdout)
        failed = any(finding["status"] == "failure" for server in report["servers"] for finding in server["findings"])
        assert (result.returncode, report["ok"], result.stderr) == (int(failed), not failed, b"")
        return {finding["topic"]: finding for finding in report["servers"][0]["findings"]}

    return run


def problems(findings):
    return {topic: finding["status"] for topic, finding in findings.items() if finding["status"] != "ok"}


def as_options(lines):
    return ["--" + line.replace(" = ", "=") for line in lines]


def test_a_sound_server_passes_in_one_screen(source, rowtap):
    result = subprocess.run([rowtap, "check", "--source", source.url], capture_output=True, text=True)
    lines = result.stdout.splitlines()
    assert result.returncode == 0
    assert lines[0] == f"127.0.0.1:{source.port}"
    assert source.query("SELECT VERSION()")[0][0].split("-")[0] in lines[1]
    assert lines[-1].startswith("Capture will work")
    assert len(lines) <= 24
    assert PASSWORD not in result.stdout


def test_the_fixes_for_settings_work_and_survive_a_restart(flavor, start_server, check):
    expected = {"binlog_format": "failure", "row_image": "warning"}
    options = ["--binlog-format=MIXED", "--binlog-row-image=MINIMAL"]
    if flavor == "mysql-5.7":
        expected |= {"log_bin": "failure"}
        options += ["--server-id=0"]
    else:
        expected |= {"row_metadata": "warning", "retention": "warning"}
        options += ["--binlog-expire-logs-seconds=3600"]
    if flavor != "mariadb":
        expected |= {"gtid_mode": "warning"}
    if flavor not in ("mariadb", "mysql-5.7"):
        expected |= {"row_image": "failure"}
        options += ["--binlog-row-value-options=PARTIAL_JSON"]
    server = start_server(*options, gtid=False)
    url = f"{server.url}?ssl-mode=disabled"
    findings = check(url)
    assert problems(findings) == expected | {"tls": "warning"}

    server.query(*(sql for finding in findings.values() for sql in finding["statements"]))
    assert problems(check(url)) == {"tls": "warning"}

    lines = [line for finding in findings.values() for line in finding["config"]]
    if flavor not in ("mariadb", "mysql-5.7"):  # Under --no-defaults a server doesn't read what it has persisted.
        lines += [" = ".join(row) for row in server.query("SELECT * FROM performance_schema.persisted_variables")]
    server.kill()
    server = start_server(*options, *as_options(lines), gtid=False)
    assert problems(check(f"{server.url}?ssl-mode=disabled")) == {"tls": "warning"}


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_the_fixes_that_take_a_restart(flavor, start_server, check, tmp_path):
    findings = check(start_server("--skip-log-bin", *(["--tls-version="] if flavor != "mariadb" else [])).url)
    assert (findings["log_bin"]["status"], findings["tls"]["status"]) == ("failure", "warning")
    assert findings["privileges"]["status"] == "ok"
    made = make_certificates(tmp_path)
    files = {"server-cert.pem": f"{made}/server.pem", "server-key.pem": f"{made}/server.key"}
    tls = [f"{line.split()[0]} = {files[line.split()[-1]]}" for line in findings["tls"]["config"]]
    findings = check(start_server("--skip-log-bin", *as_options(findings["log_bin"]["config"] + tls)).url)
    assert (findings["log_bin"]["status"], findings["tls"]["status"]) == ("ok", "ok")


def test_privileges(source, database, check):
    source.query("CREATE TABLE shop.t (a INT PRIMARY KEY, b INT)", "CREATE USER `o'hara`@'%' IDENTIFIED BY 'x'")
    url = f"mysql://o'hara:x@127.0.0.1:{source.port}"
    bare = check(url)["privileges"]
    monitor = "BINLOG MONITOR" if source.flavor == "mariadb" else "REPLICATION CLIENT"
    assert bare["status"] == "failure"
    assert bare["statements"] == [f"GRANT {monitor}, REPLICATION SLAVE, SELECT ON *.* TO `o'hara`@'%'"]

    source.query(f"GRANT {monitor}, REPLICATION SLAVE ON *.* TO `o'hara`", "GRANT SELECT (a) ON shop.t TO `o'hara`")
    assert check(url, "--include", "shop")["privileges"]["status"] == "failure"
    source.query("GRANT SELECT ON shop.* TO `o'hara`")
    assert check(url, "--include", "shop")["privileges"]["status"] == "ok"
    assert check(url)["privileges"]["status"] == "warning"

    source.query("REVOKE ALL, GRANT OPTION FROM `o'hara`", *bare["statements"])
    assert check(url)["privileges"]["status"] == "ok"


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_privileges_through_a_role(source, check):
    source.query(
        "CREATE ROLE capturing",
        "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO capturing",
        "CREATE USER member IDENTIFIED BY 'x'",
        "GRANT capturing TO member",
    )
    url = f"mysql://member:x@127.0.0.1:{source.port}"
    assert check(url)["privileges"]["status"] == "failure"
    source.query(f"SET DEFAULT ROLE capturing {'FOR' if source.flavor == 'mariadb' else 'TO'} member")
    assert check(url)["privileges"]["status"] == "ok"


def test_tables_without_a_primary_key(source, database, check):
    source.query(
        "USE shop",
        "CREATE TABLE keyed (a INT PRIMARY KEY)",
        "CREATE TABLE `bare ``one` (a INT)",
        "INSERT INTO `bare ``one` VALUES (1), (1)",
        "CREATE TABLE counted (a INT AUTO_INCREMENT, KEY (a))",
        "CREATE TABLE parted (a INT) PARTITION BY HASH (a) PARTITIONS 2",
        "CREATE TABLE unique_pair (a INT NOT NULL, b INT NOT NULL, UNIQUE (a, b))",
        "CREATE VIEW viewed AS SELECT 1",
    )
    assert check(source.url)["primary_keys"]["message"].endswith("shop.bare `one, shop.counted, shop.parted and 1 more")
    assert check(source.url, "--include", "shop.keyed")["primary_keys"]["status"] == "ok"
    assert check(source.url, "--include", "shop.parted")["primary_keys"]["statements"] == []
    finding = check(source.url, "--exclude", "*.parted")["primary_keys"]
    assert finding["status"] == "warning"
    source.query(*finding["statements"])
    assert check(source.url, "--exclude", "*.parted")["primary_keys"]["status"] == "ok"
    assert check(source.url, "--include", "shpo.*")["tables"]["status"] == "warning"


def test_cascades_are_reported_where_the_server_does_not_log_them(source, database, check):
    source.query(
        "USE shop",
        "CREATE TABLE parent (id INT PRIMARY KEY)",
        "CREATE TABLE guarded (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE RESTRICT)",
        "CREATE TABLE child (id INT PRIMARY KEY, a INT, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE, "
        "CONSTRAINT `odd, (name)` FOREIGN KEY (a) REFERENCES parent (id) ON UPDATE SET NULL)",
        "INSERT INTO parent VALUES (1)",
        "INSERT INTO child VALUES (1, NULL)",
    )
    file = source.rotate()
    events = source.query("DELETE FROM shop.parent", f"SHOW BINLOG EVENTS IN '{file}'")
    logged = sum(event[2].startswith("Delete_rows") for event in events) == 2
    finding = check(source.url)["foreign_keys"]
    assert finding["status"] == ("ok" if logged else "warning")
    if not logged:
        assert "cascades into shop.child are" in finding["message"]
        source.query(*finding["statements"])
        assert check(source.url)["foreign_keys"]["status"] == "ok"
        rules = "SELECT COUNT(*) FROM information_schema.referential_constraints WHERE table_name = 'child'"
        assert source.query(rules) == [(2,)]


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_names_send_no_control_codes(source, database, rowtap):
    source.query("CREATE TABLE shop.`é\x1b[2J\x9b\n.` (a INT)")
    output = subprocess.run([rowtap, "check", "--source", source.url], capture_output=True, text=True).stdout
    assert r"shop.é\x1b[2J\xc2\x9b\x0a." in output
    assert output.replace("\n", "").isprintable()


@pytest.mark.flavors("mysql-8.4", "mariadb")
@pytest.mark.parametrize("option", ["--binlog-do-db=logged", "--binlog-ignore-db=unlogged"])
def test_databases_that_are_not_logged(start_server, check, option):
    server = start_server(option)
    for name in ("logged", "unlogged"):
        server.query(f"CREATE DATABASE {name}", f"CREATE TABLE {name}.t (a INT PRIMARY KEY)")
    findings = [check(server.url, "--include", name)["binlog_filters"] for name in ("logged", "*", "unlogged")]
    assert [finding["status"] for finding in findings] == ["ok", "warning", "failure"]
    assert f"in unlogged are not logged; remove {option[2:].split('=')[0]}" in findings[1]["message"]


@pytest.mark.flavors("mysql-5.7", "mysql-8.4", "mariadb")
def test_a_replica_that_does_not_log_its_updates(source, start_server, check):
    def start_replica(*options):
        replica = start_server(*options)
        change, word, noun = ("REPLICATION SOURCE", "SOURCE", "REPLICA") if modern else ("MASTER", "MASTER", "SLAVE")
        replica.query(
            f"CHANGE {change} TO {word}_HOST = '127.0.0.1', {word}_PORT = {source.port}, {word}_USER = 'cdc', "
            f"{word}_PASSWORD = '{PASSWORD}'",
            f"START {noun}",
        )
        return replica

    modern = source.flavor == "mysql-8.4"
    off = "--log-replica-updates=OFF" if modern else "--log-slave-updates=OFF"
    replica = start_replica(off)
    deadline = time.monotonic() + 60
    while (finding := check(replica.url)["replica"])["status"] == "ok" and time.monotonic() < deadline:
        pass
    assert finding["status"] == "failure"
    replica.kill()
    assert check(start_replica(off, *as_options(finding["config"])).url)["replica"]["status"] == "ok"


@pytest.mark.flavors("mariadb")
def test_every_server_of_a_url_is_checked(source, rowtap, check):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{unused.getsockname()[1]}"
        result = subprocess.run([rowtap, "check", "--json", "--source", f"{source.url},{down}"], capture_output=True)
        up, other = json.loads(result.stdout)["servers"]
        assert (result.returncode, up["server"], other["server"]) == (0, f"127.0.0.1:{source.port}", down)
        assert [(finding["topic"], finding["status"]) for finding in other["findings"]] == [("connection", "warning")]
        assert problems(check(f"mysql://cdc@{down}")) == {"connection": "failure"}
    assert problems(check(source.url.replace(PASSWORD, "wrong"))) == {"connection": "failure"}


def test_wrong_usage(rowtap):
    for flags in [[], ["--source", "mysql://cdc:sesame"]]:
        result = subprocess.run([rowtap, "check", *flags], capture_output=True, text=True, env={})
        assert (result.returncode, result.stdout) == (2, "")
        assert "mysql://user:password@host:port" in result.stderr
        assert "sesame" not in result.stderr
