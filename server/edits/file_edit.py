"""One file of a proposal, in no agent's terms: before the review, and after it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from protocol.errors import CallError


class EditError(CallError):
    """The result of an edit cannot be computed. The message goes to the model."""


@dataclass(frozen=True)
class Computed:
    """What an edit makes of a file."""

    # The whole file as the agent would write it, line endings and BOM too. None deletes it.
    text: str | None = field(repr=False)
    # False where a match was loose, so that the agent's own result might differ from `text`.
    exact: bool = True
    # For an edit that is reviewed as one part of its file: that part's old text, and its name.
    # `text` is then the part's new text.
    part: tuple[str, str] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class FileEdit:
    """What one tool call does to one file, as a function of the file's present text."""

    # The destination, as the agent wrote it.
    name: str
    # Takes the present text, or None for a missing file. It may raise EditError.
    compute: Callable[[str | None], Computed]
    # For a move, the file whose text `compute` gets, and which is then removed.
    source: str | None = None
    # Whether the result depends on the present text, which must then be in one of `encodings`.
    reads: bool = True
    encodings: tuple[str, ...] = ("UTF-8",)
    # Takes the present text and a corrected one, where they mix line endings. It returns the
    # corrected text with endings on its changed lines that the tool can write.
    fit: Callable[[str, str], str] = lambda _, corrected: corrected


def write(name: str, text: str) -> FileEdit:
    """A call that writes this text, whatever the file holds."""
    return FileEdit(name, lambda _: Computed(text), reads=False)


@dataclass(frozen=True)
class Reviewed:
    """A file of a proposal that is to be written, with the text that the review has left."""

    edit: FileEdit
    # What `edit.compute` got, and what must be written. None is a missing file.
    before: str | None = field(repr=False)
    after: str | None = field(repr=False)
    # True where the agent's own input gives `after`. Otherwise it must be handed the text.
    as_proposed: bool
