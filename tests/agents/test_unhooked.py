"""A real agent whose hooks are off is noticed. A wrapper turns them off, out of our sight."""

import os

from tests.agents.claude import PROGRAM, Claude
from tests.agents.model import write
from tests.agents.patchers import TRUSTING, Codex
from tests.support.scratch import COMMAND
from tests.support.turns import Talker
from tests.support.waiting import until

SLOW_SECONDS = 60


def wrapper(scratch, name, line):
    script = scratch.folder("bin") / name
    script.write_text(f"#!/bin/sh\n{line.format(PROGRAM.with_name(name))}\n")
    script.chmod(0o755)
    return script


def test_claude_is_noticed_while_it_runs(world, nvim, scratch):
    script = wrapper(scratch, "claude", 'CLAUDE_CODE_SAFE_MODE=1 exec "{}" "$@"')
    path = {"PATH": f"{script.parent}{os.pathsep}{os.defpath}"}
    claude = Claude(world, "--permission-mode", "acceptEdits", env=path, connects=False)
    assert "hook" not in claude.warnings()
    until(lambda: nvim.lua("return #require('code_preview.state').recording"))
    nvim.keys("Gomine<Esc>:w<CR>")
    claude.ask(write(scratch.workspace / "new.txt", "unseen\n"))
    nvim.see("Claude Code runs no hooks", SLOW_SECONDS)
    assert Talker(world).doubts() == {
        "new.txt": "it changed while Claude Code ran without its hooks"
    }


def test_codex_is_noticed_as_it_exits_and_an_idle_one_is_not_blamed(world, nvim, scratch):
    codex = Codex(world)
    codex.start()
    scratch.file("notes.md", "from another editor, before any prompt")
    codex.terminal.process.terminate()
    until(lambda: not list(scratch.state.glob("turns/*/open/*.json")), timeout=SLOW_SECONDS)
    assert Talker(world).turns() == []

    script = wrapper(scratch, "codex", 'exec "{}" "$@" --disable hooks')
    codex.model.play(("exec_command", {"cmd": "echo unseen > new.txt"}))
    options = ["exec", "--skip-git-repo-check", "-s", "danger-full-access", TRUSTING, "go"]
    world.terminal([*COMMAND, "run", script, *options], env=codex.env)
    nvim.see("Codex changed 1 file", SLOW_SECONDS)
    assert nvim.messages().count("runs no hooks") == 1
    assert list(Talker(world).doubts()) == ["new.txt"]
