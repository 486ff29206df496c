"""Codex CLI. Each of its edits is a patch, and reaches us by hooks alone.

1. `PreToolUse` waits for the decision, and replies with the reviewed patch.
2. `PermissionRequest` comes only where Codex would prompt. It answers that prompt for a patch that
   was accepted, unless there is no person whom Codex could have asked. For a command it is a
   request (`requests.py`).

Codex runs a hook only once the person has trusted it, so `checks.py` asks Codex itself which of
ours it would run. It runs them through the user's shell, and discards a reply that has anything
else printed beside it. A denial therefore also exits with 2, which survives that.
"""

from server.agents import hook_format
from server.agents.codex import checks, hooks, launching, requests, resuming, transcript
from server.agents.integration import Integration

INTEGRATION = Integration(
    name="codex",
    title="Codex",
    waiting_events=hook_format.WAITING_EVENTS,
    prompt_event=hook_format.PROMPT,
    not_a_prompt=('"agent_id"',),
    edit_tools=(requests.PATCH,),
    # Codex cuts the middle out of a note past 2,500 tokens, and counts four bytes for each.
    note_bytes=9500,
    runs_hooks_together=True,
    answers_through_shell=True,
    translate=hooks.translate,
    reply=hooks.reply,
    model_text=transcript.model_text,
    wiring=launching.wiring,
    plain_commands=launching.PLAIN_COMMANDS,
    wire=launching.wire,
    resuming=resuming.RESUMING,
    obstacles=checks.obstacles,
)
