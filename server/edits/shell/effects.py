"""What a command has done to files so far, laid over what is on disk."""

# Where a name is too long or out of reach, os.path answers "no" and pathlib raises.
# ruff: noqa: PTH110, PTH112

import os
import time
from pathlib import Path

from protocol.editor import ChangeStatus

MAX_PATHS = 1_000
# This counts processor time, so that a busy machine gives the same result.
MAX_SECONDS = 1.0
# What expansions and copies of variables may take in all. A second would build gigabytes.
MAX_BYTES = 64 << 20
_DEVICES = (Path("/dev"), Path("/proc"), Path("/sys"))


class OverBudgetError(Exception):
    """The analysis has passed its limit of time, of memory or of files."""


class Effects:
    """The files that a command has touched so far, and the disk as it would be by then."""

    def __init__(self) -> None:
        self.statuses: dict[Path, ChangeStatus] = {}
        # The command starts a program that may go on after it has returned.
        self.detaches = False
        self._new_folders: set[Path] = set()
        self._deadline = time.thread_time() + MAX_SECONDS
        self._bytes = 0

    def is_late(self) -> bool:
        return time.thread_time() > self._deadline

    def check_time(self) -> None:
        if self.is_late():
            raise OverBudgetError(f"it took more than {MAX_SECONDS:g} s")

    def spend(self, size: int) -> None:
        """Count memory that is about to be taken."""
        self._bytes += size
        if self._bytes > MAX_BYTES:
            raise OverBudgetError(f"it expands to more than {MAX_BYTES >> 20} MiB")

    def is_folder(self, path: Path) -> bool:
        path = real(path)
        return path in self._new_folders or (os.path.isdir(path) and not self._is_deleted(path))

    def exists(self, path: Path) -> bool:
        if (status := self.statuses.get(real(path))) is not None:
            return status != "deleted"
        return self.is_folder(path) or (os.path.exists(path) and not self._is_deleted(real(path)))

    def names_in(self, folder: Path) -> list[str]:
        folder = real(folder)
        names = {path.name for path in self.statuses if path.parent == folder}
        if os.path.isdir(folder) and os.access(folder, os.R_OK):
            names.update(os.listdir(folder))  # noqa: PTH208
        return sorted(names)

    def write(self, path: Path) -> None:
        """Note a write to a file. One to a folder would fail."""
        if not self.is_folder(path):
            self.fill(path)

    def fill(self, path: Path) -> None:
        """Note a write to this path, which may be a whole folder's copy."""
        # Devices are checked before links are followed, since /dev/stdout leads to our own log.
        if not _is_device(path):
            path = real(path)
            self._set_status(path, "bash_modified" if os.path.exists(path) else "bash_created")

    def delete(self, path: Path) -> None:
        # Removing a link leaves its target.
        path = real(path) if path.name in ("", "..") else real(path.parent) / path.name
        self._new_folders.discard(path)
        for inner in [each for each in self.statuses if each.is_relative_to(path)]:
            self.statuses[inner] = "deleted"
        self._set_status(path, "deleted")

    def make_folder(self, path: Path) -> None:
        path = real(path)
        for folder in (path, *path.parents):
            self._new_folders.add(folder)
            if self.statuses.get(folder) == "deleted":
                self.fill(folder)

    def _is_deleted(self, path: Path) -> bool:
        return any(self.statuses.get(each) == "deleted" for each in (path, *path.parents))

    def _set_status(self, path: Path, status: ChangeStatus) -> None:
        if path not in self.statuses and len(self.statuses) >= MAX_PATHS:
            raise OverBudgetError(f"it touches more than {MAX_PATHS:,} files")
        if not _is_device(path):
            self.statuses[path] = status


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_device(path: Path) -> bool:
    return any(map(path.is_relative_to, _DEVICES)) and not path.is_relative_to("/dev/shm")
