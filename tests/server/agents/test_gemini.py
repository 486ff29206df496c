"""Gemini CLI's hooks, through the real hook command and daemon. This process is the agent."""

import json
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from server.agents.command import Command
from server.agents.gemini import launching
from tests.support.detached import stop_daemon
from tests.support.gemini_client import GeminiClient, discover

EDIT = {"file_path": "a.txt", "instruction": "Shout.", "old_string": "two", "new_string": "TWO"}


@pytest.fixture
def path(scratch):
    return scratch.file("a.txt", "one\ntwo\n")


@pytest.fixture
def hook(world, scratch, daemon, path):
    def hook(event, tool=None, tool_input=None, command=None):
        payload = {"session_id": "s", "cwd": str(scratch.workspace), "a_new_field": [1]}
        payload |= {"tool_name": tool, "tool_input": tool_input} if tool else {}
        return world.hook("gemini", event, payload, command=command)

    return hook


@pytest.fixture
def ide(world, daemon):
    return world.enter_context(closing(GeminiClient(discover(daemon)).connect()))


def note(hook):
    return hook.answer()["hookSpecificOutput"]["additionalContext"]


def test_an_accept_leaves_the_input_alone(hook, nvim):
    held = hook("BeforeTool", "replace", EDIT)
    nvim.wait_for_preview("one\nTWO")

    nvim.keys(":w<CR>")

    assert held.answer() == {}
    assert hook("AfterTool", "replace", EDIT).answer() == {}


@pytest.mark.parametrize(
    ("tool", "given", "changed"),
    [
        ("replace", EDIT, {"old_string": "one\ntwo\n", "new_string": "one\nTWO!\n"}),
        ("write_file", {"file_path": "a.txt", "content": "TWO\n"}, {"content": "TWO!\n"}),
    ],
)
def test_a_correction_replaces_the_input_and_is_told_afterwards(hook, nvim, tool, given, changed):
    held = hook("BeforeTool", tool, given)
    nvim.wait_for_preview("TWO")

    nvim.keys("GA!<Esc>:w<CR>")

    assert held.answer()["hookSpecificOutput"]["tool_input"] == given | changed
    assert "-TWO\n+TWO!" in note(hook("AfterTool", tool, given | changed))


def test_a_rejection_carries_its_reason(hook, nvim):
    held = hook("BeforeTool", "replace", EDIT)
    nvim.wait_for_preview("TWO")

    nvim.keys(":CodePreview reject too loud<CR>")

    answer = held.answer()
    assert answer["decision"] == "deny"
    assert "too loud" in answer["reason"]


@pytest.mark.parametrize(
    ("tool", "given", "cause"),
    [
        ("replace", EDIT | {"old_string": "nowhere"}, "is not in a.txt"),
        ("replace", EDIT | {"old_string": "o"}, "occurs 2 times"),
        ("replace", {"file_path": "a.txt"}, "old_string: Field required"),
        ("write_file", {"file_path": "@a.txt", "content": ""}, "Because of its @"),
        ("write_file", {"file_path": "%61.txt", "content": ""}, "Because of its %61"),
    ],
)
def test_an_edit_that_cannot_be_shown_is_denied(hook, nvim, tool, given, cause):
    answer = hook("BeforeTool", tool, given).answer()

    assert answer["decision"] == "deny"
    assert cause in answer["reason"]


def test_every_match_is_replaced_when_that_is_asked_for(hook, nvim):
    hook("BeforeTool", "replace", EDIT | {"old_string": "o", "allow_multiple": True})

    nvim.wait_for_preview("TWOne\ntwTWO")
    assert len(nvim.events("Opened")) == 1


def test_what_is_unknown_passes(hook, nvim, scratch):
    assert hook("BeforeTool", "read_file", {"file_path": 1}).answer() == {}
    assert hook("BeforeTool", ["replace"], {}).answer() == {}
    assert hook("BeforeModel").answer() == {}
    assert [entry for entry in scratch.log() if entry["level"] != "info"] == []


def test_a_command_marks_files_in_its_own_folder_until_it_ends(hook, daemon, scratch):
    given = {"command": "echo hi > out.txt", "dir_path": "sub"}
    scratch.folder("project/sub")

    assert hook("BeforeTool", "run_shell_command", given).answer() == {}
    assert daemon.status()["changes"] == {str(scratch.workspace / "sub/out.txt"): "bash_created"}

    hook("AfterTool", "run_shell_command", given).answer()
    assert daemon.status()["changes"] == {}


def test_the_prompt_for_an_accepted_edit_is_answered_with_no_second_review(hook, nvim, ide, path):
    waiting = hook("BeforeTool", "replace", EDIT)
    nvim.wait_for_preview("TWO")
    nvim.keys(":w<CR>")
    assert waiting.answer() == {}

    ide.open_diff(path, "one\nTWO\n")

    assert ide.event() == ("ide/diffAccepted", {"filePath": str(path), "content": "one\nTWO\n"})
    assert len(nvim.events("Opened")) == 1


def test_the_reason_for_rejecting_a_diff_is_heard_at_the_next_prompt(hook, nvim, ide, path):
    ide.open_diff(path, "one\nTWO\n")
    nvim.wait_for_preview("TWO")

    nvim.keys(":CodePreview reject too loud<CR>")

    assert ide.event()[0] == "ide/diffRejected"
    assert hook("AfterAgent").answer() == {}
    assert "too loud" in note(hook("BeforeAgent"))
    assert hook("BeforeAgent").answer() == {}


def test_a_new_prompt_answers_a_diff_that_was_left_open(hook, daemon, ide, path):
    ide.open_diff(path, "one\nTWO\n")

    assert hook("BeforeAgent").answer() == {}

    assert daemon.previews() == []
    assert ide.event() == ("ide/diffRejected", {"filePath": str(path)})


def test_a_preview_closes_when_the_agent_exits_and_leaves_its_hook(hook, daemon, nvim, scratch):
    agent = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    command = [*agent, sys.executable, "-I", "-S", scratch.state / "code-preview-hook.py"]
    process = hook("BeforeTool", "replace", EDIT, command=command).process
    nvim.wait_for_preview("TWO")
    assert psutil.Process(process.pid).children()

    process.kill()
    process.wait()

    daemon.wait_for_previews(0)
    assert json.loads(process.stdout.read())["decision"] == "deny"


@pytest.mark.parametrize("options", [[], ["--user"]], ids=["project", "user"])
def test_the_installed_hook_runs_and_waits_a_day(scratch, nvim, path, options):
    elsewhere = scratch.folder("gemini home")
    done = scratch.cli("install", "gemini", *options, env={"GEMINI_CLI_HOME": elsewhere})
    assert done.returncode == 0
    root = elsewhere if options else scratch.workspace
    settings = json.loads((root / ".gemini/settings.json").read_text())
    (group,) = settings["hooks"]["BeforeTool"]
    payload = {"session_id": "s", "tool_name": "replace", "tool_input": EDIT | {"old_string": "x"}}

    printed = subprocess.check_output(
        ["bash", "-c", group["hooks"][0]["command"]],
        input=json.dumps({**payload, "cwd": str(scratch.workspace)}).encode(),
        env=scratch.environ(),
    )

    assert json.loads(printed)["decision"] == "deny"
    assert settings["ide"] == {"enabled": True}
    assert group["hooks"][0]["timeout"] == 86_400_000
    assert "matcher" not in group


@pytest.fixture
def run(world, scratch):
    """Runs a `gemini` that prints its environment, and returns what is on the terminal."""
    program = scratch.folder("bin") / "gemini"
    program.write_text("#!/bin/sh\nenv | grep GEMINI_\necho started\n")
    program.chmod(0o755)
    world.callback(stop_daemon, scratch)

    def run(*arguments, env=None):
        command = [sys.executable, "-I", "-m", "server", "run", program, *arguments]
        terminal = world.terminal(command, env=env, size=(300, 20))
        terminal.type("\r")
        terminal.see("^started")
        return terminal.screen()

    return run


def test_run_says_what_to_install_and_then_only_names_the_port(scratch, daemon, nvim, run):
    assert "code-preview install gemini" in run()
    assert "code-preview:" not in run("--version")
    scratch.cli("install", "gemini")

    screen = run("--yolo")

    assert "code-preview:" not in screen
    assert f"GEMINI_CLI_IDE_SERVER_PORT={discover(daemon)['port']}" in screen


def test_run_warns_of_what_keeps_edits_from_review(scratch, nvim, run):
    scratch.cli("install", "gemini")
    scratch.config.parent.mkdir(parents=True, exist_ok=True)
    scratch.config.write_text('gate = "agent"\n')

    screen = run("--approval-mode=auto_edit", "-s", env={"TMPDIR": scratch.folder("other")})

    assert "edits that auto_edit allows go unreviewed" in screen
    assert "A sandbox can hide" in screen
    assert "the same TMPDIR" in screen


@pytest.mark.parametrize(
    ("in_container", "given", "is_set"),
    [(True, {}, True), (True, {"SSH_CONNECTION": "x"}, False), (False, {}, False)],
)
def test_the_container_variable_is_set_only_where_it_is_needed(
    scratch, monkeypatch, in_container, given, is_set
):
    mark = scratch.file("mark", "") if in_container else scratch.root / "none"
    monkeypatch.setattr(launching, "_CONTAINER_FILES", [mark])
    monkeypatch.setattr("os.environ", scratch.environ(given))
    monkeypatch.setattr("tempfile.tempdir", str(scratch.tmp))
    monkeypatch.chdir(scratch.workspace)

    assert ("REMOTE_CONTAINERS" in launching.wire(Command("gemini")).environment) == is_set
