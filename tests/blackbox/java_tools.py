"""Peers and clients from their registries, installed on first use into ~/.cache/rowtap/peers."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from servers import NotInstalled

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rowtap" / "peers"
SOURCES = Path(__file__).parent / "java"
# For programs that run for seconds, on a machine with few cores.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto")


def run_installer(*command: str | Path, cwd: Path | None = None) -> None:
    if not shutil.which(command[0]):
        raise NotInstalled(f"{command[0]} not found; scripts/test installs it")
    run = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    if run.returncode:
        raise NotInstalled(f"{command[0]} failed: {(run.stdout + run.stderr)[-2000:]}")


def cached(name: str, content: str, fill: Callable[[Path], None]) -> Path:
    """A folder that `fill` fills once for each `content`."""
    folder = CACHE / f"{name}-{hashlib.sha256(content.encode()).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / "complete").touch()
    return folder


def _dependency(artifact: str) -> str:
    coordinates, *excluded = artifact.split(" without ")
    group, name, version = coordinates.split(":")
    exclusions = "".join(
        "<exclusion><groupId>{}</groupId><artifactId>{}</artifactId></exclusion>".format(*each.split(":"))
        for each in excluded
    )
    return (
        f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
        f"<exclusions>{exclusions}</exclusions></dependency>"
    )


def class_path(*artifacts: str) -> str:
    """Of Maven artifacts with all that they need. Each is `group:name:version`, then any ` without group:name`."""

    def fetch(folder: Path) -> None:
        (folder / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>tests</groupId><artifactId>peer</artifactId>"
            f"<version>1</version><dependencies>{''.join(map(_dependency, artifacts))}</dependencies></project>"
        )
        run_installer("mvn", "-B", "-q", "-f", folder, "dependency:copy-dependencies", f"-DoutputDirectory={folder}")

    return f"{cached(artifacts[0].split(':')[1], ' '.join(artifacts), fetch)}/*"


def java_program(main: str, *artifacts: str, options: tuple[str, ...] = QUICK_START) -> list[str]:
    """The command that runs java/MAIN.java."""
    jars = class_path(*artifacts)
    source = SOURCES / f"{main}.java"
    classes = cached(
        main,
        jars + source.read_text(),
        lambda folder: run_installer("javac", "-proc:none", "-cp", jars, "-d", folder, source),
    )
    logging = f"-Dlogback.configurationFile={SOURCES / 'logback.xml'}"
    return ["java", *options, logging, "-cp", f"{classes}:{jars}", main]
