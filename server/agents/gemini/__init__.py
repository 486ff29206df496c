"""Gemini CLI. An edit is reviewed in a hook, and its IDE connection answers the prompt after that.

1. `BeforeTool` waits for the decision, and replies with a denial, with the reviewed input or with
   nothing. It never replies "ask": that would turn a policy's denial into a question.
2. If Gemini CLI then prompts, it sends `openDiff` over its IDE connection (`ide/`). The text that
   was just accepted is answered at once. Under `gate = "agent"` the review happens here instead.

Gemini CLI takes no hooks for one launch, so it has to be installed.
"""

import re

from server.agents.gemini import checks, hooks, launching, resuming, transcript
from server.agents.ide import Ide, IdeEndpoint, Services
from server.agents.integration import Integration


def _endpoint(services: Services) -> IdeEndpoint:
    # It is slow to load, and only the daemon needs it.
    from server.agents.gemini.ide.endpoint import GeminiEndpoint

    return GeminiEndpoint(services)


def _mention(path: str, span: str) -> str:
    # It reads the whole file into the prompt, and has no form for lines.
    escaped = re.sub(r"([\s,;!?()\[\]{}])", r"\\\1", path)
    return f"@{escaped} (lines {span})" if span else f"@{escaped}"


INTEGRATION = Integration(
    name="gemini",
    title="Gemini CLI",
    waiting_events=hooks.WAITING_EVENTS,
    prompt_event=hooks.PROMPT,
    edit_tools=hooks.EDIT_TOOLS,
    note_bytes=12_000,
    translate=hooks.translate,
    reply=hooks.reply,
    model_text=transcript.model_text,
    was_interrupted=transcript.was_interrupted,
    wiring=launching.wiring,
    plain_commands=launching.PLAIN_COMMANDS,
    wire=launching.wire,
    resuming=resuming.RESUMING,
    mention=_mention,
    dialog_on_screen="Navigate: ↑/↓",
    obstacles=checks.obstacles,
    ide=Ide(endpoint=_endpoint),
)
