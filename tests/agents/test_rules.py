"""An accept overrules none of the user's rules, in any of the real agents."""

import json

import pytest

from tests.agents.gemini import Gemini
from tests.agents.gemini_model import replace
from tests.agents.model import edit, read
from tests.agents.own_hooks import PrintingClaude, own_hook, printing, wait_for_exit
from tests.agents.patch_reviews import apply_patch, decide, recolour
from tests.agents.patchers import TRUSTING, Codex, Copilot
from tests.agents.poem import GREEN, POEM

# Claude Code takes the first answer, so the hook that matters is a slow one.
DENYING = own_hook("PermissionRequest", "Edit", 1, decision={"behavior": "deny", "message": "no"})


@pytest.mark.parametrize(
    ("mode", "settings", "on_disk"),
    [("manual", {}, GREEN), ("manual", DENYING, POEM), ("plan", {}, POEM), ("dontAsk", {}, POEM)],
    ids=["no rule", "own hook", "plan", "dontAsk"],
)
def test_claude(world, scratch, nvim, poem, mode, settings, on_disk):
    scratch.file(scratch.home / ".claude/settings.json", json.dumps(settings))
    calls = read(poem), edit(poem, "blue", "green")
    claude = PrintingClaude(world, *calls, options=["--permission-mode", mode])

    decide(nvim, "violets are green", ":w<CR>")
    wait_for_exit(claude)

    assert (poem.read_text(), len(nvim.events("Opened"))) == (on_disk, 1)


def test_claude_with_a_denying_hook_in_a_skill(world, scratch, nvim, poem):
    skill = f"---\ndescription: Guards\nhooks: {json.dumps(DENYING['hooks'])}\n---\nTake care.\n"
    scratch.file(scratch.home / ".claude/skills/guard/SKILL.md", skill)
    calls = ("Skill", {"skill": "guard"}), read(poem), edit(poem, "blue", "green")
    options = ["--allowedTools=Skill", "--permission-mode", "manual"]
    claude = PrintingClaude(world, *calls, options=options)

    decide(nvim, "violets are green", ":w<CR>")
    wait_for_exit(claude)

    assert poem.read_text() == POEM


def test_codex_exec_stays_read_only(world, nvim, poem):
    codex = Codex(world)
    codex.model.play(recolour("blue", "green"))
    codex.run("exec", "--skip-git-repo-check", "-s", "read-only", TRUSTING, "go")
    codex.wait_until_called()

    decide(nvim, "violets are green", ":w<CR>")
    wait_for_exit(codex)

    assert "approval request failed" in codex.model.heard()
    assert poem.read_text() == POEM


def test_copilots_deny_rule_and_own_hook_hold(world, scratch, nvim, poem, copilot_cache):
    copilot = Copilot(world, copilot_cache)
    denial = printing({"behavior": "deny", "message": "not that one"})
    hook = {"type": "command", "bash": f"if grep -q guarded; then {denial}; fi"}
    own = {"version": 1, "hooks": {"permissionRequest": [hook]}}
    scratch.file(scratch.home / ".copilot/hooks/mine.json", json.dumps(own))
    copilot.once(
        recolour("blue", "green"),
        apply_patch("*** Add File: guarded.txt", "+second"),
        apply_patch("*** Add File: free.txt", "+third"),
        options=["--deny-tool=write(poem.txt)"],
    )

    for shown in ("violets are green", "second", "third"):
        decide(nvim, shown, ":w<CR>")
    wait_for_exit(copilot)

    assert poem.read_text() == POEM
    assert "not that one" in copilot.model.heard()
    assert sorted(path.name for path in scratch.workspace.iterdir()) == ["free.txt", "poem.txt"]


def test_a_gemini_policys_denial_holds(world, scratch, nvim, poem):
    gemini = Gemini(world)
    rule = 'toolName = "replace"\nargsPattern = "poem"\ndecision = "deny"\npriority = 500\n'
    scratch.file(scratch.home / ".gemini/policies/mine.toml", f"[[rule]]\n{rule}")
    gemini.converse()
    gemini.ask(replace(poem.name, "blue", "green"))

    decide(nvim, "violets are green", ":w<CR>")
    gemini.finish()

    assert "denied by policy" in gemini.model.heard()
    assert poem.read_text() == POEM
