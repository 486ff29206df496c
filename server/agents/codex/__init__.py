"""Codex CLI. Each of its edits is a patch, which PreToolUse can replace."""

import hashlib
import sys
from pathlib import Path
from typing import Any

from protocol.base import Model, Text
from protocol.jsonrpc import parse_params
from protocol.policy import Gate
from server.agents import hook_format
from server.agents.codex import launching
from server.agents.integration import Launch
from server.edits import patching
from server.edits.file_edit import EditError, FileEdit
from server.gate.actions import Action, Allow, Propose, RunShell, ToolEnd, Verdict
from server.install import installing
from server.install.wiring import Entry, Wiring

TITLE = "Codex"
HOLDING_EVENTS = {"PreToolUse": 600, "PermissionRequest": 600}

_PATCH, _SHELL = "apply_patch", "Bash"
_TOOL_EVENTS = {
    "PreToolUse": (_PATCH, _SHELL),
    "PermissionRequest": (_PATCH,),
    "PostToolUse": (_PATCH, _SHELL),
}
# Whether each ends the waiting proposals. A model that calls its tools from a script can stop,
# and be prompted again, while that script still waits for us and would still write.
_TURN_EVENTS = {"UserPromptSubmit": False, "Stop": False, "Interrupt": True, "SessionEnd": True}


class _Payload(Model):
    session_id: str = ""
    cwd: str | None = None
    workspace_cwd: str | None = None
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: Any = None
    prompt: Any = None
    tool_target_is_remote: bool | None = None


class _Input(Model):
    command: Text


def _edits(call: _Payload) -> list[FileEdit]:
    if call.tool_target_is_remote:
        raise EditError("Its files are on another machine.")
    return patching.edits(parse_params(_Input, call.tool_input, _PATCH).command, patching.CODEX)


def _asked_key(call: _Payload) -> str:
    """PermissionRequest has no id, and drops the patch's final newline."""
    command = call.tool_input.get("command") if isinstance(call.tool_input, dict) else None
    return hashlib.sha256(str(command).strip().encode(errors="replace")).hexdigest()


def translate(event: str, payload: dict[str, Any]) -> Action | None:
    if event not in _TURN_EVENTS and payload.get("tool_name") not in _TOOL_EVENTS.get(event, ()):
        return None
    call = parse_params(_Payload, payload, event)
    session, folder, key = call.session_id, call.cwd, call.tool_use_id
    if event in _TURN_EVENTS:
        ends = _TURN_EVENTS[event]
        return hook_format.turn_edge(event, session, folder, call.prompt, withdraws=ends)
    if event == "PostToolUse":
        return ToolEnd(session=session, folder=folder, key=key, asked_key=_asked_key(call))
    if call.tool_name == _SHELL:
        command = parse_params(_Input, call.tool_input, _SHELL).command
        windows = sys.platform == "win32"
        return RunShell(
            session=session, folder=folder, key=key, command=command, powershell=windows
        )
    asking = event == "PermissionRequest"
    return Propose(
        session=session,
        folder=folder,
        project=call.workspace_cwd,
        key=_asked_key(call) if asking else key,
        edits=lambda: _edits(call),
        asking=asking,
        takes_input=not asking,
        takes_note=not asking,
        from_shared_server=True,
    )


def _fields(event: str, verdict: Verdict) -> dict[str, Any]:
    asking = event == "PermissionRequest"
    match verdict:
        case Allow(skips_prompt=True) if asking:
            return {"decision": {"behavior": "allow"}}
        case Allow(files=files, note=note) if not asking:
            fields: dict[str, Any] = {"additionalContext": note} if note else {}
            # Codex shows an "allow" that has no new input as a failed hook.
            if not verdict.as_proposed:
                patch = patching.explicit(files, patching.CODEX)
                fields |= {"permissionDecision": "allow", "updatedInput": {"command": patch}}
            return fields
    return hook_format.words(event, verdict)


def answer(event: str, payload: dict[str, Any], verdict: Verdict) -> dict[str, Any]:
    return hook_format.output(event, _fields(event, verdict))


def _hooks() -> dict[str, object]:
    """Codex asks for trust again whenever one of these changes."""
    events = {**_TOOL_EVENTS, **dict.fromkeys(_TURN_EVENTS, ())}
    return hook_format.entries("codex", events, HOLDING_EVENTS)


def wiring(project: Path | None) -> Wiring:
    file = launching.hooks_file(project)
    parts = [Entry(file, ("hooks", event), entry) for event, entry in _hooks().items()]
    folder = ["Trust this folder in Codex, which otherwise loads no hooks from it."]
    return Wiring(parts, [*(folder if project else []), launching.TRUST_STEP])


def launch(arguments: list[str], gate: Gate) -> Launch:
    places = [each for each in (None, Path.cwd()) if installing.is_installed(wiring(each))]
    return launching.with_hooks(arguments, _hooks(), places)
