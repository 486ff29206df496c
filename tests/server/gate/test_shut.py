"""Once a turn has had a reviewer, its edits wait or are denied until its next prompt."""

import signal
import sys

import pytest

from server.gate.actions import AgentStart
from server.gate.conversations import Conversations
from server.gate.policy import Policy
from server.review.changes import Changes
from server.review.preview import Caller
from server.review.reviewer import Reviewers
from tests.support.claude_hooks import denial, edit, said
from tests.support.daemon import command_with
from tests.support.waiting import until


def end(nvim, daemon):
    nvim.signal(signal.SIGKILL)
    until(lambda: not daemon.status()["editors"])


@pytest.mark.parametrize("comes", ["before the prompt", "between two hooks"])
def test_an_edit_waits_although_the_reviewer_has_gone(daemon, start_nvim, claude, app, comes):
    nvim = start_nvim() if comes == "before the prompt" else None
    claude("UserPromptSubmit").answer()
    end(nvim or start_nvim(), daemon)
    claude("Stop").answer()
    claude("UserPromptSubmit", prompt="<task-notification>").answer()
    claude("UserPromptSubmit", agent_id="helper").answer()

    hook = claude("PreToolUse", "Edit", edit(app))
    [preview] = daemon.wait_for_previews(1)
    assert claude("PreToolUse", "Edit", edit(app), session_id="two").answer() == {}
    assert "cannot be shown" in denial(claude("PreToolUse", "Edit", edit(app, "absent")))
    assert claude("PreToolUse", "Bash", {"command": "ls"}).answer() == {}
    daemon.call("accept", id=preview["id"])
    assert said(hook)["updatedInput"] == edit(app)

    claude("UserPromptSubmit").answer()
    assert claude("PreToolUse", "Edit", edit(app, "bye", "farewell")).answer() == {}


def test_an_edit_that_was_just_rejected_is_denied_when_nobody_comes_back(world, claude, app):
    daemon = world.daemon(command=command_with("server.gate.waiting.ORPHAN_SECONDS", 0.2))
    nvim = world.neovim()
    daemon.wait_for_editor(nvim)
    hook = claude("PreToolUse", "Edit", edit(app))
    nvim.wait_for_preview("welcome")
    nvim.keys(":qa<CR>")
    assert "rejected" in denial(hook)
    until(lambda: not daemon.status()["editors"])

    reason = denial(claude("PreToolUse", "Edit", edit(app)))

    assert "Neovim or page has closed" in reason
    assert "send a new prompt" in reason


def test_each_change_of_a_gate_is_announced_once(scratch, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", scratch.env["XDG_CONFIG_HOME"])
    conversations, heard = Conversations(Policy(), Changes(), Reviewers()), []
    conversations.on_gate.append(lambda c: heard.append((c.is_shut, c.caller.pid, {*c.subagents})))

    def hook(is_shut, pid=1, name="main", parent=None):
        action = AgentStart(conversation=name, folder=None, parent=parent)
        conversation = conversations.of_hook("agent", action, Caller(pid=pid))
        conversations.set_gate(conversation, is_shut=is_shut)

    for step in [(False,), (True,), (True,), (True, 2), (True, 2, "sub", "main"), (False, 2)]:
        hook(*step)
    assert heard == [(True, 1, set()), (True, 2, set()), (True, 2, {"sub"}), (False, 2, {"sub"})]

    assert conversations.restore(("agent", "other"), Caller(pid=3)).is_shut
    hook(False, 3, "other")
    assert heard[4:] == [(False, 3, set())]


def test_an_edit_is_denied_while_the_daemon_cannot_look_for_neovims(world, scratch, claude, app):
    shortage = scratch.file(scratch.root / "shortage", "")
    start = f"""
import errno, os, nvim_bridge.discovery as discovery, server.__main__ as program
def scan(_):
    if os.path.exists({str(shortage)!r}):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
    return []
discovery.scan = scan
program.main()
"""
    world.daemon(command=[sys.executable, "-I", "-c", start])

    assert "Too many open files" in denial(claude("PreToolUse", "Edit", edit(app)))
    assert claude("PreToolUse", "Bash", {"command": "ls"}).answer() == {}
    shortage.unlink()
    assert claude("PreToolUse", "Edit", edit(app)).answer() == {}
