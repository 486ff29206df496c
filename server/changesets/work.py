"""Stores the person's work in a review: their comments, and the corrections not yet written.

Work belongs to a file, so every scope shows it. It remembers the text that it was done on, and is
carried from there to whichever text is shown.
"""

import asyncio
import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from protocol.preview import Comment
from protocol.turn import FileWork
from server.changesets import readings
from server.changesets.readings import Text, digests, split
from server.changesets.shelf import Shelf
from server.review.comments import carried_over
from server.system import paths
from server.turns.records import Change, ConversationId

# Each showing of a corrected file adds one, and only the latest are still on a screen.
_REVIEWERS_TEXTS = 8


@dataclass(frozen=True)
class Addressee:
    """The conversation that a comment is for, and its agent's process."""

    conversation: ConversationId
    pid: int | None


@dataclass(frozen=True)
class StoredComment:
    """A comment that waits for the model."""

    comment: Comment
    # The digests of the lines that it is numbered on. With none, only its quote places it.
    lines: Text
    # Without one, it is for whichever conversation is next prompted in the workspace.
    addressee: Addressee | None

    def on(self, lines: str) -> Comment:
        """Return the comment as it stands on this text."""
        before = readings.joined(self.lines or digests(lines))
        moved = carried_over([self.comment], before, readings.joined(digests(lines)))[0]
        text = split(lines)
        quote = tuple(moved.quote.split("\n"))
        starts = [at + 1 for at in range(len(text)) if text[at : at + len(quote)] == quote]
        # Lines that have moved elsewhere take the comment with them, unless they are repeated.
        line = starts[0] if len(starts) == 1 and not moved.old_line else moved.line
        end = line + len(quote) - 1 if line != moved.line else moved.end_line
        last = max(len(text), 1)
        return moved.model_copy(update={"line": min(line, last), "end_line": min(end, last)})


@dataclass(frozen=True)
class Correction:
    """A file's lines as they were shown, and as the person left them."""

    # None if that version could no longer be found.
    shown: str | None
    text: str

    def on(self, lines: str) -> str | None:
        """Return these lines with the correction made, or None if it does not fit them."""
        if self.shown is None:
            return None
        shown = split(self.shown)
        text = split(self.text)
        edits = [hunk.as_edit(text) for hunk in readings.differences(shown, text)]
        merged, unfit = readings.carried(shown, edits, split(lines))
        return None if unfit else readings.joined(merged)


@dataclass
class Work:
    """All the person's work on one file."""

    root: str
    name: str
    # The names that the file had before, under which older turns show it.
    former_names: list[str] = field(default_factory=list)
    comments: list[StoredComment] = field(default_factory=list)
    correction: Correction | None = None
    # By the id of a shown file, the corrected text that its reviewer has. Any other has none.
    reviewers_texts: dict[str, str] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return Path(self.root, self.name)

    def note_reviewers_text(self, shown_id: str, text: str | None) -> None:
        others = [each for each in self.reviewers_texts.items() if each[0] != shown_id]
        own = [] if text is None else [(shown_id, text)]
        self.reviewers_texts = dict([*others, *own][-_REVIEWERS_TEXTS:])


def _with_id(comment: Comment) -> Comment:
    """A comment with no id is named by its content, so that a repeated call adds it only once."""
    name = comment.id or hashlib.sha256(comment.model_dump_json().encode()).hexdigest()[:16]
    return comment.model_copy(update={"id": name})


def _present_name(work: Work, renames: list[list[str]]) -> str:
    """Follow renames, either way, from a file's name to the first name that exists."""
    names = [work.name]
    for name in names:
        if os.path.lexists(Path(work.root, name)):
            return name
        names += {each for pair in renames if name in pair for each in pair}.difference(names)
    return work.name


class Works:
    """The work on every file. All of it is in memory, and each change is stored durably."""

    def __init__(self, folder: Path) -> None:
        self._shelf = Shelf(folder / "work", Work, durable=True)
        self._set_aside = folder / "set-aside"
        self._works = {(work.root, work.name): work for work in self._shelf.all()}
        self._writing = asyncio.Lock()
        # The ids and texts of delivered comments, which a reviewer may still show and send again.
        self._delivered: set[tuple[str | None, str]] = set()

    def __iter__(self) -> Iterator[Work]:
        return iter(list(self._works.values()))

    def on(self, root: Path, changes: Iterable[Change]) -> list[tuple[Change, Work]]:
        """Return those of these files that have work, under any name that they have or had."""
        if not (works := [work for work in self if work.root == str(root)]):
            return []
        named = {name: work for work in works for name in work.former_names}
        named |= {work.name: work for work in works}
        found = ((c, named.get(c.name) or named.get(c.old_name or "")) for c in changes)
        return [(change, work) for change, work in found if work]

    def of(self, root: Path, change: Change) -> Work:
        return next((work for _, work in self.on(root, [change])), Work(str(root), change.name))

    async def save(self, work: Work) -> None:
        is_empty = not (work.comments or work.correction)
        if is_empty and not self._works.pop((work.root, work.name), None):
            return
        if not is_empty:
            self._works[work.root, work.name] = work
        await self._write(work.path, None if is_empty else replace(work))

    async def _write(self, path: Path, work: Work | None) -> None:
        async with self._writing:
            await asyncio.to_thread(self._shelf.put, path, work)

    def add_comments(
        self, work: Work, given: FileWork, lines: Text, addressees: list[Addressee | None]
    ) -> None:
        """Add comments that are numbered on these lines, and take the removed ones away."""
        comments = {each.comment.id: each for each in work.comments}
        for comment, addressee in zip(given.comments, addressees, strict=True):
            if (comment.id, comment.text) not in self._delivered:
                named = _with_id(comment)
                earlier = comments.get(named.id)
                addressed = earlier.addressee if earlier else addressee
                comments[named.id] = StoredComment(named, lines, addressed)
        work.comments = [each for name, each in comments.items() if name not in given.removed]

    def deliver(self, work: Work, comment: Comment) -> None:
        """Forget a comment that the model has had, unless it was reworded meanwhile."""
        self._delivered.add(sent := (comment.id, comment.text))
        work.comments = [c for c in work.comments if (c.comment.id, c.comment.text) != sent]

    async def follow_renames(self, root: Path, changes: Iterable[Change]) -> None:
        """Move the work on each file that is gone to where these renames, or their undo, put it."""
        works = [work for work in self if work.root == str(root)]
        renames = [change.names for change in changes if change.old_name] if works else []
        for work in works if renames else []:
            name = _present_name(work, renames)
            if (work.root, name) not in self._works and (work.root, work.name) in self._works:
                del self._works[work.root, work.name]
                old_path = work.path
                work.former_names = [*dict.fromkeys([*work.former_names, work.name])]
                work.name = name
                await self.save(work)
                await self._write(old_path, None)

    def set_aside(self, work: Work) -> str:
        """Copy a correction that no longer fits to a file of its own, and say so in words."""
        assert work.correction
        data = work.correction.text.encode()
        file = self._set_aside / f"{hashlib.sha256(data).hexdigest()[:8]}-{work.path.name}"
        if not file.exists():
            paths.write_private(file, data, durable=True)
        return f"your correction of another version does not fit. Its text is in {file}"
