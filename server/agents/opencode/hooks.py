"""Translates the events that our plugin passes on from OpenCode, and the verdicts on them."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import Field

from protocol.base import CamelModel
from protocol.hook import HookEvent, HookReply
from protocol.jsonrpc import parse_params
from server.agents.integration import Origin, Variables, agent_home, could_write, own_files
from server.agents.opencode import edit_tools, requests
from server.edits.file_edit import FileEdit
from server.gate.actions import (
    Action,
    AgentStart,
    Allow,
    Approve,
    Deny,
    Propose,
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

_SHELLS = ("bash", "shell")
# These only read, wait for the person, or wrap a subagent whose own tools are reported.
NOT_WRITING = (
    *("read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch", "skill"),
    *("question", "todowrite", "task", "subagent"),
)
PROMPT = "chat.message"
_LOADED = "plugin.loaded"
_IDLE = "session.idle"
_BEFORE = "tool.execute.before"
_ASKED = "permission.asked"
_AFTER = "tool.execute.after"
_TOOL_EVENTS = (_BEFORE, _ASKED, _AFTER, "tool.failed")
EVENTS = (*_TOOL_EVENTS, *requests.EVENTS, _LOADED, PROMPT, _IDLE)
# OpenCode itself would wait for ever.
WAITING_EVENTS = {_BEFORE: WAIT_SECONDS, _ASKED: WAIT_SECONDS}


class _Payload(CamelModel):
    directory: str | None = None
    conversation: str = Field("", alias="sessionID")
    call: str = Field("", alias="callID")
    tool: str = ""
    args: Any = None
    prompt: Any = None
    parent: str | None = Field(None, alias="parentID")
    subagent_kind: str | None = None
    # The message has no part that a person wrote.
    synthetic_prompt: bool = False
    leaves_running: bool = False
    # The first release's plugin names no version.
    major: int = 1
    # The plugin runs in version 2's service, which launches share.
    is_shared: bool = False


class _Shell(CamelModel):
    command: str
    workdir: str | None = None


def translate(event: HookEvent) -> Action | None:
    if event.name not in EVENTS:
        return None
    if event.name in _TOOL_EVENTS and not could_write(event.payload.get("tool"), NOT_WRITING):
        return None
    call = parse_params(_Payload, event.payload, event.name)
    origin = Origin(
        conversation=call.conversation,
        folder=call.directory,
        project=call.directory,
        subagent=call.conversation if call.parent else None,
        subagent_kind=call.subagent_kind,
        parent=call.parent,
        from_shared_server=call.is_shared,
    )
    if event.name in requests.EVENTS:
        return requests.translate(event, origin, call.major)
    return (_tool_action if event.name in _TOOL_EVENTS else _edge)(event, call, origin)


def _edge(event: HookEvent, call: _Payload, origin: Origin) -> Action:
    begins = event.name == PROMPT
    if event.name == _LOADED:
        return AgentStart(**origin)
    if call.parent:
        return SubagentEdge(**origin, begins=begins)
    if call.synthetic_prompt:
        return Resume(**origin)
    return TurnEdge(
        **origin,
        begins=begins,
        prompt=str(call.prompt or ""),
        stops=not begins,
        # The plugin itself ends the hooks that were waiting.
        withdraws=False,
        takes_note=begins,
    )


def _tool_action(event: HookEvent, call: _Payload, origin: Origin) -> Action | None:
    asking = event.name == _ASKED
    if event.name not in WAITING_EVENTS:
        # The plugin adds a note to the tool's text, and other tools' results may have none.
        takes_note = event.name == _AFTER and call.tool in (*edit_tools.NAMES, *_SHELLS)
        return ToolEnd(
            **origin, key=call.call, takes_note=takes_note, leaves_running=call.leaves_running
        )
    if call.tool in edit_tools.NAMES:
        return Propose(
            **origin,
            key=call.call,
            edits=lambda: _edits(event, call),
            is_own=_is_plan(call.major, event.variables),
            asking=asking,
            own_prompt=requests.of_edit(origin, call.call) if asking else None,
            # By the time it asks, OpenCode has computed what it will write.
            takes_input=not asking,
            takes_note=False,
        )
    if asking:
        return None
    if call.tool not in _SHELLS:
        return RunTool(**origin, key=call.call)
    shell = parse_params(_Shell, call.args, call.tool)
    origin["folder"] = str(Path(call.directory or "", shell.workdir or ""))
    windows = sys.platform == "win32"
    return RunShell(**origin, key=call.call, command=shell.command, powershell=windows)


def _edits(event: HookEvent, call: _Payload) -> list[FileEdit]:
    edits = edit_tools.edits(call.major, call.tool, call.args, event.variables)
    return [edit_tools.exactly(edit) for edit in edits] if event.name == _ASKED else edits


def _is_plan(major: int, variables: Variables) -> Callable[[Path], bool]:
    if major == 1:
        data = agent_home(variables, "XDG_DATA_HOME", ".local/share")
        return own_files(data / "opencode", "plans")
    return own_files(Path(variables.get("HOME") or Path.home(), ".opencode"), "plan")


def reply(event: HookEvent, verdict: Verdict) -> HookReply:
    match verdict:
        case Deny(reason):
            return HookReply({"deny": reason})
        case Tell(note):
            return HookReply({"note": note})
        case Approve(always=always, answers=answers):
            return HookReply({"approve": "always" if always else "once", "answers": answers})
        case Allow():
            fields: dict[str, Any] = {"reviewed": "accepted" if verdict.skips_prompt else "partly"}
            if not verdict.as_proposed:
                major = event.payload.get("major", 1)
                fields |= edit_tools.explicit(major, event.payload["tool"], verdict.files)
            return HookReply(fields)
    return HookReply()
