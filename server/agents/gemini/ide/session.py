"""One Gemini CLI's MCP session: its previews, and the decisions that wait to go to it."""

import asyncio
import secrets
from functools import partial

import structlog

from protocol import gemini, jsonrpc
from protocol.base import Model
from protocol.errors import AbortedError, CallError, FileError, LimitError
from protocol.limits import PENDING_PREVIEWS
from server.gate.call import DiffCall
from server.gate.diffs import SkippedError
from server.gate.gatekeeper import Gatekeeper
from server.review.preview import Accepted, Caller, Outcome

log = structlog.get_logger()


def _refuse_empty(accepted: Accepted) -> None:
    """Gemini CLI takes an empty text for no correction, and would write its own."""
    if not accepted.text:
        raise FileError("Gemini CLI cannot be told to empty a file; leave a line in it, or reject")


class McpSession:
    """What MCP calls a session: the HTTP requests of one Gemini CLI, and its stream of events."""

    def __init__(self, gatekeeper: Gatekeeper) -> None:
        self.id = secrets.token_hex(16)
        self.caller = Caller(gemini.AGENT)
        # Locked for each message, so that no close overtakes its open on another connection.
        self.order = asyncio.Lock()
        # Notifications for the event stream. None ends it.
        self.events: asyncio.Queue[str | None] = asyncio.Queue()
        self.initialized = self.has_stream = self.has_ended = False
        self._gatekeeper = gatekeeper
        # By file name, the text as it was sent, while Gemini CLI waits to hear of that file.
        self._awaited: dict[str, str] = {}

    async def open(self, call: gemini.OpenDiff) -> None:
        name = call.file_path
        # A notification names only the file, so one about the old preview would answer the new.
        self.close(name, quietly=True)
        if self.events.qsize() >= PENDING_PREVIEWS:
            raise LimitError(f"The limit of {PENDING_PREVIEWS:,} unread decisions is reached")
        self._awaited[name] = call.new_content
        answer = partial(self._answer, name)
        diff = DiffCall(
            self.caller,
            name,
            name,
            call.new_content,
            answer,
            as_written=gemini.as_written,
            check=_refuse_empty if call.new_content else lambda _: None,
            quotes_correction=True,
        )
        try:
            await self._gatekeeper.diffs.open(diff)
        except SkippedError:
            # Gemini CLI's own prompt is live, and an answer there closes this diff.
            log.info("a skipped file is left to the agent's prompt", agent=self.caller.name)
        except CallError:
            del self._awaited[name]
            raise
        if self.has_ended:
            self._gatekeeper.diffs.disconnected(self.caller)
            raise AbortedError("The MCP session has ended")

    def close(self, name: str, *, quietly: bool) -> str | None:
        """Return the text as it was sent, if Gemini CLI was still waiting to hear of that file."""
        sent = self._awaited.pop(name, None) if quietly else self._awaited.get(name)
        self._gatekeeper.diffs.close(self.caller, name)
        return sent

    def end(self) -> None:
        self.has_ended = True
        self._gatekeeper.diffs.disconnected(self.caller)
        self.events.put_nowait(None)

    def _answer(self, name: str, outcome: Outcome) -> None:
        if self._awaited.pop(name, None) is None:
            return
        if isinstance(outcome, Accepted):
            accepted = gemini.DiffAccepted(file_path=name, content=outcome.text)
            self._notify(gemini.ACCEPTED, accepted)
        else:
            # Also when the daemon stops: without its IDE, Gemini CLI's own prompt would hang.
            self._notify(gemini.REJECTED, gemini.DiffRejected(file_path=name))

    def _notify(self, method: str, params: Model) -> None:
        self.events.put_nowait(jsonrpc.notification(method, params))
