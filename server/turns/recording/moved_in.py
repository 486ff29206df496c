"""Finds the files of a turn that may hold the only copy of what was somewhere else.

After `mv .env .env.local`, a snapshot shows only a new file, and undoing that would remove the only
copy of an ignored one. Such a file is made uncertain, so that an undo asks first. There are three
signs: the file is older than the turn, something ignored has gone that it could be, or it starts
with the text that an ignored file had before the turn changed that.
"""

import asyncio
import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from server.turns.recording.activity import PresentTurn
from server.turns.records import Change, Snapshot, Turn, blob_of, leads
from server.turns.store.extras import Extras, folders_of
from server.turns.store.objects import blob_name
from server.turns.store.origins import origins, replaced_whole
from server.turns.store.workspace import Workspace

# By a file's path, its size and hash. They stay in memory, since the file may be a secret.
Fingerprints = dict[Path, tuple[int, str] | None]

_ONLY_COPY = "it may be the only copy of {}, which was not recorded"
_OLDER = "it is older than the turn, so it may have been moved here"
# The kernel stamps files from a clock that lags by a tick. Some disks keep only even seconds.
_TICK_SECONDS = 0.02
_COARSE_SECONDS = 2.0
_MOST_HASHED_BYTES = 1 << 20
# From statx(2).
_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_STATX_BTIME = 0x800
_STATX = struct.Struct("I76xqI164x")


@cache
def _statx() -> Any:
    return getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None


def _born(path: Path, status: os.stat_result) -> float:
    """Return when a file was made, or else last written. On Linux, only statx knows the former."""
    answer = ctypes.create_string_buffer(_STATX.size)
    asked = (_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer)
    if _statx() and _statx()(*asked) == 0:
        known, seconds, nanoseconds = _STATX.unpack(answer.raw)
        if known & _STATX_BTIME and seconds:
            return float(seconds + nanoseconds / 1e9)
    return getattr(status, "st_birthtime", status.st_mtime)


def _is_older(root: Path, change: Change, began: float) -> bool:
    path = root / change.name
    try:
        status = path.lstat()
    except OSError:
        # It has gone since the snapshot, so an undo has nothing to remove.
        return False
    start = began - (_TICK_SECONDS if status.st_ctime % 1 else _COARSE_SECONDS)
    # A file that was edited in place is rightly older than the turn, but its text is not.
    age = status.st_mtime if change.before else min(status.st_mtime, _born(path, status))
    # A move sets the ctime. If even that is older, the disk's clock is not ours and tells nothing.
    return age < start <= status.st_ctime


def _gone(root: Path, turn: Turn, old: Extras, new: Extras) -> list[str]:
    """Return what was there unrecorded at the start and is no more, files before folders."""
    suspects = (old.unseen - new.unseen) | (old.left_out.keys() - new.left_out.keys())
    named = {name for name in turn.unrecorded if old.hides(name)}
    gone = (name for name in suspects | named if not os.path.lexists(root / name))
    return sorted(gone, key=lambda name: (name.endswith("/"), name))


def _start_of(path: Path, size: int) -> bytes:
    """Return a file's first bytes. What is no regular file, or cannot be read, has none."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return b""
        with path.open("rb") as file:
            return file.read(size)
    except OSError:
        return b""


def remember(fingerprints: Fingerprints, paths: Iterable[Path]) -> None:
    """Note how the files that a tool names begin, unless an earlier tool has named them."""
    for path in paths:
        if path not in fingerprints:
            data = _start_of(path, _MOST_HASHED_BYTES)
            fingerprints[path] = (len(data), blob_name(data)) if data else None


def _copies(root: Path, turn: Turn, fingerprints: Fingerprints) -> dict[str, str]:
    """By a file's name, return the unrecorded file whose lost text it starts with."""

    def starts_as(name: str, fingerprint: tuple[int, str]) -> bool:
        return blob_name(_start_of(root / name, fingerprint[0])) == fingerprint[1]

    return {
        change.name: name
        for name in turn.unrecorded
        if (was := fingerprints.get(root / name)) and not starts_as(name, was)
        for change in turn.changes
        if starts_as(change.name, was)
    }


async def _guessed_sources(
    workspace: Workspace, turn: Turn, suspects: list[Change], lost: list[str], present: PresentTurn
) -> dict[str, str]:
    """By a mostly new file's name, return one of the `lost` that it could have been made from."""
    if not lost:
        return {}
    root = workspace.root
    if named := [name for name in lost if root / name in present.fingerprints and name[-1] != "/"]:
        source = named[0]
    else:
        # An edit tool copies no file, and moves only one that it names. So a build that cleans up
        # casts no doubt on what the edit tools wrote.
        source = lost[0]
        suspects = [
            c
            for c in suspects
            if not leads(present.edits.get(root / c.name, []), c.before, c.after)
        ]
    # Agents often clear caches, so a folder that has gone is looked for only in new folders.
    made = {name for name, (before, _) in turn.folders.items() if before is None}
    return {
        name: source
        for name in await replaced_whole(workspace.objects, suspects)
        if not (source.endswith("/") and made.isdisjoint(folders_of(name)))
    }


async def doubt(
    workspace: Workspace, turn: Turn, start: Snapshot, end: Snapshot, present: PresentTurn
) -> None:
    """Make those of a turn's changes uncertain that may have come from out of sight."""
    root = workspace.root
    known = {blob_of(change.before) for change in turn.changes}
    suspects = [
        c for c in turn.changes if c.after and c.after.blob not in known and not c.uncertain
    ]
    sources = await asyncio.to_thread(_copies, root, turn, present.fingerprints)
    old, new = await workspace.snapshots.extras(start), await workspace.snapshots.extras(end)
    gone = await asyncio.to_thread(_gone, root, turn, old, new)
    lost = [name for name in gone if name not in sources.values()]
    sources = await _guessed_sources(workspace, turn, suspects, lost, present) | sources
    older = await asyncio.to_thread(lambda: [_is_older(root, c, turn.began) for c in suspects])
    explained = await origins(workspace.objects, turn.changes) if any(older) else {}
    for change, is_older in zip(suspects, older, strict=True):
        if change.name in sources:
            change.uncertain = _ONLY_COPY.format(sources[change.name])
        elif is_older and change.name not in explained:
            change.uncertain = _OLDER
