"""Working beside an agent: going to it and to its previews, and sending it prompts."""

import pytest

from tests.support.claude_hooks import said
from tests.support.requests import ask
from tests.support.review import NEW
from tests.support.waiting import until

NORMAL = r"<C-\><C-n>"
OPTIONS = "vim.g.code_preview = { agent = { command = 'wc' }, private_files = { '*.mine' } }"
DIAGNOSE = """
vim.diagnostic.set(vim.api.nvim_create_namespace("test"), 0, {
  { lnum = 1, col = 0, message = "two is odd" }, { lnum = 3, col = 0, message = "far away" },
})
"""


@pytest.fixture
def nvim(review):
    return review.nvim


def wait_until_in(nvim, name):
    nvim.wait_for(f"vim.b.code_preview_session == '{name}'")
    nvim.wait_for_mode("t")


def wait_for_message(nvim, text):
    until(lambda: text in nvim.messages(), nvim.messages)


def test_a_name_means_that_session_and_one_key_reviews_its_edits(world, review, nvim, hold):
    hold("cat", name="here")
    session = hold(name="cat", folder=str(review.scratch.folder("worktree")))
    nvim.wait_for("#require('code_preview').sessions() == 2")

    nvim.keys(":CodePreview agent cat<CR><C-]>")
    session.wait_for_keys(b"\x1d")
    nvim.keys(f"{NORMAL}:CodePreview rename parser<CR>")
    nvim.wait_for("vim.b.code_preview_session == 'parser'")
    session.name = "parser"
    nvim.keys(":CodePreview agent<CR>")
    session.write("\x1b]7501;state=blocked\x07")
    nvim.wait_for("require('code_preview').status() == 'waiting: parser'")
    nvim.keys(":CodePreview agent<CR>")
    wait_until_in(nvim, "parser")

    agent = world.agent(review.daemon, pid=session.pid)
    first = agent.open_diff(review.path, NEW)
    nvim.see(r"<C-\]> to decide[\s\S]*welcome")
    second = agent.open_diff(review.scratch.workspace / "new.txt", "the second\n", "second")
    nvim.wait_for("require('code_preview').status():find('2 previews')")
    nvim.keys("<C-]>")
    nvim.wait_for_preview("welcome")
    assert nvim.eval("winwidth(0)") == nvim.eval("&columns")
    nvim.keys(":w<CR>")
    nvim.wait_for_preview("the second")
    nvim.keys(":w<CR>")

    wait_until_in(nvim, "parser")
    assert (first.accepted(), second.accepted()) == (NEW, "the second\n")
    asking = ask(world, "Bash", {"command": "make"}, env={"CLAUDE_PID": session.pid})
    nvim.wait_for("require('code_preview').status():find('1 request')")
    nvim.keys("<C-]>")
    nvim.wait_for("vim.b.code_preview_request")
    nvim.keys("gA")
    assert said(asking)["decision"]["behavior"] == "allow"
    wait_until_in(nvim, "parser")
    nvim.keys("x")
    session.wait_for_keys(b"\x1dx")
    assert len(review.daemon.status()["sessions"]) == 2


def test_a_named_session_is_resumed_or_dismissed_after_a_stop(nvim, scratch):
    scratch.file("again.sh", "echo again; cat")
    nvim.keys(":CodePreview agent --name kept sh again.sh<CR>")
    wait_until_in(nvim, "kept")
    until(lambda: "again" in nvim.lines(), nvim.screen)
    assert scratch.cli("stop", "--yes").returncode == 0
    nvim.see("exited")
    nvim.keys("<CR>")
    nvim.see_no("exited")

    nvim.keys(":CodePreview agent<CR>")
    nvim.see("1: kept  resumable")
    assert scratch.cli("status").returncode != 0
    nvim.keys("1<CR>")

    wait_until_in(nvim, "kept")
    until(lambda: "again" in nvim.lines(), nvim.screen)

    assert scratch.cli("session", "start", "--detach", "--name", "old", "cat").returncode == 0
    assert scratch.cli("stop", "--yes").returncode == 0
    nvim.see("exited")
    nvim.keys(f"{NORMAL}:CodePreview agent kept<CR>")
    nvim.see_no("exited")
    nvim.wait_for("#require('code_preview').sessions() == 1 and vim.fn.winnr('$') == 2")
    wait_until_in(nvim, "kept")
    nvim.keys(f"{NORMAL}:CodePreview dismiss kept<CR>")
    wait_for_message(nvim, "kept is still running")
    nvim.keys(":CodePreview dismiss old<CR>")
    wait_for_message(nvim, "dismissed old")
    assert "resumable" not in scratch.cli("session", "list").stdout


def test_a_prompt_has_the_lines_and_is_kept_until_an_agent_has_it(review, nvim, hold, start_nvim):
    path = review.scratch.file("a.txt", "one\ntwo\nthree\nfour\n")
    shell = hold("sh")
    nvim.keys(":edit a.txt<CR>:CodePreview ask first try<CR>")
    wait_for_message(nvim, "no agent has a session in this project")
    nvim.keys(":CodePreview ask<CR>")
    nvim.see("Prompt about a.txt")
    nvim.command("autocmd InsertLeave * ++nested silent write")
    nvim.keys("osecond line<Esc>:q<CR>")
    nvim.see_no("Prompt about")
    wait_for_message(nvim, "an automatic write does not send")
    assert "a.txt" not in shell.tail()
    nvim.type(":qa\r")
    until(lambda: not nvim.is_running(), nvim.screen)

    nvim = start_nvim("a.txt", init=OPTIONS)
    session = hold("wc", size=(200, 60))
    nvim.wait_for("#require('code_preview').sessions() == 2")
    nvim.lua(DIAGNOSE)
    nvim.keys("jA!<Esc>:2,3CodePreview ask<CR>")
    nvim.see(r"Prompt about a.txt:2-3.*\nfirst try *\nsecond line")
    nvim.keys(":w<CR>")

    wait_for_message(nvim, "sent to wc")
    heard = {line.rstrip() for line in session.tail().split("\n")}
    assert {f"About {path}:2-3, which has unsaved changes", "two!", "second line"} <= heard
    assert "- line 2, error: two is odd" in heard
    assert "far away" not in session.tail()
    nvim.keys(":CodePreview ask<CR>")
    nvim.wait_for_mode("i")
    assert nvim.lines() == [""]

    review.scratch.file("a.mine", "hidden words\n")
    nvim.keys("<Esc>:q<CR>:edit! a.mine<CR>:1CodePreview ask and this?<CR>")
    wait_for_message(nvim, "without the text of this private file")
    nvim.keys(":1CodePreview send<CR>")
    session.see(r"^/.*a\.mine:1")
    assert "hidden words" not in session.tail()
