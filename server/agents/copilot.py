"""GitHub Copilot CLI. An edit is reviewed in preToolUse, and confirmed in permissionRequest."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from protocol import json_text
from protocol.base import CamelModel, Model, PathText, Text
from protocol.jsonrpc import parse_params
from protocol.policy import Gate
from server import VERSION
from server.agents.integration import Launch
from server.edits import patching, replacing
from server.edits.file_edit import FileEdit
from server.gate.actions import (
    Action,
    Allow,
    Confirm,
    Deny,
    Propose,
    RunShell,
    Tell,
    ToolEnd,
    TurnEdge,
    Verdict,
)
from server.install import installing
from server.install.wiring import (
    HOLD_SECONDS,
    OwnFile,
    Wiring,
    hook_file,
    posix_command,
    powershell_command,
)
from server.system import paths

TITLE = "Copilot CLI"
HOLDING_EVENTS = {"preToolUse": 30}

_EDITS, _SHELLS = ("edit", "create", "apply_patch"), ("bash", "powershell")
_TOOL_EVENTS = {
    "preToolUse": _EDITS + _SHELLS,
    # Every tool that writes goes by this name here.
    "permissionRequest": ("edit",),
    "postToolUse": _EDITS + _SHELLS,
    "postToolUseFailure": _EDITS + _SHELLS,
}
# Whether each ends the waiting proposals. An interrupt fires no event and leaves our hook running,
# so the next prompt is the first sign of it. A subagent may outlast a stop.
_TURN_EVENTS = {"userPromptSubmitted": True, "agentStop": False, "sessionEnd": True}
# First arguments that start no conversation, and so need no wiring.
_COMMANDS = {
    *("app", "completion", "config", "help", "instruction", "login", "lsp", "mcp", "memories"),
    *("plugin", "sandbox", "sessions", "skill", "update", "version"),
    *("-h", "--help", "-v", "--version"),
}


class _Payload(CamelModel):
    session_id: str = ""
    cwd: str | None = None
    tool_name: str = ""
    tool_args: Any = None
    tool_input: Any = None
    prompt: Any = None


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


class _Permission(Model):
    file_path: PathText


def _arguments(call: _Payload) -> Any:
    """A string is the patch itself, or for another tool the JSON that older releases sent."""
    if not isinstance(given := call.tool_args, str):
        return given
    return {"input": given} if call.tool_name == "apply_patch" else json_text.load(given)


def _edits(call: _Payload) -> list[FileEdit]:
    tool, given = call.tool_name, _arguments(call)
    if tool == "apply_patch":
        return patching.edits(parse_params(_Patch, given, tool).input, patching.COPILOT)
    if tool == "create":
        new = parse_params(_Create, given, tool)
        return [replacing.overwrite(new.path, new.file_text, replacing.COPILOT)]
    edit = parse_params(_Edit, given, tool)
    step = replacing.Replacement(edit.old_str, edit.new_str)
    return [replacing.replace(edit.path, [step], replacing.COPILOT)]


def translate(event: str, payload: dict[str, Any]) -> Action | None:
    if event not in _TURN_EVENTS and payload.get("toolName") not in _TOOL_EVENTS.get(event, ()):
        return None
    call = parse_params(_Payload, payload, event)
    session, folder, tool = call.session_id, call.cwd, call.tool_name
    if event in _TURN_EVENTS:
        begins = event == "userPromptSubmitted"
        return TurnEdge(
            session=session,
            folder=folder,
            begins=begins,
            prompt=str(call.prompt or ""),
            stops=event == "agentStop",
            withdraws=_TURN_EVENTS[event],
            takes_note=begins,
        )
    if event == "permissionRequest":
        name = parse_params(_Permission, call.tool_input, event).file_path
        return Confirm(session=session, folder=folder, names=[name])
    # No event has an id. Edits run one at a time, and their input may be replaced on the way.
    command = parse_params(_Shell, _arguments(call), tool).command if tool in _SHELLS else ""
    key = f"{tool} {command}"
    if event != "preToolUse":
        return ToolEnd(session=session, folder=folder, key=key, takes_note=False)
    if tool in _SHELLS:
        powershell = tool == "powershell"
        return RunShell(
            session=session, folder=folder, key=key, command=command, powershell=powershell
        )
    # permissionRequest fires even where Copilot would not ask, so it cannot tell us that.
    return Propose(
        session=session, folder=folder, key=key, edits=lambda: _edits(call), only_chance=True
    )


def _explicit(call: _Payload, verdict: Allow) -> object:
    if call.tool_name == "apply_patch":
        patch = patching.explicit(verdict.files, patching.COPILOT)
        return patch if isinstance(call.tool_args, str) else {**call.tool_args, "input": patch}
    (file,) = verdict.files
    if call.tool_name == "create":
        return {**_arguments(call), "file_text": file.after}
    whole = replacing.explicit(file.edit.name, file.before, file.after or "", replacing.COPILOT)
    return {**_arguments(call), "old_str": whole.old, "new_str": whole.new}


def answer(event: str, payload: dict[str, Any], verdict: Verdict) -> dict[str, Any]:
    match verdict:
        case Allow() if event == "permissionRequest":
            return {"behavior": "allow"}
        case Deny(reason) if event == "preToolUse":
            return {"permissionDecision": "deny", "permissionDecisionReason": reason}
        case Tell(note):
            return {"additionalContext": note}
        case Allow(note=note):
            fields: dict[str, Any] = {"additionalContext": note} if note else {}
            if verdict.skips_prompt:
                fields["permissionDecision"] = "allow"
            if not verdict.as_proposed:
                fields["modifiedArgs"] = _explicit(parse_params(_Payload, payload, event), verdict)
            return fields
    return {}


def _hooks_file() -> str:
    def hook(event: str) -> object:
        return {
            "type": "command",
            **({"matcher": "|".join(_TOOL_EVENTS[event])} if event in _TOOL_EVENTS else {}),
            "bash": posix_command("copilot", event),
            "powershell": powershell_command("copilot", event),
            **({"timeoutSec": HOLD_SECONDS} if event in HOLDING_EVENTS else {}),
        }

    hooks = {event: [hook(event)] for event in (*_TOOL_EVENTS, *_TURN_EVENTS)}
    return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"


def wiring(project: Path | None) -> Wiring:
    home = Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")
    file = (project / ".github" if project else home) / "hooks" / "code-preview.json"
    trust = (
        "Copilot CLI skips a project's hooks until you trust the folder (with -p: --trust-folder)."
    )
    return Wiring(
        [OwnFile(file, _hooks_file())], ["Restart Copilot CLI.", *[trust] * bool(project)]
    )


def launch(arguments: list[str], gate: Gate) -> Launch:
    if arguments and arguments[0] in _COMMANDS:
        return Launch(arguments, interactive=False, edits=False)
    prints = any(word.partition("=")[0] in ("-p", "--prompt", "--acp") for word in arguments)
    interactive = sys.stdin.isatty() and sys.stdout.isatty() and not prints
    # A project's hooks do not count here, as they are skipped in a folder that is not trusted.
    if installing.is_installed(wiring(None)):
        return Launch(arguments, interactive=interactive)
    plugin = hook_file().with_name("copilot-plugin")
    manifest = {"name": paths.NAME, "version": VERSION}
    paths.write_private(plugin / "plugin.json", json.dumps(manifest))
    paths.write_private(plugin / "hooks.json", _hooks_file())
    return Launch(["--plugin-dir", str(plugin), *arguments], interactive=interactive)
