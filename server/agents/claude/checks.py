"""Finds the flags, variables and settings under which Claude Code runs none of our hooks."""

import os
import re
import subprocess
from collections.abc import Iterator

from server.agents.claude import settings
from server.agents.command import Command, Launch
from server.agents.settings import Settings
from server.system.finding import Finding

_SWITCHES = {"--bare": "CLAUDE_CODE_SIMPLE", "--safe-mode": "CLAUDE_CODE_SAFE_MODE"}
_TRUE = ("1", "true", "yes", "on")
_DOCTOR_SECONDS = 20


def obstacles(command: Command, launch: Launch) -> Iterator[Finding]:
    for switch in _switches(command, launch):
        text = f"With {switch}, Claude Code runs no hooks, so edits may go unreviewed"
        yield Finding("broken", "claude", text, "Remove it.")


def _switches(command: Command, launch: Launch) -> Iterator[str]:
    own = Settings(settings.GRAMMAR, settings.sources(command, launch.folder))
    yield from command.given(*_SWITCHES)
    for name in _SWITCHES.values():
        source, value = next(own.each("env", name), ("the environment", os.environ.get(name)))
        if str(value).lower() in _TRUE:
            yield f"{name} in {source}"
    if disabling := own.source_of(True, "disableAllHooks"):
        yield f'"disableAllHooks" in {disabling}'
    managed = Settings(settings.GRAMMAR, settings.managed(command))
    if restricting := managed.source_of(True, "allowManagedHooksOnly"):
        yield f'"allowManagedHooksOnly" in {restricting}'
    for source, kinds in managed.each("strictPluginOnlyCustomization"):
        # Our hooks come as a plugin when the user has given --settings.
        if (kinds is True or "hooks" in str(kinds)) and not command.given("--settings"):
            yield f'"strictPluginOnlyCustomization" in {source}'


def diagnose(command: Command) -> Iterator[Finding]:
    """Ask Claude Code which settings it finds invalid. It ignores such a file, hooks and all."""
    if command.gate == "agent":
        text = "A fresh Claude Code starts in auto mode, where it asks about no edit"
        yield Finding("note", "claude", text, 'Use its manual mode, or set gate = "always".')
    try:
        printed = subprocess.run(
            [command.program, "doctor"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_DOCTOR_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        yield Finding("note", "claude", f"Cannot ask it about its settings: {error}")
        return
    if section := re.search(r"^Invalid settings\n((?:.+\n)+)", printed, re.MULTILINE):
        for fault in re.findall(r"^- (.+)", section[1], re.MULTILINE):
            remedy = "Correct it, or Claude Code may ignore that file and the hooks in it."
            yield Finding("broken", "claude", fault, remedy)
