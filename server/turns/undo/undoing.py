"""Runs an undo as a turn of its own, so that it can be undone, and notes what it took back."""

import asyncio
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from server.turns import model_notes
from server.turns.records import Change, EarlierReview, Save, Turn
from server.turns.store.extras import Attributes
from server.turns.store.folder_changes import FolderStep
from server.turns.store.workspace import Workspace
from server.turns.undo.disk import Write
from server.turns.undo.files import Step, Undo

_Folders = Mapping[str, tuple[int | None, Attributes]]


def _as_it_stands(turn: Turn, change: Change) -> EarlierReview:
    return EarlierReview(turn.id, change.names, change.review, change.kept)


class Undoing:
    """One undo, from its plan to its record. Its caller holds the workspace's lock throughout."""

    def __init__(
        self, workspace: Workspace, turn: Turn, steps: list[Step], folder_steps: list[FolderStep]
    ) -> None:
        self._workspace = workspace
        self._turn = turn
        self._file_steps = steps
        self._undo = Undo(workspace.root, workspace.objects, turn, steps, folder_steps)
        self.steps: list[Step | FolderStep] = [*steps, *folder_steps]
        # The undo's own record, once it has changed anything.
        self.record: Turn | None = None

    async def plan(self, unsaved: Collection[Path], *, uncertain: bool) -> None:
        """Plan the steps. Unless `uncertain` confirms them, the uncertain ones are left alone."""
        for step in self.steps:
            if step.uncertain and not uncertain:
                step.problem = f"it needs a confirmation, as {step.uncertain}"
        await self._undo.plan(unsaved)

    async def carry_out(self, reason: str | None, workspaces: Iterable[Workspace]) -> list[Path]:
        """Return the files that were written or removed. Open turns in `workspaces` are told."""
        turn = self._turn
        now = time.time()
        record = Turn("you", ("", ""), None, f"undo of {turn.id}", now, ended=now, undoes=turn.id)
        planned = self._undo.writes
        names = [write.name for write in planned]
        before = await asyncio.to_thread(self._undo.folders.look, names)
        if planned:
            # It is on disk before the first write, so that it can be undone after a crash.
            record.marks = [_as_it_stands(turn, s.change) for s in self._file_steps if s.writes]
            record.ending = "interrupted"
            expected: _Folders = {name: (modes[0], {}) for name, modes in turn.folders.items()}
            await self._store(record, planned, before, {**before, **expected})
        written = await self._undo.carry_out()
        after = await asyncio.to_thread(self._undo.folders.look, names)
        await self._set_reviews(record, reason)
        if written or before != after:
            record.ending = "stopped"
            await self._store(record, written, before, after)
            self.record = record
        else:
            await self._workspace.history.remove(record.id)
        for workspace in workspaces:
            await self._tell(workspace, written, now)
        return [self._workspace.root / write.name for write in written]

    async def _store(
        self, record: Turn, writes: list[Write], before: _Folders, after: _Folders
    ) -> None:
        if len(writes) != len(record.changes):
            changes = [Change(w.name, w.found.entry, w.entry, review="kept") for w in writes]
            await self._workspace.describe(record, changes)
        folders = before.keys() & after.keys()
        record.folders = {name: (before[name][0], after[name][0]) for name in folders}
        pairs = {name: (before[name][1], after[name][1]) for name in folders}
        pairs |= {w.name: (w.found.attributes, w.attributes if w.entry else {}) for w in writes}
        record.attributes = {name: pair for name, pair in pairs.items() if any(pair)}
        await self._workspace.history.save(record)

    async def _tell(self, workspace: Workspace, written: list[Write], at: float) -> None:
        """Keep the undo from counting as the work of an agent that is busy in that workspace."""
        own = self._workspace
        if workspace is own:
            await own.note_saves([Save(w.name, w.found.entry, w.entry, at) for w in written])
            return
        there = {workspace.name_of(own.root / write.name): write for write in written}
        if not (workspace.history.open and there.keys() - {None}):
            return
        async with workspace.lock:
            saves = []
            for name, write in there.items():
                if name and not await workspace.snapshots.why_unrecorded(name):
                    for entry in filter(None, (write.found.entry, write.entry)):
                        await workspace.objects.put(await own.objects.get(entry))
                    saves.append(Save(name, write.found.entry, write.entry, at))
            await workspace.note_saves(saves)

    async def _set_reviews(self, record: Turn, reason: str | None) -> None:
        turn = self._turn
        done = [step for step in self._file_steps if not step.problem]
        for step in done:
            step.change.review = "partly undone" if step.wanted else "undone"
            step.change.kept = step.wanted
        written = [step for step in done if step.writes]
        if not turn.undoes:
            turn.notes += model_notes.undone(self._workspace.root, written, reason)
        await self._workspace.history.save(turn)
        # Taking an undo back puts back the reviews that it changed.
        names = {step.name for step in written}
        for turn_id in {each.turn for each in turn.marks}:
            if earlier := self._workspace.history.get(turn_id):
                due = [m for m in turn.marks if m.turn == turn_id and not names.isdisjoint(m.names)]
                await self._put_back(earlier, {each.names[0]: each for each in due}, record, reason)

    async def _put_back(
        self, turn: Turn, reviews: dict[str, EarlierReview], record: Turn, reason: str | None
    ) -> None:
        changes = [change for change in turn.changes if change.name in reviews]
        for change in changes:
            record.marks.append(_as_it_stands(turn, change))
            change.review = reviews[change.name].review
            change.kept = reviews[change.name].kept
        if not turn.undoes:
            turn.notes += model_notes.taken_back(changes, reason)
        await self._workspace.history.save(turn)
