import re
from pathlib import Path

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from server.review.files import Original, decode
from server.review.preview import Caller, Preview
from server.review.text import BOM
from tests.support.texts import texts

words = st.text("xyzé", min_size=1, max_size=4)


def preview_of(proposed, old=""):
    original = Original(Path("/a"), Path("/a"), "fingerprint", old, "UTF-8")
    return Preview(Caller(), "tab", original, proposed, print)


def split(text):
    """The BOM, and the lines with their own endings."""
    body = text.removeprefix(BOM)
    cr_ends_lines = len(re.findall(r"\r(?!\n)", body)) > body.count("\n")
    line = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+" if cr_ends_lines else r"[^\n]*\n|[^\n]+"
    return text[: len(text) - len(body)], re.findall(line, body)


@settings(max_examples=500)
@given(texts)
@example("a\r\r\n")
@example("a\r\nb\r")
@example(BOM * 2)
def test_any_text_comes_back_exactly_from_its_lines(text):
    preview = preview_of(text)
    lines = preview.shown().new

    assert lines == "" or lines.endswith("\n")
    assert preview.final_text(lines) == text
    assert preview.final_text(None) == text


@settings(max_examples=300)
@given(texts, st.integers(0, 20), words)
def test_a_correction_changes_only_what_was_corrected(text, place, word):
    preview = preview_of(text)
    bom, expected = split(text)
    assume(expected)
    shown = preview.shown().new.split("\n")
    row = place % len(expected)

    shown[row], expected[row] = word + shown[row], word + expected[row]

    assert preview.final_text("\n".join(shown)) == bom + "".join(expected)


@given(st.lists(words, min_size=2), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans(), st.data())
def test_added_and_removed_lines_keep_the_form(lines, ending, final, data):
    def saved(lines):
        return BOM + ending.join(lines) + ending * final

    corrected = data.draw(st.lists(words, min_size=1))

    assert preview_of(saved(lines)).final_text("\n".join(corrected) + "\n") == saved(corrected)


def test_in_a_mixed_file_each_line_keeps_its_own_ending():
    preview = preview_of("a\r\nb\nc\r\nd\ne\r\n")
    assert preview.shown().new == "a\nb\nc\nd\ne\n"
    assert preview.final_text("a!\nb\nc\nnew\nd\ne!\n") == "a!\r\nb\nc\r\nnew\r\nd\ne!\r\n"


def test_a_line_that_is_put_back_has_its_old_ending():
    preview = preview_of("a\nc\r\nD\n", old="a\nb\r\nc\r\nd\n")
    assert preview.final_text("a\nb\nc\nD\n") == "a\nb\r\nc\r\nD\n"


@settings(max_examples=300)
@given(texts)
@example("+/v8 looks like UTF-7")
@example("# coding: latin-1\nÃ©")
def test_valid_utf8_is_always_read_as_utf8(text):
    assert decode(text.encode()) == (text, "UTF-8")


@given(st.binary(max_size=20), st.sampled_from([b"", BOM.encode()]))
def test_other_bytes_are_each_one_character(data, start):
    data = start + b"\xe9 " + data
    assert decode(data) == (data.decode("latin-1"), "Latin-1")


_forms = st.lists(st.sampled_from(["\n", "\r\n", "\r", BOM, "a"]), max_size=3).map("".join)


@settings(max_examples=500)
@given(_forms, _forms)
@example(BOM, "")
@example("", BOM)
def test_a_difference_is_always_in_the_diff_or_in_words(old, proposed):
    shown = preview_of(proposed, old).shown()

    differences = set(shown.warnings) - {"the file has mixed line endings"}
    assert (shown.old != shown.new or bool(differences)) == (old != proposed)
