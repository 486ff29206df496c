import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from protocol.errors import CallError
from protocol.hook import HookEvent
from server.agents.codex import INTEGRATION as codex  # noqa: N811
from server.agents.command import Command
from server.gate.actions import Allow, Ask, Deny, NoOpinion, Propose, RunShell, Tell
from server.install import installing
from tests.support.patches import accepted, patch

PAYLOADS = Path(__file__).with_name("payloads") / "codex"
FILES = {"a.txt": "one\ntwo\nthree\n"}


def recorded(name, **changes):
    payload = json.loads((PAYLOADS / f"{name}.json").read_text()) | changes
    return HookEvent(name.partition("-")[0], payload)


def translate(name, **changes):
    return codex.action(recorded(name, **changes))


def launch(*arguments):
    """With no Codex to ask about its hooks. The real one is asked in tests/agents."""
    return codex.launch(Command("/bin/false", list(arguments)))


def answer(name, verdict, **changes):
    event = recorded(name, **changes)
    reply = codex.reply(event, verdict)
    denial = (2, verdict.reason) if isinstance(verdict, Deny) else (0, "")
    assert (reply.status, reply.error) == denial
    fields = reply.output.get("hookSpecificOutput", {})
    assert not fields or fields.pop("hookEventName") == event.name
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


def test_what_is_unknown_or_an_approval_with_no_person_is_of_no_interest():
    assert translate("PermissionRequest-shell") is None
    assert translate("PreToolUse-patch_update", tool_name="view_image", cwd=3) is None
    assert codex.action(HookEvent("Novel")) is None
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


def test_an_accept_as_proposed_repeats_the_patch():
    given = recorded("PreToolUse-patch_update").payload["tool_input"]
    fields = {"permissionDecision": "allow", "updatedInput": given}

    assert answer("PreToolUse-patch_update", Allow()) == fields
    assert answer("PreToolUse-patch_update", Allow(note="hm")) == fields | {
        "additionalContext": "hm"
    }


@pytest.mark.parametrize(
    ("originator", "skips_prompt", "is_allowed"),
    [
        ("codex-tui", True, True),
        ("codex-tui", False, False),
        ("codex_exec", True, False),
        (None, True, False),
    ],
)
def test_a_prompt_is_answered_only_where_a_person_could_be_asked(
    tmp_path, originator, skips_prompt, is_allowed
):
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(json.dumps({"payload": {"originator": originator}}) + "\n{}\n")
    verdict = Allow(skips_prompt=skips_prompt)

    fields = answer(
        "PermissionRequest-patch", verdict, transcript_path=originator and str(transcript)
    )

    assert fields == ({"decision": {"behavior": "allow"}} if is_allowed else {})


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


def test_a_launch_gets_the_same_hooks_as_an_install(home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / 'a "b" \\ 😀'))

    *flags, last = launch("a prompt").arguments

    assert (set(flags[::2]), last) == ({"-c"}, "a prompt")
    wanted = {part.keys[-1]: [part.value] for part in codex.wiring(None).parts}
    assert tomllib.loads("\n".join(flags[1::2])) == {"hooks": wanted}


def test_hooks_that_are_installed_for_the_user_are_not_added_again(home):
    installing.install(codex.wiring(None))
    assert launch("go").arguments == ["go"]

    file = home / "hooks.json"
    file.write_text("// mine\n" + file.read_text())
    assert "-c" in launch("go").arguments


@pytest.mark.parametrize("flags", [["-C", "sub"], ["-Csub"], ["exec", "--cd=sub"]])
def test_a_launch_knows_the_folder_that_codex_works_in(home, scratch, flags):
    assert launch(*flags, "--", "-C", "no").folder == scratch.workspace / "sub"


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [(["agents"], "install codex --user"), (["--cloud"], "runs elsewhere")],
)
def test_a_launch_that_cannot_be_wired_says_so(home, arguments, warning):
    assert warning in launch(*arguments).warnings[0]


def test_a_command_that_edits_nothing_is_left_alone(home):
    login = launch("login")

    assert (login.arguments, login.warnings, login.edits) == (["login"], [], False)
