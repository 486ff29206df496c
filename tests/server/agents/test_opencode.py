"""OpenCode's translation and launch. The plugin runs in the real CLI, in tests/agents."""

import json
import os
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from server.agents import opencode
from server.agents.command import Command
from server.config import ConfigError
from tests.released import unpack_wiring
from tests.support.hooks import Hook
from tests.support.waiting import until

BEFORE, AFTER, ASKED = "tool.execute.before", "tool.execute.after", "permission.asked"
EDIT = {"filePath": "a.txt", "oldString": "two", "newString": "2"}
LOOSE = {"filePath": "a.txt", "oldString": "one  \ntwo", "newString": "one\n2"}


@pytest.fixture
def send(world, scratch, nvim):
    scratch.file("a.txt", "one\ntwo\n")

    def send(event, tool, args=None):
        ids = {"directory": str(scratch.workspace), "sessionID": "s", "callID": "c", "later": 1}
        hook = Hook(scratch, "opencode", event, {**ids, "tool": tool, "args": args})
        return world.enter_context(closing(hook))

    return send


def accept(nvim, shown):
    nvim.wait_for_preview(shown)
    nvim.type(":w\r")


def test_an_exact_edit_keeps_its_arguments(send, nvim):
    hook = send(BEFORE, "edit", EDIT)
    accept(nvim, "one\n2")

    assert (hook.answer(), send(AFTER, "edit").answer()) == ({"reviewed": "accepted"}, {})


def test_a_loose_match_is_handed_the_reviewed_text(send, nvim):
    hook = send(BEFORE, "edit", LOOSE)
    accept(nvim, "one\n2")

    whole = {"oldString": "one\ntwo\n", "newString": "one\n2\n", "replaceAll": False}
    assert hook.answer()["args"] == whole


def test_at_its_prompt_a_loose_match_is_refused(send):
    assert "quote it exactly" in send(ASKED, "edit", LOOSE).answer()["deny"]


def test_a_path_that_leaves_a_symlink_by_its_parent_is_refused(scratch, send):
    # OpenCode would replace a.txt, while the disk takes this for a new file in another folder.
    (scratch.workspace / "link").symlink_to(scratch.folder("other"))
    patch = "*** Begin Patch\n*** Add File: link/../a.txt\n+new\n*** End Patch"

    assert "two places" in send(BEFORE, "apply_patch", {"patchText": patch}).answer()["deny"]


def test_a_loose_edit_that_changes_nothing_is_not_left_to_opencode(send, nvim):
    hook = send(BEFORE, "edit", {**LOOSE, "newString": "one\ntwo"})
    accept(nvim, "one\ntwo")

    until(lambda: "leaves a.txt as it is" in nvim.messages(), nvim.screen)
    nvim.keys(":CodePreview reject<CR>")
    assert "rejected" in hook.answer()["deny"]


def test_a_file_that_is_never_previewed_leaves_the_prompt_up(scratch, send, nvim):
    scratch.file(scratch.config, 'skip = ["*.lock"]')
    text = "*** Begin Patch\n*** Add File: b\n+shown\n*** Add File: c.lock\n+x\n*** End Patch"
    hook = send(BEFORE, "apply_patch", {"patchText": text})
    accept(nvim, "shown")

    assert hook.answer() == {"reviewed": "partly"}


def test_an_edit_that_cannot_be_read_is_denied_with_the_cause(send):
    assert "content: Field required" in send(BEFORE, "write", {"filePath": "b"}).answer()["deny"]


def test_unknown_tools_and_events_pass(send):
    assert send(BEFORE, "read", "any").answer() == send("new.event", "edit", EDIT).answer() == {}


def test_a_command_marks_files_in_its_own_folder_until_it_fails(scratch, daemon, send):
    assert send(BEFORE, "bash", {"command": "echo > b", "workdir": "sub"}).answer() == {}
    assert str(scratch.workspace / "sub/b") in str(daemon.status()["changes"])

    send("tool.failed", "bash").answer()

    assert not daemon.status()["changes"]


def test_with_gate_agent_an_edit_that_it_does_not_ask_about_passes(scratch, send):
    scratch.file(scratch.config, 'gate = "agent"')

    assert send(BEFORE, "edit", EDIT).answer() == {}


@pytest.fixture
def launch(scratch, monkeypatch):
    def launch(*arguments, gate="always", settings="", program="/no/opencode"):
        for name, value in scratch.environ({"OPENCODE_CONFIG_CONTENT": settings}).items():
            monkeypatch.setenv(name, value)
        return opencode.INTEGRATION.launch(Command(str(program), list(arguments), gate))

    return launch


def test_a_launch_adds_the_plugin_to_the_users_settings_once(launch):
    (text,) = launch(settings='{"plugin": ["theirs"], "model": "m"}').environment.values()

    theirs, ours = json.loads(text)["plugin"]
    assert (theirs, json.loads(text)["model"]) == ("theirs", "m")
    assert "CodePreview" in Path(unquote(urlsplit(ours).path), "index.js").read_text()
    assert list(launch(settings=text).environment.values()) == [text]


def test_settings_that_cannot_be_read_start_nothing(launch):
    with pytest.raises(ConfigError, match="CONTENT, line 1, column 12: plugin must be a list"):
        launch(settings='{"plugin": 1}')


@pytest.mark.parametrize(
    ("arguments", "gate", "warning"),
    [
        (["--pure"], "always", "loads no plugin"),
        (["run", "--attach=address"], "always", "server that this attaches to"),
        ([], "agent", '"edit": "ask"'),
    ],
)
def test_a_launch_says_when_edits_go_unreviewed(launch, arguments, gate, warning):
    (said,) = launch(*arguments, gate=gate).warnings

    assert warning in said


def test_a_command_that_starts_no_conversation_is_left_alone(launch):
    assert (launch("models").environment, launch("models").edits) == ({}, False)


@pytest.fixture
def version_2(scratch):
    program = scratch.file(scratch.folder("bin") / "opencode", "#!/bin/sh\necho opencode v2.2.5\n")
    program.chmod(0o755)
    return program


def test_version_2_gets_a_server_of_its_own_unless_it_has_one(launch, version_2):
    assert launch("run", "go").arguments == ["run", "go"]
    assert launch("run", "go", program=version_2).arguments == ["--standalone", "run", "go"]
    for words in (["--standalone"], ["--server=address"], ["acp"], ["service", "stop"]):
        assert launch(*words, program=version_2).arguments == words


def test_a_folder_that_is_named_like_the_other_versions_command_is_wired(launch, version_2):
    assert [launch(word).edits for word in ("api", "db")] == [True, False]
    assert [launch(word, program=version_2).edits for word in ("api", "db")] == [False, True]


def test_doctor_says_that_version_2_does_not_load_the_first_releases_plugin(scratch, version_2):
    def doctor():
        return scratch.cli("doctor", env={"PATH": f"{version_2.parent}:{os.defpath}"}).stdout

    unpack_wiring(scratch)
    assert "OpenCode 2 does not load" in doctor()
    assert scratch.cli("install", "opencode", "--user").returncode == 0
    assert "OpenCode 2 does not load" not in doctor()
