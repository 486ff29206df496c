"""What `run` needs from an integration."""

from dataclasses import dataclass, field
from typing import Protocol

from protocol.policy import Gate


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    # Each says why edits will not be reviewed, and what to do about it.
    warnings: list[str] = field(default_factory=list)
    # False where the agent prints and exits: it opens no preview, and hides no message.
    interactive: bool = True
    # Environment variables that would keep the agent from connecting.
    unset: tuple[str, ...] = ()


class Integration(Protocol):
    def launch(self, arguments: list[str], gate: Gate) -> Launch:
        """Wire up one launch, without editing the user's files."""
