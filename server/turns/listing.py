"""Walks a workspace to find the files that a snapshot records.

Names come from reading folders, never from asking whether a path exists. So a rename by case
alone is seen on a disk that ignores case, where the old name still seems to exist.
"""

import asyncio
import os
import stat
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from protocol.errors import LimitError
from protocol.limits import WORKSPACE_FILES
from server.system import paths
from server.turns.checkouts import Stamp, stamp_of
from server.turns.extras import Attributes, LeftOut, attributes_of
from server.turns.git_data import (
    GIT_DATA,
    git_folder_of,
    is_dot_git,
    is_git_folder,
    is_separate_worktree,
)
from server.turns.ignoring import Ignoring

_TOO_LARGE = "it is a repository that would make the workspace too large"


@dataclass
class Listing:
    """What a walk found. Names start at the root, and a folder's ends in a slash."""

    files: set[str] = field(default_factory=set)
    # The permission bits of each folder below the root, and the attributes of those with any.
    folders: dict[str, int] = field(default_factory=dict)
    attributes: dict[str, Attributes] = field(default_factory=dict)
    ignored: set[str] = field(default_factory=set)
    left_out: dict[str, LeftOut] = field(default_factory=dict)
    # The folders that are a repository's work tree. The root's name is "".
    checkouts: list[str] = field(default_factory=list)


class Walk:
    """One walk, in rounds: read all the folders that can be reached, then judge what is new.

    Names in `followed` need no verdict, so a walk in which little is new has one round. If
    `only_checkouts` is given, a nested repository is entered only if its folder is among them.
    """

    def __init__(
        self,
        root: Path,
        ignoring: Ignoring,
        followed: Collection[str],
        only_checkouts: Collection[str] | None,
    ) -> None:
        self._root = root
        self._ignoring = ignoring
        self._followed = followed
        self._only_checkouts = only_checkouts
        # Our own history may lie in the workspace, and each snapshot would record the last one.
        self._state_folder = f"{paths.state_folder().resolve()}/"
        self._found = Listing()
        # The folders to read, each with the checkout that its parent lies in.
        self._unread = [("", "")]
        # What this round has met: the new names in each checkout, and each folder's .gitignore.
        self._unjudged: defaultdict[str, list[str]] = defaultdict(list)
        self._ignore_files: dict[str, Stamp] = {}

    async def run(self) -> Listing:
        found, refreshed = self._found, set[str]()
        while self._unread:
            await asyncio.to_thread(self._read_all)
            await self._ignoring.refresh({"", *found.checkouts} - refreshed, self._ignore_files)
            refreshed = {"", *found.checkouts}
            for checkout, entries in self._unjudged.items():
                ignored = await self._ignoring.ignored(checkout, entries)
                found.ignored |= ignored
                self._take([name for name in entries if name not in ignored], checkout)
            self._unjudged.clear()
            self._ignore_files.clear()
            if len(found.files) > WORKSPACE_FILES:
                raise LimitError(
                    f"{self._root} has more than {WORKSPACE_FILES:,} files that are not ignored"
                )
        self._ignoring.keep_only(refreshed, {*found.ignored, *found.folders})
        return found

    def _take(self, entries: list[str], checkout: str) -> None:
        self._found.files.update(name for name in entries if name[-1] != "/")
        self._unread += [(name, checkout) for name in entries if name[-1] == "/"]

    def _read_all(self) -> None:
        while self._unread:
            folder, checkout = self._unread.pop()
            try:
                self._read(folder, checkout)
            except OSError as error:
                if not folder:
                    raise
                # A folder that has gone since its parent was read is simply not there.
                if not isinstance(error, FileNotFoundError | NotADirectoryError):
                    self._found.left_out[folder] = LeftOut(f"it cannot be read: {error.strerror}")

    def _read(self, folder: str, checkout: str) -> None:
        path, found = f"{self._root}/{folder}", self._found
        if path == self._state_folder:
            found.ignored.add(folder)
            return
        with os.scandir(path) as scan:
            entries = {entry.name: entry for entry in scan}
        if is_git_folder(entries):
            self._pass_git_folder(folder, entries)
            return
        if ".git" in entries and git_folder_of(Path(path)):
            if folder and is_separate_worktree(Path(path), self._root / checkout):
                found.ignored.add(folder)
                return
            if folder and self._only_checkouts is not None and folder not in self._only_checkouts:
                found.left_out[folder] = LeftOut(_TOO_LARGE)
                return
            found.checkouts.append(checkout := folder)
        if folder:
            found.folders[folder] = stat.S_IMODE(os.lstat(path).st_mode)
            if attributes := attributes_of(path):
                found.attributes[folder] = attributes
        has_rules = ".gitignore" in entries
        self._ignore_files[folder] = stamp_of(f"{path}.gitignore") if has_rules else None
        inside = [folder + name for entry in entries.values() if (name := _name_of(entry))]
        self._take([name for name in inside if name in self._followed], checkout)
        if new := [name for name in inside if name not in self._followed]:
            self._unjudged[checkout] += new

    def _pass_git_folder(self, folder: str, entries: dict[str, os.DirEntry[str]]) -> None:
        """Leave it out, except for the worktrees that some people keep in a bare repository."""
        worktrees = [
            f"{folder}{name}/"
            for name, entry in entries.items()
            if entry.is_dir(follow_symlinks=False) and git_folder_of(Path(entry.path))
        ]
        self._take(worktrees, "")
        # Naming the folder itself would hide its worktrees too.
        inside = {folder + name for entry in entries.values() if (name := _name_of(entry))}
        if worktrees or not folder:
            self._found.ignored |= inside - {*worktrees}
        else:
            self._found.left_out[folder] = LeftOut(GIT_DATA)


def _name_of(entry: os.DirEntry[str]) -> str | None:
    """A file's or symlink's name, a folder's with a slash, and None for anything else."""
    name = entry.name
    if name[0] == "." and is_dot_git(name):
        return None
    if entry.is_file(follow_symlinks=False) or entry.is_symlink():
        return name
    return f"{name}/" if entry.is_dir(follow_symlinks=False) else None
