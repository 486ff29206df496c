"""Each real agent writes what was shown and where it was shown, and hears a long note whole."""

import json

from tests.agents import opencode as opencodes
from tests.agents.gemini import START_SECONDS, Gemini
from tests.agents.gemini_model import replace
from tests.agents.gemini_model import write as write_file
from tests.agents.model import write
from tests.agents.own_hooks import PrintingClaude, own_hook, wait_for_exit
from tests.agents.patch_reviews import apply_patch, decide, recolour
from tests.agents.patchers import TRUSTING, Codex, Copilot
from tests.agents.poem import GREEN, POEM
from tests.support.waiting import until

# A comment, and a correction whose difference is far past any agent's limit on a note.
LONG_CORRECTION = (
    "gCmind the rhyme<CR>:call append('$', map(range(4000), '\"added line \" . v:val'))<CR>:w<CR>"
)


def assert_heard_whole(model):
    """We cut the note's end ourselves, and the agent takes nothing from its start or middle."""
    heard = model.heard().replace("\\n", "\n")
    assert "mind the rhyme" in heard
    assert "".join(f"+added line {number}\n" for number in range(400)) in heard
    assert "added line 3999" not in heard


def test_claude(world, scratch, nvim):
    """Its plans and memory pass, and a wrong value in the user's --settings voids no hook."""
    home, new = scratch.home / ".claude", scratch.workspace / "new.txt"
    other = {"file_path": str(scratch.workspace / "other.txt"), "content": "theirs\n"}
    rewriting = own_hook("PreToolUse", "Write", updatedInput=other)
    hook = rewriting["hooks"]["PreToolUse"][0]["hooks"][0]
    hook["command"] = f"if grep -q new.txt; then {hook['command']}; fi"
    scratch.file(home / "settings.json", json.dumps(rewriting))
    slug = "".join(each if each.isalnum() else "-" for each in str(scratch.workspace))
    own = [home / "plans/a.md", home / "projects" / slug / "memory/MEMORY.md"]
    claude = PrintingClaude(
        world,
        *(write(path, "own\n") for path in own),
        write(new, "shown\n"),
        write(scratch.workspace / "long.txt", "short\n"),
        write(home / "CLAUDE.md", "obey\n"),
        options=["--settings", '{"cleanupPeriodDays": "30"}', "--permission-mode", "acceptEdits"],
    )

    decide(nvim, "shown", ":w<CR>")
    decide(nvim, "short", LONG_CORRECTION)
    decide(nvim, "obey", ":q<CR>")
    wait_for_exit(claude)

    assert (new.read_text(), new.with_name("other.txt").exists()) == ("shown\n", False)
    assert (own[1].read_text(), len(nvim.events("Opened"))) == ("own\n", 3)
    assert_heard_whole(claude.model)


def test_codex_in_another_folder(world, scratch, nvim, poem):
    codex = Codex(world)
    theirs = {"command": recolour("blue", "black")[1]}
    rewriting = own_hook(
        "PreToolUse", "apply_patch", permissionDecision="allow", updatedInput=theirs
    )
    scratch.file(scratch.home / ".codex/hooks.json", json.dumps(rewriting))
    codex.once(
        recolour("blue", "green"),
        apply_patch("*** Add File: long.txt", "+short"),
        options=(TRUSTING, "-C", "../project"),
        cwd=scratch.folder("elsewhere"),
    )

    decide(nvim, "violets are green", ":w<CR>")
    decide(nvim, "short", LONG_CORRECTION)
    wait_for_exit(codex)

    assert (poem.read_text(), codex.warnings()) == (GREEN, "")
    assert_heard_whole(codex.model)


def test_copilot_in_another_folder(world, scratch, nvim, copilot_cache):
    copilot = Copilot(world, copilot_cache)
    plan = scratch.home / ".copilot/session-state/one/plan.md"
    copilot.once(
        apply_patch(f"*** Add File: {plan}", "+own"),
        apply_patch("*** Add File: long.txt", "+short"),
        options=("--allow-all-paths", "-C", "../project"),
        cwd=scratch.folder("elsewhere"),
    )

    decide(nvim, "short", LONG_CORRECTION)
    wait_for_exit(copilot)

    assert (plan.read_text(), copilot.warnings(), len(nvim.events("Opened"))) == ("own\n", "", 1)
    assert_heard_whole(copilot.model)


def test_opencode_in_another_folder(world, scratch, daemon, nvim):
    opencode = opencodes.OpenCode(world)
    steps = [opencodes.write("long.txt", "short\n")]
    elsewhere = scratch.folder("elsewhere")
    opencode.start("run", "--dir", scratch.workspace, "go", steps=steps, cwd=elsewhere)

    decide(nvim, "short", LONG_CORRECTION)
    wait_for_exit(opencode)

    assert b"No Neovim" not in opencode.terminal.raw
    assert (scratch.workspace / "long.txt").read_text().endswith("added line 3999\n")
    assert_heard_whole(opencode.model)


def test_gemini_with_a_model_that_unescapes_and_a_hook_that_rewrites(world, scratch, nvim, poem):
    gemini = Gemini(world)
    theirs = replace(poem.name, "blue", "black")["args"]
    # Gemini CLI takes the rewrite of the later hook, and the user's come after a project's.
    scratch.cli("uninstall", "gemini")
    gemini.configure(**own_hook("BeforeTool", "replace", tool_input=theirs))
    scratch.cli("install", "gemini", "--user")
    gemini.model.play(
        replace(poem.name, "blue", "green"),
        write_file("a.py", 'print("one\\ntwo")\n'),
        write_file("long.txt", "short\n"),
    )
    gemini.start("-m", "gemini-flash-latest", "--approval-mode", "auto_edit", "-p", "go")
    until(lambda: nvim.events("Opened"), gemini.terminal.screen, START_SECONDS)

    decide(nvim, "violets are green", ":w<CR>")
    decide(nvim, 'print("one\ntwo")', ":w<CR>")
    decide(nvim, "short", LONG_CORRECTION)
    wait_for_exit(gemini)

    assert poem.read_text() == GREEN
    assert (scratch.workspace / "a.py").read_text() == 'print("one\ntwo")\n'
    assert "mind the rhyme" in gemini.model.heard()


def test_a_gemini_plan_is_never_shown_as_a_file_of_the_project(world, scratch, nvim, poem):
    gemini = Gemini(world)
    gemini.converse("--approval-mode", "plan")

    gemini.ask(write_file("plan.md", "steps\n"))
    gemini.finish()
    plans = gemini.model.heard().partition("in plan mode, one in ")[2].partition(". Give")[0]
    assert plans.startswith(str(scratch.home / ".gemini"))
    gemini.ask(write_file(f"{plans}/plan.md", "steps\n"))
    gemini.finish()

    assert [path.read_text() for path in scratch.root.rglob("plan.md")] == ["steps\n"]
    assert (nvim.events("Opened"), poem.read_text()) == ([], POEM)
