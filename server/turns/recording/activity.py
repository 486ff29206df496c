"""When an agent's tools ran, which says whether it can have made a change at a given time."""

import asyncio
import math
import sys
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from server.turns.records import Save

# Linux stamps files with this clock, CLOCK_REALTIME_COARSE, which lags by a few milliseconds.
_FILE_CLOCK = 5
# A file system that keeps no fractions of a second may round down by this much.
ROUNDING_SECONDS = 2
_MOST_RUNS = 1000


def file_time() -> float:
    """Return a time that no file which changes from now on is stamped earlier than."""
    return time.clock_gettime(_FILE_CLOCK) if sys.platform == "linux" else time.time()


def latest_meaning(stamp: float) -> float:
    """Return the latest moment that a file's time can stand for."""
    return stamp + ROUNDING_SECONDS * stamp.is_integer()


def _folded(path: Path) -> str:
    """On a disk that ignores case, a tool may spell a name otherwise than the disk does."""
    return str(path).casefold()


@dataclass
class _Run:
    """One call of a tool."""

    key: str
    subagent: str | None
    # The only files that it can write. It is empty for a command, which can write any.
    files: frozenset[str]
    # It starts a program that goes on after the call has returned.
    detaches: bool
    began: float = field(default_factory=file_time)
    ended: float = math.inf
    has_returned: bool = False
    in_background: bool = False


@dataclass
class PresentTurn:
    """What belongs to the person's latest prompt, in whichever workspaces it is recorded."""

    prompt: str = ""
    # The id under which each workspace records it, in the order in which they were entered.
    ids: dict[Path, str] = field(default_factory=dict)
    # The commits that were made during it, as `reflog` identifies them.
    commits: set[str] = field(default_factory=set)
    # The size and hash of each file that its tools have named, from before the first of them ran.
    fingerprints: dict[Path, tuple[int, str] | None] = field(default_factory=dict)
    # By file: the steps between checkpoints that were made while no command ran.
    edits: dict[Path, list[Save]] = field(default_factory=dict)
    # The workspaces where it could not be recorded, so that its later tools do not try again.
    given_up: set[Path] = field(default_factory=set)
    # False where the wiring reports only some tools, so that any time may be the agent's.
    reports_all_tools: bool = False


@dataclass
class Activity:
    """What one conversation's agent, with its subagents, is running and has lately run."""

    turn: PresentTurn = field(default_factory=PresentTurn)
    subagents: set[str] = field(default_factory=set)
    # When the main agent stopped, unless it has been at work since.
    stopped: float | None = None
    # Its stops say whether background commands still run. Otherwise a prompt ends them.
    reports_background: bool = False
    # A hook has come before one of its tools, so that hook is not switched off.
    reports_starts: bool = False
    # The checkpoints under way, each with the monotonic time up to which the agent waits for it.
    checkpoints: dict[asyncio.Task[None], float] = field(default_factory=dict)
    _runs: deque[_Run] = field(default_factory=lambda: deque(maxlen=_MOST_RUNS))

    @property
    def _running(self) -> list[_Run]:
        return [run for run in self._runs if run.ended == math.inf]

    @property
    def runs_command(self) -> bool:
        return any(not run.files for run in self._running)

    @property
    def has_background_work(self) -> bool:
        return bool(self.subagents) or any(run.in_background for run in self._running)

    @property
    def announces_work(self) -> bool:
        """Whether another of its hooks is sure to come before it writes again or its turn ends."""
        return self.turn.reports_all_tools and self.reports_starts and not self.stopped

    async def wait_for_checkpoints(self) -> None:
        for task, deadline in list(self.checkpoints.items()):
            await asyncio.wait([task], timeout=max(deadline - time.monotonic(), 0))

    def begin_turn(self, prompt: str) -> None:
        self.turn = PresentTurn(prompt, reports_all_tools=self.turn.reports_all_tools)
        self.stopped = None
        # One that is still at work is added again by its next tool.
        self.subagents.clear()
        self.end_calls(None)
        if not self.reports_background:
            self._end_background()

    def stop(self, *, busy: bool | None) -> None:
        """The main agent has finished, and may say whether anything runs in the background."""
        self.stopped = time.time()
        self.reports_background |= busy is not None
        for run in self._running if busy is None else ():
            # Some agents report a command's end only when it comes, which may be after the stop.
            run.in_background |= not (run.subagent or run.files)
        self.end_calls(None)
        if busy is False:
            self.end_all()

    def wake(self) -> None:
        """Something in the background has ended, and its notice has woken the agent."""
        self.stopped = None
        if not self.reports_background:
            self._end_background()

    def begin_tool(
        self, key: str, subagent: str | None, only: Collection[Path] = (), *, detaches: bool = False
    ) -> None:
        self._runs.append(_Run(key, subagent, frozenset(map(_folded, only)), detaches))

    def end_tool(self, key: str, subagent: str | None, *, leaves_running: bool = False) -> None:
        """End the oldest call with this key, since some agents give equal calls the same one."""
        calls = (run for run in self._running if not run.has_returned)
        if run := next((run for run in calls if (run.key, run.subagent) == (key, subagent)), None):
            run.has_returned = True
            run.in_background = leaves_running or run.detaches
            _end([] if run.in_background else [run])

    def end_calls(self, subagent: str | None) -> None:
        """End the calls of one subagent, or else the main agent's. A refused one has no event."""
        _end(run for run in self._running if run.subagent == subagent and not run.in_background)

    def _end_background(self) -> None:
        _end(run for run in self._running if run.in_background)

    def end_all(self) -> None:
        self.subagents.clear()
        _end(self._running)

    def could_write(self, path: Path, stamp: float) -> bool:
        """Say whether a tool that can write this file was running when it got this time."""
        name = _folded(path)
        return any(name in run.files or not run.files for run in self._runs_at(stamp))

    def ran_command(self, stamp: float) -> bool:
        """Say whether a tool that can write any file was running when a file got this time."""
        return any(not run.files for run in self._runs_at(stamp))

    def _runs_at(self, stamp: float) -> Iterator[_Run]:
        latest = latest_meaning(stamp)
        runs = reversed(self._runs)
        return (run for run in runs if run.began <= latest and stamp <= self._counts_until(run))

    def _counts_until(self, run: _Run) -> float:
        """A command that outlasts the agent's stop counts beyond it only once the agent is woken.

        Otherwise a server that was left running would make all later changes the agent's.
        """
        return min(self.stopped, run.ended) if self.stopped and run.in_background else run.ended


def _end(runs: Iterable[_Run]) -> None:
    for run in runs:
        run.ended = time.time()
