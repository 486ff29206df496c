"""Reads a launch of Claude Code, for what would keep its edits from review."""

import json
import os
import sys
from pathlib import Path

from protocol.policy import Gate
from server.agents.claude import settings
from server.agents.integration import Launch

# First arguments that start no conversation, and so need no wiring.
_COMMANDS = {
    *("accept-program", "auth", "auto-mode", "doctor", "gateway", "import", "install", "kill"),
    *("logs", "mcp", "plugin", "plugins", "purge", "rm", "setup-token", "stop", "ultrareview"),
    *("update", "upgrade", "-h", "--help", "-v", "--version"),
}
_BACKGROUND_COMMANDS = {"agents", "attach", "respawn"}
_ELSEWHERE_FLAGS = {"--bg", "--background", "--cloud", "--desktop"}
_ALLOWING_FLAGS = {"--dangerously-skip-permissions", "--allowedTools", "--allowed-tools"}
_ALLOWING_MODES = {"acceptEdits", "auto", "bypassPermissions"}
_ELSEWHERE = "With {} the conversation runs outside this terminal, so edits may go unreviewed."


def with_hooks(arguments: list[str], gate: Gate, hooks: dict[str, object]) -> Launch:
    first = arguments[0] if arguments else None
    if first in _COMMANDS:
        return Launch(arguments, interactive=False, edits=False)
    if first in _BACKGROUND_COMMANDS:
        return Launch(arguments, [_ELSEWHERE.format(f"`{first}`")])
    flags = _flags(arguments)
    warnings = [_ELSEWHERE.format(flag) for flag in sorted(flags.keys() & _ELSEWHERE_FLAGS)]
    warnings += _about_modes(flags) if gate == "agent" else []
    if "--bare" in flags or os.environ.get("CLAUDE_CODE_SIMPLE") in ("1", "true"):
        warnings.append(
            "With --bare or CLAUDE_CODE_SIMPLE, Claude Code runs no hooks and connects to no "
            "editor, so edits go unreviewed in Neovim."
        )
    if problem := hooks_problem():
        warnings.append(problem)
    interactive = sys.stdout.isatty() and not flags.keys() & {"-p", "--print"}
    return Launch(
        settings.with_hooks(arguments, hooks),
        warnings,
        interactive,
        # Set to false, it outranks the port variable.
        unset=("CLAUDE_CODE_AUTO_CONNECT_IDE",),
        connects=interactive,
    )


def _flags(arguments: list[str]) -> dict[str, str]:
    """Each flag, and what would be its value if it takes one."""
    options = settings.options(arguments)
    found = {}
    for word, following in zip(options, [*options[1:], ""], strict=False):
        if word.startswith("-"):
            flag, joined, value = word.partition("=")
            found[flag] = value if joined else following
    return found


def _about_modes(flags: dict[str, str]) -> list[str]:
    allowing = sorted(flags.keys() & _ALLOWING_FLAGS)
    if (mode := flags.get("--permission-mode")) in _ALLOWING_MODES:
        allowing.append(f"--permission-mode {mode}")
    return [f'With gate = "agent", edits that {flag} allows go unreviewed.' for flag in allowing]


def settings_file(project: Path | None) -> Path:
    """A project's is the local one, since a hook's command holds paths of this machine."""
    if project:
        return project / ".claude/settings.local.json"
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")


def hooks_problem() -> str | None:
    here = Path.cwd()
    for path in (settings_file(here), here / ".claude/settings.json", settings_file(None)):
        try:
            disabled = json.loads(path.read_bytes())["disableAllHooks"]
        except (OSError, ValueError, KeyError, TypeError):
            # It says nothing of hooks, or Claude Code reports the damage itself.
            continue
        unless = "so only the edits that Claude Code asks about are reviewed"
        return f'{path} has "disableAllHooks", {unless}. Remove it.' if disabled else None
    return None
