"""Reads and writes a workspace's files for an undo. It follows no symlink."""

import contextlib
import errno
import os
import stat
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import structlog

from protocol.errors import FileError
from server.turns.extras import folders_of
from server.turns.objects import blob_name
from server.turns.records import Entry

log = structlog.get_logger()

# One name for all, so that the next undo finds what a crash has left.
_PART = ".code-preview-undo.part"


def _obstacle(root: Path, name: str) -> str | None:
    """The file or symlink that stands where the name needs a folder."""
    for folder in folders_of(name):
        path = root / folder
        if path.is_symlink() or (path.exists() and not path.is_dir()):
            return folder.rstrip("/")
    return None


@dataclass(frozen=True)
class Found:
    entry: Entry | None = None
    data: bytes = b""


def read(root: Path, name: str) -> Found:
    """Nothing, for a folder or what lies behind a symlink."""
    path = root / name
    if _obstacle(root, name) or not os.path.lexists(path):
        return Found()
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        target = os.readlink(os.fsencode(path))  # noqa: PTH115
        return Found(Entry(blob_name(target), stat.S_IFLNK), target)
    if stat.S_ISDIR(mode):
        return Found()
    if not stat.S_ISREG(mode):
        raise FileError("it is a special file now")
    data = path.read_bytes()
    return Found(Entry(blob_name(data), mode), data)


def in_the_way(root: Path, name: str, going: Collection[str]) -> str | None:
    """Why a file cannot be written there, once those that are going have gone."""
    if obstacle := _obstacle(root, name):
        kind = "symlink" if (root / obstacle).is_symlink() else "file"
        return None if obstacle in going else f"{obstacle} is a {kind} now"
    path = root / name
    inside = path.rglob("*") if path.is_dir() and not path.is_symlink() else []
    files = (each for each in inside if each.is_symlink() or not each.is_dir())
    staying = any(each.relative_to(root).as_posix() not in going for each in files)
    return "it is a folder with other files now" if staying else None


def _check(root: Path, name: str, expected: Entry | None) -> None:
    if obstacle := _obstacle(root, name):
        raise FileError(f"{obstacle} is no folder")
    if read(root, name).entry != expected:
        raise FileError("it changed during the undo")


def remove(root: Path, name: str, expected: Entry | None) -> None:
    _check(root, name, expected)
    (root / name).unlink()


def tidy(root: Path, name: str) -> None:
    """Remove what a crash has left beside the file, and the folders that are empty without it."""
    if _obstacle(root, name):
        return
    try:
        (root / name).with_name(_PART).unlink(missing_ok=True)
        for folder in reversed(list(folders_of(name))):
            if (root / folder).exists():
                (root / folder).rmdir()
    except OSError as error:
        if error.errno != errno.ENOTEMPTY:
            log.info("left a folder as it is", name=name, cause=error.strerror)


def write(root: Path, name: str, expected: Entry | None, entry: Entry, data: bytes) -> None:
    _check(root, name, expected)
    path = root / name
    if path.is_dir() and not path.is_symlink():
        for folder, _, _ in os.walk(path, topdown=False):
            Path(folder).rmdir()
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(_PART)
    part.unlink(missing_ok=True)
    try:
        if entry.is_link:
            part.symlink_to(os.fsdecode(data))
        else:
            _fill(part, data, entry.mode, path.lstat() if expected else None)
        _check(root, name, expected)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def _fill(part: Path, data: bytes, mode: int, old: os.stat_result | None) -> None:
    with open(part, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if old and os.name == "posix":
        # Only root can give a file away. For others it becomes theirs, as with any editor.
        with contextlib.suppress(PermissionError):
            os.chown(part, old.st_uid, old.st_gid)
    part.chmod(stat.S_IMODE(mode))
