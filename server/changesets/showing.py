"""Puts turns and their files into the forms that reviewers show."""

import stat
from dataclasses import dataclass
from pathlib import Path

from protocol.errors import TurnError
from protocol.limits import MESSAGE_BYTES
from protocol.preview import OfTurn, ShownPreview
from protocol.turn import TurnFile, TurnSummary, UndoneFile
from server.review.files import decode
from server.review.preview import new_id
from server.review.text import Form, differences, to_lines
from server.turns.objects import Objects
from server.turns.records import Change, Entry, Turn
from server.turns.undo import Step

_REVIEWS = {
    "gate": "reviewed at the gate",
    "kept": "kept already",
    "partly undone": "partly undone already",
    "undone": "undone already",
}


def summary(root: Path, turn: Turn) -> TurnSummary:
    return TurnSummary(
        id=turn.id,
        agent=turn.agent,
        workspace=str(root),
        prompt=turn.prompt,
        began=turn.began,
        ended=turn.ended,
        ending=turn.ending,
        problem=turn.problem,
        undoes=turn.undoes,
        files=len(turn.changes),
        unreviewed=len(turn.unreviewed),
        added=sum(change.added or 0 for change in turn.changes),
        removed=sum(change.removed or 0 for change in turn.changes),
    )


def _remarks(change: Change) -> list[str]:
    before, after, found = change.before, change.after, []
    if change.old_name:
        found.append(f"renamed from {change.old_name}")
    if after and after.is_link:
        found.append("symlink" if not before or before.is_link else "now a symlink")
    elif before and before.is_link:
        found.append("was a symlink")
    elif before and after and before.mode != after.mode:
        found.append(f"mode {stat.S_IMODE(before.mode):o} to {stat.S_IMODE(after.mode):o}")
    return found + ["binary"] * (change.added is None)


def file(root: Path, change: Change) -> TurnFile:
    return TurnFile(
        path=str(root / change.name),
        name=change.name,
        old_name=change.old_name,
        status=change.status,
        added=change.added,
        removed=change.removed,
        remarks=_remarks(change),
        uncertain=change.uncertain,
        review=change.review,
    )


def undone(step: Step) -> UndoneFile:
    return UndoneFile(
        name=step.change.name,
        action=step.action,
        problem=step.problem,
        uncertain=step.change.uncertain,
    )


@dataclass(frozen=True)
class _Side:
    text: str = ""
    # None where the text only describes the file.
    encoding: str | None = "UTF-8"


async def _side(objects: Objects, entry: Entry | None) -> _Side:
    if not entry:
        return _Side()
    if (size := await objects.size([entry])) > MESSAGE_BYTES:
        return _Side(f"A file of {size:,} bytes, too large to show ({entry.blob[:8]})\n", None)
    text, encoding, _ = decode(await objects.get(entry))
    if entry.is_link:
        return _Side(f"A symlink to {text}\n", None)
    if "\0" in text:
        return _Side(f"A binary file of {size:,} bytes ({entry.blob[:8]})\n", None)
    return _Side(text, encoding)


@dataclass(frozen=True)
class Texts:
    """A change's two sides."""

    change: Change
    old: _Side
    new: _Side

    @classmethod
    async def of(cls, objects: Objects, change: Change) -> "Texts":
        return cls(change, await _side(objects, change.before), await _side(objects, change.now))

    @property
    def _form(self) -> Form:
        return Form.of(self.new.text if self.change.now else self.old.text)

    @property
    def _encoding(self) -> str | None:
        """That in which lines of both sides can be written back as they were."""
        sides = {side.encoding for side in (self.old, self.new) if not side.text.isascii()}
        if not (self.old.encoding and self.new.encoding):
            return None
        if {self.old.encoding, self.new.encoding} <= {"UTF-8", "Latin-1"} and len(sides) < 2:
            return sides.pop() if sides else "UTF-8"
        return None

    def is_old(self, lines: str) -> bool:
        return lines == to_lines(self.old.text, self._form)

    def restored(self, lines: str) -> bytes:
        """The file that has these lines."""
        if not (encoding := self._encoding):
            raise TurnError(f"{self.change.name} can only be kept or undone whole")
        try:
            return self._form.restore(lines).encode(encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise TurnError(f"{self.change.name} is {encoding}, which has no {character}") from None

    def shown(self, root: Path, turn: Turn) -> ShownPreview:
        change, form = self.change, self._form
        warnings = [f"uncertain: {change.uncertain}"] if change.uncertain else []
        warnings += _remarks(change)
        if change.before and change.now:
            warnings += differences(Form.of(self.old.text), form, "its version", "before", "after")
        if self.new.encoding not in (None, "UTF-8"):
            warnings.append(f"shown as {self.new.encoding}")
        if change.review:
            warnings.append(_REVIEWS[change.review])
        return ShownPreview(
            id=new_id(),
            path=str(root / change.name),
            display_path=change.name,
            status=change.status,
            agent=turn.agent,
            old=to_lines(self.old.text, form),
            new=to_lines(self.new.text, form),
            warnings=warnings,
            held=True,
            turn=OfTurn(
                id=turn.id,
                name=change.name,
                version=change.version,
                place=turn.changes.index(change) + 1,
                count=len(turn.changes),
                uncertain=change.uncertain,
            ),
        )
