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
    """One turn or undo, as a list shows it."""

    id: str
    agent: str
    owner: str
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
    # How many paths it changed that could not be recorded.
    unrecorded: int
    added: int
    removed: int


class TurnFile(Model):
    """One file of a turn, as a list shows it."""

    path: str
    # The path from the workspace's root.
    name: str
    old_name: str | None
    status: Status
    # It changes when the file's diff does.
    version: str
    # A binary file has no counts.
    added: int | None
    removed: int | None
    # What a diff of its lines does not show.
    remarks: list[str]
    # Why it may not be the agent's doing.
    uncertain: str | None
    review: Review | None
    # The three fields above, in the words to show.
    labels: list[str]
    # What to ask the person before anything is written to an uncertain file.
    question: str | None


class ListTurns(Model):
    """Asks for a workspace's turns. With no folder it asks for all, and ends no open turn."""

    folder: Word | None = None


class TurnList(Model):
    """Turns and undos, newest first."""

    turns: list[TurnSummary]
    # The id of the latest turn in which an agent changed anything.
    latest: str | None
    # Why nothing is recorded there, if that is so.
    problem: str | None = None


class TurnChoice(Model):
    """Some files of a turn, by the absolute paths of them or their folders. With none, all."""

    turn: ShortText
    paths: list[Word] = Field(default_factory=list)


class AskFiles(TurnChoice):
    """Asks for a list of the chosen files."""

    # The command line is about to print them, so `TurnFiles.printed` is to remember them.
    prints: bool = False


class TurnFiles(Model):
    """The chosen files of a turn."""

    turn: TurnSummary
    files: list[TurnFile]
    # A line for each thing that the turn changed there and that is not among the files.
    notes: list[str]
    # A decision on these files names this.
    version: str
    # Their version when the command line last printed them.
    printed: str | None


class Kept(TurnFiles):
    """The files that were kept."""

    summary: str


class AskPatch(TurnChoice):
    """Asks for the chosen files' diff."""

    binary: bool = True


class Patch(Model):
    """A diff that `git apply` takes. Bytes that are not UTF-8 come as lone surrogates."""

    patch: str


class FileWork(Model):
    """What the person did to one file while it was on show."""

    name: Word
    # The file's version as it was shown.
    version: ShortText | None = None
    # The lines as the person left them, if they dropped hunks or corrected some.
    text: Text | None = None
    comments: list[Comment] = Field(default_factory=list)


class AskKeep(TurnChoice):
    """Keeps the chosen files as the person left them."""

    # The version of the list that the person saw.
    version: ShortText | None = None
    work: list[FileWork] = Field(default_factory=list)
    # Whether the person has confirmed writing the uncertain files.
    uncertain: bool = False


class AskUndo(AskKeep):
    """Undoes the chosen files whole. Of the person's work, only the comments count."""

    dry_run: bool = False
    reason: Text | None = None


class OneFile(Model):
    """One file of a turn."""

    turn: ShortText
    name: Word


class DecideFile(OneFile, FileWork):
    """Keeps one file as the person left it, undoes it, or only passes their comments on."""

    action: Literal["keep", "undo", "leave"]
    reason: Text | None = None
    uncertain: bool = False


class UndoneFile(Model):
    """What an undo does, or did, to one file or folder."""

    name: str
    action: UndoAction
    # Why it is left alone.
    problem: str | None = None
    uncertain: str | None = None
    # What stays as the turn left it, although the file itself is undone.
    remark: str | None = None
    # All of the above, in the words to show.
    words: str


class Undone(Model):
    """An undo's plan, or its result."""

    files: list[UndoneFile] = Field(default_factory=list)
    # What is to be done or was done, in one line.
    summary: str
    # Whether all that was chosen is as it was before the turn, but for later work.
    is_whole: bool = False
    # For a plan that has anything to do: what to ask first, and then about its uncertain files.
    question: str | None = None
    uncertain_question: str | None = None
    # The id under which the undo is recorded, if it wrote anything.
    turn: str | None = None
    # After a decision on one file, the name of the file to review next.
    next: str | None = None
