"""Translates the events that our extension passes on from pi, and the verdicts on them."""

from typing import Any

from pydantic import Field

from protocol.base import CamelModel, PathText, Text
from protocol.hook import HookEvent, HookReply
from protocol.jsonrpc import parse_params
from server.agents.integration import Origin, could_write
from server.agents.javascript import resolved
from server.agents.pi import edit_tool
from server.edits import file_edit
from server.edits.file_edit import EditError, FileEdit, Reviewed
from server.edits.matching import Replacement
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
from server.install.wiring import WAIT_SECONDS
from server.review.request import Subject

EDIT_TOOLS = ("edit", "write")
_SHELLS = ("bash", "powershell")
NOT_WRITING = ("read", "grep", "find", "ls", "tool_search")
PROMPT = "prompt"
_START = "session_start"
_STOP = "agent_settled"
_EXIT = "session_shutdown"
_BEFORE = "tool_call"
_AFTER = "tool_result"
_DIALOG = "ui_prompt_start"
_DIALOG_END = "ui_prompt_end"
EVENTS = (_START, PROMPT, _BEFORE, _AFTER, _DIALOG, _DIALOG_END, _STOP, _EXIT)
# pi itself would wait for ever.
WAITING_EVENTS = {_BEFORE: WAIT_SECONDS}


class _Payload(CamelModel):
    conversation: str = Field("", alias="sessionId")
    cwd: str | None = None
    # For a subagent: the conversation and the folder of the pi that the person started.
    parent: str | None = None
    project: str | None = None
    tool_name: str = ""
    tool_call_id: str = ""
    input: Any = None
    prompt: str = ""
    # An extension sent the prompt.
    is_synthetic: bool = False
    takes_note: bool = False
    # Why a conversation starts. It is "new" after `/new`.
    reason: str = ""
    aborted: bool = False
    title: str = "A dialog"


class _Replacement(CamelModel):
    old_text: Text
    new_text: Text


class _Edit(CamelModel):
    path: PathText
    edits: list[_Replacement] = Field(min_length=1)


class _Write(CamelModel):
    path: PathText
    content: Text


class _Shell(CamelModel):
    command: str


def translate(event: HookEvent) -> Action | None:
    if event.name not in EVENTS:
        return None
    call = parse_params(_Payload, event.payload, event.name)
    origin = Origin(
        conversation=call.conversation,
        folder=call.cwd,
        project=call.project or call.cwd,
        subagent=call.conversation if call.parent else None,
        parent=call.parent,
    )
    if event.name in (_BEFORE, _AFTER):
        is_watched = could_write(call.tool_name, NOT_WRITING)
        return _tool_action(event, call, origin) if is_watched else None
    if event.name == _DIALOG:
        subject = Subject(kind="permission", text=call.title)
        return AskPerson(**origin, key=_DIALOG, subject=subject, is_waiting=lambda: True)
    if event.name == _DIALOG_END:
        return RequestEnd(**origin, key=_DIALOG)
    return _edge(event.name, call, origin)


def _edge(event: str, call: _Payload, origin: Origin) -> Action | None:
    if event == _START:
        return None if call.parent else AgentStart(**origin, clears=call.reason == "new")
    if call.parent:
        return SubagentEdge(**origin, begins=event == PROMPT)
    if call.is_synthetic:
        return Resume(**origin)
    return TurnEdge(
        **origin,
        begins=event == PROMPT,
        prompt=call.prompt,
        stops=event == _STOP and not call.aborted,
        exits=event == _EXIT,
        # The extension itself ends the hooks that were waiting.
        withdraws=False,
        takes_note=call.takes_note,
    )


def _tool_action(event: HookEvent, call: _Payload, origin: Origin) -> Action:
    key = call.tool_call_id
    if event.name == _AFTER:
        return ToolEnd(**origin, key=key, takes_note=call.takes_note)
    if call.tool_name in EDIT_TOOLS:
        return Propose(
            **origin,
            key=key,
            edits=lambda: [_edit(event, call)],
            only_chance=True,
            takes_note=False,
        )
    if call.tool_name not in _SHELLS:
        return RunTool(**origin, key=key)
    command = parse_params(_Shell, call.input, call.tool_name).command
    return RunShell(**origin, key=key, command=command, powershell=call.tool_name == "powershell")


def _edit(event: HookEvent, call: _Payload) -> FileEdit:
    def path(name: str) -> str:
        if name.startswith("file://"):
            # pi takes a URL too, but may find another file in it than Python would.
            raise EditError(f"{name} is a URL. Give the file's path.")
        return resolved(name, event.variables)

    if call.tool_name == "write":
        write = parse_params(_Write, call.input, call.tool_name)
        return file_edit.write(path(write.path), write.content)
    edit = parse_params(_Edit, call.input, call.tool_name)
    return edit_tool.edit(
        path(edit.path), [Replacement(e.old_text, e.new_text) for e in edit.edits]
    )


def _explicit(tool: str, file: Reviewed) -> dict[str, object]:
    """Return the tool's input that writes exactly the reviewed text."""
    if tool == "write":
        return {"content": file.after or ""}
    steps = edit_tool.explicit(file.edit.name, file.before or "", file.after or "")
    return {"edits": [{"oldText": step.old, "newText": step.new} for step in steps]}


def reply(event: HookEvent, verdict: Verdict) -> HookReply:
    match verdict:
        case Deny(reason):
            return HookReply({"deny": reason})
        case Tell(note):
            return HookReply({"note": note})
        case Allow(as_proposed=True):
            return HookReply({"input": {}})
        case Allow():
            return HookReply({"input": _explicit(event.payload["toolName"], *verdict.files)})
    return HookReply()
