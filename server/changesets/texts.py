"""Turns a changed file's bytes into lines to show, and edited lines back into bytes."""

from dataclasses import dataclass

from protocol.errors import TurnError
from protocol.limits import MESSAGE_BYTES
from server.review.files import decode
from server.review.text import Form, differences, to_lines
from server.turns.records import Change, Entry
from server.turns.store.objects import Objects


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
    text, encoding = decode(await objects.get(entry))
    if entry.is_link:
        return _Side(f"A symlink to {text}\n", None)
    if "\0" in text:
        return _Side(f"A binary file of {size:,} bytes ({entry.blob[:8]})\n", None)
    return _Side(text, encoding)


@dataclass(frozen=True)
class Texts:
    """A change's two sides as text, and the way from the person's lines back to its bytes."""

    change: Change
    old: _Side
    new: _Side

    @classmethod
    async def of(cls, objects: Objects, change: Change) -> "Texts":
        return cls(change, await _side(objects, change.before), await _side(objects, change.now))

    @property
    def form(self) -> Form:
        return Form.of(self.new.text if self.change.now else self.old.text)

    @property
    def _encoding(self) -> str | None:
        """The encoding in which lines of both sides can be written back as they were, if any."""
        sides = {side.encoding for side in (self.old, self.new) if not side.text.isascii()}
        if not (self.old.encoding and self.new.encoding):
            return None
        if {self.old.encoding, self.new.encoding} <= {"UTF-8", "Latin-1"} and len(sides) < 2:
            return sides.pop() if sides else "UTF-8"
        return None

    def is_old(self, lines: str) -> bool:
        return lines == to_lines(self.old.text)

    def restored(self, lines: str) -> bytes:
        """Return the bytes of a file that has these lines, in this file's own form."""
        if not (encoding := self._encoding):
            raise TurnError(f"{self.change.name} can only be kept or undone whole")
        try:
            return self.form.restore(lines, self.old.text).encode(encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise TurnError(f"{self.change.name} is {encoding}, which has no {character}") from None

    @property
    def warnings(self) -> list[str]:
        """What differs between the two sides, or is special about them, that lines do not show."""
        found = []
        if self.change.before and self.change.now:
            old = Form.of(self.old.text)
            found += differences(old, self.form, "its version", "before", "after")
        if self.new.encoding not in (None, "UTF-8"):
            found.append(f"shown as {self.new.encoding}")
        return found
