import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from protocol.errors import CallError
from server.agents import codex
from server.gate.actions import Allow, Ask, Deny, NoOpinion, Propose, RunShell, Tell
from server.install import installing
from tests.support.patches import accepted, patch

PAYLOADS = Path(__file__).with_name("payloads") / "codex"
FILES = {"a.txt": "one\ntwo\nthree\n"}


def recorded(name, **changes):
    """The event, and its payload."""
    return name.partition("-")[0], json.loads((PAYLOADS / f"{name}.json").read_text()) | changes


def translate(name, **changes):
    return codex.translate(*recorded(name, **changes))


def answer(name, verdict):
    event, payload = recorded(name)
    fields = codex.answer(event, payload, verdict).get("hookSpecificOutput", {})
    assert not fields or fields.pop("hookEventName") == event
    return fields


@pytest.fixture
def home(scratch, monkeypatch):
    """Makes the scratch home this process's, and gives Codex's folder in it."""
    for name in ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, scratch.env[name])
    folder = scratch.folder("codex")
    monkeypatch.setenv("CODEX_HOME", str(folder))
    monkeypatch.chdir(scratch.workspace)
    return folder


@pytest.mark.parametrize("name", ["PreToolUse-patch_update", "PreToolUse-code_mode"])
def test_a_patch_is_a_proposal_that_can_be_replaced(name):
    action = translate(name)

    assert (action.folder, action.asking, action.takes_input) == ("/workspace", False, True)
    assert action.from_shared_server
    assert [file.after for file in accepted(action.edits(), FILES)] == ["one\nMODEL\nthree\n"]


def test_a_patch_from_the_shell_starts_in_the_shells_folder():
    assert isinstance(translate("PreToolUse-heredoc_shell"), RunShell)
    assert translate("PreToolUse-heredoc_patch").folder == "/workspace/sub"


def test_a_permission_request_takes_neither_input_nor_note():
    action = translate("PermissionRequest-patch")

    assert (action.asking, action.takes_input, action.takes_note) == (True, False, False)


def test_the_end_of_a_tool_names_both_events_before_it():
    end = translate("PostToolUse-patch_update")

    assert end.key == translate("PreToolUse-patch_update").key
    assert end.asked_key == translate("PermissionRequest-patch").key
    assert translate("PostToolUse-shell").key == translate("PreToolUse-shell").key


@pytest.mark.parametrize(
    ("event", "withdraws"),
    [("Stop", False), ("UserPromptSubmit", False), ("Interrupt", True), ("SessionEnd", True)],
)
def test_a_review_outlasts_a_stop_since_a_script_may_still_write(event, withdraws):
    assert translate(event).withdraws == withdraws


def test_what_is_unknown_or_a_shell_approval_is_of_no_interest():
    assert translate("PermissionRequest-shell") is None
    assert translate("SessionStart") is None
    assert translate("PreToolUse-patch_update", tool_name="mcp__x", cwd=3) is None
    assert codex.translate("Novel", {}) is None
    assert isinstance(translate("PreToolUse-patch_update", novel=[1]), Propose)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"tool_input": {"command": 3}}, "command"),
        ({"tool_input": None}, "command"),
        ({"tool_input": "text"}, "apply_patch"),
        ({"tool_input": {"command": "hello"}}, "first line"),
        ({"tool_target_is_remote": True}, "another machine"),
    ],
)
def test_a_bad_patch_is_still_a_proposal_so_that_it_is_denied(changes, cause):
    action = translate("PreToolUse-patch_update", **changes)

    with pytest.raises(CallError, match=cause):
        action.edits()


def test_an_accept_as_proposed_is_no_bare_allow():
    assert answer("PreToolUse-patch_update", Allow()) == {}
    assert answer("PreToolUse-patch_update", Allow(note="hm")) == {"additionalContext": "hm"}


def test_a_correction_replaces_the_patch():
    (file,) = accepted(translate("PreToolUse-patch_update").edits(), FILES)
    verdict = Allow([replace(file, after="mine\n")], as_proposed=False, note="corrected")

    lines = ["*** Update File: a.txt", "@@", "-one", "-two", "-three", "+mine"]
    assert answer("PreToolUse-patch_update", verdict) == {
        "permissionDecision": "allow",
        "updatedInput": {"command": patch(*lines)},
        "additionalContext": "corrected",
    }


@pytest.mark.parametrize(
    ("name", "verdict", "fields"),
    [
        ("PermissionRequest-patch", Allow(), {"decision": {"behavior": "allow"}}),
        ("PermissionRequest-patch", Allow(skips_prompt=False), {}),
        ("PermissionRequest-patch", Deny("x"), {"decision": {"behavior": "deny", "message": "x"}}),
        (
            "PreToolUse-patch_add",
            Deny("x"),
            {"permissionDecision": "deny", "permissionDecisionReason": "x"},
        ),
        ("PreToolUse-patch_add", NoOpinion(), {}),
        ("PreToolUse-patch_add", Ask(), {}),
        ("PostToolUse-patch_add", Tell("x"), {"additionalContext": "x"}),
    ],
)
def test_each_verdict_has_its_form(name, verdict, fields):
    assert answer(name, verdict) == fields


def trust(home, file, more=""):
    entry = f'[hooks.state."{file}:pre_tool_use:0:0"]\ntrusted_hash = "sha256:0"\n'
    (home / "config.toml").write_text(entry + more)


def test_a_launch_gets_the_same_hooks_as_an_install(home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / 'a "b" \\ 😀'))

    *flags, last = codex.launch(["a prompt"], "always").arguments

    assert (set(flags[::2]), last) == ({"-c"}, "a prompt")
    wanted = {part.keys[-1]: [part.value] for part in codex.wiring(None).parts}
    assert tomllib.loads("\n".join(flags[1::2])) == {"hooks": wanted}


def test_a_launch_warns_until_its_hooks_are_trusted(home):
    assert "unreviewed" in codex.launch(["exec", "go"], "always").warnings[0]

    trust(home, "/<session-flags>/config.toml")
    assert codex.launch(["exec", "go"], "always").warnings == []
    assert codex.launch(["exec", "--ignore-user-config"], "always").warnings

    trust(home, "/<session-flags>/config.toml", "enabled = false")
    assert codex.launch(["exec", "go"], "always").warnings


def test_installed_hooks_are_not_added_again_unless_codex_starts_elsewhere(home, scratch):
    installing.install(codex.wiring(scratch.workspace))
    trust(home, scratch.workspace / ".codex/hooks.json")

    launch = codex.launch(["go"], "always")

    assert (launch.arguments, launch.warnings) == (["go"], [])
    assert "-c" in codex.launch(["--cd=/elsewhere"], "always").arguments


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [(["agents"], "install codex --user"), (["--cloud"], "runs elsewhere")],
)
def test_a_launch_that_cannot_be_wired_says_so(home, arguments, warning):
    assert warning in codex.launch(arguments, "always").warnings[0]


def test_a_command_that_edits_nothing_is_left_alone(home):
    launch = codex.launch(["login"], "always")

    assert (launch.arguments, launch.warnings, launch.edits) == (["login"], [], False)
