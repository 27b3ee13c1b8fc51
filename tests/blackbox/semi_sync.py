"""Holds a commit back as a missing semi-sync replica does: the binlog has it, but no SELECT sees it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from servers import Server

from cli import wait_until


def _install(server: Server) -> str:
    """Returns the prefix of the settings. The plugin stays, switched off; MariaDB has it built in."""
    role = "master" if server.flavor in ("mysql-5.7", "mariadb") else "source"
    name = f"rpl_semi_sync_{role}"
    if not server.query(f"SHOW VARIABLES LIKE '{name}_enabled'"):
        server.query("SET sql_log_bin = 0", f"INSTALL PLUGIN {name} SONAME 'semisync_{role}.so'")
    return name


@contextmanager
def held_commit(server: Server, *statements: str) -> Iterator[None]:
    """Runs the statements as one transaction, which is logged when the block starts and commits when it ends.

    Every other commit on the server waits behind it, so the block must not wait for one. Under load, the
    one that is held may be another writer's, with this one queued behind it.
    """
    name = _install(server)

    def is_waiting() -> bool:
        return int(server.query(f"SHOW GLOBAL STATUS LIKE '{name}_wait_sessions'")[0][1]) > 0

    with server.connect() as root, root.cursor() as sql, ThreadPoolExecutor(1) as pool:
        for statement in ("BEGIN", *statements):
            sql.execute(statement)
        server.query(
            f"SET GLOBAL {name}_timeout = 3600000",
            f"SET GLOBAL {name}_wait_point = AFTER_SYNC",
            f"SET GLOBAL {name}_enabled = ON",
        )
        try:
            commit = pool.submit(sql.execute, "COMMIT")
            wait_until(lambda: commit.done() or is_waiting(), "the wait for a semi-sync replica")
            assert not commit.done(), f"the commit was not held back: {commit.exception()}"
            yield
        finally:
            server.query(f"SET GLOBAL {name}_enabled = OFF")
        commit.result()
