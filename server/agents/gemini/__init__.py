"""Gemini CLI. Its edits come over its IDE connection; hooks do what that protocol cannot."""

import os
import re
import sys
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from protocol import gemini
from protocol.base import Model, PathText, ShortText, Text
from protocol.jsonrpc import parse_params
from protocol.policy import Gate
from server.agents.gemini import discovery_files
from server.agents.integration import Launch
from server.edits import replacing
from server.edits.file_edit import EditError, FileEdit, Reviewed
from server.gate.actions import (
    Action,
    Allow,
    Ask,
    Deny,
    Propose,
    RunShell,
    Tell,
    ToolEnd,
    TurnEdge,
    Verdict,
)
from server.install import installing
from server.install.wiring import HOLD_SECONDS, Entry, Setting, Wiring, hook_command
from server.system import paths

TITLE = gemini.AGENT
HOLDING_EVENTS = {"BeforeTool": 60}

_SHELL = "run_shell_command"
_TOOLS = ("replace", "write_file", _SHELL)
_TOOL_EVENTS = ("BeforeTool", "AfterTool")
_TURN_EVENTS = ("BeforeAgent", "AfterAgent", "SessionEnd")
# Gemini CLI may drop the @ and the scheme, and decode the escape.
_REWRITTEN = re.compile(r"^@|^file://|%[0-9a-fA-F]{2}")

# First arguments that start no conversation.
_COMMANDS = {
    *("mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma"),
    "models",
    *("-h", "--help", "-v", "--version", "-l", "--list-extensions", "--list-sessions"),
}
_CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))


class _Event(Model):
    session_id: ShortText
    cwd: PathText | None = None
    prompt: Any = None


class _ToolEvent(_Event):
    tool_name: str
    tool_input: dict[str, Any] = Field(default_factory=dict)


class _Replace(Model):
    file_path: PathText
    old_string: Text
    new_string: Text
    allow_multiple: bool = False


class _Write(Model):
    file_path: PathText
    content: Text


class _Shell(Model):
    command: Text
    dir_path: ShortText | None = None


def translate(event: str, payload: dict[str, Any]) -> Action | None:
    if event in _TURN_EVENTS:
        turn = parse_params(_Event, payload, event)
        return TurnEdge(
            session=turn.session_id,
            folder=turn.cwd,
            begins=event == "BeforeAgent",
            prompt=str(turn.prompt or ""),
            stops=event == "AfterAgent",
            # Ctrl-C at its prompt closes no diff, and it opens no other until that one is answered.
            withdraws_diffs=True,
            takes_note=event == "BeforeAgent",
        )
    if event not in _TOOL_EVENTS or payload.get("tool_name") not in _TOOLS:
        return None
    call = parse_params(_ToolEvent, payload, event)
    # Calls have no id, and a correction changes the rest of the input.
    subject = call.tool_input.get("command" if call.tool_name == _SHELL else "file_path")
    key = f"{call.tool_name} {subject}"
    if event == "AfterTool":
        return ToolEnd(session=call.session_id, folder=call.cwd, key=key)
    if call.tool_name == _SHELL:
        return _shell(call, key)
    return Propose(
        session=call.session_id,
        folder=call.cwd,
        key=key,
        edits=partial(_edits, call),
        has_ide_route=True,
        takes_note=False,
    )


def _shell(call: _ToolEvent, key: str) -> RunShell:
    shell = parse_params(_Shell, call.tool_input, _SHELL)
    return RunShell(
        session=call.session_id,
        folder=call.cwd and str(Path(call.cwd, shell.dir_path or "")),
        project=call.cwd,
        key=key,
        command=shell.command,
        powershell=sys.platform == "win32",
    )


def _edits(call: _ToolEvent) -> list[FileEdit]:
    if call.tool_name == "write_file":
        write = parse_params(_Write, call.tool_input, call.tool_name)
        return [replacing.overwrite(_literal(write.file_path), write.content, replacing.GEMINI)]
    edit = parse_params(_Replace, call.tool_input, call.tool_name)
    replacement = replacing.Replacement(edit.old_string, edit.new_string, edit.allow_multiple)
    return [replacing.replace(_literal(edit.file_path), [replacement], replacing.GEMINI)]


def _literal(name: str) -> str:
    if found := _REWRITTEN.search(name):
        raise EditError(
            f"Because of its {found[0]}, {name} might be written under another name than the one "
            "reviewed. Give a plain absolute path."
        )
    return name


def answer(event: str, payload: dict[str, Any], verdict: Verdict) -> dict[str, Any]:
    match verdict:
        case Deny(reason):
            return {"decision": "deny", "reason": reason}
        case Ask():
            return {"decision": "ask"}
        case Tell(note):
            return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": note}}
        case Allow(files=[file], as_proposed=False):
            tool_input = _input_for(file, parse_params(_ToolEvent, payload, event))
            return {"hookSpecificOutput": {"hookEventName": event, "tool_input": tool_input}}
        case _:
            # Gemini CLI treats an "allow" like silence.
            return {}


def _input_for(file: Reviewed, call: _ToolEvent) -> dict[str, Any]:
    # Neither tool deletes a file.
    assert file.after is not None
    if call.tool_name == "write_file":
        return {**call.tool_input, "content": file.after}
    whole = replacing.explicit(file.edit.name, file.before, file.after, replacing.GEMINI)
    return {**call.tool_input, "old_string": whole.old, "new_string": whole.new}


def wiring(project: Path | None) -> Wiring:
    root = project or Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
    file = root / ".gemini" / "settings.json"
    hooks = [Entry(file, ("hooks", name), _group(name)) for name in _TOOL_EVENTS + _TURN_EVENTS]
    steps = ["Trust this folder in Gemini CLI, or it ignores these settings."] if project else []
    if _dials_out():
        steps.append(
            "In this container, start it with `code-preview run gemini` or set REMOTE_CONTAINERS=1."
        )
    return Wiring([Setting(file, ("ide", "enabled"), True), *hooks], steps)


def _group(event: str) -> dict[str, Any]:
    hook: dict[str, Any] = {
        "type": "command",
        "name": paths.NAME,
        "command": hook_command("gemini", event),
    }
    if event in HOLDING_EVENTS:
        hook["timeout"] = HOLD_SECONDS * 1000
    matcher = {"matcher": f"^({'|'.join(_TOOLS)})$"} if event in _TOOL_EVENTS else {}
    return {**matcher, "hooks": [hook]}


def _dials_out() -> bool:
    """In a container Gemini CLI seeks its IDE on the host, unless a variable says otherwise."""
    says_otherwise = os.environ.get("REMOTE_CONTAINERS") or os.environ.get("SSH_CONNECTION")
    return not says_otherwise and any(mark.exists() for mark in _CONTAINER_MARKS)


def launch(arguments: list[str], gate: Gate) -> Launch:
    if arguments and arguments[0] in _COMMANDS:
        return Launch(arguments, interactive=False, edits=False)
    interactive = sys.stdin.isatty() and sys.stdout.isatty() and not gemini.prints(arguments)
    environment = {"REMOTE_CONTAINERS": "1"} if _dials_out() else {}
    daemons = list(discovery_files.written_by("*").values())
    if len(daemons) == 1:
        # It settles the choice when another IDE has this workspace open too.
        environment["GEMINI_CLI_IDE_SERVER_PORT"] = str(daemons[0].port)
    installed = any(installing.is_installed(wiring(place)) for place in (Path.cwd(), None))
    warnings = _about_flags(arguments, gate)
    if not installed:
        warnings.append(
            "Gemini CLI cannot be wired up for one launch, so edits may go unreviewed. "
            "Run `code-preview install gemini` here, or add --user for every project."
        )
    elif interactive and not daemons:
        warnings.append(
            f"Gemini CLI will not find the daemon in {paths.gemini_discovery_folder()}, so it may "
            "ask again after an accept. The daemon needs the same TMPDIR; see also its log."
        )
    connects = installed and interactive and bool(daemons)
    return Launch(
        arguments, warnings, interactive=interactive, environment=environment, connects=connects
    )


def _about_flags(arguments: list[str], gate: Gate) -> list[str]:
    words = {part for word in arguments for part in word.split("=", 1)}
    warnings = []
    if gate == "agent" and (allowing := words & {"-y", "--yolo", "yolo", "auto_edit"}):
        warnings.append(f'With gate = "agent", edits that {min(allowing)} allows go unreviewed.')
    if words & {"-s", "--sandbox"}:
        warnings.append("A sandbox can hide the daemon from Gemini CLI: edits may go unreviewed.")
    return warnings
