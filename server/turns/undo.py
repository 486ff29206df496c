"""Plans an undo as a three-way merge against each file as it is now, and carries it out."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from protocol.errors import FileError
from protocol.turn import UndoAction
from server.turns import disk
from server.turns.extras import folders_of
from server.turns.objects import Objects
from server.turns.records import Change, Entry, blob_of


@dataclass
class Step:
    """What is to become of one of a turn's changes."""

    change: Change
    # The file's lines as the person left them. Without it the whole change is undone.
    wanted: Entry | None = None
    # From the agent's version to that one, for the model.
    difference: str = ""
    # From each file as it is now to what it will be. None are needed if it is undone already.
    writes: list[Change] = field(default_factory=list)
    keeps_later_work: bool = False
    # Why the file is left alone.
    problem: str | None = None

    @property
    def action(self) -> UndoAction:
        if self.problem or not self.writes:
            return "leave" if self.problem else "nothing"
        if len(self.writes) > 1:
            return "move back"
        return "merge" if self.keeps_later_work else "restore" if self.writes[0].after else "remove"


def _cause(error: OSError | FileError) -> str:
    return str(error.strerror if isinstance(error, OSError) else error)


class Undo:
    def __init__(self, root: Path, objects: Objects, steps: Sequence[Step]) -> None:
        self._root, self._objects, self._steps = root, objects, steps

    @property
    def _due(self) -> list[Step]:
        return [step for step in self._steps if not step.problem]

    @property
    def writes(self) -> list[Change]:
        return [write for step in self._due for write in step.writes]

    async def plan(self, unsaved: Collection[Path]) -> None:
        """It writes nothing into the workspace. What it would replace is stored."""
        for step in self._due:
            try:
                await self._plan(step)
            except (OSError, FileError) as error:
                step.problem = _cause(error)
            if any(self._root / write.name in unsaved for write in step.writes):
                step.problem = "it has unsaved changes in Neovim"
        await asyncio.to_thread(self._check_room)

    async def _now(self, name: str, known: Change) -> Entry | None:
        found = await asyncio.to_thread(disk.read, self._root, name)
        if found.entry and found.entry.blob not in (blob_of(known.before), blob_of(known.after)):
            await self._objects.put(found.data)
        return found.entry

    async def _plan(self, step: Step) -> None:
        change = step.change
        base, wanted = change.now, step.wanted or change.before
        now = await self._now(change.name, change)
        if change.old_name and not step.wanted:
            there = await self._now(change.old_name, change)
            if there and not now and (change.review == "undone" or there == wanted):
                return
            if there and there != wanted:
                raise FileError(f"another file is at {change.old_name} now")
            result = await self._merged(base, now, wanted)
            writes = [Change(change.old_name, there, result), Change(change.name, now, None)]
        else:
            result = await self._merged(base, now, wanted)
            writes = [Change(change.name, now, result)]
        step.writes = [write for write in writes if write.before != write.after]
        step.keeps_later_work = result != wanted

    async def _merged(
        self, base: Entry | None, now: Entry | None, wanted: Entry | None
    ) -> Entry | None:
        if base and now and wanted:
            merged, clean = await self._objects.merge(base, now, wanted)
            if not clean:
                raise FileError("later changes conflict with the undo")
            return merged
        if blob_of(now) == blob_of(wanted):
            return now
        if blob_of(now) == blob_of(base):
            return wanted
        how = "was created again" if not base else "has changed" if now else "was deleted"
        raise FileError(f"it {how} since")

    def _check_room(self) -> None:
        # A step that is dropped removes nothing, which may block another.
        while True:
            going, due = {write.name for write in self.writes if not write.after}, self._due
            for step in due:
                for write in (write for write in step.writes if write.after):
                    try:
                        step.problem = disk.in_the_way(self._root, write.name, going)
                    except OSError as error:
                        step.problem = _cause(error)
            if not any(step.problem for step in due):
                return

    async def carry_out(self) -> list[Change]:
        """Return what was written. A step that fails gets its problem, and the others go on."""
        blobs = [write.after.blob for write in self.writes if write.after]
        contents = dict(zip(blobs, await self._objects.get_all(blobs), strict=True))
        return await asyncio.to_thread(self._write, contents)

    def _in_order(self) -> list[tuple[Step, Change]]:
        """A file is removed last, unless a file needs its name for a folder, or its folder's."""
        files = {f"{write.name}/" for write in self.writes if write.after}
        folders = {folder for name in files for folder in folders_of(name)}

        def rank(write: Change) -> int:
            blocks = f"{write.name}/" in folders or not files.isdisjoint(folders_of(write.name))
            return 1 if write.after else 0 if blocks else 2

        pairs = [(step, write) for step in self._due for write in step.writes]
        return sorted(pairs, key=lambda pair: rank(pair[1]))

    def _write(self, contents: dict[str, bytes]) -> list[Change]:
        root, done = self._root, []
        for step, write in self._in_order():
            if step.problem:
                continue
            try:
                if entry := write.after:
                    disk.write(root, write.name, write.before, entry, contents[entry.blob])
                else:
                    disk.remove(root, write.name, write.before)
                done.append(write)
            except (OSError, FileError) as error:
                step.problem = _cause(error)
        for name in (name for step in self._due for name in step.change.names):
            disk.tidy(root, name)
        return done
