"""The workspaces that have turns, and the work that is under way on them."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

import structlog

from protocol.errors import CallError, TurnError
from server.config import Config
from server.gate.policy import Policy
from server.turns import history
from server.turns.records import OpenTurn, Turn
from server.turns.workspace import Workspace

log = structlog.get_logger()

_STOP_SECONDS = 2.0
T = TypeVar("T")


def _key(root: Path) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:24]


class Archive:
    def __init__(self, folder: Path, policy: Policy) -> None:
        self._folder, self.policy = folder, policy
        self.workspaces: dict[Path, Workspace] = {}
        # Why a workspace's history cannot be used, by the name of its folder.
        self._unusable: dict[str, str] = {}
        self._running: set[asyncio.Task[None]] = set()
        # A turn has begun, ended, been reviewed or been pruned.
        self.on_change: list[Callable[[], None]] = []

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        await asyncio.to_thread(self._load)
        self.changed()
        self.prune()
        try:
            yield
        finally:
            if self._running:
                await asyncio.wait(self._running, timeout=_STOP_SECONDS)
            while self._running:
                for task in self._running:
                    task.cancel()
                await asyncio.wait(self._running)

    def _load(self) -> None:
        for file in self._folder.glob("*/workspace.json"):
            try:
                workspace = Workspace(file.parent, history.root_of(file.parent))
                workspace.history.load()
            except (TurnError, OSError, ValueError, KeyError, TypeError) as error:
                cause = f"the history in {file.parent} cannot be read: {error}"
                log.warning("cannot read turns", cause=cause)
                self._unusable[file.parent.name] = cause
            else:
                self.workspaces[workspace.root] = workspace

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """It goes on although whoever asked for it leaves. Its failure ends nothing else."""

        async def guarded() -> None:
            try:
                await work
            except (CallError, OSError) as error:
                log.warning("work on a turn failed", cause=str(error))
            except Exception:
                log.exception("work on a turn failed")

        task = asyncio.create_task(guarded())
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def finish(self, work: Awaitable[T]) -> T:
        """Wait for work that must not stop halfway if the caller leaves."""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        async def settle() -> None:
            try:
                outcome.set_result(await work)
            except OSError as error:
                outcome.set_exception(TurnError(f"The history cannot be used: {error}"))
            except Exception as error:  # noqa: BLE001
                outcome.set_exception(error)

        await asyncio.wait([self.spawn(settle())])
        if not outcome.done():
            raise TurnError("The daemon is stopping")
        return outcome.result()

    def changed(self) -> None:
        for listener in self.on_change:
            listener()

    def prune(self) -> None:
        async def prune(workspace: Workspace, config: Config) -> None:
            async with workspace.lock:
                before = len(workspace.history.turns), len(workspace.history.open)
                await workspace.prune(config)
                if before != (len(workspace.history.turns), len(workspace.history.open)):
                    self.changed()

        # A limit that cannot be read may be far above the default.
        if config := self.policy.readable():
            for workspace in self.workspaces.values():
                self.spawn(prune(workspace, config))

    def workspace(self, root: Path) -> Workspace:
        if cause := self._unusable.get(_key(root)):
            raise TurnError(cause)
        if root not in self.workspaces:
            self.workspaces[root] = Workspace(self._folder / _key(root), root)
        return self.workspaces[root]

    def around(self, folder: Path) -> Workspace | None:
        """The innermost that the folder is in. One further out counts only if it is recorded."""
        for root in (folder, *folder.parents):
            if root != folder and root not in self.workspaces:
                continue
            kept = (workspace := self.workspace(root)).history
            if kept.open or any(root == folder or not turn.problem for turn in kept.turns):
                return workspace
        return None

    def open_turns(self) -> list[tuple[Workspace, OpenTurn]]:
        return [(w, each) for w in self.workspaces.values() for each in w.history.open.values()]

    def turns(self) -> Iterator[tuple[Workspace, Turn]]:
        return ((w, turn) for w in list(self.workspaces.values()) for turn in w.history.turns)

    def get(self, turn_id: str) -> tuple[Workspace, Turn] | None:
        return next((each for each in self.turns() if each[1].id == turn_id), None)

    def find(self, turn_id: str) -> tuple[Workspace, Turn]:
        if found := self.get(turn_id):
            return found
        raise TurnError(f"No turn has the id {turn_id[:100]}")
