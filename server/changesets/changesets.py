"""Lists, shows, keeps and undoes a changeset's files. The package's opening has the rules."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from protocol import turn as wire
from protocol.errors import TurnError
from protocol.preview import ShownPreview
from server.changesets import showing
from server.changesets.changeset import Changeset
from server.changesets.texts import Texts
from server.review import wording
from server.review.comments import on_agents_text
from server.review.text import to_lines
from server.turns.archive import Archive
from server.turns.recording.recorder import Recorder
from server.turns.records import Change, Entry
from server.turns.store.workspace import Workspace
from server.turns.undo.files import Step
from server.turns.undo.undoing import Undoing

_OFF = "Recording is turned off by record_turns in config.toml"
# Given a workspace's root, it returns the files there that have unsaved changes in an editor.
Unsaved = Callable[[Path], Awaitable[Collection[Path]]]


class Changesets:
    """What every reviewer calls to read and decide changesets. A refusal is a TurnError."""

    def __init__(self, archive: Archive, recorder: Recorder, unsaved: Unsaved) -> None:
        self.archive = archive
        self._recorder = recorder
        self._unsaved = unsaved
        # Each hears of every file that an undo has written or removed.
        self.on_write: list[Callable[[Path], None]] = []
        # One workspace may lie in another, so their undos can meet in one file.
        self._deciding = asyncio.Lock()
        # By turn, its files as the command line last printed them. Other reviewers remember
        # what they showed, but a command has exited by the time that the person decides.
        self._printed: dict[str, dict[str, object]] = {}

    def _find(self, turn_id: str) -> Changeset:
        return Changeset.of(*self.archive.find(turn_id))

    async def look(self, workspaces: Collection[Workspace]) -> wire.TurnList:
        """List these workspaces' turns, with those that are still open as they stand now."""
        await self._recorder.look(workspaces)
        return self.listed(workspaces)

    def listed(self, workspaces: Collection[Workspace]) -> wire.TurnList:
        turns = [(workspace, turn) for workspace in workspaces for turn in workspace.history.turns]
        turns.sort(key=lambda each: each[1].sequence, reverse=True)
        # A turn that cannot be undone is still the latest, or an undo would take the one before.
        agents = (turn for w, turn in turns if not (turn.undoes or Changeset.of(w, turn).is_empty))
        return wire.TurnList(
            turns=[showing.summary(workspace.root, turn) for workspace, turn in turns],
            latest=next((turn.id for turn in agents), None),
            problem=None if self.archive.policy.current().record_turns else _OFF,
        )

    def files(self, ask: wire.AskFiles) -> wire.TurnFiles:
        whole = self._find(ask.turn)
        part = whole if whole.turn.problem else whole.chosen(ask.paths)
        if ask.prints:
            self._printed = {
                id_: was for id_, was in self._printed.items() if self.archive.get(id_)
            }
            self._printed.setdefault(ask.turn, whole.states).update(part.states)
        printed = self._printed.get(ask.turn)
        return showing.listing(part, None if printed is None else part.version_of(printed))

    async def patch(self, ask: wire.AskPatch) -> wire.Patch:
        workspace = self._find(ask.turn).workspace
        async with workspace.lock:
            changes = self._find(ask.turn).chosen(ask.paths).changes
            patch = await workspace.objects.patch(changes, binary=ask.binary)
        return wire.Patch(patch=patch.decode(errors="surrogateescape"))

    def current(self, file: wire.OneFile) -> Change | None:
        """Return a copy of a file's change as it stands now, or None if its turn has lost it."""
        found = self.archive.get(file.turn)
        changes = found[1].changes if found else []
        return next((replace(change) for change in changes if change.name == file.name), None)

    async def shown(self, file: wire.OneFile) -> ShownPreview:
        """Return a file's diff as it stands now. It is read again if it changes meanwhile."""
        while True:
            changeset = self._find(file.turn)
            change = replace(changeset.named(file.name))
            place = changeset.changes.index(change) + 1
            # Reading objects that a turn names needs no lock.
            texts = await Texts.of(changeset.workspace.objects, change)
            preview = await asyncio.to_thread(showing.preview, changeset, texts, place)
            if change == self.current(file):
                return preview

    async def keep(self, ask: wire.AskKeep) -> wire.Kept:
        async with self._locked(ask.turn) as whole:
            part = whole.chosen(ask.paths, ask.version)
            written = await self._keep(part, ask.work, uncertain=ask.uncertain)
        listing = showing.listing(part)
        return wire.Kept(**dict(listing), summary=showing.kept(part, written))

    async def undo(self, ask: wire.AskUndo) -> wire.Undone:
        async with self._locked(ask.turn) as whole:
            part = whole.chosen(ask.paths, ask.version)
            undoing = await self._plan(part, list(map(Step, part.changes)), uncertain=ask.uncertain)
            if ask.dry_run:
                return showing.planned(part, undoing)
            work = [await _renumbered(whole, each) for each in ask.work]
            await self._carry_out(undoing, ask.reason)
            await self._pass_on(whole, work)
        return showing.undone(part, undoing)

    async def decide(self, decision: wire.DecideFile) -> wire.Undone:
        """Keep, undo or leave one file. Unlike `undo`, it raises if the file is left alone."""
        async with self._locked(decision.turn) as whole:
            if decision.action == "leave":
                await self._pass_on(whole, [decision])
                return wire.Undone(summary=f"Left {decision.name}")
            part = whole.one_file(decision.name)
            if decision.action == "keep":
                undoing = await self._keep(part, [decision], uncertain=decision.uncertain)
            else:
                _seen(part, decision)
                steps = list(map(Step, part.changes))
                work = await _renumbered(whole, decision)
                undoing = await self._write(part, steps, decision.uncertain, decision.reason)
                await self._pass_on(whole, [work])
        return showing.decided(decision, undoing, whole.following(decision.name))

    @asynccontextmanager
    async def _locked(self, turn_id: str) -> AsyncIterator[Changeset]:
        async with self._deciding, self._find(turn_id).workspace.lock:
            try:
                # The turn may have been recorded anew while this waited.
                yield self._find(turn_id)
            finally:
                self.archive.changed()

    async def _keep(
        self, part: Changeset, work: Sequence[wire.FileWork], *, uncertain: bool
    ) -> Undoing | None:
        """Write what the person changed, then mark the files. Return the undo that it took."""
        steps = {step.name: step for each in work for step in await _steps(part, each)}
        undoing = await self._write(part, [*steps.values()], uncertain, None) if steps else None
        for change in part.changes:
            change.review = change.review or "kept"
        await part.workspace.history.save(part.turn)
        await self._pass_on(part, work)
        return undoing

    async def _write(
        self, part: Changeset, steps: list[Step], uncertain: bool, reason: str | None
    ) -> Undoing:
        """Carry out these steps, and no folder's. If one is foreseen to fail, none is begun."""
        undoing = await self._plan(replace(part, folders=[]), steps, uncertain=uncertain)
        if not any(step.problem for step in steps):
            await self._carry_out(undoing, reason)
        if left := next((step for step in steps if step.problem), None):
            raise TurnError(f"{left.name} was left alone: {left.problem}")
        return undoing

    async def _plan(self, part: Changeset, steps: list[Step], *, uncertain: bool) -> Undoing:
        undoing = Undoing(part.workspace, part.turn, steps, part.folders)
        await undoing.plan(await self._unsaved(part.workspace.root), uncertain=uncertain)
        return undoing

    async def _carry_out(self, undoing: Undoing, reason: str | None) -> None:
        for path in await undoing.carry_out(reason, list(self.archive.workspaces.values())):
            for listener in self.on_write:
                listener(path)

    async def _pass_on(self, changeset: Changeset, work: Sequence[wire.FileWork]) -> None:
        """Leave the comments for the model. Those on an undo go to the turn that it took back."""
        root = changeset.workspace.root
        said = [(comment, each.name) for each in work for comment in each.comments]
        if notes := [wording.comment(comment, name, "", root / name) for comment, name in said]:
            history = changeset.workspace.history
            turn = changeset.turn
            while earlier := history.get(turn.undoes):
                turn = earlier
            turn.notes += notes
            await history.save(turn)


def _seen(part: Changeset, work: wire.FileWork) -> Change:
    """Return the file that the person worked on, unless it has changed since it was shown."""
    change = part.named(work.name)
    if work.version not in (None, change.version):
        raise TurnError(f"{change.name} has changed since it was shown. Open it again")
    return change


async def _renumbered(changeset: Changeset, work: wire.FileWork) -> wire.FileWork:
    """Give comments the line numbers of the agent's text, as an undo discards the corrected one."""
    change = next((each for each in changeset.changes if each.name == work.name), None)
    if not (change and work.comments) or work.text is None:
        return work
    texts = await Texts.of(changeset.workspace.objects, change)
    comments = on_agents_text(work.comments, work.text, to_lines(texts.new.text))
    return work.model_copy(update={"comments": comments})


async def _steps(part: Changeset, work: wire.FileWork) -> list[Step]:
    """Return what must be written to keep a file as the person left it."""
    change = _seen(part, work)
    if change.review == "undone" and (work.text is not None or isinstance(work, wire.DecideFile)):
        raise TurnError(f"{change.name} is undone. To bring it back, undo that undo")
    if work.text is None:
        return []
    texts = await Texts.of(part.workspace.objects, change)
    if not texts.is_old(work.text):
        blob = await part.workspace.objects.put(texts.restored(work.text))
    elif change.before and _has_more_than_hunks(change):
        blob = change.before.blob
    else:
        return list(map(Step, part.one_file(change.name).changes))
    file = change.now or change.before
    assert file
    return [Step(change, Entry(blob, file.mode), wording.diff(texts.new.text, work.text))]


def _has_more_than_hunks(change: Change) -> bool:
    """A rename and a new mode are no hunks, so they stay when every hunk is dropped."""
    if not (change.before and change.now) or change.before.is_link != change.now.is_link:
        return False
    return bool(change.old_name) or change.before.mode != change.now.mode
