"""The real Claude Code and Codex, held in a session."""

import re
from contextlib import closing

import pytest

from tests.agents.claude import PROGRAM, prepare
from tests.agents.model import LAST_WORDS, Model, edit, read
from tests.agents.patch_reviews import decide, recolour
from tests.agents.patchers import START_SECONDS, TRUSTING, Codex
from tests.agents.poem import GREEN, POEM
from tests.support.sessions import Named
from tests.support.waiting import until

SIZES = [(70, 24), (150, 45), (60, 20), (110, 50), (90, 30), (140, 22), (65, 40), (120, 40)]
WORDS = [f"w{number:04}x" for number in range(600)]


def start(world, env, name, *arguments):
    command = PROGRAM.with_name(name), *arguments
    done = world.scratch.cli("session", "start", "--detach", *command, env=env)
    assert done.returncode == 0, done.stderr
    return Named(world, done.stdout.strip())


def run(scratch, *arguments):
    done = scratch.cli("session", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def model(world):
    return world.enter_context(closing(Model()))


def start_claude(world, model, *arguments, env=None):
    session = start(world, prepare(world, model) | (env or {}), "claude", *arguments)
    session.see("❯", START_SECONDS)
    session.wait_for(state="idle")
    return session


@pytest.fixture
def codex(world):
    return Codex(world)


def start_codex(codex, *arguments):
    session = start(codex.world, codex.env, "codex", *arguments)
    session.see(r"Ask Codex to do anything[─\s]*GPT-5\.5", START_SECONDS)
    session.wait_for(state="idle")
    return session


def test_a_script_prompts_claude_and_waits_while_its_edit_is_reviewed(
    world, scratch, model, nvim, poem
):
    session = start_claude(world, model)
    model.play(read(poem), edit(poem, "blue", "green"))

    run(scratch, "send", "claude", "first line\nsecond line")

    assert run(scratch, "wait", "claude") == "waiting"
    assert "first line\nsecond line" in model.heard()
    nvim.wait_for("require('code_preview').status() == '1 preview, waiting: claude'")
    assert "is waiting for an answer" in scratch.cli("session", "send", "claude", "hi").stderr
    decide(nvim, "violets are green", ":w<CR>")
    assert run(scratch, "wait", "claude", "idle") == "idle"
    session.see(LAST_WORDS)
    assert poem.read_text() == GREEN
    run(scratch, "send", "claude", "/exit")
    assert run(scratch, "wait", "claude", "exited") == "exited (0)"


def test_claudes_own_prompt_counts_as_waiting_until_it_is_answered(world, scratch, model, poem):
    session = start_claude(world, model, "--permission-mode", "manual")
    model.play(("Bash", {"command": "sed -i s/blue/green/ poem.txt"}))

    run(scratch, "send", "claude", "go on")

    assert run(scratch, "wait", "claude") == "waiting"
    terminal = session.attach()
    terminal.see("Do you want to")
    terminal.type("\x1b[27u")
    session.wait_for(state="idle")
    assert poem.read_text() == POEM


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_an_agent_goes_on_after_ctrl_z(world, model, agent):
    is_claude = agent == "claude"
    session = start_claude(world, model) if is_claude else start_codex(Codex(world), TRUSTING)
    terminal = session.attach()
    before = len(terminal.raw)

    terminal.type("\x1a")

    until(lambda: re.search(rb"(?s)\?2004l.*\?2004h", terminal.raw[before:]), terminal.screen)
    terminal.type("still here")
    terminal.see("[❯›].still here")


def test_no_prompt_is_sent_into_claudes_question_of_trust(world, scratch, model):
    session = start(world, prepare(world, model, {"projects": {}}), "claude")
    session.see("trust this folder", START_SECONDS)

    done = scratch.cli("session", "send", "claude", "go on")

    assert "is waiting for an answer" in done.stderr
    assert "trust this folder" in session.tail()


def test_a_script_prompts_codex_and_waits_while_its_edit_is_reviewed(scratch, codex, nvim, poem):
    model, session = codex.model, start_codex(codex, TRUSTING, "-s", "danger-full-access")
    model.play(recolour("blue", "green"))

    run(scratch, "send", "codex", "first line\nsecond line")

    assert run(scratch, "wait", "codex", "waiting") == "waiting"
    assert "first line\nsecond line" in model.heard()
    assert len(session.summary()["previews"]) == 1
    decide(nvim, "violets are green", ":w<CR>")
    assert run(scratch, "wait", "codex", "idle") == "idle"
    session.see(LAST_WORDS)
    assert poem.read_text() == GREEN


def test_codexs_own_prompt_counts_as_waiting(scratch, codex, poem):
    model, session = (
        codex.model,
        start_codex(codex, TRUSTING, "-s", "read-only", "-a", "on-request"),
    )
    escalated = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    model.play(("exec_command", {"cmd": "rm poem.txt", **escalated}))

    run(scratch, "send", "codex", "go on")

    session.see("May I")
    assert "is waiting for an answer" in scratch.cli("session", "send", "codex", "hi").stderr
    assert poem.exists()


def test_each_codex_is_its_own_and_ending_one_lets_no_edit_through(scratch, codex, nvim, poem):
    """With installed hooks, and left to itself, Codex runs them all in the first one's server."""
    codex.install()
    codex.trust_the_hooks()
    codex.config.write_text('sandbox_mode = "danger-full-access"\n' + codex.config.read_text())
    first, second = start_codex(codex), start_codex(codex)
    codex.model.play(recolour("blue", "green"))
    run(scratch, "send", second.name, "go on")
    nvim.wait_for_preview("violets are green")
    assert [len(each.summary()["previews"]) for each in (first, second)] == [0, 1]

    run(scratch, "kill", first.name)
    assert second.summary()["state"] == "waiting"
    run(scratch, "kill", second.name)

    nvim.see_no("violets are green")
    assert poem.read_text() == POEM


def counts_after_resizing(session):
    """How often each of the words stands in the grid and in a viewer."""
    session.see(WORDS[-1])
    session.wait_for(state="idle")
    viewer = session.view((120, 40))
    for size in SIZES:
        viewer.resize(size)
        session.wait_for_size(size)
        viewer.see(WORDS[-1])
    session.wait_for(state="idle")
    return {
        text.count(word)
        for text in (session.tail(history=True), viewer.contents())
        for word in WORDS
    }


def test_resizing_doubles_and_loses_nothing_of_what_claude_said(world, scratch, model):
    session = start_claude(world, model)
    model.last_words = " ".join(WORDS)

    run(scratch, "send", "claude", "go on")

    assert counts_after_resizing(session) == {1}


def test_claudes_earlier_answers_can_be_searched_in_neovim(world, scratch, model, nvim):
    session = start_claude(world, model)
    nvim.keys(":CodePreview agent claude<CR>")
    nvim.wait_for_mode("t")
    for words in (WORDS[:300], WORDS[300:]):
        model.last_words = " ".join(words)
        run(scratch, "send", "claude", "go on")
        nvim.see(words[-1])
        session.wait_for(state="idle")
    assert WORDS[0] not in session.tail()

    nvim.keys(rf"<C-\><C-n>?{WORDS[0]}<CR>")

    nvim.see(WORDS[1])
    assert re.findall(r"w\d{4}x", run(scratch, "tail", "--all", "claude")) == WORDS


def test_resizing_doubles_and_loses_nothing_of_what_codex_said(scratch, codex):
    model, session = codex.model, start_codex(codex, TRUSTING)
    model.last_words = " ".join(WORDS)

    run(scratch, "send", "codex", "go on")

    assert counts_after_resizing(session) == {1}
