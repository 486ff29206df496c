"""Translates Copilot CLI's hook events, and the verdicts on them."""

import re
from pathlib import Path
from typing import Any

from protocol.base import CamelModel, Model, PathText, Text
from protocol.hook import HookEvent, HookReply
from protocol.jsonrpc import parse_params
from protocol.request import RequestKind
from server.agents.integration import Origin, Variables, agent_home, could_write, own_files
from server.edits import patching, replacing
from server.edits.file_edit import FileEdit
from server.edits.hunks import Dialect
from server.edits.matching import Matching, Replacement
from server.gate.actions import (
    Action,
    AgentStart,
    Allow,
    AskPerson,
    Deny,
    Propose,
    RequestEnd,
    Resume,
    RunShell,
    RunTool,
    SubagentEdge,
    Tell,
    ToolEnd,
    TurnEdge,
    Verdict,
)
from server.review.request import Subject

EDIT_TOOLS = ("edit", "create", "apply_patch")
_SHELLS = ("bash", "powershell")
# These only read, or wrap a subagent whose own tools are reported.
_NOT_WRITING = (
    *("view", "glob", "grep", "rg", "web_fetch", "web_search", "skill", "report_intent", "task"),
    *("read_agent", "write_agent", "list_agents", "list_bash"),
)
_ASKING_TOOLS: dict[str, RequestKind] = {"ask_user": "question", "exit_plan_mode": "plan"}
PROMPT = "userPromptSubmitted"
_TOOL_EVENTS = ("preToolUse", "postToolUse", "postToolUseFailure")
EVENTS = (
    *_TOOL_EVENTS,
    *("sessionStart", PROMPT, "subagentStart", "subagentStop", "agentStop", "sessionEnd"),
    "notification",
)
WAITING_EVENTS = {"preToolUse": 30}
# Only this prefix tells a background task's notice from the person's prompt.
TASK_NOTICE = "<system_notification>"
# A shell command's result ends like this, unless the command still runs.
_EXITED = re.compile(r"with exit code -?\d+>")
# How its edit tools find the text to replace, and what they do to the rest of the file.
MATCHING = Matching(
    quotes=True,
    spacing=True,
    reindents=True,
    mixed="opening",
    needs_crlf=True,
    removes_newline=True,
    creates=False,
    has_every=False,
    overwrites=False,
)
# How its apply_patch reads a patch.
DIALECT = Dialect(
    lenient=True,
    reindents=True,
    inserts_at_anchor=True,
    overwrites=False,
    keeps_final_newline=True,
    absorbs_blank=True,
    endings="opening",
)


class _Payload(CamelModel):
    session_id: str = ""
    cwd: str | None = None
    agent_id: str | None = None
    parent_agent_id: str | None = None
    tool_name: str = ""
    tool_args: Any = None
    tool_result: Any = None
    prompt: Any = None
    message: str = ""


class _Edit(Model):
    path: PathText
    old_str: Text
    new_str: Text = ""


class _Create(Model):
    path: PathText
    file_text: Text


class _Patch(Model):
    input: Text


class _Shell(Model):
    command: str


def home(variables: Variables) -> Path:
    return agent_home(variables, "COPILOT_HOME", ".copilot")


def _arguments(call: _Payload) -> Any:
    """Return the tool's arguments as an object. A patch comes as a bare string."""
    return {"input": call.tool_args} if isinstance(call.tool_args, str) else call.tool_args


def _edits(call: _Payload) -> list[FileEdit]:
    tool = call.tool_name
    given = _arguments(call)
    if tool == "apply_patch":
        return patching.edits(parse_params(_Patch, given, tool).input, DIALECT)
    if tool == "create":
        new = parse_params(_Create, given, tool)
        return [replacing.overwrite(new.path, new.file_text, MATCHING)]
    edit = parse_params(_Edit, given, tool)
    step = Replacement(edit.old_str, edit.new_str)
    return [replacing.replace(edit.path, [step], MATCHING)]


def translate(event: HookEvent) -> Action | None:
    if event.name not in EVENTS:
        return None
    if event.name in _TOOL_EVENTS and not could_write(event.payload.get("toolName"), _NOT_WRITING):
        return None
    call = parse_params(_Payload, event.payload, event.name)
    # A subagent has a conversation of its own, whose id is the subagent's.
    subagent = call.agent_id if call.parent_agent_id else None
    origin = Origin(
        conversation=subagent or call.session_id,
        folder=call.cwd,
        subagent=subagent,
        parent=call.parent_agent_id,
    )
    if event.name == "notification":
        return _permission(event, call, origin)
    if call.tool_name in _ASKING_TOOLS:
        return _asking_tool(event, call, origin)
    if event.name in _TOOL_EVENTS:
        return _tool_action(event, call, origin)
    return _edge(event.name, str(call.prompt or ""), origin)


def _permission(event: HookEvent, call: _Payload, origin: Origin) -> Action | None:
    """Only this event shows that Copilot CLI asks, and it takes no answer."""
    if event.payload.get("notification_type") != "permission_prompt":
        return None
    command = call.message.removeprefix("Run command: ")
    subject = Subject(kind="permission" if command == call.message else "command", text=command)
    return AskPerson(**origin, key=f"bash {command}", subject=subject)


def _asking_tool(event: HookEvent, call: _Payload, origin: Origin) -> Action:
    tool = call.tool_name
    if event.name != "preToolUse":
        return RequestEnd(**origin, key=tool)
    given = call.tool_args if isinstance(call.tool_args, dict) else {}
    text = given.get("question") or given.get("message") or given.get("summary") or ""
    return AskPerson(**origin, key=tool, subject=Subject(kind=_ASKING_TOOLS[tool], text=str(text)))


def _edge(event: str, prompt: str, origin: Origin) -> Action:
    if event == "sessionStart":
        return AgentStart(**origin)
    if event.startswith("subagent") or origin["subagent"]:
        return SubagentEdge(**origin, begins=event in ("subagentStart", PROMPT))
    if prompt.lstrip().startswith(TASK_NOTICE):
        return Resume(**origin)
    return TurnEdge(
        **origin,
        begins=event == PROMPT,
        prompt=prompt,
        stops=event == "agentStop",
        exits=event == "sessionEnd",
        # An interrupt fires no event and leaves our hook running, so the next prompt is the first
        # sign of it. A stop withdraws nothing, since a subagent may outlast it.
        withdraws=event != "agentStop",
        takes_note=event == PROMPT,
    )


def _tool_action(event: HookEvent, call: _Payload, origin: Origin) -> Action:
    tool = call.tool_name
    command = parse_params(_Shell, call.tool_args, tool).command if tool in _SHELLS else ""
    # No event has an id. An edit's key leaves its input out, since that may be replaced.
    key = f"{tool} {command}"
    if event.name != "preToolUse":
        has_returned = tool in _SHELLS and event.name == "postToolUse"
        goes_on = has_returned and not _EXITED.search(str(call.tool_result)[-200:])
        return ToolEnd(**origin, key=key, leaves_running=goes_on, takes_note=False)
    if tool in _SHELLS:
        return RunShell(**origin, key=key, command=command, powershell=tool == "powershell")
    if tool not in EDIT_TOOLS:
        return RunTool(**origin, key=key)
    return Propose(
        **origin,
        key=key,
        edits=lambda: _edits(call),
        is_own=own_files(home(event.variables), "session-state/*/plan.md"),
        # No event tells whether Copilot CLI would ask.
        only_chance=True,
    )


def _explicit(call: _Payload, verdict: Allow) -> object:
    """Return the tool arguments that write exactly the reviewed text."""
    if call.tool_name == "apply_patch":
        patch = patching.explicit(verdict.files, DIALECT)
        return patch if isinstance(call.tool_args, str) else {**call.tool_args, "input": patch}
    (file,) = verdict.files
    if call.tool_name == "create":
        return {**_arguments(call), "file_text": file.after}
    whole = replacing.explicit(file.edit.name, file.before, file.after or "", MATCHING)
    return {**_arguments(call), "old_str": whole.old, "new_str": whole.new}


def reply(event: HookEvent, verdict: Verdict) -> HookReply:
    match verdict:
        case Deny(reason):
            return HookReply({"permissionDecision": "deny", "permissionDecisionReason": reason})
        case Tell(note):
            return HookReply({"additionalContext": note})
        case Allow(note=note):
            fields: dict[str, Any] = {"additionalContext": note} if note else {}
            if not verdict.as_proposed:
                call = parse_params(_Payload, event.payload, event.name)
                fields["modifiedArgs"] = _explicit(call, verdict)
            return HookReply(fields)
    return HookReply()
