"""What an agent's search-and-replace tool, or its write tool, makes of a file."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import Literal

from server.edits.file_edit import Computed, EditError, FileEdit
from server.edits.searching import STRAIGHT_QUOTES, Search, opens_in_crlf, reindent, squeezed
from server.review.text import BOM, Form

_TYPO_SHARE = 0.1
# Each is compared in full, and a file can have any number of them.
_TYPO_CANDIDATES = 50


@dataclass(frozen=True)
class Replacement:
    old: str = field(repr=False)
    new: str = field(repr=False)
    every: bool = False


@dataclass(frozen=True, kw_only=True)
class Matching:
    """How one agent's tools differ from an exact, unique match."""

    # What is forgiven: curly quotes, the space in and around lines, a slip between sound lines.
    quotes: bool = False
    spacing: bool = False
    typos: bool = False
    reindents: bool = False
    # In a file with mixed endings, new lines take the commoner one, that of the opening lines,
    # or CRLF; or all lines take CRLF.
    mixed: Literal["commoner", "opening", "CRLF", "all CRLF"] = "commoner"
    keeps_final_newline: bool = False
    # In a CRLF file, lines that are quoted with LF are found only loosely.
    needs_crlf: bool = False
    # Removing the text before a newline may remove that newline too.
    removes_newline: bool = False
    # Whether an empty `old` makes a file or fills one, `every` exists, and a write may replace.
    creates: bool = True
    fills_empty: bool = False
    has_every: bool = True
    overwrites: bool = True


CLAUDE = Matching(quotes=True, fills_empty=True, removes_newline=True)
COPILOT = Matching(
    quotes=True,
    spacing=True,
    reindents=True,
    mixed="opening",
    needs_crlf=True,
    removes_newline=True,
    creates=False,
    has_every=False,
    overwrites=False,
)
GEMINI = Matching(
    spacing=True, typos=True, reindents=True, mixed="all CRLF", keeps_final_newline=True
)
OPENCODE = Matching(spacing=True, typos=True, mixed="CRLF")

# A span of the text with LF endings, and what takes its place.
_Match = tuple[int, int, str]
_Finder = Callable[[str, str, str, Matching], Iterator[_Match]]


def replace(name: str, replacements: Sequence[Replacement], matching: Matching) -> FileEdit:
    """Each replacement works on the result of the one before."""

    def compute(text: str | None) -> Computed:
        if not replacements:
            raise EditError(f"The edit of {name} has no replacements.")
        exact = True
        for number, replacement in enumerate(replacements, 1):
            where = f"{name} (replacement {number})" if len(replacements) > 1 else name
            step = _apply(where, text, replacement, matching)
            text, exact = step.text, exact and step.exact
        return Computed(text, exact)

    return FileEdit(name, compute)


def overwrite(name: str, text: str, matching: Matching) -> FileEdit:
    """A write tool's call."""

    def compute(present: str | None) -> Computed:
        if present is not None and not matching.overwrites:
            raise EditError(f"{name} already exists. Edit it instead.")
        if matching.mixed == "all CRLF" and "\r\n" in (present or ""):
            return Computed(_crlf(text))
        return Computed(text)

    return FileEdit(name, compute, reads=False)


def explicit(name: str, before: str | None, after: str, matching: Matching) -> Replacement:
    """A replacement that leaves the agent nothing to guess, and gives exactly `after`."""
    old = (before or "").removeprefix(BOM)
    new = after.removeprefix(BOM) if old != (before or "") else after
    whole = Replacement(old, new) if matching.needs_crlf else Replacement(_lf(old), _lf(new))
    if not old:
        whole = Replacement(old, after)
    if _apply(name, before, whole, matching).text == after:
        return whole
    raise EditError(
        f"The edit tool cannot write the reviewed text of {name} exactly: "
        "it would change line endings, the final newline or the BOM."
    )


def _lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _crlf(text: str) -> str:
    return _lf(text).replace("\n", "\r\n")


def _apply(name: str, text: str | None, replacement: Replacement, matching: Matching) -> Computed:
    if not replacement.old:
        if not matching.creates or text or (text == "" and not matching.fills_empty):
            raise EditError(f"The text to replace in {name} is empty. Quote the lines to change.")
        return Computed(replacement.new)
    if text is None:
        raise EditError(f"{name} does not exist.")
    old, new = _lf(replacement.old), _lf(replacement.new)
    bom = BOM if text.startswith(BOM) else ""
    if bom:
        text, old, new = (each.removeprefix(BOM) for each in (text, old, new))
    every = replacement.every and matching.has_every
    matches, exact = _find(name, _lf(text), Replacement(old, new, every), matching)
    result = _splice(text, matches, matching)
    if matching.keeps_final_newline and result:
        result = _ending_like(text, result)
    if matching.mixed == "all CRLF" and "\r\n" in text:
        result = _crlf(result)
    elif matching.spacing and Form.of(text).endings == "mixed" and ("\n" in old or not exact):
        # Which ending each line would get is unknown, and no explicit input can settle it.
        raise EditError(f"{name} mixes line endings. Replace exact text within one line at a time.")
    elif matching.needs_crlf and "\r\n" in text:
        exact &= _crlf(replacement.old) == replacement.old
    return Computed(bom + result, exact)


def _ending_like(text: str, result: str) -> str:
    if text.endswith("\n"):
        return result if result.endswith("\n") else result + "\n"
    return result.removesuffix("\n").removesuffix("\r")


def _find(name: str, text: str, wanted: Replacement, how: Matching) -> tuple[list[_Match], bool]:
    finders: list[tuple[bool, _Finder]] = [
        (True, _verbatim),
        (how.quotes, _but_for_quotes),
        (how.spacing, _but_for_spacing),
        (how.typos, _but_for_typos),
    ]
    for finder in (finder for used, finder in finders if used and wanted.old):
        matches = list(finder(text, wanted.old, wanted.new, how))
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


def _starts(text: str, old: str) -> Iterator[int]:
    start = text.find(old)
    while start >= 0:
        yield start
        start = text.find(old, start + len(old))


def _verbatim(text: str, old: str, new: str, matching: Matching) -> Iterator[_Match]:
    takes_newline = matching.removes_newline and not new and not old.endswith("\n")
    for start in _starts(text, old):
        end = start + len(old)
        is_whole = (start == 0 or text[start - 1] == "\n") and text.startswith("\n", end)
        yield start, end + (takes_newline and is_whole), new


def _shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items the two have in common at the start, and then at the end."""

    def run(a: Sequence[str], b: Sequence[str]) -> int:
        differing = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
        return next(differing, min(len(a), len(b)))

    head = run(old, new)
    return head, run(old[head:][::-1], new[head:][::-1])


def _but_for_quotes(text: str, old: str, new: str, _: Matching) -> Iterator[_Match]:
    # What the model only repeated keeps the file's quotes.
    head, tail = _shared_ends(old, new)
    for start in _starts(text.translate(STRAIGHT_QUOTES), old.translate(STRAIGHT_QUOTES)):
        yield start + head, start + len(old) - tail, new[head : len(new) - tail]


def _but_for_spacing(text: str, old: str, new: str, matching: Matching) -> Iterator[_Match]:
    search, sought = Search(text.split("\n")), old.removesuffix("\n").split("\n")

    def firsts() -> Iterator[int]:
        start = 0
        while (first := search.find(sought, squeezed, start)) is not None:
            yield first
            start = first + len(sought)

    return _whole_lines(search.lines, firsts() if old.strip() else iter(()), old, new, matching)


def _but_for_typos(text: str, old: str, new: str, matching: Matching) -> Iterator[_Match]:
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
    """No less than the edit distance, and found in linear time."""
    return max(len(a), len(b)) - sum(_shared_ends(a, b))


def _whole_lines(
    lines: Sequence[str], firsts: Iterator[int], old: str, new: str, matching: Matching
) -> Iterator[_Match]:
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    sought, given = old.removesuffix("\n").split("\n"), new.split("\n")
    for first in firsts:
        found = lines[first : first + len(sought)]
        end = offsets[first + len(sought)] - (not old.endswith("\n"))
        shifted = reindent(given, sought, found) if matching.reindents else given
        yield offsets[first], min(end, offsets[-1] - 1), "\n".join(shifted)


def _splice(text: str, matches: list[_Match], matching: Matching) -> str:
    """Put the matches into the text as it is on disk, so that other lines keep their endings."""
    # Where each CRLF is in the text with LF endings.
    crlfs = [found.start() - count for count, found in enumerate(re.finditer("\r\n", text))]
    by_rule = {"commoner": 2 * len(crlfs) > text.count("\n"), "opening": opens_in_crlf(text)}
    uses_crlf = by_rule.get(matching.mixed, bool(crlfs))
    pieces, done = [], 0
    for start, end, new in matches:
        pieces += [text[done : start + bisect_left(crlfs, start)], _crlf(new) if uses_crlf else new]
        done = end + bisect_left(crlfs, end)
    return "".join([*pieces, text[done:]])
