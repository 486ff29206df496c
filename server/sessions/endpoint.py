"""Hands a viewer to its session's holder, which serves it from then on."""

import asyncio
import socket
from collections.abc import AsyncIterator
from typing import Protocol

import structlog

from protocol import viewer as wire
from protocol.errors import CallError
from server.sessions import Size
from server.sessions.roster import Sessions

log = structlog.get_logger()

Frame = tuple[bytes, bytes]


class Relayed(Protocol):
    """A viewer whose connection a holder cannot take, such as a page's WebSocket."""

    def send(self, kind: bytes, payload: bytes = b"") -> None: ...

    def output(self, data: bytes) -> None: ...

    def reset(self, size: Size) -> None: ...

    async def drain(self) -> None: ...


async def serve(
    sessions: Sessions,
    fields: list[bytes],
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    """Pass on the socket of a terminal or a Neovim, with what it has sent after its header."""
    header = wire.ViewerHeader.parse(fields)
    assert isinstance(writer.transport, asyncio.ReadTransport)
    writer.transport.pause_reading()
    reader.feed_eof()
    received = (await reader.read()).hex()
    try:
        with writer.get_extra_info("socket").dup() as link:
            await sessions.get(header.session).call(
                "view", link, adopts_size=False, editor=header.editor, received=received
            )
    except CallError as error:
        writer.write(wire.frame(wire.REFUSAL, str(error).encode()))


async def view(sessions: Sessions, name: str, link: Relayed, frames: AsyncIterator[Frame]) -> None:
    """Relay a session until its program exits, or `frames` raises because the viewer has gone."""
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_unix_connection(sock=ours)

    async def relay_input() -> None:
        async for kind, payload in frames:
            writer.write(wire.frame(kind, payload))
            await writer.drain()

    try:
        with theirs:
            await sessions.get(name).call("view", theirs, adopts_size=True, editor="", received="")
        async with asyncio.TaskGroup() as tasks:
            relaying = tasks.create_task(relay_input())
            await _relay_output(reader, link)
            relaying.cancel()
    except* (asyncio.IncompleteReadError, ConnectionError):
        log.debug("a viewer detached")
    except* CallError as errors:
        link.send(wire.REFUSAL, str(errors.exceptions[0]).encode())
    finally:
        writer.close()


async def _relay_output(reader: asyncio.StreamReader, link: Relayed) -> None:
    while True:
        await link.drain()
        kind, length = wire.HEAD.unpack(await reader.readexactly(wire.HEAD.size))
        payload = await reader.readexactly(length)
        if kind == wire.OUTPUT:
            link.output(payload)
        elif kind == wire.RESET:
            link.reset(Size(*map(int, payload.split())))
        elif kind != wire.NAME:
            link.send(kind, payload)
            if kind in (wire.EXIT, wire.REFUSAL):
                return
