"""Reading, keeping and undoing a turn's files, as every reviewer does it."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from pathlib import Path

from protocol import turn as wire
from protocol.errors import TurnError
from protocol.preview import ShownPreview
from server.changesets import showing
from server.changesets.showing import Texts
from server.review import wording
from server.turns.archive import Archive
from server.turns.extras import folders_of
from server.turns.recorder import Recorder
from server.turns.records import Change, Entry, Turn
from server.turns.undo import Step
from server.turns.undoing import Undoing
from server.turns.workspace import Workspace

_OFF = "Recording is turned off by record_turns in config.toml"
# It is given the workspace's root.
Unsaved = Callable[[Path], Awaitable[Collection[Path]]]


def _chosen(workspace: Workspace, turn: Turn, paths: Sequence[str]) -> list[Change]:
    if turn.problem:
        raise TurnError(f"Turn {turn.id} is unrecorded: {turn.problem}")
    if not paths or any(map(workspace.root.is_relative_to, paths)):
        return turn.changes
    within: defaultdict[str | None, list[str]] = defaultdict(list)
    for change in turn.changes:
        for place in (each for name in change.names for each in folders_of(f"{name}/")):
            within[place[:-1]].append(change.name)
    chosen: set[str] = set()
    for path in paths:
        if not (names := within[workspace.name_of(Path(path))]):
            raise TurnError(f"Turn {turn.id} did not change {path}")
        chosen.update(names)
    # In an undo, the two halves of a rename go together.
    chosen.update(*(mark.names for mark in turn.marks if not chosen.isdisjoint(mark.names)))
    return [change for change in turn.changes if change.name in chosen]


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
            return await self._undo(workspace, Undoing(workspace, turn, steps), ask)

    async def decide(self, decision: wire.DecideFile) -> wire.Undone:
        """On one file. If that must be left alone, it raises."""
        workspace = self.archive.find(decision.turn)[0]
        async with workspace.lock:
            turn, result = self.archive.find(decision.turn)[1], wire.Undone(files=[], turn=None)
            if steps := await self._steps(workspace, turn, decision):
                ask = wire.AskUndo(**decision.model_dump(include={"turn", "uncertain", "reason"}))
                result = await self._undo(workspace, Undoing(workspace, turn, steps), ask)
                if left := next((step for step in steps if step.problem), None):
                    raise TurnError(f"{left.change.name} was left alone: {left.problem}")
            elif decision.action == "keep":
                change = _named(turn, decision.name)
                change.review = change.review or "kept"
                await self._save(workspace, turn)
            if decision.comments:
                # An undo has no model of its own to tell.
                while earlier := workspace.history.get(turn.undoes):
                    turn = earlier
                turn.notes += [wording.comment(each, decision.name) for each in decision.comments]
                await workspace.history.save(turn)
        return result

    async def _steps(
        self, workspace: Workspace, turn: Turn, decision: wire.DecideFile
    ) -> list[Step]:
        if decision.action == "leave":
            return []
        change, text = _named(turn, decision.name), decision.text
        if decision.version not in (None, change.version):
            raise TurnError(f"{change.name} has changed since it was shown. Open it again")
        chosen = _chosen(workspace, turn, [str(workspace.root / change.name)])
        whole = [Step(each) for each in chosen if not each.name.startswith(f"{change.name}/")]
        if decision.action == "undo":
            return whole
        if change.review == "undone":
            raise TurnError(f"{change.name} is undone. To bring it back, undo that undo")
        if text is None:
            return []
        texts, before, now = await Texts.of(workspace.objects, change), change.before, change.now
        if not texts.is_old(text):
            blob = await workspace.objects.put(texts.restored(text))
        elif (
            before
            and now
            and before.is_link == now.is_link
            and (change.old_name or before.mode != now.mode)
        ):
            # A rename and a new mode are no hunks, so they stay.
            blob = before.blob
        else:
            return whole
        model = now or before
        assert model
        return [Step(change, Entry(blob, model.mode), wording.diff(texts.new.text, text))]

    async def _undo(self, workspace: Workspace, undoing: Undoing, ask: wire.AskUndo) -> wire.Undone:
        await undoing.plan(await self._unsaved(workspace.root), uncertain=ask.uncertain)
        record = None if ask.dry_run else await undoing.carry_out(ask.reason)
        self.archive.changed()
        for change in record.changes if record else []:
            for listener in self.on_write:
                listener(workspace.root / change.name)
        files = list(map(showing.undone, undoing.steps))
        return wire.Undone(files=files, turn=record.id if record else None)

    async def _save(self, workspace: Workspace, turn: Turn) -> None:
        await workspace.history.save(turn)
        self.archive.changed()
