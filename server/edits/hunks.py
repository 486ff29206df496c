"""Applies the hunks of a patch to one file's text, in an agent's dialect."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from server.edits.budget import Clock, check_lines, check_size
from server.edits.file_edit import Computed, EditError
from server.edits.patch_syntax import Hunk
from server.edits.searching import Fold, Search, opens_in_crlf, plain, reindent, squeezed, verbatim
from server.review.text import BOM

_FOLDS: tuple[Fold, ...] = (verbatim, str.rstrip, str.strip, plain)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How one agent's patch tool finds lines and writes them. The defaults are Codex's."""

    # It takes what Codex refuses, such as hunks out of order, part of an anchor or a file twice.
    # We do not know such a tool's rules in full, so only its plainest patches count as exact.
    lenient: bool = False
    # Added lines are shifted by as much as the match's indentation differs.
    reindents: bool = False
    # A hunk that only adds goes after its @@ line, and not at the file's end.
    inserts_at_anchor: bool = False
    # Whether Add File may replace a file.
    overwrites: bool = True
    # A file without a final newline stays so. Otherwise it gets one.
    keeps_final_newline: bool = False
    # An empty last line is taken for the final newline, and so lost.
    absorbs_blank: bool = False
    # A BOM is set aside and put back, whatever the patch says.
    keeps_bom: bool = False
    # Where line endings come from. "first": added lines end as the first line does, and a CR alone
    # ends a line too. "opening": all end as most of the first few do. "patch": each as it is sent.
    endings: Literal["first", "opening", "patch"] = "first"

    def split(self, text: str) -> list[str]:
        """The lines with their endings. `str.splitlines` would also break at a form feed."""
        line = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+" if self.endings == "first" else r".*\n|.+"
        # `findall` would stop all other threads until it is done.
        return [found[0] for found in re.finditer(line, text)]

    def ending(self, lines: Sequence[str]) -> str:
        """The ending that the tool gives to a line that it adds to these."""
        if self.endings == "first":
            return (lines[0].removeprefix(bare(lines[0])) if lines else "") or "\n"
        return "\r\n" if opens_in_crlf("".join(lines[:6])) else "\n"


@dataclass(frozen=True)
class _Placed:
    """A hunk at its place: the file's lines from `start` to `end` become `lines`."""

    start: int
    end: int
    # With their endings.
    lines: list[str]
    exact: bool


def bare(line: str) -> str:
    """The line without its ending."""
    return line.removesuffix("\n").removesuffix("\r")


def apply(name: str, text: str, hunks: Sequence[Hunk], dialect: Dialect) -> Computed:
    """The text with these hunks applied. Raise EditError if one does not fit."""
    # A patch may quote the BOM with the first line. The lenient agents let it leave it out, too.
    quoted = any(line.startswith(BOM) for hunk in hunks for line in hunk.without("+")[:1])
    bom = BOM if dialect.lenient and text.startswith(BOM) and not quoted else ""
    file = _File(name, text.removeprefix(bom), dialect)
    placed = sorted((file.place(hunk) for hunk in hunks), key=lambda each: (each.start, each.end))
    if any(a.end > b.start for a, b in pairwise(placed)):
        raise EditError(f"Two hunks change the same lines of {name}.")
    lines = []
    done = 0
    for each in placed:
        lines += [*file.lines[done : each.start], *each.lines]
        done = each.end
    lines += file.lines[done:]
    if dialect.endings == "opening":
        lines = [bare(line) + file.ending for line in lines]
    is_unusual = not (file.lines and lines and bare(lines[-1])) or text.startswith(BOM)
    is_unusual |= dialect.endings == "patch" and "\r" in text
    exact = all(each.exact for each in placed) and not (dialect.lenient and is_unusual)
    result = "".join(lines)
    if dialect.keeps_final_newline and file.is_unterminated:
        result = result.rstrip("\r\n")
    return Computed(bom + result.removeprefix(bom), exact)


class _File:
    """A file's lines, in which each hunk is sought from the end of the one before."""

    def __init__(self, name: str, text: str, dialect: Dialect) -> None:
        check_lines(name, text)
        self._clock = Clock(name)
        self._placed_size = 0
        self.lines = dialect.split(text)
        self.is_unterminated = bool(text) and bare(self.lines[-1]) == self.lines[-1]
        self.ending = dialect.ending(self.lines)
        self._name = name
        self._dialect = dialect
        if self.is_unterminated:
            self.lines[-1] += self.ending
        self._search = Search([bare(line) for line in self.lines])
        self._folds = (*_FOLDS, squeezed) if dialect.lenient else _FOLDS
        self._cursor = 0
        self._exact = True

    def place(self, hunk: Hunk) -> _Placed:
        self._exact = not (self._dialect.lenient and hunk.at_end)
        for anchor in hunk.anchors:
            self._cursor = self._anchor(anchor) + 1
        body = hunk.lines
        old = hunk.without("+")
        if not old:
            at_anchor = self._dialect.inserts_at_anchor and hunk.anchors
            start = self._cursor if at_anchor else len(self.lines)
            # Beside a blank last line or another hunk, the agents disagree on where the end is.
            self._exact = False
        elif (found := self._locate(old, hunk)) is not None:
            start = found
        elif body[-1] == " " and old[1:] and (found := self._locate(old[:-1], hunk)) is not None:
            # Models leave a blank line between hunks, which reads as context.
            start = found
            body, old = body[:-1], old[:-1]
            self._exact = False
        else:
            quoted = "\n".join(old[:10])
            raise EditError(
                f"These lines are not in {self._name}, or not after the hunk or the @@ line that "
                f"comes before them:\n{quoted}"
            )
        if old:
            self._cursor = start + len(old)
        lines = self._lines(body, old, start)
        self._placed_size += sum(map(len, lines))
        check_size(self._name, self._placed_size)
        return _Placed(start, start + len(old), lines, self._exact)

    def _anchor(self, anchor: str) -> int:
        found = self._find([anchor], self._cursor)
        if found is None and self._dialect.lenient:
            self._exact = False
            lines = self._search.lines
            part = anchor.strip()
            found = next((n for n in range(self._cursor, len(lines)) if part in lines[n]), None)
        if found is None:
            raise EditError(f"No line of {self._name} is {anchor!r}. After @@ comes a whole line.")
        return found

    def _locate(self, old: list[str], hunk: Hunk) -> int | None:
        start = max(self._cursor, len(self.lines) - len(old)) if hunk.at_end else self._cursor
        found = self._find(old, start)
        if not self._dialect.lenient:
            return found
        if found is not None:
            # Of several matches, another dialect may choose another.
            self._exact &= self._search.is_unique(old)
            # Copilot CLI can misplace lines that start with a blank one.
            self._exact &= old[0].strip() != ""
            return found
        self._exact = False
        # The anchor may be repeated as the first line of context.
        found = self._find(old, max(self._cursor - 1, 0)) if hunk.anchors else None
        return self._find(old, 0) if found is None else found

    def _find(self, wanted: list[str], start: int) -> int | None:
        self._clock.check()
        for fold in self._folds:
            if (found := self._search.find(wanted, fold, start)) is not None:
                self._exact &= fold is verbatim
                return found
        return None

    def _lines(self, body: list[str], old: list[str], start: int) -> list[str]:
        added = [line[1:] for line in body if line[0] == "+"]
        if self._dialect.reindents:
            added = reindent(added, old, self._search.lines[start : start + len(old)])
        new = iter(added)
        present = iter(self.lines[start : start + len(old)])
        lines = []
        for line in body:
            taken = next(new) + self.ending if line[0] == "+" else next(present)
            if line[0] != "-":
                lines.append(taken)
        return lines
