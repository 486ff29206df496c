"""The lock that only the one running daemon holds. The system frees it when that process dies."""

from pathlib import Path
from typing import TYPE_CHECKING

from server import hook
from server.system import paths

if TYPE_CHECKING:
    from filelock import BaseFileLock


def path() -> Path:
    return paths.state_folder() / hook.LOCK_FILE


def create() -> "BaseFileLock":
    """The lock, not yet acquired. filelock is slow to load, and most commands never need it."""
    from filelock import FileLock

    paths.state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(path())
