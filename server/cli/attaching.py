"""A terminal as a session's viewer.

The person waits while this loads, so it does without socket, typing, pathlib and json.
"""

import _socket
import os
import re
import select
import signal
from collections import namedtuple
from collections.abc import Iterator
from contextlib import closing, contextmanager

from protocol import viewer as wire
from protocol.errors import CallError
from server.cli import colours, terminal
from server.cli.output import say

_SIGNALS = signal.SIGWINCH, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM
_PASTE = b"\x1b[200~"
_PASTE_END = b"\x1b[201~"
_READ_BYTES = 256 * 1024


class _End(namedtuple("_End", "code has_exited", defaults=[False])):
    """How an attachment ended: the command's exit code, and whether that is the program's."""

    code: int
    has_exited: bool


class _DetachKey:
    """Finds the detach key, Ctrl with a character, in what is typed. A pasted one is only text."""

    def __init__(self, character: str) -> None:
        forms = re.escape(_PASTE), re.escape(_PASTE_END), wire.with_ctrl(character)
        self._forms = re.compile(b"|".join(forms))
        self._last = b""
        self._in_paste = False

    def find(self, keys: bytes) -> int | None:
        # The end of the last read is searched too, since a read can end inside a sequence.
        known = len(self._last)
        data = self._last + keys
        self._last = data[-32:]
        for found in self._forms.finditer(data):
            if found.end() <= known:
                continue
            if found[0] in (_PASTE, _PASTE_END):
                self._in_paste = found[0] == _PASTE
            elif not self._in_paste:
                return max(found.start() - known, 0)
        return None


@contextmanager
def _signal_numbers() -> Iterator[_socket.socket]:
    reading, writing = _socket.socketpair()
    with closing(reading), closing(writing):
        writing.setblocking(False)
        signal.set_wakeup_fd(writing.fileno())
        for number in _SIGNALS:
            signal.signal(number, lambda *_: None)
        try:
            yield reading
        finally:
            signal.set_wakeup_fd(-1)


class _Relay:
    """Carries keys, sizes and output between the terminal and the session's holder."""

    def __init__(self, link: _socket.socket, screen: terminal.Screen, key: _DetachKey) -> None:
        self._link = link
        self._screen = screen
        self._key = key
        self.new_name: str | None = None
        self._replies = colours.Replies()
        self._unsent = bytearray()
        self._received = bytearray()
        # Sending never blocks, so that the detach key works while the holder is stuck.
        link.setblocking(False)

    def run(self, signals: _socket.socket, typed: bytes) -> _End:
        self._send(wire.frame(wire.KEEPS_HISTORY))
        self._send_size()
        if detached := self._type(typed):
            return detached
        link = self._link.fileno()
        sources = terminal.KEYS, signals.fileno(), link
        while True:
            readable, writable, _ = select.select(sources, [link] if self._unsent else [], [])
            if writable:
                self._send(b"")
            end = (
                (signals.fileno() in readable and self._take_signal(signals.recv(1)[0]))
                or (terminal.KEYS in readable and self._take_keys())
                or (link in readable and self._take_frames())
            )
            if end:
                # A late reply would be typed into the shell.
                self._replies.wait()
                return end

    def _send(self, data: bytes) -> None:
        self._unsent += data
        try:
            del self._unsent[: self._link.send(self._unsent)]
        except BlockingIOError:
            return
        except ConnectionError:
            # The holder has hung up. Its last frames, which are read next, say why.
            self._unsent.clear()

    def _send_size(self) -> None:
        self._send(wire.frame(wire.SIZE, b"%d %d" % terminal.size()))

    def _take_signal(self, number: int) -> _End | None:
        if number != signal.SIGWINCH:
            return _End(128 + number)
        self._send_size()
        return None

    def _take_keys(self) -> _End | None:
        if not (keys := os.read(terminal.KEYS, _READ_BYTES)):
            return _End(128 + signal.SIGHUP)
        known = self._replies.colours
        keys = self._replies.keys_in(keys)
        if (told := self._replies.colours) and told != known:
            self._send(wire.frame(wire.COLOURS, told.encode()))
        self._ask_colours()
        return self._type(keys)

    def _ask_colours(self) -> None:
        if self._replies.are_stale and self._screen.is_used:
            self._screen.show(self._replies.queries())

    def _type(self, keys: bytes) -> _End | None:
        place = self._key.find(keys)
        if keys[:place]:
            self._send(wire.frame(wire.INPUT, keys[:place]))
        return None if place is None else _End(0)

    def _take_frames(self) -> _End | None:
        try:
            data = self._link.recv(_READ_BYTES)
        except ConnectionError:
            data = b""
        if not data:
            raise CallError("The session's holder has gone, and its program with it")
        self._received += data
        for kind, payload in wire.take_frames(self._received):
            if kind == wire.OUTPUT:
                self._screen.show(payload)
            elif kind == wire.RESET:
                self._screen.empty()
            elif kind == wire.NAME:
                self.new_name = payload.decode()
            elif kind == wire.EXIT:
                return _End(int(payload), has_exited=True)
            elif kind == wire.REFUSAL:
                raise CallError(payload.decode())
        # Not before the first paint: after a refusal, the replies would go to the shell.
        self._ask_colours()
        return None


def attach(name: str, detach_key: str, typed: bytes = b"") -> int:
    from server.control import client

    with client.open_link() as (link, daemon):
        return show(link, daemon.token, name, detach_key, typed)


def show(
    link: _socket.socket, token: str, name: str, detach_key: str = "\\", typed: bytes = b""
) -> int:
    """Return the program's exit code, or 0 after detaching. `typed` are keys read already."""
    if os.environ.get("CODE_PREVIEW_SESSION") == name:
        raise CallError(f"This terminal is inside {name}, which cannot show itself")
    terminal.require("`code-preview session tail` prints the screen")
    with _signal_numbers() as signals:
        link.sendall(wire.ViewerHeader(name, os.environ.get("NVIM", "")).line(token))
        with terminal.lent() as screen:
            relay = _Relay(link, screen, _DetachKey(detach_key))
            end = relay.run(signals, typed)
    name = relay.new_name or name
    if end.has_exited:
        say(f"{name} exited with code {end.code}. `code-preview session kill {name}` dismisses it.")
    elif end.code == 0:
        say(f"Detached. `code-preview session attach {name}` goes back.")
    return end.code
