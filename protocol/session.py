"""The control socket's messages about sessions."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from protocol.base import Model, ShortText, Text
from protocol.limits import GRID_COLUMNS, GRID_ROWS

State = Literal["working", "waiting", "idle", "exited"]


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,63}", text):
        raise ValueError("a name is 1 to 64 letters, digits or `_.+-`, and starts with no sign")
    return text


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it cannot hold a NUL")
    return text


Name = Annotated[str, AfterValidator(_name)]
# As the system has it, so bytes that are not UTF-8 come as lone surrogates.
Word = Annotated[str, AfterValidator(_no_nul)]


class Start(Model):
    name: Name | None = None
    # As the person typed it, for lists. `arguments` has the wiring too, and starts with the name.
    command: list[Word] = Field(min_length=1)
    program: Word
    arguments: list[Word] = Field(min_length=1)
    folder: Word
    environment: dict[Word, Word]
    umask: int = Field(default=0o022, ge=0, le=0o777)
    columns: int = Field(ge=2, le=GRID_COLUMNS)
    rows: int = Field(ge=2, le=GRID_ROWS)


class Named(Model):
    name: ShortText


class Tail(Named):
    history: bool = False


class Send(Named):
    text: Text
    enter: bool = True
    force: bool = False


class Wait(Named):
    states: list[State] = Field(min_length=1)


class SessionSummary(Model):
    name: str
    command: list[str]
    folder: str
    pid: int
    state: State
    # As a shell gives it: 128 and the number, for a signal.
    exit_code: int | None
    # The ids of those that are pending.
    previews: list[str]
    columns: int
    rows: int
    viewers: int


class SessionList(Model):
    sessions: list[SessionSummary]


class GridText(Model):
    text: str


class Killed(Model):
    session: SessionSummary
    # It had exited already, and is now off the list.
    dismissed: bool
