"""Finds the flags, variables and settings under which Gemini CLI runs none of our hooks."""

import os
from collections.abc import Iterator
from pathlib import Path

from server.agents.command import Command, Launch
from server.agents.gemini import launching, settings
from server.agents.settings import Settings
from server.system import paths
from server.system.finding import Finding


def obstacles(command: Command, launch: Launch) -> Iterator[Finding]:
    if not (launching.is_wired(launch.folder) or launching.is_wired(None)):
        text = "Gemini CLI cannot be wired up for one launch, so edits may go unreviewed"
        yield Finding("broken", "gemini", text, launching.INSTALL)
    own = settings.read(launch.folder)
    for switch, remedy in _switches(command, launch.folder, own):
        text = f"With {switch}, Gemini CLI does not run our hooks, so edits may go unreviewed"
        yield Finding("broken", "gemini", text, remedy)
    in_variable = os.environ.get("GEMINI_SANDBOX", "").lower() not in ("", "0", "false")
    _, in_settings = next(own.each("tools", "sandbox"), ("", False))
    if command.given("-s", "--sandbox") or in_variable or in_settings:
        text = "A sandbox can hide the daemon from Gemini CLI, so edits may go unreviewed"
        yield Finding("note", "gemini", text)


def _switches(command: Command, folder: Path, own: Settings) -> Iterator[tuple[str, str]]:
    """Yield each switch that is set, with its remedy."""
    if source := own.source_of(False, "hooksConfig", "enabled"):
        yield f'"hooksConfig.enabled" false in {source}', "Remove it."
    for source, names in own.each("hooksConfig", "disabled"):
        if isinstance(names, list) and paths.NAME in names:
            yield f'{paths.NAME} in "hooksConfig.disabled" in {source}', "Remove it."
    is_trusted = _is_trusted(folder, own)
    if command.given("--skip-trust"):
        if not is_trusted and launching.is_wired(folder) and not launching.is_wired(None):
            yield "--skip-trust", "Trust the folder, or run `code-preview install gemini --user`."
    elif is_trusted is False:
        yield f"{folder} untrusted", "Trust it with /permissions in Gemini CLI."


def _is_trusted(folder: Path, own: Settings) -> bool | None:
    """Return None for a folder that the person has not been asked about."""
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    if own.source_of(False, "security", "folderTrust", "enabled"):
        return True
    _, rules = next(
        Settings(settings.GRAMMAR, [settings.home() / "trustedFolders.json"]).each(), ("", {})
    )
    # The longest rule that covers the folder counts.
    for name in sorted(rules if isinstance(rules, dict) else (), key=len, reverse=True):
        covered = Path(name).parent if rules[name] == "TRUST_PARENT" else Path(name)
        if folder.is_relative_to(os.path.realpath(covered)):
            return bool(rules[name] != "DO_NOT_TRUST")
    return None
