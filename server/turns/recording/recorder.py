"""Follows each turn from its prompt to its end, in every workspace that its agent enters."""

import asyncio
import time
from collections.abc import Collection, Iterable
from pathlib import Path

import structlog

from protocol.errors import CallError
from server.review.preview import Caller
from server.turns.archive import Archive
from server.turns.recording import checkpoints, deadlines, moved_in, overlap
from server.turns.recording.activity import file_time
from server.turns.recording.open_turns import Conversation, OpenTurns
from server.turns.recording.reflog import Reflog
from server.turns.recording.unhooked import UnhookedTurn
from server.turns.records import ConversationId, OpenTurn
from server.turns.store import scope, worktrees
from server.turns.store.workspace import Workspace

log = structlog.get_logger()

_CHECKPOINT_SECONDS = 2.0
# Up to this many files, a checkpoint takes about as long as starting a hook does.
_FEW_FILES = 1000
_PROMPT_CHARACTERS = 200


def _title(prompt: str) -> str:
    first_line = prompt.strip().partition("\n")[0].strip()[:_PROMPT_CHARACTERS]
    return first_line.encode(errors="replace").decode()


class Recorder:
    """Opens and closes turns as their hooks come. No agent waits for it past a deadline."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._turns = OpenTurns(archive)
        self.on_end = self._turns.on_end

    def is_recording(self, conversation_id: ConversationId) -> bool:
        return bool(self._turns.of(conversation_id))

    def resume(self) -> None:
        """Note what has changed in the turns that the last daemon left open."""

        async def note_gap(workspace: Workspace, opened: OpenTurn) -> None:
            async with workspace.lock:
                if (now := await workspace.snapshot()) != opened.checked:
                    opened.gaps.append((opened.checked, now))
                    await workspace.history.save_open(opened)

        for placed in self._archive.open_turns():
            self._archive.spawn(note_gap(*placed))

    async def prompted(self, conversation: Conversation, prompt: str, folder: Path) -> None:
        """End the conversation's last turn, and begin one for the person's prompt."""
        deadline = deadlines.from_now()
        await self._turns.end(conversation.id, conversation.caller, deadline, interrupted=True)
        conversation.activity.begin_turn(_title(prompt))
        await self._enter(conversation, [folder], deadline)

    async def goes_on(self, conversation: Conversation, places: Collection[Path]) -> None:
        """The agent is at work in these places, even if it had stopped or no prompt was seen."""
        await self._enter(conversation, places, deadlines.from_now())
        for placed in self._turns.of(conversation.id):
            self._turns.wake(placed)

    async def names(self, conversation: Conversation, paths: Collection[Path]) -> None:
        """A tool is about to run, and names these paths."""
        await self._enter(conversation, paths, deadlines.from_now())
        if not (opens := self._turns.of(conversation.id)):
            return
        await asyncio.to_thread(moved_in.remember, conversation.activity.turn.fingerprints, paths)
        deepest_first = sorted(opens, key=lambda each: each[0].root, reverse=True)
        for path in paths:
            within = (each for each in deepest_first if path.is_relative_to(each[0].root))
            checkpoints.watch(next(within, opens[0])[1], [path])
        for _, opened in opens:
            self._turns.save(overlap.name(opened, paths, self._archive.open_turns()))
        # The tool's write would cover up the time of a change that someone else has just made.
        if checkpoints.changed_while_idle(opens[0][1], conversation.activity, paths):
            self._start_checkpoint(conversation)
            await conversation.activity.wait_for_checkpoints()

    async def would_record(self, conversation: Conversation, paths: Collection[Path]) -> list[Path]:
        """Return those of the paths whose change the conversation's turn would hold."""
        await self._enter(conversation, paths, deadlines.from_now())
        opens = self._turns.of(conversation.id) if conversation.is_recorded else []
        held = []
        for workspace, _ in opens:
            async with workspace.lock:
                for path in paths:
                    name = workspace.name_of(path)
                    if name and not await workspace.snapshots.why_unrecorded(name):
                        held.append(path)
        return held

    async def tool_ended(self, conversation: Conversation, *, may_go_on: bool) -> bool:
        """Take a checkpoint, and say whether any file is known to have changed since the last.

        In a large workspace, the checkpoint goes on while the model thinks. It begins at the same
        moment, the next tool waits for it, and the turn's end comes after it for the lock. So it
        holds the same as if the agent had waited. A turn in several worktrees has no single lock.
        `may_go_on` is false if another hook, such as a formatter, could start when this one ends.
        """
        self._turns.activities[conversation.id] = activity = conversation.activity
        opens = self._turns.of(conversation.id)
        before = [opened.checked for _, opened in opens]
        for workspace, opened in opens:
            self._turns.wake((workspace, opened))
            opened.named = set()
        self._start_checkpoint(conversation)
        is_large = len(opens) == 1 and opens[0][0].snapshots.file_count > _FEW_FILES
        if not (may_go_on and is_large and activity.announces_work):
            await activity.wait_for_checkpoints()
        return before != [opened.checked for _, opened in opens]

    async def ended(self, conversation: Conversation, *, interrupted: bool) -> None:
        """Record the turn. After a stop it stays open, resting, while a command goes on."""
        self._turns.activities[conversation.id] = activity = conversation.activity
        rests = not interrupted and activity.turn.reports_all_tools and activity.has_background_work
        await self._turns.end(
            conversation.id,
            conversation.caller,
            deadlines.from_now(),
            interrupted=interrupted,
            rests=rests,
        )

    async def look(self, workspaces: Iterable[Workspace]) -> None:
        await self._turns.look(workspaces)

    async def begin_unhooked(
        self, conversation_id: ConversationId, caller: Caller
    ) -> UnhookedTurn | None:
        return await UnhookedTurn.begin(self._archive, self._turns, conversation_id, caller)

    def written_otherwise(self, conversation_id: ConversationId, path: Path) -> None:
        """A file is not as the person accepted it, so it stays unreviewed."""
        for workspace, opened in self._archive.open_turns():
            name = workspace.name_of(path)
            opened.accepted = [step for step in opened.accepted if step[0] != name]
        self._turns.save(self._turns.of(conversation_id))

    def doubt(self, conversation_id: ConversationId, path: Path, cause: str) -> None:
        for workspace, opened in self._turns.of(conversation_id):
            if name := workspace.name_of(path):
                opened.doubts[name] = cause
                self._turns.save([(workspace, opened)])

    def _start_checkpoint(self, conversation: Conversation) -> None:
        async def check(workspace: Workspace, opened: OpenTurn) -> None:
            async with workspace.lock:
                at = file_time()
                snapshot = await workspace.snapshot()
                if snapshot == opened.checked or time.monotonic() > deadline:
                    return
                await checkpoints.advance(workspace, opened, activity, snapshot, at)
                if len(opens) > 1 and "" in opened.reflogs:
                    # A worktree takes its reflog with it, and its commits may be merged later.
                    reflog = Reflog(workspace, "")
                    activity.turn.commits |= await reflog.commits_since(opened.reflogs[""])
                await workspace.history.save_open(opened)

        activity = conversation.activity
        opens = [each for each in self._turns.of(conversation.id) if each[0].root.is_dir()]
        deadline = time.monotonic() + _CHECKPOINT_SECONDS
        for placed in opens:
            task = self._archive.spawn(check(*placed))
            activity.checkpoints[task] = deadline
            task.add_done_callback(activity.checkpoints.pop)

    async def _enter(
        self, conversation: Conversation, places: Collection[Path], deadline: float
    ) -> None:
        """Open the turn in its own workspace, and in the other worktrees that hold these places."""
        self._turns.activities[conversation.id] = conversation.activity
        project = conversation.caller.folder
        if not (project and conversation.is_recorded):
            return
        tops = {top for place in places if (top := worktrees.top_of(place))}
        try:
            if not self._turns.of(conversation.id):
                if not (root := next(iter(conversation.activity.turn.ids), None)):
                    root = await scope.root_of(project, conversation.caller.git_environment)
                    # The agent may have been in another worktree since before this turn.
                    root = next((top for top in tops if worktrees.are_kin(top, root)), root)
                await self._turns.begin(conversation, self._archive.workspace(root), deadline)
            roots = [workspace.root for workspace, _ in self._turns.of(conversation.id)]
            for top in tops - {*roots}:
                if roots and worktrees.are_kin(top, roots[0]):
                    await self._turns.begin(conversation, self._archive.workspace(top), deadline)
        except (CallError, OSError) as error:
            log.warning("a turn is not recorded", agent=conversation.caller.name, cause=str(error))
