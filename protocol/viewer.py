"""What a viewer and the daemon say to each other. It is light, so that attaching starts quickly.

After one line of greeting, each frame is a letter, a length in four bytes, and a payload.
"""

import os
import re
import struct
from collections import namedtuple
from collections.abc import Iterator

from protocol.errors import InvalidRequestError

GREETING = b"viewer-1"
HEAD = struct.Struct(">cI")

# The viewer sends these.
INPUT = b"i"  # Keys.
SIZE = b"s"  # "COLUMNS ROWS".
HIDDEN = b"h"  # Nobody sees the viewer until its next size.
COLOURS = b"c"  # The viewer's colours, in the form of `COLOUR_LIST`.
KEEPS_HISTORY = b"k"  # Its terminal has a history of its own, which a reset does not erase.
# The daemon sends these.
OUTPUT = b"o"  # Text for the terminal. No escape sequence spans two frames.
RESET = b"r"  # The terminal must be emptied, history and all, unless it keeps that.
NAME = b"n"  # The name that the session has been given.
EXIT = b"x"  # The program's exit code.
REFUSAL = b"e"  # Why there is nothing to view.

# "rrggbb" for the foreground, the background and perhaps the first 16 of the palette, with spaces.
COLOUR_LIST = re.compile(r"[0-9a-fA-F]{6} [0-9a-fA-F]{6}(?:(?: [0-9a-fA-F]{6}){16})?")

# The private modes that decide what keys, the mouse and a paste send.
INPUT_MODES = (1, 9, 66, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 1016, 2004)
PLAIN_INPUT = "".join(f"\x1b[?{mode}l" for mode in INPUT_MODES) + "\x1b>\x1b[=0;1u\x1b[>4m"
# Resets the margins, colours and character set for the text that follows.
# The cursor stays where it is.
PLAIN_TEXT = "\x1b[?69l\x1b7\x1b[r\x1b8\x1b[0m\x1b]8;;\x1b\\\x1b(B\x0f\x1b[4l\x1b[?5l\x1b[?7h"


def with_ctrl(character: str) -> bytes:
    """A pattern for this key with Ctrl, in whichever form the program has asked for."""
    code = ord(character)
    # In Kitty's keyboard protocol the modifiers may include Caps Lock and Num Lock.
    kitty = rb"\x1b\[%d(?::\d*)*;(?:5|69|133|197)(?::1)?u" % code
    return b"|".join([re.escape(bytes([code & 0x1F])), kitty, rb"\x1b\[27;5;%d~" % code])


def frame(kind: bytes, payload: bytes = b"") -> bytes:
    return HEAD.pack(kind, len(payload)) + payload


def take_frames(received: bytearray) -> Iterator[tuple[bytes, bytes]]:
    """Yield each whole frame as its kind and payload, and remove it from `received`."""
    while len(received) >= HEAD.size:
        kind, length = HEAD.unpack_from(received)
        if len(received) < (end := HEAD.size + length):
            return
        payload = bytes(received[HEAD.size : end])
        del received[:end]
        yield kind, payload


class ViewerHeader(namedtuple("ViewerHeader", "session editor")):
    """The line with which a viewer opens its connection."""

    session: str
    # The address of the Neovim that the viewer is in, if it is in one.
    editor: str

    def line(self, token: str) -> bytes:
        fields = (os.fsencode(field).hex().encode() for field in self)
        return b" ".join([GREETING, token.encode(), *fields]) + b"\n"

    @classmethod
    def parse(cls, fields: list[bytes]) -> "ViewerHeader":
        try:
            session, editor = (os.fsdecode(bytes.fromhex(field.decode())) for field in fields)
        except ValueError:
            raise InvalidRequestError("The viewer's header cannot be read") from None
        return cls(session, editor)
