"""The form of hook settings, events and replies that Claude Code and Codex share."""

from collections.abc import Collection
from typing import Any

from protocol.base import Model
from server.agents.integration import Origin
from server.gate.actions import (
    Action,
    AgentStart,
    Deny,
    SubagentEdge,
    Tell,
    TurnEdge,
    Verdict,
)
from server.install.wiring import WAIT_SECONDS, HookCommands

PROMPT = "UserPromptSubmit"
# The events that concern no tool.
EDGE_EVENTS = ("SessionStart", PROMPT, "SubagentStart", "SubagentStop", "Stop", "SessionEnd")
WAITING_EVENTS = {"PreToolUse": 600, "PermissionRequest": 600}


class Payload(Model):
    """The fields that both agents send."""

    session_id: str = ""
    cwd: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: Any = None
    prompt: Any = None
    source: Any = None
    background_tasks: Any = None


def edge(event: str, call: Payload, origin: Origin) -> Action:
    """Translate an event that concerns no tool."""
    if event == "SessionStart":
        return AgentStart(**origin, clears=call.source == "clear")
    if event.startswith("Subagent") or origin["subagent"]:
        return SubagentEdge(**origin, begins=event in ("SubagentStart", PROMPT))
    return TurnEdge(
        **origin,
        begins=event == PROMPT,
        prompt=str(call.prompt or ""),
        stops=event == "Stop",
        exits=event == "SessionEnd",
        busy=None if call.background_tasks is None else bool(call.background_tasks),
        # A subagent or a script can still wait for a decision, and would still write, after a
        # stop and after the next prompt.
        withdraws=event not in (PROMPT, "Stop"),
        takes_note=event == PROMPT,
    )


def words(event: str, verdict: Verdict) -> dict[str, Any]:
    """Return the fields of a denial or a note. How an edit is allowed differs between the two."""
    match verdict:
        case Deny(reason) if event == "PermissionRequest":
            return {"decision": {"behavior": "deny", "message": reason}}
        case Deny(reason):
            return {"permissionDecision": "deny", "permissionDecisionReason": reason}
        case Tell(note):
            return {"additionalContext": note}
    return {}


def output(event: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}} if fields else {}


def entries(commands: HookCommands, events: Collection[str], **more: str) -> dict[str, object]:
    """Build a settings entry for each event. It matches every tool."""

    def entry(event: str) -> object:
        hook: dict[str, object] = {"type": "command", "command": commands.native(event), **more}
        if event in WAITING_EVENTS:
            hook["timeout"] = WAIT_SECONDS
        return {"hooks": [hook]}

    return {event: entry(event) for event in events}
