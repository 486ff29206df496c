"""Which policy is in force while config.toml is mistyped, or changes during a turn."""

from pathlib import Path

import pytest

from server.gate.policy import Policy
from server.system import paths
from tests.support.claude_hooks import edit
from tests.support.turns import Talker
from tests.support.waiting import until


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "config_file", lambda: tmp_path / "config.toml")
    return paths.config_file()


def skipped(turn):
    names = ["a.lock", "keep.lock", "a.py"]
    return [name for name in names if turn.current().skips(Path("/p", name), Path("/p"))]


@pytest.mark.parametrize(
    "content",
    [
        b'record_turns = false\ngate = "agnet"',
        b"record_turns = false\ngate = agent",
        b"record_turns = False",
        b'record_turns = "no"',
        b"record_turns: false",
        b"record_turn = false",
        b"Record-Turns = false",
        b"[turns]\nrecord_turns = false",
        b"version = 2\nrecord_turns = false",
        "record_turns = false".encode("utf-16"),
    ],
)
def test_a_typo_does_not_turn_recording_on(file, content):
    file.write_bytes(content)
    assert not Policy().current().record_turns


def test_recording_stays_off_until_a_usable_file_allows_it(file):
    policy = Policy()
    for text, records in [("record_turns = false", False), ("turns false", False), ("", True)]:
        file.write_text(text)
        assert policy.current().record_turns == records


@pytest.mark.parametrize(
    "text",
    [
        'gate = "agent"\nskip = ["*"]\nhistory_days = 0',
        'gate = "agent"\nskip = ["*"\n# record_turns = false',
        'gate = "agnet"\nrecord_turns = true  # for now',
        'history_day = 365\nskips = ["*"]',
    ],
)
def test_with_a_typo_every_edit_is_reviewed_and_recorded_and_nothing_is_pruned(file, text):
    file.write_text(text)
    turn = Policy().pin()
    assert (turn.current().gate, skipped(turn), turn.current().record_turns) == ("always", [], True)
    assert Policy().readable() is None


def test_a_glob_is_not_taken_for_a_key(file):
    file.write_text('skip = [\n  "record_turns.py",\n  "gates",\n]\ncolour = 1')
    assert Policy().readable().record_turns


def test_a_looser_file_waits_for_the_next_prompt_and_is_announced_once(file):
    file.write_text('skip = ["*.lock", "!keep.lock"]')
    policy = Policy()
    turn = policy.pin()
    file.write_text('gate = "agent"\nskip = ["*.lock", "*.py"]\nrecord_turns = false')

    following = policy.pin()

    assert (turn.current().gate, turn.current().record_turns) == ("always", True)
    assert skipped(turn) == ["a.lock"]
    assert 'gate = "agent", skip has *.py, skip lacks !keep.lock, record_turns = f' in turn.news()
    assert (turn.news(), following.news()) == (None, None)
    assert (following.current().gate, following.current().record_turns) == ("agent", False)
    assert skipped(following) == ["a.lock", "keep.lock", "a.py"]


def test_a_stricter_file_and_the_switch_apply_at_once(file):
    file.write_text('gate = "agent"\nskip = ["*.lock"]')
    policy = Policy()
    turn = policy.pin()
    file.write_text("")
    assert (turn.current().gate, skipped(turn), turn.news()) == ("always", [], None)

    turn = policy.pin()
    policy.switch("agent")
    assert turn.current().gate == "agent"


def test_an_agent_that_loosens_the_file_is_reviewed_and_recorded_until_its_next_prompt(
    scratch, daemon, nvim, talker, claude, app
):
    def prompts():
        listed = daemon.call("turn/list", folder=str(scratch.workspace))["result"]["turns"]
        return [turn["prompt"] for turn in listed]

    def is_reviewed(conversation):
        hook = claude("PreToolUse", "Edit", edit(app), session_id=conversation)
        until(lambda: daemon.previews() or hook.process.poll() is not None)
        for preview in daemon.previews():
            daemon.call("reject", id=preview["id"])
        return hook.answer() != {}

    with talker.turn("first"):
        with talker.tool("Bash", {"command": "./loosen"}):
            scratch.file(scratch.config, 'skip = ["*.py"]\nrecord_turns = false')
        nvim.wait_for("vim.fn.execute('messages'):find('loosened')")
        # Another agent's prompt loosens only that agent's turn.
        Talker(talker.world, "two").prompt("other")
        assert (is_reviewed("one"), is_reviewed("two")) == (True, False)
        # Looking at a turn ends its record for now, and the next tool opens it again.
        prompts()
        with talker.tool("Bash", {"command": "./write"}):
            scratch.file("new.txt", "first\n")

    with talker.turn("second"):
        assert not is_reviewed("one")
        scratch.file("new.txt", "second\n")
    assert prompts() == ["first"]
