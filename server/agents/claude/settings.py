"""Adds hooks to Claude Code's --settings, of which it reads only one."""

import json
import os
import re
from pathlib import Path
from typing import Any

import psutil

from server.config import ConfigError
from server.system import paths

_FLAG = "--settings"
# In a rule such as Read(/secrets/**), one slash stands for the folder of the settings file.
_FROM_OWN_FOLDER = re.compile(r"^(Read|Edit|Write|NotebookEdit|Glob|Grep)\(/(?!/)")


def options(arguments: list[str]) -> list[str]:
    """What follows "--" is the prompt."""
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def with_hooks(arguments: list[str], hooks: dict[str, object]) -> list[str]:
    _remove_old_copies()
    places = [i for i, word in enumerate(options(arguments)) if word.partition("=")[0] == _FLAG]
    if not places:
        # In front, since subcommands do not take it.
        return [_FLAG, _compact(_hooked({}, hooks, _FLAG)), *arguments]
    # Only the last flag counts. It keeps its place, where it may end a list such as --add-dir's.
    place = places[-1]
    _, joined, value = arguments[place].partition("=")
    rest = arguments[place + 1 :]
    if not joined and rest:
        value, *rest = rest
    return [*arguments[:place], _FLAG, _merged(value, hooks), *rest]


def _merged(value: str, hooks: dict[str, object]) -> str:
    if not value:
        raise ConfigError(f"{_FLAG} needs a file or a JSON object")
    if value.lstrip().startswith("{"):
        return _compact(_hooked(_parse(value, _FLAG), hooks, _FLAG))
    source = f"{_FLAG} {value}"
    try:
        settings = _parse(Path(value).read_bytes(), source)
    except OSError as error:
        raise ConfigError(f"{source} is unreadable: {error.strerror}") from None
    merged = _hooked(settings, hooks, source)
    _refuse_relative_sandbox(merged, source)
    if isinstance(permissions := merged.get("permissions"), dict):
        merged["permissions"] = _anchored(permissions, Path(value).resolve().parent)
    # The file may hold secrets, and every user of the machine can read a command line.
    # The copy is named for this process, which becomes the agent.
    copy = _copies() / f"{os.getpid()}.json"
    paths.write_private(copy, _compact(merged))
    return str(copy)


def _parse(text: str | bytes, source: str) -> object:
    try:
        return json.loads(text) if text.strip() else {}
    except ValueError as error:
        raise ConfigError(f"{source} is not valid JSON: {error}") from None


def _hooked(settings: object, hooks: dict[str, object], source: str) -> dict[str, Any]:
    if not isinstance(settings, dict):
        raise ConfigError(f"{source} must hold a JSON object")
    if settings.get("disableAllHooks"):
        raise ConfigError(f"{source}: with disableAllHooks, edits would go unreviewed")
    if not isinstance(own := settings.get("hooks", {}), dict):
        raise ConfigError(f"{source}: hooks must be an object")
    if wrong := [event for event in hooks if not isinstance(own.get(event, []), list)]:
        raise ConfigError(f"{source}: hooks.{wrong[0]} must be a list")
    ours = {event: [*own.get(event, []), entry] for event, entry in hooks.items()}
    return {**settings, "hooks": {**own, **ours}}


def _compact(settings: dict[str, Any]) -> str:
    return json.dumps(settings, separators=(",", ":"))


def _anchored(permissions: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Keep each rule about the same files, although the copy lies in another folder."""
    # The path is a gitignore pattern, inside a rule that has its own escapes.
    pattern = re.sub(r"[\\*?\[\]]", r"\\\g<0>", folder.as_posix().rstrip("/"))
    escaped = re.sub(r"[\\()]", r"\\\g<0>", pattern)

    def anchor(rule: object) -> object:
        if not isinstance(rule, str):
            return rule
        return _FROM_OWN_FOLDER.sub(lambda match: f"{match[1]}(/{escaped}/", rule)

    return permissions | {
        kind: [anchor(rule) for rule in rules]
        for kind in ("allow", "ask", "deny")
        if isinstance(rules := permissions.get(kind), list)
    }


def _refuse_relative_sandbox(settings: dict[str, Any], source: str) -> None:
    match settings:
        case {"sandbox": {"filesystem": dict(lists)}}:
            listed = [path for each in lists.values() if isinstance(each, list) for path in each]
            if relative := [path for path in listed if not str(path).startswith(("/", "~"))]:
                raise ConfigError(
                    f"{source}: make the sandbox path {relative[0]!r} absolute. Claude Code gets "
                    "a copy of this file in another folder, where it could mean something else"
                )


def _copies() -> Path:
    return paths.state_folder() / "settings"


def _remove_old_copies() -> None:
    """Nothing of ours runs when an agent exits, so the next launch clears up."""
    for copy in _copies().glob("*.json"):
        if copy.stem.isdecimal() and not psutil.pid_exists(int(copy.stem)):
            copy.unlink(missing_ok=True)
