"""An agent that was launched through us, and whose hooks do not reach us, is noticed."""

import subprocess

import psutil
import pytest

from tests.support.daemon import command_with
from tests.support.turns import Talker, git
from tests.support.waiting import until

TOLD = "an agent's edits pass unreviewed"


@pytest.fixture
def daemon(world):
    return world.daemon(command=command_with("server.gate.launches.GRACE_SECONDS", 0.01))


@pytest.fixture
def launch(world, daemon, scratch):
    """Start a program that stands for an agent, and exits when its input is closed."""

    def start(agent="claude", **fields):
        process = subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True)
        world.enter_context(process)
        where = {"pid": process.pid, "folder": str(scratch.workspace)}
        assert "result" in daemon.call("launched", agent=agent, title="Agent", **where, **fields)
        until(lambda: any(f"launch {process.pid}" in text for text in open_turns(scratch)))
        return process

    return start


def open_turns(scratch):
    try:
        return [file.read_text() for file in scratch.state.glob("turns/*/open/*.json")]
    except FileNotFoundError:
        return open_turns(scratch)


def end(process, scratch):
    process.communicate()
    until(lambda: not any(f"launch {process.pid}" in text for text in open_turns(scratch)))


def alarms(scratch):
    return [entry["pid"] for entry in scratch.log() if entry["event"] == TOLD]


def test_changes_without_hooks_are_told_once_and_recorded_as_uncertain(world, launch, scratch):
    nvim = world.neovim()
    agent = launch()
    scratch.file("a", "one")
    nvim.see("Agent runs no hooks")
    scratch.file("b", "two")
    end(agent, scratch)

    assert alarms(scratch) == [agent.pid]
    assert Talker(world).doubts() == dict.fromkeys(
        "ab", "it changed while Agent ran without its hooks"
    )


def test_a_save_a_pull_another_agents_turn_and_an_undo_raise_no_alarm(
    world, daemon, launch, scratch
):
    git(scratch, "init", "-b", "main")
    git(scratch, "commit", "--allow-empty", "-m", "first")
    git(scratch, "checkout", "-b", "up")
    git(scratch, "add", scratch.file("pulled", "new\n"))
    git(scratch, "commit", "-m", "second")
    git(scratch, "checkout", "main")
    nvim = world.neovim("mine")
    daemon.wait_for_editor(nvim)
    # It is prompted only at the end, so that all of these are weighed at once.
    transcript = scratch.folder("transcripts") / "own"
    agent = launch("codex", transcripts=f"{transcript.parent}/*", silent_until_prompted=True)
    until(lambda: nvim.lua("return #require('code_preview.state').recording"))
    nvim.keys("imine<Esc>:w<CR>")
    until(lambda: any('"mine"' in text for text in open_turns(scratch)))
    git(scratch, "pull", ".", "up")
    other = Talker(world)
    with other.turn():
        other.shell("echo a > a; echo b > $(echo b)")
    assert other.doubts() == {"a": None, "b": None}
    other.undo(paths=[str(scratch.workspace / "a")])
    transcript.touch()
    end(agent, scratch)

    assert alarms(scratch) == []
    assert [turn["agent"] for turn in other.turns()] == ["you", "Claude Code"]


def test_an_agent_is_not_blamed_before_its_first_prompt_and_costs_no_work(
    world, daemon, launch, scratch
):
    folder = scratch.folder("transcripts")
    waiting = {"transcripts": f"{folder}/*", "silent_until_prompted": True}
    idle = launch("codex", **waiting)
    Talker(world, "hooked-conversation").start("SessionStart").answer()
    (folder / "hooked-conversation.jsonl").touch()
    scratch.file("notes.md", "from another editor")
    process, seen = psutil.Process(daemon.process.pid), []

    def has_slept():
        seen.append(process.num_ctx_switches())
        return len(seen) > 60 and seen[-60] == seen[-1]

    until(has_slept)
    end(idle, scratch)
    assert (alarms(scratch), Talker(world).turns()) == ([], [])

    prompted = launch("codex", **waiting)
    (folder / "own.jsonl").touch()
    scratch.file("a", "by the agent")
    until(lambda: alarms(scratch) == [prompted.pid])


def test_a_hook_ends_the_watch_of_its_own_launch_only(world, launch, scratch):
    hooked, unhooked = launch(), launch()
    payload = {"session_id": "one", "cwd": str(scratch.workspace)}
    world.hook("claude", "SessionStart", payload, env={"CLAUDE_PID": str(hooked.pid)}).answer()
    scratch.file("a", "")
    for agent in (hooked, unhooked):
        end(agent, scratch)
    assert alarms(scratch) == [unhooked.pid]


def test_a_tool_whose_start_no_hook_reports_is_told_once(world, daemon, scratch):
    talker = Talker(world, all_tools=True)
    with talker.turn():
        for name in "ab":
            scratch.file(name, name)
            talker.start("PostToolUse", tool_name="Write", tool_use_id=name).answer()
    assert len(alarms(scratch)) == 1
    assert all(talker.doubts().values())


def test_an_agent_in_a_session_is_watched_too(world, daemon, scratch):
    program = scratch.folder("bin") / "claude"
    program.write_text("#!/bin/sh\nread line; echo unseen > a\n")
    program.chmod(0o755)
    name = scratch.cli("session", "start", "--detach", program).stdout.strip()
    until(lambda: open_turns(scratch))
    assert scratch.cli("session", "send", name, "go").returncode == 0
    until(lambda: alarms(scratch) and not open_turns(scratch))
    assert list(Talker(world).files()) == ["a"]
