"""GitHub Copilot CLI. Its edits reach us by hooks alone.

`preToolUse` waits for the decision, and replies with a denial or with the reviewed arguments. It
never replies "allow", in that event or in `permissionRequest`: either would overrule the user's
`--deny-tool` and their own denying hooks. So Copilot CLI still prompts wherever it would have.
"""

from server.agents.copilot import hooks, launching, resuming, transcript
from server.agents.integration import Integration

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
    obstacles=launching.obstacles,
)
