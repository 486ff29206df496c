"""What a turn records of folders, and what an undo does to them.

A folder comes and goes with its files: it is made, as it was before the turn, when a file needs it,
and removed when it is empty and the turn made it. What a turn did to a folder apart from any file,
such as a `chmod`, is a step of its own.
"""

import errno
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import structlog

from protocol.errors import FileError
from protocol.turn import UndoAction
from server.turns import attributes
from server.turns.disk import Disk, cause
from server.turns.extras import Attributes, Extras, attributes_of, folders_of
from server.turns.records import Turn

log = structlog.get_logger()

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


def _around(names: Iterable[str]) -> set[str]:
    return {folder for name in names for folder in folders_of(name)}


def _of_files(turn: Turn) -> set[str]:
    return _around(name for change in turn.changes for name in change.names)


def record(turn: Turn, old: Extras, new: Extras, changed: Iterable[str]) -> None:
    """Give a turn its folders and attributes. `changed` has others' files as well as its own."""
    if old.folders is None or new.folders is None:
        return
    # A folder that came or went with someone else's file, or an ignored one, is not the turn's.
    explained = _around([*changed, *old.unseen, *new.unseen, *old.left_out, *new.left_out])
    differing = {name for name, _ in old.folders.items() ^ new.folders.items()}
    alone = {n for n in differing if n not in explained or (n in old.folders and n in new.folders)}
    turn.folders = {}
    for name in sorted((_of_files(turn) | _around(alone)) & {*old.folders, *new.folders}):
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


class Folders:
    """The folders of one undo of a turn. It blocks, so it runs in a thread."""

    def __init__(self, disk: Disk, turn: Turn, steps: list[FolderStep]) -> None:
        self._disk = disk
        self._turn = turn
        self._steps = steps
        # Those that it has made. They stay writable until their files are in.
        self._made: dict[str, int] = {}

    def look(self, names: Iterable[str]) -> dict[str, tuple[int | None, Attributes]]:
        """Return the mode and attributes of the turn's folders, and of those of these files."""
        found: dict[str, tuple[int | None, Attributes]] = {}
        self._disk.look_again()
        for folder in {*self._turn.folders, *_around(names)}:
            try:
                mode = self._disk.folder_mode(folder)
                path = self._disk.root / folder
                found[folder] = mode, {} if mode is None else attributes_of(str(path))
            except OSError as error:
                log.info("cannot look at a folder", name=folder, cause=error.strerror)
        return found

    def plan(self, going: Collection[str]) -> None:
        for step in (step for step in self._steps if not step.problem):
            try:
                self._plan(step, going)
            except (OSError, FileError) as error:
                step.problem = cause(error)

    def _plan(self, step: FolderStep, going: Collection[str]) -> None:
        disk = self._disk
        disk.check_not_gits(step.name)
        now = disk.folder_mode(step.name)
        if step.before is None:
            if now is not None and disk.holds_files(step.name, going):
                raise FileError("it has other files now")
            step.is_due = now is not None
        elif step.after is None:
            if (obstacle := disk.obstacle(step.name)) and disk.spelled(obstacle) not in going:
                raise FileError(f"{obstacle} is no folder")
            step.is_due = now is None
        elif now in (step.before, step.after):
            step.is_due = now == step.after
        else:
            raise FileError("it has changed since")

    def make(self, name: str) -> None:
        """Make the folders that this name needs, each as it was before the turn."""
        if obstacle := self._disk.obstacle(name):
            raise FileError(f"{obstacle} is no folder")
        for folder in folders_of(name):
            path = self._disk.root / folder
            before, after = self._turn.folders.get(folder, (None, None))
            if path.exists():
                if before is not None and after is None and folder not in self._made:
                    self._respell(folder)
            elif before is None:
                path.mkdir()
            else:
                path.mkdir(0o700)
                self._made[folder] = before
                attributes.give(path, self._turn.attributes.get(folder, ({}, {}))[0])
                path.chmod(before | 0o700)

    def _respell(self, folder: str) -> None:
        """Take back a rename by case alone, after which the old name still finds the folder."""
        path = self._disk.root / folder
        there = self._disk.root / self._disk.spelled(folder[:-1])
        if there.name != path.name and there.samefile(path):
            there.rename(path)
            self._disk.look_again()

    def finish(self, names: Iterable[str]) -> None:
        """Carry out the steps, and remove the turn's new folders that these files left empty."""
        steps = {step.name: step for step in self._steps if step.is_due and not step.problem}
        around = _around([*names, *steps])
        made = {name for name, (before, _) in self._turn.folders.items() if before is None}
        for step in steps.values():
            try:
                if step.after is None:
                    self.make(step.name)
            except (OSError, FileError) as error:
                step.problem = cause(error)
        self._disk.look_again()
        modes = self._made | {n: s.before for n, s in steps.items() if s.before is not None}
        # The innermost go first, since a folder that is closed or not empty would be in the way.
        for folder in sorted({*modes, *(around & made)}, reverse=True):
            try:
                self._settle(folder, modes.get(folder))
            except OSError as error:
                if folder in steps:
                    steps[folder].problem = cause(error)
                elif error.errno != errno.ENOTEMPTY:
                    log.info("left a folder as it is", name=folder, cause=error.strerror)

    def _settle(self, folder: str, mode: int | None) -> None:
        if self._disk.folder_mode(folder) is None:
            return
        if mode is None:
            (self._disk.root / folder).rmdir()
        else:
            (self._disk.root / folder).chmod(mode)
