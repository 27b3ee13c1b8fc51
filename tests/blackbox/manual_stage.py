"""The world that the manual's examples speak of, on loopback and in one folder.

The server has shop.users, shop.orders and shop.sessions. A stage has binlog.000007, binlog.000008 (also as .gz),
dump.sql, ca.pem, /var/lib/mysql, /opt/canal/conf, and a rowtap.toml with the pipes `cache`, `audit` and `hook`.
"""

import copy
import gzip
import os
import pty
import re
import select
import shutil
import subprocess
import tomllib
from contextlib import ExitStack
from pathlib import Path

from canal_conf import CanalConf, cursor_at
from http_receiver import Receiver
from manual import Command, Config, to_toml
from redis_servers import Redis
from scene import transactions
from servers import DIE_WITH_PARENT, PASSWORD, Server, free_port, program

from cli import PATIENCE_SECONDS, wait_until
from service import TOKEN, Service

SERVER_UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562"
STANDARD_CONFIG = """
data_dir = "data"
source.shop.url = "mysql://cdc:${CDC_PASSWORD}@db1"
pipe.cache = { sink = "redis://cache1", snapshot = true }
pipe.audit.sink = "file:audit.jsonl"
pipe.hook.sink = "https://example.com/changes"
"""
_URL = re.compile(r"([a-z+]+)://([^/?]*@)?([^/?]*)")
# These name a host in another way than by a URL, so the stage could not put its own in its place.
_HOST_FLAGS = re.compile(r"-[hRSP].*|--(host|socket|zookeeper|defaults-file|read-from-remote.*)(=.*)?")


class Shop:
    """Fills a new server, so that its last transaction is SERVER_UUID:23, and keeps copies of its files."""

    def __init__(self, server: Server, files: Path) -> None:
        self.server = server
        self.files = files
        self._count = 0
        self._commit(
            "CREATE DATABASE shop",
            "CREATE TABLE shop.users (id INT PRIMARY KEY, email TEXT)",
            "CREATE TABLE shop.sessions (id INT PRIMARY KEY)",
            "CREATE TABLE shop.orders (id INT PRIMARY KEY, total DECIMAL(8,2), status ENUM('new', 'paid'))",
        )
        while server.rotate() != "binlog.000007":
            pass
        dump = [program(server.flavor, "mysqldump"), "--no-defaults", f"--socket={server.socket}", "--user=root"]
        dump += ["--no-data", f"--result-file={files}/dump.sql", "--databases", "shop"]
        subprocess.run(dump, check=True, capture_output=True)
        self._commit(*(f"INSERT INTO shop.orders VALUES ({n}, 19.90, 'new')" for n in range(1, 16)))
        self._commit("INSERT INTO shop.users VALUES (7, 'ann@example.com')", "DELETE FROM shop.orders WHERE id = 1")
        server.rotate()
        self._commit("INSERT INTO shop.sessions VALUES (1)", "UPDATE shop.orders SET total = 24.90 WHERE id = 7")
        (files / "var/lib/mysql").mkdir(parents=True)
        for binlog in server.binlogs("binlog.000007", server.rotate()):
            shutil.copy(binlog, files)
            shutil.copy(binlog, files / "var/lib/mysql")
        (files / "binlog.000008.gz").write_bytes(gzip.compress((files / "binlog.000008").read_bytes()))
        last = transactions(server, "binlog.000008")[-1]
        self.canal_cursor = cursor_at(server, last, last.events[-1])

    def _commit(self, *statements: str) -> None:
        for statement in statements:
            self._count += 1
            self.server.query(f"SET gtid_next = '{SERVER_UUID}:{self._count}'", statement)


class Stage:
    """Runs examples without a shell, and only after each host and absolute path in them has become one of its own."""

    def __init__(self, shop: Shop, service: Service, redis: Redis, receiver: Receiver, cleanup: ExitStack) -> None:
        self.service = service
        self.home = service.home
        self.zookeeper = f"127.0.0.1:{free_port()}"
        self._cleanup = cleanup
        self._ports = {"mysql": shop.server.port, "mariadb": shop.server.port, "redis": redis.port}
        self._ports["http"] = receiver.server_port
        self._variables = {"CDC_PASSWORD": PASSWORD, "ROWTAP_PASSWORD": PASSWORD, "ROWTAP_ADMIN_TOKEN": TOKEN}
        shutil.copytree(shop.files, self.home, dirs_exist_ok=True)
        canal = CanalConf(service.program, self.home / "opt/canal/conf", service.config)
        canal.set(f"canal.port = {free_port()}")
        canal.instance("example", shop.server.port)
        canal.meta("example", {1001: shop.canal_cursor})

    def _local(self, text: str) -> str:
        """A URL gets the port of the stage's server for its scheme, or else one at which nothing listens."""

        def url(found: re.Match[str]) -> str:
            scheme = "http" if found[1] == "https" else found[1]
            return f"{scheme}://{found[2] or ''}127.0.0.1:{self._ports.get(scheme) or free_port()}"

        assert "socket=" not in text, f"the stage has no socket for {text}"
        if text.removeprefix("file:").startswith(f"{self.home}/"):
            return text
        if path := re.fullmatch(r"(file:|--[\w-]+=)?/+(.*)", text):
            own = {"var/lib/rowtap": self.service.data, "etc/rowtap/rowtap.toml": self.service.config}
            return f"{path[1] or ''}{own.get(path[2], self.home / path[2])}"
        return _URL.sub(url, text)

    def configure(self, example: Config) -> None:
        config = copy.deepcopy(example)
        config["data_dir"] = self._local(config["data_dir"])
        config["admin"] = {"token": TOKEN} | config.get("admin", {}) | {"listen": self.service.port}
        if "canal" in config or any(pipe["sink"] == "canal" for pipe in config.get("pipe", {}).values()):
            config.setdefault("canal", {})["listen"] = free_port()
        if "cluster" in config:
            config["cluster"]["zookeeper"] = self.zookeeper
        for source in config["source"].values():
            assert _URL.match(source["url"]), "a source's URL must show its host"
            source["url"] = self._local(source["url"])
        for pipe in config.get("pipe", {}).values():
            assert not pipe["sink"].startswith("$"), "a sink's URL must show its host"
            pipe |= {key: self._local(pipe[key]) for key in ("sink", "dead_letter") if key in pipe}
        text = to_toml(config)
        self._variables = dict.fromkeys(re.findall(r"\$\{(\w+)\}", text), "c2VjcmV0OnNlY3JldA==") | self._variables
        self.service.config.write_text(text)

    def start_service(self) -> None:
        """Returns when all pipes deliver, and have copied their tables."""
        self.service.start(**self._variables)
        self.service.wait_until(self._all_run, "all pipes to run")

    def run(self, command: Command) -> str:
        """Returns what the command prints. It must succeed; one that has no end is stopped once it works."""
        arguments = self._arguments(command)
        name = arguments[0]
        is_service = name == "run" and "--check" not in arguments
        self._prepare(name, arguments)
        if is_service and "--source" in arguments:
            arguments += ["--admin-listen", str(self.service.port)] * ("--admin-listen" not in arguments)
        process, printed = self._launch(arguments, command.variables)
        if is_service:
            self.service.process = process
            try:
                self.service.wait_for_start()
                self.service.wait_until(self._all_run, "all pipes to run")
            except AssertionError as error:
                raise AssertionError(f"{error}{printed.read_text()}") from None
            process.terminate()
        elif name == "tail" and "--until" not in arguments:
            sign = "snapshot is complete" if "--snapshot" in arguments else "streaming from"
            wait_until(lambda: process.poll() is not None or sign in printed.read_text(), sign)
            process.terminate()
        status = process.wait(PATIENCE_SECONDS)
        output = printed.read_text(errors="replace")
        assert status == 0 and output and PASSWORD not in output, f"rowtap {' '.join(arguments)}: {status}\n{output}"
        if name in ("init", "import-canal") and self.service.config.exists():
            self.configure(tomllib.loads(self.service.config.read_text()))
        return output

    def _all_run(self) -> bool:
        pipes = [pipe for pipe in self.service.status()["pipes"] if pipe["state"] != "removed"]
        return all(pipe["state"] == "running" and not pipe["snapshot"]["is_active"] for pipe in pipes)

    def _arguments(self, command: Command) -> list[str]:
        arguments: list[str] = []
        for flag, word in zip(["", *command.arguments], command.arguments):
            assert not _HOST_FLAGS.fullmatch(word) and "$" not in word, f"the stage can't replace {word}"
            if flag in ("--admin", "--admin-listen"):
                arguments.append(f"{'http://' * (flag == '--admin')}127.0.0.1:{self.service.port}")
            else:
                arguments.append(self._local(word))
        return arguments

    def _prepare(self, name: str, arguments: list[str]) -> None:
        """Brings about what the command takes for granted: no configuration yet, a service, or none."""
        is_running = self.service.process is not None and self.service.process.poll() is None
        if name in ("init", "import-canal"):
            self.service.config.unlink(missing_ok=True)
        elif not self.service.config.exists():
            self.configure(tomllib.loads(STANDARD_CONFIG))
        if name in ("status", "pipe", "verify") and not is_running:
            self.start_service()
        if name == "run" and "--check" not in arguments and is_running:
            self.service.stop()
        if name == "run" and "--source" in arguments:  # its pipe is another than that of any earlier example
            shutil.rmtree(self.service.data, ignore_errors=True)

    def _launch(self, arguments: list[str], variables: dict[str, str]) -> tuple[subprocess.Popen[bytes], Path]:
        """With a terminal of its own, at which the password is typed if it asks."""
        printed = self.home / "printed"
        keyboard, terminal = pty.openpty()
        self._cleanup.callback(os.close, keyboard)
        self._cleanup.callback(os.close, terminal)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ROWTAP_", "MYSQL_"))}
        given = {name: self._local(value) for name, value in variables.items()}
        reads_file = "-" in arguments and arguments[0] != "init"
        with printed.open("wb") as output, (self.home / "binlog.000007").open("rb") as binlog:
            process = subprocess.Popen(
                [*DIE_WITH_PARENT, "setsid", *["--ctty"] * (not reads_file), self.service.program, *arguments],
                cwd=self.home,
                env=inherited | given | self._variables | {"HOME": str(self.home)},
                stdin=binlog if reads_file else terminal,
                stdout=output,
                stderr=output,
            )
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        if {"-p", "--ask-password"} & set(arguments):
            wait_until(lambda: process.poll() is not None or select.select([keyboard], [], [], 0)[0], "the prompt")
            os.write(keyboard, f"{PASSWORD}\n".encode())
        return process, printed
