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


def assert_written(nvim, path):
    assert path.read_text() == MERGED
    assert len(nvim.events("Opened")) == 1


def test_by_claudes_hook(world, nvim, path):
    model = world.enter_context(closing(Model()))
    model.play(read(path), edit(path, "line 20", "twenty"))
    terminal = world.terminal([*COMMAND, "run", "claude", "-p", "go"], env=prepare(world, model))
    save_correct_and_accept(nvim, path)
    assert terminal.process.wait(60) == 0
    print(model.heard()[-1500:], nvim.messages())
    assert_written(nvim, path)


def test_by_claudes_open_diff(world, nvim, path):
    claude = Claude(world)
    claude.ask(read(path), edit(path, "line 20", "twenty"))
    save_correct_and_accept(nvim, path)
    claude.finish()
    print(claude.model.heard()[-1500:], nvim.messages())
    assert_written(nvim, path)


def test_by_geminis_hook_and_open_diff(world, nvim, path):
    gemini = Gemini(world)
    gemini.converse()
    gemini.ask(gemini_model.replace(path.name, "line 20", "twenty"))
    save_correct_and_accept(nvim, path)
    gemini.finish()
    print(gemini.model.heard()[-1500:], nvim.messages())
    assert_written(nvim, path)
