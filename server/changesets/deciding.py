"""Carries out the person's decisions. Each first stores the work that comes with it."""

from collections.abc import Iterable
from dataclasses import replace

from protocol import turn as wire
from protocol.errors import TurnError
from protocol.scope import Scope
from server.changesets import selecting, showing, storing, taken_back
from server.changesets.changeset import Changeset
from server.changesets.finding import Finder
from server.changesets.listings import Listings
from server.changesets.marks import Marks
from server.changesets.work import Works
from server.changesets.writing import Writing, undo_steps
from server.turns.store import worktrees
from server.turns.undo.undoing import Undoing


class Deciding:
    """Reads, keeps, undoes and stages files. Its caller is inside `Finder.deciding`."""

    def __init__(
        self, finder: Finder, marks: Marks, works: Works, listings: Listings, writing: Writing
    ) -> None:
        self._finder = finder
        self._marks = marks
        self._works = works
        self._listings = listings
        self._writing = writing

    async def _store(self, scope: Scope, work: Iterable[wire.FileWork], action: str) -> None:
        for given in work:
            if action == "leave" or given.comments or given.removed or given.text is not None:
                whole = await self._finder.find(scope, name=given.name)
                await storing.store(whole, self._marks, self._works, given, action)

    async def keep(self, ask: wire.AskKeep) -> wire.Kept:
        await self._store(ask.asked, ask.work, "keep")
        async with self._finder.locked(ask.asked, looks=ask.asked.is_of_git) as whole:
            part = whole.chosen(ask.paths, ask.version)
            for each in ask.work:
                storing.check_version(part, each)
            written = await self._writing.keep(whole, part, uncertain=ask.uncertain)
        whole = await self._finder.after(whole, has_written=bool(written))
        kept = whole.only([change.name for change in part.changes]) if ask.paths else whole
        listing = self._listings.of(kept, ask.known)
        return wire.Kept(**dict(listing), summary=showing.kept(part, written))

    async def undo(self, ask: wire.AskUndo) -> wire.Undone:
        await self._store(ask.asked, [] if ask.dry_run else ask.work, "undo")
        async with self._finder.locked(ask.asked, looks=True) as whole:
            part = whole.chosen(ask.paths, ask.version)
            undoing = await self._writing.plan(
                part, await undo_steps(part), uncertain=ask.uncertain
            )
            if ask.dry_run:
                return showing.planned(part, undoing)
            await self._writing.carry_out(part, undoing, ask.reason)
            set_aside = await self._writing.set_aside_outdated(part, undoing)
        await self._finder.after(whole, has_written=True)
        return showing.undone(part, undoing, set_aside)

    async def stage(self, ask: wire.AskStage) -> wire.Done:
        async with self._finder.locked(ask.asked, looks=True) as whole:
            part = selecting.chosen_to_stage(whole, ask)
            named = part if ask.paths else replace(part, changes=[])
            if ask.as_printed:
                named.chosen([], self._listings.printed(named))
            written = await self._writing.keep(whole, named, uncertain=False)
        whole = await self._finder.after(whole, has_written=bool(written))
        parts = [whole.only([change.name for change in part.changes])]
        restored = []
        of_turns = selecting.of_turns(whole, ask.paths)
        if whole.scope.kind == "uncommitted":
            restored = await taken_back.only_in_index(whole, of_turns)
        elif whole.scope.kind == "unreviewed" and worktrees.top_of(whole.root) == whole.root:
            # What was read earlier, or at the gate, is no longer in this scope.
            scope = Scope(kind="uncommitted", folder=str(whole.root))
            uncommitted = await self._finder.find(scope, looks=True)
            parts.insert(0, uncommitted.only(of_turns))
            restored = await taken_back.only_in_index(uncommitted, of_turns)
        done = await selecting.stage_read(parts, restored, self._marks, self._works)
        await self._finder.with_staged(whole, looks=True)
        return done

    async def one_file(self, decision: wire.DecideFile) -> tuple[Changeset, wire.Undone]:
        """Return the changeset as the decision left it, and what was done."""
        action = decision.action
        await self._store(decision.asked, [decision], action)
        if action == "leave":
            whole = await self._finder.find(decision.asked)
            return whole, wire.Undone(summary=f"Left {decision.name}")
        is_of_hunks = action == "read" or (action == "stage" and decision.hunks is not None)
        whole, result = await (self._read if is_of_hunks else self._keep_or_undo)(decision)
        if action != "stage":
            return whole, result
        done = await selecting.stage_hunks(whole, decision, self._marks, self._works)
        whole = await self._finder.with_staged(whole, looks=True)
        summary = "; ".join([done.summary, *done.left_out])
        return whole, result.model_copy(update={"summary": summary, "is_whole": not done.left_out})

    async def _read(self, decision: wire.DecideFile) -> tuple[Changeset, wire.Undone]:
        whole = await self._finder.find(decision.asked, name=decision.name)
        await self._marks.read(whole, storing.check_version(whole, decision), decision.hunks)
        result = wire.Undone(summary=f"Read {decision.name}", is_whole=True)
        return await self._finder.after(whole), result

    async def _keep_or_undo(self, decision: wire.DecideFile) -> tuple[Changeset, wire.Undone]:
        undoing: Undoing | None
        async with self._finder.locked(decision.asked, name=decision.name) as whole:
            part = whole.one_file(decision.name)
            change = storing.check_version(part, decision)
            if decision.action == "undo":
                steps = await undo_steps(part)
                undoing = await self._writing.write(
                    part, steps, decision.uncertain, decision.reason
                )
            elif change.review == "undone":
                raise TurnError(f"{change.name} is undone. To bring it back, undo that undo")
            else:
                undoing = await self._writing.keep(whole, part, uncertain=decision.uncertain)
        result = showing.decided(decision, undoing)
        return await self._finder.after(whole, has_written=bool(undoing)), result
