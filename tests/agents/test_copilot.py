"""The real Copilot CLI, a fresh configuration and a plain Neovim."""

from functools import partial

import pytest

from tests.agents import patch_reviews
from tests.agents.patch_reviews import decide, recolour
from tests.agents.patchers import Copilot
from tests.agents.poem import POEM
from tests.support.waiting import until

# Without it, Copilot CLI asks again after each accept.
WRITING = "--allow-tool=write"


@pytest.fixture
def copilot(world, nvim, copilot_cache):
    return Copilot(world, copilot_cache)


def edit(path, old, new):
    return "edit", {"path": str(path), "old_str": old, "new_str": new}


def test_each_decision_holds_in_a_mode_that_asks_nothing(copilot, nvim, poem):
    patch_reviews.accept_correct_and_reject(copilot, nvim, poem, copilot.once)


def test_each_decision_holds_with_no_second_prompt(copilot, nvim, poem):
    copilot.start(WRITING)

    patch_reviews.accept_correct_and_reject(copilot, nvim, poem, copilot.ask)


def test_a_patch_is_decided_file_by_file_with_no_second_prompt(copilot, nvim, poem):
    copilot.start(WRITING)

    patch_reviews.several_files(copilot, nvim, poem, copilot.ask)


def test_the_edit_and_create_tools_write_what_was_reviewed(copilot, nvim, poem, scratch):
    dos, new = scratch.file("dos.txt", "  one\r\n  two\r\n"), scratch.workspace / "new.txt"
    copilot.use_edit_tools()
    copilot.start(WRITING)
    copilot.ask(
        edit(poem, "blue", "green"),
        edit(poem, "red", "black"),
        edit(dos, "one\ntwo", "one\nTWO"),
        ("create", {"path": str(new), "file_text": "fresh"}),
    )

    decide(nvim, "violets are green", ":w<CR>")
    decide(nvim, "roses are black", ":CodePreview reject too dark<CR>")
    decide(nvim, "  one\n  TWO", "GA!<Esc>:w<CR>")
    decide(nvim, "fresh", "A air<Esc>:w<CR>")
    copilot.finish()

    assert poem.read_bytes() == b"roses are red\nviolets are green\n"
    assert dos.read_bytes() == b"  one\r\n  TWO!\r\n"
    assert new.read_bytes() == b"fresh air"
    assert "too dark" in copilot.model.heard()
    assert "+fresh air" in copilot.model.heard()


def test_an_accept_after_an_interrupt_writes_nothing(copilot, nvim, poem):
    """Copilot tells no hook of an interrupt, and waits for ours to end."""
    copilot.start(WRITING)
    copilot.ask(recolour("blue", "green"))
    nvim.wait_for_preview("violets are green")
    copilot.terminal.type("\x03")
    copilot.terminal.see("aborted by user")

    decide(nvim, "violets are green", ":w<CR>")

    copilot.terminal.see_no(copilot.busy)
    assert copilot.previews() == []
    assert poem.read_text() == POEM


def test_ending_copilot_closes_the_preview(copilot, nvim, poem):
    copilot.once(recolour("blue", "green"))
    nvim.wait_for_preview("violets are green")

    copilot.terminal.type("\x03")

    until(lambda: copilot.previews() == [], copilot.terminal.screen)
    assert poem.read_text() == POEM


def test_a_shell_command_is_left_to_copilots_own_prompt(copilot, nvim, poem):
    copilot.start()

    copilot.ask(("bash", {"command": "rm poem.txt", "description": "tidy up"}))

    copilot.terminal.see(r"1\. Yes")
    assert poem.exists()
    assert nvim.events("Opened") == []


def test_installing_and_running_gives_one_review_beside_claudes_hooks(copilot, nvim, poem):
    copilot.install()
    copilot.install(target="claude")
    copilot.start(WRITING)

    patch_reviews.one_corrected_review(copilot, nvim, poem, copilot.ask)


def test_installed_hooks_need_no_run_and_review_under_either_gate(world, copilot, nvim, poem):
    copilot.scratch.config.parent.mkdir(parents=True)
    copilot.scratch.config.write_text('gate = "agent"\n')
    copilot.install("--user")
    world.daemon().wait_for_editor(nvim)

    patch_reviews.one_corrected_review(copilot, nvim, poem, partial(copilot.once, through=()))
