"""What an integration installs, as data, and the commands that its hooks run.

Wiring for one launch or for the user names this machine's Python and hook. A project's wiring may
be committed, so it names only a link at a fixed place in the home folder. `install` writes that
link, and without it the wiring does nothing.
"""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from server.install.jsonc import Grammar
from server.system import paths

# An installed entry or file is ours if it contains this.
SIGNATURE = paths.HOOK_COPY
# The timeout of each hook that waits for a decision. The daemon denies a little before it.
WAIT_SECONDS = 86_400
# The hook's command sets this variable to say that its wiring reports every tool.
ALL_TOOLS = "CODE_PREVIEW_ALL_TOOLS"
# Where the links lie, relative to the home folder. It is the same on every system.
LINKS = f".local/state/{paths.NAME}"


@dataclass(frozen=True)
class Entry:
    """An item of a list in a JSON settings file that is the user's. It contains SIGNATURE."""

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
    """A file that is wholly ours. It contains SIGNATURE."""

    file: Path
    text: str
    # The agent's events that it hooks. An older text of it that lacks one does not name it.
    events: Sequence[str] = ()


@dataclass(frozen=True)
class Wiring:
    """All that `install` adds for one agent, in one project or for the user."""

    parts: Sequence[Entry | Setting | OwnFile]
    # What the person must still do in the agent, such as trusting the hooks.
    steps: Sequence[str] = ()
    # What the agent can read in the files that get an Entry or a Setting.
    grammar: Grammar = field(default_factory=Grammar)
    # Files that the parts rely on. Uninstalling leaves them, as other projects rely on them too.
    shared: Sequence[OwnFile] = ()


def hook_file() -> Path:
    """Return the place of the copy of server/hook.py. It stays the same through an upgrade."""
    return paths.state_folder() / SIGNATURE


def hook_words() -> list[str]:
    """Return the command that runs the hook on this machine, without its arguments."""
    return [sys.executable, "-I", "-S", str(hook_file())]


def hook_arguments(agent: str, event: str) -> list[str]:
    return [agent, event, f"--timeout={WAIT_SECONDS}"]


def _posix(arguments: str) -> str:
    # Some agents block every tool when a hook is missing, so a removed program exits with 0.
    python, *options, script = [shlex.quote(word) for word in hook_words()]
    # A reinstall takes our environment away for a while. The Python under it runs the hook as well.
    base = shlex.quote(getattr(sys, "_base_executable", sys.executable))
    choose = f'python={python}; [ -x "$python" ] || python={base}'
    exists = f'[ -x "$python" ] && [ -f {script} ] || exit 0'
    run = f'exec "$python" {" ".join(options)} {script} {arguments}'
    return f"{choose}; {exists}; export {ALL_TOOLS}=1; {run}"


def _powershell(arguments: str) -> str:
    python, *_, script = words = ["'" + word.replace("'", "''") + "'" for word in hook_words()]
    exists = f"(Test-Path -LiteralPath {python}) -and (Test-Path -LiteralPath {script})"
    run = f"$env:{ALL_TOOLS} = 1; & {' '.join(words)} {arguments}; exit $LASTEXITCODE"
    return f"if ({exists}) {{ {run} }}"


@dataclass(frozen=True)
class HookCommands:
    """Builds the shell commands that run one agent's hooks."""

    agent: str
    # Whether they go through the link, and so name no path of this machine.
    portable: bool = False

    def posix(self, event: str) -> str:
        arguments = shlex.join(hook_arguments(self.agent, event))
        link = f'"$HOME/{LINKS}/{SIGNATURE}.sh"'
        linked = f"[ -f {link} ] || exit 0; exec /bin/sh {link} {arguments}"
        return linked if self.portable else _posix(arguments)

    def powershell(self, event: str) -> str:
        arguments = " ".join(f"'{word}'" for word in hook_arguments(self.agent, event))
        link = f'"$HOME/{LINKS}/{SIGNATURE}.cmd"'
        linked = (
            f"if (Test-Path -LiteralPath {link}) {{ & {link} {arguments}; exit $LASTEXITCODE }}"
        )
        return linked if self.portable else _powershell(arguments)

    def native(self, event: str) -> str:
        """Return the command for an agent that runs its hooks in the system's own shell."""
        return self.powershell(event) if sys.platform == "win32" else self.posix(event)

    def links(self) -> list[OwnFile]:
        """Return the script that portable commands run on this machine."""
        name = f"{SIGNATURE}.sh"
        text = _posix('"$@"')
        if sys.platform == "win32":
            python, *_, script = words = [f'"{word}"' for word in hook_words()]
            name = f"{SIGNATURE}.cmd"
            text = f"@set {ALL_TOOLS}=1\n@if exist {python} if exist {script} {' '.join(words)} %*"
        return [OwnFile(Path.home() / LINKS / name, text + "\n")] if self.portable else []
