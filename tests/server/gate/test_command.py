"""The hook command with no reviewer, with bad input, and when things die."""

import marshal
import signal
import subprocess
import sys

import pytest

from protocol.limits import MESSAGE_BYTES
from tests.support.claude_hooks import denial, edit, said
from tests.support.daemon import command_with
from tests.support.scratch import COMMAND
from tests.support.waiting import until


def write(text):
    return {"tool_name": "Write", "tool_input": {"file_path": "big.txt", "content": text}}


def test_with_no_daemon_it_has_no_opinion(world, scratch):
    assert world.hook("claude", "PreToolUse", write("x"), command=[*COMMAND, "hook"]).answer() == {}
    assert not scratch.state.exists()
    world.daemon().stop(signal.SIGKILL)
    assert world.hook("claude", "PreToolUse", write("x" * 1_000_000)).answer() == {}


def test_with_no_neovim_in_the_project_it_has_no_opinion(start_nvim, scratch, claude, app):
    start_nvim(cwd=scratch.folder("unrelated"))
    assert claude("PreToolUse", "Edit", edit(app)).answer() == {}
    assert claude("PreToolUse", "Edit", edit(app, "absent")).answer() == {}


def test_it_imports_nothing_that_is_slow_to_load(daemon, scratch):
    def imported(*words):
        command = [sys.executable, "-I", "-S", "-X", "importtime", *words]
        done = subprocess.run(command, input="{}", capture_output=True, text=True, check=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    hook = imported(scratch.state / "code-preview-hook.py", "claude", "Stop")
    assert hook - imported("-c", "import os") == {"_socket"}


@pytest.mark.parametrize(
    ("agent", "event", "payload", "logged"),
    [
        ("claude", "PreToolUse", {"tool_name": "WebFetch", "tool_input": 1, "new": [1]}, None),
        ("claude", "Unheard of", {}, None),
        ("claude", "PreToolUse", {"tool_name": "Edit", "tool_input": {"path": "copilot's"}}, None),
        ("claude", "PreToolUse", b'{"tool_name": ', "Invalid JSON"),
        ("claude", "PreToolUse", b"\xff", "not UTF-8"),
        ("claude", "PreToolUse", [], "not a JSON object"),
        ("claude", "Stop", {"cwd": 1}, "cwd"),
        ("nobody", "PreToolUse", {}, "unknown agent"),
    ],
)
def test_what_it_does_not_know_passes(world, nvim, scratch, agent, event, payload, logged):
    assert world.hook(agent, event, payload).answer() == {}
    warnings = [entry for entry in scratch.log() if entry["level"] == "warning"]
    assert logged in str(warnings) if logged else not warnings


def test_a_5_mb_payload_arrives_whole_and_one_past_the_limit_is_denied(world, daemon, nvim):
    text = "".join(f"line {n} {'x' * 1000}\n" for n in range(5000))
    hook = world.hook("claude", "PreToolUse", write(text), command=[*COMMAND, "hook"])
    nvim.wait_for_preview("line 4999")
    nvim.keys("ggi!<Esc>:w<CR>")
    assert said(hook)["updatedInput"]["content"] == "!" + text
    assert "32 MiB" in denial(world.hook("claude", "PreToolUse", write("x" * MESSAGE_BYTES)))


def test_it_denies_before_the_agents_timeout(review, claude):
    hook = claude("PreToolUse", "Edit", edit(review.path), "--timeout", "4")
    [preview] = review.daemon.wait_for_previews(1)
    assert "would wait no longer" in denial(hook)
    assert (
        "No pending preview" in review.daemon.call("accept", id=preview["id"])["error"]["message"]
    )
    review.assert_tidy()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_it_denies_when_the_daemon_dies(review, claude, number):
    hook = claude("PreToolUse", "Edit", edit(review.path))
    review.nvim.wait_for_preview("welcome")
    review.daemon.stop(number)
    assert "Nothing was written" in denial(hook)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_it_denies_when_it_is_told_to_end(review, claude, number):
    hook = claude("PreToolUse", "Edit", edit(review.path))
    review.nvim.wait_for_preview("welcome")
    hook.process.send_signal(number)
    assert "Nothing was written" in denial(hook)
    review.daemon.wait_for_previews(0)


@pytest.mark.parametrize("held", [True, False])
def test_it_denies_in_time_when_the_daemon_hangs(review, claude, held):
    if not held:
        review.daemon.process.send_signal(signal.SIGSTOP)
    hook = claude("PreToolUse", "Edit", edit(review.path), "--timeout=4")
    try:
        if held:
            review.nvim.wait_for_preview("welcome")
            review.daemon.process.send_signal(signal.SIGSTOP)
        assert "Nothing was written" in denial(hook)
    finally:
        review.daemon.process.send_signal(signal.SIGCONT)


def test_it_waits_for_a_suspended_neovim(start_review, claude):
    review = start_review(shell=True)
    review.nvim.type("\x1a")
    until(lambda: not review.daemon.status()["editors"][0]["has_ui"])
    hook = claude("PreToolUse", "Edit", edit(review.path))
    review.daemon.wait_for_previews(1)
    review.nvim.type("fg\r")
    review.nvim.wait_for_preview("welcome")
    review.nvim.keys(":w<CR>")
    assert said(hook).keys() == {"hookEventName", "updatedInput"}


def test_it_waits_for_the_next_neovim(review, claude, start_nvim):
    hook = claude("PreToolUse", "Edit", edit(review.path))
    review.nvim.wait_for_preview("welcome")
    review.nvim.signal(signal.SIGKILL)
    following = start_nvim()
    following.wait_for_preview("welcome")
    following.keys(":w<CR>")
    assert said(hook).keys() == {"hookEventName", "updatedInput"}


def test_it_is_denied_when_no_neovim_comes_back(world, claude, app):
    daemon, nvim = (
        world.daemon(command=command_with("server.gate.waiting.ORPHAN_SECONDS", 0.5)),
        world.neovim(),
    )
    daemon.wait_for_editor(nvim)
    hook = claude("PreToolUse", "Edit", edit(app))
    nvim.wait_for_preview("welcome")
    nvim.signal(signal.SIGKILL)
    assert "Neovim or page has closed" in denial(hook)


def test_an_indicator_clears_although_no_later_hook_fires(world, claude, app):
    daemon = world.daemon(command=command_with("server.gate.running.LIFE_SECONDS", 0.5))
    nvim = world.neovim()
    daemon.wait_for_editor(nvim)
    claude("PreToolUse", "Bash", {"command": "rm app.py"}).answer()
    until(lambda: [event["paths"] for event in nvim.events("Changes")] == [[str(app)]] * 2)
    assert daemon.status()["changes"] == {}


def test_a_wrong_token_opens_nothing(review, claude):
    address = review.scratch.state / "hook.address"
    assert address.stat().st_mode & 0o777 == 0o600
    address.write_bytes(marshal.dumps({**marshal.loads(address.read_bytes()), "token": b"wrong"}))
    assert denial(claude("PreToolUse", "Edit", edit(review.path)))
    assert not any(entry["event"] == "preview opened" for entry in review.scratch.log())


def test_a_daemon_on_another_machine_with_the_same_home_is_no_daemon(daemon, scratch, claude, app):
    file = scratch.state / "hook.address"
    elsewhere = {"host": "another", "address": str(scratch.tmp / "absent")}
    file.write_bytes(marshal.dumps(marshal.loads(file.read_bytes()) | elsewhere))

    assert claude("PreToolUse", "Edit", edit(app)).answer() == {}
