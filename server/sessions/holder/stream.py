"""Cuts a program's output between escape sequences, and takes out what a viewer would answer."""

import re

from protocol.limits import GRID_COLUMNS

# A string that has not ended by this length is dropped.
_LONGEST_SEQUENCE = 256 * 1024
_STRING = rb"[^\x1b\x07\x18\x1a]*+"
_OPEN_SEQUENCE = re.compile(rb"\x1b(?:[\]PX^_]%s\x1b?|\[[0-?]*+[ -/]*+|[ -/]*+)\Z" % _STRING)
_OPEN_CHARACTER = re.compile(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")

_END = rb"(?:\x07|\x1b\\)"
# Titles, notifications and writes to the clipboard, which are nowhere on the grid's screen.
_SIGNAL = rb"\](?:[029];|777;|52;[a-z0-9]*;(?!\?))%s%s" % (_STRING, _END)
_SIGNALS = re.compile(rb"(\x1b%s|\x07)|\x1b[\]PX^_]%s%s?" % (_SIGNAL, _STRING, _END))
_WITHHELD = re.compile(
    rb"""\x1b
    # Most are colours and moves, which this passes over three times as fast
    (?! \[ [0-9;]*+ [mHK] )
    (?:
        # Attributes, status, windows, modes, version, keyboard, parameters, checksums, graphics
        \[ (?: [0-?]*+ (?: [cntx] | \$[puw] | \*y | "v | '\| | \#[R|] )
             | > [0-9;]*+ q | \? [0-9;]*+ [umSg] )
        # Modes that make a terminal send reports unasked
      | \[\? ( (?:[0-9]*+;)*? (?:2031|2048) (?:;[0-9]*+)*+ ) h
        # Every string but a signal or a link: they ask, or set what no repaint would bring back
      | (?! %s | \]8; ) [\]PX^_] %s %s?
      | Z
    )"""
    % (_SIGNAL, _STRING, _END),
    re.VERBOSE,
)
# A repeat by a count of four digits or more, and the modes with which a program sets the width.
_UNRULY = re.compile(
    rb"\x1b\[(?:([0-9]{4,}+)b|\?((?:[0-9]*+;)*?0*+(?:3|40)(?:;[0-9]*+)*+)([hlsr]))"
)
# After one of these, a terminal that missed it cannot be brought up to date from the screen alone.
NEEDS_FULL_REPAINT = re.compile(rb"\x1b(?:c|\[3J|\[\?(?:[0-9]*;)*(?:47|1047|1049)[;hl])")


class Splitter:
    """Cuts output into the pieces that the grid and the viewers get.

    An unfinished end is kept back, so that a viewer can join or leave between any two pieces.
    Nothing in a piece resizes a terminal, or repeats a character for longer than the widest row.
    """

    def __init__(self) -> None:
        self._kept = b""

    def whole(self, data: bytes) -> bytes:
        data = self._kept + data
        # A last ESC may be half of a string's terminator.
        start = max(data.rfind(b"\x1b", 0, -1), 0)
        found = (
            _OPEN_SEQUENCE.match(data, start)
            or _OPEN_SEQUENCE.match(data, len(data) - 1)
            or _OPEN_CHARACTER.search(data, len(data) - 3)
        )
        cut = found.start() if found else len(data)
        self._kept = data[cut:] if len(data) - cut < _LONGEST_SEQUENCE else b"\x1bX"
        return _UNRULY.sub(_tamed, data[:cut]) if b"\x1b" in data else data[:cut]


def _tamed(found: re.Match[bytes]) -> bytes:
    if found[1]:
        return b"\x1b[%db" % min(int(found[1].lstrip(b"0")[:5] or 1), GRID_COLUMNS)
    modes = [mode for mode in found[2].split(b";") if mode.lstrip(b"0") not in (b"3", b"40")]
    return b"\x1b[?%s%s" % (b";".join(modes), found[3]) if modes else b"\x1b\\"


def _stand_in(found: re.Match[bytes]) -> bytes:
    modes = set((found[1] or b"").split(b";")) - {b"", b"2031", b"2048"}
    # A lone terminator does nothing, and keeps the bytes on either side from making a new query.
    return b"\x1b[?%sh" % b";".join(sorted(modes)) if modes else b"\x1b\\"


def without_queries(data: bytes) -> bytes:
    """The output as a viewer gets it. Only the grid may answer, or the program would hear twice."""
    passed = _WITHHELD.sub(_stand_in, data) if b"\x1b" in data else data
    return passed.replace(b"\x05", b"\x00")


def signals(data: bytes) -> bytes:
    """Only the bells, titles, notifications and writes to the clipboard."""
    may_have_one = b"\x07" in data or b"\x1b]" in data
    return b"".join(_SIGNALS.findall(data)) if may_have_one else b""
