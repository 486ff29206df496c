"""Asks Codex which of our hooks it would run.

Its app server lists the hooks that it has loaded, with their trust. That one answer covers every
flag, settings file and policy that can switch a hook off.
"""

import asyncio
import json
import os
import tomllib
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from protocol.base import CamelModel
from server.agents.codex import hooks
from server.agents.command import Command, Launch
from server.install.wiring import SIGNATURE
from server.system import paths
from server.system.finding import Finding
from server.version import VERSION

_ANSWER_SECONDS = 20
_LINE_BYTES = 1 << 24


class _Hook(CamelModel):
    event_name: str
    command: str | None = None
    source: str
    enabled: bool
    trust_status: str


def loads_ours(command: Command, folder: Path) -> bool:
    return bool(_our_gates(command, folder))


def obstacles(command: Command, launch: Launch) -> Iterator[Finding]:
    gates = _our_gates(replace(command, arguments=launch.arguments), launch.folder)
    if gates is None:
        yield Finding("note", "codex", "Codex did not say whether it would run our hooks")
    elif not (enabled := [hook for hook in gates if hook.enabled]):
        text = "Codex has our hooks switched off, so edits go unreviewed"
        remedy = "Look for `features.hooks = false` or a `hooks` flag, and at /hooks in Codex."
        yield Finding("broken", "codex", text, remedy)
    elif not _is_trusted(command, enabled):
        # Codex asks about a launch's own hooks when `run` first starts it, so nothing is amiss yet.
        is_installed = any(hook.source != "sessionFlags" for hook in enabled)
        yield Finding(
            "broken" if is_installed else "note",
            "codex",
            "Codex skips hooks that are not trusted, so edits go unreviewed",
            'Trust ours at "Hooks need review", which `code-preview run codex` brings up.',
        )


def _is_trusted(command: Command, gates: list[_Hook]) -> bool:
    if command.given("--dangerously-bypass-hook-trust"):
        return True
    # Trust is stored in the user's configuration.
    is_stored = any(hook.trust_status in ("trusted", "managed") for hook in gates)
    return is_stored and not command.given("--ignore-user-config")


def _our_gates(command: Command, folder: Path) -> list[_Hook] | None:
    """Return our PreToolUse hooks as Codex has loaded them, or None if it does not answer."""
    words = [command.program, *_profile_flags(command)]
    for flag, *aliases in (("--config", "-c"), ("--enable",), ("--disable",)):
        words += [f"{flag}={value}" for value in command.values(flag, *aliases)]
    try:
        loaded = asyncio.run(_list_hooks([*words, "app-server"], folder))
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return [h for h in loaded if h.event_name == "preToolUse" and SIGNATURE in (h.command or "")]


def _profile_flags(command: Command) -> Iterator[str]:
    """The app server takes no --profile, so pass on what the profile says about hooks."""
    for name in command.values("-p", "--profile")[-1:]:
        try:
            text = (hooks.home(os.environ) / f"{name}.config.toml").read_text(encoding="utf-8")
            features = dict(tomllib.loads(text).get("features", {}))
        except (OSError, ValueError, TypeError):
            # Codex reports a missing or damaged profile itself.
            return
        for key in features.keys() & {"hooks", "codex_hooks"}:
            yield f"--config=features.{key}={'true' if features[key] else 'false'}"


async def _list_hooks(words: list[str], folder: Path) -> list[_Hook]:
    client = {"name": paths.NAME, "version": VERSION}
    messages = [
        {"id": 0, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": 1, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
    ]
    server = await asyncio.create_subprocess_exec(
        *words, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=_LINE_BYTES
    )
    assert server.stdin and server.stdout
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            server.stdin.write("".join(f"{json.dumps(each)}\n" for each in messages).encode())
            while dict(answer := json.loads(await server.stdout.readline())).get("id") != 1:
                continue
            # The end of its input makes the server exit.
            server.stdin.close()
            await server.stdout.read()
            await server.wait()
    finally:
        server.stdin.close()
        if server.returncode is None:
            with suppress(ProcessLookupError):
                server.terminate()
            await server.wait()
    return [_Hook.model_validate(hook) for hook in answer["result"]["data"][0]["hooks"]]
