#!/usr/bin/python3
"""Throwaway OpenSearch and Elasticsearch servers on loopback.

    search_servers.py opensearch-3         # prints its URL; stop it with Ctrl-C or SIGTERM
    search_servers.py --install [--full]   # fetches those that the tests use

OpenSearch comes from conda-forge, without a security plugin. Elasticsearch is the distribution that Elastic publishes
on Maven Central for integration tests. That has security, so it runs with TLS and a login, but few other modules.
"""

import base64
import http.client
import json
import os
import pwd
import shutil
import signal
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from certificates import make_certificates
from java_tools import QUICK_START, SOURCES, cached, run_installer
from servers import DIE_WITH_PARENT, NotInstalled, conda_environment, free_port

VERSIONS = {
    "opensearch-3": "3.5.0",
    "opensearch-2": "2.19.1",
    "elasticsearch-8": "8.15.5",
    "elasticsearch-7": "7.17.28",
}
SHORT_FORM = ("opensearch-3", "elasticsearch-8")
USER, PASSWORD = "admin", "search-secret"
LARGEST_REQUEST = 2 << 20
PLUGIN = SOURCES / "EmailAnalysis.java"


def _add_plugin(root: Path, version: str) -> None:
    folder = root / "plugins" / PLUGIN.stem
    with tempfile.TemporaryDirectory() as classes:
        run_installer("javac", "-proc:none", "--release", "17", "-cp", f"{root}/lib/*", "-d", classes, PLUGIN)
        folder.mkdir(parents=True)
        run_installer("jar", "-c", "-f", folder / "plugin.jar", "-C", classes, ".")
    facts = dict.fromkeys(["name", "classname", "description"], PLUGIN.stem)
    facts |= {"version": "1", "java.version": "17", "elasticsearch.version": version}
    (folder / "plugin-descriptor.properties").write_text("".join(f"{key}={facts[key]}\n" for key in facts))


def install(name: str) -> Path:
    version = VERSIONS[name]
    if name.startswith("opensearch"):
        java = ["openjdk=21"] if name == "opensearch-2" else []  # It needs a security manager, which 24 has dropped.
        return conda_environment(name, [f"opensearch={version}", *java], "bin/opensearch")

    def fetch(folder: Path) -> None:
        artifact = f"org.elasticsearch.distribution.integ-test-zip:elasticsearch:{version}:zip"
        run_installer("mvn", "-B", "-q", "dependency:copy", f"-Dartifact={artifact}", "-DoutputDirectory=.", cwd=folder)
        archive = next(folder.glob("*.zip"))
        shutil.unpack_archive(archive, folder)
        archive.unlink()
        for program in folder.glob("*/bin/*"):
            program.chmod(0o755)
        _add_plugin(folder / f"elasticsearch-{version}", version)

    return cached(name, version + PLUGIN.read_text(), fetch) / f"elasticsearch-{version}"


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


class SearchServer:
    """One node. It is killed when the thread that started it ends."""

    def __init__(self, name: str) -> None:
        installed = install(name)
        self.name = name
        self.product = name.split("-")[0]
        self.is_secured = self.product == "elasticsearch"
        self.port = free_port()
        self.url = f"opensearch://127.0.0.1:{self.port}"
        self.home = Path(tempfile.mkdtemp(prefix="rowtap-search-"))
        self.config = self.home / "own" / "config"
        self.keys = ""  # those that a pipe needs besides `sink`
        self._process: subprocess.Popen[bytes] | None = None
        try:
            # Neither runs as root, and no other user may read root's cache.
            shutil.copytree(installed, self.home / "program", symlinks=True, copy_function=_link_or_copy)
            self._configure()
            self.start()
        except BaseException:
            self.__exit__()
            raise

    def _configure(self) -> None:
        own, program = self.home / "own", self.home / "program"
        root = program if self.is_secured else program / "libexec" / "opensearch"
        java = Path(shutil.which("java") or "java").resolve().parents[1] if self.is_secured else program / "lib" / "jvm"
        shutil.copytree(root / "config", self.config)
        (root / "plugins").mkdir(exist_ok=True)
        settings = {
            "path.data": str(own / "data"),
            "path.repo": str(own / "backups"),
            "path.logs": str(own / "logs"),
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": False,
            "http.max_content_length": f"{LARGEST_REQUEST}b",
        }
        options = ["-Xms512m", "-Xmx512m", *QUICK_START, f"-Djava.io.tmpdir={own}"]
        options += [f"-javaagent:{agent}" for agent in root.glob("agent/opensearch-agent.jar")]
        (self.config / "jvm.options").write_text("\n".join(options) + "\n")
        prefix = "ES" if self.is_secured else "OPENSEARCH"
        self._environment = {"PATH": os.environ["PATH"], f"{prefix}_JAVA_HOME": str(java)}
        self._environment |= {f"{prefix}_PATH_CONF": str(self.config), f"{prefix}_TMPDIR": str(own)}
        if self.is_secured:
            settings |= self._secure(root)
        (self.config / f"{self.product}.yml").write_text(json.dumps(settings, indent=1))

        self._command = [*DIE_WITH_PARENT, str(root / "bin" / self.product)]
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._command[1:1] = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
            self.home.chmod(0o755)
            for path in [own, *own.rglob("*")]:
                os.chown(path, nobody.pw_uid, nobody.pw_gid)

    def _secure(self, root: Path) -> dict[str, Any]:
        make_certificates(self.config)
        self.url = f"elasticsearch+https://{USER}:{PASSWORD}@localhost:{self.port}"
        self.keys = f'tls_ca = "{self.config}/ca.pem"\n'
        add_user = [root / "bin/elasticsearch-users", "useradd", USER, "-p", PASSWORD, "-r", "superuser"]
        subprocess.run(add_user, env=self._environment, check=True, capture_output=True)
        return {
            "xpack.security.enabled": True,
            "xpack.security.http.ssl.enabled": True,
            "xpack.security.http.ssl.key": "server.key",
            "xpack.security.http.ssl.certificate": "server.pem",
        }

    def start(self) -> None:
        with open(self.home / "log", "ab") as log:
            self._process = subprocess.Popen(
                self._command, stdout=log, stderr=log, env=self._environment, cwd=self.home
            )
        deadline = time.monotonic() + 280
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError, http.client.HTTPException):
                if self.exchange("GET", "/_cluster/health?wait_for_status=yellow")[0] == 200:
                    return
            time.sleep(0.2)
        raise RuntimeError(f"{self.name} did not start:\n{(self.home / 'log').read_text()[-3000:]}")

    def kill(self) -> None:
        """Elasticsearch 8 runs under a launcher, and ends when that does."""
        if self._process:
            self._process.kill()
            self._process.wait()

    def exchange(self, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json"}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        if self.is_secured:
            trust = ssl.create_default_context(cafile=self.config / "ca.pem")
            connection = http.client.HTTPSConnection("localhost", self.port, timeout=120, context=trust)
            headers["Authorization"] = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        with closing(connection):
            connection.request(method, path, body or None, headers)
            response = connection.getresponse()
            return response.status, response.read()

    def call(self, method: str, path: str, body: Any = None, also: tuple[int, ...] = ()) -> Any:
        """Must succeed, or end with a status in `also`."""
        status, answer = self.exchange(method, path, None if body is None else json.dumps(body).encode())
        assert status < 300 or status in also, answer
        return json.loads(answer)

    def document(self, index: str, name: object) -> dict[str, Any] | None:
        return self.call("GET", f"/{index}/_doc/{name}", also=(404, 503)).get("_source")

    def documents(self, index: str, query: dict[str, Any] | None = None) -> dict[str, Any]:
        """By id, as a search finds them."""
        if "error" in self.call("POST", f"/{index}/_refresh", also=(404,)):
            return {}
        page = self.call("POST", f"/{index}/_search?scroll=1m", {"size": 5000, "query": query or {"match_all": {}}})
        found = {}
        while hits := page["hits"]["hits"]:
            found |= {hit["_id"]: hit["_source"] for hit in hits}
            page = self.call("POST", "/_search/scroll", {"scroll": "1m", "scroll_id": page["_scroll_id"]})
        self.call("DELETE", "/_search/scroll", {"scroll_id": page["_scroll_id"]}, also=(404,))
        return found

    def fields(self, index: str) -> dict[str, Any]:
        (mapping,) = self.call("GET", f"/{index}/_mapping").values()
        return mapping["mappings"]["properties"]

    def empty(self) -> None:
        for index in self.call("GET", "/_cat/indices?format=json"):
            if not index["index"].startswith("."):
                self.call("DELETE", f"/{index['index']}")

    def __enter__(self) -> "SearchServer":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.home, ignore_errors=True)


def _install_all(names: list[str]) -> None:
    for name in names:
        try:
            install(name)
        except NotInstalled as reason:
            print(reason, file=sys.stderr)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--install"]:
        _install_all(list(VERSIONS if "--full" in sys.argv else SHORT_FORM))
    elif len(sys.argv) == 2 and sys.argv[1] in VERSIONS:
        with SearchServer(sys.argv[1]) as server:
            print(f'sink = "{server.url}"\n{server.keys}', flush=True)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
            signal.sigwait({signal.SIGINT, signal.SIGTERM})
    else:
        sys.exit(f"{__doc__}\nservers: {' '.join(VERSIONS)}")
