"""Brings together what was read, which is kept by content, and the marks on changesets' files."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from protocol.errors import TurnError
from server.changesets.changeset import Changeset
from server.changesets.recent import Recent
from server.changesets.seen import MOST_FILES, Judged, Record, Seen, step
from server.changesets.texts import Texts
from server.changesets.work import Works
from server.turns.archive import Archive
from server.turns.records import Change, Turn

# The texts of this many files stay in memory: those on show, and those that are to come next.
_TEXTS = 12


def _mark(changeset: Changeset, names: Collection[str]) -> list[Turn]:
    """Mark files as kept, and the changes that they are made of. Return the turns of those."""
    marked = [change for change in changeset.changes if change.name in names]
    # Half of a rename may be listed apart, and must be read too.
    others = (c for c in changeset.changes if marked and c.name not in names and not c.review)
    needed = {id(part) for c in others for _, part in changeset.parts.get(c.name, [])}
    turns = {}
    for turn, part in (each for c in marked for each in changeset.parts.get(c.name, [])):
        if not part.review and id(part) not in needed:
            part.review = "kept"
            turns[turn.id] = turn
    for change in marked:
        change.review = change.review or "kept"
    return list(turns.values())


async def _save(changeset: Changeset, turns: list[Turn]) -> None:
    history = changeset.workspace.history
    for turn in turns:
        # A turn that was recorded anew meanwhile gets its marks from what was read.
        if history.get(turn.id) is turn:
            await history.save(turn)


class Marks:
    """Says which files and hunks have been read, and marks more."""

    def __init__(self, archive: Archive, seen: Seen, works: Works) -> None:
        self._archive = archive
        self.seen = seen
        self._works = works
        # By a file's name and version.
        self._texts = Recent[tuple[str, str], Texts](_TEXTS)
        self._is_read = Recent[object, bool](20_000)

    def shown_as(self, name: str, version: str | None) -> Texts | None:
        """Return the texts of a version that was shown lately."""
        return self._texts.get((name, version or ""))

    async def texts(self, changeset: Changeset, change: Change) -> Texts:
        change = replace(change)
        if not (texts := self.shown_as(change.name, change.version)):
            texts = (await anext(changeset.texts([change])))[0]
        self._texts[change.name, change.version] = texts
        return texts if texts.change == change else replace(texts, change=change)

    async def _judge(self, changeset: Changeset, texts: Texts) -> Judged:
        record = await asyncio.to_thread(self.seen.of, changeset.root, texts.change)
        began = changeset.since(texts.change)
        chain = changeset.unreviewed.get(texts.change.name)
        if chain and record != record.since(began):
            recorded = replace(changeset, comparison=None)
            unreviewed = (await anext(recorded.texts([chain.outline()])))[0]
            record = await asyncio.to_thread(record.apart_from, unreviewed, began, texts)
        else:
            record = record.since(began)
        return await asyncio.to_thread(Judged.of, texts, record)

    async def judged(self, changeset: Changeset, change: Change) -> Judged:
        return await self._judge(changeset, await self.texts(changeset, change))

    async def judged_all(
        self, changeset: Changeset, changes: Sequence[Change]
    ) -> AsyncIterator[list[Judged]]:
        if len(changes) == 1:
            yield [await self.judged(changeset, changes[0])]
            return
        async for some in changeset.texts(changes):
            yield [await self._judge(changeset, each) for each in some]

    async def read_ahead(self, changeset: Changeset, change: Change) -> None:
        """Load a file that is likely to be asked for next. If that fails, asking reports it."""
        with contextlib.suppress(TurnError):
            await self.texts(changeset, change)

    async def update(self, changeset: Changeset) -> bool:
        """Mark the files that have been read in full. Return whether any turn's file was marked.

        A file with a correction stays unreviewed until that is written, so that it stays in sight.
        """
        await self.seen.settled()
        root = changeset.root
        keys = {
            change.name: (root, change.name, change.version, changeset.since(change), stamp)
            for change in changeset.changes
            if (changeset.comparison or not change.review)
            and (stamp := self.seen.stamp(root, change))
        }
        due = [c for c in changeset.changes if c.name in keys and keys[c.name] not in self._is_read]
        for name, is_read in (await self._judge_all(changeset, due)).items():
            self._is_read[keys[name]] = is_read
        corrected = {
            c.name for c, work in self._works.on(root, changeset.changes) if work.correction
        }
        read = {name for name, key in keys.items() if self._is_read.get(key)} - corrected
        if changeset.comparison:
            for change in changeset.changes:
                change.review = "kept" if change.name in read else None
            return False
        if turns := _mark(changeset, read):
            # Nobody need wait for this, since the marks follow from what was read.
            self._archive.spawn(_save(changeset, turns))
        return bool(turns)

    async def _judge_all(self, changeset: Changeset, due: list[Change]) -> dict[str, bool]:
        def read_whole() -> dict[str, bool]:
            records = ((c, self.seen.of(changeset.root, c).since(changeset.since(c))) for c in due)
            return {c.name: True for c, record in records if record.knows([c.version])}

        found = await asyncio.to_thread(read_whole) if due else {}
        rest = [replace(change, review=None) for change in due if change.name not in found]
        async for some in self.judged_all(changeset, rest):
            found |= {each.texts.change.name: each.is_read for each in some}
        return found

    async def mark(self, changeset: Changeset, names: Collection[str]) -> None:
        """Mark these files as kept, and store that in their turns."""
        await _save(changeset, _mark(changeset, names))

    async def read(self, changeset: Changeset, change: Change, hunks: Sequence[int] | None) -> None:
        """Remember that these hunks of a file, or all of it, have been read."""
        judged = await self.judged(changeset, change)
        await self.seen.add(self._after_reading(changeset, each, hunks) for each in [judged])

    async def read_all(self, part: Changeset) -> None:
        """Remember that all these files have been read."""
        due = [change for change in part.changes if not change.review or len(part.changes) == 1]
        async for some in self.judged_all(part, due[:MOST_FILES]):
            await self.seen.add(self._after_reading(part, each, None) for each in some)

    def _after_reading(
        self, changeset: Changeset, judged: Judged, hunks: Sequence[int] | None
    ) -> tuple[Path, Record]:
        change = judged.texts.change
        record = judged.after_reading(hunks)
        if change.old_name:
            record = self.seen.of(changeset.root, change).joined(record)
        return changeset.root / change.name, record

    async def corrected(self, root: Path, texts: Texts, lines: str) -> None:
        """Remember a file that was kept with these lines. What was dropped is not accepted."""
        olds = (texts.old_lines, texts.new_lines)
        await self.seen.add((root / texts.change.name, step(o, lines, texts.facts)) for o in olds)

    async def edited(self, path: Path, before: str, after: str, facts: Sequence[str] = ()) -> None:
        """Remember an edit that the person made or accepted, which they need not read."""
        await self.seen.add((path, step(before, text, facts)) for text in [after])
