"""Tool calls that have left the gate and have yet to end."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from protocol.editor import ChangeStatus
from server.review.changes import Changes
from server.turns.records import Session

# No hook fires when the person refuses at the agent's own prompt, so each call also expires.
LIFE_SECONDS = 120.0
_MOST = 1000


@dataclass(eq=False)
class _Call:
    session: Session
    key: str
    marks: Mapping[Path, ChangeStatus]
    # What the person accepted, as ProposedFile.result gives it, and the files that it touches.
    accepted: dict[bytes, list[Path]] = field(default_factory=dict)


class Running:
    def __init__(self, changes: Changes, written: Callable[[Path], None]) -> None:
        self._changes, self._written = changes, written
        self._calls: dict[_Call, asyncio.TimerHandle] = {}

    def start(
        self,
        session: Session,
        key: str,
        marks: Mapping[Path, ChangeStatus],
        accepted: Mapping[bytes, list[Path]] | None = None,
    ) -> None:
        call = _Call(session, key, marks, dict(accepted or {}))
        for earlier in self._of(session):
            for result in call.accepted:
                earlier.accepted.pop(result, None)
            if not (earlier.marks or earlier.accepted):
                self._end(earlier)
        if len(self._calls) >= _MOST:
            self._end(next(iter(self._calls)))
        self._calls[call] = asyncio.get_running_loop().call_later(LIFE_SECONDS, self._end, call)
        for path, status in marks.items():
            self._changes.mark(call, path, status)

    def was_accepted(self, session: Session, result: bytes) -> bool:
        return any(result in call.accepted for call in self._of(session))

    def accepted_paths(self, session: Session) -> set[Path]:
        lists = [paths for call in self._of(session) for paths in call.accepted.values()]
        return {path for paths in lists for path in paths}

    def forget_paths(self, session: Session) -> None:
        """A prompt that names only a file is about the latest proposal, never an earlier one."""
        for call in self._of(session):
            call.accepted = {result: [] for result in call.accepted}

    def end(self, session: Session, key: str) -> None:
        """The oldest with this key: some agents give two equal commands the same one."""
        if call := next((call for call in self._of(session) if call.key == key), None):
            self._end(call)

    def end_all(self, session: Session) -> None:
        for call in self._of(session):
            self._end(call)

    def _of(self, session: Session) -> list[_Call]:
        return [call for call in self._calls if call.session == session]

    def _end(self, call: _Call) -> None:
        self._calls.pop(call).cancel()
        for path in call.marks:
            self._changes.mark(call, path, None)
            self._written(path)
