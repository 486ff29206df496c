"""What the daemon and the Lua in a Neovim say to each other. Lua's types are in state.lua."""

from typing import Any, Literal

from pydantic import Field

from protocol.base import Model, Text
from protocol.policy import Gate
from protocol.session import SessionSummary

Status = Literal["modified", "created", "deleted"]
ChangeStatus = Literal[Status, "bash_modified", "bash_created"]
Ending = Literal["accepted", "rejected", "withdrawn", "aborted", "moved"]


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


class Ended(Model):
    id: str
    ending: Ending
    # Whether the accepted text came from this editor, corrections and all.
    applied: bool = False


class Notice(Model):
    """Something to tell the person."""

    text: str
    warning: bool = True
    # The preview whose decision did not stand, for this reason.
    id: str | None = None


class Change(Model):
    path: str
    # Absent when no agent is touching the file any more.
    status: ChangeStatus | None = None


class HeldSessions(Model):
    sessions: list[SessionSummary]
    # How to run code-preview, to start one; and the path of daemon.json, to attach to one.
    command: list[str]
    record: str


class Sync(Model):
    """The wanted state, as the difference from what this connection has sent so far."""

    opened: list[ShownPreview]
    ended: list[Ended]
    # Files that their agents may be about to write.
    writes: list[str]
    notices: list[Notice]
    changes: list[Change]
    # Absent unless they have changed.
    held: HeldSessions | None


class EditorState(Model):
    pid: int
    addresses: list[str]
    # The global working folder, then those of its tabs and windows.
    folders: list[str] = Field(min_length=1)
    has_ui: bool
    # By CTRL-Z. It has no UI then, but its person is coming back.
    suspended: bool
    focused: bool
    visible_only: bool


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


class SwitchGate(Model):
    # Absent for "the other one".
    gate: Gate | None = None


class ShowFailed(Model):
    id: str
    cause: str


class Reply(Model):
    """Lua's answer to a question about the editor: one of the fields, or none for "nothing"."""

    value: Any = None
    # Ask again shortly: the person is typing, or the editor is locked.
    busy: str | None = None
    refused: str | None = None
