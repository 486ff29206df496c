"""The listener. There is none until the page is asked for, and no HTTP server until it loads."""

import asyncio
from typing import TYPE_CHECKING

import structlog

from protocol.errors import CallError
from protocol.web import OpenWeb, WebAddress
from server.reviewers import web
from server.reviewers.web.access import Access
from server.reviewers.web.pages import Pages

if TYPE_CHECKING:
    from server.reviewers.web.http import HttpServer

log = structlog.get_logger()


class WebEndpoint:
    """The port that pages connect to, and the token that admits them."""

    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._listener: asyncio.Server | None = None
        self._access: Access | None = None
        self._http: HttpServer | None = None
        self._opening = asyncio.Lock()

    async def run(self) -> None:
        """Listen where the last daemon did, if it did, and serve until cancelled."""
        try:
            async with self._opening:
                await self._listen_again()
            await asyncio.Event().wait()
        finally:
            if self._listener:
                self._listener.close()
            await self._disconnect()

    async def _listen_again(self) -> None:
        if web.is_built() and (access := Access.stored()):
            # A page that is waiting to reconnect may be accepted before `_listen` returns.
            self._access = access
            try:
                self._listener = await self._listen(access.port)
            except CallError as error:
                # Whoever has the port could serve a page that reads the token.
                log.warning("the web page gets a new address", cause=str(error))
                self._access = None
                Access.forget()

    async def open(self, wish: OpenWeb) -> WebAddress:
        """Listen if need be, and return the address. A new token disconnects every page."""
        if not web.is_built():
            raise CallError(web.MISSING)
        async with self._opening:
            access = self._access
            if not access or wish.port not in (None, access.port):
                listener = await self._listen(wish.port or 0)
                if self._listener:
                    self._listener.close()
                self._listener = listener
                access = Access(listener.sockets[0].getsockname()[1])
            elif wish.new_token:
                access = Access(access.port)
            if access is not self._access:
                access.store()
                self._access = access
                await self._disconnect()
        page = f"http://127.0.0.1:{access.port}/"
        return WebAddress(
            url=f"{page}#token={access.token}", once=f"{page}#ticket={access.new_ticket()}"
        )

    async def _listen(self, port: int) -> asyncio.Server:
        try:
            return await asyncio.get_running_loop().create_server(self._accept, "127.0.0.1", port)
        except OSError as error:
            raise CallError(f"Cannot listen on port {port}: {error.strerror}") from None

    def _accept(self) -> asyncio.Protocol:
        from server.reviewers.web.http import HttpServer

        assert self._access
        self._http = self._http or HttpServer(self._pages, self._access)
        return self._http.connection()

    async def _disconnect(self) -> None:
        if http := self._http:
            self._http = None
            await http.close()
