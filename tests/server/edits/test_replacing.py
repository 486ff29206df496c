import json
import time
from pathlib import Path

import pytest

from server.edits import replacing
from server.edits.file_edit import Computed, EditError
from server.edits.matching import Replacement
from tests.support.dialects import MATCHINGS

CASES = json.loads(Path(__file__).with_name("cases").joinpath("edit_cases.json").read_bytes())
CLAUDE, COPILOT, GEMINI, OPENCODE = MATCHINGS.values()
AGENTS = {"copilot": COPILOT, "gemini": GEMINI, "opencode": OPENCODE}


def compute(text, *replacements, matching=CLAUDE):
    steps = [Replacement(*each) for each in replacements]
    return replacing.replace("f.txt", steps, matching).compute(text)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: case["name"])
def test_a_recorded_edit_is_reproduced_or_handed_over(case, agent):
    matching, before, recorded = AGENTS[agent], case["before"], case[agent]["after"]
    if case["tool"] == "write":
        edit = replacing.overwrite("f.txt", case["new"], matching)
    else:
        step = Replacement(case["old"], case["new"], every=case["name"] == "replace_all")
        edit = replacing.replace("f.txt", [step], matching)

    if recorded == before:
        with pytest.raises(EditError, match=r"f\.txt"):
            edit.compute(before)
        return
    computed = edit.compute(before)

    # Copilot alone keeps the trailing space of a line that the model repeated without it.
    if (agent, case["name"]) == ("copilot", "trailing_space"):
        assert computed == Computed("ant\nowl\n", exact=False)
    else:
        assert computed.text == recorded
    if not computed.exact:
        whole = replacing.explicit("f.txt", before, computed.text, matching)
        assert compute(before, (whole.old, whole.new), matching=matching) == Computed(computed.text)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"),
        ("a\r\nb\r\n", "\nb", "", "a\r\n"),
        ("a\r\nb\nc\n", "c", "x\ny", "a\r\nb\nx\ny\n"),
        ("\ufeffa\nb", "a", "x", "\ufeffx\nb"),
        ("\ufeffa\nb", "\ufeffa", "x", "\ufeffx\nb"),
        ("a\fb\n", "b", r"\1 $&", "a\f\\1 $&\n"),
        (None, "", "new\r\n", "new\r\n"),
        ("", "", "new", "new"),
    ],
)
def test_claude_keeps_the_form_of_the_file(before, old, new, after):
    assert compute(before, (old, new)).text == after


@pytest.mark.parametrize("new", ["$$", "$&", "$`", "$'"])
def test_opencode_is_handed_text_that_it_would_expand(new):
    wanted = f"a {new} {new}\n"
    assert compute("a x x\n", ("x", new, True), matching=OPENCODE) == Computed(wanted, exact=False)
    assert compute("a x\n", ("x", new), matching=OPENCODE).exact
    assert replacing.explicit("f", "a x x\n", wanted, OPENCODE) == Replacement("a x x\n", wanted)


def test_a_correction_never_changes_the_ending_of_another_line():
    before, after = "a\r\nb\nc\r\n", "A\r\nb\nC\r\n"
    assert replacing.replace("f", [], OPENCODE).fit(before, after) == after
    with pytest.raises(EditError, match="line endings"):
        replacing.explicit("f", before, after, OPENCODE)


def test_curly_quotes_are_forgiven_and_kept_where_nothing_changed():
    computed = compute("say “hi” once\n", ('"hi" once', '"hi" twice'))

    assert computed == Computed("say “hi” twice\n", exact=False)


def test_claude_takes_the_newline_with_a_removed_line():
    assert compute("a\nb\nc\n", ("b", "")) == Computed("a\nc\n", exact=False)
    assert compute("a\nb\nc\n", ("b\n", "")) == Computed("a\nc\n")


def test_replacements_build_on_each_other():
    assert compute(None, ("", "a a\n"), ("a", "b", True), ("b b", "c")) == Computed("c\n")


def test_one_loose_replacement_makes_the_whole_inexact():
    assert compute("‘a’ b", ("'a'", "x"), ("b", "y")) == Computed("x y", exact=False)


@pytest.mark.parametrize(
    ("before", "replacements", "message"),
    [
        ("x\ny\nx\n", [("x", "z")], "2 times in f.txt, first at lines 1, 3"),
        ("x\n", [("x", "y"), ("x", "z")], r"not in f.txt \(replacement 2\)"),
        ("  x\n  y\n", [("x\ny", "z")], "not in f.txt"),
        (None, [("x", "y")], "does not exist"),
        ("x", [("", "y")], "is empty"),
        ("x", [], "no replacements"),
    ],
)
def test_a_refusal_says_what_is_wrong(before, replacements, message):
    with pytest.raises(EditError, match=message):
        compute(before, *replacements)


def test_text_that_the_tool_would_alter_is_not_handed_over():
    with pytest.raises(EditError, match="final newline"):
        replacing.explicit("f.txt", "a\n", "b", GEMINI)


@pytest.mark.parametrize("matching", [CLAUDE, *AGENTS.values()], ids=["claude", *AGENTS])
def test_a_large_repetitive_file_takes_linear_time(matching):
    text, started = "x\r\n" * 100_000, time.process_time()

    with pytest.raises(EditError, match="not in"):
        compute(text, ("x\n" * 2_000 + "y" * 900 + "\n" + "x\n" * 2_000, ""), matching=matching)
    with pytest.raises(EditError, match="100000 times"):
        compute(text, ("x", "y"), matching=matching)
    if matching.has_every:
        assert compute(text, ("x", "y", True), matching=matching).text == "y\r\n" * 100_000

    assert time.process_time() - started < 10
