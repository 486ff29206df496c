"""Resizes the grid, given what the program wrote in answer, so that no text doubles or is lost.

A program that repaints erases the screen and prints the end of its transcript again. Some of that
is in the history already, and some of what it erased it will not print. So we find where the new
frame starts in the old text, keep what is before that, and put the frame after it.
"""

import re
from contextlib import closing
from itertools import pairwise, takewhile
from os.path import commonprefix
from typing import NamedTuple

from server.sessions import Size
from server.sessions.holder.grid import Grid

_CLEAR = re.compile(
    rb"(?:\x1b\[(?:1;1)?H(?:\x1b\[0?J|\x1b\[2J|(?:\x1b\[2K\x1b\[1?B){2,})|\x1b\[2J)"
    rb"(?:\x1b\[(?:[23]J|2K|(?:1;1)?H))*"
)
# Going back up over the last frame, by a count of rows that the new width would make wrong.
_REWIND = re.compile(rb"\r?\x1b\[\d*A\r?\x1b\[0?J|(?:\x1b\[2K\x1b\[1?A){2,}\x1b\[2K\x1b\[1?G")
# A shell goes back to the start of its prompt, and erases it.
_ERASE_PROMPT = re.compile(
    rb"(?:[\r\x08]|\x1b\[[0-9;?]*+[ABDGmhl])*+\x1b\[[02]?[JK]"
    rb"(?:[\r\x08]|\x1b\[[0-9;?]*+[ABDGJKmhl])*+"
)
_STYLE = re.compile(r"\x1b\[[0-9;:]*m")
# Spaces, rules and borders change with the width.
_LAYOUT = re.compile(rf"{_STYLE.pattern}|[\s\u2500-\u259f]+")
_PIECE = re.compile(rf"{_STYLE.pattern}|.")
# Fewer equal characters than this could be chance.
ANCHOR = 24
_TITLE_LINES = 4
# Up to this many old lines may go although the frame lacks them: a prompt and a status, drawn anew.
_FOOTER_LINES = 6
# Each frame costs a rewrite of the history, and a program that clears more often is animating.
_MOST_FRAMES = 4


def key(text: str) -> str:
    """The characters of a text that stay the same at any width."""
    return _LAYOUT.sub("", text)


class _Overlap(NamedTuple):
    # How many characters agree, and how many at the end of the old text the frame replaces.
    length: int
    replaced: int


def _overlap(old: str, screen: int, frame: str) -> _Overlap | None:
    """Find where the frame starts in the old text, if it does.

    Both texts are keys. `screen` counts the characters of `old` that are on the screen.
    """
    history = len(old) - screen
    found = []
    start = max(0, history - len(frame))
    while len(frame) >= ANCHOR and (start := old.find(frame[:ANCHOR], start)) >= 0:
        rest = old[start:]
        length = len(frame if rest.startswith(frame) else commonprefix([rest, frame]))  # noqa: RUF071
        # An overlap must reach the screen, or it would drop history that the program never erased.
        if start + length >= history:
            found.append(_Overlap(length, len(rest)))
        if length == min(len(rest), len(frame)) and len(rest) <= len(frame):
            break
        start += 1
    if found:
        return max(reversed(found), key=lambda each: each.length)
    # The frame may reach further back than the history does.
    oldest = old[: max(history, ANCHOR)]
    return _Overlap(len(oldest), len(old)) if len(oldest) >= ANCHOR and oldest in frame else None


def _cut(lines: list[str], count: int) -> tuple[list[str], list[str]]:
    """Split the lines before their last `count` key characters, within a line if need be."""
    place = len(lines)
    while count > 0:
        place -= 1
        count -= len(key(lines[place]))
    if count == 0:
        return lines[:place], lines[place:]
    pieces = _PIECE.findall(lines[place])
    taken = 0
    while count < 0:
        count += len(key(pieces[taken]))
        taken += 1
    return [*lines[:place], "".join(pieces[:taken])], ["".join(pieces[taken:]), *lines[place + 1 :]]


def _without_title(lines: list[str], screen: int, title: int) -> list[str]:
    if not title:
        return lines
    history, shown = _cut(lines, screen)
    return history + _cut(shown, screen - title)[1]


def _kept(grid: Grid, frame: list[str]) -> tuple[list[str], bool]:
    """The old lines that come before the frame, and whether it took the place of any."""
    lines = grid.styled(0).split("\r\n")
    screen = key(grid.text())
    old = key("".join(lines))
    keys = [key(line) for line in frame]
    best, best_title = _Overlap(0, 0), 0
    for skipped in range(_TITLE_LINES + 1):
        # A title that is pinned to the top is in both, and says nothing of where the rest belongs.
        title = len(head) if screen.startswith(head := "".join(keys[:skipped])) else 0
        untitled = old[: len(old) - len(screen)] + screen[title:]
        found = _overlap(untitled, len(screen) - title, "".join(keys[skipped:]))
        if found and found.length > best.length:
            best, best_title = found, title
    kept, dropped = _cut(_without_title(lines, len(screen), best_title), best.replaced)
    whole = "".join(keys)
    if not best.length or sum(key(line) not in whole for line in dropped) > _FOOTER_LINES:
        return lines, False
    # The frame brings its own blank lines and rules.
    for _ in takewhile(lambda each: not each, keys):
        if kept and not key(kept[-1]):
            kept.pop()
    return kept, True


def _lines_of(repaint: bytes, size: Size) -> list[str]:
    with closing(Grid(size)) as scratch:
        scratch.feed(repaint)
        return scratch.styled(0).split("\r\n")


def _rewrite(grid: Grid, size: Size, lines: list[str], newlines: int) -> None:
    """Resize the grid and replace its text. It stays the same grid, so that its modes do too."""
    wraps = grid.mode(7)
    grid.feed("\x1b[0m\x1b[r\x1b[?7h\x1b[H\x1b[J\x1b[3J")
    grid.resize(size)
    if any(lines):
        grid.feed("\r\n".join(lines) + "\x1b[0m" + "\r\n" * newlines)
    grid.feed("" if wraps else "\x1b[?7l")


def resize(grid: Grid, size: Size, output: bytes) -> None:
    """Resize the grid and feed it `output`: all that was written since the PTY took that size."""
    if not (grid.on_alternate or b"\x1b[?1049h" in output):
        if starts := [found.start() for found in _CLEAR.finditer(output)][:_MOST_FRAMES]:
            # What comes before the first was written for the old size.
            grid.feed(output[: starts[0]])
            for start, end in pairwise([*starts, len(output)]):
                repaint = output[start:end].replace(b"\x1b[3J", b"")
                _rewrite(grid, size, _kept(grid, _lines_of(repaint, size))[0], size.rows)
                grid.feed(b"\x1b[H" + repaint)
            return
        if rewind := _REWIND.search(output):
            grid.feed(output[: rewind.start()])
            output, repaint = output[rewind.start() :], output[rewind.end() :]
            lines, replaces = _kept(grid, _lines_of(repaint, size))
            if replaces:
                _rewrite(grid, size, lines, 1)
                grid.feed(repaint)
                return
        if erasing := _ERASE_PROMPT.match(output):
            # It has counted the rows at the old width, so they must go before they reflow.
            grid.feed(erasing[0])
            output = output[erasing.end() :]
    grid.resize(size)
    grid.feed(output)
