"""Finds what the model said before an edit. Each block of a reply has a record of its own."""

from pathlib import Path

from protocol.hook import HookEvent
from server.agents.transcripts import newest_first, text_of


def _path(event: HookEvent) -> object:
    match event.payload:
        case {"transcript_path": str(path), "agent_id": str(subagent)} if subagent:
            return Path(path.removesuffix(".jsonl"), "subagents", f"agent-{subagent}.jsonl")
    return event.payload.get("transcript_path")


def model_text(event: HookEvent) -> str | None:
    if not (call := event.payload.get("tool_use_id")):
        return None
    reply = None
    earlier: list[object] = []
    for record in newest_first(_path(event)):
        match record:
            case {"type": "assistant", "message": {"id": str(message), "content": [*blocks]}}:
                ids = [isinstance(block, dict) and block.get("id") for block in blocks]
                if call in ids:
                    reply = message
                    earlier = blocks[: ids.index(call)]
                elif message == reply:
                    earlier = blocks + earlier
                elif reply:
                    break
    return reply and text_of(earlier, "text")


def was_interrupted(event: HookEvent) -> bool:
    """Say whether the main agent's latest message is the one that stands for an interrupt."""
    for record in newest_first(event.payload.get("transcript_path")):
        match record:
            case {"type": "user" | "assistant" as role, "message": {"content": content}}:
                text = text_of(content, "text")
                return role == "user" and text.startswith("[Request interrupted by user")
    return False
