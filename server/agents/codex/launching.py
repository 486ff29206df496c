"""Wires Codex up, for good or for one launch."""

import glob
import os
import sys
from dataclasses import replace
from pathlib import Path

import tomlkit

from server.agents import hook_format
from server.agents.codex import checks, hooks
from server.agents.command import Command, Launch
from server.install import installing
from server.install.wiring import Entry, HookCommands, Wiring

PLAIN_COMMANDS = frozenset(
    {
        *("archive", "completion", "debug", "delete", "doctor", "features", "help", "login"),
        *("logout", "mcp", "migrate-nfs-db", "migrate-rollouts", "plugin", "sandbox", "unarchive"),
        *("update", "-h", "--help", "-V", "--version"),
    }
)
# These talk to the shared server, which takes no settings from one launch.
_SHARED_COMMANDS = {"agents", "queue", "remote-control"}
_PRINTING_COMMANDS = ("exec", "e", "review")
_WAITING = "Waiting for your decision in code-preview"
_ELSEWHERE_FLAGS = ("--cloud", "--remote")


def _entries(commands: HookCommands) -> dict[str, object]:
    """Build our hooks. Codex asks for trust again whenever one of them changes."""
    entries = hook_format.entries(commands, hooks.EVENTS)
    # Codex shows this in place of its prompt, for as long as the hook waits.
    waiting = hook_format.entries(commands, ["PermissionRequest"], statusMessage=_WAITING)
    return entries | waiting


def wiring(project: Path | None) -> Wiring:
    file = (project / ".codex" if project else hooks.home(os.environ)) / "hooks.json"
    commands = HookCommands("codex", portable=bool(project))
    parts = [Entry(file, ("hooks", event), entry) for event, entry in _entries(commands).items()]
    steps = ["Trust this folder in Codex, which otherwise loads no hooks from it."] * bool(project)
    steps.append(
        'Start Codex and trust the hooks at "Hooks need review". Until then it skips them, '
        "and `codex exec` does so without a word."
    )
    return Wiring(parts, steps, shared=commands.links())


def wire(command: Command) -> Launch:
    elsewhere = command.given(*_ELSEWHERE_FLAGS)
    is_shared = command.first in _SHARED_COMMANDS
    chooses_server = is_shared or elsewhere or command.given("--no-daemon")
    # A shared server would end with the session that started it, and speak for all the others.
    own_server = () if chooses_server else ("--no-daemon",)
    # On the alternate screen, its earlier answers would be in no history.
    with_history = () if is_shared or command.given("--no-alt-screen") else ("--no-alt-screen",)
    launch = Launch(
        command.arguments,
        [
            f"With {f} the conversation runs elsewhere, so edits may go unreviewed."
            for f in elsewhere
        ],
        interactive=sys.stdout.isatty() and not command.given(*_PRINTING_COMMANDS),
        session_flags=(*own_server, *with_history),
        folder=command.folder("-C", "--cd"),
        transcripts=f"{glob.escape(str(hooks.home(os.environ).absolute()))}/sessions/*/*/*/*.jsonl",
        silent_until_prompted=True,
    )
    # Installed hooks are preferred, since each further copy is one more to trust.
    if _is_installed(command, launch.folder):
        return launch
    if is_shared:
        remedy = "Run `code-preview install codex --user`, or its edits go unreviewed."
        warning = f"`codex {command.first}` takes no hooks for one launch. {remedy}"
        return replace(launch, warnings=[warning])
    return replace(launch, arguments=[*_hook_flags(), *command.arguments])


def _is_installed(command: Command, folder: Path) -> bool:
    if installing.is_installed(wiring(None)):
        return True
    # A project's hooks are not in a new worktree, and Codex loads none in an untrusted folder.
    in_project = not command.given("--worktree") and installing.is_installed(wiring(folder))
    return in_project and checks.loads_ours(command, folder)


def _hook_flags() -> list[str]:
    flags = []
    for event, entry in _entries(HookCommands("codex")).items():
        value = tomlkit.array()
        value.append(entry)
        flags += ["-c", f"hooks.{event}={value.as_string()}"]
    return flags
