"""The messages of a rewind, which undoes a turn and all later ones in its workspace as one step."""

from protocol.base import Model, ShortText, Text
from protocol.turn import TurnSummary, Undone


class AskRewind(Model):
    """Asks for a rewind's plan, or carries it out."""

    # The earliest turn to take back.
    turn: ShortText
    # That of the plan which the person saw.
    version: ShortText | None = None
    dry_run: bool = False
    # Whether the person has confirmed writing the uncertain files.
    uncertain: bool = False
    reason: Text | None = None


class Rewound(Undone):
    """A rewind's plan, or its result."""

    # The turns that it takes back, oldest first.
    turns: list[TurnSummary]
    # It changes when any of those turns does, or another follows them.
    version: str
