"""Stored sessions on the command line. The real agents resume in tests/agents."""

import json
import shlex
import sys

from tests.support.sessions import Named
from tests.support.waiting import until

SECRET = "opensesame"


def run(scratch, *arguments, **options):
    done = scratch.cli("session", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def states(scratch):
    listed = json.loads(run(scratch, "list", "--json").stdout)
    return {each["name"]: each["state"] for each in listed}


def hook(scratch, event, conversation, **more):
    """The shell command that sends one of Claude Code's hooks."""
    payload = {"session_id": conversation, "cwd": str(scratch.workspace), "prompt": "hi", **more}
    command = [sys.executable, str(scratch.state / "code-preview-hook.py"), "claude", event]
    return f"echo {shlex.quote(json.dumps(payload))} | {shlex.join(command)}"


def test_sessions_outlast_a_stop_without_their_secrets_and_start_only_when_asked(
    world, scratch, programs
):
    folder = scratch.folder("else where")
    env = {"MY_TOKEN": SECRET, "CLAUDE_CONFIG_DIR": str(scratch.folder("own"))}
    settings = json.dumps({"env": {"A": SECRET}})
    agent = ["claude", "--model", "opus", "--settings", settings, "first prompt"]
    run(scratch, "start", "--detach", *agent, env=env, cwd=folder)
    run(scratch, "start", "--detach", "--name", "keyed", "sh", "-c", "cat", f"-p{SECRET}")
    run(scratch, "start", "--detach", "cat")
    run(scratch, "kill", "cat")
    run(scratch, "rename", "claude", "parser")
    assert "is taken" in scratch.cli("session", "rename", "parser", "keyed").stderr

    assert scratch.cli("stop", "--yes").returncode == 0
    scratch.file(scratch.state / "stored-sessions/later.json", '{"version": 2}')

    assert states(scratch) == {"parser": "resumable", "keyed": "resumable"}
    stored = "".join(file.read_text() for file in scratch.state.glob("stored-sessions/*"))
    assert SECRET not in stored
    assert "first prompt" not in stored
    assert "Name one of: parser, keyed" in scratch.cli("session", "resume", cwd=programs).stderr
    assert "could be a secret" in scratch.cli("session", "resume", "keyed").stderr
    assert "1 to 64 letters" in scratch.cli("session", "rename", "parser", "a b").stderr
    run(scratch, "kill", "keyed")
    run(scratch, "rename", "parser", "lexer")
    assert "session resume lexer" in scratch.cli("session", "tail", "lexer").stderr
    assert scratch.cli("status").returncode != 0

    resumed = run(scratch, "resume", "--detach", "--size=1000x40")

    assert resumed.stdout == "lexer\n"
    assert "lexer resumes without --settings" in resumed.stderr
    session = Named(world, "lexer")
    session.wait_for(state="exited", folder=str(folder), command=["claude", "--model", "opus"])
    said = json.loads(session.tail(history=True).replace("\n", ""))
    assert said["environment"]["CLAUDE_CONFIG_DIR"] == env["CLAUDE_CONFIG_DIR"]
    assert (scratch.state / "stored-sessions/later.json").exists()


def test_a_shells_agent_is_resumed_on_the_conversation_that_was_prompted_last(
    world, scratch, programs
):
    hooks = [hook(scratch, "UserPromptSubmit", "one"), hook(scratch, "UserPromptSubmit", "two")]
    script = "; ".join([*hooks, hook(scratch, "SessionStart", "empty"), "echo done; cat"])
    run(scratch, "start", "--detach", "--name", "work", "sh", "-c", script)
    Named(world, "work").see("done")
    assert "is running" in scratch.cli("session", "resume", "work").stderr
    scratch.cli("stop", "--yes")

    # A new session takes the name, and the conversation is not lost for that.
    run(scratch, "start", "--detach", "--name", "work", "cat")
    assert states(scratch)["work-2"] == "resumable"
    assert "session resume work-2" in scratch.cli("session", "tail", "work-2").stderr
    run(scratch, "resume", "--detach", "work-2")

    session = Named(world, "work-2")
    session.wait_for(state="exited", command=["claude", "--resume", "two"], agent="claude")
    first = session.summary()["pid"]
    run(scratch, "resume", "--detach", "work-2")
    until(lambda: session.summary()["pid"] != first)


def test_a_conversation_that_was_cleared_is_not_resumed(world, scratch):
    hooks = [
        hook(scratch, "UserPromptSubmit", "old"),
        hook(scratch, "SessionStart", "new", source="clear"),
    ]
    run(scratch, "start", "--detach", "sh", "-c", "; ".join([*hooks, "echo done; cat"]))
    Named(world, "sh").see("done")

    scratch.cli("stop", "--yes")

    (listed,) = json.loads(run(scratch, "list", "--json").stdout)
    assert listed["command"] == ["claude"]
