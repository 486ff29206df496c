"""When a session is resized: after requests have settled, and the program has answered."""

import asyncio
from collections.abc import Callable

from server.sessions import Size, merge, stream
from server.sessions.grid import Grid
from server.sessions.program import Program

SETTLE_SECONDS = 0.12
# The answer is over after this quiet. It is waited for so long, or longer inside a frame that the
# program has marked as synchronized.
_QUIET_SECONDS, _ANSWER_SECONDS, _FRAME_SECONDS = 0.1, 0.5, 2.0
_MOST_HELD_BYTES = 8 * 1024 * 1024


class Resizing:
    def __init__(self, grid: Grid, program: Program, done: Callable[[bytes], None]) -> None:
        """`done` follows each resize of the grid, with the signals in the output that was held."""
        self._grid, self._program, self._done = grid, program, done
        self._loop = asyncio.get_running_loop()
        self._wanted = self._given = grid.size
        self._timer: asyncio.TimerHandle | None = None
        self._held: bytearray | None = None
        self._in_frame = False
        self._began = 0.0

    @property
    def is_busy(self) -> bool:
        return self._timer is not None

    def want(self, size: Size) -> None:
        if size != self._wanted:
            self._wanted = size
            if self._held is None:
                self._settle()

    def holds(self, output: bytes) -> bool:
        """Take the output, if it may be the program's answer to a resize."""
        if self._held is None:
            return False
        self._held += output
        begins, ends = output.rfind(b"\x1b[?2026h"), output.rfind(b"\x1b[?2026l")
        self._in_frame = begins > ends or (begins == ends and self._in_frame)
        quiet = min(self._loop.time() + _QUIET_SECONDS, self._began + _ANSWER_SECONDS)
        self._at(self._began + _FRAME_SECONDS if self._in_frame else quiet, self.release)
        if len(self._held) > _MOST_HELD_BYTES:
            self.release()
        return True

    def release(self) -> None:
        if self._held is None:
            return
        output, self._held = bytes(self._held), None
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
        self._given, self._began = self._wanted, self._loop.time()
        self._held, self._in_frame = bytearray(), False
        self._program.resize(self._given)
        # The alternate screen has no history to keep right.
        if self._grid.on_alternate or not self._program.is_open:
            self.release()
        else:
            self._at(self._began + _ANSWER_SECONDS, self.release)
