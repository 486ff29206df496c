"""An agent's command line as the person typed it, and the launch that is made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from protocol.policy import Gate


@dataclass(frozen=True)
class Command:
    """An agent's program and arguments, to be started in the current folder."""

    program: str
    arguments: list[str] = field(default_factory=list)
    gate: Gate = "always"

    @property
    def first(self) -> str | None:
        return self.arguments[0] if self.arguments else None

    @property
    def options(self) -> list[str]:
        """The arguments before "--". What follows that is the prompt."""
        return list(takewhile(lambda word: word != "--", self.arguments))

    def given(self, *names: str) -> list[str]:
        """Return those of these flags or subcommands that are among the options."""
        words = {word.partition("=")[0] for word in self.options}
        return [name for name in names if name in words]

    def values(self, *flags: str) -> list[str]:
        """Return the value of each use of these flags: `--flag X`, `--flag=X` or `-fX`."""
        found = []
        for word, following in zip(self.options, [*self.options[1:], ""], strict=False):
            flag, joined, value = word.partition("=")
            if flag in flags:
                found.append(value if joined else following)
            elif word[:2] in flags:
                found.append(word[2:])
        return found

    def folder(self, *flags: str) -> Path:
        """Return the folder that the last of these flags names, or else the current one."""
        return Path(*self.values(*flags)[-1:]).resolve()


@dataclass(frozen=True)
class Launch:
    """How to start an agent so that its edits are reviewed."""

    arguments: list[str]
    # Each says why edits will not be reviewed, and what to do about it.
    warnings: list[str] = field(default_factory=list)
    # False where the agent prints and exits, and so hides no warning behind its screen.
    interactive: bool = True
    # Environment variables to remove, and those to set.
    unset: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    # Whether its edits come over an IDE connection, and so wait even with no Neovim.
    connects: bool = False
    # False for a command such as `--version`, which starts no conversation.
    edits: bool = True
    # Flags that go first in a session, to keep all of the agent on the session's terminal.
    session_flags: tuple[str, ...] = ()
    # The folder that the agent works in. A flag such as -C makes it another than the current one.
    folder: Path = field(default_factory=Path.cwd)
    # A glob of the files that the agent writes only once it has been prompted.
    transcripts: str | None = None
    # The agent runs no hook at its start, and its first only once it has been prompted.
    silent_until_prompted: bool = False
