"""Serves a viewer's connection: keys and sizes come in as frames, and output goes out."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Protocol

import structlog

from protocol import viewer as wire
from protocol.errors import CallError, InvalidRequestError, LimitError
from protocol.limits import UNREAD_INPUT_BYTES
from server.sessions import Size
from server.sessions.roster import Sessions

if TYPE_CHECKING:
    from server.sessions.session import Session
    from server.sessions.viewer import Link, Viewer

    class FrameLink(Link, Protocol):
        """A link that can also carry an exit code or a refusal."""

        def send(self, kind: bytes, payload: bytes = b"") -> None: ...


log = structlog.get_logger()

# Takes a session's pid, and the address of a Neovim in which it has come into view.
Shown = Callable[[int, str], None]
Frame = tuple[bytes, bytes]
_SIZE = re.compile(rb"([1-9]\d{0,4}) ([1-9]\d{0,4})")


class _Link:
    """A viewer on the control socket: a terminal or a Neovim."""

    adopts_size = False

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer

    @property
    def backlog(self) -> int:
        return self._writer.transport.get_write_buffer_size()

    def send(self, kind: bytes, payload: bytes = b"") -> None:
        if not self._writer.is_closing():
            self._writer.write(wire.frame(kind, payload))

    def output(self, data: bytes) -> None:
        self.send(wire.OUTPUT, data)

    def reset(self, size: Size) -> None:
        self.send(wire.RESET)

    async def drain(self) -> None:
        await self._writer.drain()


async def _frames(reader: asyncio.StreamReader) -> AsyncIterator[Frame]:
    while True:
        kind, length = wire.HEAD.unpack(await reader.readexactly(wire.HEAD.size))
        if length > UNREAD_INPUT_BYTES:
            raise LimitError(f"The limit of {UNREAD_INPUT_BYTES >> 20} MiB of input is passed")
        yield kind, await reader.readexactly(length)


async def _take_frames(
    session: "Session",
    viewer: "Viewer",
    frames: AsyncIterator[Frame],
    shown: Callable[["Session"], None],
) -> None:
    async for kind, payload in frames:
        if kind == wire.INPUT:
            session.type(payload)
            continue
        if kind == wire.HIDDEN:
            viewer.hide()
        elif kind == wire.KEEPS_HISTORY:
            viewer.keeps_history = True
        elif kind == wire.COLOURS and wire.COLOUR_LIST.fullmatch(text := payload.decode("latin-1")):
            session.grid.set_colours(text)
        elif kind == wire.SIZE and (size := _SIZE.fullmatch(payload)):
            if viewer.is_hidden or not viewer.size:
                shown(session)
            viewer.show(Size(int(size[1]), int(size[2])))
        else:
            raise InvalidRequestError("The viewer sent a frame or a size that cannot be read")
        session.fit()


async def serve(
    sessions: Sessions,
    shown: Shown,
    fields: list[bytes],
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    """Serve a viewer that has connected to the control socket."""
    header = wire.ViewerHeader.parse(fields)

    def in_view(session: "Session") -> None:
        if header.editor and session.state != "exited":
            shown(session.program.pid, header.editor)

    await view(sessions, header.session, _Link(writer), _frames(reader), in_view)


async def view(
    sessions: Sessions,
    name: str,
    link: "FrameLink",
    frames: AsyncIterator[Frame],
    in_view: Callable[["Session"], None] = lambda _: None,
) -> None:
    """Show a session until its program exits, or `frames` raises because the viewer has gone."""
    try:
        session = sessions.get(name)
        with session.viewed(link) as viewer:
            async with asyncio.TaskGroup() as tasks:
                taking = tasks.create_task(_take_frames(session, viewer, frames, in_view))
                await viewer.keep_up(lambda: session.state == "exited")
                taking.cancel()
        link.send(wire.EXIT, b"%d" % (session.exit_code or 0))
    except* (asyncio.IncompleteReadError, ConnectionError):
        log.debug("a viewer detached")
    except* CallError as errors:
        link.send(wire.REFUSAL, str(errors.exceptions[0]).encode())
    except* Exception:
        # Without a word, the viewer would take the daemon for dead.
        log.exception("viewer failed")
        link.send(wire.REFUSAL, b"Internal error; see the daemon's log")
