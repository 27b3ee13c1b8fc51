"""A MySQL primary with a semi-sync replica, which can change places."""

from contextlib import ExitStack

from replication import REPLICA_OPTIONS, catch_up, pause, promote, replicate, resume
from servers import Server

from cli import wait_until

OPTIONS = [
    *REPLICA_OPTIONS,
    "--plugin-load-add=semisync_source.so",
    "--plugin-load-add=semisync_replica.so",
    "--rpl-semi-sync-replica-enabled=ON",
    "--rpl-semi-sync-source-timeout=3600000",
    "--skip-replica-start",
    "--read-only",
    "--transaction-isolation=READ-COMMITTED",
    "--max-binlog-size=4M",  # so that checkpoints and XA prepares often lie in older files
    "--innodb-buffer-pool-size=64M",
    "--performance-schema=OFF",
]


class Database:
    def __init__(self, stack: ExitStack) -> None:
        self.servers = [stack.enter_context(Server("mysql-8.4", *OPTIONS)) for _ in range(2)]
        # The only server that writers and rowtap can reach. There is none during a promotion.
        self.primary: Server | None = None
        self._appoint(*self.servers)

    def _appoint(self, primary: Server, replica: Server) -> None:
        replica.query("SET GLOBAL super_read_only = ON")
        primary.query("SET GLOBAL read_only = OFF", "SET GLOBAL rpl_semi_sync_source_enabled = ON")
        replicate(replica, primary.port)
        clients = "SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_source_clients'"
        wait_until(lambda: primary.query(clients)[0][1] == "1", "the semi-sync replica")
        self.primary = primary

    def promote_replica(self) -> None:
        old, self.primary = self.primary, None
        assert old
        new = next(server for server in self.servers if server is not old)
        old.kill()
        # rowtap may have read transactions that the replica has not. Without them, it would rightly stop as diverged.
        pause(new)
        old.start()
        resume(new)
        catch_up(new, old)
        promote(new)
        self._appoint(new, old)
