"""Wires Gemini CLI up for good, and points one launch of it at our IDE endpoint."""

import glob
import os
import sys
from pathlib import Path
from typing import Any

from server.agents.command import Command, Launch
from server.agents.gemini import hooks, settings
from server.agents.gemini.ide import discovery_files
from server.config import ConfigError
from server.install import installing
from server.install.wiring import WAIT_SECONDS, Entry, HookCommands, Setting, Wiring
from server.system import paths

PLAIN_COMMANDS = frozenset(
    {
        *("mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma", "models"),
        *("-h", "--help", "-v", "--version", "-l", "--list-extensions", "--list-sessions"),
    }
)
_CONTAINER_FILES = (Path("/.dockerenv"), Path("/run/.containerenv"))
INSTALL = "Run `code-preview install gemini` here, or add --user for every project."


def wiring(project: Path | None) -> Wiring:
    file = settings.file(project)
    commands = HookCommands("gemini", portable=bool(project))
    entries = [Entry(file, ("hooks", event), _entry(commands, event)) for event in hooks.EVENTS]
    steps = ["Trust this folder in Gemini CLI, or it ignores these settings."] if project else []
    if _looks_on_the_host():
        steps.append(
            "In this container, start it with `code-preview run gemini` or set REMOTE_CONTAINERS=1."
        )
    parts: list[Entry | Setting] = [Setting(file, ("ide", "enabled"), True), *entries]
    return Wiring(parts, steps, settings.GRAMMAR, commands.links())


def _entry(commands: HookCommands, event: str) -> dict[str, Any]:
    timeout = {"timeout": WAIT_SECONDS * 1000} if event in hooks.WAITING_EVENTS else {}
    hook = {"type": "command", "name": paths.NAME, "command": commands.native(event), **timeout}
    return {"hooks": [hook]}


def _looks_on_the_host() -> bool:
    """In a container Gemini CLI seeks its IDE on the host, unless a variable says otherwise."""
    says_otherwise = os.environ.get("REMOTE_CONTAINERS") or os.environ.get("SSH_CONNECTION")
    return not says_otherwise and any(file.exists() for file in _CONTAINER_FILES)


def is_wired(project: Path | None) -> bool:
    """Return whether our hooks are in this project's settings, or the user's, in any form."""
    try:
        return bool(installing.files_with_ours(wiring(project)))
    except ConfigError:
        # Gemini CLI does not start with such a file, and names the fault.
        return False


def wire(command: Command) -> Launch:
    prints = command.given("-p", "--prompt")
    interactive = sys.stdin.isatty() and sys.stdout.isatty() and not prints
    environment = {"REMOTE_CONTAINERS": "1"} if _looks_on_the_host() else {}
    daemons = list(discovery_files.written_by("*").values())
    if len(daemons) == 1:
        # This settles the choice when another IDE has the workspace open too.
        environment["GEMINI_CLI_IDE_SERVER_PORT"] = str(daemons[0].port)
    places = [place for place in (Path.cwd(), None) if is_wired(place)]
    allowing = _allowing_modes(command)
    warnings = []
    if allowing and command.gate == "agent":
        warnings.append(f'With gate = "agent", edits that {allowing[0]} allows go unreviewed.')
    if places and not any(installing.is_installed(wiring(place)) for place in places):
        warnings.append(f"Gemini CLI's wiring is outdated or from another machine. {INSTALL}")
    if places and interactive and not daemons:
        warnings.append(
            f"Gemini CLI will not find the daemon in {discovery_files.folder()}, so it may "
            "ask again after an accept. The daemon needs the same TMPDIR; see also its log."
        )
    return Launch(
        command.arguments,
        warnings,
        interactive,
        environment=environment,
        # Only an edit that Gemini CLI asks about comes over the connection.
        connects=bool(places and interactive and daemons and not allowing),
        transcripts=f"{glob.escape(str(settings.home().absolute()))}/tmp/*/chats/*",
    )


def _allowing_modes(command: Command) -> list[str]:
    modes = [mode for mode in command.values("--approval-mode") if mode in ("yolo", "auto_edit")]
    return [*command.given("-y", "--yolo"), *modes]
