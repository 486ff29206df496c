"""What an agent's search-and-replace tool, or its write tool, makes of a file."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from server.edits.budget import Clock, check_lines
from server.edits.file_edit import Computed, EditError, FileEdit
from server.edits.matching import Match, Matching, Replacement, find
from server.edits.searching import opens_in_crlf
from server.review.text import BOM, aligned, changed_endings, shared_ends, with_lf

_DOLLAR_PATTERN = re.compile(r"\$[$&`']")
# How many unchanged lines to quote above and below a change, until it matches only once.
MARGINS = ((0, 0), (0, 1), (1, 0), (1, 1), (3, 3), (8, 8))


def replace(name: str, replacements: Sequence[Replacement], matching: Matching) -> FileEdit:
    """An edit tool's call. Each replacement works on the result of the one before."""

    def compute(text: str | None) -> Computed:
        if not replacements:
            raise EditError(f"The edit of {name} has no replacements.")
        exact = True
        clock = Clock(name)
        for number, replacement in enumerate(replacements, 1):
            clock.check()
            where = f"{name} (replacement {number})" if len(replacements) > 1 else name
            step = _apply(where, text, replacement, matching)
            text = step.text
            exact &= step.exact
        return Computed(text, exact)

    fit = partial(_fit, name, matching)
    return FileEdit(name, compute, encodings=matching.encodings, fit=fit)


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
    for replacement, result in _attempts(name, before, after, matching):
        if result == after:
            return replacement
    raise EditError(
        f"The edit tool cannot write the reviewed text of {name} exactly: "
        "it would change line endings, the final newline or the BOM."
    )


def _fit(name: str, matching: Matching, before: str, after: str) -> str:
    """`after`, with the endings that the tool gives its changed lines if it cannot give others."""
    return nearest(before, after, [each for _, each in _attempts(name, before, after, matching)])


def nearest(before: str, after: str, results: Sequence[str]) -> str:
    """Of the texts that a tool can write, the one that differs from `after` only on changed lines.

    It may differ in their endings. If there is none, this returns `after`.
    """
    if after in results:
        return after
    allowed = changed_endings(before, after)
    same_lines = (result for result in results if with_lf(result) == with_lf(after))
    return next((each for each in same_lines if changed_endings(before, each) <= allowed), after)


def _attempts(
    name: str, before: str | None, after: str, matching: Matching
) -> Iterator[tuple[Replacement, str]]:
    """Replacements that may give `after`, each with what it does give."""
    old = (before or "").removeprefix(BOM)
    new = after.removeprefix(BOM) if old != (before or "") else after
    for quoted, given in _spans(old, new):
        if not quoted:
            forms = [Replacement("", after)]
        elif matching.needs_crlf:
            forms = [Replacement(quoted, given)]
        else:
            forms = [Replacement(_lf(quoted), _lf(given)), Replacement(_lf(quoted), given)]
        for replacement in forms:
            # A part of the file may match in two places, and a larger one is tried next.
            with suppress(EditError):
                yield replacement, _apply(name, before, replacement, matching).text or ""


def _spans(old: str, new: str) -> Iterator[tuple[str, str]]:
    """The whole of both texts and, if endings are mixed, just the lines that differ.

    Some tools rewrite the ending of every line that they are given.
    """
    yield old, new
    if not _is_mixed(old):
        return
    old_lines, new_lines = old.split("\n"), new.split("\n")
    head, tail = shared_ends(old_lines, new_lines)
    for above, below in MARGINS:
        start, left = max(head - above, 0), max(tail - below, 0)
        quoted, given = (lines[start : len(lines) - left] for lines in (old_lines, new_lines))
        if quoted and given:
            yield "\n".join(quoted).removesuffix("\r"), "\n".join(given).removesuffix("\r")
        if quoted and left:
            yield "\n".join([*quoted, ""]), "\n".join([*given, ""])


def _is_mixed(text: str) -> bool:
    return "\r" in text and 0 < text.count("\r\n") < text.count("\n")


def _lf(text: str) -> str:
    # A search for one character is many times as fast as one for two.
    return text.replace("\r\n", "\n") if "\r" in text else text


def _crlf(text: str) -> str:
    return _lf(text).replace("\n", "\r\n")


def _apply(name: str, text: str | None, replacement: Replacement, matching: Matching) -> Computed:
    if not replacement.old:
        if not matching.creates or text or (text == "" and not matching.fills_empty):
            raise EditError(f"The text to replace in {name} is empty. Quote the lines to change.")
        return Computed(replacement.new)
    if text is None:
        raise EditError(f"{name} does not exist.")
    bom = BOM if text.startswith(BOM) else ""
    text, old, new = (each.removeprefix(bom) for each in (text, replacement.old, replacement.new))
    every = replacement.every and matching.has_every
    by_line = matching.mixed == "by line" and _is_mixed(text)
    wanted = Replacement(_lf(old), new if by_line else _lf(new), every)
    matches, exact = find(name, _lf(text), wanted, matching)
    if by_line:
        edited = _splice(_lf(text), matches, crlf=False)
        check_lines(name, text, edited)
        result = _keep_endings(text, edited)
    elif matching.mixed == "CRLF" and _is_mixed(text) and _crlf(old) not in text:
        result = _splice_whole_lines(name, text, matches)
    else:
        crlf = opens_in_crlf(text) if matching.mixed == "opening" else "\r\n" in text
        result = _splice(text, matches, crlf=crlf)
    if matching.keeps_final_newline and result:
        result = _ending_like(text, result)
    if matching.mixed == "all CRLF" and "\r\n" in text:
        result = _crlf(result)
    if matching.needs_crlf and "\r\n" in text:
        exact &= old in text
    if matching.expands_dollars and every and _DOLLAR_PATTERN.search(new):
        # The model meant the characters themselves, so the tool must be handed the result.
        exact = False
    return Computed(bom + result, exact)


def _ending_like(text: str, result: str) -> str:
    """The result, with a final newline only if the text has one."""
    if text.endswith("\n"):
        return result if result.endswith("\n") else result + "\n"
    return result[:-1].removesuffix("\r") if result.endswith("\n") else result


def places_on_disk(text: str, matches: list[Match]) -> list[Match]:
    """The matches, which were found in the text with LF endings, as places in the text itself."""
    endings = re.finditer("\r\n", text) if "\r" in text else ()
    crlfs = array("q", (found.start() - count for count, found in enumerate(endings)))
    return [
        (start + bisect_left(crlfs, start), end + bisect_left(crlfs, end), new)
        for start, end, new in matches
    ]


def _splice(text: str, matches: list[Match], *, crlf: bool) -> str:
    """Put the matches into the text as it is on disk, so that other lines keep their endings."""
    return _joined(text, places_on_disk(text, matches), crlf=crlf)


def _joined(text: str, places: list[Match], *, crlf: bool) -> str:
    pieces = []
    done = 0
    for start, end, new in places:
        pieces += [text[done:start], _crlf(new) if crlf else new]
        done = end
    return "".join([*pieces, text[done:]])


def _splice_whole_lines(name: str, text: str, matches: list[Match]) -> str:
    """As OpenCode replaces lines whose endings are not all CRLF: up to the last one's LF."""
    places = []
    for start, end, new in places_on_disk(text, matches):
        takes_lf = text[end - 1] == "\n"
        last = end - 1 if takes_lf else end + text.startswith("\r\n", end)
        if text[max(start - 1, 0) : start] not in ("", "\n") or text[last : last + 1] not in "\n":
            raise EditError(f"{name} mixes line endings. Quote whole lines, or text within one.")
        places.append((start, last, new))
    return _joined(text, places, crlf=True)


def _keep_endings(text: str, edited: str) -> str:
    """Give the lines of `edited` the endings that Claude Code gives them in a mixed file.

    An unchanged line keeps its own, and so does one that the model ended in CRLF. Any other gets
    CRLF only if most of the file has that, and so do the lines it replaces or the one it follows.
    """
    had_crlf = [line.endswith("\r") for line in text.split("\n")[:-1]]
    is_usual = 2 * sum(had_crlf) > len(had_crlf)
    lines = edited.split("\n")
    gets_crlf = []
    for is_same, was, now in aligned(_lf(text).split("\n"), _lf(edited).split("\n")):
        around = had_crlf[was.start : was.stop] or [had_crlf[max(was.start - 1, 0)]]
        if is_same:
            gets_crlf += [place < len(had_crlf) and had_crlf[place] for place in was]
        else:
            gets_crlf += [is_usual and all(around)] * len(now)
    for place, line in enumerate(lines[:-1]):
        if gets_crlf[place] and not line.endswith("\r"):
            lines[place] += "\r"
    return "\n".join(lines)
