"""Keeps and undoes a changeset's files, which are the only decisions that write to a workspace."""

import asyncio
import stat
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from protocol.errors import TurnError
from server.changesets.chains import MIXED
from server.changesets.changeset import Changeset
from server.changesets.marks import Marks
from server.changesets.repository import Content, read
from server.changesets.texts import Texts
from server.changesets.work import Works
from server.review import wording
from server.turns import model_notes
from server.turns.archive import Archive
from server.turns.records import Change, Entry
from server.turns.undo.files import Step
from server.turns.undo.undoing import Undoing

# Given a workspace's root, it returns the files there that have unsaved changes in an editor.
Unsaved = Callable[[Path], Awaitable[Collection[Path]]]


def _has_more_than_hunks(change: Change) -> bool:
    """A rename and a new mode are no hunks, so they stay when every hunk is dropped."""
    if not (change.before and change.now) or change.before.is_link != change.now.is_link:
        return False
    return bool(change.old_name) or change.before.mode != change.now.mode


async def _stored(part: Changeset, change: Change) -> Change:
    """Return a change whose two sides are in the workspace's history, where an undo needs them."""
    if not part.comparison:
        return change

    async def pinned(content: Content, mode: int) -> Entry:
        if content.data is None:
            raise TurnError(f"{change.name} is too large to be undone")
        return Entry(await part.workspace.pin(content.data), mode)

    old, new = (await part.contents([change]))[0]
    after = await pinned(new, new.mode) if new else None
    if not (old and change.before):
        return replace(change, before=None, after=after)
    # Git knows no permission but the executable bit, so the file keeps its others.
    is_alike = after and after.git_mode == change.before.git_mode
    mode = after.mode if after and is_alike else change.before.mode
    link = old.mode if stat.S_ISLNK(old.mode) else None
    return replace(change, before=await pinned(old, link or mode), after=after)


async def undo_steps(part: Changeset) -> list[Step]:
    """Return the steps that undo these files whole, and leave the person's own work."""
    steps = []
    for shown in part.changes:
        change = await _stored(part, part.unfixed.get(shown.name, shown))
        if change.uncertain == MIXED:
            problem = f"{MIXED}. Undo those turns one by one"
            steps.append(Step(replace(change, uncertain=None), problem=problem))
        else:
            steps.append(Step(change))
    return steps


async def _correcting_steps(part: Changeset, texts: Texts, lines: str) -> list[Step]:
    """Return what must be written for a file to have these lines."""
    change = await _stored(part, part.named(texts.change.name))
    if change.review == "undone":
        raise TurnError(f"{change.name} is undone. To bring it back, undo that undo")
    if lines != texts.old_lines:
        blob = await part.workspace.pin(texts.restored(lines))
    elif change.before and _has_more_than_hunks(change):
        blob = change.before.blob
    else:
        return [
            Step(each) if each.name != change.name else Step(change)
            for each in part.one_file(change.name).changes
        ]
    file = change.now or change.before
    assert file
    return [Step(change, Entry(blob, file.mode), wording.diff(texts.new.text, lines))]


class Writing:
    """Carries out decisions. Its caller holds the workspace's lock."""

    def __init__(self, archive: Archive, marks: Marks, works: Works, unsaved: Unsaved) -> None:
        self._archive = archive
        self._marks = marks
        self._works = works
        self._unsaved = unsaved
        # Each hears of every file that an undo has written or removed.
        self.on_write: list[Callable[[Path], None]] = []

    async def keep(self, whole: Changeset, part: Changeset, *, uncertain: bool) -> Undoing | None:
        """Write the stored corrections, then mark the files. Return the undo that it took."""
        corrected = await self._corrections(part)
        steps = {
            step.name: step
            for texts, lines in corrected
            for step in await _correcting_steps(part, texts, lines)
        }
        undoing = await self.write(part, [*steps.values()], uncertain, None) if steps else None
        for texts, lines in corrected:
            await self._marks.corrected(part.root, texts, lines)
        await self._marks.read_all(
            replace(part, changes=[c for c in part.changes if c.name not in steps])
        )
        await self._marks.mark(whole, {change.name for change in part.changes})
        return undoing

    async def _corrections(self, part: Changeset) -> list[tuple[Texts, str]]:
        found = []
        for change, work in self._works.on(part.root, part.changes):
            if not work.correction:
                continue
            texts = await self._marks.texts(part, change)
            if (lines := work.correction.on(texts.new_lines)) is None:
                words = self._works.set_aside(work)
                work.correction = None
                await self._works.save(work)
                raise TurnError(f"Nothing was kept: in {change.name}, {words}")
            found.append((texts, lines))
        return found

    async def write(
        self, part: Changeset, steps: list[Step], uncertain: bool, reason: str | None
    ) -> Undoing:
        """Carry out these steps, which settle their files' corrections, and no folder's step.

        If one is foreseen to fail, none is begun.
        """
        undoing = await self.plan(replace(part, folders=[]), steps, uncertain=uncertain)
        if not any(step.problem for step in steps):
            await self.carry_out(part, undoing, reason)
            for _, work in self._works.on(part.root, [s.change for s in steps if not s.problem]):
                work.correction = None
                await self._works.save(work)
        if left := next((step for step in steps if step.problem), None):
            raise TurnError(f"{left.name} was left alone: {left.problem}")
        return undoing

    async def plan(self, part: Changeset, steps: list[Step], *, uncertain: bool) -> Undoing:
        undoing = Undoing(part.workspace, part.turn, steps, part.folders, part.parts)
        await undoing.plan(await self._unsaved(part.root), uncertain=uncertain)
        return undoing

    async def carry_out(self, part: Changeset, undoing: Undoing, reason: str | None) -> None:
        for path in await undoing.carry_out(reason, list(self._archive.workspaces.values())):
            for listener in self.on_write:
                listener(path)
        done = [step for step in undoing.steps if isinstance(step, Step) and not step.problem]
        if part.comparison:
            await _tell_authors(part, [step for step in done if step.writes], reason)

    async def set_aside_outdated(self, part: Changeset, undoing: Undoing) -> list[str]:
        """Set aside each correction whose lines an undo has taken away, and say so in words."""
        done = [s.change for s in undoing.steps if isinstance(s, Step) and not s.problem]
        await self._works.follow_renames(part.root, done)
        said = []
        for _, work in self._works.on(part.root, done):
            if work.correction:
                content = await asyncio.to_thread(read, work.path)
                lines = Texts.of(Change(work.name, None, None), None, content).new_lines
                if work.correction.on(lines) in (None, lines):
                    said.append(f"in {work.name}, {self._works.set_aside(work)}")
                    work.correction = None
                    await self._works.save(work)
        return said


async def _tell_authors(part: Changeset, steps: Sequence[Step], reason: str | None) -> None:
    """Leave a note with the latest turn that changed each file, as a scope of git's has no turn."""
    history = part.workspace.history
    authors = {c.name: turn for turn in history.turns if not turn.undoes for c in turn.changes}
    for turn in {id(turn): turn for s in steps if (turn := authors.get(s.name))}.values():
        own = [step for step in steps if authors.get(step.name) is turn]
        turn.notes += model_notes.undone(part.root, own, reason)
        await history.save(turn)
