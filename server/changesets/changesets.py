"""Lists, shows, keeps and undoes a changeset's files. The package's opening has the rules."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path

from protocol import turn as wire
from protocol.preview import ShownPreview
from server.changesets import chains, showing
from server.changesets.changeset import Changeset
from server.changesets.comments import Comments
from server.changesets.deciding import Deciding
from server.changesets.finding import Finder
from server.changesets.listings import Listings
from server.changesets.marks import Marks
from server.changesets.scopes import Scopes
from server.changesets.seen import Seen
from server.changesets.texts import RENAMED
from server.changesets.work import Works
from server.changesets.writing import Unsaved, Writing
from server.review.files import decode
from server.review.preview import Accepted, Preview
from server.system import paths
from server.turns.archive import Archive
from server.turns.recording.recorder import Recorder
from server.turns.store.workspace import Workspace

_OFF = "Recording is turned off by record_turns in config.toml"


class Changesets:
    """What every reviewer calls to read and decide changesets. A refusal is a TurnError."""

    def __init__(self, archive: Archive, recorder: Recorder, unsaved: Unsaved) -> None:
        self.archive = archive
        self._recorder = recorder
        folder = paths.state_folder() / "reviews"
        works = self._works = Works(folder)
        marks = self._marks = Marks(archive, Seen(folder / "seen"), works)
        self._finder = Finder(archive, recorder, marks, works)
        self._listings = Listings(works)
        writing = Writing(archive, marks, works, unsaved)
        self._deciding = Deciding(self._finder, marks, works, self._listings, writing)
        self.comments = Comments(archive, works, self._changed)
        self.on_write = writing.on_write
        # Each hears that a turn, a mark or the person's stored work has changed.
        self.on_change: list[Callable[[], None]] = []
        archive.on_change.append(self._changed)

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

    async def files(self, ask: wire.AskFiles) -> wire.ChangesetFiles:
        scope = ask.asked
        if scope.kind == "unreviewed" and not scope.began:
            scope = scope.model_copy(update={"began": time.time()})
        whole = await self._finder.find(scope, looks=ask.looks)
        part = whole if whole.turn.problem else whole.chosen(ask.paths)
        if ask.prints:
            self._listings.print(whole, part)
        return self._listings.of(part, ask.known)

    async def patch(self, ask: wire.AskPatch) -> wire.Patch:
        async with self._finder.locked(ask.asked) as whole:
            changes = whole.chosen(ask.paths).changes
            if whole.scope.kind != "turn":
                changes = [replace(change, after=change.now) for change in changes]
            source = whole.comparison or whole.workspace.objects
            patch = await source.patch(changes, binary=ask.binary)
        return wire.Patch(patch=patch.decode(errors="surrogateescape"))

    async def shown(self, file: wire.OneFile) -> ShownPreview:
        """Return a file's diff as it stands now, with what is unread and the person's work."""
        return await self._shown(await self._finder.find(file.asked, name=file.name), file.name)

    async def _shown(self, changeset: Changeset, name: str) -> ShownPreview:
        change = changeset.named(name)
        judged = await self._marks.judged(changeset, change)
        work = replace(self._works.of(changeset.root, change))
        if (following := changeset.following(name)) and following != name:
            self.archive.spawn(self._marks.read_ahead(changeset, changeset.named(following)))
        shown = await asyncio.to_thread(showing.preview, changeset, judged, work, self._works)
        if shown.turn and shown.turn.text is not None:
            work = self._works.of(changeset.root, change)
            work.note_reviewers_text(shown.id, shown.turn.text)
            await self._works.save(work)
        return shown

    async def keep(self, ask: wire.AskKeep) -> wire.Kept:
        async with self._finder.deciding():
            return await self._deciding.keep(ask)

    async def undo(self, ask: wire.AskUndo) -> wire.Undone:
        async with self._finder.deciding():
            return await self._deciding.undo(ask)

    async def stage(self, ask: wire.AskStage) -> wire.Done:
        async with self._finder.deciding():
            return await self._deciding.stage(ask)

    async def send(self, ask: wire.InScope) -> wire.Done:
        """Send the workspace's comments at once, to the sessions whose agents have stopped."""
        # A decision that is under way may be storing the last comment.
        async with self._finder.deciding():
            root = self._finder.scopes.workspace(ask.asked).root
        return await self.comments.send(root)

    async def decide(self, decision: wire.DecideFile) -> wire.Undone:
        """Decide one file. Unlike `undo`, it raises if the file is left alone."""
        async with self._finder.deciding():
            whole, result = await self._deciding.one_file(decision)
        following = None if decision.action == "leave" else await self._next(whole, decision.name)
        if following and decision.shows_next and not await whole.is_current(following):
            whole = await self._finder.find(whole.scope, looks=True)
            following = await self._next(whole, decision.name)
        update: dict[str, object] = {"next": following}
        if decision.known:
            update["listing"] = self._listings.of(whole, decision.known)
        if following and decision.shows_next:
            update["shown"] = await self._shown(whole, following)
        return result.model_copy(update=update)

    async def _next(self, whole: Changeset, name: str) -> str | None:
        for change in (each for each in whole.changes if each.name == name and not each.review):
            if any((await self._marks.judged(whole, change)).progress.unread):
                return name
        return whole.following(name)

    def follow(self, preview: Preview) -> None:
        """Remember what the person accepts at the gate. It listens to the registry."""
        outcome = preview.outcome
        if isinstance(outcome, Accepted) and outcome.is_seen:
            source = preview.source if preview.moves else None
            before = (source or preview.original).text
            facts = [preview.status, *[RENAMED] * bool(source)]
            self.archive.spawn(self._marks.edited(preview.path, before, outcome.text, facts))

    async def saved(self, path: Path, before: bytes | None, after: bytes) -> None:
        """The person saved a fix while a review was open. It shows there, and counts as read."""
        texts = [(await asyncio.to_thread(decode, each))[0] for each in (before or b"", after)]
        await self._marks.edited(path, *texts)
        await self._finder.scopes.fix(path, after)
        self._changed()
