"""After an accept of the rest, each real agent writes on with no prompt until its turn ends."""

from tests.agents import gemini_model, opencode
from tests.agents.claude import Claude
from tests.agents.gemini import Gemini
from tests.agents.model import edit, read
from tests.agents.patch_reviews import decide, recolour
from tests.agents.patchers import Codex, Copilot
from tests.support.daemon import control
from tests.support.waiting import until

STEPS = [("blue", "green"), ("green", "pink"), ("pink", "black")]
WAITING = "touch ../began; sleep 60"


def let_through_until_interrupted(agent, nvim, poem, scratch, interrupt):
    def rests():
        return control(scratch, "status")["result"]["rests"]

    decide(nvim, "violets are green", "gB")
    until((scratch.root / "began").exists, agent.terminal.screen)
    assert poem.read_text() == "roses are red\nviolets are black\n"
    assert (len(nvim.events("Opened")), len(rests())) == (1, 1)
    interrupt()
    until(lambda: not rests(), agent.terminal.screen)


def test_claude_and_its_deny_rule(world, scratch, nvim, poem):
    guarded = scratch.file("guarded.txt", "mine\n")
    rules = ("--allowedTools", "Bash", "--disallowedTools", "Edit(guarded.txt)")
    claude = Claude(world, "--permission-mode", "manual", *rules)
    edits = [*(edit(poem, *step) for step in STEPS), edit(guarded, "mine", "its")]
    claude.ask(read(poem), read(guarded), *edits, ("Bash", {"command": WAITING}))
    let_through_until_interrupted(claude, nvim, poem, scratch, lambda: claude.terminal.type("\x1b"))
    assert guarded.read_text() == "mine\n"


def test_codex(world, scratch, nvim, poem):
    codex = Codex(world)
    codex.start("-s", "read-only", "-a", "on-request")
    codex.ask(*(recolour(*step) for step in STEPS))
    decide(nvim, "violets are green", "gB")
    codex.finish()
    assert ("black" in poem.read_text(), len(nvim.events("Opened"))) == (True, 1)
    until(lambda: not control(scratch, "status")["result"]["rests"])


def test_opencode(world, scratch, nvim, poem):
    agent = opencode.OpenCode(world, asks=True)
    edits = [opencode.edit(poem, *step) for step in STEPS]
    waits = "bash", {"command": "touch began; sleep 60", "description": "waits"}
    (scratch.root / "began").symlink_to(scratch.workspace / "began")
    agent.start("--prompt", "go", steps=[("read", {"filePath": str(poem)}), *edits, waits])
    let_through_until_interrupted(agent, nvim, poem, scratch, agent.interrupt)


def test_copilot(world, scratch, nvim, poem, copilot_cache):
    copilot = Copilot(world, copilot_cache)
    copilot.start("--allow-tool=write", "--allow-tool=shell", "--allow-all-paths")
    waits = "bash", {"command": WAITING, "description": "waits"}
    copilot.ask(*(recolour(*step) for step in STEPS), waits)
    let_through_until_interrupted(
        copilot, nvim, poem, scratch, lambda: copilot.terminal.type("\x03")
    )


def test_gemini(world, scratch, nvim, poem):
    gemini = Gemini(world)
    gemini.converse("--allowed-tools", "run_shell_command")
    edits = [gemini_model.replace(poem, *step) for step in STEPS]
    gemini.ask(*edits, {"name": "run_shell_command", "args": {"command": WAITING}})
    let_through_until_interrupted(gemini, nvim, poem, scratch, lambda: gemini.terminal.type("\x1b"))
