"""Tells whether a session's program is working, waiting or idle.

The program's own report counts first, then a question on its screen, then its hooks, and last
whether its text is changing. A question is known by its words, or by how the terminal is set to
read the answer. Every method takes the time, in seconds, so no clock is read here.
"""

from __future__ import annotations

import math
import re
import termios
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from protocol.holder import State

# Text that changed this recently is work.
_WORK_SECONDS = 1.5
# Within a turn the text may stand still for longer. An interrupt often ends one with no hook.
_TURN_SECONDS = 10.0
# A prompt that was sent counts as work for this long, unless the agent speaks first.
_SENT_SECONDS = 2.0
_ECHO_SECONDS = 0.5

_REPORTS: dict[bytes, State] = {
    b"idle": "idle",
    b"done": "idle",
    b"error": "idle",
    b"working": "working",
    b"blocked": "waiting",
}
_REPORTED = re.compile(rb"(?:^|:)state=(\w+)")
_ENTER = re.compile(rb"\r|\x1b\[13u")
# Enter, Escape or a plain key: not an arrow, the mouse or a change of focus.
_ANSWER = re.compile(rb"\r|\x1b\[(?:13|27|99;5)u|\A[^\x1b]|\A\x1b\Z")
# A numbered menu whose first choice agrees, with a cursor on one of its choices.
_FIRST_CHOICE = re.compile(r"^\W*1\. (?:Yes|Allow|Trust|Review)\b", re.MULTILINE)
_CHOSEN = re.compile(r"^[\s│┃]*[❯›>●] \d\. ", re.MULTILINE)  # noqa: RUF001
# These are asked by words alone where the terminal is raw: by a line editor, or on another machine.
_YES_OR_NO = r"[\[(]y(?:es)?/no?(?:/[^\s)]*)?[\])][?: ]*\Z"
_SECRET = re.compile(r"\bpass(?:word|phrase)(?: for .*)?: *\Z", re.IGNORECASE)
# How an unfinished line ends if it asks something: `Name: `, `Remove it? ` or `Port [22] `.
_ASKING = re.compile(r"(?:\? *|: +|[^\W\d]:|\w \[\w+\] +)\Z")
_SHELL_PROMPT = re.compile(r"[$#%>] *\Z")


class Reading(NamedTuple):
    """How a program takes its input: the text before the cursor, and termios's local modes."""

    line: str = ""
    modes: int = 0

    @property
    def is_hidden(self) -> bool:
        """Whether a line is read with no echo, as a password is."""
        return self.modes & (termios.ICANON | termios.ECHO) == termios.ICANON

    def asks_secret(self, typed: str) -> bool:
        """Whether the cursor stands after a question whose answer will not be shown."""
        if self.is_hidden:
            return bool(_ASKING.search(self.line))
        # `typed` may be a prompt that ends in that word.
        return bool(_SECRET.search(self.line) and not _SECRET.search(typed))

    def may_ask(self, typed: str) -> bool:
        """Whether the cursor stands after a question, of which `typed` begins the answer."""
        if not self.modes & termios.ICANON:
            return False
        line = self.line if self.is_hidden else self.line.removesuffix(typed)
        hides_answer = self.is_hidden and line.strip() and not _SHELL_PROMPT.search(line)
        return bool(hides_answer or _ASKING.search(line))


def _asks(text: str, typed: str, questions: re.Pattern[str]) -> bool:
    question = questions.search(text)
    # A prompt that is being typed can end like a question.
    if question and not typed.rstrip().endswith(question[0].rstrip()):
        return True
    return bool(_FIRST_CHOICE.search(text) and _CHOSEN.search(text))


class Activity:
    """The signs of one program's state, and the state that they add up to."""

    def __init__(self, now: float, prompts: Sequence[str] = ()) -> None:
        """`prompts` are patterns for the questions that particular agents put on the screen."""
        self._questions = re.compile("|".join([_YES_OR_NO, *prompts]), re.IGNORECASE)
        self._report: State | None = None
        self._hook: State | None = None
        self._text = ""
        self._reading = Reading()
        self._asks = False
        # The line looks like a question, but so does `Building: ` until the work is done.
        self._may_ask = False
        # The last keys since Enter.
        self._typed = b""
        # A program that has just started is at work until it has settled.
        self._changed_at = now
        self._sent_at = self._excused_at = -math.inf

    def reported(self, fields: bytes) -> None:
        """Take the body of an OSC 7501, in which the agent gives its own state."""
        found = _REPORTED.search(fields)
        self._report = _REPORTS.get(found[1]) if found else None
        self._sent_at = -math.inf

    def hooked(self, state: State, now: float) -> None:
        self._hook = state
        self._changed_at = now
        self._sent_at = -math.inf

    def forget(self) -> None:
        """Drop the last program's reports and hooks, as another has taken the terminal."""
        self._report = self._hook = None

    def typed(self, keys: bytes, now: float) -> None:
        entered = _ENTER.search(keys)
        self._excused_at = -math.inf if entered else now
        self._typed = _ENTER.split((self._typed + keys.removesuffix(b"\x1b[201~"))[-100:])[-1]
        # No hook says that a prompt was answered, and some agents have none for a new turn.
        if (self._hook == "waiting" and _ANSWER.search(keys)) or (self._hook == "idle" and entered):
            self._hook = None

    def sent(self, now: float) -> None:
        self._sent_at = now

    def resized(self, now: float) -> None:
        self._excused_at = now

    def saw(self, text: str, now: float, reading: Reading | None = None) -> None:
        """Take the screen's text, without its colours and with wrapped lines joined."""
        reading = reading or Reading()
        if (text, reading) == (self._text, self._reading):
            return
        self._reading = reading
        typed = self._typed.decode(errors="replace")
        self._may_ask = reading.may_ask(typed)
        self._asks = reading.asks_secret(typed) or _asks(text, typed, self._questions)
        if text == self._text:
            return
        self._text = text
        # The echo of a key, or text that has only reflowed, starts no work.
        if now > self._excused_at + _ECHO_SECONDS or now < self._working_until():
            self._changed_at = now

    def _working_until(self) -> float:
        return self._changed_at + (_TURN_SECONDS if self._hook == "working" else _WORK_SECONDS)

    def state(self, now: float) -> State:
        said = self._report or ("waiting" if self._asks else self._hook)
        if said == "waiting":
            return "waiting"
        if now < self._sent_at + _SENT_SECONDS:
            return "working"
        if self._report or said == "idle":
            return self._report or "idle"
        if now < self._working_until():
            return "working"
        return "waiting" if self._may_ask else "idle"

    def next_change(self, now: float) -> float | None:
        """Return when the state may change although nothing happens."""
        times = self._sent_at + _SENT_SECONDS, self._working_until()
        return min((time for time in times if time > now), default=None)
