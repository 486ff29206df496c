"""Finds what the model said before an edit. The hook has no id, so its arguments are compared."""

from protocol.hook import HookEvent
from server.agents.copilot.hooks import home
from server.agents.transcripts import newest_first, text_of


def model_text(event: HookEvent) -> str | None:
    payload = event.payload
    # A subagent's records are in its parent's file.
    conversation = str(payload.get("parentAgentId") or payload.get("sessionId"))
    path = home(event.variables) / "session-state" / conversation / "events.jsonl"
    # The transcript is written late, so an equal call that has ended must not be taken for it.
    ended = []
    for record in newest_first(path):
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
