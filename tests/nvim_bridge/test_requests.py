"""Commands, plans and questions in Neovim."""

from tests.support.claude_hooks import said
from tests.support.requests import PLAN, QUESTIONS, Queue, ask
from tests.support.waiting import until

STATUS = "require('code_preview').status()"


def go_to(nvim, text):
    nvim.see(text)
    nvim.keys(":CodePreview<CR>")
    nvim.wait_for("vim.b.code_preview_request")


def decision(hook):
    return said(hook)["decision"]


def test_each_kind_waits_beside_the_cursor_and_is_decided_only_from_inside(
    world, scratch, start_nvim
):
    file = scratch.file("notes.txt", "mine\n")
    nvim = start_nvim(file.name)
    home = nvim.api.current.window
    nvim.keys("A and")
    nvim.wait_for_mode("i")

    command = (
        "rm notes.txt # \u202e%{1}" + "\n" * 30 + "echo the middle" + "\n" * 20 + "echo the end"
    )
    hook = ask(world, "Bash", {"command": command, "description": "Tidy up"})
    nvim.see(r"Claude Code in project asks to run a command.*\n.*rm notes.txt # <U\+202E>%\{1\}")
    nvim.keys(" more<Esc>:w<CR>:CodePreview accept<CR>:CodePreview accept-all<CR>")
    until(lambda: file.read_text() == "mine and more\n", nvim.screen)
    until(lambda: "no preview is pending" in nvim.messages(), nvim.messages)
    go_to(nvim, "rm notes")
    assert nvim.lines()[-1] == "▌ Deletes: notes.txt"
    # Until the end is in sight, each approval only shows the next part.
    nvim.keys(":w<CR>gA")
    nvim.see("echo the middle")
    nvim.keys("gA")
    nvim.see("Deletes: notes.txt")
    assert nvim.lua(f"return {STATUS}") == "1 request"
    nvim.keys("gA")
    assert decision(hook)["updatedInput"]["command"] == command
    until(lambda: list(nvim.api.windows) == [home], nvim.screen)

    # So it does in one line that is longer than the window.
    hook = ask(world, "Bash", {"command": "echo harmless" + " " * 3000 + "; rm notes.txt"})
    go_to(nvim, "echo harmless|@@@")
    nvim.keys("gA")
    nvim.see("; rm notes.txt")
    nvim.keys("gRsly<CR>")
    assert decision(hook)["behavior"] == "deny"

    hook = ask(world, "AskUserQuestion", {"questions": QUESTIONS})
    go_to(nvim, "Which colour")
    nvim.keys("2G<CR>3G<CR>gA")
    until(lambda: "no answer yet: Which flowers?" in nvim.messages(), nvim.messages)
    nvim.keys("7G<CR>9G<CR>tulips<CR>gA")
    answers = {"Which colour?": "White", "Which flowers?": "Roses, tulips"}
    assert decision(hook)["updatedInput"]["answers"] == answers

    hook = ask(world, "ExitPlanMode", {"plan": PLAN})
    go_to(nvim, "Paint the violets")
    assert nvim.eval("&filetype") == "markdown"
    nvim.keys(":%s/green/white/<CR>GgCleave them<CR>gRtoo much<CR>")
    message = decision(hook)["message"]
    assert "Their reason: too much" in message
    assert "your plan:4:\n> 2. Remove the roses.\nleave them" in message
    assert "+1. Paint the violets white." in message

    # Answered elsewhere, it stays under the cursor, and what was written in it is kept.
    hook = ask(world, "ExitPlanMode", {"plan": PLAN + "3. Rest.\n"})
    go_to(nvim, "3. Rest")
    nvim.keys("Go4. My own step.<Esc>")
    nvim.see("My own step")
    queue = Queue(scratch)
    queue.decide(queue.wait_for("Rest"), "approve")
    nvim.see("approved from the command line; :q closes this")
    nvim.keys(":q<CR>")
    kept = nvim.see(r"not sent, and is in :buffer (\d+)")[1]
    assert nvim.api.buffers[int(kept)][-1] == "4. My own step."
    assert list(nvim.api.windows) == [home]
