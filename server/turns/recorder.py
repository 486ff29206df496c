"""Follows each turn from its prompt to its end. No agent waits for it past a deadline."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import structlog

from protocol.errors import CallError
from server.review.preview import Caller
from server.turns import overlap, scope
from server.turns.archive import Archive
from server.turns.attribution import Attribution, doubt_the_moved_in
from server.turns.records import Change, OpenTurn, Session, Snapshot, Turn
from server.turns.workspace import Workspace

log = structlog.get_logger()

# Below what a hook waits for the daemon.
DEADLINE_SECONDS = 10.0
_TOOL_SECONDS = 2.0
_PROMPT_CHARACTERS = 200


def is_gone(pid: int | None) -> bool:
    return pid is not None and not psutil.pid_exists(pid)


@dataclass
class _Attempt:
    """To take the snapshot at one edge of a turn."""

    workspace: Workspace
    turn: Turn
    caller: Caller
    begins: bool = False
    has_snapshot: bool = False
    is_given_up: bool = False

    async def snapshot(self, *, afresh: bool = False) -> Snapshot | None:
        """None if the agent has gone on, so that it may hold what came later."""
        snapshot = await self.workspace.snapshot(afresh=afresh)
        self.has_snapshot = not self.is_given_up
        return snapshot if self.has_snapshot else None


def _with_reviews(changes: list[Change], earlier: Turn | None) -> list[Change]:
    """What was reviewed while the turn seemed to be over stays so, unless it changed again."""
    seen = {c.name: c for c in (earlier.changes if earlier else []) if c.review}
    return [
        replace(change, review="kept" if old.kept else old.review)
        if (old := seen.get(change.name)) and old.now == change.after and old.review != "undone"
        else change
        for change in changes
    ]


class Recorder:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        # Sessions whose present turn is unrecorded.
        self._given_up: set[Session] = set()
        # Hears of a turn that has ended with changes, or is unrecorded.
        self.on_end: list[Callable[[Workspace, Turn, Caller], None]] = []

    def _open(self, session: Session) -> overlap.Placed | None:
        opens = self._archive.open_turns()
        return next((each for each in opens if each[1].turn.session == session), None)

    def is_recording(self, session: Session) -> bool:
        return self._open(session) is not None

    def resume(self) -> None:
        """Note what has changed in the turns that the last daemon left open."""

        async def note_gap(workspace: Workspace, opened: OpenTurn) -> None:
            async with workspace.lock:
                if (now := await workspace.snapshot()) != opened.checked:
                    opened.gaps.append((opened.checked, now))
                    await workspace.history.save_open(opened)

        for placed in self._archive.open_turns():
            self._archive.spawn(note_gap(*placed))

    async def prompted(self, session: Session, caller: Caller, prompt: str) -> None:
        deadline = time.monotonic() + DEADLINE_SECONDS
        await self._end(session, caller, deadline, interrupted=True)
        await self._begin(session, caller, prompt, deadline)

    async def ended(self, session: Session, caller: Caller, *, interrupted: bool) -> None:
        deadline = time.monotonic() + DEADLINE_SECONDS
        await self._end(session, caller, deadline, interrupted=interrupted)

    async def tool_begins(self, session: Session, caller: Caller) -> None:
        """It may follow a stop, or a prompt that no daemon saw."""
        if placed := self._open(session):
            self._wake(placed)
        elif session not in self._given_up:
            await self._begin(session, caller, "", time.monotonic() + DEADLINE_SECONDS)

    def named(self, session: Session, paths: Collection[Path], *, by_command: bool) -> None:
        if placed := self._open(session):
            placed[1].runs_command |= by_command
            self._save(overlap.name(placed[1], paths, self._archive.open_turns()))

    async def tool_ended(self, session: Session) -> None:
        async def check(workspace: Workspace, opened: OpenTurn) -> None:
            async with workspace.lock:
                snapshot = await workspace.snapshot()
                if snapshot != opened.checked and time.monotonic() < deadline:
                    opened.checked = snapshot
                    await workspace.history.save_open(opened)

        deadline = time.monotonic() + _TOOL_SECONDS
        if placed := self._open(session):
            self._wake(placed)
            placed[1].named, placed[1].runs_command = set(), False
            await asyncio.wait([self._archive.spawn(check(*placed))], timeout=_TOOL_SECONDS)

    async def look(self, workspaces: Iterable[Workspace]) -> None:
        """Someone asks to see the turns, so those that have had no stop end here for now."""

        async def cut(workspace: Workspace) -> None:
            async with workspace.lock:
                began, end = time.time(), await workspace.snapshot()
                for opened in [each for each in workspace.history.open.values() if each.may_change]:
                    opened.is_cut = True
                    await self._record(workspace, opened, end, began, interrupted=True)
                    await workspace.history.save_open(opened)
            self._archive.changed()

        due = [w for w in workspaces if any(each.may_change for each in w.history.open.values())]
        if tasks := [self._archive.spawn(cut(workspace)) for workspace in due]:
            await asyncio.wait(tasks, timeout=DEADLINE_SECONDS)

    def _wake(self, placed: overlap.Placed) -> None:
        if placed[1].is_cut:
            placed[1].is_cut = False
            self._save([placed, *overlap.meet(placed, self._archive.open_turns())])

    def _save(self, changed: Iterable[overlap.Placed]) -> None:
        for workspace, opened in changed:
            self._archive.spawn(workspace.history.save_open(opened))

    async def _begin(self, session: Session, caller: Caller, prompt: str, deadline: float) -> None:
        if not (caller.folder and self._archive.policy.current().record_turns):
            return
        try:
            workspace = self._archive.workspace(await scope.root_of(caller.folder))
        except (CallError, OSError) as error:
            log.warning("a turn is not recorded", agent=caller.name, cause=str(error))
            self._given_up.add(session)
            return
        for opened in list(workspace.history.open.values()):
            # Or an agent that was killed would make every later change uncertain.
            if is_gone(opened.turn.pid):
                await self._end(opened.turn.session, caller, deadline, interrupted=True)
        first_line = prompt.strip().partition("\n")[0].strip()[:_PROMPT_CHARACTERS]
        printable = first_line.encode(errors="replace").decode()
        turn = Turn(caller.name, session, caller.pid, printable, time.time())
        await self._try(_Attempt(workspace, turn, caller, begins=True), self._start, deadline)

    async def _start(self, attempt: _Attempt) -> None:
        workspace, turn = attempt.workspace, attempt.turn
        # Its hook is wired up twice, or two of its tools began at once.
        if twin := workspace.history.open.get(turn.session):
            twin.turn.prompt = twin.turn.prompt or turn.prompt
        elif start := await attempt.snapshot(afresh=not workspace.history.open):
            opened = workspace.history.open[turn.session] = OpenTurn(turn, start, start)
            self._save(overlap.meet((workspace, opened), self._archive.open_turns()))
            self._archive.changed()
            await workspace.history.save_open(opened)

    async def _end(
        self, session: Session, caller: Caller, deadline: float, *, interrupted: bool
    ) -> None:
        async def close(attempt: _Attempt) -> None:
            if workspace.history.open.get(session) is not opened:
                return
            began, turn = time.time(), None
            if opened.may_change and (end := await attempt.snapshot()):
                turn = await self._record(workspace, opened, end, began, interrupted=interrupted)
            await workspace.history.remove_open(opened)
            self._announce(workspace, turn, caller)

        if placed := self._open(session):
            workspace, opened = placed
            if not interrupted:
                self._wake(placed)
            await self._try(_Attempt(workspace, opened.turn, caller), close, deadline)
        self._given_up.discard(session)

    async def _try(
        self, attempt: _Attempt, work: Callable[[_Attempt], Awaitable[None]], deadline: float
    ) -> None:
        async def tried() -> None:
            try:
                async with attempt.workspace.lock:
                    await work(attempt)
            except (CallError, OSError, ValueError) as error:
                await self._give_up(attempt, str(error))

        task = self._archive.spawn(tried())
        try:
            await asyncio.wait([task], timeout=max(deadline - time.monotonic(), 0))
        except asyncio.CancelledError:
            # An agent that has stopped writes no more, but one that has begun goes on at once.
            if attempt.begins and not attempt.has_snapshot:
                attempt.is_given_up = True
                self._archive.spawn(self._unrecorded(attempt, "its agent did not wait for it"))
            raise
        if not (task.done() or attempt.has_snapshot):
            await self._give_up(attempt, f"its snapshot took over {DEADLINE_SECONDS:g} seconds")

    async def _give_up(self, attempt: _Attempt, cause: str) -> None:
        if not attempt.is_given_up:
            attempt.is_given_up = True
            await asyncio.wait([self._archive.spawn(self._unrecorded(attempt, cause))])

    async def _unrecorded(self, attempt: _Attempt, cause: str) -> None:
        workspace, turn = attempt.workspace, attempt.turn
        log.warning("a turn is not recorded", agent=turn.agent, cause=cause)
        self._given_up.add(turn.session)
        if (opened := workspace.history.open.get(turn.session)) and opened.turn is turn:
            await workspace.history.remove_open(opened)
        # What was recorded of it when someone looked still holds.
        if not workspace.history.get(turn.id):
            turn = replace(turn, ending="unrecorded", problem=cause, ended=time.time())
            await workspace.history.save(turn)
            self._announce(workspace, turn, attempt.caller)

    async def _record(
        self, workspace: Workspace, opened: OpenTurn, end: Snapshot, at: float, *, interrupted: bool
    ) -> Turn | None:
        self._save(overlap.part(opened, end, self._archive.open_turns()))
        await workspace.store_saves()
        attribution = Attribution(workspace, opened)
        changes = await attribution.changes(end, at, interrupted=interrupted)
        earlier = workspace.history.get(opened.turn.id)
        notes = earlier.notes if earlier else []
        if not (changes or notes):
            await workspace.history.remove(opened.turn.id)
            return None
        turn = replace(opened.turn, ended=time.time(), notes=notes)
        turn.ending = "interrupted" if interrupted else "stopped"
        await workspace.describe(turn, changes, opened.start, end)
        await asyncio.to_thread(doubt_the_moved_in, workspace.root, turn)
        turn.changes = _with_reviews(turn.changes, earlier)
        await workspace.history.save(turn)
        return turn

    def _announce(self, workspace: Workspace, turn: Turn | None, caller: Caller) -> None:
        self._archive.changed()
        self._archive.prune()
        if turn:
            for listener in self.on_end:
                listener(workspace, turn, caller)
