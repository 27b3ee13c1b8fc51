"""The Debian package, made from the build folder and installed into a scratch root."""

import gzip
import os
import re
import stat
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from help_texts import output_of

from cli import PATIENCE_SECONDS, Cli, ids
from service import Service

UNIT = "lib/systemd/system/rowtap.service"
CONFIG = "etc/rowtap/rowtap.toml"


def succeed(*command, **options):
    run = subprocess.run(command, capture_output=True, text=True, timeout=3 * PATIENCE_SECONDS, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@pytest.fixture(scope="session")
def deb(rowtap, tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    succeed("cpack", "--config", rowtap.parent / "CPackConfig.cmake", "-B", folder, cwd=folder, umask=0o077)
    (made,) = folder.glob("*.deb")
    return made


@pytest.fixture(scope="session")
def files(deb):
    succeed("dpkg-deb", "--extract", deb, deb.parent / "files")
    return deb.parent / "files"


def test_the_version_and_dependencies(deb, files):
    version = output_of("dpkg-deb", "--field", deb, "Version")
    assert output_of(files / "usr/bin/rowtap", "--version") == f"rowtap {version}"
    depends = {entry.split()[0] for entry in output_of("dpkg-deb", "--field", deb, "Depends").split(",")}
    assert {"libc6", "libmariadb3", "libssl3", "tzdata", "ca-certificates"} <= depends
    sources = "".join(path.read_text() for path in (Path(__file__).parents[2] / "src").rglob("*.cc"))
    loaded = set(re.findall(r'SharedLibrary \w+\([^;]*"([\w.+-]+)"\);', sources))
    assert "libcurl4" in loaded and loaded <= depends
    assert not [name for name in depends if name.endswith("-dev")]


def test_the_files_and_their_permissions(deb, files):
    listed = [line.split() for line in output_of("dpkg-deb", "--contents", deb).splitlines()]
    assert {owner for _, owner, *_ in listed} == {"root/root"}
    assert {mode for mode, *_, path in listed if path.endswith("/")} == {"drwxr-xr-x"}
    assert {path[2:]: mode for mode, *_, path in listed if not path.endswith("/") and "/doc/" not in path} == {
        CONFIG: "-rw-------",
        UNIT: "-rw-r--r--",
        "usr/bin/rowtap": "-rwxr-xr-x",
        "usr/share/bash-completion/completions/rowtap": "-rw-r--r--",
        "usr/share/fish/vendor_completions.d/rowtap.fish": "-rw-r--r--",
        "usr/share/man/man1/rowtap.1.gz": "-rw-r--r--",
        "usr/share/zsh/vendor-completions/_rowtap": "-rw-r--r--",
    }
    page = gzip.decompress((files / "usr/share/man/man1/rowtap.1.gz").read_bytes()).decode()
    assert page == output_of(files / "usr/bin/rowtap", "manual")
    assert (files / "usr/share/doc/rowtap/docs/installing.md").exists()


def test_systemd_accepts_the_unit_and_finds_it_confined(files, tmp_path):
    unit = tmp_path / "rowtap.service"
    unit.write_text((files / UNIT).read_text().replace("=/usr/bin/rowtap", f"={files}/usr/bin/rowtap"))
    assert output_of("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit) == ""
    assert "OK" in succeed("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)


def test_the_example_configuration_refuses_to_start_and_is_valid_uncommented(files, cli, tmp_path):
    cli.run("run", "--check", files / CONFIG).stopped("[source.NAME]", status=2)
    assert "RestartPreventExitStatus=2" in (files / UNIT).read_text()
    config = tmp_path / "rowtap.toml"
    config.write_text(re.sub(r"^#(?=\S)", "", (files / CONFIG).read_text(), flags=re.M))
    said = output_of(
        *cli.command("run", "--check", config), env=os.environ | {"CDC_PASSWORD": "a", "ROWTAP_ADMIN_TOKEN": "b"}
    )
    assert re.findall(r"^pipe (\w+)", said, re.M) == ["audit", "cache", "events", "search", "example"]


@pytest.mark.flavors("mysql-8.4")
def test_the_main_job_outside_the_checkout(files, scene, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    program = files / "usr/bin/rowtap"
    service = Service(program, tmp_path)
    request.addfinalizer(service.kill)
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    pipe = ["--sink", "file:out.jsonl", "--include", scene.db, "--snapshot", "--admin-listen", service.port]
    output_of(program, "init", "--source", scene.url, *pipe)
    service.start().wait_for_ids("out", [1])

    for command in re.findall(r"^ExecReload=(.*)", (files / UNIT).read_text(), re.M):
        local = command.replace("/usr/bin/rowtap", str(program)).replace(f"/{CONFIG}", str(service.config))
        output_of("sh", "-c", local.replace("$$", "$"), env=os.environ | {"MAINPID": str(service.process.pid)})
    service.wait_until(lambda: "reloaded the configuration" in service.log, "the reload")

    scene.sql("INSERT INTO t VALUES (2)")
    service.wait_for_ids("out", [1, 2])
    service.stop()
    assert ids(Cli(program, ExitStack()).decode(*scene.files()).done()) == [1, 2]


def test_installing_upgrading_and_purging(deb, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can give files to the service's user")
    root = tmp_path / "root"
    for folder in ("etc", "var/lib/dpkg"):
        (root / folder).mkdir(parents=True)
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")

    def dpkg(*arguments):
        # The scripts then run outside the root, and find it in DPKG_ROOT.
        options = [f"--root={root}", f"--log={tmp_path}/log", "--force-script-chrootless", "--force-depends"]
        return succeed("dpkg", *options, *arguments, env=os.environ | {"PATH": "/usr/sbin:/usr/bin"})

    def owner_and_mode(path):
        found = (root / path).stat()
        return found.st_uid, stat.S_IMODE(found.st_mode)

    dpkg("--install", deb)
    user = int(re.search(r"^rowtap:.*?:(\d+):.*nologin$", (root / "etc/passwd").read_text(), re.M)[1])
    modes = {CONFIG: 0o600, "var/lib/rowtap": 0o700, "var/log/rowtap": 0o750}
    assert user != 0 and all(owner_and_mode(path) == (user, mode) for path, mode in modes.items())
    assert not list((root / "etc").rglob("rowtap.service")), "it would start at the next boot"

    kept = [root / CONFIG, root / "var/lib/rowtap/state.db", root / "var/log/rowtap/audit.jsonl"]
    for path in kept:
        path.write_text("mine")
    for step in (["--install", deb], ["--remove", "rowtap"], ["--install", deb]):
        dpkg(*step)
        assert (root / "usr/bin/rowtap").exists() == (step[0] == "--install")
        assert [path.read_text() for path in kept] == ["mine"] * 3 and owner_and_mode(CONFIG) == (user, 0o600)

    enabled = root / "etc/systemd/system/multi-user.target.wants/rowtap.service"
    enabled.parent.mkdir(parents=True)
    enabled.symlink_to(f"/{UNIT}")
    assert "/var/lib/rowtap is kept" in dpkg("--purge", "rowtap")
    assert [path.exists() for path in kept] == [False, True, True] and not enabled.is_symlink()
