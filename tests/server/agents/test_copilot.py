import json
from dataclasses import replace
from pathlib import Path

import pytest

from protocol.errors import CallError
from protocol.hook import HookEvent
from server.agents import INTEGRATIONS
from server.agents.command import Command
from server.gate.actions import Allow, Deny, NoOpinion, Propose
from server.install import installing
from tests.support.patches import accepted, patch, written

PAYLOADS = Path(__file__).with_name("payloads") / "copilot"
claude, copilot = INTEGRATIONS["claude"], INTEGRATIONS["copilot"]
A, NEW = "/workspace/a.txt", "/workspace/new.txt"
FILES = {A: "one\r\ntwo\r\n", "a.txt": "one\ntwo\n", "b.txt": "b\n"}


def recorded(name, **changes):
    payload = json.loads((PAYLOADS / f"{name}.json").read_text()) | changes
    return HookEvent(name.partition("-")[0], payload)


def launch(*arguments):
    return copilot.launch(Command("copilot", list(arguments)))


def translate(name, **changes):
    return copilot.action(recorded(name, **changes))


@pytest.fixture
def home(scratch, monkeypatch):
    """Makes the scratch home this process's, and gives Copilot's folder in it."""
    for name in ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, scratch.env[name])
    folder = scratch.folder("copilot")
    monkeypatch.setenv("COPILOT_HOME", str(folder))
    monkeypatch.chdir(scratch.workspace)
    return folder


@pytest.mark.parametrize(
    ("tool", "after"),
    [
        ("edit", FILES | {A: "one\r\nMODEL\r\n"}),
        ("write", FILES | {NEW: "MODEL\n"}),
        ("patch", {A: FILES[A], "a.txt": "one\nMODEL\n"}),
    ],
)
def test_each_edit_tool_is_reviewed_under_either_gate(tool, after):
    action = translate(f"preToolUse-{tool}")

    assert (action.folder, action.only_chance) == ("/workspace", True)
    assert written(FILES, accepted(action.edits(), FILES)) == after


@pytest.mark.parametrize(
    ("tool", "given", "cause"),
    [
        ("edit", {"path": A}, "old_str"),
        ("edit", "{", "path"),
        ("write", None, "file_text"),
        ("patch", "hello", "first line"),
        ("patch", {"novel": 1}, "input"),
    ],
)
def test_a_bad_edit_is_still_a_proposal_so_that_it_is_denied(tool, given, cause):
    action = translate(f"preToolUse-{tool}", toolArgs=given)

    with pytest.raises(CallError, match=cause):
        action.edits()


def test_an_end_matches_its_start_although_the_input_was_replaced():
    replaced = translate("postToolUse-patch", toolArgs=patch("*** Delete File: b.txt"))

    assert replaced.key == translate("preToolUse-patch").key
    assert translate("postToolUseFailure-failed").key == translate("preToolUse-failed").key


def test_a_commands_end_matches_only_that_command():
    start = translate("preToolUse-shell")

    assert (start.command, start.powershell) == ("echo hi > shell.txt", False)
    assert translate("postToolUse-shell").key == start.key
    assert translate("postToolUse-shell", toolArgs={"command": "ls"}).key != start.key


def test_a_permission_is_left_to_copilots_own_rules():
    assert translate("permissionRequest-write") is None
    assert translate("permissionRequest-shell") is None


def test_what_is_unknown_is_of_no_interest():
    assert translate("notification-permission", notification_type="agent_idle") is None
    assert translate("preToolUse-edit", toolName="view", cwd=3) is None
    assert isinstance(translate("preToolUse-edit", novel=[1]), Propose)


@pytest.mark.parametrize(
    ("event", "withdraws"),
    [("agentStop", False), ("userPromptSubmitted", True), ("sessionEnd", True)],
)
def test_a_new_prompt_or_an_exit_ends_the_waiting_proposals(event, withdraws):
    assert translate(event).withdraws == withdraws


@pytest.mark.parametrize("changes", [{}, {"tool_input": patch("*** Delete File: a")}])
def test_claude_codes_hook_stays_quiet_when_copilot_runs_it(changes):
    assert claude.action(recorded("PreToolUse-claude_format", **changes)) is None


@pytest.mark.parametrize(
    ("tool", "after", "given"),
    [
        ("edit", "mine\r\n", {"path": A, "old_str": FILES[A], "new_str": "mine\r\n"}),
        ("write", "mine", {"path": NEW, "file_text": "mine"}),
        ("patch", "mine\n", patch("*** Update File: a.txt", "@@", "-one", "-two", "+mine")),
    ],
)
def test_a_correction_replaces_the_arguments(tool, after, given):
    first = accepted(translate(f"preToolUse-{tool}").edits(), FILES)[0]
    verdict = Allow([replace(first, after=after)], as_proposed=False, note="corrected")

    assert copilot.reply(recorded(f"preToolUse-{tool}"), verdict).output == {
        "modifiedArgs": given,
        "additionalContext": "corrected",
    }


@pytest.mark.parametrize(
    ("event", "verdict", "fields"),
    [
        ("preToolUse", Allow(), {}),
        ("preToolUse", Allow(skips_prompt=False), {}),
        ("preToolUse", Deny("x"), {"permissionDecision": "deny", "permissionDecisionReason": "x"}),
        ("preToolUse", NoOpinion(), {}),
        ("permissionRequest", NoOpinion(), {}),
    ],
)
def test_each_verdict_has_its_form(event, verdict, fields):
    assert copilot.reply(HookEvent(event), verdict).output == fields


def test_a_launch_gets_the_hooks_of_an_install_as_a_plugin(home, scratch):
    flag, folder, *rest = launch("-p", "go").arguments

    assert (flag, rest) == ("--plugin-dir", ["-p", "go"])
    assert Path(folder, "hooks.json").read_text() == copilot.wiring(None).parts[0].text
    assert list(home.iterdir()) == list(scratch.workspace.iterdir()) == []


def test_only_the_users_install_makes_the_plugin_needless(home, scratch):
    installing.install(copilot.wiring(scratch.workspace))
    assert "--plugin-dir" in launch().arguments

    installing.install(copilot.wiring(None))

    assert (home / "hooks/code-preview.json").exists()
    assert launch().arguments == []


def test_a_command_that_edits_nothing_is_left_alone(home):
    login = launch("login")

    assert (login.arguments, login.edits) == (["login"], False)


def test_what_it_asks_is_listed_and_never_answered():
    question = {"toolName": "ask_user", "toolArgs": {"message": "Which?"}}
    actions = [
        translate("notification-permission", message="Run command: touch a"),
        translate("notification-permission"),
        translate("preToolUse-shell", **question),
    ]

    assert [(each.subject.kind, each.subject.text, each.is_answerable) for each in actions] == [
        ("command", "touch a", False),
        ("permission", f"Edit file: {A}", False),
        ("question", "Which?", False),
    ]
    assert translate("postToolUse-shell", **question).key == actions[2].key
