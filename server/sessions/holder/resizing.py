"""Times a resize: the PTY's once requests have settled, and the grid's once the program answers."""

import asyncio
from collections.abc import Callable

from server.sessions import Size
from server.sessions.holder import merge, stream
from server.sessions.holder.grid import Grid
from server.sessions.holder.program import Program

SETTLE_SECONDS = 0.12
# The program's answer is over once it has been quiet for this long.
_QUIET_SECONDS = 0.1
# The longest wait for the answer, and the longest while it is inside a synchronized frame.
_ANSWER_SECONDS, _FRAME_SECONDS = 0.5, 2.0
_MOST_ANSWER_BYTES = 8 * 1024 * 1024


class Resizing:
    """One session's resizes.

    `begins` comes before each, and `done` follows it, with the bells and titles in the answer.
    """

    def __init__(
        self,
        grid: Grid,
        program: Program,
        begins: Callable[[], None],
        done: Callable[[bytes], None],
    ) -> None:
        self._begins = begins
        self._grid = grid
        self._program = program
        self._done = done
        self._loop = asyncio.get_running_loop()
        self._wanted = self._given = grid.size
        self._timer: asyncio.TimerHandle | None = None
        self._answer: bytearray | None = None
        self._in_frame = False
        self._began = 0.0

    @property
    def is_busy(self) -> bool:
        return self._timer is not None

    def want(self, size: Size) -> None:
        if size != self._wanted:
            self._wanted = size
            if self._answer is None:
                self._settle()

    def collects(self, output: bytes) -> bool:
        """Keep the output if it may be the program's answer to a resize. Return whether it is."""
        if self._answer is None:
            return False
        self._answer += output
        begins, ends = output.rfind(b"\x1b[?2026h"), output.rfind(b"\x1b[?2026l")
        self._in_frame = begins > ends or (begins == ends and self._in_frame)
        quiet = min(self._loop.time() + _QUIET_SECONDS, self._began + _ANSWER_SECONDS)
        self._at(self._began + _FRAME_SECONDS if self._in_frame else quiet, self.release)
        if len(self._answer) > _MOST_ANSWER_BYTES:
            self.release()
        return True

    def release(self) -> None:
        """Stop waiting: resize the grid, and merge the answer into it."""
        if self._answer is None:
            return
        output, self._answer = bytes(self._answer), None
        try:
            merge.resize(self._grid, self._given, output)
        finally:
            self._settle()
            self._done(stream.signals(output))

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _at(self, when: float, step: Callable[[], None]) -> None:
        self._stop_timer()
        self._timer = self._loop.call_at(when, step)

    def _settle(self) -> None:
        self._stop_timer()
        if self._wanted != self._grid.size:
            self._at(self._loop.time() + SETTLE_SECONDS, self._begin)

    def _begin(self) -> None:
        # What is waiting to be read was written for the old size.
        self._program.read()
        self._begins()
        self._given = self._wanted
        self._began = self._loop.time()
        self._answer = bytearray()
        self._in_frame = False
        self._program.resize(self._given)
        # The alternate screen has no history to keep right.
        if self._grid.on_alternate or not self._program.is_open:
            self.release()
        else:
            self._at(self._began + _ANSWER_SECONDS, self.release)
