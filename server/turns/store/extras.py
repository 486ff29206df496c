"""A snapshot's side file: what a git tree cannot hold of the workspace."""

import hashlib
import json
import os
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from protocol.errors import TurnError
from server.system import paths

# Version 1 is a bare list of `usual`, `modes` and `unseen`.
FORMAT = 2
# Extended attributes by their names, each value in hexadecimal.
Attributes = dict[str, str]


class LeftOut(NamedTuple):
    """Why something that is not ignored is missing from a snapshot."""

    cause: str
    # A file's ctime, by which two snapshots that both lack it still show that it changed.
    changed_ns: int = 0


@dataclass(frozen=True)
class Extras:
    """The part of a snapshot that is not its tree. A folder's name ends in a slash."""

    # The permissions of most files that are not executable, and the modes of those that differ.
    usual: int = 0o644
    modes: dict[str, int] = field(default_factory=dict)
    # Ignored files and folders.
    unseen: frozenset[str] = frozenset()
    left_out: dict[str, LeftOut] = field(default_factory=dict)
    # The permission bits of every recorded folder, empty ones too. Version 1 does not have them.
    folders: dict[str, int] | None = None
    # The ACLs and the user's own extended attributes, of the files and folders that have any.
    attributes: dict[str, Attributes] = field(default_factory=dict)
    # The commit of each checkout, by its folder. The root's is "".
    heads: dict[str, str | None] = field(default_factory=dict)

    def usual_mode(self, *, executable: bool) -> int:
        return stat.S_IFREG | self.usual | ((self.usual & 0o444) >> 2) * executable

    def mode(self, name: str, git_mode: str) -> int:
        """The whole mode of a file that has this mode in the tree."""
        if git_mode == "120000":
            return stat.S_IFLNK
        return self.modes.get(name) or self.usual_mode(executable=git_mode == "100755")

    def why_left_out(self, name: str) -> str | None:
        """Why the name, or a folder that it lies in, could not be recorded."""
        places = (name, *folders_of(name)) if self.left_out else ()
        return next((self.left_out[each].cause for each in places if each in self.left_out), None)

    def ignores(self, name: str) -> bool:
        """Whether the name, or a folder that it lies in, was there and ignored."""
        return name in self.unseen or not self.unseen.isdisjoint(folders_of(name))

    def hides(self, name: str) -> bool:
        """Whether a file of this name may have been there although the tree lacks it."""
        return self.ignores(name) or self.why_left_out(name) is not None


def attributes_of(path: str) -> Attributes:
    """A file's ACLs and `user.` attributes. Python can read them only on Linux."""
    if not hasattr(os, "listxattr"):
        return {}
    try:
        keys = os.listxattr(path, follow_symlinks=False)
        kept = (key for key in keys if key.startswith(("system.posix_acl_", "user.")))
        return {key: os.getxattr(path, key, follow_symlinks=False).hex() for key in kept}
    except OSError:
        # The file system has none, or the file has just gone.
        return {}


def folders_of(name: str) -> Iterator[str]:
    """The folders that a name lies in, each with its slash, the outermost first."""
    place = 0
    while place := name.find("/", place) + 1:
        yield name[:place]


class ExtrasFiles:
    """The side files of one workspace. Each is named by a hash, so equal snapshots share one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, extras: Extras) -> str:
        fields = {**vars(extras), "version": FORMAT, "unseen": sorted(extras.unseen)}
        text = json.dumps(fields, sort_keys=True)
        name = hashlib.sha256(text.encode()).hexdigest()[:32]
        paths.write_private(self._folder / name, text, durable=True)
        return name

    def load(self, name: str) -> Extras:
        fields = json.loads((self._folder / name).read_text())
        if isinstance(fields, list):
            usual, modes, unseen = fields
            return Extras(usual, modes, frozenset(unseen))
        if (version := fields["version"]) != FORMAT:
            raise TurnError(f"{self._folder / name} has version {version}; upgrade code-preview")
        return Extras(
            usual=fields["usual"],
            modes=fields["modes"],
            unseen=frozenset(fields["unseen"]),
            left_out={name: LeftOut(*each) for name, each in fields["left_out"].items()},
            folders=fields["folders"],
            attributes=fields["attributes"],
            heads=fields["heads"],
        )

    def keep_only(self, names: Collection[str]) -> None:
        for file in self._folder.glob("*"):
            if file.name not in names:
                file.unlink()
