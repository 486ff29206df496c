"""Keeps one viewer's terminal showing the grid, whatever carries the bytes to it.

A viewer of the grid's size is live: it gets the program's own output. One that is larger, hidden
or slow is painted from the grid instead, from the point in the history where it left off.
"""

import asyncio
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import Protocol

from server.sessions import Size
from server.sessions.holder import painting, stream
from server.sessions.holder.grid import Grid, HistoryEnd
from server.sessions.holder.scrollback import Scrollback

_BACKLOG_BYTES = 256 * 1024
_FRAME_SECONDS = 1 / 60
# After painting, a viewer rests this many times as long as that took.
_REST = 8


class Link(Protocol):
    """What carries bytes to a viewer: the control socket, or a page's WebSocket."""

    @property
    def adopts_size(self) -> bool:
        """Whether its terminal takes the size that a reset gives, whatever it asked for."""

    @property
    def backlog(self) -> int:
        """How many bytes the viewer has yet to take."""

    def output(self, data: bytes) -> None: ...

    def reset(self, size: Size) -> None: ...

    async def drain(self) -> None: ...


class _Contents(Enum):
    """What the viewer's terminal holds."""

    NOTHING = auto()
    # The screen alone, on a terminal that was emptied for it.
    SCREEN_ONLY = auto()
    OLD_PAINT = auto()
    PAINT = auto()
    LIVE_OUTPUT = auto()


class Viewer:
    """One attached terminal: what it has been sent, and what it still needs."""

    def __init__(self, grid: Grid, link: Link, may_paint: Callable[[], bool]) -> None:
        self._grid = grid
        self._link = link
        self._may_paint = may_paint
        self.size: Size | None = None
        self.is_hidden = False
        self._contents = _Contents.NOTHING
        # Where its history ends, while it is not live. None if it needs everything.
        self._history_end: HistoryEnd | None = None
        self.keeps_history = False
        # The end of what such a terminal was sent, from when it was last up to date.
        self._scrollback: Scrollback | None = None
        self._modes = ""
        self._allowance = _BACKLOG_BYTES
        self._woken = asyncio.Event()

    @property
    def _is_up_to_date(self) -> bool:
        return self._contents in (_Contents.PAINT, _Contents.LIVE_OUTPUT)

    def show(self, size: Size) -> None:
        if (
            size != self.size
            and self._contents is not _Contents.NOTHING
            and not self._link.adopts_size
        ):
            # Its terminal has reflowed or cut the text in a way of its own.
            self.stop_live_output()
            if self._scrollback:
                self._scrollback.resize(size)
            self._contents = _Contents.OLD_PAINT
            self._history_end = None
        self.size = size
        self.is_hidden = False
        self.wake()

    def hide(self) -> None:
        self.is_hidden = True

    def stop_live_output(self) -> None:
        """Note where a live viewer stands, before the grid goes on without it."""
        if self._contents is _Contents.LIVE_OUTPUT:
            self._contents = _Contents.OLD_PAINT
            self._history_end = self._grid.history_end()
            self._modes = ""
            self._note_scrollback()

    def _note_scrollback(self) -> None:
        if self.keeps_history and self.size:
            self._scrollback = Scrollback(self._grid, self.size)

    def lose_track(self) -> None:
        """Paint it whole next time, since the grid's history was rewritten."""
        self._history_end = None
        if self._link.adopts_size and self._contents is _Contents.SCREEN_ONLY:
            self._contents = _Contents.OLD_PAINT
        self._fall_behind()
        self.wake()

    def _fall_behind(self) -> None:
        if self._is_up_to_date:
            self._contents = _Contents.OLD_PAINT

    def wake(self) -> None:
        self._woken.set()

    def pass_on(self, output: bytes) -> None:
        """Send output to a live viewer, or leave it behind. Call this before the grid is fed."""
        has_room = self._link.backlog < self._allowance
        if self._contents is _Contents.LIVE_OUTPUT:
            if has_room and not self.is_hidden:
                self._link.output(stream.without_queries(output))
                return
            self.stop_live_output()
        if self._history_end and stream.NEEDS_FULL_REPAINT.search(output):
            self._history_end = None
        self.signal(output)
        self._fall_behind()
        if not self.is_hidden:
            self.wake()

    def signal(self, output: bytes) -> None:
        if self._link.backlog < self._allowance and (signals := stream.signals(output)):
            self._link.output(signals)

    async def keep_up(self, is_over: Callable[[], bool]) -> None:
        """Paint whenever it is behind. Return when `is_over`, and it has the last screen."""
        while await self._woken.wait():
            await self._link.drain()
            self._woken.clear()
            size = None if self.is_hidden else self.size
            if size and self._link.adopts_size:
                size = self._grid.size
            is_new = self._contents is _Contents.NOTHING
            if size and is_new and (self._grid.history_rows or not self._may_paint()):
                self._paint_screen_only(size)
                await asyncio.sleep(_FRAME_SECONDS)
                self.wake()
            elif size and not self._is_up_to_date and self._may_paint():
                began = time.perf_counter()
                self._paint(size)
                if not is_over():
                    await asyncio.sleep(max(_FRAME_SECONDS, (time.perf_counter() - began) * _REST))
            if is_over() and self._is_up_to_date:
                return

    def _paint_screen_only(self, size: Size) -> None:
        """Paint the screen at once, since the history or the answer to a resize takes time."""
        self._link.reset(size)
        self._contents = _Contents.SCREEN_ONLY
        self._link.output((painting.screen_only(self._grid, size) + self._new_modes()).encode())

    def _new_modes(self) -> str:
        # Modes are sent only on a change, as some terminals answer each request for focus events.
        before, self._modes = self._modes, painting.input_modes(self._grid)
        return "" if self._modes == before else self._modes

    def _paint(self, size: Size) -> None:
        grid = self._grid
        row = self._history_end.next_row() if self._history_end else None
        if row is None:
            if self._contents is not _Contents.SCREEN_ONLY:
                self._link.reset(size)
            erase, first = self._scrollback.resume(grid) if self._scrollback else ("", 0)
            text = erase + painting.everything(grid, size, first)
            self._modes = ""
        else:
            text = painting.since(grid, row, size)
        text += self._new_modes()
        is_live = size == grid.size
        # Behind the alternate screen nothing changes, and reading there is slow.
        if not is_live and (row is None or not grid.on_alternate):
            self._note_scrollback()
        self._contents, self._history_end = (
            (_Contents.LIVE_OUTPUT, None) if is_live else (_Contents.PAINT, grid.history_end())
        )
        text += (painting.drawing_state(grid) if is_live else "") + painting.cursor(grid)
        data = f"\x1b[?2026h{text}\x1b[?2026l".encode()
        # The paint itself is allowed for, or a slow viewer would be behind again at the next byte.
        self._allowance = len(data) + _BACKLOG_BYTES
        self._link.output(data)
