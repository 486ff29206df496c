"""What is in a changeset, and how a part of it is chosen."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from protocol.errors import TurnError
from server.turns.records import Change, Turn, blob_of
from server.turns.store import folder_changes
from server.turns.store.extras import folders_of
from server.turns.store.folder_changes import FolderStep
from server.turns.store.workspace import Workspace


def _state(change: Change) -> object:
    """What the agent made of a file. The person's own decisions on it do not change this."""
    sides = [(blob_of(side), side and side.mode) for side in (change.before, change.after)]
    return change.old_name, sides, bool(change.uncertain)


@dataclass(frozen=True)
class Changeset:
    """A turn's files, or the chosen ones among them, with all else that it changed there."""

    workspace: Workspace
    turn: Turn
    changes: list[Change]
    folders: list[FolderStep]
    # The paths that were changed and could not be recorded, each with the cause.
    unrecorded: dict[str, str]

    @classmethod
    def of(cls, workspace: Workspace, turn: Turn) -> "Changeset":
        return cls(workspace, turn, turn.changes, folder_changes.own_steps(turn), turn.unrecorded)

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
        raise TurnError(f"Turn {self.turn.id} did not change {name}")

    def following(self, name: str) -> str | None:
        """Return the name of the file to review after this one."""
        waiting = [change.name for change in self.changes if not change.review]
        return next((each for each in waiting if each > name), waiting[0] if waiting else None)

    def chosen(self, paths: Sequence[str], version: str | None = None) -> "Changeset":
        """Narrow it to these absolute paths of files or folders. With none, all of it is chosen.

        Raise TurnError unless `version` is that of the whole or of the chosen part.
        """
        if self.turn.problem:
            raise TurnError(f"Turn {self.turn.id} is unrecorded: {self.turn.problem}")
        root = self.workspace.root
        is_all = not paths or not set(map(str, (root, *root.parents))).isdisjoint(paths)
        part = self if is_all else self._only(self._names_within(paths))
        if version and version != part.version and version != self.version:
            raise TurnError(f"Turn {self.turn.id} has changed since it was shown. Look at it again")
        return part

    def one_file(self, name: str) -> "Changeset":
        return self._only([self.named(name).name])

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
                raise TurnError(f"Turn {self.turn.id} did not change {path}")
            names += found
        return names

    def _only(self, names: Collection[str]) -> "Changeset":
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
