"""The admin routes, the log, and how the commands find a service."""

import http.client
import json
import os
import socket
import stat
import subprocess
from contextlib import ExitStack, closing

import pytest
from prometheus_client.parser import text_string_to_metric_families
from servers import FLAVORS, PASSWORD, free_port

from cli import PATIENCE_SECONDS
from service import TOKEN, Service

pytestmark = pytest.mark.flavors("mariadb")

FILE = 'sink = "file:out"'
HOOK = 'sink = "http://127.0.0.1:9/"\n'  # only ever read by --check


@pytest.fixture
def command(rowtap, tmp_path):
    """Runs the program, and returns all that it prints."""

    def run(*arguments, status=0, cwd=tmp_path, **variables):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("ROWTAP_")} | variables
        done = subprocess.run(
            [rowtap, *arguments], cwd=cwd, env=environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )
        assert done.returncode == status, done
        return done.stdout + done.stderr

    return run


def request(service, path, method="POST", body=None, token=TOKEN):
    with closing(http.client.HTTPConnection("127.0.0.1", service.port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request(method, path, body, {} if token is None else {"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        return response.status, json.load(response)


def raw_status(service, text):
    """The status that answers these bytes, or None if the connection is dropped."""
    with socket.create_connection(("127.0.0.1", service.port), PATIENCE_SECONDS) as client:
        try:
            client.sendall(text.encode())
            return int(client.recv(12)[9:] or 0) or None
        except ConnectionError:
            return None


def edit_config(service, old, new):
    assert old in service.config.read_text()
    service.config.write_text(service.config.read_text().replace(old, new))
    return service


def test_status_and_metrics_agree_with_the_server(sink_table, scene):
    odd = 'a"b\\c\né'
    scene.sql(f"CREATE TABLE `{odd}` (id INT PRIMARY KEY)")
    service = sink_table.configure(out=FILE).start()
    sink_table.insert(3)
    scene.sql("DELETE FROM t WHERE id = 1", f"INSERT INTO `{odd}` VALUES (1)")
    file, offset = scene.sql("SHOW MASTER STATUS")[0][:2]
    service.wait_until(lambda: service.pipe("out")["position"]["offset"] >= offset, "the position")
    expected = {("t", "insert"): 3, ("t", "delete"): 1, (odd, "insert"): 1}

    pipe = service.pipe("out")
    assert {(count["table"], count["operation"]): count["count"] for count in pipe["changes"]} == expected
    assert (pipe["state"], pipe["source"], pipe["sink"]) == ("running", "db", f"file:{service.home}/out")
    assert pipe["position"]["file"] == file and pipe["position"]["gtids"] == scene.sql("SELECT @@gtid_binlog_pos")[0][0]
    assert service.get("/healthz") == (200, "ok\n")

    text = service.get("/metrics")[1]
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    changes = [sample for sample in samples if sample.name == "rowtap_pipe_changes_total"]
    assert {(sample.labels["table"], sample.labels["operation"]): sample.value for sample in changes} == expected
    states = [(sample.name, sample.labels["state"]) for sample in samples if "state" in sample.labels and sample.value]
    assert states == [("rowtap_source_state", "running"), ("rowtap_pipe_state", "running")]
    values = {sample.name.removeprefix("rowtap_"): sample.value for sample in samples}
    assert values["pipe_position_file"] == int(file.split(".")[-1]) and values["pipe_position_offset_bytes"] >= offset
    assert values["pipe_errors_total"] == values["pipe_dead_letters_total"] == 0 < values["source_relay_bytes"]
    assert {"pipe_lag_seconds", "pipe_lag_bytes", "source_lag_seconds"} <= values.keys()

    rows = [line.split() for line in service.command("status").splitlines()]
    assert [row[:2] for row in rows] == [
        ["SOURCE", "STATE"],
        ["db", "running"],
        [],
        ["PIPE", "STATE"],
        ["out", "running"],
    ]
    assert dict(zip(rows[3], rows[4]))["CHANGES"] == "5"
    assert PASSWORD not in text + json.dumps(service.status())


@pytest.mark.flavors(*FLAVORS)
@pytest.mark.short_flavors("mysql-5.7", "mysql-8.4", "mariadb")
def test_the_time_until_a_purge_follows_the_servers_expiry(start_server, service, flavor):
    server = start_server()
    day = 86400

    def start_with(days):
        setting = (
            f"expire_logs_days = {days}" if flavor == "mysql-5.7" else f"binlog_expire_logs_seconds = {days * day}"
        )
        server.query(f"SET GLOBAL {setting}")
        service.start()
        service.wait_until(lambda: service.source()["binlog_expiry_seconds"] == days * day, "the expiry")

    service.configure(server.url, f"[pipe.out]\n{FILE}", 'relay_max_size = "2GiB"')
    start_with(2)
    server.query("CREATE DATABASE d")
    service.wait_until(lambda: service.pipe("out")["changes"], "the statement")
    service.command("pipe", "pause", "out")
    assert service.source()["relay_max_bytes"] == 2 << 30
    assert 2 * day - 600 < service.pipe("out")["purge_seconds"] <= 2 * day

    # The paused pipe's file is closed now and ages, while the source's stays open.
    server.rotate()
    service.wait_until(lambda: service.pipe("out")["purge_seconds"] < service.source()["purge_seconds"] - 3, "ageing")
    families = text_string_to_metric_families(service.get("/metrics")[1])
    values = {sample.name.removeprefix("rowtap_"): sample.value for family in families for sample in family.samples}
    assert 2 * day - 600 < values["pipe_purge_seconds"] < values["source_purge_seconds"] <= 2 * day
    assert (values["source_binlog_expiry_seconds"], values["source_relay_max_bytes"]) == (2 * day, 2 << 30)

    server.stop()
    service.wait_until(lambda: service.source()["purge_seconds"] < 2 * day - 3, "the source's time to run down")
    server.start()
    service.wait_until(lambda: service.source()["state"] == "running", "the source")
    assert service.source()["problem"] == "" and f"127.0.0.1:{server.port}" in service.source()["last_error"]
    assert service.pipe("out")["last_error_seconds"] is None

    service.stop()
    start_with(0)
    assert service.source()["purge_seconds"] is None and "purge_seconds" not in service.get("/metrics")[1]


def test_healthz_and_status_name_a_stopped_pipe(sink_table):
    (sink_table.service.home / "folder").mkdir()
    service = sink_table.configure(good=FILE, bad='sink = "file:folder"').start()
    problem = service.wait_for_state("bad", "stopped")
    assert "not a regular file" in problem and f"pipe bad: {problem}" in service.command("status")
    assert service.get("/healthz") == (503, f"pipe bad is stopped: {problem}\n")


def test_commands_over_tcp_need_the_token(sink_table, scene, command):
    service = sink_table.configure(out=FILE).start()
    for token in (None, "", "wrong", TOKEN[:-1], TOKEN + "x"):
        assert request(service, "/api/pipes/out/pause", token=token)[0] == 401
    assert request(service, "/api/pipes/out/pause", "GET")[0] == 405
    url = f"http://127.0.0.1:{service.port}"
    assert "ROWTAP_ADMIN_TOKEN" in command("pipe", "pause", "out", "--admin", url, status=1)
    assert json.loads(command("status", "--json", "--admin", url))["pipes"][0]["state"] == "running"

    command("pipe", "pause", "out", "--admin", url + "/", ROWTAP_ADMIN_TOKEN=TOKEN)
    service.wait_for_state("out", "paused")
    # As curl -X POST sends it, with no Content-Length.
    assert raw_status(service, f"POST /api/pipes/out/resume HTTP/1.1\r\nauthorization: bearer {TOKEN}\r\n\r\n") == 200
    service.wait_for_state("out", "running")
    sink_table.insert()
    service.wait_for_lines(service.home / "out", 1)
    start = scene.row_transactions()[0].pos
    assert request(service, "/api/pipes/out/rewind", body=json.dumps({"to": start}))[0] == 200
    service.wait_for_lines(service.home / "out", 2)
    assert request(service, f"/api/pipes/out/rewind?to={start}")[0] == 200
    service.wait_for_lines(service.home / "out", 3)

    for path, body, status, word in [
        ("/api/pipes/nobody/pause", None, 400, "nobody"),
        ("/api/pipes/out/rewind", None, 400, "to"),
        ("/api/pipes/out/rewind", '{"to": 7}', 400, "to"),
        ("/api/pipes/out/pause", '{"for": "1h"}', 400, "for"),
        ("/api/pipes/out/pause", "[" * 100_000, 400, "JSON"),
        ("/api/pipes/out/dance", None, 404, "command"),
        ("/api/pipes/", None, 404, "command"),
        ("/nowhere", None, 404, "/healthz"),
        ("/metrics", None, 405, "GET"),
    ]:
        answer = request(service, path, body=body)
        assert answer[0] == status and word in answer[1]["error"]
    assert service.pipe("out")["state"] == "running" and TOKEN not in service.log


def test_without_a_token_only_the_socket_takes_commands(sink_table, tmp_path, command):
    data = tmp_path / ("long" * 40)  # beyond what a socket's address holds
    service = edit_config(sink_table.configure(out=FILE), f'token = "{TOKEN}"', "")
    edit_config(service, '"data"', f'"{data}"').start()
    assert [request(service, "/api/pipes/out/pause", token=token)[0] for token in (None, "", TOKEN)] == [403] * 3
    assert stat.filemode((data / "admin.sock").stat().st_mode) == "srw-------"
    command("pipe", "pause", "out", "--data-dir", data)
    service.wait_for_state("out", "paused")
    assert "nobody" in service.command("pipe", "skip", "nobody", status=2)

    service.kill()  # leaves the socket's file behind
    assert "not running" in service.command("status")
    service.command("pipe", "resume", "out")
    offline = json.loads(service.command("status", "--json"))
    assert [part["state"] for part in offline["sources"] + offline["pipes"]] == ["offline", "offline"]
    service.start().wait_for_state("out", "running")
    assert json.loads(command("status", "--json", cwd=service.home))["is_running"]
    assert json.loads(command("status", "--json", service.config))["is_running"]
    assert json.loads(command("status", "--json", ROWTAP_CONFIG=str(service.config)))["is_running"]
    service.stop()
    assert not (data / "admin.sock").exists()


def test_requests_are_bounded_and_idle_clients_hold_nobody_up(sink_table):
    service = sink_table.configure(out=FILE).start()
    post = "POST /api/pipes/out/pause HTTP/1.1\r\n"
    for text, statuses in [
        ("nonsense\r\n\r\n", [400]),
        (f"GET /{'a' * 5000} HTTP/1.1\r\n\r\n", [414]),
        (f"GET /healthz HTTP/1.1\r\nRange: bytes={'0-1,' * 1990}0-1\r\n\r\n", [200]),
        ("GET /healthz HTTP/1.1\r\n" + "Name: value\r\n" * 20_000 + "\r\n", [400, None]),
        (post + "Content-Length: 99999999999\r\n\r\n", [413]),
        (post + "Transfer-Encoding: chunked\r\n\r\n", [411]),
        (post + "Content-Encoding: gzip\r\nContent-Length: 1\r\n\r\nx", [415]),
    ]:
        assert raw_status(service, text) in statuses
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(socket.create_connection(("127.0.0.1", service.port))).sendall(b"GET /heal")
        assert service.get("/healthz")[0] == 200
        service.stop()


def test_two_services_never_share_a_port(sink_table, scene, rowtap, tmp_path):
    first = sink_table.configure(out=FILE).start()
    second = Service(rowtap, tmp_path / "second")
    second.port = first.port
    try:
        said = second.configure(scene.url, f"[pipe.out]\n{FILE}").refusal(status=1)
    finally:
        second.kill()
    assert f"127.0.0.1:{first.port}" in said and "admin.listen" in said


def test_flags_alone_run_one_pipe_and_log_as_json(sink_table, scene, service):
    out = service.home / "out"
    flags = ["--source", scene.url, "--sink", f"file:{out}", "--data-dir", service.data, "--include", f"{scene.db}.t"]
    sink_table.insert()
    service.launch(
        *flags, "--from", scene.row_transactions()[0].pos, "--admin-listen", "127.0.0.1:0", "--log-format", "json"
    )
    assert service.wait_for_lines(out, 1)[0]["after"] == sink_table.rows()[0]
    service.wait_until(lambda: "http://127.0.0.1:" in service.log, "the port")
    service.port = int(service.log.split("http://127.0.0.1:")[1].split('"')[0])
    assert service.pipe("default")["source"] == "default"
    service.stop()
    assert all({"time", "level", "message"} <= json.loads(line).keys() for line in service.log.splitlines())


def test_check_reads_a_configuration_and_starts_nothing(service, command):
    service.configure(f"mysql://cdc:{PASSWORD}@127.0.0.1:{free_port()}", f"[pipe.out]\n{FILE}")
    said = command("run", "--check", service.config)
    assert said == f"pipe out: from db to file:{service.home}/out\nthe configuration is valid\n"
    assert not service.data.exists() and not (service.home / "out").exists()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('sink = "file:"', "name a file"),
        ('sink = "file:folder/"', "name a file"),
        ('sink = "file://host/out"', "three slashes"),
        ('sink = "stdout:out"', "stdout"),
        (FILE + '\nformat = "xml"', "json"),
        (FILE + "\nkeep_files = 3", "rotate_size"),
        (FILE + "\nrotate_size = 0", "1KiB"),
        (FILE + '\nrotate_sise = "1GiB"', "rotate_size"),
        ('sink = "http://me:hidden@/path"', "the form is"),
        ('sink = "http:/hidden"', "the form is"),
        ('sink = "http://127.0.0.1/hidden path"', "the form is"),
        (HOOK + r'headers = { X-Key = "hidden\r\nHost: b" }', "line break"),
        (HOOK + 'headers = { "X-Key: hidden" = "a" }', "header's name"),
        (HOOK + 'headers = { content-length = "1" }', "set by the sink"),
        (HOOK + 'hmac_secret = ""', "empty"),
        (HOOK + "timeout = 0", "timeout"),
        (HOOK + 'tls_ca = "rowtap.toml"', "https://"),
        ('sink = "https://127.0.0.1:9/"\ntls_ca = "missing.pem"', "No such file"),
    ],
)
def test_a_wrong_sink_is_named_with_its_line(service, command, keys, words):
    service.configure("mysql://cdc@127.0.0.1:9", f"[pipe.out]\n{keys}")
    line = len(service.config.read_text().splitlines())
    said = command("run", "--check", service.config, status=2)
    assert f"rowtap.toml:{line}" in said and words in said and "hidden" not in said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run a.toml --sink stdout", "not both"),
        ("run --check --sink stdout --data-dir data", "--source"),
        ("run --check --source mysql://cdc@127.0.0.1:9 --sink stdout", "--data-dir"),
        ("run mysql://cdc:hidden@127.0.0.1:9", "--source"),
        ("status --data-dir a --config b", "only one"),
        ("status --data-dir nowhere", "nowhere"),
        ("status --admin http://me:hidden@127.0.0.1:9", "ROWTAP_ADMIN_TOKEN"),
        ("pipe", "rowtap pipe --help"),
        ("pipe dance out", "unknown command"),
        ("pipe pause", "NAME"),
        ("pipe pause a/b --data-dir data", "letters"),
        ("pipe rewind out", "--to"),
    ],
)
def test_wrong_usage(command, arguments, words):
    said = command(*arguments.split(), status=2)
    assert words in said and "hidden" not in said


def test_an_address_where_nobody_listens_is_named(command):
    address = f"127.0.0.1:{free_port()}"
    assert f"can't connect to http://{address}" in command("status", "--admin", address, status=1)


@pytest.mark.parametrize("name", ["run", "status", "pipe", "pipe pause", "pipe rewind", "pipe forget"])
def test_help_opens_with_examples(command, name):
    assert f"Examples:\n  rowtap {name} " in command(*name.split(), "--help").split("Usage:")[0]
