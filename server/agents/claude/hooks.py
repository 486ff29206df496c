"""Translates Claude Code's hook events, and the verdicts on them."""

from pathlib import Path
from typing import Any

import psutil
from pydantic import Field

from protocol.base import Model, PathText, Text
from protocol.hook import HookEvent, HookReply
from protocol.jsonrpc import parse_params
from server.agents import hook_format
from server.agents.claude import requests, settings
from server.agents.command import Command
from server.agents.integration import Origin, Variables, could_write, own_files
from server.edits import notebook, replacing
from server.edits.file_edit import FileEdit, Reviewed, write
from server.edits.matching import Matching, Replacement
from server.gate.actions import (
    Action,
    Allow,
    Approve,
    Ask,
    AskPerson,
    Propose,
    RequestEnd,
    Resume,
    RunShell,
    RunTool,
    ToolEnd,
    Verdict,
)
from server.review.request import Subject

EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
# These only read, wait for the person, or wrap a subagent whose own tools are reported.
_NOT_WRITING = (
    *("Read", "Glob", "Grep", "LSP", "WebFetch", "WebSearch", "ToolSearch", "Agent", "Task"),
    *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "TodoWrite", "TaskCreate", "TaskGet"),
    *("TaskList", "TaskOutput", "TaskUpdate", "mcp__ide__getDiagnostics"),
)
_TOOL_EVENTS = ("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure")
EVENTS = _TOOL_EVENTS + hook_format.EDGE_EVENTS
# Only this prefix tells a background task's notice from the person's prompt.
TASK_NOTICE = "<task-notification>"
# How its edit tools find the text to replace, and what they do to the rest of the file.
MATCHING = Matching(
    quotes=True, fills_empty=True, removes_newline=True, encodings=("UTF-8", "UTF-16")
)


class _Payload(hook_format.Payload):
    permission_mode: str | None = None
    tool_response: Any = None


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
    return replacing.replace(name, replacements, MATCHING)


def agent_pid(variables: Variables) -> int | None:
    return int(pid) if (pid := variables.get("CLAUDE_PID", "")).isdecimal() else None


def project(variables: Variables) -> str | None:
    return variables.get("CLAUDE_PROJECT_DIR") or None


def _is_from_copilot(payload: dict[str, Any]) -> bool:
    """Copilot CLI runs a project's Claude Code hooks too, with payloads of its own making."""
    given = payload.get("tool_input")
    is_patch = isinstance(given, str)
    has_its_keys = isinstance(given, dict) and "path" in given and "file_path" not in given
    is_its_edit = payload.get("tool_name") in EDIT_TOOLS and (is_patch or has_its_keys)
    return is_its_edit or ("timestamp" in payload and "permission_mode" not in payload)


def translate(event: HookEvent) -> Action | None:
    if event.name not in EVENTS or _is_from_copilot(event.payload):
        return None
    tool = event.payload.get("tool_name")
    is_asking = (
        event.name == "PermissionRequest" and isinstance(tool, str) and tool not in EDIT_TOOLS
    )
    is_answered = event.name.startswith("PostToolUse") and tool in (
        requests.QUESTION,
        requests.PLAN,
    )
    if event.name in _TOOL_EVENTS and not (
        is_asking or is_answered or could_write(tool, _NOT_WRITING)
    ):
        return None
    call = parse_params(_Payload, event.payload, event.name)
    origin = Origin(
        conversation=call.session_id,
        folder=call.cwd,
        subagent=call.agent_id or None,
        subagent_kind=call.agent_type,
    )
    if is_asking:
        return _request(event, call, origin)
    if is_answered:
        return RequestEnd(**origin, key=_asked_key(call), takes_note=True)
    if event.name in _TOOL_EVENTS:
        return _tool_action(event, call, origin)
    if str(call.prompt).lstrip().startswith(TASK_NOTICE):
        return Resume(**origin)
    return hook_format.edge(event.name, call, origin)


def _asked_key(call: _Payload) -> str:
    """PermissionRequest has no id, so a call is named by its subagent and what it acts on."""
    given = call.tool_input if isinstance(call.tool_input, dict) else {}
    target = given.get("file_path") or given.get("notebook_path") or given.get("command")
    return f"{call.agent_id} {target or call.tool_name}"


def _request(event: HookEvent, call: _Payload, origin: Origin) -> AskPerson | None:
    command = _command_line(event)
    is_scripted = event.variables.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    if (
        is_scripted
        or call.permission_mode == "dontAsk"
        or (command and command.given("-p", "--print"))
    ):
        return None
    is_edit = call.tool_name in EDIT_TOOLS
    subject = Subject(kind="permission") if is_edit else requests.subject(event.payload)
    return AskPerson(
        **origin,
        key=_asked_key(call),
        subject=subject,
        is_answerable=(is_edit or subject.kind != "permission") and _may_answer_prompt(event),
        # A subagent in the background shows its prompt only after the hooks.
        hides_prompt=bool(call.agent_id),
        is_waiting=requests.own_report(settings.home(event.variables), agent_pid(event.variables)),
        powershell=call.tool_name == "PowerShell",
    )


def _tool_action(event: HookEvent, call: _Payload, origin: Origin) -> Action:
    tool = call.tool_name
    asking = event.name == "PermissionRequest"
    given = call.tool_input if isinstance(call.tool_input, dict) else {}
    asked_key = _asked_key(call)
    key = call.tool_use_id or asked_key
    if event.name.startswith("PostToolUse"):
        response = call.tool_response if isinstance(call.tool_response, dict) else {}
        return ToolEnd(
            **origin,
            key=key,
            asked_key=asked_key,
            leaves_running=tool == "Monitor" or bool(response.get("backgroundTaskId")),
        )
    if tool in EDIT_TOOLS:
        return Propose(
            **origin,
            key=key,
            edits=lambda: [_edit(tool, given)],
            is_own=own_files(settings.home(event.variables), "plans", "projects/*/memory"),
            asking=asking,
            own_prompt=_request(event, call, origin) if asking else None,
            is_planning=call.permission_mode == "plan",
            # In dontAsk mode, to ask is to refuse.
            has_ide_route=tool in ("Edit", "Write") and call.permission_mode != "dontAsk",
            takes_input=not asking or _may_answer_prompt(event),
            takes_note=not asking,
        )
    if tool in requests.SHELLS:
        command = str(given.get("command", ""))
        return RunShell(**origin, key=key, command=command, powershell=tool == "PowerShell")
    return RunTool(**origin, key=key)


def _command_line(event: HookEvent) -> Command | None:
    """Return how Claude Code was started, or None if its process cannot be seen."""
    try:
        pid = agent_pid(event.variables)
        return Command("claude", psutil.Process(pid).cmdline()[1:] if pid else [])
    except (psutil.Error, OverflowError):
        return None


def _may_answer_prompt(event: HookEvent) -> bool:
    """Return whether an "allow" in PermissionRequest can overrule none of the user's rules.

    It would overrule plan mode, except for the tools that plan mode is meant for. It would also
    beat a slower hook of the user's that denies, since Claude Code takes the first reply.
    """
    tool = event.payload["tool_name"]
    is_planning = event.payload.get("permission_mode") == "plan"
    if is_planning and tool not in (requests.QUESTION, requests.PLAN):
        return False
    if (command := _command_line(event)) is None:
        # Its flags may name other hooks, and cannot be seen.
        return False
    folder = Path(project(event.variables) or event.payload.get("cwd") or "/")
    return not settings.has_other_hook(command, folder, event.variables, event.name, tool)


def _explicit(tool: str, given: dict[str, Any], file: Reviewed) -> dict[str, Any]:
    """Return the tool input that writes exactly the reviewed text."""
    after = file.after or ""
    if tool == "NotebookEdit":
        kept = {"edit_mode": "replace"} if after and given.get("edit_mode") == "delete" else {}
        return {**given, "new_source": after, **kept}
    if tool == "Write":
        return {**given, "content": after}
    whole = replacing.explicit(file.edit.name, file.before, after, MATCHING)
    step = {"old_string": whole.old, "new_string": whole.new, "replace_all": False}
    return {**given, "edits": [step]} if tool == "MultiEdit" else {**given, **step}


def _allowing(event: HookEvent, verdict: Allow) -> dict[str, Any]:
    given = event.payload["tool_input"]
    if not verdict.as_proposed:
        given = _explicit(event.payload["tool_name"], given, verdict.files[0])
    # The input is sent even if it is unchanged. Of two hooks that rewrite it the slower one wins,
    # and ours has waited for a person.
    if event.name == "PermissionRequest":
        decision = {"behavior": "allow", "updatedInput": given}
        return {"decision": decision} if _may_answer_prompt(event) else {}
    return {"updatedInput": given, **({"additionalContext": verdict.note} if verdict.note else {})}


def reply(event: HookEvent, verdict: Verdict) -> HookReply:
    match verdict:
        case Ask():
            fields: dict[str, Any] = {"permissionDecision": "ask"}
        case Allow():
            fields = _allowing(event, verdict)
        case Approve():
            fields = {"decision": requests.decision(event.payload, verdict)}
        case _:
            fields = hook_format.words(event.name, verdict)
    return HookReply(hook_format.output(event.name, fields))
