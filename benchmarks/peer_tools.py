"""The programs in peers/, built with libraries from their registries. Each function may raise NotInstalled."""

import shutil
import sys
from pathlib import Path

from harness import cached, class_path, run_installer

SOURCES = Path(__file__).parent / "peers"
DEBEZIUM = "3.7.1.Final"
CONNECTOR = "io.debezium:mysql-binlog-connector-java:0.41.5"
JACKSON = "com.fasterxml.jackson.core:jackson-databind:2.21.2"
PYTHON_REPLICATION = "mysql-replication==1.0.17"
# For a peer that is judged by its CPU time, and for one that is judged by the clock.
THRIFTY_JVM = ["-XX:+UseSerialGC"]
QUICK_JVM = ["-XX:+UseParallelGC", "-Xms2g"]
QUIET = ["-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-Djava.util.logging.config.file=/dev/null"]


def _built(language: str, *command: str) -> Path:
    def build(folder: Path) -> None:
        shutil.copytree(SOURCES / language, folder, dirs_exist_ok=True)
        run_installer(*command, cwd=folder)

    files = sorted(path for path in (SOURCES / language).rglob("*") if path.is_file())
    return cached(f"bench-{language}", "".join(path.read_text() for path in files), build)


def go_mysql() -> list[str]:
    return [str(_built("go", "go", "build", "-mod=mod", "-buildvcs=false") / "peer")]


def mysql_common() -> list[str]:
    return [
        str(_built("rust", "cargo", "build", "--release", "--quiet", "--target-dir=target") / "target/release/peer")
    ]


def _java(main: str, tuning: list[str], *artifacts: str) -> list[str]:
    jars = class_path(*artifacts)
    source = SOURCES / "java" / f"{main}.java"
    classes = cached(
        main, jars + source.read_text(), lambda to: run_installer("javac", "-proc:none", "-cp", jars, "-d", to, source)
    )
    return ["java", *tuning, "-Duser.timezone=UTC", *QUIET, "-cp", f"{classes}:{jars}", main]


def java_connector() -> list[str]:
    return _java("ConnectorPeer", THRIFTY_JVM, CONNECTOR, JACKSON)


def debezium() -> list[str]:
    parts = (f"io.debezium:debezium-{part}:{DEBEZIUM}" for part in ("embedded", "connector-mysql"))
    return _java("DebeziumPeer", QUICK_JVM, *parts, "org.slf4j:slf4j-simple:1.7.36")


def python_replication() -> list[str]:
    def install(folder: Path) -> None:
        run_installer(sys.executable, "-m", "venv", folder)
        run_installer(folder / "bin" / "pip", "install", "--quiet", PYTHON_REPLICATION, "cryptography")

    python = cached("mysql-replication", PYTHON_REPLICATION, install) / "bin" / "python"
    return [str(python), str(SOURCES / "replication_peer.py")]
