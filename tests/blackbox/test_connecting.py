"""Reaching a server and logging in: TLS, sockets, passwords, time limits, and what each refusal says."""

import os
import pty
import signal
import socket
import subprocess
import termios
from contextlib import contextmanager, suppress
from urllib.parse import quote

import pymysql
import pytest
from certificates import make_certificates, tls_options
from servers import PASSWORD, USER, Server
from wiretap import Wiretap

WITH_TLS = pytest.mark.flavors("mysql-8.0", "mysql-8.4", "mysql-9", "mariadb")
ONE_SERVER = pytest.mark.flavors("mariadb")
CLEAN_ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("ROWTAP_SOURCE", "ROWTAP_PASSWORD", "MYSQL_PWD")}


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="module")
def secure(flavor, certificates):
    with Server(flavor, *tls_options(certificates)) as running:
        yield running


@pytest.fixture
def probe(tool):
    return lambda *arguments: subprocess.run(
        [tool("replica_probe"), *arguments], capture_output=True, text=True, timeout=60
    )


def url(port, options="", host="127.0.0.1", user=USER, password=PASSWORD):
    return f"mysql://{user}:{password}@{host}:{port}?{options}"


@contextmanager
def account(server, definition="IDENTIFIED BY 'hunter2'"):
    """The user `guest`, without privileges."""
    server.query("SET sql_log_bin = 0", f"CREATE USER guest@'%' {definition}")
    try:
        yield
    finally:
        server.query("SET sql_log_bin = 0", "DROP USER guest@'%'")


def assert_fails(result, kind, *phrases):
    assert result.returncode == 1
    assert result.stderr.startswith(f"{kind}: "), result.stderr
    assert result.stderr.count("\n") == 1
    for phrase in phrases:
        assert phrase in result.stderr


@WITH_TLS
def test_each_ssl_mode_encrypts_as_the_server_sees_it(secure, probe, certificates):
    ca = f"ssl-ca={certificates}/ca.pem"
    for options in ["", "ssl-mode=required", ca, f"ssl-mode=VERIFY_IDENTITY&{ca}", "ssl-mode=disabled"]:
        result = probe(url(secure.port, options, "localhost"), "query", "SHOW SESSION STATUS LIKE 'Ssl_version'")
        version = "" if "disabled" in options else "TLSv1.3"
        assert (result.stdout, result.stderr) == (f"tls={version}\nSsl_version\t{version}\n", "")


@WITH_TLS
def test_verify_ca_checks_the_chain_and_verify_identity_the_name(secure, probe, certificates):
    ca = f"ssl-ca={certificates}/ca.pem"
    assert probe(url(secure.port, ca), "query").stdout == "tls=TLSv1.3\n"
    assert_fails(probe(url(secure.port, f"{ca}&ssl-mode=verify-identity"), "query"), "access", "not for this host")
    for options in [f"ssl-ca={certificates}/other-ca.pem", "ssl-mode=verify-identity"]:
        assert_fails(probe(url(secure.port, options, "localhost"), "query"), "access", "certificate", "ssl-ca")
    assert_fails(probe(url(secure.port, "ssl-mode=verify-ca"), "query"), "usage", "needs ssl-ca")
    assert_fails(probe(url(secure.port, f"{ca}.gone"), "query"), "io", "ca.pem.gone", "ssl-ca")
    assert_fails(probe(url(secure.port, f"ssl-ca={certificates}/ca.key"), "query"), "access", "ssl-ca")


@WITH_TLS
def test_client_certificates(secure, probe, certificates):
    def log_in(certificate, key):
        options = f"ssl-cert={certificates}/{certificate}.pem&ssl-key={certificates}/{key}.key" if key else ""
        return probe(url(secure.port, options, user="guest", password="hunter2"), "query")

    with account(secure, "IDENTIFIED BY 'hunter2' REQUIRE X509"):
        assert log_in("client", "client").stdout == "tls=TLSv1.3\n"
        assert_fails(log_in(None, None), "access", "requires TLS")
        assert_fails(log_in("client", "server"), "access", "ssl-cert and ssl-key")
        assert "ssl-cert" in log_in("stranger", "stranger").stderr


@pytest.mark.flavors("mysql-5.7")
def test_only_preferred_falls_back_from_outdated_tls(secure, probe):
    assert secure.query("SELECT @@have_ssl") == [("YES",)]
    assert probe(url(secure.port), "query").stdout == "tls=\n"
    with Wiretap(secure.port) as wire:
        assert_fails(probe(url(wire.port, "ssl-mode=required"), "query"), "access", "TLS 1.2")
        assert USER.encode() + b"\0" not in wire.sent


@pytest.mark.flavors("mysql-5.7", "mariadb")
def test_nothing_is_sent_to_a_server_that_lacks_required_tls(server, probe, certificates):
    ca = f"ssl-ca={certificates}/ca.pem"
    with Wiretap(server.port) as wire:
        for options in ["ssl-mode=required", ca, f"ssl-mode=verify-identity&{ca}"]:
            assert_fails(probe(url(wire.port, options), "query"), "access", "offers no TLS")
        assert wire.sent == b""


@pytest.mark.flavors("mysql-8.0", "mysql-8.4", "mysql-9")
def test_caching_sha2_password_with_a_cold_cache(secure, start_server, probe):
    plain = start_server("--tls-version=")
    for server, mode, tls in [(secure, "required", "TLSv1.3"), (secure, "disabled", ""), (plain, "preferred", "")]:
        server.query("FLUSH LOCAL PRIVILEGES")
        with Wiretap(server.port) as wire:
            result = probe(url(wire.port, f"ssl-mode={mode}"), "query")
            assert (result.stdout, result.stderr) == (f"tls={tls}\n", "")
            assert PASSWORD.encode() not in wire.sent


def test_unix_socket(secure, probe):
    secure.query("FLUSH LOCAL PRIVILEGES", "SET sql_log_bin = 0", "CREATE USER near@localhost IDENTIFIED BY 'x'")
    address = f"mysql://near:x@localhost?socket={secure.socket}"
    assert probe(address, "query", "SELECT CURRENT_USER()").stdout == "tls=\nnear@localhost\n"
    if secure.flavor != "mysql-5.7":
        assert probe(f"{address}&ssl-mode=required", "query").stdout == "tls=TLSv1.3\n"
    assert_fails(probe(f"{address}.gone", "query"), "connection", f"{secure.socket}.gone", "No such file")


def test_awkward_and_wrong_passwords(secure, probe):
    password = "p@ss:w/rd#é?"
    with account(secure, f"IDENTIFIED BY '{password}'"):
        for spelling in [password, quote(password, safe="")]:
            assert probe(url(secure.port, user="guest", password=spelling), "query").returncode == 0
        wrong = probe(url(secure.port, user="guest", password="sesame"), "query")
        assert_fails(wrong, "access", f"127.0.0.1:{secure.port}", "check the user and password")
        assert "sesame" not in wrong.stderr
        assert_fails(probe(f"mysql://guest@127.0.0.1:{secure.port}", "query"), "access", "no password was given")


def test_locked_and_expired_accounts(secure, probe):
    for state, remedy in [("ACCOUNT LOCK", "ACCOUNT UNLOCK"), ("PASSWORD EXPIRE", "set a new password")]:
        with account(secure, f"IDENTIFIED BY 'x' {state}"):
            assert_fails(probe(url(secure.port, user="guest", password="x"), "state"), "access", remedy)


def test_the_grant_in_each_refusal_ends_it(secure, probe):
    guest = url(secure.port, user="guest", password="hunter2")
    with account(secure):
        for request in [["state"], ["count", "binlog.000001:4"], ["query", "SELECT 1 FROM mysql.db"]]:
            refused = probe(guest, *request)
            assert_fails(refused, "access", "privilege; run GRANT")
            secure.query("SET sql_log_bin = 0", refused.stderr.partition("; run ")[2])
            assert probe(guest, *request).stderr == ""


def test_the_session_ignores_the_servers_defaults(secure, probe):
    odd = "sql_mode = 'ANSI_QUOTES', GLOBAL autocommit = 0, GLOBAL sql_select_limit = 1, GLOBAL init_connect = %s"
    secure.query("SET GLOBAL " + odd % "'SET NAMES latin1'")
    try:
        sql = 'SELECT "text", @@autocommit UNION ALL SELECT HEX("😀"), CHAR_LENGTH("😀")'
        assert probe(url(secure.port, "ssl-mode=disabled"), "query", sql).stdout == "tls=\ntext\t1\nF09F9880\t1\n"
    finally:
        secure.query("SET GLOBAL sql_mode = '', GLOBAL autocommit = 1, GLOBAL sql_select_limit = DEFAULT")
        secure.query("SET GLOBAL init_connect = ''")


@ONE_SERVER
def test_the_server_gets_no_local_file(secure, probe, tmp_path):
    (tmp_path / "private").write_text("1\n")
    secure.query("CREATE DATABASE loaded", "CREATE TABLE loaded.t (a INT)")
    load = f"LOAD DATA LOCAL INFILE '{tmp_path}/private' INTO TABLE loaded.t"
    assert_fails(probe(f"mysql://root@localhost?socket={secure.socket}", "query", load), "server", "local infile")
    assert secure.query("SELECT * FROM loaded.t") == []
    secure.query("DROP DATABASE loaded")


@pytest.mark.flavors("mysql-8.4", "mariadb")
def test_too_many_connections_is_worth_a_retry(secure, probe):
    held = [secure.connect()]
    held[0].query("SET GLOBAL max_connections = 10")
    try:
        with suppress(pymysql.OperationalError):
            while True:
                held.append(secure.connect())
        for mode in ["required", "disabled"]:
            assert_fails(probe(url(secure.port, f"ssl-mode={mode}"), "query"), "connection", "max_connections")
    finally:
        held[0].query("SET GLOBAL max_connections = DEFAULT")
        for connection in held:
            connection.close()


def test_a_killed_query_is_worth_a_retry(secure, probe):
    assert_fails(probe(url(secure.port), "query", "KILL CONNECTION_ID()", "SELECT 1"), "connection", "broke")


@pytest.mark.flavors("mysql-8.4", "mariadb")
@pytest.mark.parametrize("mode", ["disabled", "preferred", "verify-ca"])
def test_a_login_cut_anywhere_is_worth_a_retry(secure, probe, certificates, mode, full):
    options = f"ssl-mode={mode}&ssl-ca={certificates}/ca.pem"
    probe(url(secure.port, options), "query")  # Fills the password cache, which shortens the login.
    with Wiretap(secure.port, cut=True) as wire:
        assert probe(url(wire.port, options), "query").returncode == 0
        limits = range(0, wire.passed - 8, 1 if full else wire.passed // 25)
        for wire.limit in limits:
            assert_fails(probe(url(wire.port, options), "query"), "connection")
        assert wire.connections == len(limits) + 1, "a cut must not lead to a second try in the clear"


@pytest.mark.flavors("mysql-8.4", "mariadb")
@pytest.mark.parametrize("limit", [0, 500, 5000], ids=["greeting", "handshake", "query"])
def test_a_frozen_server_meets_the_timeout_or_the_stop_signal(secure, probe, tool, limit):
    request = ["query", "SELECT REPEAT('x', 100000)"]
    with Wiretap(secure.port, limit) as wire:
        assert_fails(probe(url(wire.port, "timeout=300ms"), *request), "connection", "no answer for 0.3 s")
    with Wiretap(secure.port, limit) as wire:
        command = [tool("replica_probe"), url(wire.port, "timeout=1h"), *request]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            assert wire.frozen.wait(60)
            process.terminate()
            assert process.communicate(timeout=60)[0].endswith("stopped\n")


def talk_to_impostor(tool, *answers):
    """Sends each answer after the client has spoken. Returns the probe's error and all that it sent."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [tool("replica_probe"), url(listener.getsockname()[1]), "query"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            heard = b""
            with listener.accept()[0] as client, suppress(ConnectionError):
                for answer in answers:
                    client.sendall(answer)
                    heard += client.recv(1 << 16)
            return process.stderr.read(), heard


def packet(sequence, payload):
    return len(payload).to_bytes(3, "little") + bytes([sequence]) + payload


def test_a_clear_text_login_is_refused_without_tls(tool):
    # Protocol 10, version, thread, salt, capabilities (4.1, secure connection, plugins), the salt's rest, the method.
    greeting = b"\x0a8.4.2\0\1\0\0\0saltsalt\0\x01\x82\x2d\x02\0\x08\0\x15" + bytes(10) + b"saltsaltsalt\0"
    errors, heard = talk_to_impostor(
        tool, packet(0, greeting + b"mysql_native_password\0"), packet(2, b"\xfemysql_clear_password\0")
    )
    assert errors.startswith("access: ")
    assert "ssl-mode=required" in errors
    assert USER.encode() in heard
    assert PASSWORD.encode() not in heard


def test_a_port_that_speaks_something_else(tool):
    errors, heard = talk_to_impostor(tool, packet(0, b"\x05\x0b\x08\x05\x1a\0"))  # Like MySQL's X protocol.
    assert "SQL port" in errors
    assert heard == b""


@pytest.mark.flavors("mysql-8.0")
def test_a_native_password_where_it_is_not_the_default(secure, probe):
    with account(secure, "IDENTIFIED WITH mysql_native_password BY 'x'"):
        for mode in ["disabled", "required"]:
            assert probe(url(secure.port, f"ssl-mode={mode}", user="guest", password="x"), "query").returncode == 0


def test_nobody_listening(probe):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        assert_fails(probe(url(port), "query"), "connection", f"127.0.0.1:{port}", "Connection refused")


@ONE_SERVER
def test_password_sources_in_their_order(server, rowtap, tmp_path):
    def logs_in(in_url=None, in_file=None, **variables):
        file = tmp_path / "options.cnf"
        file.write_text(f"[client]\nuser={USER}\nport={server.port}\n" + (f"password={in_file}\n" if in_file else ""))
        source = f"mysql://{USER}{':' + in_url if in_url else ''}@127.0.0.1"
        environment = CLEAN_ENVIRONMENT | variables | {"ROWTAP_SOURCE": source, "HOME": str(tmp_path)}
        result = subprocess.run([rowtap, "check", "--defaults-file", file], env=environment, capture_output=True)
        assert PASSWORD.encode() not in result.stdout + result.stderr
        return result.returncode == 0

    (tmp_path / ".my.cnf").write_text(f"[client]\npassword={PASSWORD}\n")
    assert not logs_in()
    assert logs_in(MYSQL_PWD=PASSWORD)
    assert logs_in(ROWTAP_PASSWORD=PASSWORD, MYSQL_PWD="wrong")
    assert logs_in(in_file=PASSWORD, ROWTAP_PASSWORD="wrong")
    assert logs_in(in_url=PASSWORD, in_file="wrong")


@ONE_SERVER
@pytest.mark.parametrize(("typed", "status"), [(PASSWORD + "\n", 0), ("\x03", -signal.SIGINT), ("\x04", 2)])
def test_the_prompt_hides_the_password_and_restores_the_echo(server, rowtap, typed, status):
    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", rowtap, "check", "-p", "--source", url(server.port, password="wrong")]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        shown = b""
        while not shown.endswith(b": "):
            shown += os.read(keyboard, 100)
        os.write(keyboard, typed.encode())
        assert process.wait(60) == status
    assert shown + os.read(keyboard, 100) == f"Password for {USER}: \r\n".encode()
    assert termios.tcgetattr(keyboard)[3] & termios.ECHO
    os.close(keyboard)
    os.close(terminal)


def test_the_prompt_needs_a_terminal(rowtap):
    command = [rowtap, "check", "-p", "--source", "mysql://cdc@localhost?socket=/nonexistent"]
    result = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    assert result.returncode == 2
    assert "needs a terminal" in result.stderr
