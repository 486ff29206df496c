"""Keeps an agent from waiting long for the snapshot at the start or the end of its turn."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from protocol.errors import CallError
from server.turns.archive import Archive
from server.turns.records import Snapshot
from server.turns.store.workspace import Workspace

# Below what a hook waits for the daemon.
DEADLINE_SECONDS = 10.0


def from_now() -> float:
    return time.monotonic() + DEADLINE_SECONDS


class Attempt:
    """One try at a snapshot for which an agent waits, and at the work that follows from it."""

    def __init__(
        self, archive: Archive, workspace: Workspace, on_failure: Callable[[str], Awaitable[None]]
    ) -> None:
        self._archive = archive
        self._workspace = workspace
        # It is given the cause, at most once.
        self._on_failure = on_failure
        self._has_snapshot = False
        self._is_given_up = False

    async def snapshot(self, *, afresh: bool = False) -> Snapshot | None:
        """Take a snapshot. Return None if the agent stopped waiting, as it may hold later edits."""
        snapshot = await self._workspace.snapshot(afresh=afresh)
        self._has_snapshot = not self._is_given_up
        return snapshot if self._has_snapshot else None

    async def run(
        self, work: Callable[[], Awaitable[None]], deadline: float, *, begins_turn: bool
    ) -> None:
        """Do the work under the workspace's lock. It goes on past the deadline, unwaited for."""

        async def tried() -> None:
            try:
                async with self._workspace.lock:
                    await work()
            except (CallError, OSError, ValueError) as error:
                await asyncio.wait([self._give_up(str(error))])

        task = self._archive.spawn(tried())
        try:
            await asyncio.wait([task], timeout=max(deadline - time.monotonic(), 0))
        except asyncio.CancelledError:
            # An agent that has stopped writes no more, but one that has begun goes on at once.
            if begins_turn and not self._has_snapshot:
                self._give_up("its agent did not wait for it")
            raise
        if not (task.done() or self._has_snapshot):
            cause = f"its snapshot took over {DEADLINE_SECONDS:g} seconds"
            await asyncio.wait([self._give_up(cause)])

    def _give_up(self, cause: str) -> asyncio.Task[None]:
        async def report() -> None:
            if is_first:
                await self._on_failure(cause)

        is_first = not self._is_given_up
        self._is_given_up = True
        return self._archive.spawn(report())
