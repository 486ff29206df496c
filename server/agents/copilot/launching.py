"""Wires Copilot CLI up, for good or for one launch, and finds what switches its hooks off."""

import glob
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from server.agents.command import Command, Launch
from server.agents.copilot import hooks
from server.agents.settings import Settings, project_folders
from server.install import installing
from server.install.jsonc import Grammar
from server.install.wiring import WAIT_SECONDS, HookCommands, OwnFile, Wiring
from server.system import paths
from server.system.finding import Finding
from server.version import VERSION

PLAIN_COMMANDS = frozenset(
    {
        *("app", "completion", "config", "help", "instruction", "login", "lsp", "mcp", "memories"),
        *("plugin", "sandbox", "sessions", "skill", "update", "version"),
        *("-h", "--help", "-v", "--version"),
    }
)
# It reads a project's Claude Code settings too. In the user's own, "disableAllHooks" stops none.
_PROJECT_SETTINGS = [
    Path(folder, name)
    for folder in (".github/copilot", ".claude")
    for name in ("settings.local.json", "settings.json")
]


def _hooks_file(commands: HookCommands) -> str:
    def hook(event: str) -> object:
        return {
            "type": "command",
            "bash": commands.posix(event),
            "powershell": commands.powershell(event),
            **({"timeoutSec": WAIT_SECONDS} if event in hooks.WAITING_EVENTS else {}),
        }

    lists = {event: [hook(event)] for event in hooks.EVENTS}
    return json.dumps({"version": 1, "hooks": lists}, indent=2) + "\n"


def wiring(project: Path | None) -> Wiring:
    file = (project / ".github" if project else hooks.home(os.environ)) / "hooks/code-preview.json"
    commands = HookCommands("copilot", portable=bool(project))
    steps = ["Restart Copilot CLI."]
    if project:
        steps.append("It skips a project's hooks until you trust the folder (-p: --trust-folder).")
    own = OwnFile(file, _hooks_file(commands), hooks.EVENTS)
    return Wiring([own], steps, shared=commands.links())


def wire(command: Command) -> Launch:
    flags = []
    # A project's hooks do not count here, as they are skipped in a folder that is not trusted.
    if not installing.is_installed(wiring(None)):
        plugin = paths.state_folder() / "copilot-plugin"
        manifest = {"name": paths.NAME, "version": VERSION}
        paths.write_private(plugin / "plugin.json", json.dumps(manifest))
        paths.write_private(plugin / "hooks.json", _hooks_file(HookCommands("copilot")))
        flags = ["--plugin-dir", str(plugin)]
    prints = command.given("-p", "--prompt", "--acp")
    home = glob.escape(str(hooks.home(os.environ).absolute()))
    return Launch(
        [*flags, *command.arguments],
        interactive=sys.stdin.isatty() and sys.stdout.isatty() and not prints,
        folder=command.folder("-C"),
        transcripts=f"{home}/session-state/*/events.jsonl",
        silent_until_prompted=True,
    )


def obstacles(_: Command, launch: Launch) -> Iterator[Finding]:
    files = [each / name for name in _PROJECT_SETTINGS for each in project_folders(launch.folder)]
    settings = Settings(Grammar(comments=True, trailing_commas=True, bom=True), files)
    if source := settings.source_of(True, "disableAllHooks"):
        text = f'With "disableAllHooks" in {source}, Copilot CLI\'s edits go unreviewed'
        yield Finding("broken", "copilot", text, "Remove it.")
