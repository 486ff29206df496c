"""Recognises git's own data, which is never recorded and never written by an undo.

It is recognised as git does it, by what a folder holds and not by its name. That covers `.git`,
`.bare`, a separate git directory and a bare repository alike.
"""

import os
from collections.abc import Container
from pathlib import Path

GIT_DATA = "it is git's own data"
# The entries by which a folder is known for git's data, or for a checkout.
GIT_NAMES = ("HEAD", "objects", "refs", "commondir", ".git")


def is_dot_git(name: str) -> bool:
    """Whether this is `.git`, as a disk that ignores case would read it."""
    return name.lower() == ".git"


def is_git_folder(entries: Container[str]) -> bool:
    """Whether a folder with these entries is a repository's data, or a linked worktree's."""
    is_repository = "objects" in entries and "refs" in entries
    return "HEAD" in entries and (is_repository or "commondir" in entries)


def git_folder_of(top: Path) -> Path | None:
    """The folder that a checkout's `.git` is or points to. None if `top` is no checkout."""
    folder = top / ".git"
    if pointer := read_line(folder):
        folder = top / pointer.removeprefix("gitdir: ")
    return folder if os.path.lexists(folder / "HEAD") else None


def is_separate_worktree(top: Path, around: Path) -> bool:
    """Whether `top` is a linked worktree inside the work tree `around`.

    Such a one is a workspace of its own. Worktrees beside a bare repository are not: they are
    all that there is to record there.
    """
    inner, outer = git_folder_of(top), git_folder_of(around)
    return bool(inner and outer and (inner / "commondir").exists() and (outer / "index").exists())


def read_line(file: Path) -> str:
    """The text of one of git's one-line files. To git, one that cannot be read is not there."""
    try:
        return os.fsdecode(file.read_bytes()).rstrip("\r\n\0") if file.is_file() else ""
    except OSError:
        return ""


class GitData:
    """Tells which names in a workspace are git's data. It looks at each folder only once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._known: dict[Path, bool] = {}

    def covers(self, name: str) -> bool:
        """Whether the name, from the workspace's root, is git's data or lies in it."""
        return any(map(is_dot_git, name.split("/"))) or self.holds((self._root / name).parent)

    def holds(self, folder: Path) -> bool:
        """Whether the files of this folder are git's data."""
        if folder not in self._known:
            entries = {name for name in GIT_NAMES if os.path.lexists(folder / name)}
            # A worktree may lie inside its bare repository, and its files are ordinary ones.
            inherits = ".git" not in entries and folder.parent != folder
            self._known[folder] = is_git_folder(entries) or (inherits and self.holds(folder.parent))
        return self._known[folder]
