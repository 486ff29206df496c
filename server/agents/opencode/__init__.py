"""OpenCode 1 and 2. They have no hook commands, so our plugin runs the hook for them.

The two have one command and different plugin APIs. `version1.js` and `version2.js` connect those to
`relay.js`, so one installed file serves both, and the daemon hears the same events from both.

1. `tool.execute.before` waits for the decision. The plugin then throws the denial, or puts the
   reviewed text into the tool's arguments (`edit_tools.py`).
2. `permission.asked` comes only where OpenCode prompts. The plugin answers that prompt for an edit
   that was accepted. Under `gate = "agent"` the review happens here instead.
3. Any other prompt, for a command or with questions, goes to the hook as `request.asked`.

Version 2 runs plugins in a service that all launches share, and that takes no launch's settings.
So `run` gives it a server of its own.
"""

from server.agents import javascript
from server.agents.integration import Integration
from server.agents.opencode import edit_tools, hooks, launching, resuming

INTEGRATION = Integration(
    name="opencode",
    title="OpenCode",
    waiting_events=hooks.WAITING_EVENTS,
    prompt_event=hooks.PROMPT,
    not_a_prompt=('"parentID"', '"syntheticPrompt"'),
    edit_tools=edit_tools.NAMES,
    note_bytes=12_000,
    translate=hooks.translate,
    reply=hooks.reply,
    model_text=javascript.model_text,
    agent_pid=javascript.agent_pid,
    wiring=launching.wiring,
    refresh=launching.PLUGIN.refresh,
    plain_commands=launching.PLAIN_COMMANDS,
    wire=launching.wire,
    resuming=resuming.RESUMING,
    obstacles=launching.obstacles,
    diagnose=launching.diagnose,
    # The end of a dialog's title row.
    dialog_on_screen=r"\w {8,}esc(?: {2}|$)",
    prompt_on_screen="Allow once +(?:Allow always|Always allow) +Reject",
)
