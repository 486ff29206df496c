"""Translates Codex's hook events, and the verdicts on them."""

import hashlib
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from protocol.base import Model, Text
from protocol.hook import HookEvent, HookReply
from protocol.jsonrpc import parse_params
from server.agents import hook_format
from server.agents.codex import requests
from server.agents.codex.requests import PATCH
from server.agents.integration import Origin, Variables, agent_home, could_write, own_files
from server.edits import patching
from server.edits.file_edit import EditError, FileEdit
from server.edits.hunks import Dialect
from server.gate.actions import (
    Action,
    Allow,
    Approve,
    Deny,
    Propose,
    RunShell,
    RunTool,
    ToolEnd,
    TurnEdge,
    Verdict,
)

# These only read, or manage a subagent whose own tools are reported.
_NOT_WRITING = (
    *("view_image", "update_plan", "list_agent_models", "list_agents"),
    *("spawn_agent", "wait_agent", "send_input", "resume_agent", "close_agent"),
)
_TOOL_EVENTS = ("PreToolUse", "PermissionRequest", "PostToolUse")
EVENTS = (*_TOOL_EVENTS, *hook_format.EDGE_EVENTS, "Interrupt")
# With this exit status Codex blocks the tool, and gives the model what is on standard error.
_BLOCKING_STATUS = 2
# How its apply_patch reads a patch.
DIALECT = Dialect()


class _Payload(hook_format.Payload):
    workspace_cwd: str | None = None
    tool_target_is_remote: bool | None = None


class _Input(Model):
    command: Text


def home(variables: Variables) -> Path:
    return agent_home(variables, "CODEX_HOME", ".codex")


def _edits(call: _Payload) -> list[FileEdit]:
    if call.tool_target_is_remote:
        raise EditError("Its files are on another machine.")
    return patching.edits(parse_params(_Input, call.tool_input, PATCH).command, DIALECT)


def _asked_key(call: _Payload) -> str:
    """Name a call by its patch. PermissionRequest has no id, and drops the final newline."""
    command = call.tool_input.get("command") if isinstance(call.tool_input, dict) else None
    return hashlib.sha256(str(command).strip().encode(errors="replace")).hexdigest()


def translate(event: HookEvent) -> Action | None:
    if event.name not in EVENTS:
        return None
    if event.name in _TOOL_EVENTS and not could_write(event.payload.get("tool_name"), _NOT_WRITING):
        return None
    call = parse_params(_Payload, event.payload, event.name)
    origin = Origin(
        conversation=call.session_id,
        folder=call.cwd,
        project=call.workspace_cwd,
        subagent=call.agent_id or None,
        subagent_kind=call.agent_type,
        from_shared_server=True,
    )
    if event.name in _TOOL_EVENTS:
        return _tool_action(event, call, origin)
    edge = hook_format.edge(event.name, call, origin)
    if isinstance(edge, TurnEdge) and edge.stops:
        return replace(edge, then_asks=requests.plan(event, origin))
    return edge


def _tool_action(event: HookEvent, call: _Payload, origin: Origin) -> Action | None:
    key = call.tool_use_id
    asking = event.name == "PermissionRequest"
    if call.tool_name == requests.QUESTION:
        return requests.question(event, origin, key)
    if event.name == "PostToolUse":
        # For a command that outlasts its call, this event comes only once the command has ended.
        return ToolEnd(**origin, key=key, asked_key=_asked_key(call))
    if call.tool_name == PATCH:
        return Propose(
            **origin,
            key=_asked_key(call) if asking else key,
            edits=lambda: _edits(call),
            is_own=own_files(home(event.variables), "memories"),
            asking=asking,
            own_prompt=requests.permission(event, origin, _asked_key(call)) if asking else None,
            takes_input=not asking,
            takes_note=not asking,
        )
    if asking:
        return requests.permission(event, origin, _asked_key(call))
    if call.tool_name != requests.SHELL:
        return RunTool(**origin, key=key)
    command = parse_params(_Input, call.tool_input, requests.SHELL).command
    return RunShell(**origin, key=key, command=command, powershell=sys.platform == "win32")


def _allowing(event: HookEvent, verdict: Allow) -> dict[str, Any]:
    if event.name == "PermissionRequest":
        answers = verdict.skips_prompt and requests.has_a_person(event)
        return {"decision": {"behavior": "allow"}} if answers else {}
    # The patch is sent even if it is unchanged. Of two hooks that rewrite it the slower one wins,
    # and ours has waited for a person. This "allow" skips no prompt and no rule.
    given = event.payload["tool_input"]
    if not verdict.as_proposed:
        given = {"command": patching.explicit(verdict.files, DIALECT)}
    note = {"additionalContext": verdict.note} if verdict.note else {}
    return {"permissionDecision": "allow", "updatedInput": given, **note}


def reply(event: HookEvent, verdict: Verdict) -> HookReply:
    if isinstance(verdict, Allow):
        return HookReply(hook_format.output(event.name, _allowing(event, verdict)))
    if isinstance(verdict, Approve):
        return HookReply(hook_format.output(event.name, {"decision": {"behavior": "allow"}}))
    output = hook_format.output(event.name, hook_format.words(event.name, verdict))
    if isinstance(verdict, Deny):
        return HookReply(output, _BLOCKING_STATUS, verdict.reason)
    return HookReply(output)
