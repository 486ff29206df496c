"""What switches the real agents' hooks off, and whether `run` and `doctor` say so."""

import json
import os
import re
from contextlib import closing
from pathlib import Path
from shutil import rmtree, which

import pytest

from tests.agents.claude import PROGRAM, prepare
from tests.agents.gemini import Gemini
from tests.agents.gemini_model import replace
from tests.agents.model import Model, edit, read
from tests.agents.opencode import OpenCode
from tests.agents.opencode import edit as opencode_edit
from tests.agents.own_hooks import PrintingClaude, wait_for_exit
from tests.agents.patch_reviews import one_corrected_review, recolour
from tests.agents.patchers import TRUSTING, Codex, Copilot
from tests.agents.poem import GREEN


def broken(scratch, agent, env=None):
    """What `doctor` calls broken about this agent, which is the only one on its PATH."""
    folder = scratch.folder(f"only-{agent}")
    for name, program in ((agent, PROGRAM.with_name(agent)), ("node", Path(which("node")))):
        if not (folder / name).exists():
            (folder / name).symlink_to(program)
    env = {**(env or {}), "PATH": f"{folder}{os.pathsep}{os.defpath}"}
    printed = scratch.cli("doctor", env=env).stdout
    assert re.search(rf"^\w+ +{agent} ", printed, re.MULTILINE)
    return "\n".join(re.findall(rf"^broken +{agent} +(.*)", printed, re.MULTILINE))


def assert_went_unreviewed(agent, nvim, poem, warning):
    wait_for_exit(agent)
    assert (poem.read_text(), nvim.events("Opened")) == (GREEN, [])
    assert re.search(f"code-preview: .*{warning}", agent.terminal.raw.decode(errors="replace"))


@pytest.mark.parametrize(
    ("options", "settings", "warning"),
    [
        (["--safe-mode"], {}, "--safe-mode"),
        ([], {"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}, "CLAUDE_CODE_SAFE_MODE in .*settings.json"),
        (["--settings", '{"disableAllHooks": true}'], {}, "disableAllHooks.* in --settings"),
        (["--managed-settings", '{"allowManagedHooksOnly": true}'], {}, "allowManagedHooksOnly"),
    ],
    ids=["flag", "variable", "setting", "policy"],
)
def test_run_claude_warns(world, scratch, nvim, poem, options, settings, warning):
    scratch.file(scratch.home / ".claude/settings.json", json.dumps(settings))
    options = [*options, "--permission-mode", "acceptEdits"]

    claude = PrintingClaude(world, read(poem), edit(poem, "blue", "green"), options=options)

    assert_went_unreviewed(claude, nvim, poem, warning)


def test_doctor_asks_claude_about_its_settings(world, scratch):
    env = prepare(world, world.enter_context(closing(Model())))
    file = scratch.file(scratch.home / ".claude/settings.json", '\ufeff{"cleanupPeriodDays": 30}')
    assert scratch.cli("install", "claude", "--user").returncode == 0
    assert broken(scratch, "claude", env) == ""

    sound = file.read_text()
    file.write_text(sound.replace("30", '"30"', 1))
    assert "cleanupPeriodDays: Expected number" in broken(scratch, "claude", env)

    file.write_text(sound + "// mine\n")
    assert re.search(r"malformed JSON\n.*with a comment", broken(scratch, "claude", env))


def test_codex_is_asked_which_hooks_it_would_run(world, scratch, nvim, poem):
    codex = Codex(world)
    assert broken(scratch, "codex") == ""
    codex.install()
    assert "not trusted" in broken(scratch, "codex")
    codex.trust_the_hooks()
    assert broken(scratch, "codex") == ""

    trusted = codex.config.read_text()
    for changed, said in [
        (trusted + "\n[features]\nhooks = false\n", "switched off"),
        (trusted.replace("trusted_hash", "enabled = false\ntrusted_hash"), "switched off"),
        (trusted.replace('"sha256:', '"sha256:0'), "not trusted"),
    ]:
        codex.config.write_text(changed)
        assert said in broken(scratch, "codex")


@pytest.mark.parametrize(
    "options",
    [["--disable", "hooks"], ["--profile", "quiet"], ["-c", "hooks.PreToolUse=[]"]],
    ids=lambda options: options[0],
)
def test_run_codex_warns(world, scratch, nvim, poem, options):
    codex = Codex(world)
    scratch.file(scratch.home / ".codex/quiet.config.toml", "[features]\nhooks = false\n")

    codex.once(recolour("blue", "green"), options=[TRUSTING, *options])

    assert_went_unreviewed(codex, nvim, poem, "switched off")


def test_run_codex_reviews_although_it_cannot_read_the_installed_hooks(world, scratch, nvim, poem):
    codex = Codex(world)
    codex.install("--user")
    file = scratch.home / ".codex/hooks.json"
    file.write_text("// mine\n" + file.read_text())

    one_corrected_review(codex, nvim, poem, codex.once)

    assert "cannot read a file with a comment" in broken(scratch, "codex")


def test_copilot(world, scratch, nvim, poem, copilot_cache):
    copilot = Copilot(world, copilot_cache)
    assert broken(scratch, "copilot") == ""
    scratch.file(".github/copilot/settings.json", '{"disableAllHooks": true}')

    copilot.once(recolour("blue", "green"))

    assert_went_unreviewed(copilot, nvim, poem, "disableAllHooks")
    assert "disableAllHooks" in broken(scratch, "copilot")


def test_gemini(world, scratch, nvim, poem):
    gemini = Gemini(world)
    assert broken(scratch, "gemini") == ""
    assert "untrusted" in broken(scratch, "gemini", {"GEMINI_CLI_TRUST_WORKSPACE": "false"})
    gemini.configure(hooksConfig={"enabled": False})
    assert "hooksConfig.enabled" in broken(scratch, "gemini")
    gemini.configure(hooksConfig={"disabled": ["code-preview"]})
    gemini.model.play(replace(poem.name, "blue", "green"))

    gemini.start("--approval-mode", "auto_edit", "-p", "go")

    assert_went_unreviewed(gemini, nvim, poem, "hooksConfig.disabled")


def test_a_clones_wiring_hinders_no_agent_where_the_product_is_missing(
    world, scratch, poem, copilot_cache
):
    """These two would block the edit, or fail to start, over a hook that they cannot run."""
    copilot, opencode = Copilot(world, copilot_cache), OpenCode(world)
    copilot.install()
    copilot.install(target="opencode")
    rmtree(scratch.state)

    copilot.once(recolour("blue", "green"), through=())
    wait_for_exit(copilot)
    opencode.start("run", "go", steps=[opencode_edit(poem, "red", "pink")], through_run=False)
    wait_for_exit(opencode)

    assert poem.read_text() == GREEN.replace("red", "pink")


@pytest.mark.parametrize("text", ["\ufeff{}", '{"ide": {},}'], ids=["BOM", "trailing comma"])
def test_gemini_cannot_read_what_install_refuses(world, scratch, text):
    gemini = Gemini(world)
    scratch.file(".gemini/settings.json", text)
    assert "the agent cannot read" in scratch.cli("install", "gemini").stderr

    gemini.start("-p", "go")

    gemini.terminal.see("Error in .*settings.json", 90)
