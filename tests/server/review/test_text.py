import re
from pathlib import Path

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from server.review.files import Original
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
    return text[: len(text) - len(body)], re.findall(r"[^\n]*\n|[^\n]+", body)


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


@given(st.lists(words, min_size=2), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.data())
def test_added_and_removed_lines_keep_the_form(lines, ending, final, data):
    def saved(lines):
        return BOM + ending.join(lines) + ending * final

    corrected = data.draw(st.lists(words, min_size=1))

    assert preview_of(saved(lines)).final_text("\n".join(corrected) + "\n") == saved(corrected)


_forms = st.lists(st.sampled_from(["\n", "\r\n", "\r", BOM, "a"]), max_size=3).map("".join)


@settings(max_examples=500)
@given(_forms, _forms)
@example(BOM, "")
@example("", BOM)
def test_a_difference_is_always_in_the_diff_or_in_words(old, proposed):
    shown = preview_of(proposed, old).shown()

    assert (shown.old != shown.new or bool(shown.warnings)) == (old != proposed)
