"""`rowtap init` checks a server, and writes a configuration that the service runs on."""

import os
import stat
import subprocess
import tomllib
from urllib.parse import quote

import pytest
from servers import PASSWORD, USER, free_port

from cli import PATIENCE_SECONDS

one_server = pytest.mark.flavors("mysql-8.4")
UNASKED = ("--source", "mysql://cdc:hidden@127.0.0.1:9", "--skip-checks")


@pytest.fixture
def init(cli, service):
    """Runs the command in the service's folder, and returns all that it prints."""

    def run(*arguments, status=0, **environment):
        done = subprocess.run(
            cli.command("init", *arguments),
            cwd=service.home,
            env=os.environ | environment,
            umask=0,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        said = done.stdout + done.stderr
        assert done.returncode == status and PASSWORD not in said and "hidden" not in said, said
        return said

    return run


def written(service):
    assert stat.S_IMODE(service.config.stat().st_mode) == 0o600
    return tomllib.loads(service.config.read_text())


def files_of(service):
    return {path.name for path in service.home.iterdir()} - {"log"}


def deliver_a_row(init, scene, service, *source, **environment):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    pipe = ["--sink", "file:out.jsonl", "--include", scene.db, "--snapshot", "--admin-listen", service.port]
    said = init(*source, *pipe, **environment)
    assert "Capture will work" in said and "rowtap run rowtap.toml" in said
    service.start(**environment).wait_for_ids("out", [1])
    scene.sql("INSERT INTO t VALUES (2)")
    service.wait_for_ids("out", [1, 2])
    service.stop()
    return said


@pytest.mark.short_flavors("mysql-8.4", "mariadb")
def test_the_service_runs_on_what_it_writes(init, scene, service):
    assert "It holds the password" in deliver_a_row(init, scene, service, "--source", scene.url)
    assert written(service)["source"]["default"]["url"] == scene.url


@one_server
def test_the_source_alone_is_enough(init, scene, service):
    init("--source", scene.url)
    assert files_of(service) == {"rowtap.toml"} and written(service)["pipe"] == {"default": {"sink": "stdout"}}
    service.config.write_text(
        service.config.read_text().replace('#listen = "127.0.0.1:8780"', f"listen = {service.port}")
    )
    service.start()
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (7)")
    assert service.wait_for_lines(service.stdout, 2)[1]["after"] == {"id": 7}


@one_server
@pytest.mark.parametrize("variable", ["ROWTAP_PASSWORD", "MYSQL_PWD"])
def test_a_password_from_the_environment_stays_there(init, scene, service, variable):
    url = scene.url.replace(f":{PASSWORD}", "")
    assert variable in deliver_a_row(init, scene, service, "--source", url, **{variable: PASSWORD})
    assert PASSWORD not in service.config.read_text()


@one_server
def test_a_password_from_an_option_file_stays_there(init, scene, service):
    (service.home / "my.cnf").write_text(f"[client]\nuser={USER}\npassword={PASSWORD}\nsocket={scene.server.socket}\n")
    deliver_a_row(init, scene, service, "--defaults-file", "my.cnf")
    assert PASSWORD not in service.config.read_text()


@one_server
def test_any_password_survives(init, scene, service):
    password = 'hidden"\\${X}%?@/#=é'
    grant = "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO odd"
    scene.sql(
        "SET sql_log_bin = 0, sql_mode = NO_BACKSLASH_ESCAPES", f"CREATE USER odd IDENTIFIED BY '{password}'", grant
    )
    try:
        url = f"mysql://odd:{quote(password, safe='')}@127.0.0.1:{scene.server.port}"
        deliver_a_row(init, scene, service, "--source", url)
    finally:
        scene.sql("SET sql_log_bin = 0", "DROP USER odd")


@one_server
def test_a_failed_check_prints_the_fix_and_writes_nothing(init, start_server, service):
    said = init("--source", start_server("--binlog-format=MIXED").url, status=1)
    assert "binlog_format = 'ROW';" in said and "nothing was written" in said and not files_of(service)


def test_a_server_that_is_down_is_a_failure(init, service):
    said = init("--source", f"mysql://cdc:hidden@127.0.0.1:{free_port()}", status=1)
    assert "--skip-checks" in said and not files_of(service)


def test_every_flag_becomes_its_key_and_paths_hold_from_elsewhere(init, service):
    home = service.home
    (home / "etc").mkdir()
    service.config = home / "etc" / "a.toml"
    url = "mariadb://c%20c:hidden@127.0.0.1:9,[::1]:10?ssl-ca=my%26ca.pem&ssl-mode=verify-identity&timeout=2s"
    init(
        *("--source", url, "--skip-checks", "--output", "etc/a.toml", "--data-dir", "state", "--pipe", "a.b"),
        *("--sink", 'file:${o}"\\.jsonl', "--format", "maxwell", "--include", "a.*", "--include", "b"),
        *("--exclude", "a.x", "--from", "10m ago", "--snapshot", "--admin-listen", "off"),
    )
    options = f"ssl-mode=verify-identity&ssl-ca={quote(str(home))}/my%26ca.pem&timeout=2000ms"
    pipe = {"format": "maxwell", "include": ["a.*", "b"], "exclude": ["a.x"], "snapshot": True}
    assert written(service) == {
        "data_dir": f"{home}/state",
        "admin": {"listen": "off"},
        "source": {"default": {"url": f"mysql://c%20c:hidden@127.0.0.1:9,[::1]:10?{options}", "from": "10m ago"}},
        "pipe": {"a.b": {"sink": f'file://{home}/$${{o}}"\\.jsonl', **pipe}},
    }


@pytest.mark.parametrize(
    "sink", ["redis://127.0.0.1:9", "kafka://127.0.0.1:9", "opensearch://127.0.0.1:9", "http://127.0.0.1:9/a", "canal"]
)
def test_each_kind_of_sink(init, service, sink):
    init(*UNASKED, "--sink", sink)
    assert written(service)["pipe"]["default"] == {"sink": sink}


def test_a_file_is_replaced_only_on_request_and_keeps_its_owner_and_data(init, service):
    old = f'data_dir = "{service.home}/old"\n'
    service.config.write_text(old)
    owner = 65534 if os.geteuid() == 0 else os.geteuid()
    os.chown(service.config, owner, -1)
    assert "--overwrite" in init(*UNASKED, status=2)
    init(*UNASKED, "--overwrite", "--pipe", "a/b", status=2)
    assert service.config.read_text() == old
    init(*UNASKED, "--overwrite")
    assert written(service)["data_dir"] == f"{service.home}/old" and service.config.stat().st_uid == owner
    assert files_of(service) == {"rowtap.toml"}


def test_a_file_whose_data_dir_is_unreadable_is_not_replaced(init, service):
    service.config.write_text('data_dir = "old\n')
    assert "--data-dir" in init(*UNASKED, "--overwrite", status=2)
    assert service.config.read_text() == 'data_dir = "old\n'
    init(*UNASKED, "--overwrite", "--data-dir", service.home / "old")
    assert written(service)["data_dir"] == f"{service.home}/old"


def test_a_link_is_not_replaced(init, service):
    service.config.symlink_to("elsewhere")
    assert "not a plain file" in init(*UNASKED, "--overwrite", status=2)
    assert files_of(service) == {"rowtap.toml"} and service.config.is_symlink()


@pytest.mark.parametrize(
    ("flag", "value", "status", "words"),
    [
        ("--sink", "ftp://me:hidden@127.0.0.1", 2, "--sink"),
        ("--sink", "file:rowtap-data/out", 2, "data directory"),
        ("--sink", "file:rowtap.toml", 2, "configuration"),
        ("--from", "soon", 2, "--from"),
        ("--admin-listen", "a:b", 2, "--admin-listen"),
        ("--pipe", "a/b", 2, "letters"),
        ("--pipe", "", 2, "empty"),
        ("--include", "a\nb", 2, "control code"),
        ("--output", "mysql://cdc:hidden@127.0.0.1", 2, "--source"),
        ("--output", ".", 2, "not a plain file"),
        ("--output", "nowhere/a.toml", 1, "nowhere/a.toml"),
    ],
)
def test_bad_flags_write_nothing(init, service, flag, value, status, words):
    assert words in init(*UNASKED, flag, value, status=status) and not files_of(service)
