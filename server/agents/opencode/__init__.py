"""OpenCode 1.x. It has no hook commands, so our plugin (`plugin.js`) runs the hook for it.

1. `tool.execute.before` waits for the decision. The plugin then throws the denial, or puts the
   reviewed text into the tool's arguments.
2. `permission.asked` comes only where OpenCode prompts. The plugin answers that prompt for an edit
   that was accepted. Under `gate = "agent"` the review happens here instead.
3. Any other prompt, for a command or with questions, goes to the hook as `request.asked`.

What `install` writes only imports a copy of the plugin, which each daemon renews.
"""

from server.agents.integration import Integration
from server.agents.opencode import hooks, launching, resuming, transcript

INTEGRATION = Integration(
    name="opencode",
    title="OpenCode",
    waiting_events=hooks.WAITING_EVENTS,
    prompt_event=hooks.PROMPT,
    not_a_prompt=('"parentID"', '"syntheticPrompt"'),
    edit_tools=hooks.EDIT_TOOLS,
    note_bytes=12_000,
    translate=hooks.translate,
    reply=hooks.reply,
    model_text=transcript.model_text,
    wiring=launching.wiring,
    refresh=launching.refresh,
    plain_commands=launching.PLAIN_COMMANDS,
    wire=launching.wire,
    resuming=resuming.RESUMING,
    obstacles=launching.obstacles,
    diagnose=launching.diagnose,
    # The end of a dialog's title row.
    dialog_on_screen=r"\w {8,}esc(?: {2}|$)",
    prompt_on_screen="Allow once +Allow always +Reject",
)
