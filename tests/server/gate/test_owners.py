"""Whose a preview or a turn is, as `status` and `turn list` give it."""

import json
import sys

from tests.support.sessions import start_fields
from tests.support.turns import Talker, git


def propose(talker, daemon, name, **fields):
    """Return the owner of a new preview. Its hook goes on waiting."""
    count = len(daemon.previews())
    given = {"file_path": str(talker.folder / name), "content": "new\n"}
    talker.start("PreToolUse", tool_name="Write", tool_input=given, tool_use_id=name, **fields)
    return daemon.wait_for_previews(count + 1)[-1]["owner"]


def test_agents_and_subagents_in_one_workspace_are_numbered(world, daemon, start_nvim):
    nvim = start_nvim()
    first, second, third = (Talker(world, name) for name in ("one", "two", "three"))
    assert propose(first, daemon, "a") == "Claude Code in project"
    assert propose(second, daemon, "b") == "Claude Code #2 in project"
    assert [
        propose(second, daemon, name, agent_id=subagent, agent_type="Plan")
        for name, subagent in ("cx", "dy", "ex")
    ] == [f"Claude Code #2 > {name} in project" for name in ("Plan", "Plan #2", "Plan")]
    nvim.wait_for("require('code_preview').status() == '5 previews'")
    nvim.type(":CodePreview list\r")
    nvim.see(r"b  \+1 -0  Claude Code #2 in project")
    nvim.type("\r")

    first.start("SessionEnd").answer()
    daemon.wait_for_previews(4)
    assert propose(third, daemon, "f") == "Claude Code in project"
    assert propose(second, daemon, "g") == "Claude Code #2 in project"


def test_the_place_is_the_branch_the_worktree_and_enough_of_the_path(
    world, scratch, daemon, start_nvim
):
    start_nvim()
    git(scratch, "init", "-b", "fix/50%")
    git(scratch, "commit", "--allow-empty", "-m", "first")
    git(scratch, "worktree", "add", "--detach", "trees/login")
    commit = git(scratch, "rev-parse", "HEAD").decode()[:7]
    talker = Talker(world)
    talker.env = {"CLAUDE_PROJECT_DIR": str(scratch.workspace)}
    with talker.turn():
        scratch.file("a", "")
    git(scratch, "switch", "-c", "later")

    assert talker.latest()["owner"] == "Claude Code in project on fix/50%"
    assert propose(talker, daemon, "b") == "Claude Code in project on later"
    talker.folder = scratch.workspace / "trees/login"
    assert propose(talker, daemon, "c") == f"Claude Code in worktree login at {commit}"

    namesake = Talker(world, "two", folder=scratch.folder("other/project"))
    with namesake.turn():
        (namesake.folder / "a").touch()
    assert namesake.latest()["owner"] == "Claude Code in other/project"


def test_an_agent_in_a_session_has_its_name(scratch, daemon, start_nvim):
    start_nvim()
    given = {"file_path": "a", "content": "new\n"}
    payload = json.dumps({"session_id": "one", "tool_name": "Write", "tool_input": given})
    script = 'printf %s "$1" | "$2" -I -S "$3" claude PreToolUse; cat'
    hook = scratch.state / "code-preview-hook.py"
    command = ["sh", "-c", script, "sh", payload, sys.executable, hook]

    daemon.call("session/start", **start_fields(scratch, command, name="review"))

    (preview,) = daemon.wait_for_previews(1)
    assert preview["owner"] == "review (Claude Code) in project"
    assert preview["agent"] == "Claude Code"
