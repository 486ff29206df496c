"""The official MCP SDK as the client. It has no WebSocket transport, so this file brings one."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

import anyio
import pytest
from mcp import ClientSession, MCPError, types
from mcp.shared.message import SessionMessage
from websockets.asyncio.client import connect

from tests.support.agent import TOKEN_HEADER


@asynccontextmanager
async def transport(daemon):
    arrived, incoming = anyio.create_memory_object_stream(0)
    outgoing, leaving = anyio.create_memory_object_stream(0)

    async def read(socket):
        async for frame in socket:
            message = types.jsonrpc_message_adapter.validate_json(frame, by_name=False)
            # The reply to a cancelled call can come after the client has closed.
            with suppress(anyio.BrokenResourceError):
                await arrived.send(SessionMessage(message))

    async def write(socket):
        async for item in leaving:
            await socket.send(item.message.model_dump_json(by_alias=True, exclude_unset=True))

    options = {"subprotocols": ["mcp"], "additional_headers": {TOKEN_HEADER: daemon.token}}
    async with (
        connect(f"ws://127.0.0.1:{daemon.port}", proxy=None, **options) as socket,
        arrived,
        leaving,
        asyncio.TaskGroup() as tasks,
    ):
        pumps = [tasks.create_task(pump(socket)) for pump in (read, write)]
        yield incoming, outgoing
        for pump in pumps:
            pump.cancel()


@asynccontextmanager
async def sdk_client(daemon, folder):
    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri())])

    async with (
        transport(daemon) as streams,
        ClientSession(*streams, list_roots_callback=roots) as client,
    ):
        assert (await client.initialize()).server_info.name == "code-preview"
        yield client


async def texts(client, name, **arguments):
    return [item.text for item in (await client.call_tool(name, arguments)).content]


async def test_the_sdk_shakes_hands_and_reviews_an_edit(daemon, scratch, path):
    diff = {"old_file_path": str(path), "new_file_path": str(path), "tab_name": "tab"}
    async with sdk_client(daemon, path.parent) as client, asyncio.TaskGroup() as tasks:
        await client.send_ping()
        call = tasks.create_task(texts(client, "openDiff", **diff, new_file_contents="new\n"))
        (preview,) = await asyncio.to_thread(daemon.wait_for_previews, 1)
        daemon.call("accept", id=preview["id"])

        assert await call == ["FILE_SAVED", "new\n"]
        assert await texts(client, "close_tab", tab_name="tab") == ["TAB_CLOSED"]
        assert await texts(client, "closeAllDiffTabs") == ["CLOSED_0_DIFF_TABS"]
        (folders,) = await texts(client, "getWorkspaceFolders")
        assert json.loads(folders)["rootPath"] == str(scratch.workspace)
        assert daemon.status()["agents"][-1]["folder"] == str(path.parent)


async def test_the_sdk_lists_the_tools_and_reads_their_errors(daemon, path):
    async with sdk_client(daemon, path.parent) as client:
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert listed["close_tab"].input_schema["required"] == ["tab_name"]

        with pytest.raises(MCPError, match="tab_name"):
            await client.call_tool("close_tab", {})
        with pytest.raises(MCPError, match="No Neovim"):
            await client.call_tool("getDiagnostics", {})


async def test_a_call_that_the_sdk_gives_up_is_withdrawn(daemon, path):
    diff = {"old_file_path": str(path), "new_file_path": str(path), "tab_name": "tab"}
    async with sdk_client(daemon, path.parent) as client, asyncio.TaskGroup() as tasks:
        call = tasks.create_task(texts(client, "openDiff", **diff, new_file_contents="new\n"))
        await asyncio.to_thread(daemon.wait_for_previews, 1)

        call.cancel()

        assert await asyncio.to_thread(daemon.wait_for_previews, 0) == []
