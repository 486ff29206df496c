"""The lock that only the one running daemon holds. The system frees it when that process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from protocol.errors import CallError
from server import hook
from server.system import paths

if TYPE_CHECKING:
    from filelock import BaseFileLock


_RESTART_SECONDS = 45


def path() -> Path:
    return paths.state_folder() / hook.LOCK_FILE


def create(name: str = hook.LOCK_FILE) -> "BaseFileLock":
    """The lock, not yet acquired. filelock is slow to load, and most commands never need it."""
    from filelock import FileLock

    paths.state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(paths.state_folder() / name)


@contextmanager
def restarting() -> Iterator[None]:
    """Hold the lock that tells hooks and other commands to wait for the next daemon."""
    from filelock import Timeout

    try:
        with create(hook.RESTART_LOCK_FILE).acquire(timeout=_RESTART_SECONDS):
            yield
    except Timeout:
        raise CallError("Another command is restarting the daemon, and does not end") from None
