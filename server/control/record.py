"""daemon.json: how to reach the daemon, and what to clear up if it was killed."""

import json
from pathlib import Path
from typing import NamedTuple

from server.system import paths

FORMAT = 1
# In the state folder, beside daemon.json. See `joins`.
JOINS_FILE = "joins.json"


class Record(NamedTuple):
    """The fields of daemon.json."""

    pid: int
    # A Unix socket's path, or a loopback port where there are no Unix sockets.
    address: str | int
    token: str
    # The IDE port. It stays after a clean stop, for the next daemon to take again.
    port: int
    lockfiles: list[str]
    # The daemon's version, and that of its link to holders. The first release wrote neither.
    program: str = ""
    holder_link: int = 0

    @classmethod
    def stopped(cls, port: int) -> "Record":
        return cls(pid=0, address="", token="", port=port, lockfiles=[])


def _is_sound(record: Record) -> bool:
    if not isinstance(record.lockfiles, list):
        return False
    texts = [record.token, *record.lockfiles]
    ports = [record.port]
    if isinstance(record.address, str):
        texts.append(record.address)
    else:
        ports.append(record.address)
    return (
        type(record.pid) is int
        and all(type(port) is int and port in range(65536) for port in ports)
        and all(isinstance(text, str) and "\0" not in text for text in texts)
    )


def read(file: Path | None = None) -> Record | None:
    """None stands for a missing or damaged record. The next daemon writes a new one."""
    try:
        fields = json.loads((file or paths.record_file()).read_bytes())
        record = Record(**{name: fields[name] for name in Record._fields if name in fields})
    except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
        return None
    return record if _is_sound(record) else None


def write(record: Record) -> None:
    paths.write_private(paths.record_file(), json.dumps({"version": FORMAT, **record._asdict()}))


def note_stop() -> None:
    """Remove what hooks and the next daemon go by after a crash. Call it only with the lock."""
    import shutil

    from server import hook

    (paths.state_folder() / hook.CONTACT_FILE).unlink(missing_ok=True)
    (paths.state_folder() / JOINS_FILE).unlink(missing_ok=True)
    if (gates := paths.state_folder() / hook.SHUT_GATES_FOLDER).exists():
        shutil.rmtree(gates)
