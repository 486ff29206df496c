"""The real Codex, a fresh configuration and a plain Neovim."""

from functools import partial

import pytest

from tests.agents import patch_reviews
from tests.agents.patch_reviews import apply_patch, decide, recolour
from tests.agents.patchers import TRUSTING, Codex
from tests.agents.poem import GREEN, POEM

PROMPTING = ("-s", "read-only", "-a", "on-request")


@pytest.fixture
def codex(world, nvim):
    return Codex(world)


def set_gate_to_agent(scratch):
    scratch.config.parent.mkdir(parents=True)
    scratch.config.write_text('gate = "agent"\n')


def test_each_decision_holds_in_a_mode_that_asks_nothing(codex, nvim, poem):
    patch_reviews.accept_correct_and_reject(codex, nvim, poem, codex.once)


def test_each_decision_holds_with_no_second_prompt(codex, nvim, poem):
    codex.start(*PROMPTING)

    patch_reviews.accept_correct_and_reject(codex, nvim, poem, codex.ask)

    assert "failed" not in codex.terminal.screen()


def test_a_patch_is_decided_file_by_file(codex, nvim, poem):
    patch_reviews.several_files(codex, nvim, poem, codex.once)


def test_a_patch_that_is_typed_into_the_shell_is_reviewed(codex, nvim, scratch):
    path = scratch.file("sub/poem.txt", POEM)
    command = f"cd sub && apply_patch <<'EOF'\n{recolour('blue', 'green')[1]}EOF"
    codex.once(("exec_command", {"cmd": command}))

    decide(nvim, "violets are green", "GA too<Esc>:w<CR>")
    codex.finish()

    assert path.read_text() == "roses are red\nviolets are green too\n"


def test_a_patch_from_a_script_is_reviewed(codex, nvim, poem):
    """That is how the newer models call every tool."""

    def send(call):
        options = (TRUSTING, "-m", "gpt-6-sol")
        codex.once(("exec", f"text(await tools.apply_patch({call[1]!r}))"), options=options)

    patch_reviews.one_corrected_review(codex, nvim, poem, send)


def test_a_patch_that_cannot_be_shown_is_denied(codex, nvim):
    codex.once(apply_patch("*** Update File: poem.txt", "@@", "-daisies", "+tulips"))

    codex.finish()

    assert "cannot be shown: These lines are not in poem.txt" in codex.model.heard()
    assert nvim.events("Opened") == []


def test_an_interrupt_closes_the_preview(codex, nvim, poem):
    codex.start()
    before = nvim.snapshot()
    codex.ask(recolour("blue", "green"))
    nvim.wait_for_preview("violets are green")

    codex.terminal.type("\x1b")

    codex.terminal.see("Conversation interrupted")
    nvim.wait_until_as(before)
    assert codex.previews() == []
    assert poem.read_text() == POEM


def test_with_the_agents_gate_only_what_codex_asks_about_is_reviewed(codex, nvim, poem, scratch):
    set_gate_to_agent(scratch)
    codex.once(recolour("blue", "green"))
    codex.finish()
    assert poem.read_text() == GREEN
    assert nvim.events("Opened") == []

    codex.start(*PROMPTING)
    # An approval cannot carry a correction, so the model is asked to send it.
    codex.ask(recolour("green", "pink"), recolour("green", "pink too"))
    decide(nvim, "violets are pink", "GA too<Esc>:w<CR>")
    codex.finish()

    assert "+violets are pink too" in codex.model.heard()
    assert poem.read_text() == "roses are red\nviolets are pink too\n"
    assert len(nvim.events("Opened")) == 1


def test_run_says_when_exec_would_skip_the_hooks_and_trust_lasts(codex, nvim, poem):
    codex.once(options=())
    codex.finish()
    assert "edits go unreviewed" in codex.warnings()
    codex.trust_the_hooks()

    # A setting of the user's own must not displace ours.
    send = partial(codex.once, options=("-c", "hide_agent_reasoning=true"))
    patch_reviews.one_corrected_review(codex, nvim, poem, send)

    assert codex.warnings() == ""


def test_installing_twice_and_running_gives_one_review(codex, nvim, poem):
    codex.install()
    codex.install("--user")
    codex.start(*PROMPTING)

    patch_reviews.one_corrected_review(codex, nvim, poem, codex.ask)


def test_installed_hooks_need_no_run(world, codex, nvim, poem):
    codex.install()
    world.daemon().wait_for_editor(nvim)

    patch_reviews.one_corrected_review(codex, nvim, poem, partial(codex.once, through=()))
