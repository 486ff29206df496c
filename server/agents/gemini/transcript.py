"""Finds what the model said before an edit. The hook has no id, so its arguments are compared."""

from pathlib import Path

from protocol.hook import HookEvent
from server.agents.transcripts import newest_first, text_of

_MOST_SUBAGENTS = 8


def _paths(event: HookEvent) -> list[Path]:
    """Return the transcripts, the latest first. No event says whether a subagent makes the call."""
    match event.payload:
        case {"transcript_path": str(name), "session_id": str(conversation)} if name:
            subagents = Path(name).parent.joinpath(conversation).glob("*.jsonl")
            paths = [path for path in (Path(name), *subagents) if path.is_file()]
            paths.sort(key=lambda path: path.stat().st_mtime_ns, reverse=True)
            return paths[: _MOST_SUBAGENTS + 1]
    return []


def model_text(event: HookEvent) -> str | None:
    given = event.payload.get("tool_input")
    for record in (record for path in _paths(event) for record in newest_first(path)):
        match record:
            case {"type": "gemini", "toolCalls": [*calls]} if isinstance(record, dict):
                if any(isinstance(call, dict) and call.get("args") == given for call in calls):
                    return text_of(record.get("content"), None)
    return None


def was_interrupted(event: HookEvent) -> bool:
    """Say whether a request has been cancelled since the latest prompt."""
    for record in newest_first(event.payload.get("transcript_path")):
        match record:
            case {"type": "info", "content": "Request cancelled."}:
                return True
            # A tool's result is filed under the user too, and the cancelled tool's comes last.
            case {"type": "user", "content": [{"functionResponse": _}, *_]}:
                continue
            case {"type": "user"}:
                break
    return False
