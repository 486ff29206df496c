"""Finds what the model said before a patch. A subagent's events name its own transcript."""

from collections.abc import Iterator
from typing import Any

from protocol.hook import HookEvent
from server.agents.transcripts import newest_first, text_of


def _items(event: HookEvent) -> Iterator[dict[str, Any]]:
    for record in newest_first(event.payload.get("transcript_path")):
        match record:
            case {"type": "response_item", "payload": {"type": str()} as item}:
                yield item


def _skip_to_call(items: Iterator[dict[str, Any]], call: str) -> bool:
    """Take items up to the patch's call, and return whether it is there.

    In code mode a script makes the call, and the transcript has only the `exec` that still runs.
    """
    ended = []
    for item in items:
        if item["type"].endswith("_output"):
            ended.append(item.get("call_id"))
            continue
        is_running_script = item.get("name") == "exec" and item.get("call_id") not in ended
        if item.get("call_id") == call or (call.startswith("exec-") and is_running_script):
            return True
    return False


def model_text(event: HookEvent) -> str | None:
    items = _items(event)
    if not _skip_to_call(items, str(event.payload.get("tool_use_id"))):
        return None
    for item in items:
        if item.get("role") == "assistant":
            return text_of(item.get("content"), "output_text")
        # A tool's result or a prompt came before this reply began.
        if "role" in item or item["type"].endswith("_output"):
            break
    return ""
