"""OpenCode stores a reply only once it has ended, so our plugin sends its text with the call."""

from protocol.hook import HookEvent
from server.agents.transcripts import text_of


def model_text(event: HookEvent) -> str:
    return text_of(event.payload.get("modelText"), "text")
