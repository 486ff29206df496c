"""Reading, keeping and undoing a turn's files, as every reviewer does it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from protocol import turn as wire
from protocol.errors import TurnError
from protocol.preview import ShownPreview
from server.review import wording
from server.turns import showing, telling
from server.turns.archive import Archive
from server.turns.recorder import Recorder
from server.turns.records import Change, Entry, Save, Turn
from server.turns.showing import Texts
from server.turns.undo import Step, Undo
from server.turns.workspace import Workspace

_OFF = "Recording is turned off by record_turns in config.toml"
# It is given the workspace's root.
Unsaved = Callable[[Path], Awaitable[Collection[Path]]]


def _chosen(workspace: Workspace, turn: Turn, paths: Sequence[str]) -> list[Change]:
    if turn.problem:
        raise TurnError(f"Turn {turn.id} is unrecorded: {turn.problem}")
    chosen: set[str] = set()
    for path in paths:
        if workspace.root.is_relative_to(path):
            return turn.changes
        name = workspace.name_of(Path(path))
        within = {c.name for c in turn.changes for n in c.names if f"{n}/".startswith(f"{name}/")}
        if not (name and within):
            raise TurnError(f"Turn {turn.id} did not change {path}")
        chosen |= within
    return [change for change in turn.changes if change.name in chosen or not paths]


def _named(turn: Turn, name: str) -> Change:
    if change := next((each for each in turn.changes if each.name == name), None):
        return change
    raise TurnError(f"Turn {turn.id} did not change {name}")


class Reviews:
    def __init__(self, archive: Archive, recorder: Recorder, unsaved: Unsaved) -> None:
        self.archive, self._recorder, self._unsaved = archive, recorder, unsaved
        # Hears of each file that an undo has written or removed.
        self.on_write: list[Callable[[Path], None]] = []

    async def look(self, workspaces: Collection[Workspace]) -> wire.TurnList:
        await self._recorder.look(workspaces)
        return self.listed(workspaces)

    def listed(self, workspaces: Collection[Workspace]) -> wire.TurnList:
        turns = [showing.summary(w.root, turn) for w in workspaces for turn in w.history.turns]
        turns.sort(key=lambda turn: turn.ended, reverse=True)
        is_on = self.archive.policy.current().record_turns
        return wire.TurnList(turns=turns, problem=None if is_on else _OFF)

    def files(self, choice: wire.TurnChoice) -> wire.TurnFiles:
        workspace, turn = self.archive.find(choice.turn)
        changes = [] if turn.problem else _chosen(workspace, turn, choice.paths)
        files = [showing.file(workspace.root, change) for change in changes]
        return wire.TurnFiles(turn=showing.summary(workspace.root, turn), files=files)

    async def patch(self, ask: wire.AskPatch) -> wire.Patch:
        workspace, turn = self.archive.find(ask.turn)
        async with workspace.lock:
            changes = _chosen(workspace, turn, ask.paths)
            patch = await workspace.objects.patch(changes, binary=ask.binary)
        return wire.Patch(patch=patch.decode(errors="surrogateescape"))

    async def shown(self, file: wire.OneFile) -> ShownPreview:
        workspace, turn = self.archive.find(file.turn)
        # Reading objects that a turn names needs no lock.
        texts = await Texts.of(workspace.objects, _named(turn, file.name))
        return await asyncio.to_thread(texts.shown, workspace.root, turn)

    async def keep(self, choice: wire.TurnChoice) -> wire.TurnFiles:
        workspace, turn = self.archive.find(choice.turn)
        for change in _chosen(workspace, turn, choice.paths):
            change.review = change.review or "kept"
        await self._save(workspace, turn)
        return self.files(choice)

    async def undo(self, ask: wire.AskUndo) -> wire.Undone:
        workspace = self.archive.find(ask.turn)[0]
        async with workspace.lock:
            turn = self.archive.find(ask.turn)[1]
            steps = [Step(change) for change in _chosen(workspace, turn, ask.paths)]
            return await self._undo(workspace, turn, steps, ask)

    async def decide(self, decision: wire.DecideFile) -> wire.Undone:
        """On one file. If that must be left alone, it raises and nothing has changed."""
        workspace = self.archive.find(decision.turn)[0]
        async with workspace.lock:
            turn = self.archive.find(decision.turn)[1]
            change, result = _named(turn, decision.name), wire.Undone(files=[], turn=None)
            if step := await self._step(workspace, change, decision):
                ask = wire.AskUndo(**decision.model_dump(include={"turn", "uncertain", "reason"}))
                result = await self._undo(workspace, turn, [step], ask)
                if step.problem:
                    raise TurnError(f"{change.name} was left alone: {step.problem}")
            elif decision.action == "keep":
                change.review = change.review or "kept"
            turn.notes += [wording.comment(each, change.name) for each in decision.comments]
            await self._save(workspace, turn)
        return result

    async def _step(
        self, workspace: Workspace, change: Change, decision: wire.DecideFile
    ) -> Step | None:
        if decision.action == "undo":
            return Step(change)
        if decision.action == "leave" or decision.text is None:
            return None
        texts, model = await Texts.of(workspace.objects, change), change.now or change.before
        assert model
        wanted = Entry(await workspace.objects.put(texts.restored(decision.text)), model.mode)
        return Step(change, wanted, wording.diff(texts.new.text, decision.text))

    async def _undo(
        self, workspace: Workspace, turn: Turn, steps: list[Step], ask: wire.AskUndo
    ) -> wire.Undone:
        for step in steps:
            if step.change.uncertain and not ask.uncertain:
                step.problem = f"it needs a confirmation, as {step.change.uncertain}"
        undo, record = Undo(workspace.root, workspace.objects, steps), None
        await undo.plan(await self._unsaved(workspace.root))
        if not ask.dry_run:
            record = await self._carry_out(workspace, turn, undo)
            done = [step for step in steps if not step.problem]
            await self._note(workspace, turn, done, ask.reason)
        return wire.Undone(
            files=list(map(showing.undone, steps)), turn=record.id if record else None
        )

    async def _carry_out(self, workspace: Workspace, turn: Turn, undo: Undo) -> Turn | None:
        now, planned = time.time(), [replace(write, review="kept") for write in undo.writes]
        record = Turn("you", ("", ""), None, f"undo of {turn.id}", now, ended=now, undoes=turn.id)
        if planned:
            # On disk before the first write, so that it can be undone after a crash.
            await workspace.describe(record, planned)
            await workspace.history.save(replace(record, ending="interrupted"))
        if not (written := await undo.carry_out()):
            await workspace.history.remove(record.id)
            return None
        if len(written) < len(planned):
            await workspace.describe(record, [replace(each, review="kept") for each in written])
        await workspace.history.save(record)
        await workspace.note_saves([Save(w.name, w.before, w.after, now) for w in written])
        for write in written:
            for listener in self.on_write:
                listener(workspace.root / write.name)
        return record

    async def _note(
        self, workspace: Workspace, turn: Turn, done: list[Step], reason: str | None
    ) -> None:
        """Mark what was undone, and keep word of it for the model."""
        for step in done:
            step.change.review = "partly undone" if step.wanted else "undone"
            step.change.kept = step.wanted
        written = [step for step in done if step.writes]
        if not turn.undoes:
            turn.notes += telling.undone(written, reason)
        await self._save(workspace, turn)
        # Each undo of an undo turns the agent's change off or on again.
        names, stands = {step.change.name for step in written}, False
        while earlier := workspace.history.get(turn.undoes):
            turn, stands = earlier, not stands
            changes = [change for change in turn.changes if not names.isdisjoint(change.names)]
            for change in changes:
                change.review, change.kept = "kept" if stands else "undone", None
            if not turn.undoes:
                again = telling.undone(list(map(Step, changes)), None)
                turn.notes += telling.brought_back(changes) if stands else again
            await self._save(workspace, turn)

    async def _save(self, workspace: Workspace, turn: Turn) -> None:
        await workspace.history.save(turn)
        self.archive.changed()
