"""Each agent's commands, plans and questions, as the table in docs/agents.md has them."""

import re
import time

from tests.agents.gemini import Gemini
from tests.agents.model import edit, read
from tests.agents.opencode import OpenCode
from tests.agents.patch_reviews import apply_patch, decide
from tests.agents.patchers import Codex
from tests.agents.poem import GREEN
from tests.agents.test_sessions import model, run, start_claude
from tests.support.requests import PLAN, QUESTIONS, Queue, details
from tests.support.waiting import until

__all__ = ["model"]
# It runs until the test lets it end, so that no hook tells of the answer to its prompt.
LASTING = "python3 -c 'import os, time\nwhile not os.path.exists(\"over\"): time.sleep(0.1)'"
# An edit of this file is left to the agent's own prompt.
SKIP = 'skip = ["unseen.txt"]\n'


def shell(tool, command):
    return tool, {"command": command, "description": "To tend the garden"}


def in_neovim(nvim, text, keys):
    nvim.see(text)
    nvim.keys(":CodePreview<CR>")
    nvim.wait_for("vim.b.code_preview_request")
    nvim.keys(keys)
    nvim.see_no(text)


def answer_in_terminal(queue, request, press):
    """Press a key until the request goes: a prompt ignores keys for its first moments."""
    due = 0

    def is_gone():
        nonlocal due
        if request["id"] not in [each["id"] for each in queue.listed()]:
            return True
        if time.monotonic() > due:
            press()
            due = time.monotonic() + 1
        return False

    until(is_gone, queue.listed)


def on_prompt(terminal, pattern, key):
    return lambda: re.search(pattern, terminal.screen()) and terminal.type(key)


def test_claude_gets_through_a_plan_a_question_a_command_and_an_edit_unseen(
    world, scratch, model, nvim, poem
):
    session = start_claude(world, model, "--permission-mode", "plan")
    queue = Queue(scratch, session.tail)
    run(scratch, "send", "claude", "hello")
    name = until(lambda: re.search(r"plans/[\w-]+\.md", model.heard()), session.tail)[0]
    scratch.file(scratch.home / ".claude" / name, PLAN)
    run(scratch, "wait", "claude", "idle")
    planting = 'python3 -c \'open("beds", "a").write("dug ")\''
    model.play(
        *[("ExitPlanMode", {})] * 2,
        ("AskUserQuestion", {"questions": QUESTIONS}),
        *[shell("Bash", each) for each in ("ls", planting, planting, "touch weeds")],
        read(poem),
        edit(poem, "blue", "green"),
    )
    run(scratch, "send", "claude", "go on")

    first = queue.wait_for("Remove the roses")
    assert scratch.cli("reject", first["id"], "--reason", "Think again").returncode == 0
    until(lambda: "Think again" in model.heard(), session.tail)
    second = queue.wait_for("Remove the roses")
    nvim.wait_for(
        f"vim.fn.getbufvar(vim.fn.winbufnr(2), 'code_preview_request') == '{second['id']}'"
    )
    in_neovim(nvim, "Paint the violets", ":%s/Remove/Water/<CR>gCTwice a day<CR>gA")
    in_neovim(nvim, "Which colour", "4G<CR>teal<CR>7G<CR>8G<CR>gA")
    in_neovim(nvim, "dug", "gY")
    assert details(queue.wait_for("touch weeds"))["Creates"] == "weeds"
    in_neovim(nvim, "touch weeds", "gRNo weeds<CR>")
    decide(nvim, "violets are green", ":w<CR>")
    run(scratch, "wait", "claude", "idle")

    assert (poem.read_text(), (scratch.workspace / "beds").read_text()) == (GREEN, "dug dug ")
    assert not (scratch.workspace / "weeds").exists()
    for words in ("Water the roses", "Twice a day", '="teal"', '="Roses, Violets"', "No weeds"):
        assert words in model.heard()
    assert session.summary()["viewers"] == 0
    assert not (scratch.workspace / ".claude/settings.local.json").exists()

    # Its own prompt is live too, and the first answer wins.
    model.play(shell("Bash", LASTING), ("WebFetch", {"url": "https://a.invalid", "prompt": "-"}))
    run(scratch, "send", "claude", "go on")
    request = queue.wait_for("over")
    answer_in_terminal(queue, request, on_prompt(session.attach(size=(120, 40)), "1. Yes", "1"))
    assert "answered in the agent" in queue.decide(request, "approve")
    scratch.file("over", "")
    assert queue.wait_for("a.invalid", answerable=False)["kind"] == "permission"


def test_codex(world, scratch, nvim):
    def escalated(command):
        permission = {"sandbox_permissions": "require_escalated", "justification": "To dig"}
        return "exec_command", {"cmd": command, "workdir": "bed", **permission}

    bed = scratch.file("bed/old", "").parent
    scratch.file(scratch.config, SKIP)
    codex = Codex(world)
    codex.start("-s", "read-only", "-a", "on-request")
    queue = Queue(scratch, codex.terminal.screen)
    commands = ("touch roses", "touch weeds", "touch tulips", "touch lilies")
    codex.ask(*map(escalated, commands), apply_patch("*** Add File: unseen.txt", "+new"))

    request = queue.wait_for("touch roses")
    assert details(request) == {"Description": "To dig", "Folder": str(bed), "Creates": "roses"}
    assert request["workspace"] == str(scratch.workspace)
    in_neovim(nvim, "touch roses", "gA")
    in_neovim(nvim, "touch weeds", "gRNo weeds<CR>")
    in_neovim(nvim, "touch tulips", "gH")
    press = on_prompt(codex.terminal, "Yes, proceed", "y")
    answer_in_terminal(queue, queue.wait_for("touch tulips", answerable=False), press)
    # Neovim loses the focus, so the person may be looking for Codex's own prompt.
    queue.wait_for("touch lilies")
    nvim.type("\x1b[O")
    answer_in_terminal(queue, queue.wait_for("touch lilies", answerable=False), press)
    answer_in_terminal(queue, queue.wait_for("Edit unseen.txt", answerable=False), press)
    codex.finish()
    assert {file.name for file in bed.iterdir()} == {"old", "roses", "tulips", "lilies"}
    assert "No weeds" in codex.model.heard()

    codex.terminal.type("\x1b[Z")
    codex.terminal.see("Plan mode")
    codex.model.last_words = f"<proposed_plan>\n{PLAN}</proposed_plan>"
    question = {"id": "a", **{key: QUESTIONS[0][key] for key in ("question", "header", "options")}}
    codex.ask(("request_user_input", {"questions": [question]}))
    request = queue.wait_for("Which colour?", answerable=False)
    answer_in_terminal(queue, request, on_prompt(codex.terminal, "Like grass", "\r"))
    assert queue.wait_for(PLAN, answerable=False)["kind"] == "plan"


def test_opencode(world, scratch, nvim):
    questions = [{**each, "multiple": each["multiSelect"]} for each in QUESTIONS]
    commands = ("ls", "touch roses", "touch tulips", "rm roses", "mkdir weeds", "mkdir beds")
    steps = [shell("bash", each) for each in commands]
    steps += [("question", {"questions": questions}), shell("bash", LASTING)]
    steps += [("write", {"filePath": str(scratch.workspace / "unseen.txt"), "content": "new"})]
    scratch.file(scratch.config, SKIP)
    rules = {"bash": {"*": "ask", "ls": "allow", "rm *": "deny"}, "edit": "ask"}
    opencode = OpenCode(world, permission=rules)
    opencode.start("--prompt", "go", steps=steps)
    queue = Queue(scratch, opencode.terminal.screen)

    assert scratch.cli("accept", queue.wait_for("touch roses")["id"], "--always").returncode == 0
    queue.decide(queue.wait_for("mkdir weeds"), "refuse", reason="No weeds")
    queue.decide(queue.wait_for("mkdir beds"), "approve")
    done = scratch.cli("answer", queue.wait_for("Which")["id"], "teal", "Roses,Violets")
    assert done.returncode == 0, done.stderr
    press = on_prompt(opencode.terminal, "Allow once", "\r")
    answer_in_terminal(queue, queue.wait_for("over"), press)
    scratch.file("over", "")
    answer_in_terminal(queue, queue.wait_for("Edit unseen.txt", answerable=False), press)
    opencode.finish()

    made = {file.name for file in scratch.workspace.iterdir()}
    assert made & {"roses", "tulips", "weeds", "beds"} == {"roses", "tulips", "beds"}
    for words in ("No weeds", '="teal"', '="Roses, Violets"'):
        assert words in opencode.model.heard()


def test_gemini_is_listed_until_its_prompt_is_answered(world, scratch, nvim):
    scratch.file(scratch.config, SKIP)
    gemini = Gemini(world)
    gemini.converse()
    queue = Queue(scratch, gemini.terminal.screen)
    gemini.ask(
        {"name": "run_shell_command", "args": {"command": LASTING}},
        {"name": "write_file", "args": {"file_path": "unseen.txt", "content": "new"}},
        {"name": "ask_user", "args": {"questions": [{**QUESTIONS[0], "type": "choice"}]}},
    )

    request = queue.wait_for(LASTING, answerable=False)
    press = on_prompt(gemini.terminal, "1. Allow once", "1")
    answer_in_terminal(queue, request, press)
    scratch.file("over", "")
    answer_in_terminal(queue, queue.wait_for("Edit unseen.txt", answerable=False), press)
    assert queue.wait_for("Which colour?", answerable=False)["kind"] == "question"
