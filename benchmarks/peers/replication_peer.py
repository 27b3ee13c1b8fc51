"""The benchmark's live job done with python-mysql-replication. benchmarks/contest.py describes the protocol."""

import json
import logging
import sys
from pathlib import Path
from typing import Any

from pymysqlreplication import BinLogStreamReader
from pymysqlreplication.row_event import DeleteRowsEvent, UpdateRowsEvent, WriteRowsEvent

OPERATIONS = {WriteRowsEvent: "insert", UpdateRowsEvent: "update", DeleteRowsEvent: "delete"}
IMAGES = {
    "insert": {"after": "values"},
    "update": {"before": "before_values", "after": "after_values"},
    "delete": {"before": "values"},
}


def plain(value: Any) -> Any:
    """A JSON column's keys and strings come as bytes."""
    if isinstance(value, dict):
        return {plain(key): plain(member) for key, member in value.items()}
    return value.decode() if isinstance(value, bytes) else value


def text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def run(task: dict[str, Any], target: str) -> int:
    encode = json.JSONEncoder(default=text, separators=(",", ":"), check_circular=False).encode
    stream = BinLogStreamReader(
        {"host": "127.0.0.1", "port": task["port"], "user": task["user"], "password": task["password"]},
        server_id=5_000_001,
        log_file=task["first"],
        log_pos=4,
        resume_stream=True,
        only_events=list(OPERATIONS),
        only_schemas=[task["database"]],
        freeze_schema=True,
        enable_logging=False,
    )
    changes = 0
    with open(target, "w", buffering=256 << 10) as out:
        for event in stream:
            operation, names = OPERATIONS[type(event)], task["columns"][event.table]
            for row in event.rows:
                line = {"op": operation, "db": event.schema, "table": event.table}
                for image, key in IMAGES[operation].items():
                    line[image] = {n: plain(v) if type(v) is dict else v for n, v in zip(names, row[key].values())}
                out.write(encode(line) + "\n")
                changes += 1
    stream.close()
    return changes


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    given = json.loads(Path(sys.argv[1]).read_text())
    for path in sys.stdin:
        print("begun", flush=True)
        print(run(given, path.rstrip("\n")), "idle", sep="\n", flush=True)
