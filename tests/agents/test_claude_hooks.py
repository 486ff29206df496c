"""What only hooks can do for the real Claude Code: reasons, -p, notebooks and lasting wiring."""

import json
from contextlib import closing

import pytest

from tests.agents.claude import Claude, prepare
from tests.agents.model import Model, edit, read, write
from tests.agents.poem import GREEN, POEM, propose_green, review_green
from tests.support.scratch import COMMAND
from tests.support.waiting import until

MANUAL = ("--permission-mode", "manual")
REJECT = "gCtoo bright<CR>:CodePreview reject keep the rhyme<CR>"


@pytest.fixture
def printing(world, scratch, nvim):
    """Starts `claude -p`, wired by `run` unless another command is given."""

    def start(*calls, command=(*COMMAND, "run", "claude")):
        model = world.enter_context(closing(Model()))
        model.play(*calls)
        return model, world.terminal([*command, "-p", "go on"], env=prepare(world, model))

    return start


def finish(terminal):
    assert terminal.process.wait(60) == 0, terminal.screen()


def test_a_reason_and_comments_reach_the_model_in_the_same_turn(claude, nvim, poem):
    propose_green(claude, nvim, poem)
    # A test can decide before the hook has started, and the words then go with the next prompt.
    until(lambda: "hook waits" in [entry["event"] for entry in claude.scratch.log()])
    nvim.keys(REJECT)
    claude.finish()

    assert "rejected the change to poem.txt: keep the rhyme" in claude.model.heard()
    assert "poem.txt:2 of the proposal:\n> violets are green\ntoo bright" in claude.model.heard()
    assert (poem.read_text(), len(nvim.events("Opened"))) == (POEM, 1)


def test_the_model_is_told_how_its_edit_was_corrected(claude, nvim, poem):
    propose_green(claude, nvim, poem)
    nvim.keys("$ciwteal<Esc>:w<CR>")
    claude.finish()

    assert "-violets are green\n+violets are teal" in claude.model.heard()


@pytest.mark.parametrize("mode", ["auto", "manual"])
def test_a_notebook_edit_is_corrected_with_no_second_prompt(world, scratch, nvim, mode):
    cell = {"id": "a", "cell_type": "code", "source": ["x = 1"], "metadata": {}, "outputs": []}
    whole = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    path = scratch.file("n.ipynb", json.dumps(whole))
    claude = Claude(world, "--permission-mode", mode)
    given = {"notebook_path": str(path), "cell_id": "a", "new_source": "x = 2"}
    claude.ask(read(path), ("NotebookEdit", given))
    nvim.wait_for_preview("x = 2")
    nvim.keys("A0<Esc>:w<CR>")
    claude.finish()

    assert "".join(json.loads(path.read_text())["cells"][0]["source"]) == "x = 20"


def test_an_interrupt_closes_a_held_preview_and_writes_nothing(world, nvim, poem):
    claude = Claude(world, "--permission-mode", "dontAsk")
    before = nvim.snapshot()
    propose_green(claude, nvim, poem)
    claude.terminal.type("\x1b")

    nvim.wait_until_as(before)
    assert (poem.read_text(), claude.status()["previews"]) == (POEM, [])


def test_print_mode_holds_no_request(printing, scratch, nvim):
    command = ("Bash", {"command": 'python3 -c \'open("weeds", "w")\''})
    model, terminal = printing(command, command=(*COMMAND, "run", "claude", *MANUAL))
    finish(terminal)

    assert "approval" in model.heard()
    assert not (scratch.workspace / "weeds").exists()
    assert "hook waits" not in [entry["event"] for entry in scratch.log()]


def test_print_mode_is_reviewed_by_hooks_alone(printing, scratch, nvim, poem):
    new = scratch.workspace / "new/file.txt"
    dos = scratch.file("dos.txt", "\ufeffone\r\ntwo\r\nthree")
    model, terminal = printing(
        *(read(poem), edit(poem, "blue", "green"), edit(poem, "roses", "tulips")),
        *(write(new, "first"), read(dos), edit(dos, "two", "TWO")),
    )
    for text, keys in [
        ("green", ":w<CR>"),
        ("tulips", REJECT),
        ("first", "A line<Esc>:w<CR>"),
        ("TWO", "A $& <Esc>:w<CR>"),
    ]:
        until(lambda text=text: text in nvim.screen(), terminal.screen, timeout=60)
        nvim.wait_for_preview(text)
        nvim.keys(keys)
    finish(terminal)

    assert (poem.read_text(), new.read_text()) == (GREEN, "first line")
    assert dos.read_bytes().decode() == "\ufeffone\r\nTWO $& \r\nthree"
    for told in ("keep the rhyme", "too bright", "-first\n+first line"):
        assert told in model.heard()


@pytest.mark.parametrize("scope", [[], ["--user"]], ids=["project", "user"])
def test_an_installed_claude_is_reviewed_however_it_is_started(world, printing, nvim, poem, scope):
    assert world.scratch.cli("install", "claude", *scope).returncode == 0
    world.daemon().wait_for_editor(nvim)
    _, terminal = printing(
        read(poem), edit(poem, "blue", "green"), command=["/usr/bin/env", "claude"]
    )
    until(lambda: nvim.events("Opened"), terminal.screen, timeout=60)
    nvim.keys(":w<CR>")
    finish(terminal)

    assert poem.read_text() == GREEN


def test_install_and_run_together_give_one_review(world, nvim, poem):
    world.scratch.cli("install", "claude")

    assert review_green(Claude(world), nvim, poem) == GREEN
    assert len(nvim.events("Opened")) == 1
