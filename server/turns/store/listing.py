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
from server.turns.store.checkouts import Stamp, stamp_of
from server.turns.store.extras import Attributes, LeftOut, attributes_of
from server.turns.store.git_data import (
    GIT_DATA,
    GIT_NAMES,
    git_folder_of,
    is_dot_git,
    is_git_folder,
    is_separate_worktree,
)
from server.turns.store.ignoring import Ignoring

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
        followed: set[str],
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
        found = self._found
        refreshed = set[str]()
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
        path = f"{self._root}/{folder}"
        found = self._found
        if path == self._state_folder:
            found.ignored.add(folder)
            return
        files, folders = _entries(path, folder)
        inside = files | folders
        signs = {n for n in GIT_NAMES if folder + n in files or f"{folder}{n}/" in folders}
        if is_git_folder(signs):
            self._pass_git_folder(folder, inside)
            return
        if ".git" in signs and git_folder_of(Path(path)):
            if not self._enter_checkout(folder, checkout):
                return
            checkout = folder
        if folder:
            found.folders[folder] = stat.S_IMODE(os.lstat(path).st_mode)
            if attributes := attributes_of(path):
                found.attributes[folder] = attributes
        has_rules = f"{folder}.gitignore" in files
        self._ignore_files[folder] = stamp_of(f"{path}.gitignore") if has_rules else None
        new = inside - self._followed
        found.files |= files - new if new else files
        self._unread += [(name, checkout) for name in folders - new]
        if unjudged := [name for name in new if not is_dot_git(name[len(folder) :].rstrip("/"))]:
            self._unjudged[checkout] += unjudged

    def _enter_checkout(self, folder: str, around: str) -> bool:
        """Note a repository's work tree, and return whether its files are recorded here."""
        if folder and is_separate_worktree(self._root / folder, self._root / around):
            self._found.ignored.add(folder)
        elif folder and self._only_checkouts is not None and folder not in self._only_checkouts:
            self._found.left_out[folder] = LeftOut(_TOO_LARGE)
        else:
            self._found.checkouts.append(folder)
            return True
        return False

    def _pass_git_folder(self, folder: str, inside: set[str]) -> None:
        """Leave it out, except for the worktrees that some people keep in a bare repository."""
        worktrees = [
            name for name in inside if name[-1] == "/" and git_folder_of(self._root / name)
        ]
        self._take(worktrees, "")
        # Naming the folder itself would hide its worktrees too.
        if worktrees or not folder:
            self._found.ignored |= inside - {*worktrees}
        else:
            self._found.left_out[folder] = LeftOut(GIT_DATA)


def _entries(path: str, prefix: str) -> tuple[set[str], set[str]]:
    """The names of a folder's files and symlinks, and of its folders, each after the prefix."""
    files, folders = set(), set()
    with os.scandir(path) as scan:
        for entry in scan:
            if entry.is_file(follow_symlinks=False) or entry.is_symlink():
                files.add(prefix + entry.name)
            elif entry.is_dir(follow_symlinks=False):
                folders.add(f"{prefix}{entry.name}/")
    return files, folders
