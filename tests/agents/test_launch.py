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
    [["--permission-mode", "acceptEdits"], ["--allowedTools", "Edit"]],
    ids=lambda arguments: arguments[0],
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


@pytest.mark.parametrize(
    ("arguments", "preferences", "warning"),
    [([], {"diffTool": "terminal"}, "diffTool"), (["--bare"], {}, "--bare")],
    ids=["diffTool", "bare"],
)
def test_where_run_warns_claude_does_ask_in_its_terminal_alone(
    world, nvim, poem, arguments, preferences, warning
):
    claude = Claude(world, *arguments, preferences=preferences, connects=not arguments)
    assert warning in claude.warnings()

    ask_for_green(claude, poem)
    claude.answer("Yes")
    claude.finish()

    assert poem.read_text() == GREEN
    assert nvim.events("Opened") == []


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


def test_in_dont_ask_mode_edits_are_refused_as_run_warns(world, nvim, poem):
    claude = Claude(world, "--permission-mode", "dontAsk")

    ask_for_green(claude, poem)
    claude.finish()

    assert "refuses every edit" in claude.warnings()
    assert poem.read_text() == POEM


@pytest.mark.parametrize(
    ("gate", "warning", "on_disk"),
    [("always", "edits will be refused", POEM), ("agent", "edits go unreviewed", GREEN)],
    ids=["always", "agent"],
)
def test_print_mode_does_what_run_warns_of(world, scratch, poem, gate, warning, on_disk):
    scratch.file(scratch.config, f'gate = "{gate}"\n')
    model = world.enter_context(closing(Model()))
    model.play(read(poem), edit(poem, "blue", "green"))
    flags = ["--permission-mode", "acceptEdits", "-p", "go on"]

    done = scratch.cli("run", "claude", *flags, env=prepare(world, model))

    assert warning in done.stderr
    assert model.turn_is_over
    assert poem.read_text() == on_disk
