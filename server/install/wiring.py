"""What an integration installs, as data, and the command that its hooks run."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from server.system import paths

# An installed entry is ours if this is in it.
MARK = "code-preview-hook.py"
# What each holding hook's timeout is set to. The daemon denies a little before that.
HOLD_SECONDS = 86_400


@dataclass(frozen=True)
class Entry:
    """An item of a list in a JSON settings file that is the user's. It has MARK in it."""

    file: Path
    keys: tuple[str, ...]
    value: object


@dataclass(frozen=True)
class Setting:
    """A plain value in such a file. Uninstalling leaves it, as other tools may rely on it."""

    file: Path
    keys: tuple[str, ...]
    value: object


@dataclass(frozen=True)
class OwnFile:
    """A file that is all ours. It has MARK in it."""

    file: Path
    text: str


@dataclass(frozen=True)
class Wiring:
    parts: Sequence[Entry | Setting | OwnFile]
    # What the person must still do in the agent, such as trusting the hooks.
    steps: Sequence[str] = ()


def hook_file() -> Path:
    """A copy of server/hook.py. Its place stays the same through an upgrade."""
    return paths.state_folder() / MARK


def hook_words(agent: str, event: str) -> list[str]:
    timeout = f"--timeout={HOLD_SECONDS}"
    return [sys.executable, "-I", "-S", str(hook_file()), agent, event, timeout]


def posix_command(agent: str, event: str) -> str:
    """Some agents block every tool when a hook is missing, so a removed program says nothing."""
    words = hook_words(agent, event)
    python, script = shlex.quote(words[0]), shlex.quote(words[3])
    return f"[ -x {python} ] && [ -f {script} ] || exit 0; exec {shlex.join(words)}"


def powershell_command(agent: str, event: str) -> str:
    words = ["'" + word.replace("'", "''") + "'" for word in hook_words(agent, event)]
    exists = " -and ".join(f"(Test-Path -LiteralPath {words[place]})" for place in (0, 3))
    return f"if ({exists}) {{ & {' '.join(words)} }}"


def hook_command(agent: str, event: str) -> str:
    """For agents that run a hook in the platform's own shell."""
    return (powershell_command if sys.platform == "win32" else posix_command)(agent, event)
