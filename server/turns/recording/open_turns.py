"""Opens, records and closes turns. A turn that cannot be recorded is listed with the cause."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Protocol
from weakref import WeakValueDictionary

import psutil
import structlog

from server.review.owner import Owner
from server.review.preview import Caller
from server.turns.archive import Archive
from server.turns.recording import checkpoints, closing, deadlines, opening, overlap
from server.turns.recording.activity import Activity, PresentTurn, file_time
from server.turns.recording.deadlines import Attempt
from server.turns.recording.overlap import Placed
from server.turns.records import ConversationId, OpenTurn, Snapshot, Turn
from server.turns.store.workspace import Workspace

log = structlog.get_logger()


class Conversation(Protocol):
    """What the recorder needs of the gate's conversations."""

    @property
    def id(self) -> ConversationId: ...
    @property
    def caller(self) -> Caller: ...
    @property
    def activity(self) -> Activity: ...
    @property
    def is_recorded(self) -> bool: ...


def is_gone(pid: int | None) -> bool:
    return pid is not None and not psutil.pid_exists(pid)


class OpenTurns:
    """The turns that have begun and may yet change, in all workspaces."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        # A look has only the open turns in hand, and finds their conversations' activity here.
        self.activities: WeakValueDictionary[ConversationId, Activity] = WeakValueDictionary()
        # Hears of a turn that has ended with changes, or is unrecorded.
        self.on_end: list[Callable[[Workspace, Turn, Caller], None]] = []

    def of(self, conversation_id: ConversationId) -> list[Placed]:
        """Return a conversation's open turns, one for each workspace, the earliest first."""
        opens = self._archive.open_turns()
        found = [each for each in opens if each[1].turn.session == conversation_id]
        return sorted(found, key=lambda each: each[1].turn.began)

    def _activity(self, opened: OpenTurn) -> Activity:
        """Of a turn that an earlier daemon left open, no activity is known."""
        return self.activities.get(opened.turn.session) or Activity()

    def _may_change(self, opened: OpenTurn) -> bool:
        return not opened.is_cut or opened.runs_command or self._activity(opened).runs_command

    def wake(self, placed: Placed) -> None:
        """A turn that seemed to be over goes on, and so is a rival to the others again."""
        if (opened := placed[1]).is_cut:
            opened.is_cut = opened.is_resting = False
            for rival in opened.rivals.values():
                rival.works_alone = rival.works_alone and rival.until is not None
            self.save(overlap.meet(placed, self._archive.open_turns()))

    def save(self, changed: Iterable[Placed]) -> None:
        for workspace, opened in changed:
            self._archive.spawn(workspace.history.save_open(opened))

    async def look(self, workspaces: Iterable[Workspace]) -> None:
        """Someone asks to see the turns, so those that are open are recorded as they stand."""

        def changing(workspace: Workspace) -> list[OpenTurn]:
            return [each for each in workspace.history.open.values() if self._may_change(each)]

        async def cut(workspace: Workspace) -> None:
            async with workspace.lock:
                at = time.time()
                end = await workspace.snapshot()
                for opened in changing(workspace):
                    opened.is_cut = True
                    await self._record((workspace, opened), end, at, interrupted=True)
                    await workspace.history.save_open(opened)
            self._archive.changed()

        if tasks := [self._archive.spawn(cut(each)) for each in workspaces if changing(each)]:
            await asyncio.wait(tasks, timeout=deadlines.DEADLINE_SECONDS)

    async def begin(
        self, conversation: Conversation, workspace: Workspace, deadline: float
    ) -> None:
        """Open the conversation's present turn in a workspace."""

        async def start() -> None:
            # Its hook may be wired up twice, or two of its tools may have begun at once.
            if opened := history.open.get(conversation.id):
                opened.turn.prompt = opened.turn.prompt or turn.prompt
                present.ids[workspace.root] = opened.turn.id
                return
            workspace.use_environment(caller.git_environment)
            at = file_time()
            afresh = all(each.is_unhooked for each in history.open.values())
            if snapshot := await attempt.snapshot(afresh=afresh):
                earlier = history.get(present.ids.get(workspace.root))
                opened = await opening.open_turn(workspace, turn, snapshot, at, earlier)
                history.open[conversation.id] = opened
                present.ids[workspace.root] = opened.turn.id
                self.save(overlap.meet((workspace, opened), self._archive.open_turns())[1:])
                self._archive.changed()
                await history.save_open(opened)

        caller = conversation.caller
        present = conversation.activity.turn
        history = workspace.history
        if workspace.root in present.given_up:
            return
        # The open turn of an agent that was killed would make every later change uncertain.
        for gone in [key for key, each in history.open.items() if is_gone(each.turn.pid)]:
            await self.end(gone, caller, deadline, interrupted=True)
        turn = Turn(caller.name, conversation.id, caller.pid, present.prompt, time.time())
        place = self._archive.places.describe(workspace.root)
        turn.owner = Owner(caller.owner_name or caller.name, place)
        failed = partial(self._unrecorded, workspace, turn, caller, present)
        attempt = Attempt(self._archive, workspace, failed)
        await attempt.run(start, deadline, begins_turn=True)

    async def end(
        self,
        conversation_id: ConversationId,
        caller: Caller,
        deadline: float,
        *,
        interrupted: bool,
        rests: bool = False,
    ) -> None:
        """Record a conversation's open turns, and close them unless they are to rest."""

        async def close(attempt: Attempt, workspace: Workspace, opened: OpenTurn) -> None:
            if workspace.history.open.get(conversation_id) is not opened:
                return
            at = file_time()
            turn = None
            end = None
            if self._may_change(opened):
                # A worktree that has been removed ends as it was last seen.
                is_removed = workspace is not opens[0][0] and not workspace.root.exists()
                if end := opened.checked if is_removed else await attempt.snapshot():
                    turn = await self._record((workspace, opened), end, at, interrupted=interrupted)
            if rests and end:
                await checkpoints.advance(workspace, opened, self._activity(opened), end, at)
                opened.is_cut = opened.is_resting = opened.was_announced = True
                await workspace.history.save_open(opened)
            else:
                await workspace.history.remove_open(opened)
            self._announce(workspace, turn, caller)

        # The first comes last, since its record points to the others.
        for workspace, opened in reversed(opens := self.of(conversation_id)):
            if not (interrupted or opened.is_resting):
                self.wake((workspace, opened))
            present = self._activity(opened).turn
            failed = partial(self._unrecorded, workspace, opened.turn, caller, present)
            attempt = Attempt(self._archive, workspace, failed)
            work = partial(close, attempt, workspace, opened)
            await attempt.run(work, deadline, begins_turn=False)

    async def _record(
        self, placed: Placed, end: Snapshot, at: float, *, interrupted: bool
    ) -> Turn | None:
        workspace, opened = placed
        activity = self._activity(opened)
        self.save(overlap.part(opened, end, self._archive.open_turns()))
        # The turn's first workspace points to the other worktrees in which it changed files.
        ids = [*activity.turn.ids.items()]
        for root, turn_id in ids[1:] if ids[:1] == [(workspace.root, opened.turn.id)] else ():
            if self._has_changed(self._archive.workspace(root), opened.turn.session, turn_id):
                cause = f"it is another worktree, whose changes are turn {turn_id}"
                opened.turn.unrecorded[f"{workspace.name_of(root) or root}/"] = cause
        interrupted = interrupted and not opened.is_resting
        return await closing.record(workspace, opened, activity, end, at, interrupted=interrupted)

    def _has_changed(
        self, workspace: Workspace, conversation_id: ConversationId, turn_id: str
    ) -> bool:
        opened = workspace.history.open.get(conversation_id)
        return bool(workspace.history.get(turn_id) or (opened and opened.checked != opened.start))

    async def _unrecorded(
        self, workspace: Workspace, turn: Turn, caller: Caller, present: PresentTurn, cause: str
    ) -> None:
        log.warning("a turn is not recorded", agent=turn.agent, cause=cause)
        present.given_up.add(workspace.root)
        if (opened := workspace.history.open.get(turn.session)) and opened.turn is turn:
            await workspace.history.remove_open(opened)
        # What was recorded of it when someone looked still holds.
        if not workspace.history.get(turn.id):
            turn = replace(turn, ending="unrecorded", problem=cause, ended=time.time())
            await workspace.history.save(turn)
            self._announce(workspace, turn, caller)

    def _announce(self, workspace: Workspace, turn: Turn | None, caller: Caller) -> None:
        self._archive.changed()
        self._archive.prune()
        if turn:
            for listener in self.on_end:
                listener(workspace, turn, caller)
