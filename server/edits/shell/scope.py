"""The state of one shell: where it is, and what its variables are known to hold."""

import fnmatch
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from protocol.limits import NAME_CHARACTERS
from server.edits.shell.effects import MAX_PATHS, Effects

# None is a word whose value only running the command would tell.
Word = str | None
WILDCARD = re.compile(r"[*?\[]")


@dataclass
class Scope:
    """One shell's folder and variables. All the shells of a command share its `effects`."""

    effects: Effects
    # None after a `cd` to an unknown place.
    folder: Path | None
    previous: Path | None = None
    pushed: tuple[Path | None, ...] = ()
    variables: dict[str, Word] = field(default_factory=lambda: {"HOME": str(Path.home())})

    def subshell(self) -> "Scope":
        self.effects.spend(sys.getsizeof(self.variables))
        return replace(self, variables=dict(self.variables))

    def new_shell(self) -> "Scope":
        return Scope(self.effects, self.folder)

    def path(self, word: Word) -> Path | None:
        self.effects.check_time()
        if not word or len(word) > NAME_CHARACTERS or "\0" in word:
            return None
        if Path(word).is_absolute():
            return Path(word)
        return self.folder / word if self.folder else None

    def paths(self, words: Iterable[Word]) -> Iterator[Path]:
        return filter(None, map(self.path, words))

    def go(self, word: Word) -> None:
        path = self.previous if word == "-" else self.path(word)
        # As in a shell, ".." undoes the step before it, even if that was through a link.
        self.previous = self.folder
        self.folder = path and Path(os.path.normpath(path))

    def push(self, word: Word) -> None:
        self.pushed = (*self.pushed, self.folder)
        self.go(word)

    def pop(self) -> None:
        if self.pushed:
            self.previous = self.folder
            self.folder = self.pushed[-1]
            self.pushed = self.pushed[:-1]

    def matches(self, pattern: str) -> list[str]:
        """The paths that a glob matches, counting the files that the command has made so far."""
        if (path := self.path(pattern)) is None:
            return []
        start = Path(path.anchor) if Path(pattern).is_absolute() else self.folder
        assert start is not None
        found = [start]
        for part in path.parts[len(start.parts) :]:
            found = list(islice(self._step(found, part), MAX_PATHS + 1))
        folders_only = pattern.endswith("/")
        return [str(each) for each in found if not folders_only or self.effects.is_folder(each)]

    def _step(self, folders: list[Path], part: str) -> Iterator[Path]:
        for folder in folders:
            self.effects.check_time()
            for name in self.effects.names_in(folder) if WILDCARD.search(part) else [part]:
                self.effects.check_time()
                hidden = name.startswith(".") and not part.startswith(".")
                fits = not hidden and fnmatch.fnmatchcase(name, part)
                if fits and self.effects.exists(folder / name):
                    yield folder / name


@dataclass(frozen=True)
class Script:
    """A text to analyse in a scope, such as the argument of `bash -c`."""

    text: str
    scope: Scope
    powershell: bool = False


# A walk yields what must be analysed before it goes on.
Walk: TypeAlias = Iterator["Walk | Script"]
