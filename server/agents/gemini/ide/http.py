"""MCP's HTTP transport: calls come by POST, and decisions leave on a GET's event stream."""

import asyncio
import hmac
from collections.abc import AsyncIterator

import structlog
from aiohttp import hdrs, web

from protocol import gemini
from protocol.limits import MESSAGE_BYTES
from server.agents.gemini.ide import peer
from server.agents.gemini.ide.methods import methods, opening
from server.agents.gemini.ide.session import McpSession
from server.endpoints import callers
from server.gate.gatekeeper import Gatekeeper
from server.review.preview import Caller
from server.review.reviewer import Reviewers
from server.system import http_server
from server.system.rpc import Dispatcher, Methods

log = structlog.get_logger()

# Node gives up on a response that has been silent for five minutes.
_HEARTBEAT_SECONDS = 30.0
# Only its stream shows that an agent is still there, so an MCP session ends without one.
_STREAM_SECONDS = 60.0
_CLOSE_SECONDS = 0.5


def _addresses(request: web.BaseRequest) -> tuple[peer.Address, peer.Address]:
    return request.get_extra_info("peername"), request.get_extra_info("sockname")


async def _only(frame: bytes) -> AsyncIterator[bytes]:
    yield frame


async def _dispatch(
    table: Methods[McpSession], session: McpSession, request: web.BaseRequest
) -> web.Response:
    response = web.Response(status=202)

    async def reply(frame: str) -> None:
        nonlocal response
        response = web.json_response(text=frame)

    await Dispatcher(table, reply).serve(session, _only(await _read(request)))
    return response


async def _read(request: web.BaseRequest) -> bytes:
    try:
        return await request.clone(client_max_size=MESSAGE_BYTES).read()
    except web.HTTPRequestEntityTooLarge as refusal:
        refusal.text = f"The limit of {MESSAGE_BYTES >> 20} MiB a message is passed\n"
        raise
    except web.RequestPayloadError:
        raise web.HTTPBadRequest(text="The body's HTTP framing is broken\n") from None


async def _next_event(session: McpSession) -> bytes | None:
    try:
        async with asyncio.timeout(_HEARTBEAT_SECONDS):
            frame = await session.events.get()
    except TimeoutError:
        return b":\n\n"
    return None if frame is None else f"data: {frame}\n\n".encode()


class HttpServer:
    """Admits Gemini CLI's requests, and keeps its MCP sessions."""

    def __init__(self, gatekeeper: Gatekeeper, reviewers: Reviewers, token: str) -> None:
        self._gatekeeper = gatekeeper
        self._reviewers = reviewers
        self._token = token
        self._sessions: dict[str, McpSession] = {}
        self._verbs = {"POST": self._post, "GET": self._stream, "DELETE": self._delete}
        self._server = http_server.create(self._handle)

    @property
    def callers(self) -> list[Caller]:
        return [session.caller for session in self._sessions.values() if session.has_stream]

    def connection(self) -> asyncio.Protocol:
        return self._server()

    async def close(self) -> None:
        """Each stream sends what it still has, unless its agent is not reading."""
        for session in list(self._sessions.values()):
            self._end(session)
        self._server.pre_shutdown()
        await self._server.shutdown(_CLOSE_SECONDS)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        self._admit(request)
        return await self._verbs[request.method](request)

    def _admit(self, request: web.BaseRequest) -> None:
        # Browsers send an Origin, or else the Host of a page whose name now leads here.
        if hdrs.ORIGIN in request.headers:
            raise web.HTTPForbidden(text="Requests with an Origin are refused\n")
        host, port = _addresses(request)[1]
        if request.headers.get(hdrs.HOST) not in (f"{host}:{port}", f"localhost:{port}"):
            raise web.HTTPForbidden(text=f"The Host must be {host}:{port}\n")
        offered = request.headers.get(hdrs.AUTHORIZATION, "").encode(errors="replace")
        if not hmac.compare_digest(offered, f"Bearer {self._token}".encode()):
            text = "Authorization must hold Bearer and the discovery file's authToken\n"
            raise web.HTTPUnauthorized(text=text)
        if request.path != gemini.ROUTE:
            raise web.HTTPNotFound(text=f"The only path is {gemini.ROUTE}\n")
        if request.method not in self._verbs:
            text = f"The method must be one of {', '.join(self._verbs)}\n"
            raise web.HTTPMethodNotAllowed(request.method, self._verbs, text=text)

    def _session(self, request: web.BaseRequest) -> McpSession:
        if (name := request.headers.get(gemini.SESSION_HEADER)) is None:
            raise web.HTTPBadRequest(text=f"{gemini.SESSION_HEADER} is missing\n")
        if name not in self._sessions:
            raise web.HTTPNotFound(text="That MCP session has ended; send initialize again\n")
        return self._sessions[name]

    async def _post(self, request: web.BaseRequest) -> web.StreamResponse:
        if gemini.SESSION_HEADER not in request.headers:
            return await self._begin(request)
        session = self._session(request)
        async with session.order:
            return await _dispatch(methods, session, request)

    async def _begin(self, request: web.BaseRequest) -> web.StreamResponse:
        session = McpSession(self._gatekeeper)
        response = await _dispatch(opening, session, request)
        if session.initialized:
            if pid := await asyncio.to_thread(peer.find, *_addresses(request)):
                await callers.place(session.caller, pid, self._reviewers)
            else:
                log.warning("cannot see which process has connected", agent=gemini.AGENT)
            self._sessions[session.id] = session
            asyncio.get_running_loop().call_later(_STREAM_SECONDS, self._expire, session)
            response.headers[gemini.SESSION_HEADER] = session.id
        return response

    async def _stream(self, request: web.BaseRequest) -> web.StreamResponse:
        session = self._session(request)
        if session.has_stream:
            raise web.HTTPConflict(text="That MCP session already has an event stream\n")
        session.has_stream = True
        response = web.StreamResponse(headers={hdrs.CONTENT_TYPE: "text/event-stream"})
        try:
            await response.prepare(request)
            while event := await _next_event(session):
                await response.write(event)
        except ConnectionError:
            log.debug("an agent left before its decision", agent=gemini.AGENT)
        finally:
            self._end(session)
        return response

    async def _delete(self, request: web.BaseRequest) -> web.StreamResponse:
        self._end(self._session(request))
        return web.Response(status=204)

    def _expire(self, session: McpSession) -> None:
        if not session.has_stream:
            self._end(session)

    def _end(self, session: McpSession) -> None:
        if self._sessions.pop(session.id, None):
            session.end()
