"""The messages about turns, for the command line, Neovim and the web page."""

from typing import Literal

from pydantic import Field

from protocol.base import Model, ShortText, Text
from protocol.preview import Comment, Status
from protocol.session import Word

# "gate" is for a file whose whole change was accepted before it was written.
Review = Literal["gate", "kept", "partly undone", "undone"]
TurnEnding = Literal["stopped", "interrupted", "unrecorded"]
UndoAction = Literal["restore", "merge", "remove", "move back", "nothing", "leave"]


class TurnSummary(Model):
    id: str
    agent: str
    workspace: str
    prompt: str
    # Seconds since 1970.
    began: float
    ended: float
    ending: TurnEnding
    # Why it is unrecorded.
    problem: str | None
    # For an undo, the id of what it took back.
    undoes: str | None
    files: int
    unreviewed: int
    added: int
    removed: int


class TurnFile(Model):
    path: str
    # From the workspace's root.
    name: str
    old_name: str | None
    status: Status
    # Absent for a binary file.
    added: int | None
    removed: int | None
    # What a diff of its lines does not show.
    remarks: list[str]
    # Why it may not be the agent's doing.
    uncertain: str | None
    review: Review | None


class ListTurns(Model):
    # Without it, those of every workspace, and no open turn is ended.
    folder: Word | None = None


class TurnList(Model):
    # Newest first.
    turns: list[TurnSummary]
    # Why nothing is recorded there, if that is so.
    problem: str | None = None


class TurnChoice(Model):
    turn: ShortText
    # Absolute paths of files or folders. Without any, all of its files.
    paths: list[Word] = Field(default_factory=list)


class TurnFiles(Model):
    turn: TurnSummary
    files: list[TurnFile]


class AskPatch(TurnChoice):
    binary: bool = True


class Patch(Model):
    # Bytes that are not UTF-8 come as lone surrogates.
    patch: str


class AskUndo(TurnChoice):
    dry_run: bool = False
    # Whether the person has confirmed the uncertain files.
    uncertain: bool = False
    reason: Text | None = None


class OneFile(Model):
    turn: ShortText
    name: Word


class DecideFile(OneFile):
    action: Literal["keep", "undo", "leave"]
    # That of the preview on which the person decided.
    version: ShortText | None = None
    # With "keep": the lines as the person left them, if they undid hunks or corrected some.
    text: Text | None = None
    reason: Text | None = None
    comments: list[Comment] = Field(default_factory=list)
    uncertain: bool = False


class UndoneFile(Model):
    name: str
    action: UndoAction
    # Why it is left alone.
    problem: str | None
    uncertain: str | None


class Undone(Model):
    files: list[UndoneFile]
    # The id under which the undo is recorded, if it wrote anything.
    turn: str | None
