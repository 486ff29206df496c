"""Carries a viewer's frames over a page's WebSocket. Each message is a letter and a payload."""

import asyncio
from collections.abc import AsyncIterator

from aiohttp import web

from protocol import viewer as wire
from protocol.errors import InvalidRequestError
from protocol.web import TAKEN
from server.sessions import Size, endpoint
from server.sessions.roster import Sessions

_DRAINED_BYTES = 64 * 1024


class _Link:
    """A page's end of a session: it queues frames, and counts the output that is not yet drawn.

    A browser takes in whatever is sent, so only the page's own count shows that it lags.
    """

    adopts_size = True

    def __init__(self) -> None:
        self.backlog = 0
        self.frames: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._taken = asyncio.Event()

    def send(self, kind: bytes, payload: bytes = b"") -> None:
        self.frames.put_nowait(kind + payload)

    def output(self, data: bytes) -> None:
        self.backlog += len(data)
        self.send(wire.OUTPUT, data)

    def reset(self, size: Size) -> None:
        self.send(wire.RESET, b"%d %d" % size)

    async def drain(self) -> None:
        while self.backlog > _DRAINED_BYTES:
            self._taken.clear()
            await self._taken.wait()

    async def heard(self, messages: AsyncIterator[str | bytes]) -> AsyncIterator[endpoint.Frame]:
        async for message in messages:
            if isinstance(message, str):
                raise InvalidRequestError("A viewer's frames are binary")
            kind, payload = message[:1], message[1:]
            if kind == TAKEN and payload[:15].isdigit():
                self.backlog = max(self.backlog - int(payload[:15]), 0)
                self._taken.set()
            else:
                yield kind, payload
        raise ConnectionResetError


async def serve(
    sessions: Sessions,
    name: str,
    socket: web.WebSocketResponse,
    messages: AsyncIterator[str | bytes],
) -> None:
    async def write() -> None:
        while (frame := await link.frames.get()) is not None:
            await socket.send_bytes(frame)

    link = _Link()
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(write())
        await endpoint.view(sessions, name, link, link.heard(messages))
        link.frames.put_nowait(None)
