"""When an agent's tools ran, which says whether it can have made a change at a given time."""

import math
import sys
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

# Linux stamps files with this clock, CLOCK_REALTIME_COARSE, which lags by a few milliseconds.
_FILE_CLOCK = 5
_MOST_RUNS = 1000


def file_time() -> float:
    """Return a time that no file which changes from now on is stamped earlier than."""
    return time.clock_gettime(_FILE_CLOCK) if sys.platform == "linux" else time.time()


def _folded(path: Path) -> str:
    """On a disk that ignores case, a tool may spell a name otherwise than the disk does."""
    return str(path).casefold()


@dataclass
class _Run:
    """One call of a tool."""

    key: str
    began: float
    # The only files that it can write. It is empty for a command, which can write any.
    files: frozenset[str]
    ended: float = math.inf
    # The call has returned, and its command goes on.
    in_background: bool = False

    @property
    def is_running(self) -> bool:
        return self.ended == math.inf


@dataclass
class Activity:
    """What one conversation's agent, with its subagents, is running and has lately run."""

    # False where the wiring reports only some tools, so that any time may be the agent's.
    is_complete: bool = False
    subagents: set[str] = field(default_factory=set)
    # When the main agent stopped, unless it has been at work since.
    stopped: float | None = None
    # The present turn could not be recorded, so its later tools do not try again.
    is_unrecorded: bool = False
    _runs: deque[_Run] = field(default_factory=lambda: deque(maxlen=_MOST_RUNS))

    @property
    def has_run_tools(self) -> bool:
        return bool(self._runs)

    @property
    def has_background_work(self) -> bool:
        return bool(self.subagents) or any(r.is_running and r.in_background for r in self._runs)

    def begin_tool(self, key: str, only: Collection[Path] = ()) -> None:
        self._runs.append(_Run(key, file_time(), frozenset(map(_folded, only))))

    def end_tool(self, key: str, *, leaves_running: bool = False) -> None:
        """End the oldest call with this key, since some agents give equal calls the same one."""
        for run in self._runs:
            if run.key == key and run.is_running and not run.in_background:
                run.in_background = leaves_running
                run.ended = math.inf if leaves_running else time.time()
                return

    def end_all(self, *, in_background: bool) -> None:
        """End the calls of one kind. No event ends a call that the person refused."""
        for run in self._runs:
            if run.is_running and run.in_background == in_background:
                run.ended = time.time()

    def could_write(self, path: Path, earliest: float, latest: float) -> bool:
        """Whether a tool that can write this file ran at some time between the two."""
        name = _folded(path)
        return any(
            run.began <= latest
            and earliest <= self._counts_until(run)
            and (name in run.files or not run.files)
            for run in reversed(self._runs)
        )

    def _counts_until(self, run: _Run) -> float:
        """A command that outlasts the agent's stop counts beyond it only once it has ended.

        Otherwise a server that was left running would make all later changes the agent's.
        """
        return self.stopped if self.stopped and run.is_running and run.in_background else run.ended
