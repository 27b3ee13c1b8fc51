"""Makes one of a test's servers the replica of another, in each flavor's words."""

from scene import logged_gtids
from servers import PASSWORD, USER, Server

from cli import wait_until

# With parallel workers, MySQL's STOP REPLICA waits a minute for the rest of a half-received transaction.
REPLICA_OPTIONS = ["--log-slave-updates", "--relay-log=relay", "--loose-slave-parallel-workers=0"]


def _say(server: Server, statement: str) -> None:
    if server.flavor not in ("mysql-5.7", "mariadb"):
        statement = statement.replace("CHANGE MASTER", "CHANGE REPLICATION SOURCE")
        statement = statement.replace("MASTER_", "SOURCE_").replace("SLAVE", "REPLICA")
    server.query(statement)


def replicate(replica: Server, port: int, by_gtid: bool = True) -> None:
    settings = f"MASTER_HOST = '127.0.0.1', MASTER_PORT = {port}, MASTER_USER = '{USER}', "
    settings += f"MASTER_PASSWORD = '{PASSWORD}', MASTER_CONNECT_RETRY = 1, "
    if replica.flavor == "mariadb":
        settings += f"MASTER_USE_GTID = {'slave_pos' if by_gtid else 'no'}"
    else:
        settings += f"MASTER_AUTO_POSITION = {int(by_gtid)}"
    if replica.flavor not in ("mysql-5.7", "mariadb"):
        settings += ", GET_MASTER_PUBLIC_KEY = 1"
    _say(replica, f"CHANGE MASTER TO {settings}")
    resume(replica)


def pause(replica: Server) -> None:
    _say(replica, "STOP SLAVE")


def resume(replica: Server) -> None:
    _say(replica, "START SLAVE")


def promote(replica: Server) -> None:
    pause(replica)
    _say(replica, "RESET SLAVE ALL")


def catch_up(replica: Server, primary: Server) -> None:
    """Waits until the replica has applied all that the primary has committed by now."""
    wanted = logged_gtids(primary)
    if replica.flavor == "mariadb":
        question = f"SELECT MASTER_GTID_WAIT('{wanted}', 1) = 0"
    else:
        question = f"SELECT GTID_SUBSET('{wanted}', @@global.gtid_executed)"
    try:
        wait_until(lambda: replica.query(question)[0][0], f"the replica to reach {wanted}")
    except AssertionError as error:
        raise AssertionError(f"{error}:\n{(replica.home / 'log').read_text()[-1500:]}") from None
