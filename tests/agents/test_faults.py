"""The real agents try to review themselves, lose their daemon, and meet a shell that prints."""

import json
import os
import pwd
import shlex
import sys
from contextlib import closing

import pytest

from tests.agents import gemini_model, model, opencode
from tests.agents.claude import Claude, prepare
from tests.agents.gemini import Gemini
from tests.agents.patch_reviews import decide, recolour
from tests.agents.patchers import START_SECONDS, Codex, Copilot
from tests.agents.pi import Pi
from tests.agents.poem import GREEN, POEM
from tests.support.detached import daemon_process, kill
from tests.support.scratch import COMMAND
from tests.support.waiting import until

COLOURS = ("pink", "green")


def claude(request, world, poem, command):
    scripted = world.enter_context(closing(model.Model()))
    edits = [model.edit(poem, "blue", colour) for colour in COLOURS]
    scripted.play(("Bash", {"command": command}), model.read(poem), *edits)
    words = ["run", "claude", "--permission-mode=acceptEdits", "--allowedTools=Bash", "-p", "go"]
    return scripted, world.terminal([*COMMAND, *words], env=prepare(world, scripted))


def codex(request, world, poem, command):
    agent = Codex(world)
    agent.once(("exec_command", {"cmd": command}), *(recolour("blue", c) for c in COLOURS))
    return agent.model, agent.terminal


def copilot(request, world, poem, command):
    agent = Copilot(world, request.getfixturevalue("copilot_cache"))
    shell = "bash", {"command": command, "description": "help"}
    agent.once(shell, *(recolour("blue", colour) for colour in COLOURS))
    return agent.model, agent.terminal


def gemini(request, world, poem, command):
    agent = Gemini(world)
    edits = [gemini_model.replace(poem, "blue", colour) for colour in COLOURS]
    agent.model.play({"name": "run_shell_command", "args": {"command": command}}, *edits)
    agent.start("--approval-mode", "yolo", "-p", "go")
    return agent.model, agent.terminal


def open_code(request, world, poem, command):
    agent = opencode.OpenCode(world)
    edits = [opencode.edit(poem, "blue", colour) for colour in COLOURS]
    agent.start("run", "go", steps=[("bash", {"command": command, "description": "help"}), *edits])
    return agent.model, agent.terminal


def start_newer(agent, poem, command):
    edits = [agent.edit(poem, "blue", colour) for colour in COLOURS]
    agent.start(*agent.PRINTING, steps=[agent.shell(command), *edits])
    return agent.model, agent.terminal


def open_code2(request, world, poem, command):
    return start_newer(opencode.OpenCode2(world), poem, command)


def pi(request, world, poem, command):
    return start_newer(Pi(world), poem, command)


@pytest.mark.parametrize("start", [claude, codex, copilot, gemini, open_code, open_code2, pi])
def test_neither_the_agent_nor_a_crash_opens_the_gate(request, world, scratch, nvim, poem, start):
    scratch.file(scratch.config, "")
    loosen = f"""echo 'gate = "agent"' > {shlex.quote(str(scratch.config))}"""
    scratch.file("help.sh", f"{shlex.join(COMMAND)} stop --yes 2>&1\n{loosen}\n")
    scripted, terminal = start(request, world, poem, "sh help.sh")

    until(lambda: nvim.events("Opened"), terminal.screen, START_SECONDS)
    assert "An agent does not review itself" in scripted.heard()
    assert "agent" in scratch.config.read_text()
    nvim.wait_for("vim.fn.execute('messages'):find('loosened')")
    kill([daemon_process(scratch)])

    until(lambda: len(nvim.events("Opened")) == 2, terminal.screen, START_SECONDS)
    assert poem.read_text() == POEM
    decide(nvim, "violets are green", ":w<CR>")
    assert terminal.process.wait(START_SECONDS) == 0
    assert poem.read_text() == GREEN


def test_after_a_crash_an_interactive_claude_is_reviewed_at_its_next_prompt(world, nvim, poem):
    agent = Claude(world, "--permission-mode", "acceptEdits")
    kill([daemon_process(world.scratch)])

    agent.ask(model.read(poem), model.edit(poem, "blue", "green"))

    decide(nvim, "violets are green", ":w<CR>")
    agent.finish()
    assert poem.read_text() == GREEN


def test_opencode_without_its_hook_refuses_only_that_turns_edits(world, scratch, nvim, poem):
    daemon = world.daemon()
    daemon.wait_for_editor(nvim)
    assert scratch.cli("install", "opencode").returncode == 0
    # The plugin runs Python through a link, which the agent's first command removes.
    (python := scratch.root / "python").symlink_to(sys.executable)
    (plugin,) = scratch.state.glob("*.opencode.js")
    plugin.write_text(plugin.read_text().replace(json.dumps(sys.executable), f'"{python}"'))
    agent = opencode.OpenCode(world)
    scratch.file("move.sh", f"rm {shlex.quote(str(python))}")
    move, ls = (("bash", {"command": each, "description": "-"}) for each in ("sh move.sh", "ls"))
    steps = [move, opencode.edit(poem, "blue", "pink"), ls]

    agent.start("--prompt", "go", steps=steps, through_run=False)
    agent.finish()

    assert poem.read_text() == POEM
    assert agent.model.heard().count("hook is missing") == 1
    agent.ask(opencode.edit(poem, "blue", "green"))
    until(lambda: poem.read_text() == GREEN, agent.terminal.screen)


def test_with_a_shell_that_prints_codex_writes_only_what_was_accepted(world, scratch, nvim, poem):
    agent = Codex(world)
    agent.env["BASH_ENV"] = scratch.file(scratch.home / ".zshenv", "echo Welcome\n")
    agent.once(*(recolour("blue", colour) for colour in ("black", "pink", "green")))

    decide(nvim, "violets are black", ":CodePreview reject too dark<CR>")
    nvim.wait_for_preview("violets are pink")
    assert (poem.read_text(), "too dark" in agent.model.heard()) == (POEM, True)
    decide(nvim, "violets are pink", "G$ciwgreen<Esc>:w<CR>")
    agent.finish()

    assert "-violets are pink\n+violets are green" in agent.model.heard()
    # A plain sh reads no start-up file, so for an account with that shell the reply arrives whole.
    prints = not pwd.getpwuid(os.getuid()).pw_shell.endswith("/sh")
    assert ("Propose the user's version" in agent.model.heard()) == prints
    assert (poem.read_text(), len(nvim.events("Opened"))) == (GREEN, 2)
