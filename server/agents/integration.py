"""What an integration is: a module that translates and installs, and decides nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from protocol.policy import Gate
from server.gate.actions import Action, Verdict
from server.install.wiring import Wiring


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    # Each says why edits will not be reviewed, and what to do about it.
    warnings: list[str] = field(default_factory=list)
    # False where the agent prints and exits: it hides no message.
    interactive: bool = True
    # Environment variables that would keep the agent from connecting.
    unset: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    # Whether its edits come over an IDE connection, and so wait even with no Neovim.
    connects: bool = False
    # False for a command such as `--version`, which starts no conversation.
    edits: bool = True
    # Flags that go first in a session, to keep all of the agent on the session's terminal.
    when_held: tuple[str, ...] = ()


class Integration(Protocol):
    @property
    def TITLE(self) -> str:  # noqa: N802
        """The agent's name in the bar."""

    @property
    def HOLDING_EVENTS(self) -> Mapping[str, int]:  # noqa: N802
        """The events that take a Deny, each with the agent's default timeout in seconds."""

    def translate(self, event: str, payload: dict[str, Any]) -> Action | None:
        """None for an event or a tool that is of no interest. It may raise CallError."""

    def answer(self, event: str, payload: dict[str, Any], verdict: Verdict) -> dict[str, Any]:
        """What the hook prints; nothing for an empty one. A Deny needs nothing of the payload."""

    def wiring(self, project: Path | None) -> Wiring:
        """What `install` adds, to this project or else for the user."""

    def launch(self, arguments: list[str], gate: Gate) -> Launch:
        """Wire up one launch, without editing the user's files."""
