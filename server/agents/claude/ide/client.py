"""The agent's side of the IDE endpoint, for `doctor` and `demo`."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self

from websockets import Subprotocol, WebSocketException
from websockets.asyncio.client import ClientConnection, connect

from protocol import mcp
from protocol.errors import CallError
from protocol.lockfile import Lockfile
from server.version import VERSION


class IdeClient:
    """A connection to the endpoint that makes one call at a time, as Claude Code does."""

    def __init__(self, socket: ClientConnection, folder: Path) -> None:
        self._socket = socket
        self._folder = folder
        self._ids = itertools.count()

    @classmethod
    @asynccontextmanager
    async def open(cls, lockfile: Path, name: str, folder: Path) -> AsyncIterator[Self]:
        text = await asyncio.to_thread(lockfile.read_bytes)
        token = Lockfile.model_validate_json(text).auth_token
        try:
            async with connect(
                f"ws://127.0.0.1:{lockfile.stem}",
                subprotocols=[Subprotocol(mcp.SUBPROTOCOL)],
                additional_headers={mcp.TOKEN_HEADER: token},
                proxy=None,
                ping_interval=None,
                close_timeout=1,
                max_size=None,
            ) as socket:
                self = cls(socket, folder)
                await self._greet(name)
                yield self
        except WebSocketException as error:
            raise CallError(f"The connection to the daemon failed: {error}") from None

    async def tool(self, name: str, **arguments: object) -> list[str]:
        call = mcp.ToolCall(name=name, arguments=arguments)
        result = await self.request("tools/call", **call.wire())
        return [item.text for item in mcp.ToolResult.model_validate(result).content]

    async def request(self, method: str, **params: object) -> Any:
        number = next(self._ids)
        await self._send(id=number, method=method, params=params)
        while True:
            message = json.loads(await self._socket.recv())
            if message.get("method") == "roots/list":
                roots = mcp.Roots(roots=[mcp.Root(uri=self._folder.as_uri())])
                await self._send(id=message["id"], result=roots.wire())
            elif "method" not in message and message["id"] == number:
                if "error" in message:
                    raise CallError(message["error"]["message"])
                return message["result"]

    async def notify(self, method: str, **params: object) -> None:
        await self._send(method=method, params=params)

    async def _greet(self, name: str) -> None:
        hello = mcp.Initialize(
            protocol_version=mcp.VERSIONS[-1],
            capabilities={"roots": {}},
            client_info=mcp.Implementation(name=name, version=VERSION),
        )
        await self.request("initialize", **hello.wire())
        await self.notify("notifications/initialized")
        # The daemon asks for the folder before it answers this.
        await self.request("tools/list")

    async def _send(self, **message: object) -> None:
        await self._socket.send(json.dumps({"jsonrpc": "2.0", **message}))
