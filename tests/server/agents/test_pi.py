"""pi's translation and launch. The extension runs in the real CLI, in tests/agents."""

import pytest

from protocol.hook import HookEvent
from server.agents import pi
from server.agents.command import Command
from server.edits.file_edit import EditError
from server.gate.actions import Resume, SubagentEdge, TurnEdge


@pytest.fixture
def launch(scratch, monkeypatch):
    for name, value in scratch.environ().items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch.workspace)
    return lambda *arguments: pi.INTEGRATION.launch(Command("pi", list(arguments)))


def action(event, **payload):
    return pi.INTEGRATION.action(HookEvent(event, {"sessionId": "s", **payload}, {"HOME": "/h"}))


def test_only_a_persons_prompt_begins_a_turn():
    senders = ({}, {"isSynthetic": True}, {"parent": "main"})
    kinds = [type(action("prompt", **sender)) for sender in senders]
    assert kinds == [TurnEdge, Resume, SubagentEdge]


def test_only_a_new_conversation_leaves_the_last_one():
    starts = [action("session_start", reason=reason) for reason in ("new", "resume", "reload")]
    assert [start.clears for start in starts] == [True, False, False]


@pytest.mark.parametrize(
    ("given", "meant"),
    [("~/a", "/h/a"), ("link/../a", "a"), ("a%20b", "a%20b")],
)
def test_a_path_is_read_as_pi_reads_it(given, meant):
    proposal = action("tool_call", toolName="write", input={"path": given, "content": ""})
    assert [edit.name for edit in proposal.edits()] == [meant]


def test_a_url_is_refused():
    # pi would drop the space, and so replace another file than the one that is shown.
    proposal = action("tool_call", toolName="write", input={"path": "file:///a ", "content": ""})
    with pytest.raises(EditError, match="Give the file's path"):
        proposal.edits()


def test_a_subcommand_is_left_alone_also_after_its_folder(launch):
    for words in (["list"], ["--agent-dir", "d", "install", "x"], ["--agent-dir=d", "update"]):
        assert launch(*words).arguments == words
    assert launch("--model", "list").arguments[0] == "--extension"


def test_a_session_gets_no_full_screen_unless_the_user_chose_it(launch, scratch):
    assert launch().session_flags == ("--tui-mode", "regular")
    assert launch("--tui-mode", "fullscreen").session_flags == ()
    scratch.file(scratch.home / ".pi/agent/settings.json", '{"tuiMode": "fullscreen"}')
    assert launch().session_flags == ()
