"""What the daemon and the Lua in a Neovim say to each other. Lua's types are in state.lua."""

from typing import Any, Literal

from pydantic import Field

from protocol.base import Model, ShortText, Text
from protocol.policy import Gate
from protocol.preview import Notice, Passage, Reject, ShownEnding, ShownPreview, Status
from protocol.request import ShownRequest
from protocol.rest import Rest
from protocol.session import Resumable, SessionSummary, Word
from protocol.turn import ChangesetFiles, DecideFile, TurnSummary

# How long an editor has to answer a question.
ANSWER_SECONDS = 2.0

ChangeStatus = Literal[Status, "bash_modified", "bash_created"]
Ending = Literal["accepted", "rejected", "withdrawn", "aborted", "moved"]


class Ended(Model):
    """Closes a preview or a request. `ending` is what the CodePreviewClosed event reports."""

    id: str
    ending: Ending
    # Whether the accepted text came from this editor, corrections and all.
    applied: bool = False


class Change(Model):
    """A file's indicator in file trees."""

    path: str
    # Absent when no agent is touching the file any more.
    status: ChangeStatus | None = None


class SessionListing(Model):
    """The sessions, and what the Lua needs to start and view them."""

    sessions: list[SessionSummary]
    resumable: list[Resumable] = Field(default_factory=list)
    # How to run code-preview, to start one; and the path of daemon.json, to attach to one.
    command: list[str]
    record: str


class Call(Model):
    """Calls one of the methods for changesets. Lua goes on until the answer comes."""

    # The answer repeats it.
    call: int
    method: ShortText
    params: dict[str, Any]


class Answer(Model):
    """The result of a call, or why it was refused."""

    call: int
    result: dict[str, Any] | None = None
    problem: str | None = None


class ChangesetNews(Model):
    """How the changesets of a Neovim's workspaces stand, after any change to them."""

    # How many files are unread.
    unread: int
    # Newest first.
    turns: list[TurnSummary]
    # The files on disk may have changed too, and not only marks and comments.
    has_turn_ended: bool


class OpenReview(Model):
    """Asks for a review of the scope that follows :CodePreview review."""

    words: ShortText
    folder: Word


class OpenedReview(Model):
    """A scope's files, and the one at which its review resumes."""

    listing: ChangesetFiles
    shown: ShownPreview | None = None


class NewError(Model):
    """A diagnostic that a language server has for a proposal, and not for the file before it."""

    # From 1, in the proposal as corrected.
    line: int
    code: Text | None = None
    # Both are absent for a file that Neovim's `private_files` names.
    message: Text | None = None
    quote: Text | None = None


class RejectShown(Reject):
    """Rejects the preview on the screen. If it has errors, they are the reason."""

    errors: list[NewError] = Field(default_factory=list)


class UndoForErrors(DecideFile):
    """Undoes a changeset's file, with its new errors as the reason."""

    errors: list[NewError]


class SavedInReview(Model):
    """The person wrote a file. Bytes that are not UTF-8 come as lone surrogates."""

    path: Word
    # Absent for a new file.
    before: str | None = None
    # Absent if either text is too large to send.
    after: str | None = None


class Saved(SavedInReview):
    """The person wrote a file while a turn was open."""

    permissions: int


class Longest(Model):
    """What has waited longest in any project: a preview or request, a session, or nothing."""

    id: str | None = None
    session: str | None = None


class Claim(Model):
    """Moves a pending preview or request to the Neovim that reports this."""

    id: ShortText


class Sync(Model):
    """The wanted state, as the difference from what this connection has sent so far."""

    opened: list[ShownPreview]
    requests: list[ShownRequest]
    # By preview id, those that have grown since their previews were sent.
    explanations: dict[str, list[Passage]]
    ended: list[Ended]
    endings: list[ShownEnding]
    # Files that their agents may be about to write.
    writes: list[str]
    notices: list[Notice]
    changes: list[Change]
    # Absent unless they have changed.
    sessions: SessionListing | None
    # The workspaces in which a turn is open, so that saves there must be reported.
    recording: list[str] | None = None
    # The turns whose edits are let through. Absent unless they have changed.
    rests: list[Rest] | None = None
    # Absent unless it has changed.
    longest: Longest | None = None
    answers: list[Answer]
    changesets: ChangesetNews | None = None


class EditorState(Model):
    """What a Neovim reports of itself, on attaching and whenever it changes."""

    pid: int
    addresses: list[str]
    # The global working folder, then those of its tabs and windows.
    folders: list[str] = Field(min_length=1)
    # The file paths in its windows; with 'autochdir', of all its listed buffers.
    files: list[str] = Field(default_factory=list)
    has_ui: bool
    # Whether CTRL-Z stopped it. It has no UI then, but the person is coming back.
    suspended: bool
    focused: bool
    visible_only: bool
    # The file paths of its modified buffers.
    unsaved: list[str] = Field(default_factory=list)


class SwitchGate(Model):
    """Sets the gate until the daemon stops."""

    # Absent to toggle it.
    gate: Gate | None = None


class FocusedTerminal(Model):
    """The terminal buffer that has the person's cursor: a session's viewer, or a job's."""

    session: str | None = None
    pid: int | None = None


class ShowFailed(Model):
    """Neovim could not open a preview's window."""

    id: str
    cause: str


class Reply(Model):
    """Lua's answer to a question about the editor: one of the fields, or none for "nothing"."""

    value: Any = None
    # Ask again shortly: the person is typing, or the editor is locked.
    busy: str | None = None
    refused: str | None = None
