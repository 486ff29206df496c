"""No fault of the daemon's lets an edit of a gated turn pass, and none locks an agent out."""

import json
import shutil
import signal
import socket
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import server
from server.install.wiring import HookCommands
from tests.support.claude_hooks import denial, edit, said
from tests.support.detached import daemon_process
from tests.support.sessions import start_fields
from tests.support.waiting import until

LS = {"command": "ls"}
REMEDY = "run `code-preview start`"


@pytest.fixture
def prompt(claude):
    def send(text="go on", **fields):
        assert claude("UserPromptSubmit", prompt=text, **fields).answer() == {}

    return send


@pytest.fixture
def package(scratch):
    """A folder with the program and its libraries, and the command that runs it from there."""
    folder = scratch.folder("package")
    (folder / "ours").symlink_to(Path(server.__file__).parents[1])
    (folder / "libraries").symlink_to(sysconfig.get_path("purelib"))
    places = [str(each) for each in folder.iterdir()]
    start = f"import sys; sys.path += {places}; import server.__main__ as m; m.main()"
    return folder, [sys.executable, "-I", "-S", "-c", start]


def prevent_starts(scratch):
    """No daemon can start while its log cannot be opened. Return what mends that."""
    log = scratch.state / "daemon.log"
    log.unlink()
    log.symlink_to(scratch.root / "missing/log")
    return log.unlink


def accept(hook, nvim):
    nvim.wait_for_preview("welcome")
    nvim.keys(":w<CR>")
    assert said(hook).get("permissionDecision") != "deny"


def test_the_retry_after_a_crash_brings_the_daemon_back_and_is_reviewed(review, claude, prompt):
    prompt()
    hook = claude("PreToolUse", "Edit", edit(review.path, new="lost"))
    review.nvim.wait_for_preview("lost")
    review.daemon.stop(signal.SIGKILL)
    assert "Nothing was written" in denial(hook)

    # The new daemon belongs where the old one was, whatever the agent's own variables say.
    retry = claude("PreToolUse", "Edit", edit(review.path), env={"XDG_STATE_HOME": "/nowhere"})

    accept(retry, review.nvim)
    assert daemon_process(review.scratch).pid != review.daemon.process.pid


def call_a_dying_daemon(daemon, start_hook):
    """Return a hook whose call the daemon has not read when it dies."""
    daemon.process.send_signal(signal.SIGSTOP)
    until(lambda: psutil.Process(daemon.process.pid).status() == psutil.STATUS_STOPPED)
    hook = start_hook()
    process = psutil.Process(hook.process.pid)
    until(lambda: process.net_connections("unix") and process.status() == psutil.STATUS_SLEEPING)
    daemon.stop(signal.SIGKILL)
    return hook


def test_an_edit_that_reaches_a_dying_daemon_is_reviewed_by_the_next(
    daemon, nvim, claude, prompt, app
):
    prompt()

    hook = call_a_dying_daemon(daemon, lambda: claude("PreToolUse", "Edit", edit(app)))

    accept(hook, nvim)


def test_an_edit_that_reaches_a_dying_daemon_is_denied_if_none_follows(daemon, nvim, claude, app):
    hook = call_a_dying_daemon(daemon, lambda: claude("PreToolUse", "Edit", edit(app)))

    assert REMEDY in denial(hook)


def test_the_next_daemon_knows_the_gate_and_the_policy_of_a_turn(
    world, scratch, daemon, nvim, claude, prompt, app
):
    prompt()
    scratch.file(scratch.config, 'gate = "agent"')
    daemon.stop(signal.SIGKILL)
    nvim.signal(signal.SIGKILL)
    successor = world.daemon(forked=True)

    hook = claude("PreToolUse", "Edit", edit(app))
    successor.call("reject", id=successor.wait_for_previews(1)[0]["id"])

    assert "rejected" in denial(hook)
    assert claude("PreToolUse", "Edit", edit(app), session_id="other").answer() == {}


def test_a_crash_does_not_take_back_a_switch_to_always(world, scratch, daemon, nvim, prompt):
    scratch.file(scratch.config, 'gate = "agent"')
    prompt()
    nvim.command("CodePreview gate always")
    until(lambda: daemon.status().get("gate"))
    daemon.stop(signal.SIGKILL)

    assert world.daemon(forked=True).status()["gate"] == "always"


def test_with_no_way_back_only_that_turns_edits_are_denied(
    scratch, daemon, nvim, claude, prompt, app
):
    prompt()
    daemon.stop(signal.SIGKILL)
    mend = prevent_starts(scratch)

    assert claude("PreToolUse", "Bash", LS).answer() == {}
    assert claude("PreToolUse", "Edit", edit(app), session_id="other").answer() == {}
    prompt("<task-notification>done</task-notification>")
    assert REMEDY in denial(claude("PreToolUse", "Edit", edit(app)))
    prompt()
    assert claude("PreToolUse", "Edit", edit(app)).answer() == {}

    mend()
    prompt()
    accept(claude("PreToolUse", "Edit", edit(app)), nvim)


def test_a_turn_with_no_reviewer_goes_on_after_a_crash(scratch, daemon, claude, prompt, app):
    prompt()
    daemon.stop(signal.SIGKILL)

    assert claude("PreToolUse", "Edit", edit(app)).answer() == {}
    assert daemon_process(scratch) is None


@pytest.mark.parametrize("has_crashed", [False, True])
def test_after_stop_hooks_have_no_opinion_and_start_nothing(
    world, scratch, daemon, nvim, claude, prompt, app, has_crashed
):
    prompt()
    if has_crashed:
        daemon.stop(signal.SIGKILL)
    assert scratch.cli("stop").returncode == 0
    daemon.process.wait(20)

    assert claude("PreToolUse", "Edit", edit(app)).answer() == {}
    prompt(session_id="other")
    assert daemon_process(scratch) is None
    nvim.signal(signal.SIGKILL)
    world.daemon(forked=True)
    assert claude("PreToolUse", "Edit", edit(app)).answer() == {}


def record(scratch):
    return json.loads((scratch.state / "daemon.json").read_text())


def test_removing_the_sockets_folder_opens_no_gate_and_stop_still_works(
    scratch, daemon, nvim, claude, app
):
    shutil.rmtree(Path(record(scratch)["address"]).parent)
    accept(claude("PreToolUse", "Edit", edit(app)), nvim)

    shutil.rmtree(Path(record(scratch)["address"]).parent)
    assert "Stopped the daemon" in scratch.cli("stop").stdout
    assert list(scratch.tmp.glob("code-preview-*")) == []


def test_the_state_folder_is_put_back_with_its_shut_gates_and_its_lock(
    scratch, daemon, nvim, claude, prompt, app
):
    prompt()
    for number in range(2):
        scratch.state.rename(scratch.root / f"removed-{number}")
        until((scratch.state / "daemon.json").exists)

    assert "already running" in scratch.cli("serve").stdout
    accept(claude("PreToolUse", "Edit", edit(app)), nvim)
    assert "preview opened" in [entry["event"] for entry in scratch.log()]
    daemon.stop(signal.SIGKILL)
    mend = prevent_starts(scratch)
    assert REMEDY in denial(claude("PreToolUse", "Edit", edit(app, new="other")))
    mend()


def fill_the_backlog(stack, address):
    while True:
        link = stack.enter_context(socket.socket(socket.AF_UNIX))
        link.setblocking(False)
        if link.connect_ex(address):
            return


def test_a_hook_past_a_suspended_daemons_backlog_waits_or_denies(
    scratch, daemon, nvim, claude, app
):
    daemon.process.send_signal(signal.SIGSTOP)
    with ExitStack() as stack:
        stack.callback(daemon.process.send_signal, signal.SIGCONT)
        until(lambda: psutil.Process(daemon.process.pid).status() == psutil.STATUS_STOPPED)
        fill_the_backlog(stack, record(scratch)["address"])
        patient = claude("PreToolUse", "Edit", edit(app))
        hasty = claude("PreToolUse", "Edit", edit(app), "--timeout=1")
        command = claude("PreToolUse", "Bash", LS, "--timeout=1")

        assert REMEDY in denial(hasty)
        assert command.answer() == {}
    accept(patient, nvim)


def test_with_the_package_moved_commands_pass_and_edits_are_reviewed(
    world, scratch, package, claude, app
):
    folder, command = package
    daemon = world.daemon(command=command)
    daemon.wait_for_editor(world.neovim())
    scratch.file(scratch.config, 'skip = ["*.lock"]')

    folder.rename(scratch.root / "moved")

    assert claude("PreToolUse", "Bash", LS).answer() == {}
    assert "have moved or changed" in str(
        daemon.call("session/start", **start_fields(scratch, ["sh"]))
    )
    (scratch.state / "code-preview-hook.py").unlink()
    until((scratch.state / "code-preview-hook.py").exists)
    hook = claude("PreToolUse", "Edit", edit(app))
    daemon.call("reject", id=daemon.wait_for_previews(1)[0]["id"])
    assert "rejected" in denial(hook)


def test_wiring_whose_environment_is_being_reinstalled_still_runs_the_hook(
    world, scratch, nvim, app, monkeypatch
):
    with monkeypatch.context() as patched:
        patched.setenv("XDG_STATE_HOME", scratch.env["XDG_STATE_HOME"])
        patched.setattr(sys, "executable", str(scratch.root / "gone/bin/python"))
        command = ["sh", "-c", HookCommands("claude").posix("PreToolUse")]
    payload = {"tool_name": "Edit", "tool_input": edit(app)}

    accept(world.hook("claude", "PreToolUse", payload, command=command), nvim)


def test_turns_are_recorded_again_after_the_state_folder_is_removed(scratch, daemon, talker):
    with talker.turn("lost"):
        scratch.file("a.txt", "one\n")
    scratch.state.rename(scratch.root / "removed")
    until((scratch.state / "daemon.json").exists)

    with talker.turn("kept"):
        scratch.file("a.txt", "two\n")

    assert "-one\n+two" in scratch.cli("turn", "diff").stdout


def test_a_paired_neovim_reviews_after_a_crash_but_not_after_a_stop(
    world, scratch, claude, prompt, app
):
    nvim = world.neovim(cwd=scratch.folder("elsewhere"))
    other = scratch.folder("other")
    options = "--workspace", scratch.workspace, "--workspace", other, "--nvim", nvim.address
    world.daemon(*options, forked=True).stop(signal.SIGKILL)

    successor = world.daemon(forked=True)
    prompt()
    assert str(other) in successor.status()["workspaces"]
    accept(claude("PreToolUse", "Edit", edit(app)), nvim)

    successor.stop()
    assert str(other) not in world.daemon(forked=True).status()["workspaces"]
    assert claude("PreToolUse", "Edit", edit(app)).answer() == {}
