"""Where Claude Code keeps its settings, and which of them count for one launch."""

import os
import sys
from pathlib import Path

from server.agents.command import Command
from server.agents.integration import Variables, agent_home
from server.agents.settings import Settings, project_folders
from server.install.jsonc import Grammar

GRAMMAR = Grammar(bom=True)
_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}


def home(variables: Variables = os.environ) -> Path:
    return agent_home(variables, "CLAUDE_CONFIG_DIR", ".claude")


def managed(command: Command) -> list[Path | tuple[str, str]]:
    """Return the sources of the settings that an organisation lays down."""
    folder = Path(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"))
    given = [("--managed-settings", text) for text in command.values("--managed-settings")]
    return [folder / "managed-settings.json", *given]


def sources(
    command: Command, folder: Path, variables: Variables = os.environ
) -> list[Path | tuple[str, str]]:
    """Return the sources of settings for a launch in `folder`, the strongest first."""
    found = managed(command)
    # Only the last of these flags counts.
    for value in command.values("--settings")[-1:]:
        found.append(("--settings", value) if value.lstrip().startswith("{") else folder / value)
    for name in ("settings.local.json", "settings.json"):
        found += [each / ".claude" / name for each in project_folders(folder)]
    return [*found, home(variables) / "settings.json"]


def with_plugins(command: Command, folder: Path, variables: Variables) -> Settings:
    """Read the settings and the hooks of plugins too, whether or not those are enabled."""
    plugins = [folder / name for name in command.values("--plugin-dir")]
    plugins += home(variables).glob("plugins/cache/*/*/*")
    names = ("hooks/hooks.json", ".claude-plugin/plugin.json")
    files = [plugin / name for plugin in plugins for name in names]
    return Settings(GRAMMAR, [*sources(command, folder, variables), *files])
