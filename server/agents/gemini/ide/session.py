"""One Gemini CLI's MCP session: its previews, and the decisions that wait to go to it."""

import asyncio
import secrets
from functools import partial

from protocol import gemini, jsonrpc
from protocol.base import Model
from protocol.errors import AbortedError, LimitError
from protocol.limits import PENDING_PREVIEWS
from server.review.files import Original
from server.review.preview import Accepted, Caller, Outcome, Preview
from server.review.registry import Registry


class McpSession:
    def __init__(self, registry: Registry) -> None:
        self.id = secrets.token_hex(16)
        self.caller = Caller(gemini.AGENT)
        # Held for each message, so that no close overtakes its open on another connection.
        self.order = asyncio.Lock()
        # Notifications for the event stream. None ends it.
        self.events: asyncio.Queue[str | None] = asyncio.Queue()
        self.initialized = self.has_stream = self.has_ended = False
        # It was started with -p.
        self.prints = False
        self._registry = registry
        # By file name, the text as it was sent, while Gemini CLI waits to hear of that file.
        self._awaited: dict[str, str] = {}

    def open(self, call: gemini.OpenDiff, original: Original) -> None:
        name = call.file_path
        # A notification names only the file, so one about the old preview would answer the new.
        self.close(name, quietly=True)
        if self.has_ended:
            raise AbortedError("The MCP session has ended")
        if self.events.qsize() >= PENDING_PREVIEWS:
            raise LimitError(f"The limit of {PENDING_PREVIEWS:,} unread decisions is reached")
        proposed = gemini.as_written(original.text, call.new_content)
        answer = partial(self._answer, name, proposed)
        self._awaited[name] = call.new_content
        try:
            self._registry.open(Preview(self.caller, name, original, proposed, answer))
        except (AbortedError, LimitError):
            del self._awaited[name]
            raise

    def close(self, name: str, *, quietly: bool) -> str | None:
        """Return the text as it was sent, if its preview was still pending."""
        sent = self._awaited.pop(name, None) if quietly else self._awaited.get(name)
        self._registry.withdraw(self.caller, name)
        return sent

    def end(self) -> None:
        self.has_ended = True
        self._registry.withdraw_all(self.caller)
        self.events.put_nowait(None)

    def _answer(self, name: str, proposed: str, outcome: Outcome) -> None:
        if (sent := self._awaited.pop(name, None)) is None:
            return
        if isinstance(outcome, Accepted):
            # Gemini CLI takes an empty text for no correction, and would write its own.
            text = sent if outcome.text == proposed else outcome.text or "\n"
            self._notify(gemini.ACCEPTED, gemini.DiffAccepted(file_path=name, content=text))
        else:
            # Also when the daemon stops: without its IDE, Gemini CLI's own prompt would hang.
            self._notify(gemini.REJECTED, gemini.DiffRejected(file_path=name))

    def _notify(self, method: str, params: Model) -> None:
        self.events.put_nowait(jsonrpc.notification(method, params))
