"""Asks the person's terminal for its colours, and takes the replies out of what is typed."""

import os
import re
import select
import termios
import time
import tty

from server.cli.terminal import KEYS

_NAMES = [b"10", b"11", *(b"4;%d" % number for number in range(16))]
# Every terminal answers the last query, and in order, so its reply ends the wait for the others.
_QUERIES = b"".join(b"\x1b]%s;?\x1b\\" % name for name in _NAMES) + b"\x1b[c"
_WAIT_SECONDS = 0.5
_REPLY = re.compile(
    rb"\x1b\](?P<name>1[01]|4;\d+);rgba?:(?P<colour>[0-9a-fA-F/]+)(?:\x07|\x1b\\)"
    rb"|(?P<last>\x1b\[\?[0-9;]*c)|(?P<changed>\x1b\[\?997;\dn)"
)
# Escape and Alt-] are keys, and so are not kept back.
_OPEN_REPLY = re.compile(rb"\x1b(?:\][14][0-9a-fA-F;rg:/]{0,40}\x1b?|\[\?[0-9;]{0,80})\Z")


class Replies:
    """Collects a terminal's replies. A program's own queries never reach it, so all are ours."""

    def __init__(self) -> None:
        self._colours: dict[bytes, bytes] = {}
        self._kept = b""
        self._awaited_until = 0.0
        # It has yet to be asked, or has said since that it went from dark to light, or back.
        self.are_stale = True

    def queries(self) -> bytes:
        """The queries, which the caller sends to the terminal now."""
        self.are_stale = False
        self._awaited_until = time.monotonic() + _WAIT_SECONDS
        return _QUERIES

    def wait(self) -> bytes:
        """Read the replies that are on their way, and return any keys that came with them."""
        keys = b""
        while (left := self._awaited_until - time.monotonic()) > 0:
            if not (select.select([KEYS], [], [], left)[0] and (data := os.read(KEYS, 4096))):
                break
            keys += self.keys_in(data)
        return keys

    def keys_in(self, data: bytes) -> bytes:
        """Take the replies out of this input, and return the rest."""
        data = _REPLY.sub(self._take, self._kept + data)
        cut = found.start() if (found := _OPEN_REPLY.search(data)) else len(data)
        self._kept = data[cut:]
        return data[:cut]

    def _take(self, reply: re.Match[bytes]) -> bytes:
        if reply["last"]:
            self._awaited_until = 0.0
        self.are_stale |= bool(reply["changed"])
        if reply["name"] and len(parts := reply["colour"].split(b"/")[:3]) == 3 and all(parts):
            # A part has one to four digits.
            self._colours[reply["name"]] = b"".join((part * 2)[:2] for part in parts).lower()
        return b""

    @property
    def colours(self) -> str | None:
        """The colours as a viewer reports them, if the terminal has told enough."""
        for names in (_NAMES, _NAMES[:2]):
            if all(name in self._colours for name in names):
                return b" ".join(self._colours[name] for name in names).decode()
        return None


def ask() -> tuple[str | None, bytes]:
    """Return the terminal's colours, and any keys that were typed before it replied.

    Keys that wait already may be meant for the shell, and would have to be read first. So then
    nothing is asked, nor from the background.
    """
    if not _is_in_front():
        return None, b""
    replies = Replies()
    before = termios.tcgetattr(KEYS)
    tty.setraw(KEYS, termios.TCSANOW)
    try:
        if select.select([KEYS], [], [], 0)[0]:
            return None, b""
        with open("/dev/tty", "wb") as screen:  # noqa: PTH123
            screen.write(replies.queries())
        keys = replies.wait()
    finally:
        termios.tcsetattr(KEYS, termios.TCSANOW, before)
    return replies.colours, keys


def _is_in_front() -> bool:
    try:
        return os.tcgetpgrp(KEYS) == os.getpgrp()
    except OSError:
        # Standard input is not this process's terminal.
        return False
