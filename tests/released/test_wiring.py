"""The released plugin runs in the real OpenCode, in tests/agents."""

import json
import os
import re

import pytest

from tests.released import unpack_wiring
from tests.support.detached import stop_daemon
from tests.support.turns import tree

# For each agent: its file in the project, the event before an edit, and a creating call.
CREATIONS = {
    "claude": (
        ".claude/settings.local.json",
        "PreToolUse",
        {"tool_name": "Write", "tool_input": {"file_path": "new.txt", "content": "fresh\n"}},
    ),
    "codex": (
        ".codex/hooks.json",
        "PreToolUse",
        {
            "tool_name": "apply_patch",
            "tool_input": {"command": "*** Begin Patch\n*** Add File: new.txt\n+x\n*** End Patch"},
        },
    ),
    "copilot": (
        ".github/hooks/code-preview.json",
        "preToolUse",
        {"toolName": "create", "toolArgs": {"path": "new.txt", "file_text": "fresh\n"}},
    ),
    "gemini": (
        ".gemini/settings.json",
        "BeforeTool",
        {"tool_name": "write_file", "tool_input": {"file_path": "new.txt", "content": "fresh\n"}},
    ),
}


@pytest.fixture(autouse=True)
def installed(world, scratch):
    unpack_wiring(scratch)
    world.callback(stop_daemon, scratch)


def test_each_agents_hook_still_waits_for_a_review(world, scratch, daemon, nvim):
    for agent, (file, event, call) in CREATIONS.items():
        entry = json.loads((scratch.workspace / file).read_text())["hooks"][event][0]
        command = entry["bash"] if agent == "copilot" else entry["hooks"][0]["command"]
        payload = {"session_id": agent, "sessionId": agent, "cwd": str(scratch.workspace), **call}
        hook = world.hook(agent, event, payload, command=["sh", "-c", command])

        [preview] = daemon.wait_for_previews(1)
        assert preview["path"] == str(scratch.workspace / "new.txt")
        daemon.call("reject", id=preview["id"], reason="not this one")
        assert re.search(r'"deny".*not this one|not this one.*"deny"', json.dumps(hook.answer()))


def test_doctor_names_the_events_that_it_lacks(scratch):
    for agent in (*CREATIONS, "opencode"):
        scratch.file(scratch.folder("bin") / agent, "#!/bin/sh\n").chmod(0o755)
    printed = scratch.cli("doctor", env={"PATH": f"{scratch.root / 'bin'}:{os.defpath}"}).stdout

    for event in (
        "PermissionRequest for every tool",
        "notification",
        "Notification",
        "request.asked",
    ):
        assert re.search(f"but it lacks .*{event}", printed), printed


@pytest.mark.parametrize("is_reinstalled", [False, True])
def test_uninstalling_gives_back_what_was_there(scratch, is_reinstalled):
    targets = [*([agent] for agent in CREATIONS), ["nvim"]]
    targets += [[agent, "--user"] for agent in (*CREATIONS, "opencode")]
    commands = [["install", "claude"], ["install", "opencode", "--user"]] * is_reinstalled
    for words in [*commands, *(["uninstall", *target] for target in targets)]:
        done = scratch.cli(*words)
        assert done.returncode == 0, done.stderr

    # Gemini CLI's IDE setting stays, since other tools may rely on it.
    project, home = tree(scratch.workspace), tree(scratch.home)
    assert json.loads(project.pop(".gemini/settings.json")[1]) == {"ide": {"enabled": True}}
    assert re.fullmatch(
        r'{//mine"theme":"dark","ide":{"enabled":true}}',
        "".join(home.pop(".gemini/settings.json")[1].decode().split()),
    )
    mine = b'{\n  "model": "mine",\n  "hooks": { }\n}\n'
    assert project == {".claude/settings.local.json": (0o644, mine)}
    assert sorted(path.name for path in scratch.workspace.iterdir()) == [".claude", ".gemini"]
    assert [name for name in home if not name.startswith(".local/state/")] == [
        ".claude/settings.json"
    ]
    assert home[".claude/settings.json"][1] == b"\n"
    assert not [name for name in home if "receipts" in name or "launchers" in name]


def test_the_loader_still_starts_the_daemon_and_launches_an_agent(world, scratch):
    program = scratch.file(
        scratch.folder("bin") / "claude", '#!/bin/sh\necho "port=$CLAUDE_CODE_SSE_PORT"\nexec cat\n'
    )
    program.chmod(0o755)
    nvim = world.neovim(env={"PATH": f"{program.parent}:{os.defpath}"})
    port = nvim.wait_for("vim.env.CLAUDE_CODE_SSE_PORT")
    assert (nvim.eval("exists(':CodePreview')"), nvim.messages()) == (2, "")
    assert nvim.eval("exepath('claude')") == str(scratch.state / "launchers/claude")
    nvim.command("terminal claude")
    nvim.see(f"port={port}")


def test_a_receipt_of_a_later_version_is_refused_and_nothing_is_changed(scratch):
    for receipt in scratch.state.glob("receipts/*"):
        receipt.write_text('{"version": 2, "new_folders": "another form"}')
    before = tree(scratch.workspace)
    done = scratch.cli("uninstall", "copilot")
    assert (done.returncode, "upgrade code-preview" in done.stderr) == (1, True)
    assert tree(scratch.workspace) == before
