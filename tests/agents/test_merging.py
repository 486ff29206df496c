"""A save during the review is merged, and the real agent writes the merge, by each route."""

from contextlib import closing

import pytest

from tests.agents import gemini_model
from tests.agents.claude import Claude, prepare
from tests.agents.gemini import Gemini
from tests.agents.model import Model, edit, read
from tests.agents.patchers import START_SECONDS
from tests.support.scratch import COMMAND
from tests.support.turns import LINES, with_lines
from tests.support.waiting import until

SAVED = with_lines(_2="mine")
MERGED = with_lines(_2="mine", _20="twenty!")


@pytest.fixture
def path(scratch):
    return scratch.file("a.txt", LINES)


def save_correct_and_accept(nvim, path):
    until(lambda: nvim.events("Opened"), nvim.screen, START_SECONDS)
    nvim.wait_for_preview("twenty")
    path.write_text(SAVED)
    nvim.keys("A!<Esc>:w<CR>")
    nvim.wait_for_preview("mine")
    assert path.read_text() == SAVED
    nvim.keys(":w<CR>")


def assert_written(scratch, nvim, path):
    assert path.read_text() == MERGED
    assert len(nvim.events("Opened")) == 1
    kept = scratch.home / ".local/state/nvim/code-preview/corrections"
    until(lambda: not list(kept.iterdir()), nvim.messages)


def test_by_claudes_hook(world, nvim, path):
    model = world.enter_context(closing(Model()))
    model.play(read(path), edit(path, "line 20", "twenty"))
    terminal = world.terminal([*COMMAND, "run", "claude", "-p", "go"], env=prepare(world, model))
    save_correct_and_accept(nvim, path)
    assert terminal.process.wait(60) == 0
    assert_written(world.scratch, nvim, path)


def test_by_claudes_open_diff(world, nvim, path):
    claude = Claude(world)
    # Claude Code refuses to write over a file that changed after its prompt opened. The model is
    # told to read the file and repeat the accepted edit, and here it does.
    again = read(path), edit(path, "line 20", "twenty!")
    claude.ask(read(path), edit(path, "line 20", "twenty"), *again)
    save_correct_and_accept(nvim, path)
    claude.finish()
    for told in ("-twenty\n+twenty!", "Read the file, and propose the version that the user"):
        assert told in claude.model.heard()
    assert_written(world.scratch, nvim, path)


@pytest.mark.parametrize("has_hooks", [True, False], ids=["hook", "openDiff alone"])
def test_by_gemini(world, nvim, path, has_hooks):
    gemini = Gemini(world)
    if not has_hooks:
        assert world.scratch.cli("uninstall", "gemini").returncode == 0
    gemini.converse()
    gemini.ask(gemini_model.replace(path.name, "line 20", "twenty"))
    save_correct_and_accept(nvim, path)
    gemini.finish()
    assert_written(world.scratch, nvim, path)
