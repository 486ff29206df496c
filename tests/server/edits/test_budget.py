"""Small edits that ask for a huge result are refused before it is built."""

import tracemalloc

import pytest

from protocol.errors import LimitError
from protocol.limits import EDIT_LINES, MESSAGE_BYTES
from server.edits import patching, replacing
from server.edits.hunks import Dialect
from server.edits.matching import Matching, Replacement

LOOSE = Matching(spacing=True, reindents=True)
INDENTED = " " * 10_000 + "a b\n"


def replace(*replacements):
    return replacing.replace("f.txt", replacements, LOOSE)


def patch(body):
    text = f"*** Begin Patch\n*** Update File: f.txt\n{body}*** End Patch"
    return patching.edits(text, Dialect(lenient=True, reindents=True))[0]


COSTLY = {
    "long new text": ("a," * 66_000, replace(Replacement(",", "x" * 10_000, True)), "32 MiB"),
    "indentation": (INDENTED, replace(Replacement("a  b", "c\n" * 50_000)), "32 MiB"),
    "indented hunks": (INDENTED, patch(("@@\n-a b\n" + "+c\n" * 500) * 100), "32 MiB"),
    "patched lines": ("\n" * (EDIT_LINES + 1), patch("@@\n-a\n"), "2,000,000 lines"),
    "loose lines": ("\n" * (EDIT_LINES + 1), replace(Replacement("a", "b")), "2,000,000 lines"),
}


@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_edit_is_refused_in_little_memory(name):
    text, edit, limit = COSTLY[name]
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=limit):
            edit.compute(text)
        assert tracemalloc.get_traced_memory()[1] < 2 * MESSAGE_BYTES
    finally:
        tracemalloc.stop()


def test_the_matches_are_limited():
    with pytest.raises(LimitError, match="200,000 matches"):
        replace(Replacement("a", "b", True)).compute("a" * MESSAGE_BYTES)


def test_trailing_space_is_forgiven_in_linear_time():
    space = " " * 1_000_000
    edit = replacing.replace("f.txt", [Replacement("\na-b\nc ", "!")], Matching(typography=True))

    assert edit.compute(f"{space}y\nz \na\u2014b\t\nc\t\nd").text == f"{space}y\nz!\nd"


def test_a_result_of_the_largest_size_is_built():
    edit = replace(Replacement("ab", "x" * 1024, True))

    assert len(edit.compute("ab" * (MESSAGE_BYTES // 1024)).text) == MESSAGE_BYTES


@pytest.mark.parametrize("edit", [replace(Replacement("a", "b")), patch("@@\n-a\n+b\n")])
def test_an_edit_that_is_out_of_time_is_refused(edit, monkeypatch):
    monkeypatch.setattr("server.edits.budget.EDIT_SECONDS", -1)

    with pytest.raises(LimitError, match="seconds of work"):
        edit.compute("a\n")
