"""Serves the page's own files, and admits its WebSockets. No other route exists."""

import asyncio
import secrets
from collections.abc import AsyncIterator

import structlog
from aiohttp import WSCloseCode, WSMsgType, hdrs, web

from protocol import jsonrpc
from protocol import web as wire
from protocol.base import Empty
from protocol.errors import CallError
from protocol.limits import MESSAGE_BYTES
from server.reviewers.web import STATIC, viewing
from server.reviewers.web.access import Access
from server.reviewers.web.methods import methods
from server.reviewers.web.pages import Page, Pages
from server.system import http_server
from server.system.rpc import Dispatcher

log = structlog.get_logger()

# The Host may name any port, as an SSH tunnel may give it another.
_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
# xterm.js and CodeMirror colour and place their text with style attributes.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; "
    "style-src-attr 'unsafe-inline'; img-src 'self' data:; connect-src ws://{host}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_PROOF_SECONDS = 10.0
# A page that has gone silent, as on a phone that sleeps, must stop counting as a reviewer.
HEARTBEAT_SECONDS = 15.0
_CLOSE_SECONDS = 0.5


def _host(request: web.BaseRequest) -> str:
    host = request.headers.get(hdrs.HOST, "")
    name, _, port = host.rpartition(":")
    if host not in _HOSTS and not (name in _HOSTS and port.isascii() and port.isdecimal()):
        raise web.HTTPForbidden(text="The Host must be 127.0.0.1 or localhost\n")
    return host


async def _messages(socket: web.WebSocketResponse) -> AsyncIterator[str | bytes]:
    async for message in socket:
        if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
            yield message.data


async def _watch(dispatcher: Dispatcher[Page]) -> None:
    """Ping the page's script, and raise once it stops answering.

    The WebSocket's own pings would not do: a browser answers those for a page that it has frozen.
    """
    answered = asyncio.Event()
    answered.set()
    while await asyncio.sleep(HEARTBEAT_SECONDS, True):
        if not answered.is_set():
            raise ConnectionAbortedError
        answered.clear()
        await dispatcher.ask("ping", Empty(), lambda _: answered.set())


class HttpServer:
    """Serves the connections of one port and token. A new token gets a new server."""

    def __init__(self, pages: Pages, access: Access) -> None:
        self._pages = pages
        self._access = access
        self._server = http_server.create(self._handle)
        self._files = {f"/{file.name}": file for file in STATIC.iterdir()}
        self._files["/"] = self._files.pop("/index.html")
        self._sockets: set[web.WebSocketResponse] = set()

    def connection(self) -> asyncio.Protocol:
        return self._server()

    async def close(self) -> None:
        self._server.pre_shutdown()
        closing = [each.close(code=WSCloseCode.GOING_AWAY, drain=False) for each in self._sockets]
        await asyncio.gather(*closing, self._server.shutdown(_CLOSE_SECONDS))

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        host = _host(request)
        if request.method not in ("GET", "HEAD"):
            raise web.HTTPMethodNotAllowed(request.method, ["GET", "HEAD"])
        if request.path == "/socket":
            return await self._socket(request, host)
        if not (file := self._files.get(request.path)):
            raise web.HTTPNotFound
        nonce = secrets.token_hex(16)
        body = await asyncio.to_thread(file.read_bytes)
        is_page = request.path == "/"
        return web.Response(
            body=body.replace(b"{nonce}", nonce.encode()) if is_page else body,
            content_type="text/html" if is_page else _TYPES.get(file.suffix, "text/plain"),
            charset="utf-8",
            headers={**_HEADERS, "Content-Security-Policy": _POLICY.format(nonce=nonce, host=host)},
        )

    async def _socket(self, request: web.BaseRequest, host: str) -> web.StreamResponse:
        if request.headers.get(hdrs.ORIGIN) != f"http://{host}":
            raise web.HTTPForbidden(text="The Origin must be this page\n")
        socket = web.WebSocketResponse(
            timeout=_CLOSE_SECONDS,
            heartbeat=HEARTBEAT_SECONDS,
            max_msg_size=MESSAGE_BYTES,
            compress=False,
        )
        await socket.prepare(request)
        self._sockets.add(socket)
        try:
            await self._converse(socket, _messages(socket))
        except* ConnectionError:
            log.debug("a page left")
        finally:
            self._sockets.discard(socket)
        return socket

    async def _converse(
        self, socket: web.WebSocketResponse, messages: AsyncIterator[str | bytes]
    ) -> None:
        async def send_overview(overview: wire.Overview) -> None:
            await socket.send_str(jsonrpc.notification("overview", overview))

        if not (given := await self._admit(socket, messages)):
            await socket.close(code=wire.UNAUTHORIZED)
        elif given.session is not None:
            await viewing.serve(self._pages.services.sessions, given.session, socket, messages)
        else:
            dispatcher = Dispatcher(methods, socket.send_str)
            with self._pages.connected() as page:
                async with asyncio.TaskGroup() as tasks:
                    keeping_up = tasks.create_task(page.keep_up(send_overview))
                    watching = tasks.create_task(_watch(dispatcher))
                    await dispatcher.serve(page, messages)
                    keeping_up.cancel()
                    watching.cancel()

    async def _admit(
        self, socket: web.WebSocketResponse, messages: AsyncIterator[str | bytes]
    ) -> wire.Proof | None:
        nonce = secrets.token_hex(16)
        await socket.send_str(jsonrpc.notification("challenge", wire.Challenge(nonce=nonce)))
        try:
            async with asyncio.timeout(_PROOF_SECONDS):
                hello = jsonrpc.parse(await anext(messages, ""))
            if isinstance(hello, jsonrpc.Request) and hello.method == "hello":
                given = jsonrpc.parse_params(wire.Proof, hello.params, "hello")
                if self._access.admits(nonce, given):
                    admitted = wire.Admitted(token=self._access.token if given.ticket else None)
                    await socket.send_str(jsonrpc.result(hello.id, admitted))
                    return given
            cause = "it has no valid token"
        except (CallError, TimeoutError) as error:
            cause = type(error).__name__
        log.warning("refused a page", cause=cause)
        return None
