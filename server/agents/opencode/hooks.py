"""Translates the events that our plugin passes on from OpenCode, and the verdicts on them."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from protocol.base import CamelModel, PathText, Text
from protocol.hook import HookEvent, HookReply
from protocol.jsonrpc import parse_params
from server.agents.integration import Origin, agent_home, could_write, own_files
from server.agents.opencode import requests
from server.edits import patching, replacing
from server.edits.file_edit import Computed, EditError, FileEdit, Reviewed
from server.edits.hunks import Dialect
from server.edits.matching import Matching, Replacement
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
from server.review.text import BOM

EDIT_TOOLS = ("edit", "write", "apply_patch")
_SHELL = "bash"
# These only read, wait for the person, or wrap a subagent whose own tools are reported.
NOT_WRITING = (
    *("read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch", "skill"),
    *("question", "todowrite", "task"),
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
# How its edit tools find the text to replace, and what they do to the rest of the file.
MATCHING = Matching(spacing=True, typos=True, mixed="CRLF", expands_dollars=True)
# How its apply_patch reads a patch.
DIALECT = Dialect(lenient=True, absorbs_blank=True, keeps_bom=True, endings="patch")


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
    all_tools: bool = False


class _Edit(CamelModel):
    file_path: PathText
    old_string: Text
    new_string: Text
    replace_all: bool = False


class _Write(CamelModel):
    file_path: PathText
    content: Text


class _Patch(CamelModel):
    patch_text: Text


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
    )
    if event.name in requests.EVENTS:
        return requests.translate(event, origin)
    action = (_tool_action if event.name in _TOOL_EVENTS else _edge)(event, call, origin)
    return action and replace(action, reports_all_tools=call.all_tools)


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
        takes_note = event.name == _AFTER and call.tool in (*EDIT_TOOLS, _SHELL)
        return ToolEnd(**origin, key=call.call, takes_note=takes_note)
    if call.tool in EDIT_TOOLS:
        data = agent_home(event.variables, "XDG_DATA_HOME", ".local/share")
        return Propose(
            **origin,
            key=call.call,
            edits=lambda: [_exactly(e) if asking else e for e in _edits(call.tool, call.args)],
            is_own=own_files(data / "opencode", "plans"),
            asking=asking,
            own_prompt=requests.of_edit(origin, call.call) if asking else None,
            # By the time it asks, OpenCode has computed what it will write.
            takes_input=not asking,
            takes_note=False,
        )
    if asking:
        return None
    if call.tool != _SHELL:
        return RunTool(**origin, key=call.call)
    shell = parse_params(_Shell, call.args, call.tool)
    origin["folder"] = str(Path(call.directory or "", shell.workdir or ""))
    windows = sys.platform == "win32"
    return RunShell(**origin, key=call.call, command=shell.command, powershell=windows)


def _edits(tool: str, args: Any) -> list[FileEdit]:
    if tool == "apply_patch":
        return patching.edits(parse_params(_Patch, args, tool).patch_text, DIALECT)
    if tool == "write":
        write = parse_params(_Write, args, tool)
        return [FileEdit(write.file_path, lambda old: _written(old, write.content), reads=False)]
    edit = parse_params(_Edit, args, tool)
    step = Replacement(edit.old_string, edit.new_string, edit.replace_all)
    return [replacing.replace(edit.file_path, [step], MATCHING)]


def _written(old: str | None, content: str) -> Computed:
    keeps_bom = (old or "").startswith(BOM) and not content.startswith(BOM)
    return Computed(BOM + content if keeps_bom else content)


def _exactly(edit: FileEdit) -> FileEdit:
    """Refuse a loose match. OpenCode might match otherwise, and takes no new input by now."""

    def compute(text: str | None) -> Computed:
        if not (computed := edit.compute(text)).exact:
            raise EditError(
                f"It fits {edit.name} only loosely. Read the file, and quote it exactly."
            )
        return computed

    return replace(edit, compute=compute)


def _explicit(tool: str, *files: Reviewed) -> dict[str, object]:
    """Return the tool arguments that write exactly the reviewed text."""
    if tool == "apply_patch":
        return {"patchText": patching.explicit(files, DIALECT)}
    name = files[0].edit.name
    before, after = files[0].before, files[0].after or ""
    if tool == "write":
        if _written(before, after).text != after:
            raise EditError(f"it would keep the BOM of {name}.")
        return {"content": after}
    if after == (before or ""):
        # OpenCode would fail the call, and a failed call carries no note.
        raise EditError(f"it leaves {name} as it is.")
    whole = replacing.explicit(name, before, after, MATCHING)
    return {"oldString": whole.old, "newString": whole.new, "replaceAll": False}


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
                fields["args"] = _explicit(event.payload["tool"], *verdict.files)
            return HookReply(fields)
    return HookReply()
