"""The messages about turns and other changesets, for the command line, Neovim and the web page."""

from typing import Literal, Self

from pydantic import Field, model_validator

from protocol.base import Model, ShortText, Text
from protocol.preview import Comment, ShownPreview, Status
from protocol.scope import Scope
from protocol.session import Word

# "gate" is for a file whose whole change was accepted before it was written. A file
# whose hunks have all been read is "kept".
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


class ListedFile(Model):
    """One file of a changeset, as a list shows it."""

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
    # Why it is folded away, such as "lock file". Going to the next file passes it over.
    folded: str | None = None
    # How many comments on it wait for the model, and whether it has corrections to be written.
    comments: int = 0
    is_corrected: bool = False
    # The fields above, from `remarks` on, in the words to show.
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


class InScope(Model):
    """A call about a changeset. `turn` is short for the scope of that one turn."""

    scope: Scope | None = None
    turn: ShortText | None = None
    # The `revision` of the listing that the caller has. A listing in the reply then has only the
    # rows that differ from it.
    known: ShortText | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.scope or self.turn):
            raise ValueError("a scope or a turn is required")
        return self

    @property
    def asked(self) -> Scope:
        return self.scope or Scope(kind="turn", turn=self.turn)


class ChosenFiles(InScope):
    """Some files of a changeset, by absolute paths of them or their folders. With none, all."""

    paths: list[Word] = Field(default_factory=list)


class AskFiles(ChosenFiles):
    """Asks for a list of the chosen files."""

    # The command line is about to print them, so `ChangesetFiles.printed` is to remember them.
    prints: bool = False
    # Whether to look at the workspace again. Without that, only marks and records are fresh.
    looks: bool = True


class ChangesetFiles(Model):
    """The chosen files of a changeset, in the order of their names."""

    scope: Scope
    workspace: str
    # In words: which changeset this is, and how much of it has been read.
    title: str
    progress: str
    # Present if the scope is one turn.
    turn: TurnSummary | None
    files: list[ListedFile]
    # Present if `files` has only the rows that differ from the `known` listing: the names to drop.
    gone: list[str] | None = None
    revision: str
    # How many files are unread, and how many comments wait for the model.
    unread: int
    comments: int
    # The name of the file at which the review resumes.
    next: str | None
    # A line for each thing that the turn changed there and that is not among the files.
    notes: list[str]
    # A decision on these files names this.
    version: str
    # Their version when the command line last printed them.
    printed: str | None


class Kept(ChangesetFiles):
    """The files that were kept."""

    summary: str


class AskPatch(ChosenFiles):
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
    # The `id` under which it was shown. With it, what another reviewer corrects meanwhile stays.
    shown_id: ShortText | None = None
    # The lines as the person left them, if they dropped hunks or corrected some.
    text: Text | None = None
    # These are added to the stored ones. `removed` has the ids of stored ones to take away.
    comments: list[Comment] = Field(default_factory=list)
    removed: list[ShortText] = Field(default_factory=list)


class AskKeep(ChosenFiles):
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


class AskStage(ChosenFiles):
    """Stages the chosen files, which keeps them. With no paths, stages all that was read."""

    # The version of the list that the person saw.
    version: ShortText | None = None
    # The person saw the files as the command line last printed them, if it has.
    as_printed: bool = False


class Done(Model):
    """What became of staging, or of sending comments."""

    summary: str
    # A line for each thing that was left out, with the cause.
    left_out: list[str] = Field(default_factory=list)


class OneFile(InScope):
    """One file of a changeset."""

    name: Word


class DecideFile(OneFile, FileWork):
    """Decides one file. Every action stores the person's comments.

    All but "undo" store their text too, if there is one.

    - "leave" does no more. With no text, it takes a stored correction away.
    - "read" marks `hunks` as read. A file with no unread hunk and no correction counts as kept.
    - "keep" keeps the file as they left it, and "undo" undoes it.
    - "stage" marks `hunks` as read and stages them. Without `hunks`, it keeps and stages the file.
    """

    action: Literal["keep", "undo", "leave", "read", "stage"]
    # Indexes into the hunks of the version that was shown. Absent for all of them.
    hunks: list[int] | None = None
    # Whether the reply is to have the next file in `shown`.
    shows_next: bool = False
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
    # After a decision on one file, the name of the file to review next. It is the same file while
    # that has unread hunks, and `shown` is then that file with its new marks.
    next: str | None = None
    shown: ShownPreview | None = None
    # The rows that have changed, if the decision named a `known` listing.
    listing: ChangesetFiles | None = None
