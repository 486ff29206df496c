"""Tells whether two edits come to the same, and whether one is on disk, keeping no text."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from protocol.errors import FileError
from protocol.preview import EndingKind
from server.edits import notebook
from server.gate.files import ProposedFile
from server.review.files import Original, read_original
from server.review.text import BOM


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Result:
    """A text that is to be written over a file, with the state that the file is in."""

    path: Path
    # The file's fingerprint.
    before: str | None
    # A digest of the text without its BOM and CRs. None deletes the file.
    lines: str | None
    # A digest of the very text. An `openDiff` has none, as the agent restores both afterwards.
    exact: str | None = field(default=None, compare=False)
    # For a move, the path and the fingerprint of the file that goes.
    source: tuple[Path, str | None] | None = None
    # For an edit of one part of a file, such as a notebook's cell, that part's name.
    part: str | None = None

    @classmethod
    def of_diff(cls, original: Original, text: str) -> Self:
        lines = _digest(text.removeprefix(BOM).replace("\r\n", "\n"))
        return cls(original.path, original.fingerprint, lines)

    @classmethod
    def of_file(cls, file: ProposedFile, text: str | None) -> Self:
        return cls(
            file.original.path,
            file.original.fingerprint,
            None if text is None else cls.of_diff(file.original, text).lines,
            None if text is None else _digest(text),
            (file.source.path, file.source.fingerprint) if file.source else None,
            file.computed.part and file.computed.part[1],
        )

    def matches(self, other: "Result") -> bool:
        """Line endings and the BOM count only where both sides know them."""
        return self == other and (self.exact == other.exact or not (self.exact and other.exact))

    def is_in(self, file: Original) -> bool:
        """Whether a file, as it was read, has this text."""
        if file.path != self.path or file.fingerprint is None or self.lines is None:
            return file.path == self.path and file.fingerprint is None and self.lines is None
        if self.part:
            # A deleted cell has the empty text, and leaves nothing to compare.
            sources = ["", *notebook.sources(file.text)]
            return file.fingerprint != self.before and self.exact in {*map(_digest, sources)}
        if self.exact and file.encoding in ("UTF-8", None):
            return file.fingerprint == self.exact
        return file.encoding is not None and self.lines == self.of_diff(file, file.text).lines

    def on_disk(self) -> EndingKind:
        """Read the file, and say whether it has this text, another, or still its old one."""
        try:
            file = read_original(str(self.path), None)
        except FileError:
            return "written_otherwise"
        has_moved = self.source is not None and not os.path.lexists(self.source[0])
        if self.is_in(file) and (has_moved or not self.source):
            return "written"
        is_as_before = file.fingerprint == self.before and not has_moved
        return "unconfirmed" if is_as_before else "written_otherwise"

    def has_landed(self) -> bool:
        """Whether the file has changed, and to this text."""
        return self.exact != self.before and self.on_disk() == "written"
