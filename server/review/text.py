"""A file's text, split into the lines that people review and the form that it is saved in.

The form is the BOM, the line endings and the final newline. A reviewer sees and corrects plain
lines, each ending in LF, and the form is put back afterwards. Where a file mixes endings, each
line gets back its own.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from server.review.line_matcher import LineMatcher

BOM = "\ufeff"
Endings = Literal["LF", "CRLF", "CR", "mixed"]
_CHARACTERS = {"CRLF": "\r\n", "CR": "\r"}


def _count_endings(text: str) -> dict[Endings, int]:
    """How many lines end in each way. A lone CR ends a line only where most lines end so."""
    # A search for one character is many times as fast as a count.
    if "\r" not in text:
        return {"LF": int("\n" in text)}
    crlfs, lfs = text.count("\r\n"), text.count("\n")
    lone = text.count("\r") - crlfs
    return {"LF": lfs - crlfs, "CRLF": crlfs, "CR": lone if lone > lfs else 0}


@dataclass(frozen=True)
class Form:
    """What `to_lines` takes away from a text."""

    bom: bool
    # None where the text has no line ending to go by.
    endings: Endings | None
    # None where it has no line.
    final_newline: bool | None
    # The text itself if it mixes endings, since nothing shorter says which line has which.
    mixed_text: str = field(default="", repr=False)

    @classmethod
    def of(cls, text: str) -> Self:
        body = text.removeprefix(BOM)
        kinds = [kind for kind, count in _count_endings(body).items() if count]
        return cls(
            bom=text.startswith(BOM),
            endings="mixed" if len(kinds) > 1 else next(iter(kinds), None),
            final_newline=body.endswith(("\n", "\r") if "CR" in kinds else "\n") if body else None,
            mixed_text=body if len(kinds) > 1 else "",
        )

    def restore(self, lines: str, earlier: str = "") -> str:
        """Undo `to_lines`, for the same text or a corrected one.

        Among mixed endings, a line that was put back from the `earlier` text has its ending too.
        """
        if self.final_newline is False:
            lines = lines.removesuffix("\n")
        if self.endings == "mixed":
            lines = with_endings_of(self.mixed_text, lines, earlier=earlier.removeprefix(BOM))
        elif self.endings in _CHARACTERS:
            lines = lines.replace("\n", _CHARACTERS[self.endings])
        return BOM + lines if self.bom else lines


def with_lf(text: str) -> str:
    """The text with each of its line endings as LF."""
    if "\r" not in text:
        return text
    lines = text.replace("\r\n", "\n")
    return lines.replace("\r", "\n") if _count_endings(text)["CR"] else lines


def to_lines(text: str) -> str:
    """Drop the BOM and end every line in LF, so that a diff shows only what the words change."""
    lines = with_lf(text.removeprefix(BOM))
    return lines if not lines or lines.endswith("\n") else lines + "\n"


def _split(text: str) -> tuple[list[str], list[str]]:
    """The lines, and their endings. The last line is what follows the last ending, and has none."""
    parts = re.split(r"(\r\n?|\n)" if _count_endings(text).get("CR") else r"(\r?\n)", text)
    return parts[::2], parts[1::2]


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items the two have in common at the start, and then at the end."""

    def run(a: Sequence[str], b: Sequence[str]) -> int:
        differing = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
        return next(differing, min(len(a), len(b)))

    head = run(old, new)
    return head, run(old[head:][::-1], new[head:][::-1])


def aligned(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, range, range]]:
    """The runs of a diff, in order: whether the lines are the same, and their places in each."""
    head, tail = shared_ends(old, new)
    old_end, new_end = len(old) - tail, len(new) - tail
    yield True, range(head), range(head)
    matcher = LineMatcher(None, old[head:old_end], new[head:new_end])
    for tag, a, b, c, d in matcher.get_opcodes():
        yield tag == "equal", range(head + a, head + b), range(head + c, head + d)
    yield True, range(old_end, len(old)), range(new_end, len(new))


def _kept_endings(model: str, lines: Sequence[str]) -> dict[int, str]:
    """The ending that `model` has for each of these lines that it shares, by the line's place."""
    old, endings = _split(model)
    same = (zip(was, now, strict=True) for is_same, was, now in aligned(old, lines) if is_same)
    return {now: endings[was] for run in same for was, now in run if was < len(endings)}


def with_endings_of(model: str, lines: str, *, earlier: str = "", changed: str = "") -> str:
    """Give each of these LF lines the ending that it has in `model`, or else in `earlier`.

    Any other line takes `changed`, or else the ending of the line that it replaces or follows.
    `model` must have a line ending.
    """
    old, endings = _split(model)
    new = lines.split("\n")
    chosen = list[str]()
    put_back = _kept_endings(earlier, new)
    for is_same, was, now in aligned(old, new):
        for offset, place in enumerate(now):
            nearest = endings[max(min(was.start + offset, was.stop - 1, len(endings) - 1), 0)]
            chosen.append(nearest if is_same else put_back.get(place) or changed or nearest)
    return "".join(line + ending for line, ending in zip(new, [*chosen[:-1], ""], strict=True))


def changed_endings(old: str, new: str) -> int:
    """How many lines are the same in both texts but for their ending."""
    lines, endings = _split(new)
    kept = _kept_endings(old, lines)
    return sum(kept.get(place, ending) != ending for place, ending in enumerate(endings))


def differences(
    old: Form,
    new: Form,
    subject: str = "the proposal",
    was: str = "on disk",
    will_be: str = "in the proposal",
) -> list[str]:
    """Put into words what `to_lines` hides from the diff."""
    found = []
    if old.bom != new.bom:
        found.append(f"{subject} {'adds a' if new.bom else 'drops the'} BOM")
    if old.endings and new.endings and old.endings != new.endings:
        found.append(f"line endings: {old.endings} {was}, {new.endings} {will_be}")
    elif count := changed_endings(old.mixed_text, new.mixed_text):
        found.append(f"{subject} changes the ending of {count:,} other line{'s' * (count > 1)}")
    elif new.endings == "mixed":
        found.append("the file has mixed line endings")
    if {old.final_newline, new.final_newline} == {True, False}:
        found.append(f"{subject} {'adds a' if new.final_newline else 'has no'} final newline")
    return found
