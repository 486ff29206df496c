"""The two ways in which an agent calls the gate: by a hook, and over an IDE connection."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from server.gate.actions import Verdict
from server.review.preview import Accepted, Caller, Outcome

if TYPE_CHECKING:
    from server.gate.conversation import Conversation


@dataclass(frozen=True)
class HookCall:
    """One run of a hook."""

    # The main agent's, also when a subagent runs the hook.
    conversation: "Conversation"
    # A new one for each call, so that withdrawing its previews touches no others.
    caller: Caller
    # Where relative paths start. The caller's folder is the project.
    folder: Path
    # On the event loop's clock. It is a little before the agent would stop waiting.
    deadline: float
    # Equal for the two calls that one event makes when the hook is wired up twice.
    identity: bytes
    # Tells the hook that it must wait, and what to answer if the daemon dies meanwhile.
    announce_wait: Callable[[Verdict], None]
    # Words a verdict for the agent. It raises CallError if the agent's tool cannot write it.
    check: Callable[[Verdict], object]
    on_answered: list[Callable[[bool], None]] = field(default_factory=list)

    def answered(self, delivered: bool) -> None:
        """The endpoint calls this once, at the end, with whether the agent got the answer."""
        for listener in self.on_answered:
            listener(delivered)


@dataclass(frozen=True)
class DiffCall:
    """An `openDiff`: the agent shows its own prompt, and sends the text that a yes would write."""

    caller: Caller
    # A later call with the same caller and tab name replaces this one.
    tab_name: str
    file_name: str
    text: str = field(repr=False)
    # Called once, unless the call is refused.
    answer: Callable[[Outcome], None]
    # The file that the text comes from, if that is another.
    source_name: str | None = None
    # Given the file's present text and a new one, returns what the agent would really write.
    as_written: Callable[[str, str], str] = lambda _, text: text
    # Raises CallError for an accept that the answer could not carry.
    check: Callable[[Accepted], None] = lambda _: None
    # The agent quotes a correction to its model, unless a hook hides the tool's result.
    quotes_correction: bool = False
