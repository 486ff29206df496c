"""Lists, shows, keeps and undoes a changeset's files. The package's opening has the rules."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from protocol import turn as wire
from protocol.errors import TurnError
from protocol.preview import ShownPreview
from protocol.scope import Scope
from server.changesets import chains, selecting, showing, storing, writing
from server.changesets.changeset import Changeset
from server.changesets.comments import Comments
from server.changesets.listings import Listings
from server.changesets.marks import Marks
from server.changesets.scopes import Scopes
from server.changesets.seen import Seen
from server.changesets.work import Works
from server.review.files import decode
from server.review.preview import Accepted, Preview
from server.system import paths
from server.turns.archive import Archive
from server.turns.recording.recorder import Recorder
from server.turns.store import worktrees
from server.turns.store.workspace import Workspace
from server.turns.undo.undoing import Undoing

_OFF = "Recording is turned off by record_turns in config.toml"


class Changesets:
    """What every reviewer calls to read and decide changesets. A refusal is a TurnError."""

    def __init__(self, archive: Archive, recorder: Recorder, unsaved: writing.Unsaved) -> None:
        self.archive = archive
        self._recorder = recorder
        folder = paths.state_folder() / "reviews"
        self._scopes = Scopes(archive)
        self._works = Works(folder)
        self._marks = Marks(Seen(folder / "seen"), self._works)
        self._listings = Listings(self._works)
        self._writing = writing.Writing(archive, self._marks, self._works, unsaved)
        self.comments = Comments(archive, self._works, self._changed)
        self.on_write = self._writing.on_write
        # Each hears that a turn, a mark or the person's stored work has changed.
        self.on_change: list[Callable[[], None]] = []
        archive.on_change.append(self._changed)
        # One workspace may lie in another, so their undos can meet in one file.
        self._deciding = asyncio.Lock()

    def _changed(self) -> None:
        for listener in self.on_change:
            listener()

    def unread(self, folders: Iterable[Path]) -> int:
        """Count the files that wait for review in the workspaces around and below these folders."""
        workspaces = {each for folder in folders for each in self.workspaces_around(folder)}
        return sum(len(chains.unread(workspace)) for workspace in workspaces)

    def workspaces_around(self, folder: Path) -> list[Workspace]:
        """Return the innermost workspace with turns that a folder is in, and those below it."""
        found = {root: each for root, each in self.archive.workspaces.items() if each.history.turns}
        around = next(([root] for root in folder.parents if root in found), [])
        below = [root for root in found if root.is_relative_to(folder)]
        return [found[root] for root in around * (folder not in found) + below]

    async def look(self, workspaces: Collection[Workspace]) -> wire.TurnList:
        """List these workspaces' turns, with those that are still open as they stand now."""
        await self._recorder.look(workspaces)
        return self.listed(workspaces)

    def listed(self, workspaces: Collection[Workspace]) -> wire.TurnList:
        turns = [(workspace, turn) for workspace in workspaces for turn in workspace.history.turns]
        turns.sort(key=lambda each: each[1].sequence, reverse=True)
        # A turn that cannot be undone is still the latest, or an undo would take the one before.
        agents = (t for w, t in turns if not (t.undoes or Scopes.of_turn(w, t).is_empty))
        return wire.TurnList(
            turns=[showing.summary(workspace.root, turn) for workspace, turn in turns],
            latest=next((turn.id for turn in agents), None),
            problem=None if self.archive.policy.current().record_turns else _OFF,
        )

    async def _find(
        self, scope: Scope, *, looks: bool = False, name: str | None = None
    ) -> Changeset:
        if looks and scope.kind in ("unreviewed", "from"):
            await self._recorder.look([self._scopes.workspace(scope)])
        changeset = await self._scopes.find(scope, looks=looks, name=name)
        await self._works.follow_renames(changeset.root, changeset.changes)
        if await self._marks.update(changeset):
            self.archive.changed()
        return changeset

    async def files(self, ask: wire.AskFiles) -> wire.TurnFiles:
        scope = ask.asked
        if scope.kind == "unreviewed" and not scope.began:
            scope = scope.model_copy(update={"began": time.time()})
        whole = await self._find(scope, looks=ask.looks)
        part = whole if whole.turn.problem else whole.chosen(ask.paths)
        if ask.prints:
            self._listings.print(whole, part)
        return self._listings.of(part, ask.known)

    async def patch(self, ask: wire.AskPatch) -> wire.Patch:
        async with self._locked(ask.asked) as whole:
            changes = whole.chosen(ask.paths).changes
            if whole.scope.kind != "turn":
                changes = [replace(change, after=change.now) for change in changes]
            patch = await (whole.comparison or whole.workspace.objects).patch(
                changes, binary=ask.binary
            )
        return wire.Patch(patch=patch.decode(errors="surrogateescape"))

    def current(self, file: wire.OneFile) -> object:
        """Return a value that changes when a turn's file does, or None if the turn has lost it."""
        found = self.archive.get(file.turn or "")
        changes = found[1].changes if found else []
        return next((replace(change) for change in changes if change.name == file.name), None)

    async def shown(self, file: wire.OneFile) -> ShownPreview:
        """Return a file's diff as it stands now, with what is unread and the person's work."""
        return await self._shown(await self._find(file.asked, name=file.name), file.name)

    async def _shown(self, changeset: Changeset, name: str) -> ShownPreview:
        change = changeset.named(name)
        judged = await self._marks.judged(changeset, change)
        work = replace(self._works.of(changeset.root, change))
        if (following := changeset.following(name)) and following != name:
            self.archive.spawn(self._marks.read_ahead(changeset, changeset.named(following)))
        return await asyncio.to_thread(showing.preview, changeset, judged, work, self._works)

    async def keep(self, ask: wire.AskKeep) -> wire.Kept:
        async with self._decision():
            await self._store(ask.asked, ask.work)
            async with self._locked(ask.asked, looks=ask.asked.is_of_git) as whole:
                part = whole.chosen(ask.paths, ask.version)
                for each in ask.work:
                    storing.check_version(part, each)
                written = await self._writing.keep(whole, part, uncertain=ask.uncertain)
            summary = showing.kept(part, written)
            whole = await self._after(whole, has_written=bool(written))
        names = [change.name for change in part.changes]
        listing = self._listings.of(whole.only(names) if ask.paths else whole, ask.known)
        return wire.Kept(**dict(listing), summary=summary)

    async def undo(self, ask: wire.AskUndo) -> wire.Undone:
        async with self._decision():
            await self._store(ask.asked, [] if ask.dry_run else ask.work, is_undo=True)
            async with self._locked(ask.asked, looks=ask.asked.kind != "turn") as whole:
                part = whole.chosen(ask.paths, ask.version)
                steps = await writing.undo_steps(part)
                undoing = await self._writing.plan(part, steps, uncertain=ask.uncertain)
                if ask.dry_run:
                    return showing.planned(part, undoing)
                await self._writing.carry_out(part, undoing, ask.reason)
            await self._after(whole, has_written=True)
        return showing.undone(part, undoing)

    async def stage(self, ask: wire.AskStage) -> wire.Done:
        async with self._decision():
            async with self._locked(ask.asked, looks=True) as whole:
                part = selecting.chosen_to_stage(whole, ask)
                kept = part if ask.paths else replace(part, changes=[])
                if ask.as_printed:
                    kept.chosen([], self._listings.printed(kept))
                written = await self._writing.keep(whole, kept, uncertain=False)
            whole = await self._after(whole, has_written=bool(written))
            parts = [whole.only([change.name for change in part.changes])]
            if whole.scope.kind == "unreviewed" and worktrees.top_of(whole.root) == whole.root:
                scope = Scope(kind="uncommitted", folder=str(whole.root))
                parts.insert(0, selecting.of_turns(await self._find(scope, looks=True), ask.paths))
            return await selecting.stage_read(parts, self._marks, self._works)

    async def send(self, ask: wire.InScope) -> wire.Done:
        """Send the workspace's comments at once, to the sessions whose agents have stopped."""
        async with self._deciding:
            root = self._scopes.workspace(ask.asked).root
        return await self.comments.send(root)

    async def decide(self, decision: wire.DecideFile) -> wire.Undone:
        """Decide one file. Unlike `undo`, it raises if the file is left alone."""
        name = decision.name
        action = decision.action
        async with self._decision():
            await self._store(
                decision.asked, [decision], clears=action == "leave", is_undo=action == "undo"
            )
            if action == "leave":
                whole = await self._find(decision.asked)
                result = wire.Undone(summary=f"Left {name}")
            elif action == "read" or (action == "stage" and decision.hunks is not None):
                whole, result = await self._read(decision)
            else:
                whole, result = await self._decide_whole(decision)
            if action == "stage":
                done = await selecting.stage_hunks(whole, decision, self._marks, self._works)
                summary = "; ".join([done.summary, *done.left_out])
                result = result.model_copy(
                    update={"summary": summary, "is_whole": not done.left_out}
                )
        following = None if action == "leave" else await self._following(whole, name)
        update: dict[str, object] = {"next": following}
        if decision.known:
            update["listing"] = self._listings.of(whole, decision.known)
        if following and decision.shows_next:
            update["shown"] = await self._shown(await self._fresh(whole, following), following)
        return result.model_copy(update=update)

    async def _fresh(self, whole: Changeset, name: str) -> Changeset:
        """A file on disk may have changed since its scope was listed."""
        return (
            await self._find(whole.scope, name=name) if not await whole.is_current(name) else whole
        )

    async def _following(self, whole: Changeset, name: str) -> str | None:
        """Stay in a file while it has unread hunks, and then go on."""
        for change in (each for each in whole.changes if each.name == name and not each.review):
            if any((await self._marks.judged(whole, change)).progress.unread):
                return name
        return whole.following(name)

    async def _read(self, decision: wire.DecideFile) -> tuple[Changeset, wire.Undone]:
        whole = await self._find(decision.asked, name=decision.name)
        await self._marks.read(whole, storing.check_version(whole, decision), decision.hunks)
        whole = await self._after(whole, has_written=False)
        return whole, wire.Undone(summary=f"Read {decision.name}", is_whole=True)

    async def _decide_whole(self, decision: wire.DecideFile) -> tuple[Changeset, wire.Undone]:
        async with self._locked(decision.asked, name=decision.name) as whole:
            part = whole.one_file(decision.name)
            change = storing.check_version(part, decision)
            undoing: Undoing | None
            if decision.action == "undo":
                steps = await writing.undo_steps(part)
                undoing = await self._writing.write(
                    part, steps, decision.uncertain, decision.reason
                )
            elif change.review == "undone":
                raise TurnError(f"{change.name} is undone. To bring it back, undo that undo")
            else:
                undoing = await self._writing.keep(whole, part, uncertain=decision.uncertain)
        return await self._after(whole, has_written=bool(undoing)), showing.decided(
            decision, undoing
        )

    async def _store(
        self,
        scope: Scope,
        work: Iterable[wire.FileWork],
        *,
        clears: bool = False,
        is_undo: bool = False,
    ) -> None:
        for given in work:
            if clears or given.comments or given.removed or given.text is not None:
                whole = await self._find(scope, name=given.name)
                await storing.store(
                    whole, self._marks, self._works, given, clears=clears, is_undo=is_undo
                )

    async def _after(self, whole: Changeset, *, has_written: bool) -> Changeset:
        """Return a changeset as a decision left it. What it read is read in the turns too."""
        if whole.scope.kind != "unreviewed" and chains.unread(whole.workspace):
            await self._find(Scope(kind="unreviewed", folder=str(whole.root)))
        return await self._find(whole.scope, looks=has_written and whole.scope.is_of_git)

    @asynccontextmanager
    async def _decision(self) -> AsyncIterator[None]:
        async with self._deciding:
            try:
                yield
            finally:
                self.archive.changed()

    @asynccontextmanager
    async def _locked(
        self, scope: Scope, *, looks: bool = False, name: str | None = None
    ) -> AsyncIterator[Changeset]:
        """Yield a changeset whose turns cannot be recorded anew until the block ends."""
        while True:
            whole = await self._find(scope, looks=looks, name=name)
            async with whole.workspace.lock:
                if whole.has_latest_records:
                    yield whole
                    return
            looks = False

    def follow(self, preview: Preview) -> None:
        """Remember what the person accepts at the gate. It listens to the registry."""
        outcome = preview.outcome
        if isinstance(outcome, Accepted) and outcome.is_seen:
            self.archive.spawn(self._marks.accepted(preview, outcome))

    async def saved(self, path: Path, before: bytes | None, after: bytes) -> None:
        """The person saved a fix while a review was open. It shows there, and counts as read."""
        texts = await asyncio.to_thread(
            lambda: [decode(each)[0] for each in (before or b"", after)]
        )
        await self._marks.edited(path, *texts)
        await self._scopes.fix(path, after)
        self._changed()
