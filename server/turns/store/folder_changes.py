"""What a turn records of folders.

A folder comes and goes with its files. What a turn did to a folder apart from any file, such as a
`chmod`, is a step of its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from protocol.turn import UndoAction
from server.turns.records import Turn
from server.turns.store.extras import Extras, folders_of

_OPENS_UP = "undoing this would open the folder to more people"


@dataclass
class FolderStep:
    """What is to become of a folder that a turn changed apart from any file."""

    name: str
    # Its permission bits, or None where there was no folder.
    before: int | None
    after: int | None
    is_due: bool = False
    # Why it is left alone.
    problem: str | None = None

    @property
    def uncertain(self) -> str | None:
        """Nothing tells who ran a `chmod`, so taking back one that closed a folder asks first."""
        if self.before is None or self.after is None:
            return None
        return _OPENS_UP if self.before & ~self.after & 0o077 else None

    @property
    def action(self) -> UndoAction:
        if self.problem or not self.is_due:
            return "leave" if self.problem else "nothing"
        return "remove" if self.before is None else "restore"


def folders_around(names: Iterable[str]) -> set[str]:
    return {folder for name in names for folder in folders_of(name)}


def _of_files(turn: Turn) -> set[str]:
    return folders_around(name for change in turn.changes for name in change.names)


def record(turn: Turn, old: Extras, new: Extras, changed: Iterable[str]) -> None:
    """Give a turn its folders and attributes. `changed` has others' files as well as its own."""
    if old.folders is None or new.folders is None:
        return
    # A folder that came or went with someone else's file, or an ignored one, is not the turn's.
    explained = folders_around([*changed, *old.unseen, *new.unseen, *old.left_out, *new.left_out])
    differing = {name for name, _ in old.folders.items() ^ new.folders.items()}
    alone = {n for n in differing if n not in explained or (n in old.folders and n in new.folders)}
    turn.folders = {}
    for name in sorted((_of_files(turn) | folders_around(alone)) & {*old.folders, *new.folders}):
        # A folder that only came into sight, or went out of it, did not change.
        before = old.folders.get(name, new.folders.get(name) if old.hides(name) else None)
        after = new.folders.get(name, before if new.hides(name) else None)
        turn.folders[name] = before, after
    olds = {name: name for name in turn.folders} | {c.name: c.names[-1] for c in turn.changes}
    pairs = {n: (old.attributes.get(was, {}), new.attributes.get(n, {})) for n, was in olds.items()}
    turn.attributes = {name: pair for name, pair in pairs.items() if any(pair)}


def own_steps(turn: Turn) -> list[FolderStep]:
    """Return a step for each change of a folder that undoing the turn's files does not cover."""
    of_files = _of_files(turn)
    return [
        FolderStep(name, before, after)
        for name, (before, after) in sorted(turn.folders.items())
        if before != after and (name not in of_files or None not in (before, after))
    ]
