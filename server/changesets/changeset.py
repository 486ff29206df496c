"""What is in a changeset, and how a part of it is chosen."""

import asyncio
import hashlib
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from protocol.errors import TurnError
from protocol.limits import MESSAGE_BYTES
from protocol.scope import Scope
from server.changesets.chains import Chain, Part
from server.changesets.git_scopes import Comparison
from server.changesets.repository import Content
from server.changesets.texts import Texts
from server.turns.records import Change, Entry, Turn, blob_of
from server.turns.store.extras import folders_of
from server.turns.store.folder_changes import FolderStep
from server.turns.store.workspace import Workspace

# This many files' texts are in memory at once.
_READ_AT_ONCE = 100


def _texts(
    changes: list[Change], sides: list[tuple[Content | None, Content | None]]
) -> list[Texts]:
    return [Texts.of(change, *pair) for change, pair in zip(changes, sides, strict=True)]


def _state(change: Change) -> object:
    """What the agent made of a file. The person's own decisions on it do not change this."""
    sides = [(blob_of(side), side and side.mode) for side in (change.before, change.after)]
    return change.old_name, sides, bool(change.uncertain)


@dataclass(frozen=True)
class Changeset:
    """The files of one scope, or the chosen ones among them, with all else that changed there."""

    workspace: Workspace
    scope: Scope
    # How a message begins that speaks of it, such as "Turn 5d0e77c1".
    subject: str
    # The scope's turn. Any other scope has one that stands for it in an undo, and is never stored.
    turn: Turn
    # In the order of their names.
    changes: list[Change]
    # By name, the recorded changes that a file is made of. A scope of git's has none.
    parts: dict[str, list[Part]] = field(default_factory=dict)
    folders: list[FolderStep] = field(default_factory=list)
    # The paths that were changed and could not be recorded, each with the cause.
    unrecorded: dict[str, str] = field(default_factory=dict)
    # By name, a file's change without the fix that the person has saved since.
    unfixed: dict[str, Change] = field(default_factory=dict)
    # By name, why a file is folded away.
    folded: Mapping[str, str] = field(default_factory=dict)
    comparison: Comparison | None = None
    # In a scope of git's, by name, what turns did to a file that has yet to be reviewed.
    unreviewed: Mapping[str, Chain] = field(default_factory=dict)
    # The names of the files that are staged just as they are on disk.
    staged: Collection[str] = frozenset()

    @property
    def root(self) -> Path:
        return self.workspace.root

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.folders or self.unrecorded or self.turn.problem)

    @property
    def states(self) -> dict[str, object]:
        return {change.name: _state(change) for change in self.changes}

    @property
    def version(self) -> str:
        """It changes when any of the files does, as while their agent is still at work."""
        return self.version_of(self.states)

    def version_of(self, states: Mapping[str, object]) -> str:
        """Return the version that these files had when they were in those `states`."""
        listed = json.dumps([(change.name, states.get(change.name)) for change in self.changes])
        return hashlib.sha256(listed.encode()).hexdigest()[:16]

    def named(self, name: str) -> Change:
        if change := next((each for each in self.changes if each.name == name), None):
            return change
        raise TurnError(f"{self.subject} did not change {name}")

    @property
    def has_latest_records(self) -> bool:
        """False once one of its turns has been recorded anew, or pruned."""
        stored = set(map(id, self.workspace.history.turns))
        turns = [turn for parts in self.parts.values() for turn, _ in parts]
        return stored.issuperset(map(id, [self.turn] if self.scope.kind == "turn" else turns))

    async def is_current(self, name: str) -> bool:
        """Say whether a file is still as it is listed. Only a scope of git's shows the disk."""
        change = next((each for each in self.changes if each.name == name), None)
        if not (change and self.comparison):
            return bool(change)
        return await asyncio.to_thread(self.comparison.is_current, change)

    def since(self, change: Change) -> float:
        """Return the time from which readings count for a file.

        What an agent does anew is news, even if the same edit was read in an earlier turn.
        """
        chain = self.unreviewed.get(change.name)
        parts = chain.parts if chain else self.parts.get(change.name, [])
        return min((turn.began for turn, _ in parts), default=0.0)

    def following(self, name: str) -> str | None:
        """Return the file to review after this one. A folded file is never the next."""
        waiting = [c.name for c in self.changes if not c.review and c.name not in self.folded]
        return next((each for each in waiting if each > name), waiting[0] if waiting else None)

    async def texts(self, changes: Sequence[Change]) -> AsyncIterator[list[Texts]]:
        """Yield these files' texts, some at a time. Objects that a turn names need no lock."""
        for at in range(0, len(changes), _READ_AT_ONCE):
            some = [replace(change) for change in changes[at : at + _READ_AT_ONCE]]
            sides = await self.contents(some)
            yield await asyncio.to_thread(_texts, some, sides)

    async def contents(
        self, changes: Sequence[Change]
    ) -> list[tuple[Content | None, Content | None]]:
        if self.comparison:
            return await self.comparison.contents(changes)
        objects = self.workspace.objects
        sizes = await objects.sizes({e.blob for c in changes for e in (c.before, c.now) if e})
        shown = [blob for blob, size in sizes.items() if size <= MESSAGE_BYTES]
        data = dict(zip(shown, await objects.get_all(shown), strict=True))

        def content(side: Entry | None) -> Content | None:
            if not side:
                return None
            return Content(side.blob, sizes[side.blob], data.get(side.blob), side.mode)

        return [(content(change.before), content(change.now)) for change in changes]

    def chosen(self, paths: Sequence[str], version: str | None = None) -> "Changeset":
        """Narrow it to these absolute paths of files or folders. With none, all of it is chosen.

        Raise TurnError unless `version` is that of the whole or of the chosen part.
        """
        if self.turn.problem:
            raise TurnError(f"{self.subject} is unrecorded: {self.turn.problem}")
        root = self.root
        is_all = not paths or not set(map(str, (root, *root.parents))).isdisjoint(paths)
        part = self if is_all else self.only(self._names_within(paths))
        if version and version != part.version and version != self.version:
            raise TurnError(f"{self.subject} has changed since it was shown. Look at it again")
        return part

    def one_file(self, name: str) -> "Changeset":
        return self.only([self.named(name).name])

    def _names_within(self, paths: Sequence[str]) -> list[str]:
        # Each name is filed under itself and under every folder that it is in.
        places = [(name, change.name) for change in self.changes for name in change.names]
        places += [(name, name) for name in (*self.unrecorded, *(f.name for f in self.folders))]
        within: defaultdict[str, list[str]] = defaultdict(list)
        for place, name in places:
            for folder in folders_of(place.removesuffix("/") + "/"):
                within[folder[:-1]].append(name)
        names = []
        for path in paths:
            if not (found := within[self.workspace.name_of(Path(path)) or path]):
                raise TurnError(f"{self.subject} did not change {path}")
            names += found
        return names

    def only(self, names: Collection[str]) -> "Changeset":
        wanted = set(names)
        # An undo lists the two halves of a rename apart, and they go together.
        wanted.update(
            *[each.names for each in self.turn.marks if not wanted.isdisjoint(each.names)]
        )
        return replace(
            self,
            changes=[change for change in self.changes if change.name in wanted],
            folders=[step for step in self.folders if step.name in wanted],
            unrecorded={name: why for name, why in self.unrecorded.items() if name in wanted},
        )
