import json

import pytest

from tests.support.detached import stop_daemon
from tests.support.scratch import COMMAND
from tests.support.turns import tree


@pytest.fixture
def before(talker, scratch):
    scratch.file("src/a.txt", "old\n")
    before = tree(scratch.workspace)
    with talker.turn("make \x1b[31mit new"):
        talker.shell("printf '\\033[2Jnew\\n' > src/a.txt; echo b > b.txt")
    return before


def test_list_gives_the_files_and_the_other_turns(before, talker, scratch):
    first = talker.latest()["id"]
    with talker.turn("second"):
        talker.shell("rm b.txt")

    lines = scratch.cli("turn", "list", cwd=scratch.workspace / "src").stdout.splitlines()
    assert lines[0].endswith("Claude Code in project  second  (1 file +0 -1, 1 unreviewed)")
    assert lines[1].split() == ["deleted", "b.txt", "+0", "-1"]
    assert lines[-1].split()[0] == first
    assert r"make \x1b[31mit new" in lines[-1]
    listed = json.loads(scratch.cli("turn", "list", "--turn", first, "--json").stdout)
    assert [file["name"] for file in listed["files"]] == ["b.txt", "src/a.txt"]


def test_on_a_terminal_the_diff_is_coloured_and_stays_text(before, world):
    terminal = world.terminal([*COMMAND, "turn", "diff", "src"])
    terminal.see(r"\+\\x1b\[2Jnew")
    assert b"\x1b[31m-old" in terminal.raw
    assert "b.txt" not in terminal.screen()


def test_undo_shows_what_it_will_do_and_asks(before, world, scratch):
    after = tree(scratch.workspace)
    for answer, code, expected in (("n", 1, after), ("y", 0, before)):
        terminal = world.terminal([*COMMAND, "turn", "undo"])
        terminal.see(r"b.txt +remove\s+src/a.txt +restore\s+Undo 2 files\? \[y/N\]")
        terminal.type(f"{answer}\r")
        assert (terminal.process.wait(20), tree(scratch.workspace)) == (code, expected)

    redo = terminal.see("To take that back: code-preview (.*)")[1].split()
    assert scratch.cli(*redo, "--yes").returncode == 0
    assert tree(scratch.workspace) == after


def test_without_a_terminal_undo_needs_yes_and_takes_paths(before, scratch):
    refused = scratch.cli("turn", "undo")
    assert (refused.returncode, "--yes" in refused.stderr) == (1, True)

    assert (
        scratch.cli("turn", "undo", "--yes", "a.txt", cwd=scratch.workspace / "src").returncode == 0
    )
    assert tree(scratch.workspace) == {**before, "b.txt": (0o644, b"b\n")}


def test_an_uncertain_file_needs_a_confirmation_of_its_own(world, talker, scratch):
    talker.prompt()
    talker.shell("echo a > sure")
    scratch.file("late", "b\n")

    done = scratch.cli("turn", "undo", "--yes")
    assert (done.returncode, list(tree(scratch.workspace))) == (1, ["late"])
    assert "--uncertain" in done.stderr
    terminal = world.terminal([*COMMAND, "turn", "undo"])
    terminal.see(r"Undo 1 file\?")
    terminal.type("y\r")
    terminal.see("late may not be this agent's work")
    terminal.type("y\r")
    assert (terminal.process.wait(20), tree(scratch.workspace)) == (0, {})


def test_keep_takes_the_indicators_away(before, daemon, scratch):
    scratch.cli("turn", "keep", "b.txt")
    assert daemon.status()["changes"] == {str(scratch.workspace / "src/a.txt"): "modified"}
    scratch.cli("turn", "keep", "--all")
    assert daemon.status()["changes"] == {}


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["nothing.txt"], "did not change"), (["../x"], "did not change"), (["--turn", "7"], "id 7")],
)
def test_what_is_not_in_the_turn_is_named_and_nothing_is_undone(before, scratch, words, cause):
    after = tree(scratch.workspace)
    done = scratch.cli("turn", "undo", "--yes", "b.txt", *words)
    assert (done.returncode, cause in done.stderr, tree(scratch.workspace)) == (1, True, after)


def test_with_no_daemon_one_is_started(before, world, daemon, scratch):
    daemon.stop()
    world.callback(stop_daemon, scratch)
    assert "+b" in scratch.cli("turn", "diff").stdout
    assert "No turn has changed" in scratch.cli("turn", "diff", cwd=scratch.tmp).stderr
