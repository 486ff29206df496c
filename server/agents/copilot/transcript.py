"""Finds what the model said before an edit. The hook has no id, so its arguments are compared."""

from pathlib import Path

from protocol.hook import HookEvent
from server.agents.copilot.hooks import home
from server.agents.transcripts import newest_first, text_of


def _path(event: HookEvent) -> Path:
    """A subagent's records are in its parent's file."""
    conversation = str(event.payload.get("parentAgentId") or event.payload.get("sessionId"))
    return home(event.variables) / "session-state" / conversation / "events.jsonl"


def model_text(event: HookEvent) -> str | None:
    payload = event.payload
    # The transcript is written late, so an equal call that has ended must not be taken for it.
    ended = []
    for record in newest_first(_path(event)):
        match record:
            case {"type": "tool.execution_complete", "data": {"toolCallId": call}}:
                ended.append(call)
            case {"type": "assistant.message", "data": {"toolRequests": [*requests]} as message}:
                running = (
                    r for r in requests if isinstance(r, dict) and r.get("toolCallId") not in ended
                )
                if any(each.get("arguments") == payload.get("toolArgs") for each in running):
                    return text_of(message.get("content"), "text")
    return None


def was_interrupted(event: HookEvent) -> bool:
    """Say whether an abort has come since the latest prompt."""
    for record in newest_first(_path(event)):
        match record:
            case {"type": "abort"}:
                return True
            case {"type": "user.message"}:
                break
    return False
