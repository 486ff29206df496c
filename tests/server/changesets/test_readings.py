"""Which hunks count as read, given the edits that were read earlier."""

import random
from itertools import combinations

import pytest

from server.changesets.readings import Progress, Reading, applied, differences


def reading(old, new, only=None):
    hunks = differences(tuple(old), tuple(new))
    chosen = [hunk for index, hunk in enumerate(hunks) if only is None or index in only]
    return Reading.of(tuple(old), tuple(new), chosen, 0)


def unread(old, new, *readings):
    """For each hunk, the lines that are unread. A removal is "-". Each character is a line."""
    progress = Progress.of(tuple(old), tuple(new), readings)
    return ["".join(new[s.start : s.stop] or "-" for s in spans) for spans in progress.unread]


@pytest.mark.parametrize(
    ("old", "new", "readings", "expected"),
    [
        pytest.param("abcde", "aXcYe", [("abcde", "aXcde")], ["", "Y"], id="one of two"),
        pytest.param("abc", "aYc", [("abc", "aXc"), ("aXc", "aYc")], [""], id="a chain"),
        pytest.param("abc", "aYc", [("aXc", "aYc"), ("abc", "aXc")], [""], id="read backwards"),
        pytest.param("abc", "aXc", [("abc", "aXc"), ("aXc", "aYc")], [""], id="read further"),
        pytest.param("abc", "aYc", [("aXc", "aYc")], ["Y"], id="a missing link"),
        pytest.param("abc", "aYc", [("abc", "aXc"), ("abc", "aYc")], [""], id="read anew"),
        pytest.param("", "abXde", [("", "abcde")], ["X"], id="only the revision"),
        pytest.param("", "abde", [("", "abcde")], ["-"], id="a read line is removed"),
        pytest.param("abcde", "abXde", [("Zabcde", "ZabXde")], [""], id="on another base"),
        pytest.param("ab.ab.", "aXb.aXb.", [("ab.ab.", "aXb.ab.")], ["", "X"], id="an equal hunk"),
        pytest.param("A}}B}}C", "X}}Y}}Z", [("A}}B}}C", "A}}Y}}C")], ["X", "", "Z"], id="braces"),
        pytest.param("axb", "axxxb", [("axb", "axxb")], ["x"], id="one more equal line"),
        pytest.param("a g", "aF G g", [("a g", "aF g"), ("aF g", "aF G g")], [""], id="a slider"),
        pytest.param("aXGb", "aXb", [("ab", "aXb")], ["-"], id="back to a text that was read"),
    ],
)
def test_only_what_was_read_counts(old, new, readings, expected):
    assert unread(old, new, *(reading(*each) for each in readings)) == expected


def edited(chance, text, alphabet):
    lines = list(text)
    for _ in range(chance.randint(1, 3)):
        at = chance.randint(0, len(lines))
        lines[at : at + chance.randint(0, 2)] = chance.choices(alphabet, k=chance.randint(0, 2))
    return "".join(lines)


def test_among_repeated_lines_nothing_unseen_is_read_and_nothing_is_read_twice():
    chance = random.Random(19)
    for _ in range(1500):
        old = "".join(chance.choices("aab}cdefg", k=chance.randint(0, 14)))
        seen = edited(chance, old, "ab}X")
        later = edited(chance, seen, "ab}X")
        assert not any(unread(old, later, reading(old, seen), reading(seen, later)))

        first = reading(old, seen)
        if not any(unread(old, later, first)):
            counts = range(len(first.edits) + 1)
            subsets = (each for count in counts for each in combinations(first.edits, count))
            assert tuple(later) in {applied(tuple(old), each) for each in subsets}

        at = chance.randint(0, len(seen))
        assert "!" in "".join(unread(old, f"{seen[:at]}!{seen[at:]}", reading(old, seen)))

        hunks = differences(tuple(old), tuple(seen))
        chosen = {index for index in range(len(hunks)) if chance.random() < 0.5}
        partly = reading(old, seen, chosen)
        marks = unread(old, seen, partly)
        if applied(tuple(old), partly.edits) != tuple(seen):
            assert {index for index, mark in enumerate(marks) if not mark} == chosen, (old, seen)
