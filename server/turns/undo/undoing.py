"""Runs an undo as a turn of its own, so that it can be undone, and notes what it took back."""

import asyncio
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from server.turns import model_notes
from server.turns.records import Change, ConversationId, EarlierReview, Save, Turn
from server.turns.store.extras import Attributes
from server.turns.store.folder_changes import FolderStep
from server.turns.store.workspace import Workspace
from server.turns.undo.disk import Write
from server.turns.undo.files import Step, Undo

_Folders = Mapping[str, tuple[int | None, Attributes]]
# By a step's name, the recorded changes that its change is made of, oldest first.
Sources = Mapping[str, Sequence[tuple[Turn, Change]]]


def _as_it_stands(turn: Turn, change: Change, written: Sequence[str]) -> EarlierReview:
    """`written` are the file's names in the undo, which differ if another turn renamed it."""
    names = list(dict.fromkeys([*change.names, *written]))
    return EarlierReview(turn.id, names, change.review, change.kept)


def _mark_undone(step: Step, changes: Sequence[Change]) -> None:
    """The latest change of a file that is undone in part holds what is left of them all."""
    for change in changes:
        if step.wanted and change is not changes[-1]:
            change.review = change.review or "kept"
        else:
            change.review = "partly undone" if step.wanted else "undone"
            change.kept = step.wanted


class Undoing:
    """One undo, from its plan to its record. Its caller holds the workspace's lock throughout."""

    def __init__(
        self,
        workspace: Workspace,
        turn: Turn,
        steps: list[Step],
        folder_steps: list[FolderStep],
        sources: Sources | None = None,
    ) -> None:
        """With `sources`, `turn` only stands for several turns or for none, and is not stored."""
        own = {step.name: [(turn, step.change)] for step in steps}
        self._sources = own if sources is None else sources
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
        count = len({each.id for step in self._file_steps for each, _ in self._behind(step)})
        title = f"undo of {count} turns from {turn.id}" if count > 1 else f"undo of {turn.id}"
        record = Turn("you", ("", ""), None, title, now, ended=now, undoes=turn.id)
        planned = self._undo.writes
        names = [write.name for write in planned]
        before = await asyncio.to_thread(self._undo.folders.look, names)
        if planned:
            # It is on disk before the first write, so that it can be undone after a crash.
            record.marks = [
                _as_it_stands(*source, step.change.names)
                for step in self._file_steps
                if step.writes
                for source in self._behind(step)
            ]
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

    def _behind(self, step: Step) -> Sequence[tuple[Turn, Change]]:
        return self._sources.get(step.name, ())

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
            _mark_undone(step, [change for _, change in self._behind(step)])
        written = [step for step in done if step.writes]
        self._leave_notes(written, reason)
        for each in {each.id: each for step in done for each, _ in self._behind(step)}.values():
            await self._workspace.history.save(each)
        # Taking an undo back puts back the reviews that it changed.
        names = {step.name for step in written}
        for turn_id in {each.turn for each in turn.marks}:
            if earlier := self._workspace.history.get(turn_id):
                due = [m for m in turn.marks if m.turn == turn_id and not names.isdisjoint(m.names)]
                await self._put_back(earlier, {each.names[0]: each for each in due}, record, reason)

    def _leave_notes(self, written: Sequence[Step], reason: str | None) -> None:
        """Tell each conversation once of its own files, in the latest of its turns."""
        turns: dict[ConversationId, list[Turn]] = {}
        steps: dict[ConversationId, dict[str, Step]] = {}
        for step in written:
            for turn in (turn for turn, _ in self._behind(step) if not turn.undoes):
                turns.setdefault(turn.session, []).append(turn)
                steps.setdefault(turn.session, {})[step.name] = step
        for name, own in steps.items():
            latest = max(turns[name], key=lambda turn: turn.sequence)
            latest.notes += model_notes.undone(self._workspace.root, [*own.values()], reason)

    async def _put_back(
        self, turn: Turn, reviews: dict[str, EarlierReview], record: Turn, reason: str | None
    ) -> None:
        changes = [change for change in turn.changes if change.name in reviews]
        for change in changes:
            record.marks.append(_as_it_stands(turn, change, reviews[change.name].names))
            change.review = reviews[change.name].review
            change.kept = reviews[change.name].kept
        if not turn.undoes:
            turn.notes += model_notes.taken_back(changes, reason)
        await self._workspace.history.save(turn)
