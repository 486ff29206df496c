"""The only code that writes into a workspace. It follows no symlink.

An undo first looks at the files through one `Disk`, which plans with it. Each write then checks
again that its file is as it was found, and replaces it in one step.
"""

import contextlib
import hashlib
import os
import stat
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from protocol.errors import FileError
from server.turns.records import Entry
from server.turns.store.extras import Attributes, attributes_of, folders_of
from server.turns.store.git_data import GIT_DATA, GitData
from server.turns.store.objects import blob_name
from server.turns.undo import attributes


def folded(name: str) -> str:
    """Return a spelling that is the same for all names that some disk takes for one."""
    return unicodedata.normalize("NFD", name).casefold()


def cause(error: OSError | FileError) -> str:
    return str(error.strerror if isinstance(error, OSError) else error)


@dataclass(frozen=True)
class Found:
    """What is at a name now. Without a file or a symlink there, it has no entry."""

    entry: Entry | None = None
    status: os.stat_result | None = None
    attributes: Attributes = field(default_factory=dict)

    @property
    def inode(self) -> tuple[int, int] | None:
        return (self.status.st_dev, self.status.st_ino) if self.status else None


@dataclass(frozen=True)
class Write:
    """One name's way from what was found there to what is wanted. No entry means no file."""

    name: str
    found: Found
    entry: Entry | None
    attributes: Attributes = field(default_factory=dict)
    # The file whose place this takes, and whose owner it gets. After a rename it has another name.
    replaces: Found = field(default_factory=Found)


class Disk:
    """A workspace's files, for the length of one undo.

    Names are exact. On a disk that ignores case, `Readme` is not found where there is a `README`,
    or undoing that rename would remove the only copy.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._git_data = GitData(root)
        self._listings: dict[str, set[str]] = {}
        self._spellings: dict[str, dict[str, str]] = {}

    def look_again(self) -> None:
        """Forget how names were spelled, after writes that may have changed that."""
        self._listings.clear()
        self._spellings.clear()

    def check_not_gits(self, name: str) -> None:
        """Raise FileError if this file, or any file in this folder, would be git's own data."""
        if self._git_data.covers(f"{name}file" if name.endswith("/") else name):
            raise FileError(GIT_DATA)

    def spelled(self, name: str) -> str:
        """Return the name as the disk spells it, which differs only if the disk ignores case."""
        if not os.path.lexists(self.root / name):
            return name
        folder, _, last = name.rpartition("/")
        if folder not in self._listings:
            self._listings[folder] = set(os.listdir(self.root / folder))  # noqa: PTH208
            self._spellings[folder] = {folded(each): each for each in self._listings[folder]}
        if last not in self._listings[folder]:
            last = self._spellings[folder].get(folded(last), last)
        return f"{self.spelled(folder)}/{last}" if folder else last

    def obstacle(self, name: str) -> str | None:
        """Return the file or symlink that stands where the name needs a folder."""
        for folder in folders_of(name):
            try:
                if not stat.S_ISDIR((self.root / folder).lstat().st_mode):
                    return folder[:-1]
            except FileNotFoundError:
                break
        return None

    def find(self, name: str) -> Found:
        if self.obstacle(name) or self.spelled(name) != name:
            return Found()
        path = self.root / name
        entry = self.read(name)[0]
        return Found(entry, path.lstat(), attributes_of(str(path))) if entry else Found()

    def read(self, name: str) -> tuple[Entry | None, bytes]:
        path = self.root / name
        if not os.path.lexists(path) or stat.S_ISDIR(mode := path.lstat().st_mode):
            return None, b""
        if stat.S_ISLNK(mode):
            target = os.readlink(os.fsencode(path))  # noqa: PTH115
            return Entry(blob_name(target), stat.S_IFLNK), target
        if not stat.S_ISREG(mode):
            raise FileError("it is a special file now")
        data = path.read_bytes()
        return Entry(blob_name(data), mode), data

    def folder_mode(self, folder: str) -> int | None:
        """Return a folder's permission bits, or None if it is missing. Its name ends in a slash."""
        path = self.root / folder
        if self.obstacle(folder) or not path.exists() or self.spelled(folder[:-1]) != folder[:-1]:
            return None
        return stat.S_IMODE(path.stat().st_mode)

    def in_the_way(self, name: str, going: Collection[str]) -> str | None:
        """Say why no file can be written at this name, even once the `going` files are removed."""
        if obstacle := self.obstacle(name):
            kind = "symlink" if (self.root / obstacle).is_symlink() else "file"
            return None if self.spelled(obstacle) in going else f"{obstacle} is a {kind} now"
        there = self.spelled(name)
        if self.folder_mode(f"{there}/") is None:
            return None if there == name or there in going else f"{there} is in its place now"
        return "it is a folder with other files now" if self.holds_files(there, going) else None

    def holds_files(self, folder: str, going: Collection[str] = ()) -> bool:
        inside = (self.root / folder).rglob("*")
        files = (each for each in inside if each.is_symlink() or not each.is_dir())
        return any(each.relative_to(self.root).as_posix() not in going for each in files)

    def remove(self, write: Write) -> None:
        self._check(write)
        (self.root / write.name).unlink()

    def replace(self, write: Write, content: bytes | Path) -> None:
        """Write the file, from its bytes or as a hard link to a path. Its folder must exist."""
        assert write.entry
        self._check(write)
        path = self.root / write.name
        if path.is_dir() and not path.is_symlink():
            for folder, _, _ in os.walk(path, topdown=False):
                Path(folder).rmdir()
        draft = self._draft(write.name)
        draft.unlink(missing_ok=True)
        try:
            if isinstance(content, Path):
                os.link(content, draft, follow_symlinks=False)
            elif write.entry.is_link:
                draft.symlink_to(os.fsdecode(content))
            else:
                _fill(draft, content, write, path if write.found.entry else None)
            self._check(write)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def remove_draft(self, name: str) -> None:
        """Remove what a crash in the middle of `replace` has left beside this file."""
        if not self.obstacle(name) and os.path.lexists(draft := self._draft(name)):
            draft.unlink()

    def _draft(self, name: str) -> Path:
        """Each file has its own, whose name is always the same so that the next undo finds it."""
        path = self.root / name
        key = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]
        return path.with_name(f".code-preview-undo-{key}.part")

    def _check(self, write: Write) -> None:
        if obstacle := self.obstacle(write.name):
            raise FileError(f"{obstacle} is no folder")
        if self.read(write.name)[0] != write.found.entry:
            raise FileError("it changed during the undo")


def _fill(draft: Path, data: bytes, write: Write, replaced: Path | None) -> None:
    assert write.entry
    with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if (old := write.replaces.status) and os.name == "posix":
        # Only root can give a file away. For others it becomes theirs, as with any editor.
        with contextlib.suppress(PermissionError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    attributes.give(draft, write.attributes, replaced)
    draft.chmod(stat.S_IMODE(write.entry.mode))
