"""Notices an agent that `run` or a session launched, and that works without its hooks.

Many settings switch an agent's hooks off, so none of them is looked for. Instead a launch is
watched until its first hook reaches us. If files change before that, and nobody else is known to
have changed them, the person is told once and the changes are recorded as a turn.
"""

import asyncio
import glob
import os
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import structlog

from protocol.control import Launched
from protocol.errors import CallError
from server.gate.actions import Action
from server.review.preview import Caller
from server.system import processes, wakeups
from server.turns.recording.recorder import Recorder
from server.turns.recording.unhooked import UnhookedTurn
from server.turns.store.checkouts import config_variables

log = structlog.get_logger()

# How long an agent has for its first hook, from its launch or its first prompt.
GRACE_SECONDS = 10.0
# A pull moves HEAD after it has written its files, and Neovim reports a save after making it.
_SETTLE_SECONDS = 1.0
# A file that is written without pause, such as a log, costs a snapshot no more often than this.
_SLOWEST_SECONDS = 10.0
# A launch waits no longer for its workspace's snapshot.
_SNAPSHOT_SECONDS = 1.0
_REMEMBERED = 200


@dataclass(eq=False)
class _Launch:
    """One start of an agent, until it exits."""

    given: Launched
    caller: Caller
    began: float = field(default_factory=time.time)
    has_snapshot: asyncio.Event = field(default_factory=asyncio.Event)
    heard: asyncio.Event = field(default_factory=asyncio.Event)


class Launches:
    """The agents that were launched through us, and whether each one's hooks have reached us."""

    def __init__(self, recorder: Recorder, notice: Callable[[Caller, str], object]) -> None:
        self._recorder = recorder
        self._notice = notice
        self._running: dict[_Launch, asyncio.Task[None]] = {}
        # The ids of the latest conversations that had hooks, and the leaders of their terminals.
        self._hooked: deque[str | int | None] = deque(maxlen=_REMEMBERED)
        # The pids of the agents of which the person has been told.
        self._told: deque[int | None] = deque(maxlen=_REMEMBERED)

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            tasks = [*self._running.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def add(self, given: Launched) -> None:
        # A session's agent has started already, and its first hook may have come.
        if given.pid in self._hooked:
            return
        leader = processes.leader(given.pid)
        launch = _Launch(
            given, Caller(given.title, given.pid, Path(given.folder), given.editor, leader)
        )
        launch.caller.git_environment = config_variables(processes.environment(given.pid))
        task = self._running[launch] = asyncio.create_task(self._follow(launch))
        task.add_done_callback(lambda _: self._running.pop(launch))
        await _first(launch.has_snapshot.wait(), seconds=_SNAPSHOT_SECONDS)

    def heard(self, agent: str, caller: Caller, action: Action) -> None:
        """A hook has reached us, so its launch needs no more watching."""
        keys = (action.conversation, action.subagent, caller.leader)
        self._hooked.extend(key for key in keys if key and key not in self._hooked)
        if not (alike := [each for each in self._running if each.given.agent == agent]):
            return
        by_pid = {each.given.pid: each for each in alike}
        lineage = (process.pid for process in processes.lineage(caller.pid))
        own = next((by_pid[pid] for pid in lineage if pid in by_pid), None)
        if own and own.caller.leader == caller.leader:
            own.heard.set()
            return
        # A server that several launches share runs the hooks of them all.
        for launch in alike:
            if launch is own or (
                action.from_shared_server and launch.caller.folder == caller.folder
            ):
                launch.heard.set()

    def tell_once(self, caller: Caller, what: str) -> None:
        if caller.pid not in self._told:
            self._told.append(caller.pid)
            log.warning("an agent's edits pass unreviewed", agent=caller.name, pid=caller.pid)
            self._notice(caller, f"{caller.name} {what}")

    async def _follow(self, launch: _Launch) -> None:
        given = launch.given
        try:
            conversation = (given.agent, f"launch {given.pid}")
            try:
                turn = await self._recorder.begin_unhooked(conversation, launch.caller)
            finally:
                launch.has_snapshot.set()
            if turn:
                await self._follow_turn(launch, turn)
        except (CallError, OSError, ValueError) as error:
            log.warning("a launch is not watched", agent=given.title, cause=str(error))
        except Exception:
            log.exception("a launch is not watched", agent=given.title)

    async def _follow_turn(self, launch: _Launch, turn: UnhookedTurn) -> None:
        async def watch() -> None:
            await asyncio.sleep(GRACE_SECONDS)
            if (pattern := launch.given.transcripts) and not await self._was_prompted(launch):
                async with wakeups.writes_in(_folder_of(pattern) or turn.workspace.root) as written:
                    await _until(written, lambda: self._was_prompted(launch))
                await asyncio.sleep(GRACE_SECONDS)
            async with wakeups.writes_in(turn.workspace.root) as written:
                await _until(written, lambda: self._check(launch, turn))
            await launch.heard.wait()

        await _first(watch(), launch.heard.wait(), wakeups.exit_of(launch.given.pid))
        if not launch.heard.is_set() and await self._was_prompted(launch):
            await self._check(launch, turn)
        await turn.end()

    async def _check(self, launch: _Launch, turn: UnhookedTurn) -> bool:
        """Tell the person, and keep the turn, if files have changed. Say whether they have."""
        try:
            is_unhooked = await turn.has_changes() and not launch.heard.is_set()
        except (CallError, OSError, ValueError) as error:
            log.warning("a launch's files cannot be compared", cause=str(error))
            return False
        if is_unhooked:
            turn.keep()
            self.tell_once(launch.caller, "runs no hooks, and files changed unreviewed")
        return is_unhooked

    async def _was_prompted(self, launch: _Launch) -> bool:
        """An agent may run no hook before its first prompt, which shows in its transcripts.

        Another agent's transcript has the id of its conversation in its name.
        """

        def has_transcript(pattern: str) -> bool:
            if not (files := glob.glob(pattern)):  # noqa: PTH207
                # A new release may keep them elsewhere, and must still be noticed.
                return not launch.given.silent_until_prompted
            newer = (name for name in files if _modified(name) >= launch.began)
            return any(not any(each in name for each in others) for name in newer)

        others = [key for key in self._hooked if isinstance(key, str)]
        pattern = launch.given.transcripts
        return not pattern or await asyncio.to_thread(has_transcript, pattern)


def _modified(name: str) -> float:
    try:
        return os.lstat(name).st_mtime
    except OSError:
        return 0


def _folder_of(pattern: str) -> Path | None:
    """Return the deepest folder that holds whatever a glob can match, unless it holds the home."""
    folder = next(each for each in Path(pattern).parents if each.is_dir())
    return None if Path.home().is_relative_to(folder) else folder


async def _until(written: asyncio.Event, test: Callable[[], Awaitable[bool]]) -> None:
    """Try a test after each burst of writes, until it passes."""
    pause = 0.0
    while True:
        await written.wait()
        await asyncio.sleep(pause)
        pause = min(pause + _SETTLE_SECONDS, _SLOWEST_SECONDS)
        written.clear()
        if await test():
            return
        if not written.is_set():
            pause = _SETTLE_SECONDS


async def _first(*waits: Coroutine[Any, Any, object], seconds: float | None = None) -> None:
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(each) for each in waits]
        await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
