"""OpenCode 1.x. It has no hook commands, so our plugin (plugin.js) runs them."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from protocol.base import CamelModel, PathText, Text
from protocol.jsonrpc import parse_params
from protocol.policy import Gate
from server.agents.integration import Launch
from server.agents.opencode import launching
from server.edits import patching, replacing
from server.edits.file_edit import Computed, EditError, FileEdit, Reviewed
from server.edits.replacing import Replacement
from server.gate.actions import (
    Action,
    Allow,
    Deny,
    Propose,
    RunShell,
    Tell,
    ToolEnd,
    TurnEdge,
    Verdict,
)
from server.install.wiring import HOLD_SECONDS, OwnFile, Wiring, hook_file, hook_words
from server.review.text import BOM

_BEFORE, _AFTER, _FAILED = "tool.execute.before", "tool.execute.after", "tool.failed"
_ASKED, _PROMPT, _IDLE = "permission.asked", "chat.message", "session.idle"
_EDITS, _SHELL = ("edit", "write", "apply_patch"), "bash"

TITLE = "OpenCode"
# OpenCode itself would wait for ever.
HOLDING_EVENTS = {_BEFORE: HOLD_SECONDS, _ASKED: HOLD_SECONDS}


class _Payload(CamelModel):
    directory: str | None = None
    session: str = Field("", alias="sessionID")
    call: str = Field("", alias="callID")
    tool: str = ""
    args: Any = None
    prompt: Any = None
    parent: str | None = Field(None, alias="parentID")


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


def translate(event: str, payload: dict[str, Any]) -> Action | None:
    if event not in (_PROMPT, _IDLE) and payload.get("tool") not in (*_EDITS, _SHELL):
        return None
    call = parse_params(_Payload, payload, event)
    action = _action(event, call)
    return action and replace(action, parent=call.parent, project=call.directory)


def _action(event: str, call: _Payload) -> Action | None:
    session, folder, key = call.session, call.directory, call.call
    if event in (_PROMPT, _IDLE):
        begins = event == _PROMPT
        return TurnEdge(
            session=session,
            folder=folder,
            begins=begins,
            prompt=str(call.prompt or ""),
            stops=not begins,
            # The plugin ends the hooks that were waiting.
            withdraws=False,
            takes_note=begins and not call.parent,
        )
    if event in (_AFTER, _FAILED) and call.tool in (*_EDITS, _SHELL):
        return ToolEnd(session=session, folder=folder, key=key, takes_note=event == _AFTER)
    if event == _BEFORE and call.tool == _SHELL:
        shell = parse_params(_Shell, call.args, call.tool)
        return RunShell(
            session=session,
            folder=str(Path(folder or "", shell.workdir or "")),
            key=key,
            command=shell.command,
            powershell=sys.platform == "win32",
        )
    if event not in HOLDING_EVENTS or call.tool == _SHELL:
        return None
    asking = event == _ASKED
    return Propose(
        session=session,
        folder=folder,
        key=key,
        edits=lambda: [_exactly(e) if asking else e for e in _edits(call.tool, call.args)],
        asking=asking,
        # By the time it asks, OpenCode has computed what it will write.
        takes_input=not asking,
        takes_note=False,
    )


def _edits(tool: str, args: Any) -> list[FileEdit]:
    if tool == "apply_patch":
        return patching.edits(parse_params(_Patch, args, tool).patch_text, patching.OPENCODE)
    if tool == "write":
        write = parse_params(_Write, args, tool)
        return [FileEdit(write.file_path, lambda old: _written(old, write.content), reads=False)]
    edit = parse_params(_Edit, args, tool)
    step = Replacement(edit.old_string, edit.new_string, edit.replace_all)
    return [replacing.replace(edit.file_path, [step], replacing.OPENCODE)]


def _written(old: str | None, content: str) -> Computed:
    keeps_bom = (old or "").startswith(BOM) and not content.startswith(BOM)
    return Computed(BOM + content if keeps_bom else content)


def _exactly(edit: FileEdit) -> FileEdit:
    """After a loose match OpenCode's result could differ from ours, and can no longer be set."""

    def compute(text: str | None) -> Computed:
        if not (computed := edit.compute(text)).exact:
            raise EditError(
                f"It fits {edit.name} only loosely. Read the file, and quote it exactly."
            )
        return computed

    return replace(edit, compute=compute)


def answer(event: str, payload: dict[str, Any], verdict: Verdict) -> dict[str, Any]:
    match verdict:
        case Deny(reason):
            return {"deny": reason}
        case Tell(note):
            return {"note": note}
        case Allow():
            args = (
                {} if verdict.as_proposed else {"args": _explicit(payload["tool"], *verdict.files)}
            )
            return {"reviewed": "accepted" if verdict.skips_prompt else "partly", **args}
    return {}


def _explicit(tool: str, *files: Reviewed) -> dict[str, object]:
    if tool == "apply_patch":
        return {"patchText": patching.explicit(files, patching.OPENCODE)}
    name, before, after = files[0].edit.name, files[0].before, files[0].after or ""
    if tool == "write":
        if _written(before, after).text != after:
            raise EditError(f"it would keep the BOM of {name}.")
        return {"content": after}
    if after == (before or ""):
        # OpenCode would fail the call, and a failed call carries no note.
        raise EditError(f"it leaves {name} as it is.")
    whole = replacing.explicit(name, before, after, replacing.OPENCODE)
    return {"oldString": whole.old, "newString": whole.new, "replaceAll": False}


def _plugin() -> str:
    events = (_BEFORE, _AFTER, _FAILED, _ASKED, _PROMPT, _IDLE)
    values = {
        "script": str(hook_file()),
        "editTools": _EDITS,
        "shellTool": _SHELL,
        "commands": {event: hook_words("opencode", event) for event in events},
    }
    template = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
    return template.replace('JSON.parse("{}")', json.dumps(values, indent=2), 1)


def wiring(project: Path | None) -> Wiring:
    # OpenCode uses this folder on macOS and Windows too.
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
    file = (project / ".opencode" if project else config) / "plugins/code-preview.js"
    return Wiring([OwnFile(file, _plugin())], ["Restart OpenCode."])


def launch(arguments: list[str], gate: Gate) -> Launch:
    return launching.with_plugin(arguments, gate, _plugin())
