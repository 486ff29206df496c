"""The form of hook settings, turn events and answers that Claude Code and Codex share."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from server.gate.actions import Deny, Tell, TurnEdge, Verdict
from server.install.wiring import HOLD_SECONDS, hook_command


def turn_edge(
    event: str, session: str, folder: str | None, prompt: object, *, withdraws: bool
) -> TurnEdge:
    prompts = event == "UserPromptSubmit"
    return TurnEdge(
        session=session,
        folder=folder,
        begins=prompts,
        prompt=str(prompt or ""),
        stops=event == "Stop",
        withdraws=withdraws,
        takes_note=prompts,
    )


def words(event: str, verdict: Verdict) -> dict[str, Any]:
    """The fields of a refusal or a note. How an edit is allowed differs between the two."""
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


def entries(
    agent: str, tools: Mapping[str, Sequence[str]], holding: Collection[str], **more: str
) -> dict[str, object]:
    """One entry for each event of `tools`. An event with none matches everything."""

    def entry(event: str) -> object:
        hook: dict[str, object] = {"type": "command", "command": hook_command(agent, event), **more}
        if event in holding:
            hook["timeout"] = HOLD_SECONDS
        matcher = {"matcher": "|".join(tools[event])} if tools[event] else {}
        return {**matcher, "hooks": [hook]}

    return {event: entry(event) for event in tools}
