"""Serves a viewer's socket: keys and sizes come in as frames, and output goes out.

The daemon admits a viewer and hands its socket over, so the viewer does not need the daemon again.
"""

import asyncio
import logging
import re
import socket
from collections.abc import Callable
from contextlib import suppress

from pyghostty import GhosttyError

from protocol import viewer as wire
from protocol.errors import CallError, InvalidRequestError, LimitError
from protocol.limits import UNREAD_INPUT_BYTES
from server.sessions import Size
from server.sessions.channel import Channel
from server.sessions.holder.holder import Holder
from server.sessions.holder.renewal import Kept, inherited

log = logging.getLogger(__name__)

_SIZE = re.compile(rb"([1-9]\d{0,4}) ([1-9]\d{0,4})")


class Attachment:
    """One viewer's connection. `shown` hears of a Neovim in which the session comes into view."""

    def __init__(
        self, holder: Holder, link: socket.socket, given: Kept, shown: Callable[[str], None]
    ) -> None:
        self._holder = holder
        self._given = given
        self._shown = shown
        self.adopts_size: bool = given["adopts_size"]
        self._channel = Channel(link, self._take, self._leave, self._check_length)
        # The last frame of each kind but keys, in order. A renewed holder goes through them again.
        self._settings: dict[bytes, bytes] = {}
        self._is_over = False
        self._painting: asyncio.Task[None] | None = None
        self._viewer = holder.add_viewer(self)
        self._channel.unsent += bytes.fromhex(given.get("unsent", ""))
        self._channel.flush()
        self._channel.take(bytes.fromhex(given["received"]))

    def keep(self) -> Kept | None:
        if self._is_over:
            return None
        settings = b"".join(wire.frame(*each) for each in self._settings.items())
        return {
            **self._given,
            "socket": inherited(self._channel.link.fileno()),
            "received": (settings + self._channel.received).hex(),
            "unsent": self._channel.unsent.hex(),
        }

    @property
    def backlog(self) -> int:
        return len(self._channel.unsent)

    def output(self, data: bytes) -> None:
        self._channel.send(wire.OUTPUT, data)

    def reset(self, size: Size) -> None:
        self._channel.send(wire.RESET, b"%d %d" % size if self.adopts_size else b"")

    async def drain(self) -> None:
        # A viewer does this before each paint, which may read the history.
        await self._channel.drain()
        self._holder.compress_soon()

    async def run(self) -> None:
        """Show the session until its program exits, or the viewer goes."""
        if not self._is_over:
            self._painting = asyncio.create_task(self._paint())
            with suppress(asyncio.CancelledError):
                await self._painting
        await self._channel.drain(0)
        self._channel.close()

    async def _paint(self) -> None:
        try:
            await self._viewer.keep_up(lambda: self._holder.state == "exited")
        except GhosttyError:
            raise
        except Exception:
            log.exception("viewer failed")
            self._end(wire.REFUSAL, b"Internal error; see holders.log, beside the daemon's log")
        self.say_exit()

    def say_name(self) -> None:
        self._channel.send(wire.NAME, self._holder.name.encode())

    def say_exit(self) -> None:
        self._end(wire.EXIT, b"%d" % (self._holder.exit_code or 0))

    def _end(self, kind: bytes, payload: bytes) -> None:
        if not self._is_over:
            self._channel.send(kind, payload)
            self._leave()

    def _leave(self) -> None:
        if not self._is_over:
            self._is_over = True
            self._holder.remove_viewer(self._viewer)
            if self._painting:
                self._painting.cancel()

    def _check_length(self, length: int) -> None:
        if length > UNREAD_INPUT_BYTES:
            self._channel.received.clear()
            error = LimitError(f"The limit of {UNREAD_INPUT_BYTES >> 20} MiB of input is passed")
            self._end(wire.REFUSAL, str(error).encode())

    def _take(self, kind: bytes, payload: bytes) -> None:
        try:
            if self._is_over:
                return
            if kind == wire.INPUT:
                self._holder.type(payload)
            else:
                self._set(kind, payload)
                self._settings.pop(kind, None)
                self._settings[kind] = payload
                self._holder.fit()
        except CallError as error:
            self._end(wire.REFUSAL, str(error).encode())

    def _set(self, kind: bytes, payload: bytes) -> None:
        viewer = self._viewer
        if kind == wire.HIDDEN:
            viewer.hide()
        elif kind == wire.KEEPS_HISTORY:
            viewer.keeps_history = True
        elif kind == wire.COLOURS and wire.COLOUR_LIST.fullmatch(text := payload.decode("latin-1")):
            self._holder.set_colours(text)
        elif kind == wire.SIZE and (size := _SIZE.fullmatch(payload)):
            if (viewer.is_hidden or not viewer.size) and self._given["editor"]:
                self._shown(self._given["editor"])
            viewer.show(Size(int(size[1]), int(size[2])))
        else:
            raise InvalidRequestError("The viewer sent a frame or a size that cannot be read")
