"""A preview, the agent that waits for it, and the outcomes that take it off the queue."""

import secrets
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from protocol import preview as wire
from protocol.editor import Ending
from protocol.preview import ShownPreview, Status
from server.review.explanation import Explanation
from server.review.files import Original
from server.review.owner import Owner
from server.review.text import Form, differences, to_lines


@dataclass(frozen=True)
class Comment:
    """What the person said about some lines of a proposal."""

    path: Path
    line: int
    end_line: int
    text: str = field(repr=False)
    quote: str = field(repr=False)
    # For a comment on a removed line, its number in the text before the edit.
    old_line: int | None = None

    @classmethod
    def of(cls, path: Path, sent: wire.Comment) -> "Comment":
        return cls(path, sent.line, sent.end_line, sent.text, sent.quote, sent.old_line)


@dataclass(frozen=True)
class Accepted:
    """The person accepted a preview. `text` is all that the agent must write, as corrected."""

    ending: ClassVar[Ending] = "accepted"
    text: str = field(repr=False)
    # Where the person decided, in words for them, such as "Neovim".
    reviewer: str
    comments: tuple[Comment, ...] = ()
    # The person chose to overwrite a change that was made on disk meanwhile.
    forced: bool = False
    # False if it was accepted with others and never shown, so that it has yet to be reviewed.
    is_seen: bool = True


@dataclass(frozen=True)
class Rejected:
    """The person rejected a preview, perhaps with words for the model."""

    ending: ClassVar[Ending] = "rejected"
    reason: str | None = None
    comments: tuple[Comment, ...] = ()
    # A hook is giving the agent the reason, and must be heard before the rejection itself.
    told_by_hook: bool = False

    @property
    def has_words(self) -> bool:
        return bool(self.reason or self.comments)


@dataclass(frozen=True)
class Withdrawn:
    """The agent waits no longer: it was answered at its own prompt, interrupted or ended."""

    ending: ClassVar[Ending] = "withdrawn"


@dataclass(frozen=True)
class Aborted:
    """No decision could be had: the daemon is stopping, or the editor failed."""

    ending: ClassVar[Ending] = "aborted"
    cause: str


Outcome = Accepted | Rejected | Withdrawn | Aborted


def new_id() -> str:
    """A random id, so that one which is mistyped or from another daemon matches nothing."""
    return secrets.token_hex(4)


@dataclass(eq=False)
class Caller:
    """An agent's process, as one hook or one IDE connection shows it.

    Reviewers use its fields to find the person. Two callers are never equal, so each has tab names
    of its own.
    """

    name: str = "agent"
    pid: int | None = None
    folder: Path | None = None
    # The address of the Neovim that it was started from.
    editor: str | None = None
    # The pid of the first program on its terminal, by which a session knows its own agents.
    leader: int | None = None
    # The variables by which its git finds the user's configuration, and so the ignore rules.
    git_environment: dict[str, str] = field(default_factory=dict)
    # What tells it from others of its name (`gate/owners.py`). Only a hook's caller has one.
    owner_name: str | None = None


def _any_text(_: Accepted) -> None:
    """The check for an agent that can write whatever is accepted."""


@dataclass(eq=False)
class Preview:
    """One file of a proposal, as it is and as proposed, waiting for the person's decision."""

    caller: Caller
    tab_name: str
    original: Original
    proposed: str = field(repr=False)
    # The registry calls this exactly once.
    answer: Callable[[Outcome], None]
    # The file that the text comes from, if that is not `path`.
    source: Original | None = None
    # Whether the proposal removes `path`, and whether it removes the source.
    deletes: bool = False
    moves: bool = False
    # A hook opened it, so there may be no prompt beside it to answer at.
    by_hook: bool = False
    # Its texts are one part of the file, such as a notebook's cell.
    is_part: bool = False
    # The previews of one edit to several files have the same value here.
    patch: str | None = None
    # Raises CallError if the agent could not write this accept. It may read files.
    check: Callable[[Accepted], None] = _any_text
    # The file changed on disk, and `proposed` has been merged with that change.
    is_rebased: bool = False
    owner: Owner = field(default=Owner("agent"))
    explanation: Explanation = field(default_factory=Explanation)
    id: str = field(default_factory=new_id)
    outcome: Outcome | None = None
    # The memory that its texts take.
    size: int = field(init=False)

    def __post_init__(self) -> None:
        texts = [self.proposed, *(original.text for original in self.originals)]
        self.size = sum(map(sys.getsizeof, texts))

    def rebase(self, original: Original, proposed: str, source: Original | None = None) -> None:
        """Put the proposal over the file as it is now. `proposed` has both changes."""
        self.original = original
        self.proposed = proposed
        self.source = source
        self.is_rebased = True

    @property
    def is_over_newer_file(self) -> bool:
        """Whether it was accepted over a file that is not the one that the agent had read."""
        return isinstance(self.outcome, Accepted) and (self.is_rebased or self.outcome.forced)

    def free_texts(self) -> None:
        """Drop what is large from a preview that has ended. Its id and its names remain."""
        self.proposed = ""
        self.check = _any_text
        self.original = replace(self.original, text="")
        self.source = self.source and replace(self.source, text="")
        if isinstance(self.outcome, Accepted):
            self.outcome = replace(self.outcome, text="")

    @property
    def path(self) -> Path:
        return self.original.path

    @property
    def originals(self) -> list[Original]:
        return [self.original, self.source] if self.source else [self.original]

    @property
    def status(self) -> Status:
        if self.deletes:
            return "deleted"
        return "created" if self.original.fingerprint is None else "modified"

    @property
    def display_path(self) -> str:
        return self._label(self.path)

    @property
    def _form(self) -> Form:
        """The proposal's form. A deletion has none, so lines that are kept take the file's."""
        return Form.of(self.original.text if self.deletes else self.proposed)

    def final_text(self, corrected_lines: str | None) -> str:
        """The text to accept, given the lines from a reviewer, or None if it changed none."""
        if corrected_lines is None:
            return self.proposed
        return self._form.restore(corrected_lines, (self.source or self.original).text)

    def shown(self) -> ShownPreview:
        """What a reviewer is sent: both texts as plain lines, and words for all else."""
        overwrites = self.status == "modified"
        # What a move overwrites would be lost, so that is what its diff shows.
        old = self.original if self.moves and overwrites else self.source or self.original
        form = self._form
        warnings = [old.note] if old.note else []
        if old.encoding:
            before = Form.of(old.text)
            if old.encoding != "UTF-8":
                # There a BOM belongs to the encoding, which is the agent's to keep.
                before = replace(before, bom=form.bom)
            warnings += differences(before, form)
        if self.source:
            source = (
                f"{'moved from' if self.moves else 'compared with'} {self._label(self.source.path)}"
            )
            warnings.append(source + ", and overwrites this file" * overwrites)
        return ShownPreview(
            id=self.id,
            path=str(self.path),
            display_path=self.display_path,
            status=self.status,
            agent=self.caller.name,
            owner=str(self.owner),
            short_owner=self.owner.name,
            old=to_lines(old.text),
            new=to_lines(self.proposed),
            warnings=warnings,
            explanation=self.explanation.passages,
            held=self.by_hook,
            moves=self.moves and not overwrites,
            patch=self.patch,
            is_part=self.is_part,
        )

    def _label(self, path: Path) -> str:
        folder = self.caller.folder
        return str(path.relative_to(folder) if folder and path.is_relative_to(folder) else path)
