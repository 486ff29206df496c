"""Wires Claude Code up, for good or for one launch."""

import glob
import json
import sys
from pathlib import Path

from server.agents import hook_format
from server.agents.claude import hooks, settings
from server.agents.command import Command, Launch
from server.agents.settings import Settings
from server.install.wiring import Entry, HookCommands, Wiring
from server.system import paths
from server.version import VERSION

PLAIN_COMMANDS = frozenset(
    {
        *("accept-program", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill"),
        *("logs", "mcp", "plugin", "plugins", "purge", "rm", "setup-token", "stop", "ultrareview"),
        *("update", "upgrade", "-h", "--help", "-v", "--version"),
    }
)
_BACKGROUND_COMMANDS = {"agents", "attach", "respawn"}
_ELSEWHERE_FLAGS = ("--background", "--bg", "--cloud", "--desktop")
_ALLOWING_FLAGS = ("--allowed-tools", "--allowedTools", "--dangerously-skip-permissions")
_ALLOWING_MODES = {"acceptEdits", "auto", "bypassPermissions"}
_ELSEWHERE = "With {} the conversation runs outside this terminal, so edits may go unreviewed."


def _entries(commands: HookCommands) -> dict[str, object]:
    shell = {"shell": "powershell"} if sys.platform == "win32" else {}
    return hook_format.entries(commands, hooks.EVENTS, **shell)


def wiring(project: Path | None) -> Wiring:
    file = project / ".claude/settings.local.json" if project else settings.home() / "settings.json"
    commands = HookCommands("claude", portable=bool(project))
    parts = [Entry(file, ("hooks", event), entry) for event, entry in _entries(commands).items()]
    steps = ["Restart Claude Code, and trust the folder if it asks."]
    return Wiring(parts, steps, settings.GRAMMAR, commands.links())


def wire(command: Command) -> Launch:
    if command.first in _BACKGROUND_COMMANDS:
        return Launch(command.arguments, [_ELSEWHERE.format(f"`{command.first}`")])
    warnings = [_ELSEWHERE.format(flag) for flag in command.given(*_ELSEWHERE_FLAGS)]
    warnings += _about_modes(command) if command.gate == "agent" else []
    interactive = sys.stdout.isatty() and not command.given("-p", "--print")
    return Launch(
        # Our flag goes in front, since subcommands do not take it.
        [*_hook_flag(command), *command.arguments],
        warnings,
        interactive,
        # Set to false, this variable outranks the one that names our port.
        unset=("CLAUDE_CODE_AUTO_CONNECT_IDE",),
        connects=interactive,
        transcripts=f"{glob.escape(str(settings.home().absolute()))}/projects/*/*.jsonl",
    )


def session_environment() -> dict[str, str]:
    """Choose the renderer that leaves a history, unless the person has chosen one with /tui."""
    own = Settings(settings.GRAMMAR, [settings.home() / "settings.json"])
    return {} if any(own.each("tui")) else {"CLAUDE_CODE_NO_FLICKER": "0"}


def _hook_flag(command: Command) -> list[str]:
    """Pass our hooks by --settings or, if the user has given that flag, as a plugin.

    Claude Code reads only one --settings, and ignores all of it if one value is wrong. So our hooks
    never share it with the user's settings.
    """
    entries = _entries(HookCommands("claude"))
    lists = {event: [entry] for event, entry in entries.items()}
    text = json.dumps({"hooks": lists}, separators=(",", ":"))
    if not command.given("--settings"):
        return ["--settings", text]
    plugin = paths.state_folder() / "claude-plugin"
    manifest = {"name": paths.NAME, "version": VERSION}
    paths.write_private(plugin / ".claude-plugin/plugin.json", json.dumps(manifest))
    paths.write_private(plugin / "hooks/hooks.json", text)
    return [f"--plugin-dir={plugin}"]


def _about_modes(command: Command) -> list[str]:
    modes = [mode for mode in command.values("--permission-mode")[-1:] if mode in _ALLOWING_MODES]
    allowing = command.given(*_ALLOWING_FLAGS) + [f"--permission-mode {mode}" for mode in modes]
    return [f'With gate = "agent", edits that {flag} allows go unreviewed.' for flag in allowing]
