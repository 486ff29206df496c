"""What `run` brings about in the real Claude Code, and whether its warnings are true."""

import json
import socket
from contextlib import closing

import pytest

from tests.agents.claude import Claude, prepare
from tests.agents.model import Model, edit, read
from tests.agents.poem import GREEN, POEM, ask_for_green, review_green
from tests.support.waiting import until


@pytest.mark.parametrize(
    "arguments",
    [
        ["--permission-mode", "acceptEdits"],
        ["--permission-mode", "dontAsk", "--allowedTools", "Edit"],
        ["--allowedTools", "Edit"],
    ],
    ids=lambda arguments: arguments[1],
)
def test_edits_that_claude_would_allow_are_reviewed_all_the_same(world, nvim, poem, arguments):
    claude = Claude(world, *arguments)

    assert review_green(claude, nvim, poem) == GREEN
    assert claude.warnings() == ""


def test_the_users_own_settings_apply_and_are_not_edited(world, scratch, nvim, poem):
    secret = scratch.file("conf (old)/secret.txt", "the combination is 1234\n")
    rules = json.dumps({"permissions": {"allow": ["Edit"], "deny": ["Read(/secret.txt)"]}})
    settings = scratch.file("conf (old)/settings.json", rules)
    claude = Claude(world, "--settings", settings)

    claude.ask(read(secret))
    claude.finish()

    assert "denied by your permission settings" in claude.model.heard()
    assert "1234" not in claude.model.heard()
    assert review_green(claude, nvim, poem) == GREEN
    assert settings.read_text() == rules
    assert not list(scratch.home.glob(".claude/settings*"))
    assert not (scratch.workspace / ".claude").exists()


def test_with_gate_agent_an_edit_that_claude_allows_is_not_held(world, scratch, nvim, poem):
    scratch.file(scratch.config, 'gate = "agent"\n')
    claude = Claude(world)

    ask_for_green(claude, poem)
    claude.finish()

    assert poem.read_text() == GREEN
    assert nvim.events("Opened") == []


def test_with_gate_agent_an_edit_that_claude_asks_about_is_reviewed(world, scratch, nvim, poem):
    scratch.file(scratch.config, 'gate = "agent"\n')

    assert review_green(Claude(world, "--permission-mode", "manual"), nvim, poem) == GREEN


def test_a_proxy_in_the_environment_is_passed_by(world, nvim, poem):
    proxy = world.enter_context(socket.create_server(("127.0.0.1", 0)))
    url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
    names = ["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]

    claude = Claude(world, env={**dict.fromkeys(names, url), "NO_PROXY": "corp.example"})

    assert review_green(claude, nvim, poem) == GREEN


def test_a_configuration_folder_of_its_own_and_no_auto_connect_do_not_hinder(world, nvim, poem):
    world.daemon()
    folder = world.scratch.folder("claude")
    (folder / ".claude.json").symlink_to(world.scratch.home / ".claude.json")

    claude = Claude(
        world, env={"CLAUDE_CONFIG_DIR": folder, "CLAUDE_CODE_AUTO_CONNECT_IDE": "false"}
    )

    assert review_green(claude, nvim, poem) == GREEN


def test_with_no_neovim_the_command_line_reviews(world, scratch, poem):
    claude = Claude(world)
    assert "the command line is the reviewer" in claude.warnings()
    ask_for_green(claude, poem)
    (preview,) = until(lambda: claude.status()["previews"], claude.terminal.screen)

    assert "+violets are green" in scratch.cli("show", preview["id"]).stdout
    assert scratch.cli("accept", preview["id"]).returncode == 0
    claude.finish()

    assert poem.read_text() == GREEN


def test_claude_reconnects_to_a_restarted_daemon(world, scratch, claude, nvim, poem):
    before = nvim.snapshot()
    ask_for_green(claude, poem)
    nvim.wait_for_preview("green")

    assert scratch.cli("stop").returncode == 0
    nvim.wait_until_as(before)
    world.daemon().wait_for_editor(nvim)

    # The stop decided nothing, so Claude's own prompt is still up.
    claude.answer("No")
    claude.terminal.see("Rejected update")
    claude.wait_until_connected()
    assert review_green(claude, nvim, poem) == GREEN


def test_with_bare_an_edit_goes_unreviewed_as_run_warns(world, nvim, poem):
    claude = Claude(world, "--bare", connects=False)
    assert "--bare" in claude.warnings()

    ask_for_green(claude, poem)
    claude.finish()

    assert poem.read_text() == GREEN
    assert nvim.events("Opened") == []


def test_a_claude_that_shows_diffs_in_its_terminal_is_reviewed_by_its_hook(world, nvim, poem):
    claude = Claude(world, preferences={"diffTool": "terminal"})

    assert review_green(claude, nvim, poem) == GREEN


def test_the_gate_switches_under_a_running_claude(claude, nvim, poem):
    nvim.type(":CodePreview gate agent\r")
    nvim.see('gate = "agent"')

    ask_for_green(claude, poem)
    claude.finish()

    assert (poem.read_text(), nvim.events("Opened")) == (GREEN, [])


@pytest.mark.parametrize(
    ("mode", "on_disk"), [("auto", GREEN), ("manual", POEM)], ids=["auto", "manual"]
)
def test_a_shell_edit_is_never_previewed_and_only_manual_mode_asks(
    world, nvim, poem, mode, on_disk
):
    claude = Claude(world, "--permission-mode", mode)

    claude.ask(("Bash", {"command": "sed -i s/blue/green/ poem.txt"}))
    claude.terminal.see("Ran 1 shell command" if mode == "auto" else "Do you want to")

    assert poem.read_text() == on_disk
    assert nvim.events("Opened") == []


def test_with_no_neovim_print_mode_goes_unreviewed_as_run_warns(world, scratch, poem):
    model = world.enter_context(closing(Model()))
    model.play(read(poem), edit(poem, "blue", "green"))
    flags = ["--permission-mode", "acceptEdits", "-p", "go on"]

    done = scratch.cli("run", "claude", *flags, env=prepare(world, model))

    assert "edits go unreviewed" in done.stderr
    assert poem.read_text() == GREEN
