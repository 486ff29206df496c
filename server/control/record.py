"""daemon.json: how to reach the daemon, and what to clear up if it was killed."""

import json
from pathlib import Path
from typing import NamedTuple

from server import paths

FORMAT = 1


class Record(NamedTuple):
    pid: int
    # A Unix socket's path, or a loopback port where there are no Unix sockets.
    address: str | int
    token: str
    # The IDE port. It stays after a clean stop, for the next daemon to take again.
    port: int
    lockfiles: list[str]

    @classmethod
    def stopped(cls, port: int) -> "Record":
        return cls(pid=0, address="", token="", port=port, lockfiles=[])


def path() -> Path:
    return paths.state_folder() / "daemon.json"


def read() -> Record | None:
    """None stands for a missing or damaged record. The next daemon writes a new one."""
    try:
        fields = json.loads(path().read_bytes())
        record = Record(**{name: fields[name] for name in Record._fields})
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    return record if record.port in range(65536) else None


def write(record: Record) -> None:
    paths.write_private(path(), json.dumps({"version": FORMAT, **record._asdict()}))
