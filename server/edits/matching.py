"""Finds the text that a search-and-replace tool was asked to replace, as that tool would."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import Literal

from protocol.errors import LimitError
from protocol.limits import EDIT_MATCHES
from server.edits.budget import check_lines, check_size
from server.edits.file_edit import EditError
from server.edits.searching import PLAIN_CHARACTERS, Search, reindent, squeezed, straight_quotes
from server.review.text import shared_ends

# A match with typos may differ in this share of its characters.
_TYPO_SHARE = 0.1
# Only this many places are tried for one, since each is compared in full.
_TYPO_CANDIDATES = 50


@dataclass(frozen=True)
class Replacement:
    """One search and replace. With `every` it takes all matches, and else there must be one."""

    old: str = field(repr=False)
    new: str = field(repr=False)
    every: bool = False


@dataclass(frozen=True, kw_only=True)
class Matching:
    """How one agent's tools differ from an exact, unique match."""

    # What a match may differ in: curly quotes, any typography and the space at the ends of lines,
    # all space in and around lines, and typos between a first and a last line that are right.
    quotes: bool = False
    typography: bool = False
    spacing: bool = False
    typos: bool = False
    # The new text is shifted by as much as the match's indentation differs.
    reindents: bool = False
    # What it does in a file that mixes LF and CRLF. "by line": unchanged lines keep their endings.
    # "opening": the new text ends as the file's first lines do. "CRLF": the new text ends in CRLF.
    # "all CRLF": so does every line of the file.
    mixed: Literal["by line", "opening", "CRLF", "all CRLF"] = "by line"
    keeps_final_newline: bool = False
    # In a CRLF file, lines that are quoted with LF are found only loosely.
    needs_crlf: bool = False
    # Removing the text before a newline may remove that newline too.
    removes_newline: bool = False
    # With `every`, it reads `$$`, `$&` and the like in the new text as JavaScript does.
    expands_dollars: bool = False
    # An empty `old` makes a missing file, and fills an empty one.
    creates: bool = True
    fills_empty: bool = False
    # It can replace every match.
    has_every: bool = True
    # Its write tool may replace a file.
    overwrites: bool = True
    # The encodings in which it reads a file and writes it back.
    encodings: tuple[str, ...] = ("UTF-8",)


# A span of the text with LF endings, and what takes its place.
Match = tuple[int, int, str]
_Finder = Callable[[str, str, str, Matching], Iterator[Match]]


def find(name: str, text: str, wanted: Replacement, how: Matching) -> tuple[list[Match], bool]:
    """The matches of the strictest kind that has any, and whether they are exact."""
    finders: list[tuple[bool, _Finder]] = [
        (True, _verbatim),
        (how.quotes, _but_for_quotes),
        (how.typography, _but_for_typography),
        (how.spacing, _but_for_spacing),
        (how.typos, _but_for_typos),
    ]
    for finder in (finder for used, finder in finders if used and wanted.old):
        matches = _collect(name, finder(text, wanted.old, wanted.new, how), text)
        if len(matches) > 1 and not wanted.every:
            lines = ", ".join(str(text.count("\n", 0, start) + 1) for start, _, _ in matches[:5])
            raise EditError(
                f"The text to replace occurs {len(matches)} times in {name}, first at lines "
                f"{lines}. Include more of the lines around it."
            )
        if matches:
            in_doubt = how.removes_newline and not wanted.new and wanted.old + "\n" in text
            return matches, finder is _verbatim and not in_doubt
    raise EditError(f"The text to replace is not in {name}. Read the file, and quote it exactly.")


def _collect(name: str, found: Iterator[Match], text: str) -> list[Match]:
    """List the matches. Raise LimitError as soon as they are too many, or their result too long."""
    matches: list[Match] = []
    added = 0
    removed = 0
    for start, end, new in found:
        matches.append((start, end, new))
        added += len(new)
        removed += end - start
        check_size(name, added)
        if len(matches) > EDIT_MATCHES:
            raise LimitError(
                f"The text to replace is past the limit of {EDIT_MATCHES:,} matches in {name}. "
                "Include more of the text around it."
            )
    check_size(name, len(text) + added - removed)
    return matches


def _starts(text: str, old: str) -> Iterator[int]:
    start = text.find(old)
    while start >= 0:
        yield start
        start = text.find(old, start + len(old))


def _verbatim(text: str, old: str, new: str, matching: Matching) -> Iterator[Match]:
    takes_newline = matching.removes_newline and not new and not old.endswith("\n")
    for start in _starts(text, old):
        end = start + len(old)
        is_whole = (start == 0 or text[start - 1] == "\n") and text.startswith("\n", end)
        yield start, end + (takes_newline and is_whole), new


def _but_for_quotes(text: str, old: str, new: str, _: Matching) -> Iterator[Match]:
    # What the model only repeated keeps the file's quotes.
    head, tail = shared_ends(old, new)
    changed = new[head : len(new) - tail]
    for start in _starts(straight_quotes(text), straight_quotes(old)):
        yield start + head, start + len(old) - tail, changed


def _but_for_typography(text: str, old: str, new: str, _: Matching) -> Iterator[Match]:
    """Search the text without its trailing space. A regular expression would be quadratic."""
    check_lines("An edit that matches only loosely", text, old)
    lines = [line.translate(PLAIN_CHARACTERS) for line in text.split("\n")]
    trimmed = [line.rstrip() for line in lines]
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    trimmed_offsets = list(accumulate((len(line) + 1 for line in trimmed), initial=0))
    quoted = old.translate(PLAIN_CHARACTERS).split("\n")
    sought = "\n".join(line.rstrip() for line in quoted)
    space = quoted[-1].removeprefix(quoted[-1].rstrip())
    done = 0
    for found in _starts("\n".join(trimmed), sought) if old.strip() else ():
        first = bisect_right(trimmed_offsets, found) - 1
        last = first + len(quoted) - 1
        start = offsets[first] + found - trimmed_offsets[first]
        column = found + len(sought) - trimmed_offsets[last]
        has_space = lines[last].startswith(space, column)
        if start >= done and (has_space or column == len(trimmed[last])):
            done = offsets[last] + (column + len(space) if has_space else len(lines[last]))
            yield start, done, new


def _but_for_spacing(text: str, old: str, new: str, matching: Matching) -> Iterator[Match]:
    check_lines("An edit that matches only loosely", text, old, new)
    search = Search(text.split("\n"))
    sought = old.removesuffix("\n").split("\n")

    def firsts() -> Iterator[int]:
        start = 0
        while (first := search.find(sought, squeezed, start)) is not None:
            yield first
            start = first + len(sought)

    return _whole_lines(search.lines, firsts() if old.strip() else iter(()), old, new, matching)


def _but_for_typos(text: str, old: str, new: str, matching: Matching) -> Iterator[Match]:
    check_lines("An edit that matches only loosely", text, old, new)
    lines = text.split("\n")
    have = [line.strip() for line in lines]
    sought = [line.strip() for line in old.removesuffix("\n").split("\n")]
    framed = (
        first
        for first in range(len(have) - len(sought) + 1)
        if have[first] == sought[0] and have[first + len(sought) - 1] == sought[-1]
    )
    allowed = _TYPO_SHARE * sum(map(len, sought))
    close = [
        first
        for first in islice(framed, _TYPO_CANDIDATES)
        if sum(map(_distance, sought, have[first : first + len(sought)])) <= allowed
    ]
    # A guess is worth showing only when there is no other.
    return _whole_lines(lines, iter(close if len(close) == 1 else ()), old, new, matching)


def _distance(a: str, b: str) -> int:
    """How far two lines differ: no less than their edit distance, but found in linear time."""
    return max(len(a), len(b)) - sum(shared_ends(a, b))


def _whole_lines(
    lines: Sequence[str], firsts: Iterator[int], old: str, new: str, matching: Matching
) -> Iterator[Match]:
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    sought = old.removesuffix("\n").split("\n")
    given = new.split("\n")
    for first in firsts:
        found = lines[first : first + len(sought)]
        end = offsets[first + len(sought)] - (not old.endswith("\n"))
        shifted = reindent(given, sought, found) if matching.reindents else given
        yield offsets[first], min(end, offsets[-1] - 1), "\n".join(shifted)
