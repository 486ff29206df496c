"""Tells whether two edits come to the same, without keeping their texts."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from server.gate.files import ProposedFile
from server.review.files import Original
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
