"""The listener. It loads the HTTP server only once someone connects, as that is large and slow."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from server.agents.gemini.ide.discovery import DiscoveryFile, remove_discovery
from server.agents.ide import IdeEndpoint, LastDaemon, Services
from server.review.preview import Caller

if TYPE_CHECKING:
    from server.agents.gemini.ide.http import HttpServer


class GeminiEndpoint(IdeEndpoint):
    """Listens for Gemini CLI, and keeps its discovery file."""

    reconnect = "/ide enable"

    def __init__(self, services: Services) -> None:
        self._gatekeeper, self._reviewers, self._workspaces = services
        self._file: DiscoveryFile | None = None
        self._token = secrets.token_hex(32)
        self._http: HttpServer | None = None

    @property
    def callers(self) -> list[Caller]:
        return self._http.callers if self._http else []

    @asynccontextmanager
    async def listening(self, last: LastDaemon) -> AsyncIterator[None]:
        """Take any port, since Gemini CLI reads the file again whenever it connects."""
        remove_discovery(last.pid)
        listener = await asyncio.get_running_loop().create_server(self._accept, "127.0.0.1", 0)
        port = listener.sockets[0].getsockname()[1]
        self._file = DiscoveryFile(port, self._token, self._workspaces.all)
        self._workspaces.on_change.append(self._file.refresh)
        try:
            self._file.refresh()
            yield
        finally:
            listener.close()
            if self._http:
                await self._http.close()

    def hide(self) -> None:
        if self._file:
            self._workspaces.on_change.remove(self._file.refresh)
            remove_discovery(os.getpid())
        self._file = None

    def _accept(self) -> asyncio.Protocol:
        from server.agents.gemini.ide.http import HttpServer

        self._http = self._http or HttpServer(self._gatekeeper, self._reviewers, self._token)
        return self._http.connection()
