"""Keeps one viewer's terminal showing the grid, whatever carries the bytes to it.

A viewer of the grid's size is live: it gets the program's own output. One that is larger, hidden
or slow is painted from the grid instead, from the point in the history where it left off.
"""

import asyncio
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import Protocol

from server.sessions import Size, painting, stream
from server.sessions.grid import Grid, Mark

_BACKLOG_BYTES = 256 * 1024
_FRAME_SECONDS = 1 / 60
# After painting, a viewer rests this many times as long as that took.
_REST = 8


class Link(Protocol):
    @property
    def adopts_size(self) -> bool:
        """Whether its terminal takes the size that a reset gives, whatever it asked for."""

    @property
    def backlog(self) -> int:
        """How many bytes the viewer has yet to take."""

    def output(self, data: bytes) -> None: ...

    def reset(self, size: Size) -> None: ...

    async def drain(self) -> None: ...


class _Has(Enum):
    """What the viewer's terminal holds."""

    NOTHING = auto()
    # The screen alone, on a terminal that was emptied for it.
    GLIMPSE = auto()
    OLD_PAINT = auto()
    PAINT = auto()
    LIVE_OUTPUT = auto()


class Viewer:
    def __init__(self, grid: Grid, link: Link, may_paint: Callable[[], bool]) -> None:
        self._grid, self._link, self._may_paint = grid, link, may_paint
        self.size: Size | None = None
        self.is_hidden = False
        self._has = _Has.NOTHING
        # Where its history ends, while it is not live. None if it needs everything.
        self._mark: Mark | None = None
        self._modes = ""
        self._allowance = _BACKLOG_BYTES
        self._woken = asyncio.Event()

    @property
    def _is_up_to_date(self) -> bool:
        return self._has in (_Has.PAINT, _Has.LIVE_OUTPUT)

    def show(self, size: Size) -> None:
        if size != self.size and self._has is not _Has.NOTHING and not self._link.adopts_size:
            # Its terminal has reflowed or cut the text in a way of its own.
            self._has, self._mark = _Has.OLD_PAINT, None
        self.size, self.is_hidden = size, False
        self.wake()

    def hide(self) -> None:
        self.is_hidden = True

    def lose_track(self) -> None:
        self._mark = None
        if self._link.adopts_size and self._has is _Has.GLIMPSE:
            self._has = _Has.OLD_PAINT
        self._fall_behind()
        self.wake()

    def _fall_behind(self) -> None:
        if self._is_up_to_date:
            self._has = _Has.OLD_PAINT

    def wake(self) -> None:
        self._woken.set()

    def pass_on(self, output: bytes) -> None:
        """Call it before the grid is fed this output."""
        has_room = self._link.backlog < self._allowance
        if self._has is _Has.LIVE_OUTPUT:
            if has_room and not self.is_hidden:
                self._link.output(stream.without_queries(output))
                return
            self._mark, self._modes = self._grid.mark(), ""
        if self._mark and stream.UPHEAVAL.search(output):
            self._mark = None
        self.signal(output)
        self._fall_behind()
        if not self.is_hidden:
            self.wake()

    def signal(self, output: bytes) -> None:
        if self._link.backlog < self._allowance and (signals := stream.signals(output)):
            self._link.output(signals)

    async def keep_up(self, is_over: Callable[[], bool]) -> None:
        """Return when `is_over`, and the viewer has the last screen."""
        while await self._woken.wait():
            await self._link.drain()
            self._woken.clear()
            size = None if self.is_hidden else self.size
            if size and self._link.adopts_size:
                size = self._grid.size
            is_new = self._has is _Has.NOTHING
            if size and is_new and (self._grid.history_rows or not self._may_paint()):
                self._glimpse(size)
                await asyncio.sleep(_FRAME_SECONDS)
                self.wake()
            elif size and not self._is_up_to_date and self._may_paint():
                began = time.perf_counter()
                self._paint(size)
                if not is_over():
                    await asyncio.sleep(max(_FRAME_SECONDS, (time.perf_counter() - began) * _REST))
            if is_over() and self._is_up_to_date:
                return

    def _glimpse(self, size: Size) -> None:
        """The screen comes first, as the history or the program's answer to a resize takes time."""
        self._link.reset(size)
        self._has = _Has.GLIMPSE
        self._link.output((painting.glimpse(self._grid, size) + self._new_modes()).encode())

    def _new_modes(self) -> str:
        # Only when they change: some terminals answer each request for focus events.
        before, self._modes = self._modes, painting.input_modes(self._grid)
        return "" if self._modes == before else self._modes

    def _paint(self, size: Size) -> None:
        grid = self._grid
        row = self._mark.next_row() if self._mark else None
        if row is None:
            if self._has is not _Has.GLIMPSE:
                self._link.reset(size)
            text, self._modes = painting.everything(grid, size), ""
        else:
            text = painting.since(grid, row, size)
        text += self._new_modes()
        is_live = size == grid.size
        self._has, self._mark = (_Has.LIVE_OUTPUT, None) if is_live else (_Has.PAINT, grid.mark())
        text += (painting.pen(grid) if is_live else "") + painting.cursor(grid)
        data = f"\x1b[?2026h{text}\x1b[?2026l".encode()
        # Or a slow viewer would be behind again at the next byte, for ever.
        self._allowance = len(data) + _BACKLOG_BYTES
        self._link.output(data)
