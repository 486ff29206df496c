"""The workspaces that have turns, and the work that is under way on them."""

import asyncio
import hashlib
import os
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

import structlog

from protocol.errors import CallError, TurnError
from server.config import Config
from server.review.preview import Caller
from server.turns.places import Places
from server.turns.records import OpenTurn, Turn
from server.turns.store import history, pruning
from server.turns.store.workspace import Workspace

log = structlog.get_logger()

_STOP_SECONDS = 2.0
T = TypeVar("T")


def _key(root: Path) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:24]


class Settings(Protocol):
    """What the archive needs of the gate's policy."""

    def current(self) -> Config: ...
    def readable(self) -> Config | None:
        """Return None while a mistake in config.toml leaves some value in doubt."""


def _log_failure(task: asyncio.Task[Any]) -> None:
    error = None if task.cancelled() else task.exception()
    if isinstance(error, CallError | OSError):
        log.warning("work on a turn failed", cause=str(error))
    elif error:
        log.error("work on a turn failed", exc_info=error)


class Archive:
    """Every workspace that has a history, and the owner of all background work on them."""

    def __init__(self, folder: Path, policy: Settings) -> None:
        self._folder = folder
        self.policy = policy
        self.workspaces: dict[Path, Workspace] = {}
        self.places = Places()
        self.places.sources.append(lambda: self.workspaces)
        # Why a workspace's history cannot be used, by the name of its folder.
        self._unusable: dict[str, str] = {}
        self._running: set[asyncio.Task[Any]] = set()
        # Each hears that a turn has begun, ended, been reviewed or been pruned.
        self.on_change: list[Callable[[], None]] = []
        # Each passes on a notice about a workspace, which the caller's folder names.
        self.on_notice: list[Callable[[Caller, str], object]] = []

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        """Load the histories, and on leaving let the work on them finish for a moment."""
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
                self._open(file.parent, history.root_of(file.parent))
            except (TurnError, OSError) as error:
                cause = f"the history in {file.parent} cannot be read: {error}"
                log.warning("cannot read turns", cause=cause)
                self._unusable[file.parent.name] = cause
            except (ValueError, KeyError, TypeError):
                # The next agent in that workspace finds the folder by its name, and mends this.
                log.warning("a workspace's description is damaged", file=str(file))

    def _open(self, folder: Path, root: Path) -> Workspace:
        workspace = Workspace(folder, root)
        workspace.history.load()
        workspace.on_snapshot.append(self._limit_garbage)
        self.workspaces[root] = workspace
        return workspace

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Start work that goes on if whoever asked for it leaves. A failure is only logged."""
        task = self._own(work)
        task.add_done_callback(_log_failure)
        return task

    async def finish(self, work: Coroutine[Any, Any, T]) -> T:
        """Wait for work that must not stop halfway if the caller leaves."""
        task = self._own(work)
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            task.add_done_callback(_log_failure)
            raise
        if task.cancelled():
            raise TurnError("The daemon is stopping")
        try:
            return task.result()
        except OSError as error:
            raise TurnError(f"The history cannot be used: {error}") from error

    def _own(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    def changed(self) -> None:
        for listener in self.on_change:
            listener()

    def prune(self) -> None:
        """Start bringing every history within its limits."""
        # A limit that cannot be read may be far above the default.
        if config := self.policy.readable():
            for workspace in self.workspaces.values():
                self.spawn(self._prune(workspace, config))

    async def _prune(self, workspace: Workspace, config: Config) -> None:
        kept = workspace.history
        async with workspace.lock:
            # The person is told once, and not again while earlier stubs are in the list.
            was_told = any(turn.pruned for turn in kept.turns)
            before = len(kept.turns), len(kept.open)
            pruned = await pruning.prune(workspace, config)
            if await workspace.erase_if_unused(pruning.oldest_kept(config)):
                self.workspaces.pop(workspace.root, None)
        if pruned or before != (len(kept.turns), len(kept.open)):
            self.changed()
        if not was_told and (stub := next((turn for turn in pruned if turn.pruned), None)):
            for listener in self.on_notice:
                listener(Caller(folder=workspace.root), f"turn {stub.id} is gone: {stub.problem}")

    def _limit_garbage(self, workspace: Workspace) -> None:
        """Collect within a long turn too, since each tool call's snapshot outdates the last."""

        async def collect(config: Config) -> None:
            async with workspace.lock:
                if pruning.has_much_garbage(workspace, config):
                    await workspace.collect_garbage()

        if pruning.has_much_garbage(workspace, config := self.policy.current()):
            self.spawn(collect(config))

    def _check_usable(self, root: Path) -> None:
        if cause := self._unusable.get(_key(root)):
            raise TurnError(cause)

    def workspace(self, root: Path) -> Workspace:
        """The workspace in which to record a turn. It is made if there is none."""
        self._check_usable(root)
        workspace = self.workspaces.get(root) or self._open(self._folder / _key(root), root)
        workspace.wanted_at = time.time()
        return workspace

    def unlisted(self, root: Path) -> Workspace:
        """Return a workspace for reading only, without adding it if it has no history."""
        return self.workspaces.get(root) or Workspace(self._folder / _key(root), root)

    def around(self, folder: Path) -> Workspace | None:
        """The innermost workspace with turns that the folder is in.

        One further out is passed over if all of its turns failed, as in a home folder.
        """
        self._check_usable(folder)
        for root in (folder, *folder.parents):
            if workspace := self.workspaces.get(root):
                kept = workspace.history
                counted = (root == folder or turn.pruned or not turn.problem for turn in kept.turns)
                if kept.open or any(counted):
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
