import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.edits import patching
from server.edits.file_edit import EditError, Reviewed
from tests.support.dialects import PATCH_DIALECTS
from tests.support.patches import patch, reviewed, written

CASES = json.loads(
    Path(__file__).with_name("cases").joinpath("apply_patch_cases.json").read_bytes()
)
CODEX, COPILOT, OPENCODE = PATCH_DIALECTS.values()
DIALECTS = {"codex": CODEX, "copilot": COPILOT, "opencode": OPENCODE}
every_dialect = pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)


def result(text, files, dialect):
    return written(files, reviewed(text, files, dialect))


@pytest.mark.parametrize("agent", DIALECTS)
@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: case["name"])
def test_a_recorded_patch_is_reproduced_or_handed_over(case, agent):
    dialect, before = DIALECTS[agent], case["before"]
    recorded = case["differs"].get(agent, case)["after"]
    try:
        files = reviewed(case["patch"], before, dialect)
    except EditError:
        # Copilot leaves the half of a patch that fitted. We refuse all of it, as the others do.
        assert recorded == before or (agent, case["name"]) == ("copilot", "second_file_fails")
        return

    ours = written(before, files)
    if agent == "codex" or all(file.as_proposed for file in files):
        assert ours == recorded
    else:
        # Where the agent damages the file or does nothing, what Codex writes is shown instead.
        others = [each["after"] for each in case["differs"].values()]
        assert ours in (recorded, case["after"], *others) or case["name"] == "bom_first_line"
        assert ours != before
    if agent != "opencode" or "\r" not in "".join(ours.values()):
        assert result(patching.explicit(files, dialect), before, dialect) == ours


def test_a_move_is_one_edit_that_is_named_for_its_destination():
    (edit,) = patching.edits(patch("*** Update File: a", "*** Move to: b", "-x", "+y"), CODEX)

    assert (edit.name, edit.source, edit.compute("x\n").text) == ("b", "a", "y\n")


def test_only_an_update_needs_the_present_text():
    text = patch("*** Add File: a", "*** Delete File: b", "*** Update File: c", "+x")

    assert [edit.reads for edit in patching.edits(text, CODEX)] == [False, False, True]


@every_dialect
def test_a_deletion_that_became_text_is_an_update(dialect):
    (edit,) = patching.edits(patch("*** Delete File: a"), dialect)

    text = patching.explicit([Reviewed(edit, "x\n", "y\n", as_proposed=False)], dialect)

    assert text == patch("*** Update File: a", "@@", "-x", "+y")


def test_opencode_is_handed_the_carriage_returns_and_a_blank_last_line():
    (edit,) = patching.edits(patch("*** Update File: a", "@@", "+x"), OPENCODE)
    file = Reviewed(edit, "\ufeffx\r\n", "\ufeffy\r\n\n", as_proposed=False)

    assert patching.explicit([file], OPENCODE) == patch(
        "*** Update File: a", "@@", "-x\r", "+y\r", "+", "+"
    )


def test_a_corrected_line_gets_the_ending_that_codex_can_write():
    (edit,) = patching.edits(patch("*** Update File: a", "-x", "+y"), CODEX)
    assert edit.fit("a\r\nb\nc\n", "a\r\nB\nc\n") == "a\r\nB\r\nc\n"


@every_dialect
@pytest.mark.parametrize("text", ["x\n", ""])
def test_a_move_can_be_written_without_its_edit(dialect, text):
    (edit,) = patching.edits(patch("*** Update File: a", "*** Move to: b", "+y"), dialect)
    moved = patching.explicit([Reviewed(edit, text, text, as_proposed=False)], dialect)
    assert result(moved, {"a": text}, dialect) == {"b": text}


def test_codex_keeps_mixed_endings_through_a_correction():
    before = {"a": "one\r\ntwo\nthree\n"}
    (file,) = reviewed(patch("*** Update File: a", "-three", "+3"), before, CODEX)
    corrected = Reviewed(file.edit, file.before, "1\r\ntwo\n3\r\n", as_proposed=False)

    assert result(patching.explicit([corrected], CODEX), before, CODEX) == {"a": corrected.after}


@pytest.mark.parametrize(
    ("dialect", "before", "after", "cause"),
    [
        (CODEX, "a\n", "b", "add a final newline"),
        (CODEX, None, "b", "add a final newline"),
        (CODEX, None, "b\r\n", "change line endings"),
        (CODEX, "a\r\n", "b\n", "change line endings"),
        (COPILOT, "a", "b\n", "drop the final newline"),
        (OPENCODE, "\ufeffa\n", "b\n", "keep the BOM"),
    ],
)
def test_text_that_the_tool_would_alter_is_not_handed_over(dialect, before, after, cause):
    (edit,) = patching.edits(patch("*** Update File: a", "@@", "+x"), dialect)

    with pytest.raises(EditError, match=cause):
        patching.explicit([Reviewed(edit, before, after, as_proposed=False)], dialect)


LINES = ["", " ", "a", " a", "a\f", "@@", "+a", "-", "*** End Patch", "*** Add File: x", "“a”"]
texts = st.lists(st.sampled_from(LINES), max_size=6).map(lambda s: "".join(f"{x}\n" for x in s))


@given(before=texts, after=texts.filter(bool))
def test_an_explicit_patch_gives_its_text_whatever_the_lines_look_like(before, after):
    (edit,) = patching.edits(patch("*** Update File: a", "@@", "+x"), CODEX)

    text = patching.explicit([Reviewed(edit, before, after, as_proposed=False)], CODEX)

    assert result(text, {"a": before}, CODEX) == {"a": after}


@every_dialect
@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "names no file"),
        (["hello"], "Line 2 of the patch is out of place: 'hello'"),
        (["*** Add File: n", "x"], "Line 3"),
        (["*** Update File: a", "@@"], "empty hunk"),
        (["*** Update File: a", "@@", "-nope"], "not in a.*\nnope"),
        (["*** Update File: a", "@@ nope", "-x"], "No line of a is 'nope'"),
        (["*** Update File: gone", "@@", "-x"], "gone does not exist"),
        (["*** Update File: a", "*** Move to: b", "-x", "*** Add File: ./b"], "more than once"),
    ],
)
def test_a_refusal_says_what_is_wrong(dialect, lines, message):
    with pytest.raises(EditError, match=message):
        reviewed(patch(*lines), {"a": "x\n"}, dialect)


@every_dialect
def test_many_loose_hunks_in_a_large_file_take_linear_time(dialect):
    before = "".join(f"line {n} \nsame\n" for n in range(40_000))
    hunks = [f"@@\n line {n}\n-same\n+other" for n in range(0, 40_000, 5)]
    started = time.process_time()

    files = reviewed(patch("*** Update File: a", *hunks), {"a": before}, dialect)
    text = patching.explicit(files, dialect)

    assert result(text, {"a": before}, dialect)["a"].count("other") == len(hunks)
    assert time.process_time() - started < 20
