"""Reads a launch of Codex, for whether it can take our hooks and whether it would run them."""

import json
import os
import sys
import tomllib
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from server.agents.integration import Launch

TRUST_STEP = (
    'Start Codex and trust the hooks at "Hooks need review". Until then it skips them, '
    "and `codex exec` does so without a word."
)
# First arguments that start no conversation, and so need no wiring.
_COMMANDS = {
    *("archive", "completion", "debug", "delete", "doctor", "features", "help", "login", "logout"),
    *("mcp", "migrate-nfs-db", "migrate-rollouts", "plugin", "sandbox", "unarchive", "update"),
    *("-h", "--help", "-V", "--version"),
}
# These talk to the shared server, which takes no settings from one launch.
_SHARED_COMMANDS = {"agents", "queue", "remote-control"}
_PRINTING_COMMANDS = {"exec", "e", "review"}
_ELSEWHERE_FLAGS = {"--cloud", "--remote"}
_OTHER_FOLDER_FLAGS = {"-C", "--cd", "--worktree"}
# Codex files its trust under the hooks' file, and under this name for those that -c gives.
_FLAGS_FILE = "<session-flags>"


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def hooks_file(project: Path | None) -> Path:
    return (project / ".codex" if project else _home()) / "hooks.json"


def with_hooks(
    arguments: list[str], hooks: Mapping[str, object], installed: Sequence[Path | None]
) -> Launch:
    """`installed` has None if the hooks are installed for the user, and the project if there."""
    first = arguments[0] if arguments else None
    if first in _COMMANDS:
        return Launch(arguments, interactive=False, edits=False)
    options = list(takewhile(lambda word: word != "--", arguments))
    words = {word.partition("=")[0] for word in options}
    interactive = sys.stdout.isatty() and not words & _PRINTING_COMMANDS
    warnings = [
        f"With {flag} the conversation runs elsewhere, so edits may go unreviewed."
        for flag in sorted(words & _ELSEWHERE_FLAGS)
    ]
    # Installed hooks are preferred: each further copy is one more to trust.
    places = [each for each in installed if each is None or not words & _OTHER_FOLDER_FLAGS]
    if not places and first in _SHARED_COMMANDS:
        remedy = "Run `code-preview install codex --user`, or its edits go unreviewed."
        return Launch(arguments, [f"`codex {first}` takes no hooks for one launch. {remedy}"])
    files = [str(hooks_file(place)) for place in places] or [_FLAGS_FILE]
    if "--dangerously-bypass-hook-trust" not in words and (
        "--ignore-user-config" in words or not _is_trusted(files)
    ):
        warnings.append(_untrusted(interactive))
    # A shared server would end with the session that started it, and speak for all the others.
    is_placed = first in _SHARED_COMMANDS or words & {"--no-daemon", *_ELSEWHERE_FLAGS}
    wired = arguments if places else _with_flags(arguments, hooks)
    return Launch(wired, warnings, interactive, when_held=() if is_placed else ("--no-daemon",))


def _with_flags(arguments: list[str], hooks: Mapping[str, object]) -> list[str]:
    settings = [f"hooks.{event}={_toml([entry])}" for event, entry in hooks.items()]
    return [*(word for setting in settings for word in ("-c", setting)), *arguments]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    # JSON would spell a character beyond the BMP as a surrogate pair, which TOML refuses.
    return json.dumps(value, ensure_ascii=False)


def _is_trusted(files: Sequence[str]) -> bool:
    """Whether a hook there was ever trusted. How Codex hashes one is its own affair."""
    try:
        config = tomllib.loads((_home() / "config.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        # It is missing before the first launch, and Codex reports a damaged one itself.
        return False
    match config:
        case {"hooks": {"state": dict(states)}}:
            return any(
                "trusted_hash" in state and state.get("enabled", True)
                for key, state in states.items()
                if isinstance(state, dict)
                and ":pre_tool_use:" in key
                and any(file in key for file in files)
            )
    return False


def _untrusted(interactive: bool) -> str:
    if interactive:
        return 'Edits go unreviewed until you trust our hooks at Codex\'s "Hooks need review".'
    return (
        "Codex skips hooks that are not trusted, so edits go unreviewed. "
        "Run `code-preview run codex` once, and trust them there."
    )
