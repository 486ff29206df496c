"""Finds a run of lines in a file, with a chosen amount of forgiveness."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate

from server.edits.budget import check_size

# A fold removes what a match may differ in: two lines match if it makes them equal.
Fold = Callable[[str], str]

_STRAIGHT_QUOTES = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}
PLAIN_CHARACTERS = {
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys(range(0x2018, 0x201C), "'"),
    **dict.fromkeys(range(0x201C, 0x2020), '"'),
    **dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000], " "),
}


def verbatim(line: str) -> str:
    return line


def straight_quotes(text: str) -> str:
    # On a large text outside ASCII, `translate` would stop all other threads for seconds.
    for curly, straight in _STRAIGHT_QUOTES.items():
        text = text.replace(curly, straight)
    return text


def plain(line: str) -> str:
    """The line trimmed, with typographic dashes, quotes and spaces in ASCII."""
    return line.strip().translate(PLAIN_CHARACTERS)


def squeezed(line: str) -> str:
    """The line trimmed, with each run of whitespace as one space."""
    return " ".join(line.split())


class _Index:
    """The folded lines as one string, since `str.find` is linear however much they repeat."""

    def __init__(self, lines: list[str]) -> None:
        self._text = "\n".join(["", *lines, ""])
        self._offsets = array("q", accumulate((len(line) + 1 for line in lines), initial=0))
        self._last = {line: number for number, line in enumerate(lines)}

    def find(self, wanted: list[str], start: int) -> int | None:
        # Without this bound, each of many hunks would scan the rest of the file in vain.
        latest = min(self._last.get(line, -1) - place for place, line in enumerate(wanted))
        if latest < start:
            return None
        end = self._offsets[latest + len(wanted)] + 1
        found = self._text.find("\n".join(["", *wanted, ""]), self._offsets[start], end)
        return None if found < 0 else bisect_left(self._offsets, found)


class Search:
    """Searches one file's lines many times, each search in linear time."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self._indexes: dict[Fold, _Index] = {}

    def find(self, wanted: Sequence[str], fold: Fold, start: int = 0) -> int | None:
        """Where the first match at or after `start` begins."""
        if fold not in self._indexes:
            self._indexes[fold] = _Index([fold(line) for line in self.lines])
        return self._indexes[fold].find([fold(line) for line in wanted], start)

    def is_unique(self, wanted: Sequence[str]) -> bool:
        """Whether a match is sure to be the only one: it has a line like no other."""
        return any(self._counts[line.strip()] == 1 for line in wanted)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(line.strip() for line in self.lines)


def reindent(new: Sequence[str], sought: Sequence[str], found: Sequence[str]) -> list[str]:
    """Shift `new` by as much as the file's lines differ from those that the model remembered."""
    pairs = ((a, b) for a, b in zip(sought, found, strict=True) if a.strip() and b.strip())
    assumed, actual = (line.removesuffix(line.lstrip()) for line in next(pairs, ("", "")))
    check_size("The indented text", (len(actual) - len(assumed)) * len(new))
    return [
        actual + line.removeprefix(assumed) if line.strip() and line.startswith(assumed) else line
        for line in new
    ]


def opens_in_crlf(text: str) -> bool:
    """Whether most of the first five lines end in CRLF, which is what Copilot CLI goes by."""
    *lines, _ = text.split("\n", 5)
    return 2 * sum(line.endswith("\r") for line in lines) > len(lines)
