"""The control socket's listener. Commands, hooks and viewers all open with the token."""

import asyncio
import hmac
import os
import secrets
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import structlog

from protocol import jsonrpc, viewer
from protocol.base import Empty
from protocol.control import Hello
from protocol.errors import CallError, InvalidRequestError, LimitError
from protocol.limits import MESSAGE_BYTES
from server.control import access
from server.control.methods import Controls, methods
from server.endpoints.descent import AgentProcesses
from server.system import processes
from server.system.rpc import Dispatcher
from server.system.transports import read_in_small_pieces

log = structlog.get_logger()

# Takes a connection that opened with a greeting of its own, given the fields after its token.
Serve = Callable[[list[bytes], asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]

_PREFIX = "code-preview-"
# The limit on a Unix socket's path is 104 bytes on macOS, and 108 on Linux.
_LONGEST_FOLDER = 70


def _new_folder() -> Path:
    """A private folder for the socket. The temporary folder may be too long for one, or gone."""
    temporary = tempfile.gettempdir()
    fits = len(os.fsencode(temporary)) <= _LONGEST_FOLDER and Path(temporary).is_dir()
    return Path(tempfile.mkdtemp(prefix=_PREFIX, dir=temporary if fits else "/tmp"))


def remove_socket(address: str | int) -> None:
    """Remove the socket and its folder, and nothing else: the address may be a damaged one."""
    if isinstance(address, str) and (path := Path(address)).parent.name.startswith(_PREFIX):
        try:
            if path.is_socket():
                path.unlink()
            path.parent.rmdir()
        except OSError as error:
            log.info("left a socket's folder alone", folder=str(path.parent), cause=error.strerror)


async def _lines(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    try:
        while line := await reader.readline():
            yield line
    except ValueError:
        raise LimitError(f"The limit of {MESSAGE_BYTES >> 20} MiB a message is passed") from None


class ControlEndpoint:
    """Accepts connections, checks who is calling, and hands each to what serves its kind."""

    def __init__(
        self, controls: Controls, agents: AgentProcesses, by_greeting: Mapping[bytes, Serve]
    ) -> None:
        self._controls = controls
        self._agents = agents
        self._by_greeting = by_greeting
        self.token = secrets.token_hex(32)
        # A Unix socket's path, or a loopback port where there are no Unix sockets.
        self.address: str | int = ""
        self._server: asyncio.Server | None = None
        self._connections: dict[asyncio.StreamWriter, asyncio.Task[None]] = {}
        self._is_closed = False

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        await self.listen()
        try:
            yield
        finally:
            self._is_closed = True
            self._stop_listening()
            for writer in self._connections:
                writer.transport.abort()
            if self._connections:
                await asyncio.wait(self._connections.values())

    async def listen(self) -> None:
        """Listen at a new address, in place of any earlier one. Open connections go on."""
        self._stop_listening()
        if sys.platform == "win32":
            self._server = await asyncio.start_server(
                self._accept, "127.0.0.1", 0, limit=MESSAGE_BYTES
            )
            self.address = self._server.sockets[0].getsockname()[1]
        else:
            self.address = path = str(_new_folder() / "control")
            self._server = await asyncio.start_unix_server(self._accept, path, limit=MESSAGE_BYTES)

    def is_reachable(self) -> bool:
        return isinstance(self.address, int) or Path(self.address).is_socket()

    def _stop_listening(self) -> None:
        if self._server:
            self._server.close()
            remove_socket(self.address)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # asyncio hands a connection over a few steps after it took it, so also after the close.
        if self._is_closed:
            writer.transport.abort()
            return
        read_in_small_pieces(writer.transport)
        pid = processes.peer_pid(writer.get_extra_info("socket"))
        task = self._connections[writer] = asyncio.create_task(self._serve(pid, reader, writer))
        task.add_done_callback(partial(self._release, writer))

    def _release(self, writer: asyncio.StreamWriter, task: asyncio.Task[None]) -> None:
        del self._connections[writer]
        writer.close()
        if not task.cancelled() and (error := task.exception()):
            log.error("a control connection failed", exc_info=error)

    def _greet(self, line: bytes) -> str:
        hello = jsonrpc.parse(line)
        if not isinstance(hello, jsonrpc.Request) or hello.method != "hello":
            raise InvalidRequestError("The first call must be hello")
        self._check(jsonrpc.parse_params(Hello, hello.params, "hello").token.encode())
        return jsonrpc.result(hello.id, Empty())

    def _check(self, token: bytes) -> None:
        if not hmac.compare_digest(token, self.token.encode()):
            raise InvalidRequestError("The token is not the one in daemon.json")

    def _admit(self, pid: int | None, method: str) -> None:
        if method == "join":
            # `run` joins, and then becomes its agent under the same pid.
            self._agents.add(pid)
        if method not in access.OPEN and (agent := self._agents.above(pid)):
            log.warning("refused an agent's own process", method=method[:200], agent=agent)
            raise access.refusal(agent)

    async def _serve(
        self, pid: int | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        async def send(frame: str) -> None:
            writer.write(frame.encode() + b"\n")
            await writer.drain()

        lines = _lines(reader)
        try:
            first = await anext(lines, b"")
            greeting, _, rest = first.rstrip(b"\n").partition(b" ")
            if serve := self._by_greeting.get(greeting):
                token, *fields = rest.split(b" ", 20)
                self._check(token)
                # A viewer can type, and so answer an agent's own prompt.
                if greeting == viewer.GREETING and (agent := self._agents.above(pid)):
                    writer.write(viewer.frame(viewer.REFUSAL, str(access.refusal(agent)).encode()))
                else:
                    await serve(fields, reader, writer)
            elif first:
                await send(self._greet(first))
                await Dispatcher(methods, send, partial(self._admit, pid)).serve(
                    self._controls, lines
                )
        except* CallError as errors:
            error = errors.exceptions[0]
            assert isinstance(error, CallError)
            log.warning("refused a control connection", cause=str(error))
            writer.write(jsonrpc.failure(None, error).encode() + b"\n")
        except* ConnectionError:
            log.debug("a command left before its reply")
