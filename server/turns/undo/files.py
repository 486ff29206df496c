"""Plans an undo as a three-way merge against each file as it is now, and carries it out.

Each of a turn's changes is a `Step`. Planning gives a step its writes, or the problem for which its
file is left alone. That stops no other step, except one that would remove its text.
"""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from protocol.errors import FileError
from protocol.turn import UndoAction
from server.turns.records import Change, Entry, Turn, blob_of
from server.turns.store.extras import folders_of
from server.turns.store.folder_changes import FolderStep
from server.turns.store.objects import Objects
from server.turns.store.origins import origins
from server.turns.undo import attributes
from server.turns.undo.disk import Disk, Found, Write, cause, folded
from server.turns.undo.folders import Folders


@dataclass
class Step:
    """What is to become of one of a turn's changes."""

    change: Change
    # The file as the person left its lines. Without it the whole change is undone.
    wanted: Entry | None = None
    # The diff from the agent's version to that one, for the model.
    difference: str = ""
    # There are none if the change is undone already, and two if it was a rename.
    writes: list[Write] = field(default_factory=list)
    keeps_later_work: bool = False
    # Why the file is left alone.
    problem: str | None = None
    # What stays as the turn left it, although the file itself is undone.
    remark: str | None = None

    @property
    def name(self) -> str:
        return self.change.name

    @property
    def entries(self) -> tuple[Entry | None, ...]:
        return self.change.before, self.change.after, self.change.kept

    @property
    def uncertain(self) -> str | None:
        return self.change.uncertain

    @property
    def action(self) -> UndoAction:
        if self.problem or not self.writes:
            return "leave" if self.problem else "nothing"
        if len(self.writes) > 1:
            return "move back"
        return "merge" if self.keeps_later_work else "restore" if self.writes[0].entry else "remove"


class Undo:
    """The work on the files of one undo. Call `plan`, and then `carry_out` unless it is a trial."""

    def __init__(
        self,
        root: Path,
        objects: Objects,
        turn: Turn,
        steps: Sequence[Step],
        folder_steps: list[FolderStep],
    ) -> None:
        self._disk = Disk(root)
        self._objects = objects
        self._turn = turn
        self._steps = steps
        # By a file's name, the step that is to bring the text that it has back to another file.
        self._origins: dict[str, Step] = {}
        self.folders = Folders(self._disk, turn, folder_steps)

    @property
    def _due(self) -> list[Step]:
        return [step for step in self._steps if not step.problem]

    @property
    def writes(self) -> list[Write]:
        return [write for step in self._due for write in step.writes]

    async def plan(self, unsaved: Collection[Path]) -> None:
        """Work out the writes, and store what they would replace. The workspace is only read."""
        found = await asyncio.to_thread(self._find_all)
        entries = [each.entry for each in found.values()]
        entries += [e for step in self._steps for e in step.entries]
        lost = await self._objects.lost({entry.blob for entry in entries if entry})
        for step in self._due:
            try:
                for name in step.change.names:
                    await self._store(name, found[name], lost)
                await self._plan(step, found, lost)
            except (OSError, FileError) as error:
                step.problem = cause(error)
            if any(self._disk.root / write.name in unsaved for write in step.writes):
                step.problem = "it has unsaved changes in Neovim"
        sound = {s.name: s for s in self._steps if lost.isdisjoint(map(blob_of, s.entries))}
        moved = await origins(self._objects, [step.change for step in sound.values()])
        self._origins = {name: sound[origin] for name, origin in moved.items()}
        await asyncio.to_thread(self._check_room)
        self._remark_on_links()

    def _find_all(self) -> dict[str, Found]:
        found = {}
        for step in self._due:
            try:
                for name in step.change.names:
                    self._disk.check_not_gits(name)
                    found[name] = self._disk.find(name)
            except (OSError, FileError) as error:
                step.problem = cause(error)
        return found

    async def _store(self, name: str, found: Found, lost: set[str]) -> None:
        """Make sure that the history has this file, so that the undo can be taken back."""
        if found.entry and found.entry.blob in lost:
            entry, data = await asyncio.to_thread(self._disk.read, name)
            if entry != found.entry:
                raise FileError("it changed during the undo")
            lost.discard(await self._objects.put(data))

    async def _plan(self, step: Step, found: dict[str, Found], lost: set[str]) -> None:
        change = step.change
        wanted = step.wanted or change.before
        now = found[change.name]
        if {blob_of(wanted), blob_of(change.now)} & lost and now.entry != wanted:
            raise FileError("its copy in the history is damaged")
        target = change.old_name if change.old_name and not step.wanted else change.name
        there = found[target]
        if target != change.name and there.entry:
            if not now.entry and (change.review == "undone" or there.entry == wanted):
                return
            if there.entry != wanted:
                raise FileError(f"another file is at {target} now")
        result = await self._merged(change.now, now.entry, wanted)
        recorded = self._turn.attributes.get(change.name, ({}, {}))
        kept = now.attributes if step.wanted else attributes.undone(now.attributes, *recorded)
        writes = [Write(target, there, result, kept, now)]
        if target != change.name:
            writes.append(Write(change.name, now, None))
        step.writes = [write for write in writes if write.found.entry != write.entry]
        step.keeps_later_work = result != wanted

    async def _merged(
        self, base: Entry | None, now: Entry | None, wanted: Entry | None
    ) -> Entry | None:
        """Apply what leads from `base` to `wanted` to the file as it is `now`."""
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
        """Drop the steps whose file has no place. That may keep a file which blocks another."""
        while True:
            due = self._due
            going = {write.name for write in self.writes if not write.entry}
            for step in due:
                for write in (write for write in step.writes if write.entry):
                    try:
                        step.problem = self._disk.in_the_way(write.name, going)
                    except OSError as error:
                        step.problem = cause(error)
                self._check_origin(step)
            if not any(step.problem for step in due):
                self.folders.plan(going)
                return

    def _check_origin(self, step: Step) -> None:
        origin = self._origins.get(step.name)
        if origin and origin.problem and step.writes and not step.problem:
            step.problem = f"it has the text of {origin.name}, which is left alone"

    def _remark_on_links(self) -> None:
        """A file is replaced, never written into, so its hard links outside the undo stay."""
        undone = Counter(write.found.inode for write in self.writes)
        for step in self._due:
            for old in (write.replaces for write in step.writes if write.entry):
                if old.status and old.status.st_nlink > undone[old.inode]:
                    step.remark = "another hard link to it stays as the turn left it"

    async def carry_out(self) -> list[Write]:
        """Return what was written. A step that fails gets its problem, and the others go on."""
        blobs = list({write.entry.blob for write in self.writes if write.entry})
        contents = dict(zip(blobs, await self._objects.get_all(blobs), strict=True))
        return await asyncio.to_thread(self._write_all, contents)

    def _in_order(self) -> list[tuple[Step, Write]]:
        """Put removals last, so that a failure loses nothing, except those that make room."""
        files = {folded(f"{write.name}/") for write in self.writes if write.entry}
        needed = {folder for name in files for folder in folders_of(name)}

        def rank(write: Write) -> int:
            name = folded(write.name)
            makes_room = f"{name}/" in needed or not files.isdisjoint(folders_of(name))
            return 1 if write.entry else 0 if makes_room else 2

        pairs = [(step, write) for step in self._due for write in step.writes]
        return sorted(pairs, key=lambda pair: rank(pair[1]))

    def _write_all(self, contents: dict[str, bytes]) -> list[Write]:
        done = []
        # Names that were hard links of one file, and get the same text, are linked again.
        linked: dict[object, Path] = {}
        for step, write in self._in_order():
            self._check_origin(step)
            if step.problem:
                continue
            try:
                if write.entry:
                    key = (write.replaces.inode or write.name, write.entry)
                    self.folders.make(write.name)
                    self._disk.replace(write, linked.get(key) or contents[write.entry.blob])
                    linked.setdefault(key, self._disk.root / write.name)
                else:
                    self._disk.remove(write)
                done.append(write)
            except (OSError, FileError) as error:
                step.problem = cause(error)
        self._tidy()
        return done

    def _tidy(self) -> None:
        for step in self._due:
            try:
                for name in step.change.names:
                    self._disk.remove_draft(name)
            except OSError as error:
                step.remark = f"a draft of an earlier undo stays beside it: {cause(error)}"
        self.folders.finish(name for step in self._due for name in step.change.names)
