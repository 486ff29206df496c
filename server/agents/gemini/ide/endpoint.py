"""The listener. It loads the HTTP server only once someone connects, as that is large and slow."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from server.agents.gemini.ide.discovery import DiscoveryFile, remove_discovery
from server.endpoints.workspaces import Workspaces
from server.gate.gatekeeper import Gatekeeper
from server.review.preview import Caller
from server.review.reviewer import Reviewers

if TYPE_CHECKING:
    from server.agents.gemini.ide.http import HttpServer


class GeminiEndpoint:
    def __init__(
        self, gatekeeper: Gatekeeper, reviewers: Reviewers, workspaces: Workspaces
    ) -> None:
        self._gatekeeper, self._reviewers, self._workspaces = gatekeeper, reviewers, workspaces
        self._token = secrets.token_hex(32)
        self._http: HttpServer | None = None

    @property
    def callers(self) -> list[Caller]:
        return self._http.callers if self._http else []

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        """Any port will do: Gemini CLI reads the file again whenever it connects."""
        listener = await asyncio.get_running_loop().create_server(self._accept, "127.0.0.1", 0)
        file = DiscoveryFile(
            listener.sockets[0].getsockname()[1], self._token, self._workspaces.all
        )
        self._workspaces.on_change.append(file.refresh)
        try:
            file.refresh()
            yield
        finally:
            self._workspaces.on_change.remove(file.refresh)
            remove_discovery(os.getpid())
            listener.close()
            if self._http:
                await self._http.close()

    def _accept(self) -> asyncio.Protocol:
        from server.agents.gemini.ide.http import HttpServer

        self._http = self._http or HttpServer(self._gatekeeper, self._reviewers, self._token)
        return self._http.connection()
