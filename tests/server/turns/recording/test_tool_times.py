"""What changed while none of the agent's tools ran is uncertain, and its real work is not."""

import os
import shutil
import subprocess

import pytest

from tests.support.claude_hooks import edit
from tests.support.daemon import command_with
from tests.support.turns import LINES, Talker, with_lines
from tests.support.waiting import until

IDLE = "it changed while none of the agent's tools ran"
NOTICE = "<task-notification>\n<status>completed</status>"
RUNNING = [{"id": "task", "status": "running"}]


@pytest.fixture
def talker(world, daemon):
    return Talker(world, all_tools=True)


def test_what_changes_between_tools_is_uncertain_and_an_undo_leaves_it(talker, scratch):
    for name in ("a.py", "notes.md", "old/gone", "folder/inner", "mine/inner"):
        scratch.file(name, f"{name}\n")
    with talker.turn():
        scratch.file("first", "before any tool\n")
        talker.shell("echo more >> a.py; mv folder moved")
        scratch.file("notes.md", "from another editor\n")
        (scratch.workspace / "old/gone").unlink()
        (scratch.workspace / "mine").rename(scratch.workspace / "yours")
        with talker.tool("mcp__files__write"):
            scratch.file("by mcp", "written\n")
        scratch.file("last", "after every tool\n")

    assert talker.doubts() == {
        **dict.fromkeys(["a.py", "moved/inner", "by mcp"]),
        **dict.fromkeys(["first", "notes.md", "old/gone", "yours/inner", "last"], IDLE),
    }
    talker.undo()
    assert (scratch.workspace / "a.py").read_text() == "a.py\n"
    assert (scratch.workspace / "notes.md").read_text() == "from another editor\n"


def test_wiring_that_reports_only_some_tools_gives_the_agent_every_change(world, daemon, scratch):
    talker = Talker(world)
    with talker.turn():
        scratch.file("by a tool that has no hook", "")
    assert talker.doubts() == {"by a tool that has no hook": None}


def test_an_edit_that_waits_at_the_agents_prompt_covers_only_its_own_file(talker, scratch):
    file = scratch.file("a.py", "hello\n")
    with talker.turn(), talker.tool("Edit", edit(file)):
        scratch.file("notes.md", "saved while the agent asked\n")
        file.write_text("welcome\n")
    assert talker.doubts() == {"a.py": None, "notes.md": IDLE}


def test_a_tool_does_not_cover_up_someone_elses_change_to_its_file(talker, scratch):
    scratch.file("a", LINES)
    with talker.turn():
        scratch.file("a", with_lines(_2="mine"))
        talker.shell("echo more >> a")
    assert talker.doubts() == {"a": IDLE}


def test_a_refused_command_runs_no_longer_than_its_turn(talker, scratch):
    with talker.turn():
        talker.start("PreToolUse", tool_name="Bash", tool_input={"command": "rm x"}).answer()
    with talker.turn():
        scratch.file("notes.md", "")
    assert talker.doubts() == {"notes.md": IDLE}


def test_a_command_that_a_shell_detached_counts_as_running(talker, scratch):
    with talker.turn():
        talker.shell("true && true 'Q & A' 2>&1")
        scratch.file("mine", "a")
        talker.shell("true &")
        scratch.file("its output", "b")
    assert talker.doubts() == {"mine": IDLE, "its output": None}


def test_a_background_command_and_its_notice_belong_to_their_prompt(talker, scratch):
    talker.prompt("build it")
    with talker.tool("Bash", {"command": "make"}, {"backgroundTaskId": "task"}):
        scratch.file("early", "a")
    talker.stop(background_tasks=RUNNING)
    first = talker.latest()
    scratch.file("built", "b")
    talker.prompt(NOTICE)
    talker.shell("echo c > after")
    talker.stop(background_tasks=[])
    scratch.file("mine", "d")

    assert [(t["id"], t["prompt"], t["ending"]) for t in talker.turns()] == [
        (first["id"], "build it", "stopped")
    ]
    assert talker.doubts() == dict.fromkeys(["early", "built", "after"])


def test_a_server_that_is_left_running_claims_nothing_after_the_stop(world, talker, scratch):
    talker.prompt("serve it")
    with talker.tool("Bash", {"command": "serve"}, {"backgroundTaskId": "task"}):
        scratch.file("a", "a")
        scratch.file("undone", "b")
    talker.stop(background_tasks=RUNNING)
    talker.undo(paths=[str(scratch.workspace / "undone")])
    other = Talker(world, "two", all_tools=True)
    with other.turn("other"):
        other.shell("echo b > $(echo theirs)")

    assert (talker.latest()["prompt"], talker.doubts()) == ("other", {"theirs": None})
    assert talker.files(talker.turns()[-1])["undone"]["review"] == "undone"
    scratch.file("notes.md", "mine")
    talker.prompt("next")
    assert talker.doubts() == {"a": None, "notes.md": IDLE}


def test_a_subagent_that_outlives_the_stop_is_part_of_the_turn(talker, scratch):
    scratch.file("a", LINES)
    talker.prompt("delegate")
    talker.shell("sed -i s/line.2$/first/ a")
    talker.start("SubagentStart", agent_id="helper").answer()
    talker.stop(background_tasks=RUNNING)
    scratch.file("notes.md", "mine")
    talker.shell("echo b > b", agent_id="helper")
    talker.start("SubagentStop", agent_id="helper").answer()
    talker.prompt(NOTICE)
    talker.shell("sed -i s/line.20/second/ a; mv b c")
    talker.stop(background_tasks=[])

    assert [(turn["prompt"], turn["ending"]) for turn in talker.turns()] == [
        ("delegate", "stopped")
    ]
    assert talker.doubts() == {"a": None, "c": None, "notes.md": IDLE}
    talker.undo()
    assert (scratch.workspace / "a").read_text() == LINES
    assert sorted(path.name for path in scratch.workspace.iterdir()) == ["a", "notes.md"]


def test_an_agent_that_goes_on_after_its_stop_keeps_its_turn_unless_a_file_changed(talker, scratch):
    with talker.turn("one prompt"):
        talker.shell("echo a > a")
    scratch.file("mine", "between the two")
    talker.shell("echo b > b")
    talker.stop()
    assert (len(talker.turns()), talker.statuses()) == (1, {"a": "created", "b": "created"})

    scratch.file("a", "rewritten by the person\n")
    talker.shell("echo c > c")
    talker.stop()
    assert [(turn["prompt"], turn["files"]) for turn in talker.turns()] == [
        ("one prompt", 1),
        ("one prompt", 2),
    ]


# It compares no trees while a file is there, and a checkpoint does that once it has its snapshot.
_HELD_GIT = """#!/bin/sh
case "$*" in *diff-tree*) while [ -e "{hold}" ]; do touch "{hold}.reached"; sleep 0.02; done; esac
exec "{git}" "$@"
"""


def test_in_a_large_workspace_the_next_tool_waits_for_the_checkpoint(world, scratch):
    hold = scratch.root / "hold"
    slow_git = scratch.root / "slow/git"
    slow_git.parent.mkdir()
    slow_git.write_text(_HELD_GIT.format(hold=hold, git=shutil.which("git")))
    slow_git.chmod(0o755)
    world.daemon(
        command=command_with("server.turns.recording.recorder._CHECKPOINT_SECONDS", 600),
        env={"PATH": f"{slow_git.parent}{os.pathsep}{scratch.env['PATH']}"},
    )
    for number in range(1001):
        scratch.file(f"many/{number}", "")
    talker = Talker(world, all_tools=True)
    with talker.turn():
        scratch.file("notes.md", "from another editor\n")
        hold.touch()
        talker.shell("echo one > a")
        until(hold.with_suffix(".reached").exists)
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "next"}
        hook = talker.start("PreToolUse", **call)
        with pytest.raises(subprocess.TimeoutExpired):
            hook.process.wait(0.5)
        hold.unlink()
        hook.answer()
        # This covers up the time of the other editor's change, which only the checkpoint has seen.
        scratch.file("notes.md", "formatted\n")
        scratch.file("a", "two\n")
        talker.start("PostToolUse", **call).answer()

    assert talker.doubts() == {"a": None, "notes.md": IDLE}
    talker.undo()
    assert not (scratch.workspace / "a").exists()
    assert (scratch.workspace / "notes.md").read_text() == "formatted\n"
