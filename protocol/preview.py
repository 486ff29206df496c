"""A preview as any reviewer gets it, and the decisions that come back."""

from typing import Literal

from pydantic import Field

from protocol.base import Model, Text

Status = Literal["modified", "created", "deleted"]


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
