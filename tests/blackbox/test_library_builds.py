"""Programs outside the repository build with the library, installed or fetched, and read real servers."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from servers import DIE_WITH_PARENT

from cli import PATIENCE_SECONDS, afters, wait_until

ROOT = Path(__file__).parents[2]
CCACHE = ["-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"] if shutil.which("ccache") else []
pytestmark = [pytest.mark.short_flavors("mysql-8.4"), pytest.mark.timeout(1800)]


def run(*command, **environment):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def build(source, folder, *options):
    # With a base directory, ccache finds its objects under any temporary path.
    cache = {"CCACHE_BASEDIR": str(folder.parent), "CCACHE_NOHASHDIR": "1"}
    run("cmake", "-G", "Ninja", "-S", source, "-B", folder, *CCACHE, *options, **cache)
    run("cmake", "--build", folder, "--parallel", os.cpu_count(), **cache)
    return folder


@pytest.fixture(scope="module")
def build_folder(tool):
    return tool("client_probe").parents[1]


@pytest.fixture(scope="module")
def flags(build_folder):
    """A library that was built with sanitizers needs them in its user too."""
    return re.findall(r"^CMAKE_CXX_FLAGS:STRING=(.*)$", (build_folder / "CMakeCache.txt").read_text(), re.M)[0]


@pytest.fixture(scope="module")
def prefix(build_folder, tmp_path_factory):
    """Moved after the installation, which must not name its own place."""
    home = tmp_path_factory.mktemp("library")
    run("cmake", "--install", build_folder, "--component", "library", "--prefix", home / "first")
    return (home / "first").rename(home / "prefix")


@pytest.fixture(scope="module")
def examples(prefix, flags):
    source = shutil.copytree(ROOT / "examples", prefix.parent / "examples")
    return build(source, prefix.parent / "built", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_FLAGS={flags}")


@pytest.fixture
def start(tmp_path):
    """Starts a program. Once it streams, gives the process and the file of its output."""

    def started(*command):
        out, err = tmp_path / "out", tmp_path / "err"
        with out.open("w") as stdout, err.open("w") as stderr:
            streams = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": stderr}
            process = stack.enter_context(subprocess.Popen([*DIE_WITH_PARENT, *command], **streams))
        stack.callback(process.kill)
        wait_until(lambda: "streaming from" in err.read_text() or process.poll() is not None, "the start")
        assert process.poll() is None, err.read_text()
        return process, out

    with ExitStack() as stack:
        yield started


def assert_follows(program, scene, start):
    _, out = start(program, scene.url)
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)", "DELETE FROM t")
    wait_until(lambda: "delete" in out.read_text(), "the delete")
    lines = ["CREATE TABLE t (id INT PRIMARY KEY)", f"insert {scene.db}.t", f"delete {scene.db}.t"]
    assert out.read_text().splitlines() == lines


def test_installed_library_is_whole_and_needs_no_link_time_optimisation(prefix):
    names = {path.name for path in (ROOT / "include/rowtap").iterdir()}
    assert {path.name for path in (prefix / "include/rowtap").iterdir()} == names
    assert not (prefix / "bin").exists()
    (archive,) = prefix.rglob("librowtap.a")
    assert b".gnu.lto_" not in archive.read_bytes()


def test_live_example(examples, scene, start):
    assert_follows(examples / "follow_server", scene, start)


def test_file_examples(examples, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, v DECIMAL(4,2))", "INSERT INTO t VALUES (1, -0.5), (2, 3)")
    files = scene.files()
    lines = [f"insert {scene.db}.t id={row['id']} v={row['v']}" for row in scene.select("t")]
    assert run(examples / "read_file", *files).splitlines() == lines
    (written,) = [event for event in scene.row_transactions()[0].events if event.kind.startswith("Write_rows")]
    printed = run(examples / "print_events", *files)
    assert re.search(rf"^{scene.first}:{written.start} type \d+: insert of 2 in t$", printed, re.M)


def test_snapshot_examples(examples, scene):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    assert run(examples / "count_rows", scene.url, scene.db) == f"{scene.db}.t: counted 2, copied 2\n"
    assert run(examples / "print_snapshot", scene.url, scene.db).endswith(f"end of {scene.db}.t: 2 rows\n")


def test_resuming_example_is_stopped_by_another_thread(examples, scene, start, tmp_path):
    scene.sql("CREATE TABLE t (id INT PRIMARY KEY, a INT)")
    rows = []
    for number in (1, 2):
        process, out = start(examples / "resume", scene.url, tmp_path / "checkpoint")
        scene.sql(f"INSERT INTO t VALUES ({number}, 7)")
        wait_until(lambda number=number, out=out: f'"id":{number}' in out.read_text(), "the row")
        process.stdin.close()
        assert process.wait(PATIENCE_SECONDS) == 0
        rows += afters([json.loads(line) for line in out.read_text().splitlines()])
        if number == 1:
            scene.sql("INSERT INTO t VALUES (9, 8)", "ALTER TABLE t CHANGE a b INT")
    assert rows == [{"id": 1, "a": 7}, {"id": 9, "a": 8}, {"id": 2, "b": 7}]


def test_pkg_config_with_another_compiler(prefix, flags, scene, start, tmp_path):
    (description,) = prefix.rglob("rowtap.pc")
    options = run("pkg-config", "--cflags", "--libs", "rowtap", PKG_CONFIG_PATH=str(description.parent))
    # Sanitizers of two compilers don't mix.
    compiler = "clang++" if shutil.which("clang++") and not flags else "c++"
    program = tmp_path / "follow"
    run(compiler, "-std=c++20", ROOT / "examples/follow_server.cc", "-o", program, *shlex.split(f"{flags} {options}"))
    assert_follows(program, scene, start)


def test_programs_of_the_manual_compile(prefix, tmp_path):
    blocks = re.findall(r"```cpp\n(#include.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    assert len(blocks) == 3
    for block in blocks:
        (tmp_path / "main.cc").write_text(block)
        run("c++", "-std=c++20", "-fsyntax-only", f"-I{prefix}/include", tmp_path / "main.cc")


@pytest.mark.full_only
@pytest.mark.flavors("mysql-8.4")
def test_fetch_content_builds_the_library_alone(scene, start, tmp_path):
    # A repository of its own, so that the test sees uncommitted work. Its path has the name of a service layer.
    home = tmp_path / "src/service"
    origin = home / "origin"
    for folder in ("cmake", "include", "src"):
        shutil.copytree(ROOT / folder, origin / folder)
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--message=All")
    source = shutil.copytree(ROOT / "examples", home / "examples") / "fetch_content"
    built = build(source, home / "built", f"-DROWTAP_URL={origin.as_uri()}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")

    cache = (built / "CMakeCache.txt").read_text()
    assert not re.findall("hiredis|rdkafka|libcurl|zookeeper|sqlite|spdlog|httplib|cli11|prometheus", cache, re.I)
    commands = json.loads((built / "compile_commands.json").read_text())
    (own,) = [entry["command"] for entry in commands if entry["file"].endswith("follow_server.cc")]
    assert not re.findall(r" -[WOfD]\S*|rowtap-src/src|mariadb", own)
    assert_follows(built / "follow_server", scene, start)
