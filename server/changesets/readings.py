"""Works out which hunks of a diff the person has read, from the edits that they read earlier.

A reading is a text, and the edits to it that were read. To judge a diff, the readings are applied
to its old text, one after another. Whatever then still differs from its new text is unread. An edit
is placed by aligning whole texts, so a hunk is never taken for an equal one elsewhere in the file.
An edit that does not fit is left out, which can only make a hunk unread.
"""

import hashlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from server.review.text import aligned

# A text's lines, or their digests.
Text = tuple[str, ...]
# The time that difflib takes grows with the pairs of lines, so a larger run stays one hunk.
_MOST_PAIRS = 250_000
# It may go through the pairs of equal lines once for each match, so they have a lower limit.
_MOST_EQUAL_PAIRS = 20_000


def split(lines: str) -> Text:
    """Split a text in which every line ends in LF."""
    return tuple(lines.split("\n")[:-1])


def joined(text: Text) -> str:
    return "".join(f"{line}\n" for line in text)


def digests(lines: str) -> Text:
    """Return a digest for each line. Only these are stored of what was read, never the words."""
    encoded = lines.encode(errors="surrogatepass").split(b"\n")[:-1]
    return tuple([hashlib.blake2s(line, digest_size=8).hexdigest() for line in encoded])


@dataclass(frozen=True)
class Edit:
    """Replaces a text's lines from `start` up to `stop`, counting from 0."""

    start: int
    stop: int
    lines: Text


@dataclass(frozen=True)
class Difference:
    """One hunk of a diff: the places of its lines in the old text and in the new."""

    old: range
    new: range

    def as_edit(self, new: Text) -> Edit:
        return Edit(self.old.start, self.old.stop, new[self.new.start : self.new.stop])


@dataclass(frozen=True)
class Reading:
    """Edits to a text that the person has read, from the top, and when."""

    text: Text
    edits: tuple[Edit, ...]
    at: float

    @classmethod
    def of(cls, old: Text, new: Text, hunks: Iterable[Difference], at: float) -> "Reading":
        return cls(old, tuple(hunk.as_edit(new) for hunk in hunks), at)


def _is_worth_dividing(before: Text, after: Text) -> bool:
    if not 0 < len(before) * len(after) <= _MOST_PAIRS:
        return False
    counts = Counter(before)
    return 0 < sum(counts[line] for line in after) <= _MOST_EQUAL_PAIRS


def _runs(old: Text, new: Text) -> Iterator[tuple[bool, range, range]]:
    """Align two texts. Patience matches only at unique lines, so difflib divides what it leaves."""
    for is_same, was, now in aligned(old, new):
        before = old[was.start : was.stop] if not is_same else ()
        after = new[now.start : now.stop] if not is_same else ()
        if not _is_worth_dividing(before, after):
            yield is_same, was, now
            continue
        for tag, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            yield tag == "equal", was[a:b], now[c:d]


def differences(old: Text, new: Text) -> list[Difference]:
    runs = _runs(old, new) if old != new else ()
    return [Difference(was, now) for is_same, was, now in runs if not is_same and (was or now)]


def applied(text: Text, edits: Iterable[Edit]) -> Text:
    lines: list[str] = []
    place = 0
    for edit in edits:
        lines += text[place : edit.start] + edit.lines
        place = edit.stop
    return (*lines, *text[place:])


def places(old: Text, new: Text) -> dict[int, int]:
    """Say where each line of `old` is in `new`, if it is. The two ends count as lines."""
    found = {-1: -1, len(old): len(new)}
    for is_same, was, now in _runs(old, new):
        if is_same:
            found.update(zip(was, now, strict=True))
    return found


def _placed(edit: Edit, moved: dict[int, int]) -> Edit | None:
    """An edit fits where its lines stand together with a neighbour. An insertion needs both."""
    above = edit.start - 1
    below = edit.stop + 1
    spans = (
        [(above, below)] if edit.start == edit.stop else [(above, edit.stop), (edit.start, below)]
    )
    for first, end in spans:
        shifts = {moved[line] - line if line in moved else None for line in range(first, end)}
        if len(shifts) == 1 and (shift := shifts.pop()) is not None:
            return replace(edit, start=edit.start + shift, stop=edit.stop + shift)
    return None


def carried(base: Text, edits: Sequence[Edit], onto: Text) -> tuple[Text, tuple[Edit, ...]]:
    """Apply edits of `base` to another text. Return the result, and the edits that do not fit."""
    if base == onto:
        return applied(onto, edits), ()
    moved = places(base, onto)
    placed = [_placed(edit, moved) for edit in edits]
    unfit = tuple(edit for edit, there in zip(edits, placed, strict=True) if not there)
    return applied(onto, filter(None, placed)), unfit


def _stages(old: Text, readings: Sequence[Reading]) -> Iterator[Text]:
    """Yield the texts that `old` becomes by edits that were read."""
    text = old
    reached = {old}
    # A later change may have been read before the one that it builds on, so there is a second go.
    for _ in range(2):
        waiting = []
        for reading in readings:
            merged, unfit = carried(reading.text, reading.edits, text)
            if unfit and reading.text in reached:
                merged = applied(reading.text, reading.edits)
            elif unfit:
                waiting.append(replace(reading, edits=unfit))
                yield carried(reading.text, reading.edits, old)[0]
            reached.add(text := merged)
            yield text
        readings = waiting if len(reached) > 1 else []


def touching(spans: Sequence[range], span: range) -> range:
    """Return the indexes of the spans, which are in order, that overlap or border this one."""
    first = bisect_left(spans, span.start, key=lambda each: each.stop)
    return range(first, bisect_right(spans, span.stop, key=lambda each: each.start))


def _reach(span: range, text: Text) -> range:
    """Widen a span by the equal lines over which another diff could have slid it."""
    up = down = 0
    while span and span.start - up > 0 and text[span.start - up - 1] == text[span.stop - up - 1]:
        up += 1
    while (
        span and span.stop + down < len(text) and text[span.start + down] == text[span.stop + down]
    ):
        down += 1
    return range(span.start - up, span.stop + down)


def reach(hunk: Difference, old: Text, new: Text) -> Difference:
    """Widen a hunk to all the places at which a diff could show it."""
    if hunk.old and hunk.new:
        return hunk
    span = hunk.old or hunk.new
    wide = _reach(span, old if hunk.old else new)
    up = span.start - wide.start
    down = wide.stop - span.stop
    return Difference(*(range(each.start - up, each.stop + down) for each in (hunk.old, hunk.new)))


def _left_by(stage: Text, old: Text, new: Text, hunks: list[Difference]) -> dict[int, list[range]]:
    """For each hunk that a stage has begun, by index, return the spans that it has yet to bring.

    Two diffs can place one change differently among repeated lines. So a difference that lies at no
    hunk counts against the hunks on both sides of it, unless it only takes back what was read.
    """
    done = differences(old, stage)
    begun = [each.old for each in done]
    taken_back = {(stage[e.new.start : e.new.stop], old[e.old.start : e.old.stop]) for e in done}
    left: dict[int, list[range]] = {
        index: [] for index, hunk in enumerate(hunks) if touching(begun, hunk.old)
    }
    spans = [hunk.new for hunk in hunks]
    for rest in differences(stage, new):
        near = touching(spans, reach(rest, stage, new).new)
        lines = stage[rest.old.start : rest.old.stop], new[rest.new.start : rest.new.stop]
        if not (near or lines in taken_back):
            near = range(near.start - 1, near.start + 1)
        for index in left.keys() & near:
            left[index].append(rest.new)
    return left


@dataclass(frozen=True)
class Progress:
    """How far one diff has been read."""

    old: Text
    new: Text
    hunks: list[Difference]
    # For each hunk, the spans of the new text that are unread. A removal is an empty span.
    unread: list[list[range]]
    # The text nearest to the new one that the person knows.
    known: Text

    @classmethod
    def of(cls, old: Text, new: Text, readings: Sequence[Reading]) -> "Progress":
        hunks = differences(old, new)
        unread = [[hunk.new] for hunk in hunks]
        reaches = [reach(hunk, old, new) for hunk in hunks] if readings else []
        known = old
        judged = {old}
        for stage in _stages(old, readings):
            if stage in judged:
                continue
            judged.add(stage)
            for index, left in _left_by(stage, old, new, reaches).items():
                if _size(left) <= _size(unread[index]):
                    unread[index] = [_within(span, hunks[index].new) for span in left]
                    known = stage
            if not any(unread):
                break
        return cls(old, new, hunks, unread, known)

    def readings(self, indexes: Iterable[int], at: float) -> list[Reading]:
        """Return what is to be remembered once these hunks have been read.

        The step from the known text is among it, since another scope may start from there.
        """
        chosen = set(indexes)
        read = [hunk for index, hunk in enumerate(self.hunks) if index in chosen]
        found = [Reading.of(self.old, self.new, read, at)]
        if self.known != self.old:
            shown = [hunk.new for hunk in read]
            others = [hunk.new for index, hunk in enumerate(self.hunks) if index not in chosen]
            steps = [
                step
                for step in differences(self.known, self.new)
                if touching(shown, step.new) and not touching(others, step.new)
            ]
            found.insert(0, Reading.of(self.known, self.new, steps, at))
        return [reading for reading in found if reading.edits]

    def read_so_far(self) -> Reading:
        """Return one reading of just those parts of this diff that have been read."""
        edits = []
        for hunk, spans in zip(self.hunks, self.unread, strict=True):
            unread = {line for span in spans for line in span}
            lines = tuple(self.new[line] for line in hunk.new if line not in unread)
            # An empty span is an unread removal, which leaving lines out cannot express.
            if all(spans) and (lines or not spans):
                edits.append(Edit(hunk.old.start, hunk.old.stop, lines))
        return Reading(self.old, tuple(edits), 0)


def _size(spans: list[range]) -> int:
    return sum(len(span) or 1 for span in spans)


def _within(span: range, hunk: range) -> range:
    start, stop = (min(max(edge, hunk.start), hunk.stop) for edge in (span.start, span.stop))
    return range(start, stop)
