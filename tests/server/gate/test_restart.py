"""A restart replaces the daemon, keeps the sessions, and opens no gate."""

import signal
import subprocess
from contextlib import closing

from filelock import FileLock

from server.version import VERSION
from tests.support.claude_hooks import denial, edit, said
from tests.support.detached import daemon_process, kill
from tests.support.gemini_client import GeminiClient, discover
from tests.support.scratch import COMMAND
from tests.support.upgrades import NEWER, newer_install
from tests.support.waiting import until


def test_the_port_the_sessions_and_a_shut_gate_stay(world, daemon, nvim, hold, claude, app):
    session = hold("cat")
    waiting = subprocess.Popen(
        [*COMMAND, "session", "wait", "cat", "exited"], env=world.scratch.environ()
    )
    world.callback(waiting.kill)
    nvim.command("CodePreview gate always")
    until(lambda: daemon.status().get("gate") == "always")
    claude("UserPromptSubmit").answer()
    nvim.signal(signal.SIGKILL)
    until(lambda: not daemon.status()["editors"])
    first = claude("PreToolUse", "Edit", edit(app))
    (lost,) = daemon.wait_for_previews(1)
    world.agent(daemon)
    world.enter_context(closing(GeminiClient(discover(daemon)))).connect()
    until(lambda: len(daemon.status()["agents"]) == 2)

    printed = world.scratch.cli("restart", cwd=world.scratch.home).stdout

    assert daemon.process.wait(20) == 0
    assert "These sessions run on: cat." in printed
    assert "Reconnect Gemini CLI in" in printed
    assert "by hand: type `/ide enable` there" in printed
    assert f"not accepted: {lost['id']}" in printed
    assert denial(first)
    status = daemon.status()
    assert (status["port"], status["gate"]) == (daemon.port, "always")
    assert status["workspaces"] == [str(world.scratch.workspace)]
    assert session.summary()["pid"] == session.pid
    second = claude("PreToolUse", "Edit", edit(app))
    daemon.call("accept", id=daemon.wait_for_previews(1)[0]["id"])
    assert said(second)["updatedInput"] == edit(app)
    session.call("kill")
    assert waiting.wait(20) == 0


def test_a_hook_waits_for_the_next_daemon_though_its_gate_is_open(world, daemon, claude, app):
    world.scratch.config.parent.mkdir(parents=True)
    world.scratch.config.write_text("wait_for_reviewer = true\n")
    with FileLock(world.scratch.state / "restart.lock"):
        daemon.call("leave")
        daemon.process.wait(20)
        hook = claude("PreToolUse", "Edit", edit(app))
        world.daemon().wait_for_previews(1)

    assert hook.is_waiting()


def test_a_newer_command_restarts_the_daemon_once_nothing_is_lost(world, review, hold):
    scratch, nvim, daemon = world.scratch, review.nvim, review.daemon
    newer = newer_install(scratch)
    session = hold("cat")
    call = review.show()

    def status():
        where = {"cwd": scratch.workspace, "env": scratch.environ()}
        return subprocess.run([*newer, "status"], **where, capture_output=True, text=True)

    refused = status()
    assert f"The daemon is version {VERSION}, and this command is {NEWER}. Once" in refused.stderr
    assert refused.stdout.startswith(f"Daemon {VERSION}")
    nvim.keys(":w<CR>")
    call.accepted()

    restarted = status()
    assert f"Restarted the daemon, which was version {VERSION}" in restarted.stderr
    assert restarted.stdout.startswith(f"Daemon {NEWER}")
    assert session.summary()["pid"] == session.pid
    daemon.wait_for_editor(nvim)
    assert nvim.lua("return require('code_preview').is_newer")

    # The older install's folder is on 'runtimepath' already, and now further back.
    kill([daemon_process(scratch)])
    assert "No daemon was running" in scratch.cli("restart").stdout
    daemon.wait_for_editor(nvim)
    assert nvim.lua("return require('code_preview').is_newer") is None
