"""What an undo does to folders.

A folder is made, as it was before the turn, when a file needs it. It is removed when it is empty
and the turn made it. Any other change of a folder is a `FolderStep`.
"""

import errno
from collections.abc import Collection, Iterable

import structlog

from protocol.errors import FileError
from server.turns.records import Turn
from server.turns.store.extras import Attributes, attributes_of, folders_of
from server.turns.store.folder_changes import FolderStep, folders_around
from server.turns.undo import attributes
from server.turns.undo.disk import Disk, cause

log = structlog.get_logger()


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
        for folder in {*self._turn.folders, *folders_around(names)}:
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
        around = folders_around([*names, *steps])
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
