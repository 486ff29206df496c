"""Passes what hooks show of a turn to its recorder."""

import asyncio
from collections.abc import Collection
from pathlib import Path

import structlog

from protocol.errors import CallError
from server.gate.actions import Action, Propose, RunShell, ToolEnd, TurnEdge
from server.gate.call import HookCall
from server.gate.outbox import Note
from server.review.files import resolve
from server.turns import model_notes
from server.turns.archive import Archive
from server.turns.recorder import Recorder

log = structlog.get_logger()


def _edited(action: Propose, folder: Path) -> list[Path]:
    try:
        edits = action.edits()
        return [resolve(name, folder) for e in edits for name in (e.name, e.source) if name]
    except CallError as error:
        log.info("an edit names no file", cause=type(error).__name__)
        return []


class Recording:
    def __init__(self, archive: Archive, recorder: Recorder) -> None:
        self._archive, self._recorder = archive, recorder

    async def follow(self, call: HookCall, action: Action) -> None:
        recorder, session = self._recorder, call.conversation.id
        match action:
            case TurnEdge() if action.parent:
                pass
            case TurnEdge(begins=True):
                await recorder.prompted(session, call.caller, action.prompt)
            case TurnEdge():
                await recorder.ended(session, call.caller, interrupted=not action.stops)
            case Propose() | RunShell():
                await recorder.tool_begins(session, call.caller)
            case ToolEnd():
                await recorder.tool_ended(session)

    def runs(self, call: HookCall, action: RunShell, paths: Collection[Path]) -> None:
        self._recorder.named(call.conversation.id, paths, by_command=True)

    async def edits(self, call: HookCall, action: Propose) -> None:
        if self._recorder.is_recording(session := call.conversation.id):
            paths = await asyncio.to_thread(_edited, action, call.folder)
            self._recorder.named(session, paths, by_command=False)

    def notes(self, call: HookCall) -> list[Note]:
        """The notes that are stored with this conversation's turns."""
        stored = model_notes.waiting(self._archive, call.conversation.id, call.caller.folder)
        return [Note(each.text, "", each.name, each.remove) for each in stored]
