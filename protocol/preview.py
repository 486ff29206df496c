"""A preview as any reviewer gets it, and the decisions that come back."""

from typing import Literal

from pydantic import Field

from protocol.base import Model, ShortText, Text
from protocol.scope import Hunk, Scope

Status = Literal["modified", "created", "deleted"]
EndingKind = Literal[
    # The person accepted it, and another ending will follow.
    "accepted",
    # It is accepted, but the other files of the same edit are not decided yet.
    "waiting",
    # The file on disk is the accepted text.
    "written",
    # The agent's tool has ended, and left some other text.
    "written_otherwise",
    # The agent has the accept, but the file is as it was.
    "unconfirmed",
    # The agent was told not to write it, although the person did not reject it.
    "denied",
    "rejected",
    "withdrawn",
    # The daemon stopped first.
    "lost",
]


class Comment(Model):
    """The person's remark on some lines. They count from 1, in the proposal as corrected."""

    line: int
    end_line: int
    text: Text
    # The lines as they read when the comment was made.
    quote: Text
    # For a comment on a removed line, its number in the old text. `line` is then where it was.
    old_line: int | None = None
    # In a changeset: any name that its reviewer gives it. A comment with the same one replaces it.
    id: ShortText | None = None


class OfChangeset(Model):
    """Says that a preview is a file of a changeset, so its change is on disk already."""

    scope: Scope
    # The latest turn of the scope that changed the file. A scope of git's has none.
    id: str | None
    name: str
    # It changes when the file's diff does, as while its agent is still at work.
    version: str
    # Among the changeset's files, from 1.
    place: int
    count: int
    uncertain: str | None
    # What to ask the person before anything is written to an uncertain file.
    question: str | None
    # Between `old` and `new`, from the top. A decision names them by their index, from 0.
    hunks: list[Hunk] = Field(default_factory=list)
    # The person's stored work: `new` as they left it, if they changed it, and their comments.
    text: str | None = None
    comments: list[Comment] = Field(default_factory=list)
    # Why its diff is folded away until it is asked for, such as "lock file".
    folded: str | None = None


class Passage(Model):
    """One part of why an edit is made: the person's prompt, or what the model said before it."""

    label: str
    # The start of `text`, as one line.
    brief: str
    text: str


class ShownPreview(Model):
    """A preview as a reviewer shows it. In both texts, every line ends in one LF."""

    id: str
    path: str
    display_path: str
    status: Status
    agent: str
    # Which agent, and where it works. The short form is its start, without the place.
    owner: str
    short_owner: str
    old: str
    new: str
    warnings: list[str]
    # Its agent shows no prompt of its own, so it opens in visible-only mode too.
    held: bool
    # Accepting it moves a file, even if every hunk is dropped.
    moves: bool = False
    # 0 as proposed, and higher for each merge with changes on disk.
    revision: int = 0
    # The previews of one edit to several files have the same value here.
    patch: str | None = None
    # Its texts are one part of the file, such as a notebook's cell.
    is_part: bool = False
    turn: OfChangeset | None = None
    explanation: list[Passage] = Field(default_factory=list)


class ShownEnding(Model):
    """What has become of a preview. A reviewer shows `text`, and words nothing itself."""

    id: str
    kind: EndingKind
    text: str
    # The reviewer from which it was accepted, if it was.
    where: str | None = None
    # Whether it went otherwise than the person would expect.
    warning: bool
    # Whether it stands, unless a later look at the disk finds something else.
    last: bool


class Merged(Model):
    """A new revision of a preview, with the person's text and comments carried over to it."""

    shown: ShownPreview
    text: str
    comments: list[Comment]


class FileChanged(Model):
    """The data of the error that refuses an accept because the file has changed. One is set."""

    # What a forced accept would overwrite, such as "lines 2-4".
    overwrites: str | None
    merged: Merged | None


class Notice(Model):
    """Something to tell the person."""

    text: str
    warning: bool = True
    # What the person can do about it, as a subcommand of :CodePreview, such as "turn".
    command: str | None = None
    # The preview whose decision did not stand, for this reason.
    id: str | None = None
    # What to show in that preview now.
    merged: Merged | None = None


class Revision(Model):
    """Names a preview as proposed (0), or after one of its merges with changes on disk."""

    id: str
    revision: int = Field(default=0, ge=0)


class Decided(Model):
    """The reply to a decision: the preview's ending so far."""

    ending: ShownEnding


class Decision(Revision):
    """What an accept and a rejection share: the revision as the person left it."""

    # Absent when the proposal is untouched.
    text: Text | None = None
    comments: list[Comment] = Field(default_factory=list)


class Accept(Decision):
    """Accepts the revision that the person saw."""

    force: bool = False
    # The person accepts it with others and has not been shown it, so it is left unreviewed.
    unseen: bool = False
    # Also let the rest of its agent's turn through, beginning with the previews that wait now.
    rest: bool = False
    # Those of them that go on waiting, since the person has corrected them or commented.
    spared: list[str] = Field(default_factory=list)


class Reject(Decision):
    """Rejects a preview. The reason and the comments go to the model, but the text does not."""

    reason: Text | None = None
