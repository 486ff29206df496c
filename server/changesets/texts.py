"""Turns a changed file's bytes into lines to show, and edited lines back into bytes."""

import stat
from dataclasses import dataclass
from functools import cached_property

from protocol.errors import TurnError
from server.changesets.repository import Content
from server.review.files import decode
from server.review.text import Form, changed_endings, differences, to_lines
from server.turns.records import Change

RENAMED = "renamed"
_PLAIN_MODE = "100644"
_PLAIN_FORM = ("no BOM", "LF line endings", "a final newline")


def _traits(form: Form) -> list[str]:
    traits = ["a BOM" if form.bom else "no BOM"]
    if form.endings:
        traits.append(f"{form.endings} line endings")
    if form.final_newline is not None:
        traits.append("a final newline" if form.final_newline else "no final newline")
    return traits


def form_facts(before: str, after: str) -> list[str]:
    """Name what is new in a text's form. A created file is compared with the empty text.

    Each fact names only the result, so the facts of two steps cover those of both joined.
    """
    old = Form.of(before)
    new = Form.of(after)
    facts = [trait for trait in _traits(new) if trait not in _traits(old)]
    if count := changed_endings(old.mixed_text, new.mixed_text):
        facts.append(f"other endings on {count} lines")
    return facts


@dataclass(frozen=True)
class _Side:
    text: str = ""
    # None where the text only describes the file.
    encoding: str | None = "UTF-8"


def _side(content: Content | None) -> _Side:
    if not content:
        return _Side()
    size = f"{content.size:,} bytes"
    if content.data is None:
        return _Side(f"A file of {size}, too large to show ({content.blob[:8]})\n", None)
    text, encoding = decode(content.data)
    if stat.S_ISLNK(content.mode):
        return _Side(f"A symlink to {text}\n", None)
    if "\0" in text:
        return _Side(f"A binary file of {size} ({content.blob[:8]})\n", None)
    return _Side(text, encoding)


@dataclass(frozen=True)
class Texts:
    """A change's two sides as text, and the way from the person's lines back to its bytes."""

    change: Change
    old: _Side
    new: _Side

    @classmethod
    def of(cls, change: Change, old: Content | None, new: Content | None) -> "Texts":
        return cls(change, _side(old), _side(new))

    @cached_property
    def old_lines(self) -> str:
        return to_lines(self.old.text)

    @cached_property
    def new_lines(self) -> str:
        return to_lines(self.new.text)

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

    def check_editable(self) -> str:
        """Return the encoding in which lines are written, or raise TurnError if there is none."""
        if not (encoding := self._encoding):
            raise TurnError(f"{self.change.name} can only be kept or undone whole")
        return encoding

    def restored(self, lines: str) -> bytes:
        """Return the bytes of a file that has these lines, in this file's own form."""
        encoding = self.check_editable()
        try:
            return self.form.restore(lines, self.old.text).encode(encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise TurnError(f"{self.change.name} is {encoding}, which has no {character}") from None

    @property
    def facts(self) -> list[str]:
        """What else must have been shown, besides its hunks, for the file to count as read.

        They are stored, and are worded so that each scope gives the same.
        """
        before = self.change.before
        now = self.change.now
        found = [RENAMED] * bool(self.change.old_name)
        if not (before and now) and self.old_lines == self.new_lines:
            found.append(self.change.status)
        if not now:
            return found
        if now.git_mode != (before.git_mode if before else _PLAIN_MODE):
            found.append(f"mode {now.git_mode}")
        elif before and before.mode != now.mode:
            found.append(f"mode {now.mode}")
        if self.old.encoding != self.new.encoding:
            found.append(f"encoding {self.new.encoding}")
        return found + form_facts(self.old.text, self.new.text)

    @property
    def warnings(self) -> list[str]:
        """What differs between the two sides, or is special about them, that lines do not show."""
        found = []
        if self.change.before and self.change.now:
            old = Form.of(self.old.text)
            found += differences(old, self.form, "its version", "before", "after")
        elif now := self.change.now:
            found += [f"it has {each}" for each in _traits(self.form) if each not in _PLAIN_FORM]
            found += ["it is executable"] * (now.git_mode == "100755")
        if self.new.encoding not in (None, "UTF-8"):
            found.append(f"shown as {self.new.encoding}")
        return found
