"""Tells a conversation's activity, and the recorder, what each hook shows of its turn."""

import asyncio
from collections.abc import Collection
from pathlib import Path

from server.changesets.comments import Comments
from server.gate.actions import (
    Action,
    Propose,
    Resume,
    RunShell,
    RunTool,
    SubagentEdge,
    ToolEnd,
    TurnEdge,
)
from server.gate.call import HookCall
from server.gate.conversation import Conversation
from server.gate.files import edited_paths
from server.gate.launches import Launches
from server.gate.outbox import Note
from server.turns import model_notes
from server.turns.archive import Archive
from server.turns.recording.activity import Activity
from server.turns.recording.recorder import Recorder

_UNDECIDED = "it was written without your decision"


class Recording:
    """The gate's side of the recorder. The gatekeeper gives it every action."""

    def __init__(
        self, archive: Archive, recorder: Recorder, launches: Launches, comments: Comments
    ) -> None:
        self._comments = comments
        self._archive = archive
        self._recorder = recorder
        self._launches = launches

    async def follow(self, call: HookCall, action: Action) -> None:
        """Take an action as it arrives, before any review."""
        conversation = call.conversation
        activity = conversation.activity
        activity.turn.reports_all_tools |= action.reports_all_tools
        self._launches.heard(conversation.id[0], call.caller, action)
        match action:
            case TurnEdge(begins=True):
                await self._recorder.prompted(conversation, action.prompt, call.folder)
            case TurnEdge():
                await self._end(conversation, action)
            case Resume():
                activity.wake()
                await self._recorder.goes_on(conversation, [call.folder])
            case SubagentEdge(subagent=str(subagent)):
                await self._subagent_edge(conversation, subagent, begins=action.begins)
            case Propose() | RunShell() | RunTool():
                await self._tool_comes(call, action)
            case ToolEnd():
                await self._tool_ended(conversation, action)

    async def runs(
        self, call: HookCall, action: RunShell, paths: Collection[Path], *, detaches: bool
    ) -> None:
        """A command, which names these paths, is about to run."""
        await self._recorder.names(call.conversation, paths)
        call.conversation.activity.begin_tool(action.key, action.subagent, detaches=detaches)

    async def edits(self, call: HookCall, action: Propose) -> None:
        """An edit has left the gate, and may be written."""
        if self._recorder.is_recording(call.conversation.id):
            paths = await asyncio.to_thread(edited_paths, action, call.folder)
            await self._recorder.names(
                call.conversation, [p for p in paths if not action.is_own(p)]
            )
            call.conversation.activity.begin_tool(action.key, action.subagent, only=paths)

    async def notes(self, call: HookCall) -> list[Note]:
        """Return this conversation's stored comments, and the notes kept with its turns."""
        reader = call.conversation.id, call.caller.folder
        stored = [
            *await self._comments.notes(*reader),
            *model_notes.waiting(self._archive, *reader),
        ]
        return [Note(each.text, "", each.name, each.remove) for each in stored]

    def written_otherwise(self, conversation: Conversation, path: Path) -> None:
        self._recorder.written_otherwise(conversation.id, path)

    def written_undecided(self, conversation: Conversation, path: Path) -> None:
        """The agent wrote an edit that was denied, or that nobody had decided."""
        self._recorder.doubt(conversation.id, path, _UNDECIDED)
        self._launches.tell_once(conversation.caller, f"wrote {path.name} without your decision")

    async def _tool_comes(self, call: HookCall, action: Propose | RunShell | RunTool) -> None:
        activity = call.conversation.activity
        activity.reports_starts = True
        if not action.subagent:
            activity.stopped = None
        elif action.reports_all_tools:
            # Older wiring would never report this subagent's end.
            activity.subagents.add(action.subagent)
        # This tool must not write into the last one's checkpoint.
        await activity.wait_for_checkpoints()
        await self._recorder.goes_on(call.conversation, [call.folder])
        if isinstance(action, RunTool):
            activity.begin_tool(action.key, action.subagent)

    async def _tool_ended(self, conversation: Conversation, action: ToolEnd) -> None:
        activity = conversation.activity
        activity.end_tool(action.key, action.subagent, leaves_running=action.leaves_running)
        if action.asked_key:
            activity.end_tool(action.asked_key, action.subagent)
        has_written = await self._recorder.tool_ended(conversation, may_go_on=action.is_last_hook)
        # Of a turn that began under an earlier daemon, the tool's start may just have been missed.
        if has_written and activity.turn.ids and not activity.reports_starts:
            self._launches.tell_once(
                conversation.caller, "changed files with no hook before its tool"
            )
        await self._end_if_over(conversation)

    async def _subagent_edge(
        self, conversation: Conversation, subagent: str, *, begins: bool
    ) -> None:
        activity = conversation.activity
        if begins:
            activity.subagents.add(subagent)
            return
        activity.subagents.discard(subagent)
        activity.end_calls(subagent)
        await self._end_if_over(conversation)

    async def _end_if_over(self, conversation: Conversation) -> None:
        """A turn is over once its agent has stopped and its last subagent has ended."""
        if conversation.activity.stopped and not conversation.activity.subagents:
            await self._recorder.ended(conversation, interrupted=False)

    async def _end(self, conversation: Conversation, action: TurnEdge) -> None:
        activity = conversation.activity
        if action.stops:
            activity.stop(busy=action.busy)
            await self._end_if_over(conversation)
        else:
            await self._recorder.ended(conversation, interrupted=True)
            activity.end_all()
        if action.exits:
            # It may be resumed with other wiring.
            conversation.activity = Activity()
