"""The person's own terminal: lent to a session, and given back as it was."""

import os
import re
import select
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from protocol.errors import CallError
from protocol.viewer import PLAIN_INPUT, PLAIN_TEXT
from server.sessions import Size

KEYS = 0
_SCREEN = 1
_SWITCH = re.compile(rb"\x1b(?:c|\[\?(?:[0-9]*;)*(?:47|1047|1049)(?:;[0-9]*)*[hl])")
# Each of the two screens has its own stack of keyboard modes.
_POP_KEYBOARD = "\x1b[<99u"


def require(remedy: str) -> None:
    if not (os.isatty(KEYS) and os.isatty(_SCREEN)):
        raise CallError(f"Attaching needs a terminal for input and output. {remedy}")


def size() -> Size:
    columns, rows = os.get_terminal_size(_SCREEN)
    # A serial line or a container may report a size of 0.
    return Size(columns or 80, rows or 24)


def _write(data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(_SCREEN, rest) :]
        except BlockingIOError:
            # An earlier program has left the terminal non-blocking.
            select.select([], [_SCREEN], [])


class Screen:
    """Writes a session's output to the terminal, and tracks what must be undone afterwards."""

    def __init__(self) -> None:
        self.is_used = self._on_alternate = False

    def show(self, output: bytes) -> None:
        if switches := _SWITCH.findall(output):
            self._on_alternate = switches[-1].endswith(b"h")
        _write(output)

    def empty(self) -> None:
        """Make ready for a paint. The scrollback is the person's own, and is never erased."""
        # The first time, what the person had on screen goes into their history.
        first = "\x1b[22;0t\x1b[?2031h" + "\n" * (size().rows - 1)
        self.show((self._plain() if self.is_used else first).encode())
        self.is_used = True

    def restore(self) -> None:
        if self.is_used:
            # Nothing of the program's stays below the cursor, where the shell is about to write.
            self.show(b"\x1b[?2031l")
            self.show(f"{self._plain()}\x1b[0 q\x1b[?25h\x1b[23;0t\r\n\x1b[J\x1b[?2026l".encode())

    def _plain(self) -> str:
        # Leaving a screen that it is not on would move the cursor.
        leave = f"{_POP_KEYBOARD}\x1b[?1049l" if self._on_alternate else ""
        return leave + _POP_KEYBOARD + PLAIN_INPUT + PLAIN_TEXT


@contextmanager
def lent() -> Iterator[Screen]:
    sys.stdout.flush()
    before = termios.tcgetattr(KEYS)
    screen = Screen()
    # TCSANOW discards nothing, so keys that were typed ahead reach the session.
    tty.setraw(KEYS, termios.TCSANOW)
    try:
        yield screen
    finally:
        # After a hang-up there is no terminal left to restore.
        if os.isatty(KEYS):
            screen.restore()
            # TCSAFLUSH discards mouse reports that are on their way, which the shell would print.
            termios.tcsetattr(KEYS, termios.TCSAFLUSH, before)
