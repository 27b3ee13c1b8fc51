"""Fixtures of the black-box tests. docs/testing.md says how to run them."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from canal_pipe import CanalPipe
from mysqlbinlogs import Mysqlbinlogs
from nodes import Nodes
from redis_pipe import RedisPipe
from redis_servers import Redis
from scene import Scene
from search_servers import SearchServer
from servers import FLAVORS, NotInstalled, Server, program
from sink_table import SinkTable
from zookeeper_servers import ZooKeeper

from cli import Cli
from service import Service

BUILD = Path(os.environ.get("ROWTAP_BUILD", Path(__file__).parents[2] / "build" / "debug")).resolve()


def pytest_configure(config: pytest.Config) -> None:
    if unknown := set(config.getoption("flavor") or []) - set(FLAVORS):
        raise pytest.UsageError(f"no server {' '.join(unknown)}; choose from {' '.join(FLAVORS)}")
    config.addinivalue_line("markers", "flavors(*names): the only servers that a test is meant for")
    config.addinivalue_line("markers", "short_flavors(*names): the only servers that it runs on without --full")
    config.addinivalue_line("markers", "threaded: runs again under ThreadSanitizer")
    config.addinivalue_line("markers", "full_only: runs only under --full")


def _is_wanted(item: pytest.Item, config: pytest.Config) -> bool:
    if item.get_closest_marker("full_only") and not config.getoption("full"):
        return False
    flavor = item.callspec.params.get("flavor") if hasattr(item, "callspec") else None
    if flavor is None:
        return True
    short = item.get_closest_marker("short_flavors")
    if short and flavor not in short.args and not config.getoption("full"):
        return False
    limit = item.get_closest_marker("flavors")
    return flavor in (limit.args if limit else FLAVORS) and flavor in (config.getoption("flavor") or FLAVORS)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    # A test that isn't meant for a server is no test at all; a skip means that something is missing.
    items[:] = [item for item in items if _is_wanted(item, config)]


def _built(path: Path) -> Path:
    if not path.exists():
        pytest.fail(f"{path} is not built; build it, or name another build folder in ROWTAP_BUILD", pytrace=False)
    return path


@pytest.fixture(scope="session")
def rowtap() -> Path:
    return _built(BUILD / "rowtap")


@pytest.fixture(scope="session")
def tool() -> Callable[[str], Path]:
    """Finds the program built from tests/tools/NAME.cc."""
    return lambda name: _built(BUILD / "tests" / name)


@pytest.fixture(scope="session")
def full(request: pytest.FixtureRequest) -> bool:
    return request.config.getoption("full")


@pytest.fixture(scope="session", params=FLAVORS)
def flavor(request: pytest.FixtureRequest) -> str:
    """Each server in turn; `@pytest.mark.flavors(...)` narrows the choice."""
    try:
        program(request.param, "mysqld")
    except NotInstalled as reason:
        pytest.skip(str(reason))
    return request.param


@pytest.fixture(scope="session")
def server(flavor: str) -> Iterator[Server]:
    """Shared between tests: use a database of your own, drop it, and leave global settings as they were."""
    with Server(flavor) as running:
        yield running


@pytest.fixture
def start_server(flavor: str) -> Iterator[Callable[..., Server]]:
    """Starts servers for this test alone: `start_server("--binlog-checksum=NONE", gtid=False)`."""
    with ExitStack() as stack:
        yield lambda *options, **settings: stack.enter_context(Server(flavor, *options, **settings))


@pytest.fixture
def scene(server: Server) -> Iterator[Scene]:
    """A new database on the shared server, whose log starts in a new file."""
    own = Scene(server)
    yield own
    own.drop()


@pytest.fixture
def cli(rowtap: Path) -> Iterator[Cli]:
    """Runs the program, and kills what the test leaves running."""
    with ExitStack() as stack:
        yield Cli(rowtap, stack)


@pytest.fixture
def mysqlbinlog(rowtap: Path, tmp_path: Path) -> Mysqlbinlogs:
    """`rowtap mysqlbinlog` and MySQL's own, with `tmp_path` as their home."""
    return Mysqlbinlogs(rowtap, tmp_path)


@pytest.fixture
def service(rowtap: Path, tmp_path: Path) -> Iterator[Service]:
    """`rowtap run` in a folder of its own, not yet configured or started."""
    own = Service(rowtap, tmp_path / "service")
    yield own
    own.kill()


@pytest.fixture
def redis() -> Iterator[Redis]:
    """An empty Redis for this test alone."""
    with Redis() as running:
        yield running


@pytest.fixture(scope="session")
def search_server() -> Iterator[Callable[[str], SearchServer]]:
    """Gives a search server by its name, started at its first use and shared between tests."""
    running: dict[str, SearchServer] = {}

    def get(name: str) -> SearchServer:
        try:
            return running.get(name) or running.setdefault(name, stack.enter_context(SearchServer(name)))
        except NotInstalled as reason:
            pytest.skip(str(reason))

    with ExitStack() as stack:
        yield get


@pytest.fixture
def sink_table(scene: Scene, service: Service) -> SinkTable:
    """A table `t`, and `service` to deliver its rows."""
    return SinkTable(scene, service)


@pytest.fixture
def redis_pipe(scene: Scene, service: Service, redis: Redis) -> RedisPipe:
    """From `scene` into `redis`, not yet configured or started."""
    return RedisPipe(scene, service, redis)


@pytest.fixture
def canal(scene: Scene, service: Service) -> Iterator[CanalPipe]:
    """A table `t` in `scene`, and the destination `example`, not yet started."""
    with ExitStack() as stack:
        yield CanalPipe(scene, service, stack)


@pytest.fixture(scope="session")
def zookeeper() -> Iterator[ZooKeeper]:
    """Shared between tests: use a chroot of your own."""
    with ZooKeeper() as running:
        yield running


@pytest.fixture
def nodes(rowtap: Path, tmp_path: Path, scene: Scene, zookeeper: ZooKeeper) -> Iterator[Nodes]:
    """Two nodes of a cluster on `scene`, not yet configured or started."""
    with ExitStack() as stack:
        yield Nodes(rowtap, tmp_path, scene, zookeeper, stack)
