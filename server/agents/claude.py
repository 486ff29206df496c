"""Claude Code. It asks for a review only where it would show its own permission prompt."""

import json
import os
import sys
from pathlib import Path

from protocol.policy import Gate
from server.agents import claude_settings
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


def launch(arguments: list[str], gate: Gate) -> Launch:
    first = arguments[0] if arguments else None
    if first in _COMMANDS:
        return Launch(arguments, interactive=False)
    if first in _BACKGROUND_COMMANDS:
        return Launch(arguments, [_ELSEWHERE.format(f"`{first}`")])
    flags = _flags(arguments)
    wired = claude_settings.with_ask_rules(arguments) if gate == "always" else arguments
    if flags.keys() & {"-p", "--print"} or not sys.stdout.isatty():
        return Launch(wired, [_printing(gate)], interactive=False)
    warnings = [_ELSEWHERE.format(flag) for flag in sorted(flags.keys() & _ELSEWHERE_FLAGS)]
    warnings += _about_modes(flags, gate)
    if "--bare" in flags or os.environ.get("CLAUDE_CODE_SIMPLE") in ("1", "true"):
        warnings.append(
            "With --bare or CLAUDE_CODE_SIMPLE, Claude Code connects to no editor, "
            "so edits go unreviewed in Neovim."
        )
    if problem := diff_tool_problem():
        warnings.append(problem)
    # Set to false, it outranks the port variable.
    return Launch(wired, warnings, unset=("CLAUDE_CODE_AUTO_CONNECT_IDE",))


def _flags(arguments: list[str]) -> dict[str, str]:
    """Each flag, and what would be its value if it takes one."""
    options = claude_settings.options(arguments)
    found = {}
    for word, following in zip(options, [*options[1:], ""], strict=False):
        if word.startswith("-"):
            flag, joined, value = word.partition("=")
            found[flag] = value if joined else following
    return found


def _printing(gate: Gate) -> str:
    cause = "With -p, or with its output redirected, Claude Code connects to no editor"
    if gate == "agent":
        return f"{cause}, so edits go unreviewed."
    return f'{cause}. Since gate = "always" lets no edit go unreviewed, edits will be refused.'


def _about_modes(flags: dict[str, str], gate: Gate) -> list[str]:
    mode = flags.get("--permission-mode")
    if gate == "always":
        # Ask rules outrank the modes and flags that allow edits.
        refused = "In dontAsk mode Claude Code refuses every edit that would need a review."
        return [refused] if mode == "dontAsk" else []
    allowing = sorted(flags.keys() & _ALLOWING_FLAGS)
    if mode in _ALLOWING_MODES:
        allowing.append(f"--permission-mode {mode}")
    return [f'With gate = "agent", edits that {flag} allows go unreviewed.' for flag in allowing]


def diff_tool_problem() -> str | None:
    """No flag or setting overrides this preference for one launch."""
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    try:
        preferences = json.loads(path.read_bytes())
    except (OSError, ValueError):
        # It is missing before the first launch, and Claude Code reports a damaged one itself.
        return None
    if isinstance(preferences, dict) and preferences.get("diffTool") == "terminal":
        return (
            f'{path} has "diffTool": "terminal", so edits go unreviewed in Neovim. '
            'Change it to "auto".'
        )
    return None
