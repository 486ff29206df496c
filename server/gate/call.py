"""One run of a hook, as far as the gate needs to know it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from server.gate.actions import Verdict
from server.review.preview import Caller
from server.turns.records import Session


@dataclass(frozen=True)
class HookCall:
    session: Session
    # A new one for each call, so that withdrawing its previews touches no others.
    caller: Caller
    # Where relative paths start. The caller's folder is the project.
    folder: Path
    # On the event loop's clock. It is a little before the agent would stop waiting.
    deadline: float
    # Equal for the two calls that one event makes when the hook is wired up twice.
    identity: bytes
    # Tells the hook that it must wait, and what to answer if the daemon dies meanwhile.
    hold: Callable[[Verdict], None]
