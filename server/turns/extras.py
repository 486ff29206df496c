"""What a git tree cannot hold of a snapshot: permission bits, and what was passed over."""

import hashlib
import json
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from server.system import paths


@dataclass(frozen=True)
class Extras:
    # The permissions of most files that are not executable, and of those files that differ.
    usual: int = 0o644
    modes: dict[str, int] = field(default_factory=dict)
    # Ignored files, nested repositories and unreadable files. A folder's name ends in a slash.
    unseen: frozenset[str] = frozenset()

    def usual_mode(self, *, executable: bool) -> int:
        return stat.S_IFREG | self.usual | ((self.usual & 0o444) >> 2) * executable

    def mode(self, name: str, git_mode: str) -> int:
        if git_mode == "120000":
            return stat.S_IFLNK
        return self.modes.get(name) or self.usual_mode(executable=git_mode == "100755")

    def hides(self, name: str) -> bool:
        return name in self.unseen or not self.unseen.isdisjoint(folders_of(name))


def folders_of(name: str) -> Iterator[str]:
    """Each with its slash, the outermost first."""
    place = 0
    while place := name.find("/", place) + 1:
        yield name[:place]


class ExtrasFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, extras: Extras) -> str:
        text = json.dumps([extras.usual, extras.modes, sorted(extras.unseen)], sort_keys=True)
        name = hashlib.sha256(text.encode()).hexdigest()[:32]
        paths.write_private(self._folder / name, text)
        return name

    def load(self, name: str) -> Extras:
        usual, modes, unseen = json.loads((self._folder / name).read_text())
        return Extras(usual, modes, frozenset(unseen))

    def keep_only(self, names: Collection[str]) -> None:
        for file in self._folder.glob("*"):
            if file.name not in names:
                file.unlink()
