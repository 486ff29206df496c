"""Runs an undo as a turn of its own, and marks what it took back."""

import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from server.turns import model_notes
from server.turns.records import Change, Mark, Save, Turn
from server.turns.undo import Step, Undo
from server.turns.workspace import Workspace


def _mark(turn: Turn, change: Change) -> Mark:
    return Mark(turn.id, change.names, change.review, change.kept)


class Undoing:
    """Its caller holds the workspace's lock."""

    def __init__(self, workspace: Workspace, turn: Turn, steps: list[Step]) -> None:
        self._workspace, self._turn, self.steps = workspace, turn, steps
        self._undo = Undo(workspace.root, workspace.objects, steps)

    async def plan(self, unsaved: Collection[Path], *, uncertain: bool) -> None:
        for step in self.steps:
            if step.change.uncertain and not uncertain:
                step.problem = f"it needs a confirmation, as {step.change.uncertain}"
        await self._undo.plan(unsaved)

    async def carry_out(self, reason: str | None) -> Turn | None:
        """Return its record, if it wrote anything."""
        workspace, turn, now = self._workspace, self._turn, time.time()
        record = Turn("you", ("", ""), None, f"undo of {turn.id}", now, ended=now, undoes=turn.id)
        if planned := self._undo.writes:
            # On disk before the first write, so that it can be undone after a crash.
            record.marks = [_mark(turn, step.change) for step in self.steps if step.writes]
            await self._store(record, planned)
        written = await self._undo.carry_out()
        await self._mark_all(record, reason)
        if not written:
            await workspace.history.remove(record.id)
            return None
        await self._store(record, written, is_whole=True)
        await workspace.note_saves([Save(w.name, w.before, w.after, now) for w in written])
        return record

    async def _store(self, record: Turn, writes: list[Change], *, is_whole: bool = False) -> None:
        if len(writes) != len(record.changes):
            await self._workspace.describe(record, [replace(w, review="kept") for w in writes])
        record.ending = "stopped" if is_whole else "interrupted"
        await self._workspace.history.save(record)

    async def _mark_all(self, record: Turn, reason: str | None) -> None:
        turn, done = self._turn, [step for step in self.steps if not step.problem]
        for step in done:
            step.change.review = "partly undone" if step.wanted else "undone"
            step.change.kept = step.wanted
        written = [step for step in done if step.writes]
        if not turn.undoes:
            turn.notes += model_notes.undone(written, reason)
        await self._workspace.history.save(turn)
        # Taking an undo back puts back the marks that it changed.
        names = {step.change.name for step in written}
        for turn_id in {mark.turn for mark in turn.marks}:
            if earlier := self._workspace.history.get(turn_id):
                due = [m for m in turn.marks if m.turn == turn_id and not names.isdisjoint(m.names)]
                await self._put_back(earlier, {mark.names[0]: mark for mark in due}, record)

    async def _put_back(self, turn: Turn, marks: dict[str, Mark], record: Turn) -> None:
        changes = [change for change in turn.changes if change.name in marks]
        for change in changes:
            record.marks.append(_mark(turn, change))
            change.review, change.kept = marks[change.name].review, marks[change.name].kept
        if not turn.undoes:
            turn.notes += model_notes.taken_back(changes)
        await self._workspace.history.save(turn)
