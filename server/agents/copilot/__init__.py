"""GitHub Copilot CLI. Its edits reach us by hooks alone.

`preToolUse` waits for the decision, and replies with a denial or with the reviewed arguments. It
never replies "allow", in that event or in `permissionRequest`: either would overrule the user's
`--deny-tool` and their own denying hooks. So Copilot CLI still prompts wherever it would have.
"""

from server.agents.copilot import hooks, launching, resuming, transcript
from server.agents.integration import Integration
from server.sessions.prompt_text import plain_mention


def _mention(path: str, span: str) -> str:
    # No quoting gets a space into one of its mentions.
    return "@" * (" " not in path) + plain_mention(path, span)


INTEGRATION = Integration(
    name="copilot",
    title="Copilot CLI",
    waiting_events=hooks.WAITING_EVENTS,
    prompt_event=hooks.PROMPT,
    not_a_prompt=('"parentAgentId"', hooks.TASK_NOTICE),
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
    obstacles=launching.obstacles,
)
