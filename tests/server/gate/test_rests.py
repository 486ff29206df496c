"""An accept of the rest lets one turn's recorded edits through, and nothing else."""

import json

import pytest

from tests.support.claude_hooks import said
from tests.support.patches import patch
from tests.support.turns import Talker, git
from tests.support.waiting import until


class Editing(Talker):
    """A conversation whose edits wait, since a Neovim is there."""

    def __init__(self, world, daemon, session="one", agent="claude"):
        super().__init__(world, session, agent)
        self.daemon = daemon

    def propose(self, name, event="PreToolUse", **fields):
        given = {"file_path": str(self.folder / name), "content": f"{name}\n"}
        return self.start(event, tool_name="Write", tool_input=given, tool_use_id=name, **fields)

    def write(self, name, hook=None, **fields):
        given = said(hook or self.propose(name, **fields))["updatedInput"]
        self.scratch.file(name, given["content"])
        self.start("PostToolUse", tool_name="Write", tool_input=given, tool_use_id=name).answer()

    def accept_rest(self, name, **fields):
        hook = self.propose(name, **fields)
        [preview] = self.daemon.wait_for_previews(1)
        assert "result" in self.daemon.call("accept", id=preview["id"], rest=True)
        self.write(name, hook)
        assert self.rests() == [preview["id"]]

    def assert_waits(self, name, **fields):
        hook = self.propose(name, **fields)
        [preview] = self.daemon.wait_for_previews(1)
        self.daemon.call("reject", id=preview["id"])
        hook.answer()

    def rests(self):
        return [each["id"] for each in self.daemon.status()["rests"]]


@pytest.fixture
def one(world, daemon, nvim):
    return Editing(world, daemon)


def test_it_covers_one_turns_recorded_edits_which_stay_unreviewed(world, daemon, scratch, one):
    git(scratch, "init")
    scratch.file(".gitignore", "*.log\n")
    other = Editing(world, daemon, "two")
    one.prompt()
    first = one.propose("first")
    [preview] = daemon.wait_for_previews(1)
    queued = one.propose("queued", agent_id="helper")
    daemon.wait_for_previews(2)

    printed = scratch.cli("accept", preview["id"], "--rest").stdout

    assert f"code-preview accept --no-rest {preview['id']}" in printed
    assert f"{preview['id']}  the rest of the turn of Claude Code" in scratch.cli("status").stdout
    one.write("first", first)
    one.write("queued", queued)
    # It decides nothing before the agent's own rules have had their say.
    assert "permissionDecision" not in said(one.propose("later"))
    assert said(one.propose("later", "PermissionRequest"))["decision"]["behavior"] == "allow"
    one.write("later")
    # The record keeps a file that it has had, even once that is ignored.
    scratch.file(".git/info/exclude", "later\n")
    for missed in ("build.log", ".git/hooks/pre-commit", "../outside"):
        one.assert_waits(missed)
    assert one.start("PreToolUse", tool_name="Bash", tool_input={"command": "ls"}).answer() == {}
    one.stop(background_tasks=[])
    assert one.rests() == []
    other.assert_waits("others")
    reviews = {name: file.get("review") for name, file in one.files().items()}
    assert reviews == {"first": "gate", "queued": None, "later": None}


def test_it_ends_with_the_turn_or_when_it_is_taken_back(world, daemon, scratch, one):
    transcript = scratch.file(scratch.root / "transcript", "")
    one.prompt()
    one.accept_rest("a")
    Editing(world, daemon, "two").assert_waits("of another agent")
    assert "wait again" in scratch.cli("accept", "--no-rest").stdout
    assert "No turn is let through" in scratch.cli("accept", "--no-rest", "0000").stderr

    one.accept_rest("b")
    one.prompt()
    one.accept_rest("c")
    one.assert_waits("in plan mode", permission_mode="plan")

    one.accept_rest("d", transcript_path=str(transcript))
    interrupt = {"type": "user", "message": {"content": "[Request interrupted by user]"}}
    transcript.write_text(json.dumps(interrupt))
    until(lambda: not one.rests())

    one.accept_rest("e")
    one.start("SubagentStart", agent_id="helper").answer()
    one.stop()
    one.write("by the subagent", agent_id="helper")
    one.start("SubagentStop", agent_id="helper").answer()
    one.assert_waits("afterwards")


def test_a_patchs_other_files_go_with_it(world, daemon, scratch, nvim):
    codex = Editing(world, daemon, agent="codex")
    codex.prompt()
    given = {"command": patch("*** Add File: a", "+a", "*** Add File: b", "+b")}
    hook = codex.start("PreToolUse", tool_name="apply_patch", tool_input=given)

    daemon.call("accept", id=daemon.wait_for_previews(2)[0]["id"], rest=True)

    assert said(hook)["updatedInput"] == given
    codex.start("Interrupt").answer()
    assert codex.rests() == []


def test_it_is_refused_where_nothing_could_be_read_afterwards(daemon, scratch, one, agent, app):
    scratch.file(scratch.config, "record_turns = false")
    agent.open_diff(app, "new\n", "tab")
    [preview] = daemon.wait_for_previews(1)
    assert "without our hooks" in scratch.cli("accept", preview["id"], "--rest").stderr
    daemon.call("reject", id=preview["id"])

    one.prompt()
    hook = one.propose("a")
    [preview] = daemon.wait_for_previews(1)
    assert "record_turns is off" in scratch.cli("accept", preview["id"], "--rest").stderr
    assert hook.is_waiting()
