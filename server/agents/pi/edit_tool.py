"""pi's `edit`, which makes several replacements in one call.

1. Each is sought in the file as it was before the call, and no two may overlap.
2. Any line ending matches any other, a CR alone too.
3. New lines end as the line on which their match begins. The rest of the file stays as it is.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

from server.edits import replacing
from server.edits.budget import Clock, check_lines
from server.edits.file_edit import Computed, EditError, FileEdit
from server.edits.matching import Matching, Replacement, find
from server.edits.searching import PLAIN_CHARACTERS
from server.review.text import BOM, aligned

_MATCHING = Matching(typography=True)


def edit(name: str, replacements: Sequence[Replacement]) -> FileEdit:
    return FileEdit(name, partial(_apply, name, replacements), fit=partial(_fit, name))


def explicit(name: str, before: str, after: str) -> list[Replacement]:
    """Return replacements that leave pi nothing to guess, and give exactly `after`."""
    if _lf(after) == _lf(before):
        raise EditError(f"it leaves the lines of {name} as they are.")
    for replacements, result in _attempts(name, before, after):
        if result == after:
            return replacements
    raise EditError(f"it would change line endings or the BOM of {name}.")


def _lf(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


def _folded(text: str) -> str:
    """The form in which pi counts matches, even if one of them is exact."""
    lines = unicodedata.normalize("NFKC", text).translate(PLAIN_CHARACTERS).split("\n")
    return "\n".join(line.rstrip() for line in lines)


def _apply(name: str, replacements: Sequence[Replacement], text: str | None) -> Computed:
    if text is None:
        raise EditError(f"{name} does not exist.")
    check_lines(name, text)
    clock = Clock(name)
    body = text.removeprefix(BOM)
    lines = _lf(body)
    folded = _folded(lines)
    matches = []
    exact = True
    for number, step in enumerate(replacements):
        clock.check()
        where = f"{name} (edits[{number}])" if len(replacements) > 1 else name
        found, is_exact = find(where, lines, Replacement(_lf(step.old), _lf(step.new)), _MATCHING)
        matches += found
        exact &= is_exact and folded.count(_folded(_lf(step.old))) == 1
    matches.sort()
    if any(a[1] > b[0] for a, b in pairwise(matches)):
        raise EditError(f"Two edits overlap in {name}. Merge them into one.")
    pieces = [text.removesuffix(body)]
    done = 0
    for start, end, new in replacing.places_on_disk(body, matches):
        pieces += [body[done:start], new.replace("\n", _ending_at(body, start))]
        done = end
    return Computed(_joined([*pieces, body[done:]]), exact)


def _ending_at(text: str, place: int) -> str:
    """The ending of the line at this place, or of the last line that has one."""
    if (end := text.find("\n", place)) < 0 and (end := text.rfind("\n")) < 0:
        return "\r" if "\r" in text else "\n"
    return "\r\n" if text[end - 1 : end] == "\r" else "\n"


def _joined(pieces: list[str]) -> str:
    """Join pieces so that a CR and an LF that meet stay two line endings."""
    pairs = pairwise(["", *filter(None, pieces)])
    return "".join("\n" * (a.endswith("\r") and b.startswith("\n")) + b for a, b in pairs)


def _fit(name: str, before: str, after: str) -> str:
    return replacing.nearest(before, after, [each for _, each in _attempts(name, before, after)])


def _attempts(name: str, before: str, after: str) -> Iterator[tuple[list[Replacement], str]]:
    """Yield replacements that may give `after`, each with what it does give."""
    old, new = (_lf(each.removeprefix(BOM)) for each in (before, after))
    for replacements in _candidates(old, new):
        # A part of the file may match twice, or two parts may overlap. Others are tried next.
        with suppress(EditError):
            if (computed := _apply(name, replacements, before)).exact:
                yield replacements, computed.text or ""


def _candidates(old: str, new: str) -> Iterator[list[Replacement]]:
    """Yield the whole text, and then just the lines that differ, which keeps mixed endings."""
    yield [Replacement(old, new)]
    old_lines, new_lines = old.split("\n"), new.split("\n")
    runs = [(was, now) for is_same, was, now in aligned(old_lines, new_lines) if not is_same]
    for above, below in replacing.MARGINS:
        yield [
            Replacement(_quote(old_lines, was, above, below), _quote(new_lines, now, above, below))
            for was, now in runs
        ]


def _quote(lines: list[str], run: range, above: int, below: int) -> str:
    return "\n".join(lines[max(run.start - above, 0) : run.stop + below])
