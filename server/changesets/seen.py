"""Remembers what the person has read of each file, by content, whichever scope showed it."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from protocol.errors import TurnError
from server.changesets.readings import Progress, Reading, differences, digests
from server.changesets.shelf import Shelf, key_of
from server.changesets.texts import Texts, form_facts
from server.review.text import to_lines
from server.turns.records import Change

MOST_FILES = 5000
_MOST_BYTES = 64 << 20
# For one file. The oldest go first, and what they covered is then unread again.
_MOST_READINGS = 60
_MOST_LINES = 100_000
_MOST_FACTS = 100
# A step from or to a longer text is not remembered, since that takes several copies of the text.
_MOST_CHARACTERS = 8 << 20
_WRITES_BETWEEN_SHRINKS = 200


@dataclass(frozen=True)
class Record:
    """What has been read of one file, oldest first."""

    readings: tuple[Reading, ...] = ()
    # When each was read: a `Texts.facts`, or the version of a change that was read whole.
    facts: tuple[tuple[str, float], ...] = ()

    def since(self, moment: float) -> "Record":
        readings = tuple(each for each in self.readings if each.at >= moment)
        return Record(readings, tuple(each for each in self.facts if each[1] >= moment))

    def apart_from(self, unreviewed: Texts, began: float, whole: Texts) -> "Record":
        """Return what counts for a diff, `whole`, that includes turns which are unreviewed.

        What was read before they began counts only for the text that they started from. So an edit
        that the person read and then took back is unread when an agent makes it again.
        """
        earlier = [each for each in self.readings if each.at < began]
        start = Progress.of(digests(whole.old_lines), digests(unreviewed.old_lines), earlier)
        anew = {*unreviewed.facts, whole.change.version}
        facts = tuple((fact, at) for fact, at in self.facts if at >= began or fact not in anew)
        return Record((start.read_so_far(), *self.since(began).readings), facts)

    def knows(self, facts: Iterable[str]) -> bool:
        return {fact for fact, _ in self.facts}.issuperset(facts)

    def joined(self, later: "Record") -> "Record":
        readings = list(self.readings)
        for reading in later.readings:
            # Reading on, hunk by hunk, outdates the earlier reading of the same diff.
            edits = set(reading.edits)
            readings = [r for r in readings if r.text != reading.text or {*r.edits} - edits]
            readings.append(reading)
        del readings[:-_MOST_READINGS]
        while len(readings) > 1 and sum(map(_lines, readings)) > _MOST_LINES:
            del readings[0]
        facts = sorted(dict(self.facts + later.facts).items(), key=lambda each: each[1])
        return Record(tuple(readings), tuple(facts[-_MOST_FACTS:]))


def _lines(reading: Reading) -> int:
    return len(reading.text) + sum(len(edit.lines) for edit in reading.edits)


def _is_too_large(text: str) -> bool:
    return len(text) > _MOST_CHARACTERS or max(map(text.count, "\r\n")) > _MOST_LINES


def step(before: str, after: str, facts: Iterable[str] = ()) -> Record:
    """Return a record that all which leads from one text to another was read just now.

    It is empty for a text that is too large, which is then unread in any review.
    """
    if _is_too_large(before) or _is_too_large(after):
        return Record()
    now = time.time()
    old = digests(to_lines(before))
    new = digests(to_lines(after))
    known = tuple((fact, now) for fact in (*facts, *form_facts(before, after)))
    return Record((Reading.of(old, new, differences(old, new), now),), known)


@dataclass(frozen=True)
class Judged:
    """One file's diff, with how far it has been read."""

    texts: Texts
    progress: Progress
    is_read: bool

    @classmethod
    def of(cls, texts: Texts, record: Record) -> "Judged":
        is_whole = bool(texts.change.review) or record.knows([texts.change.version])
        readings = () if is_whole else record.readings
        progress = Progress.of(digests(texts.old_lines), digests(texts.new_lines), readings)
        if is_whole:
            progress = replace(progress, unread=[[] for _ in progress.hunks])
        is_read = is_whole or (not any(progress.unread) and record.knows(texts.facts))
        return cls(texts, progress, is_read)

    @property
    def read_hunks(self) -> list[int]:
        return [index for index, spans in enumerate(self.progress.unread) if not spans]

    def after_reading(self, hunks: Sequence[int] | None) -> Record:
        """Return what is to be remembered once these hunks, or all, have been read."""
        now = time.time()
        count = len(self.progress.hunks)
        if hunks and not 0 <= min(hunks) <= max(hunks) < count:
            raise TurnError(f"{self.texts.change.name} has only the hunks 0 to {count - 1}")
        read = {*self.read_hunks, *(range(count) if hunks is None else hunks)}
        facts = [*self.texts.facts, self.texts.change.version] if len(read) == count else []
        return Record(tuple(self.progress.readings(read, now)), tuple((f, now) for f in facts))


class Seen:
    """The stored records of what was read. Methods that block say so."""

    def __init__(self, folder: Path) -> None:
        self._shelf = Shelf(folder, Record, durable=False)
        self._writing = asyncio.Lock()
        self._writes = 0
        # By the name of its file on the shelf, a number that changes whenever a record does.
        self._stamps = {file.name: -1 for file in folder.glob("*.json")}

    def stamp(self, root: Path, change: Change) -> tuple[int, ...]:
        """Return a value that changes with what was read of a file. It is empty if nothing was."""
        keys = [key_of(f"{root}/{name}") for name in change.names]
        return tuple([self._stamps[key] for key in keys if key in self._stamps])

    def of(self, root: Path, change: Change) -> Record:
        """Return what was read of a file, under its old name too. This blocks."""
        record = self._shelf.get(root / change.name) or Record()
        earlier = change.old_name and self._shelf.get(root / change.old_name)
        return earlier.joined(record) if earlier else record

    async def settled(self) -> None:
        """Wait until all that was added so far can be found."""
        async with self._writing:
            return

    async def add(self, records: Iterable[tuple[Path, Record]]) -> None:
        """Remember more. The records are made in a thread, so they may be costly to make."""
        async with self._writing:
            await asyncio.to_thread(self._add, records)

    def _add(self, records: Iterable[tuple[Path, Record]]) -> None:
        for path, record in records:
            self._shelf.put(path, (self._shelf.get(path) or Record()).joined(record))
            if not self._writes % _WRITES_BETWEEN_SHRINKS:
                self._shelf.shrink(MOST_FILES, _MOST_BYTES)
            self._writes += 1
            self._stamps[key_of(str(path))] = self._writes
