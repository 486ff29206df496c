"""Where Claude Code keeps its settings, and which of them count for one launch."""

import glob
import os
import re
import sys
from collections.abc import Iterator
from itertools import chain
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
    drop_ins = sorted(folder.glob("managed-settings.d/*.json"), reverse=True)
    return [*drop_ins, folder / "managed-settings.json", *given]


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


def has_other_hook(
    command: Command, folder: Path, variables: Variables, event: str, tool: str
) -> bool:
    """Return whether a hook of the user's may run for this event and tool.

    No payload says which plugins, skills and subagents are active, so those of them all count.
    """
    plugins = [folder / name for name in command.values("--plugin-dir")]
    plugins += home(variables).glob("plugins/cache/*/*/*")
    files = [file for plugin in plugins for file in _hook_files(plugin)]
    if Settings(GRAMMAR, [*sources(command, folder, variables), *files]).has_other_hook(
        event, tool
    ):
        return True
    places = [home(variables), *(each / ".claude" for each in project_folders(folder)), *plugins]
    definitions = chain(command.values("--agents"), *map(_front_matters, places))
    return any(re.search(rf"""\b{event}["']?\s*:""", text) for text in definitions)


def _hook_files(plugin: Path) -> Iterator[Path]:
    """A plugin's manifest may have hooks itself, or name the files that have them."""
    manifest = plugin / ".claude-plugin/plugin.json"
    yield from (plugin / "hooks/hooks.json", manifest)
    for _, named in Settings(GRAMMAR, [manifest]).each("hooks"):
        names = named if isinstance(named, list) else [named]
        yield from (plugin / name for name in names if isinstance(name, str))


def _front_matters(place: Path) -> Iterator[str]:
    """Yield the front matter of each skill, subagent and command that a folder defines."""
    for pattern in ("skills/*/SKILL.md", "agents/**/*.md", "commands/**/*.md"):
        # Unlike Path.glob, this follows links into a dotfiles folder.
        for name in glob.iglob(pattern, root_dir=place, recursive=True):  # noqa: PTH207
            try:
                text = (place / name).read_text(encoding="utf-8-sig", errors="replace")
            except OSError:
                # Claude Code cannot load it either.
                continue
            if text.startswith("---"):
                yield text.partition("\n---")[0]
