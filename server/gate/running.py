"""A conversation's tool calls that have left the gate and have yet to end."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import structlog

from protocol.editor import ChangeStatus
from protocol.errors import CallError
from server.gate.actions import ToolEnd
from server.review.changes import Changes

log = structlog.get_logger()

# No hook fires when the person refuses at the agent's own prompt, so each call also expires.
LIFE_SECONDS = 120.0
_MOST = 1000

# The id under which the agent or its subagent calls, and the integration's key for the tool call.
ToolKey = tuple[str, str]


def keys_of(end: ToolEnd) -> set[ToolKey]:
    """The keys under which the call that has ended may have passed the gate."""
    return {(end.conversation, key) for key in (end.key, end.asked_key or end.key)}


def effects_of(
    command: str, folder: Path, *, powershell: bool
) -> tuple[dict[Path, ChangeStatus], bool]:
    """Return the files that a command seems to write, and whether it leaves a program running.

    A command is never denied for a fault here.
    """
    try:
        # The parsers are slow to load, and many daemons never see a shell command.
        from server.edits import shell

        effects = shell.effects_of(command, folder, powershell=powershell)
    except (ImportError, OSError, CallError) as error:
        log.warning("cannot tell what a command writes", cause=str(error))
        return {}, False
    return effects.statuses, effects.detaches


@dataclass(eq=False)
class _Call:
    key: ToolKey
    indicators: Mapping[Path, ChangeStatus]


class RunningTools:
    """Shows indicators on the files that a call may write unreviewed, until that call ends."""

    def __init__(self, changes: Changes, written: Callable[[Path], None]) -> None:
        self._changes = changes
        self._written = written
        self._calls: dict[_Call, asyncio.TimerHandle] = {}

    def start(self, key: ToolKey, indicators: Mapping[Path, ChangeStatus]) -> None:
        if len(self._calls) >= _MOST:
            self._end(next(iter(self._calls)))
        call = _Call(key, indicators)
        self._calls[call] = asyncio.get_running_loop().call_later(LIFE_SECONDS, self._end, call)
        for path, status in indicators.items():
            self._changes.indicate(call, path, status)

    def end(self, key: ToolKey) -> None:
        """End the oldest call with this key: some agents give two equal commands the same one."""
        if call := next((call for call in self._calls if call.key == key), None):
            self._end(call)

    def end_all(self) -> None:
        for call in list(self._calls):
            self._end(call)

    def _end(self, call: _Call) -> None:
        self._calls.pop(call).cancel()
        for path in call.indicators:
            self._changes.indicate(call, path, None)
            self._written(path)
