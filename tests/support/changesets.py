"""Scenarios of reviewing a turn, which must go the same way in every reviewer.

Each takes a driver, which does as a person would in its reviewer:

- `list()` shows the latest turn's files, and `see(text)` waits until that text has been shown.
- `keep_all()` and `undo_all(uncertain=...)` decide the turn that was last listed.
- Those that can edit also have `open(name)`, `drop_hunk()`, `comment(text)`, `keep_file()`,
  `see_file(name)` and `confirm()`.
- For scopes, `review(kind)` opens "unreviewed", or "branch" since main. After it,
  `keep_all()` and `stage_all()` act on that scope.
"""

import os

from tests.support.scopes import commit, indexed
from tests.support.turns import LINES, git, tree, with_lines
from tests.support.waiting import until

_TWO_HUNKS = "sed -i -e 's/^line 2$/first/' -e 's/^line 28$/second/'"


def reviews(talker):
    return {name: file.get("review") for name, file in talker.files().items()}


def a_turn_that_has_grown_is_not_kept_unseen(driver, talker, scratch):
    talker.prompt()
    talker.shell("echo seen > a.txt")
    driver.list()
    driver.see("a.txt")
    talker.shell("echo unseen >> a.txt; echo b > b.txt")
    talker.stop()

    driver.keep_all()
    driver.see("has changed since it was shown")
    assert reviews(talker) == {"a.txt": None, "b.txt": None}
    driver.list()
    driver.keep_all()
    driver.see("Kept 2 files")
    assert reviews(talker) == {"a.txt": "kept", "b.txt": "kept"}


def an_uncertain_file_needs_a_confirmation_of_its_own(driver, talker, scratch):
    scratch.file(".gitignore", ".env\n")
    scratch.file(".env", "A=1\n")
    scratch.file("sure.txt", LINES)
    with talker.turn():
        talker.shell("mv .env .env.local; echo B=2 >> .env.local; echo more >> sure.txt")
    driver.list()
    driver.see("uncertain: it may be the only copy of .env")

    driver.undo_all(uncertain=False)
    driver.see("it needs a confirmation")
    assert tree(scratch.workspace)[".env.local"][1] == b"A=1\nB=2\n"
    assert (scratch.workspace / "sure.txt").read_text() == LINES
    driver.list()
    driver.undo_all(uncertain=True)
    until(lambda: not (scratch.workspace / ".env.local").exists())


def whatever_an_undo_leaves_out_is_named(driver, talker, scratch):
    os.link(scratch.file("linked.txt", "old\n"), scratch.root / "elsewhere")
    scratch.file(".gitignore", "*.log\n")
    with talker.turn():
        talker.shell("echo new > linked.txt; echo new > later.txt; mkdir empty; echo new > a.log")
    scratch.file("later.txt", "mine\n")
    driver.list()
    driver.see("the folder empty/ was made")
    driver.see("a.log is not recorded: git ignores it")

    driver.undo_all()
    driver.see("Undid 1 file and 1 folder; 2 left alone; 1 not wholly")
    driver.see("left alone: it has changed since")
    driver.see("left alone: it is not recorded")
    driver.see("another hard link to it stays")
    assert sorted(path.name for path in scratch.workspace.glob("[el]*")) == [
        "later.txt",
        "linked.txt",
    ]
    assert (scratch.workspace / "linked.txt").read_text() == "old\n"


def _edit_one_of_three(driver, talker, scratch):
    for name in ("a.txt", "b.txt", "c.txt"):
        scratch.file(name, LINES)
    with talker.turn():
        talker.shell(f"{_TWO_HUNKS} a.txt b.txt c.txt")
    driver.list()
    driver.open("b.txt")
    driver.comment("why this?")


def keeping_all_writes_dropped_hunks_and_sends_comments_or_does_nothing(driver, talker, scratch):
    _edit_one_of_three(driver, talker, scratch)
    driver.drop_hunk()
    file = scratch.file("b.txt", with_lines(_2="mine", _28="second"))
    driver.keep_all()
    driver.see("b.txt was left alone: later changes conflict")
    assert set(reviews(talker).values()) == {None}

    file.write_text(with_lines(_2="first", _28="second"))
    driver.keep_all()
    driver.see("Kept 3 files, with your version of 1 file")
    assert file.read_text() == with_lines(_28="second")
    assert reviews(talker) == {"a.txt": "kept", "b.txt": "partly undone", "c.txt": "kept"}
    assert talker.prompt().count("why this?") == 1


def undoing_all_sends_comments(driver, talker, scratch):
    _edit_one_of_three(driver, talker, scratch)
    driver.undo_all()
    driver.see("Undid 3 files")
    assert talker.prompt().count("why this?") == 1


def the_next_file_is_the_one_below_and_then_the_first(driver, talker, scratch):
    _edit_one_of_three(driver, talker, scratch)
    for following in ("c.txt", "a.txt"):
        driver.keep_file()
        driver.see_file(following)
    assert reviews(talker) == {"a.txt": None, "b.txt": "kept", "c.txt": "kept"}


def writing_to_an_uncertain_file_asks_even_when_all_is_kept(driver, talker, scratch):
    file = scratch.file("a.txt", LINES)
    talker.prompt()
    talker.shell("true")
    file.write_text(with_lines(_2="first", _28="second"))
    driver.list()
    driver.open("a.txt")
    driver.drop_hunk()
    driver.keep_all()
    driver.see("a.txt may not be this agent's work")
    assert "first" in file.read_text()
    driver.confirm()
    until(lambda: file.read_text() == with_lines(_28="second"))


def what_is_read_in_one_scope_is_read_in_all_and_only_that_is_staged(driver, talker, scratch):
    commit(scratch, **{"a.txt": LINES, "b.txt": LINES})
    git(scratch, "switch", "-qc", "topic")
    for line in (2, 28):
        with talker.turn():
            talker.shell(f"sed -i 's/^line {line}$/read/' a.txt")
    driver.review("unreviewed")
    driver.see("0 of 1 file read")
    driver.keep_all()
    driver.see("Kept 1 file")

    scratch.file("b.txt", with_lines(_2="unread"))
    scratch.file("uv.lock", "untracked\n")
    driver.review("branch")
    driver.see("1 of 3 files read, 1 folded away")
    driver.stage_all()
    driver.see("Staged 2 hunks in 1 file")
    assert indexed(scratch, "a.txt") == with_lines(_2="read", _28="read")
    assert indexed(scratch, "b.txt") == LINES


FOR_SCOPES = [what_is_read_in_one_scope_is_read_in_all_and_only_that_is_staged]
FOR_ALL = [
    a_turn_that_has_grown_is_not_kept_unseen,
    an_uncertain_file_needs_a_confirmation_of_its_own,
    whatever_an_undo_leaves_out_is_named,
]
FOR_THOSE_THAT_EDIT = [
    keeping_all_writes_dropped_hunks_and_sends_comments_or_does_nothing,
    undoing_all_sends_comments,
    the_next_file_is_the_one_below_and_then_the_first,
    writing_to_an_uncertain_file_asks_even_when_all_is_kept,
]
