"""A preview as any reviewer gets it, and the decisions that come back."""

from typing import Literal

from pydantic import Field

from protocol.base import Model, Text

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


class OfTurn(Model):
    """Says that a preview's change is on disk already."""

    id: str
    name: str
    # It changes when the file's diff does, as while its agent is still at work.
    version: str
    # Among the turn's files, from 1.
    place: int
    count: int
    uncertain: str | None
    # What to ask the person before anything is written to an uncertain file.
    question: str | None


class ShownPreview(Model):
    """A preview as a reviewer shows it. In both texts, every line ends in one LF."""

    id: str
    path: str
    display_path: str
    status: Status
    agent: str
    old: str
    new: str
    warnings: list[str]
    # Its agent shows no prompt of its own, so it opens in visible-only mode too.
    held: bool
    turn: OfTurn | None = None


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


class Notice(Model):
    """Something to tell the person."""

    text: str
    warning: bool = True
    # What the person can do about it, as a subcommand of :CodePreview, such as "turn".
    command: str | None = None
    # The preview whose decision did not stand, for this reason.
    id: str | None = None


class Comment(Model):
    """Lines count from 1, in the proposal as it was corrected."""

    line: int
    end_line: int
    text: Text
    # The lines as they read when the comment was made.
    quote: Text


class Decision(Model):
    id: str
    comments: list[Comment] = Field(default_factory=list)


class Accept(Decision):
    # Absent when the proposal is untouched.
    text: Text | None = None
    force: bool = False


class Reject(Decision):
    reason: Text | None = None
