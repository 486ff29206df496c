"""Each real agent, in a mode that asks nothing, edits through a script that no gate sees."""

import json

import pytest

from tests.agents.claude import Claude
from tests.agents.gemini import START_SECONDS, Gemini
from tests.agents.opencode import OpenCode
from tests.agents.patchers import Codex, Copilot
from tests.support.panel import Panel
from tests.support.turns import LINES, with_lines
from tests.support.waiting import until

COMMAND = "sh tidy.sh"
SHELL = {"command": COMMAND, "description": "tidy up"}


def write_project(scratch):
    scratch.file("a.txt", LINES)
    scratch.file("tidy.sh", "sed -i 's/^line 2$/first/; s/^line 20$/second/' a.txt; rm poem.txt\n")


@pytest.fixture(autouse=True)
def project(scratch):
    write_project(scratch)


def review(nvim, scratch, agent):
    """Undo one hunk and the deletion, and keep the other hunk."""
    nvim.see(f"{agent} changed 2 files", START_SECONDS)
    before = nvim.snapshot()
    panel = Panel(nvim)
    panel.open("turn", "a.txt")
    assert f"{agent} in project" in " ".join(panel.text().split())
    panel.see(r"● a.txt +\+2 -2\s+● poem.txt")
    nvim.keys("]cgXggjgCa better word<CR>:w<CR>")
    nvim.see(r"poem.txt \(deleted\)")
    nvim.keys("gR<CR>")
    nvim.see("is reviewed")
    panel.close()
    nvim.wait_until_as(before)
    assert (scratch.workspace / "a.txt").read_text() == with_lines(_2="first")
    assert (scratch.workspace / "poem.txt").exists()
    turns = json.loads(scratch.cli("turn", "list", "--json").stdout)["turns"]
    assert [(turn["agent"], turn["ending"]) for turn in turns[2:]] == [(agent, "stopped")]


def assert_told(model):
    until(lambda: "poem.txt is back" in model.heard(), model.heard, START_SECONDS)
    heard = model.heard().replace("\\n", "\n")
    assert "-second\n+line 20" in heard
    assert heard.count("first\na better word") == 1


def test_claude(world, nvim, scratch):
    claude = Claude(world, "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
    claude.ask(("Bash", SHELL))
    claude.finish()
    review(nvim, scratch, "Claude Code")
    claude.ask()
    assert_told(claude.model)


def test_codex_tells_its_next_run(world, nvim, scratch):
    codex = Codex(world)
    codex.once(("exec_command", {"cmd": COMMAND}))
    assert codex.terminal.process.wait(START_SECONDS) == 0
    review(nvim, scratch, "Codex")
    codex.once()
    assert_told(codex.model)


def test_copilot_is_not_taken_for_claude_whose_hooks_it_runs(world, nvim, scratch, copilot_cache):
    copilot = Copilot(world, copilot_cache)
    copilot.install(target="claude")
    (scratch.workspace / ".claude/settings.local.json").rename(
        scratch.workspace / ".claude/settings.json"
    )
    copilot.once(("bash", SHELL))
    assert copilot.terminal.process.wait(START_SECONDS) == 0
    review(nvim, scratch, "Copilot CLI")
    copilot.once()
    assert_told(copilot.model)


@pytest.mark.parametrize("subagent", [False, True])
def test_opencode(world, daemon, nvim, scratch, subagent):
    opencode = OpenCode(world)
    task = ("task", {"description": "tidy", "prompt": "tidy", "subagent_type": "general"})
    opencode.start("run", "go", steps=[task] * subagent + [("bash", SHELL)])
    assert opencode.terminal.process.wait(START_SECONDS) == 0
    review(nvim, scratch, "OpenCode")
    opencode.start("run", "go", steps=[])
    assert_told(opencode.model)


def test_gemini(world, nvim, scratch):
    gemini = Gemini(world)
    gemini.converse("--approval-mode", "yolo")
    gemini.ask({"name": "run_shell_command", "args": SHELL})
    gemini.finish()
    review(nvim, scratch, "Gemini CLI")
    gemini.ask()
    assert_told(gemini.model)
