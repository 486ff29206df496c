"""The WebSocket listener, and the agents that are connected to it."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path

import structlog
from websockets import ConnectionClosed, ConnectionClosedOK, Request, Response, Subprotocol
from websockets.asyncio.server import Server, ServerConnection, serve

from protocol import mcp
from protocol.errors import CallError, FileError
from protocol.limits import MESSAGE_BYTES
from protocol.tools import Mention, Selection
from server.agents.claude.ide.agent import Agent
from server.agents.claude.ide.handshake import methods
from server.agents.claude.ide.lockfiles import Lockfiles, remove_if_ours
from server.agents.ide import IdeEndpoint, LastDaemon, Services
from server.review.preview import Caller
from server.review.reviewer import Concerns
from server.system.transports import read_in_small_pieces

log = structlog.get_logger()

_CLOSE_SECONDS = 1.0


class _Connection(ServerConnection):
    """A connection that ends soon after a close frame or a bad frame.

    No answer can reach the agent after either, but the agent may keep its end open. websockets
    would notice that by its pings, and those are off.
    """

    def data_received(self, data: bytes) -> None:
        was_closing = self.protocol.close_expected()
        super().data_received(data)
        if self.protocol.close_expected() and not was_closing:
            self.loop.call_later(_CLOSE_SECONDS, self.transport.abort)


async def _flush(agent: Agent, socket: ServerConnection) -> None:
    try:
        # The pong comes after whatever calls are still on their way.
        await (await socket.ping())
    except ConnectionClosed:
        log.debug("an agent left during the stop", agent=agent.caller.name)
    else:
        await agent.dispatcher.flush()


class ClaudeEndpoint(IdeEndpoint):
    """Admits Claude Code's connections, and passes the editor's selections on to them."""

    # Its last try is at about 13.5 seconds, and only on the same port.
    retry_seconds = 13
    reconnect = "/ide"

    def __init__(self, services: Services) -> None:
        self._services = services
        self._token = secrets.token_hex(32)
        self._sockets: dict[Agent, ServerConnection] = {}
        services.reviewers.editors.on_selection.append(self._selected)
        services.reviewers.editors.on_mention.append(self._mentioned)

    @property
    def callers(self) -> list[Caller]:
        return [agent.caller for agent in self._sockets]

    @asynccontextmanager
    async def listening(self, last: LastDaemon) -> AsyncIterator[None]:
        """Take the last daemon's port if possible, since Claude Code reconnects to no other."""
        for lockfile in last.lockfiles:
            remove_if_ours(Path(lockfile), last.pid)
        try:
            server = await self._listen(last.port)
        except OSError as error:
            log.warning("the last port is taken", port=last.port, cause=error.strerror)
            server = await self._listen(0)
        self.port = next(iter(server.sockets)).getsockname()[1]
        self._lockfiles = Lockfiles(self.port, self._token, self._services.workspaces.all)
        self.lockfiles = self._lockfiles.paths
        self._services.workspaces.on_change.append(self._lockfiles.refresh)
        try:
            yield
        finally:
            server.close()
            # An agent that does not read would hold up the closing handshake for ever.
            cut_off = asyncio.get_running_loop().call_later(_CLOSE_SECONDS, self._abort_all)
            await server.wait_closed()
            cut_off.cancel()

    def reach(self, lockfile_folders: list[Path]) -> None:
        try:
            self._lockfiles.reach(lockfile_folders)
        except OSError as error:
            folder = lockfile_folders[0]
            raise FileError(f"Cannot write the lockfile in {folder}: {error.strerror}") from None

    def hide(self) -> None:
        self._lockfiles.remove()

    async def flush(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for agent, socket in self._sockets.items():
                tasks.create_task(_flush(agent, socket))

    def _selected(self, concerns: Concerns, selection: Selection) -> None:
        for agent in self._following(concerns):
            agent.select(selection)

    def _mentioned(self, concerns: Concerns, mention: Mention) -> None:
        if not (agents := self._following(concerns)):
            raise CallError("No agent is connected in this project: try `code-preview run claude`")
        max(agents, key=lambda agent: agent.active_at).mention(mention)

    def _following(self, concerns: Concerns) -> list[Agent]:
        return [a for a in self._sockets if a.is_placed and concerns(a.caller)]

    def _abort_all(self) -> None:
        for socket in self._sockets.values():
            socket.transport.abort()

    async def _listen(self, port: int) -> Server:
        return await serve(
            self._serve,
            "127.0.0.1",
            port,
            subprotocols=[Subprotocol(mcp.SUBPROTOCOL)],
            process_request=self._admit,
            create_connection=_Connection,
            max_size=MESSAGE_BYTES,
            max_queue=2,
            compression=None,
            # A suspended agent answers no ping, and its review must go on.
            ping_interval=None,
            open_timeout=2,
            close_timeout=_CLOSE_SECONDS,
        )

    def _admit(self, socket: ServerConnection, request: Request) -> Response | None:
        # Browsers always send an Origin, and agents never do.
        if "Origin" in request.headers:
            log.warning("refused a request with an Origin")
            return socket.respond(HTTPStatus.FORBIDDEN, "Requests with an Origin are refused\n")
        offered = ",".join(request.headers.get_all(mcp.TOKEN_HEADER))
        if not hmac.compare_digest(offered.encode(errors="replace"), self._token.encode()):
            log.warning("refused a request with a wrong token")
            message = f"{mcp.TOKEN_HEADER} must hold the lockfile's authToken\n"
            return socket.respond(HTTPStatus.UNAUTHORIZED, message)
        return None

    async def _serve(self, socket: ServerConnection) -> None:
        read_in_small_pieces(socket.transport)
        agent = Agent(self._services, methods, socket.send)
        self._sockets[agent] = socket
        try:
            async with asyncio.TaskGroup() as tasks:
                news = tasks.create_task(agent.send_news())
                await agent.dispatcher.serve(agent, socket)
                news.cancel()
        except* ConnectionClosedOK:
            log.debug("an agent left before its reply", agent=agent.caller.name)
        except* ConnectionClosed:
            closing = socket.protocol.close_sent
            log.info("connection lost", agent=agent.caller.name, cause=str(closing or "no goodbye"))
        finally:
            del self._sockets[agent]
            agent.gatekeeper.diffs.disconnected(agent.caller)
