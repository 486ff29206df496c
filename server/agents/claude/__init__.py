"""Claude Code's hooks. Where it has an IDE connection, they send each edit through that."""

import sys
from pathlib import Path
from typing import Any

from pydantic import Field

from protocol.base import Model, PathText, Text
from protocol.jsonrpc import parse_params
from protocol.policy import Gate
from server.agents import hook_format
from server.agents.claude import launching
from server.agents.integration import Launch
from server.edits import notebook, replacing
from server.edits.file_edit import FileEdit, Reviewed, write
from server.edits.replacing import CLAUDE, Replacement
from server.gate.actions import Action, Allow, Ask, Propose, RunShell, ToolEnd, Verdict
from server.install.wiring import Entry, Wiring

TITLE = "Claude Code"
HOLDING_EVENTS = {"PreToolUse": 600, "PermissionRequest": 600}

_EDITS, _SHELLS = ("Edit", "MultiEdit", "Write", "NotebookEdit"), ("Bash", "PowerShell")
_TOOL_EVENTS = {
    "PreToolUse": _EDITS + _SHELLS,
    "PermissionRequest": _EDITS,
    "PostToolUse": _EDITS + _SHELLS,
    "PostToolUseFailure": _EDITS + _SHELLS,
}
_TURN_EVENTS = ("UserPromptSubmit", "Stop", "SessionEnd")


class _Payload(Model):
    session_id: str = ""
    cwd: str | None = None
    permission_mode: str | None = None
    agent_id: str = ""
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: Any = None
    prompt: Any = None


class _Replacement(Model):
    old_string: Text
    new_string: Text
    replace_all: bool = False


class _File(Model):
    file_path: PathText


class _Write(_File):
    content: Text


class _MultiEdit(Model):
    edits: list[_Replacement] = Field(min_length=1)


class _NotebookEdit(Model):
    notebook_path: PathText
    new_source: Text = ""
    cell_id: Text | None = None
    cell_type: Text | None = None
    edit_mode: notebook.Mode = "replace"


def _edit(tool: str, given: Any) -> FileEdit:
    if tool == "NotebookEdit":
        cell = parse_params(_NotebookEdit, given, tool)
        return notebook.edit_cell(
            cell.notebook_path, cell.cell_id, cell.edit_mode, cell.new_source, cell.cell_type
        )
    name = parse_params(_File, given, tool).file_path
    if tool == "Write":
        return write(name, parse_params(_Write, given, tool).content)
    steps = parse_params(_MultiEdit, given, tool).edits if tool == "MultiEdit" else None
    steps = steps or [parse_params(_Replacement, given, tool)]
    replacements = [Replacement(s.old_string, s.new_string, s.replace_all) for s in steps]
    return replacing.replace(name, replacements, CLAUDE)


def translate(event: str, payload: dict[str, Any]) -> Action | None:
    if event not in _TURN_EVENTS and payload.get("tool_name") not in _TOOL_EVENTS.get(event, ()):
        return None
    # Copilot runs these hooks too. It adds a time, and has no permission mode.
    if "timestamp" in payload and "permission_mode" not in payload:
        return None
    call = parse_params(_Payload, payload, event)
    session, folder, tool = call.session_id, call.cwd, call.tool_name
    if event in _TURN_EVENTS:
        # A subagent may still be waiting, and Claude Code ends the hooks that it gives up.
        ends = event == "SessionEnd"
        return hook_format.turn_edge(event, session, folder, call.prompt, withdraws=ends)
    given = call.tool_input if isinstance(call.tool_input, dict) else {}
    # Copilot has its own keys in the input, or a patch in its place.
    copilots = isinstance(call.tool_input, str) or ("path" in given and "file_path" not in given)
    if copilots:
        return None
    # PermissionRequest has no id.
    asked = f"{call.agent_id} {given.get('file_path') or given.get('notebook_path')}"
    key = call.tool_use_id or asked
    if event.startswith("PostToolUse"):
        tells = event == "PostToolUse"
        return ToolEnd(session=session, folder=folder, key=key, asked_key=asked, takes_note=tells)
    if tool in _SHELLS:
        command, powershell = str(given.get("command", "")), tool == "PowerShell"
        return RunShell(
            session=session, folder=folder, key=key, command=command, powershell=powershell
        )
    return Propose(
        session=session,
        folder=folder,
        key=key,
        edits=lambda: [_edit(tool, given)],
        asking=event == "PermissionRequest",
        # In dontAsk mode, to ask is to refuse.
        has_ide_route=tool in ("Edit", "Write") and call.permission_mode != "dontAsk",
        takes_note=event == "PreToolUse",
    )


def _explicit(tool: str, given: dict[str, Any], file: Reviewed) -> dict[str, Any]:
    after = file.after or ""
    if tool == "NotebookEdit":
        kept = {"edit_mode": "replace"} if after and given.get("edit_mode") == "delete" else {}
        return {**given, "new_source": after, **kept}
    if tool == "Write":
        return {**given, "content": after}
    whole = replacing.explicit(file.edit.name, file.before, after, CLAUDE)
    step = {"old_string": whole.old, "new_string": whole.new, "replace_all": False}
    return {**given, "edits": [step]} if tool == "MultiEdit" else {**given, **step}


def _fields(event: str, payload: dict[str, Any], verdict: Verdict) -> dict[str, Any]:
    asking = event == "PermissionRequest"
    match verdict:
        case Ask():
            return {"permissionDecision": "ask"}
        case Allow(files=files, note=note):
            tool, given = payload["tool_name"], payload["tool_input"]
            new = {} if verdict.as_proposed else {"updatedInput": _explicit(tool, given, files[0])}
            if asking:
                return {"decision": {"behavior": "allow", **new}}
            return {
                "permissionDecision": "allow",
                **new,
                **({"additionalContext": note} if note else {}),
            }
    return hook_format.words(event, verdict)


def answer(event: str, payload: dict[str, Any], verdict: Verdict) -> dict[str, Any]:
    return hook_format.output(event, _fields(event, payload, verdict))


def _hooks() -> dict[str, object]:
    shell = {"shell": "powershell"} if sys.platform == "win32" else {}
    events = {**_TOOL_EVENTS, **dict.fromkeys(_TURN_EVENTS, ())}
    return hook_format.entries("claude", events, HOLDING_EVENTS, **shell)


def wiring(project: Path | None) -> Wiring:
    file = launching.settings_file(project)
    parts = [Entry(file, ("hooks", event), entry) for event, entry in _hooks().items()]
    return Wiring(parts, ["Restart Claude Code, and trust the folder if it asks."])


def launch(arguments: list[str], gate: Gate) -> Launch:
    return launching.with_hooks(arguments, gate, _hooks())
