"""The control socket's messages about sessions."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from protocol.base import Model, ShortText, Text
from protocol.holder import State
from protocol.limits import GRID_COLUMNS, GRID_ROWS
from protocol.viewer import COLOUR_LIST


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,63}", text):
        raise ValueError("a name is 1 to 64 letters, digits or `_.+-`, and starts with no sign")
    return text


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it cannot hold a NUL")
    return text


def _colours(text: str) -> str:
    if not COLOUR_LIST.fullmatch(text):
        raise ValueError("colours are 2 or 18 times `rrggbb`, with a space between them")
    return text


Colours = Annotated[str, AfterValidator(_colours)]
Name = Annotated[str, AfterValidator(_name)]
# An argument, path or variable. Bytes that are not UTF-8 come as lone surrogates.
Word = Annotated[str, AfterValidator(_no_nul)]


class Start(Model):
    """A program to start in a new session, with all that it would inherit from a shell."""

    name: Name | None = None
    # The command as it was typed, which lists show. `arguments` is what runs, with our wiring.
    command: list[Word] = Field(min_length=1)
    program: Word
    arguments: list[Word] = Field(min_length=1)
    folder: Word
    environment: dict[Word, Word]
    umask: int = Field(default=0o022, ge=0, le=0o777)
    columns: int = Field(ge=2, le=GRID_COLUMNS)
    rows: int = Field(ge=2, le=GRID_ROWS)
    # Those of the viewer that is about to attach. A program asks for them before it has.
    colours: Colours | None = None
    # It takes the place of the stored session called `name`, and keeps that one's conversation.
    resumes: bool = False


class Named(Model):
    """Picks a session."""

    name: ShortText


class Rename(Named):
    """Gives a session another name, whether it runs or is resumable."""

    new_name: Name


class Tail(Named):
    """Asks for a session's screen, and perhaps its history."""

    history: bool = False


class Send(Named):
    """A text to paste into a session."""

    text: Text
    enter: bool = True
    force: bool = False


class Wait(Named):
    """Asks for a reply once a session is in one of these states."""

    states: list[State] = Field(min_length=1)


class SessionSummary(Model):
    """One session, as lists show it."""

    name: str
    # If it was renamed, its first name, which its program still has in CODE_PREVIEW_SESSION.
    started_as: str | None = None
    command: list[str]
    folder: str
    pid: int
    # The agent that reads its keys, by the name of its command. Absent for any other program.
    agent: str | None = None
    state: State
    # For a program that a signal ended, it is 128 plus the signal's number, as in a shell.
    exit_code: int | None
    # True if it exited after `session/kill`, so that its code tells of no failure.
    killed: Literal[True] | None = None
    # The ids of its pending previews.
    previews: list[str]
    columns: int
    rows: int
    viewers: int
    # Why it can only be listed and killed, if that is so.
    problem: str | None = None


class Resumable(Model):
    """A stored session whose program has gone, as after a reboot or a `stop`."""

    name: str
    # What `session resume` would run. For an agent, it names the conversation and has no prompt.
    command: list[str]
    folder: str
    state: Literal["resumable"] = "resumable"


class SessionList(Model):
    """The result of `session/list`."""

    sessions: list[SessionSummary]
    resumable: list[Resumable] = Field(default_factory=list)


class GridText(Model):
    """The result of `session/tail`."""

    text: str


class Killed(Model):
    """The result of `session/kill`."""

    session: SessionSummary | Resumable
    # True if it had exited already or was resumable, and is now off the list.
    dismissed: bool
