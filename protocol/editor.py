"""What the daemon and the Lua in a Neovim say to each other. Lua's types are in state.lua."""

from typing import Any, Literal

from pydantic import Field

from protocol.base import Model, Text

Status = Literal["modified", "created"]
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


class Ended(Model):
    id: str
    ending: Ending
    # Whether the accepted text came from this editor, corrections and all.
    applied: bool = False


class Write(Model):
    """A file that its agent may be about to write."""

    path: str
    status: Status


class Refusal(Model):
    """Why something that the person asked for did not happen."""

    cause: str
    # The preview that it was about.
    id: str | None = None


class Sync(Model):
    """The wanted state, as the difference from what this connection has sent so far."""

    opened: list[ShownPreview]
    ended: list[Ended]
    writes: list[Write]
    refusals: list[Refusal]


class EditorState(Model):
    pid: int
    addresses: list[str]
    # The global working folder, then those of its tabs and windows.
    folders: list[str] = Field(min_length=1)
    has_ui: bool
    focused: bool


class Accept(Model):
    id: str
    # Absent when the proposal is untouched.
    text: Text | None = None
    force: bool = False


class Reject(Model):
    id: str
    reason: Text | None = None


class ShowFailed(Model):
    id: str
    cause: str


class Reply(Model):
    """Lua's answer to a question about the editor: one of the fields, or none for "nothing"."""

    value: Any = None
    # Ask again shortly: the person is typing, or the editor is locked.
    busy: str | None = None
    refused: str | None = None
