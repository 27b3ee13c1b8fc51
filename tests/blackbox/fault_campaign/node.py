"""One rowtap of a cluster, with its links to its peers."""

import resource
import shutil
import signal
import subprocess
import threading
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import IO, Any

from servers import DIE_WITH_PARENT, free_port

from service import Service

from .links import Link

PEERS = ("zookeeper", "mysql", "redis", "kafka", "canal")


class Node(Service):
    def __init__(self, program: Path, home: Path) -> None:
        super().__init__(program, home)
        self.name = home.name
        self.canal_port = free_port()
        self.links = {peer: Link() for peer in PEERS}

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    def boot(self) -> None:
        """The log goes through a pipe, so that it goes on while the disk is full."""
        command = [*DIE_WITH_PARENT, str(self.program), "run", str(self.config)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        threading.Thread(target=self._copy_log, args=[self.process.stdout], daemon=True).start()

    def _copy_log(self, lines: IO[bytes]) -> None:
        with lines, self._log.open("ab", buffering=0) as log:
            for line in lines:
                log.write(line)

    def _send(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)

    def suspend(self) -> None:
        self._send(signal.SIGSTOP)

    def resume(self) -> None:
        self._send(signal.SIGCONT)

    def terminate(self) -> None:
        self._send(signal.SIGTERM)

    def exit_status(self) -> int | None:
        assert self.process
        return self.process.poll()

    def report(self) -> dict[str, Any] | None:
        """The status, if the node answers. It must not be suspended."""
        with suppress(OSError, HTTPException):
            return self.status()
        return None

    def leads(self) -> bool:
        report = self.report()
        return bool(report and report["sources"][0]["is_leader"])

    def wipe(self) -> None:
        shutil.rmtree(self.data)

    def newest_segment(self) -> Path:
        return max(self.data.glob("sources/db/relay.*"))

    def limit_files(self, size: int | None) -> None:
        """No file can be written beyond that many bytes, as on a full disk. None lifts the limit."""
        most = resource.prlimit(self.pid, resource.RLIMIT_FSIZE)[1]
        resource.prlimit(self.pid, resource.RLIMIT_FSIZE, (most if size is None else size, most))
