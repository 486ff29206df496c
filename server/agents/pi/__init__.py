"""pi. It has no hook commands, so our extension (`plugin.js`) runs the hook for it.

1. `tool_call` waits for the decision. The extension then blocks the call, or puts the reviewed
   text into its input. pi has no prompt of its own, so this happens under either gate.
2. A dialog that another extension opens in mid-turn is listed as a request.
3. pi has no subagents either. Extensions run them as further pis, which find their parent in the
   environment.
"""

from server.agents import javascript
from server.agents.integration import Integration
from server.agents.pi import hooks, launching, resuming

INTEGRATION = Integration(
    name="pi",
    title="pi",
    waiting_events=hooks.WAITING_EVENTS,
    prompt_event=hooks.PROMPT,
    not_a_prompt=('"parent":', '"isSynthetic":'),
    edit_tools=hooks.EDIT_TOOLS,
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
    diagnose=launching.diagnose,
    # The keys under a list, and the chosen row of one.
    dialog_on_screen=r"↑↓ navigate|^ ?→ \S",
    prompt_on_screen=r"↑↓ navigate +enter select",
)
