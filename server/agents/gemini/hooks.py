"""Translates Gemini CLI's hook events, and the verdicts on them."""

import re
import sys
from pathlib import Path
from typing import Any

from pydantic import Field

from protocol.base import Model, PathText, ShortText, Text
from protocol.hook import HookEvent, HookReply
from protocol.jsonrpc import parse_params
from protocol.request import RequestKind
from server.agents import request_format
from server.agents.gemini import edit_tools, settings
from server.agents.integration import Origin, could_write, own_files
from server.gate.actions import (
    Action,
    AgentStart,
    Allow,
    AskPerson,
    Deny,
    Propose,
    RequestEnd,
    RunShell,
    RunTool,
    Tell,
    ToolEnd,
    TurnEdge,
    Verdict,
)
from server.review.request import Subject

EDIT_TOOLS = ("replace", "write_file")
_SHELL = "run_shell_command"
_QUESTION = "ask_user"
# These only read, wait for the person, or wrap a subagent whose own tools are reported. A subagent
# ends before the tool that started it does, and its events look like its parent's.
_NOT_WRITING = (
    *("read_file", "read_many_files", "glob", "grep_search", "list_directory", "web_fetch"),
    *("google_web_search", "activate_skill", "enter_plan_mode", "exit_plan_mode"),
    *("write_todos", "update_topic", "invoke_agent", "complete_task"),
)
PROMPT = "BeforeAgent"
_TOOL_EVENTS = ("BeforeTool", "AfterTool")
EVENTS = (*_TOOL_EVENTS, "SessionStart", PROMPT, "AfterAgent", "SessionEnd", "Notification")
WAITING_EVENTS = {"BeforeTool": 60}
# What a shell command's result says if any of it still runs.
_IN_BACKGROUND = re.compile(r"Command (is running in|moved to) background|Background PIDs: ")
_REQUEST_KINDS: dict[str, RequestKind] = {"exec": "command", "exit_plan_mode": "plan"}
_OWN_FILES = ("tmp/*/plans", "tmp/*/*/plans", "tmp/*/memory")


class _Payload(Model):
    session_id: ShortText
    cwd: PathText | None = None
    prompt: Any = None
    source: Any = None
    tool_name: str = ""
    tool_input: dict[str, Any] = Field(default_factory=dict)
    tool_response: Any = None
    notification_type: str = ""
    message: str = ""
    details: dict[str, Any] = Field(default_factory=dict)


class _Shell(Model):
    command: Text
    dir_path: ShortText | None = None


def translate(event: HookEvent) -> Action | None:
    if event.name not in EVENTS:
        return None
    if event.name in _TOOL_EVENTS and not could_write(event.payload.get("tool_name"), _NOT_WRITING):
        return None
    call = parse_params(_Payload, event.payload, event.name)
    origin = Origin(conversation=call.session_id, folder=call.cwd, project=call.cwd)
    if event.name in _TOOL_EVENTS:
        return _tool_action(event, call, origin)
    if event.name == "Notification":
        return _request(call, origin)
    if event.name == "SessionStart":
        return AgentStart(**origin, clears=call.source == "clear")
    return TurnEdge(
        **origin,
        begins=event.name == PROMPT,
        prompt=str(call.prompt or ""),
        stops=event.name == "AfterAgent",
        exits=event.name == "SessionEnd",
        # Ctrl-C at its prompt closes no diff, and it opens no other until that one is answered.
        withdraws_diffs=True,
        takes_note=event.name == PROMPT,
    )


def _request(call: _Payload, origin: Origin) -> Action | None:
    """Only this event shows that Gemini CLI asks, and it takes no answer."""
    kind = call.details.get("type")
    # A question's text is only in its BeforeTool.
    if call.notification_type != "ToolPermission" or kind == _QUESTION:
        return None
    if kind == "edit":
        name = str(call.details.get("filePath"))
        subject = Subject(kind="permission", text=f"Edit {call.details.get('fileName', name)}")
        return AskPerson(**origin, key=name, subject=subject, diff_name=name)
    text = str(call.details.get("command") or call.message)
    subject = Subject(kind=_REQUEST_KINDS.get(str(kind), "permission"), text=text)
    return AskPerson(**origin, key=f"{_SHELL} {text}", subject=subject)


def _tool_action(event: HookEvent, call: _Payload, origin: Origin) -> Action:
    tool = call.tool_name
    if tool == _QUESTION and event.name == "AfterTool":
        return RequestEnd(**origin, key=tool)
    if tool == _QUESTION:
        return AskPerson(
            **origin, key=tool, subject=request_format.questions(call.tool_input, tool)
        )
    # Calls have no id, and a correction changes all of an edit's input but its file.
    key = f"{tool} {call.tool_input.get('command' if tool == _SHELL else 'file_path')}"
    if event.name == "AfterTool":
        goes_on = tool == _SHELL and _IN_BACKGROUND.search(str(call.tool_response)) is not None
        return ToolEnd(**origin, key=key, leaves_running=goes_on)
    if tool in EDIT_TOOLS:
        return Propose(
            **origin,
            key=key,
            edits=lambda: [edit_tools.edit(event)],
            is_own=own_files(settings.home(event.variables), *_OWN_FILES),
            takes_note=False,
        )
    if tool != _SHELL:
        return RunTool(**origin, key=key)
    shell = parse_params(_Shell, call.tool_input, _SHELL)
    origin["folder"] = call.cwd and str(Path(call.cwd, shell.dir_path or ""))
    return RunShell(**origin, key=key, command=shell.command, powershell=sys.platform == "win32")


def _has_other_hook(event: HookEvent) -> bool:
    own = settings.read(Path(event.payload.get("cwd") or "/"), event.variables)
    return own.has_other_hook(event.name, event.payload["tool_name"])


def _has_edited(event: HookEvent) -> bool:
    response = event.payload.get("tool_response")
    has_failed = isinstance(response, dict) and bool(response.get("error"))
    return event.payload.get("tool_name") in EDIT_TOOLS and not has_failed


def reply(event: HookEvent, verdict: Verdict) -> HookReply:
    def specific(**fields: object) -> HookReply:
        return HookReply({"hookSpecificOutput": {"hookEventName": event.name, **fields}})

    match verdict:
        case Deny(reason):
            return HookReply({"decision": "deny", "reason": reason})
        # An edit's result quotes the new text, and only a denial can take the result's place.
        case Tell(note, withholds=True) if _has_edited(event):
            reason = f"The edit succeeded; only its result is hidden. {note}"
            return HookReply({"decision": "deny", "reason": reason})
        case Tell(note):
            return specific(additionalContext=note)
        case Allow(files=[file], as_proposed=False):
            return specific(tool_input=edit_tools.explicit(event, file))
        # An unchanged input is sent only to outrank another hook's rewrite, because Gemini CLI
        # tells the model that a hook has modified it.
        case Allow() if _has_other_hook(event):
            return specific(tool_input=event.payload["tool_input"])
    return HookReply()
