"""The MCP methods, through which an agent says who and where it is."""

import asyncio
import time
from functools import partial
from pathlib import Path

import psutil
import structlog

from protocol import jsonrpc, mcp
from protocol.base import Empty, Model
from server import VERSION
from server.ide import context, diffs
from server.ide.agent import Agent
from server.ide.tools import tools
from server.ide.uris import path_of
from server.paths import NAME
from server.review.files import resolve
from server.rpc import Later, Methods

log = structlog.get_logger()

methods = Methods[Agent]()
# Importing these files registers their tools.
_TOOL_MODULES = (diffs, context)


@methods.add("initialize", mcp.Initialize)
async def _initialize(agent: Agent, params: mcp.Initialize) -> Model:
    if client := params.client_info:
        agent.caller.name = (client.title or client.name)[:60]
    agent.offers_roots = "roots" in params.capabilities
    agent.initialized = True
    known = params.protocol_version in mcp.VERSIONS
    return mcp.InitializeResult(
        protocol_version=params.protocol_version if known else mcp.VERSIONS[-1],
        capabilities={"tools": {}},
        server_info=mcp.Implementation(name=NAME, version=VERSION),
    )


@methods.add("notifications/initialized", Empty)
@methods.add("notifications/roots/list_changed", Empty)
async def _ask_for_roots(agent: Agent, _: Empty) -> Model:
    if agent.offers_roots:
        await agent.dispatcher.ask("roots/list", Empty(), partial(_take_roots, agent))
    return Empty()


def _take_roots(agent: Agent, response: jsonrpc.Response) -> None:
    if (
        response.result
        and (roots := jsonrpc.parse_params(mcp.Roots, response.result, "roots")).roots
    ):
        agent.caller.folder = resolve(path_of(roots.roots[0].uri), None)


def _whereabouts(pid: int) -> tuple[Path, str | None]:
    process = psutil.Process(pid)
    return Path(process.cwd()), process.environ().get("NVIM")


@methods.add("ide_connected", mcp.IdeConnected)
async def _connected(agent: Agent, params: mcp.IdeConnected) -> Model:
    caller = agent.caller
    caller.pid = params.pid
    try:
        folder, caller.editor = await asyncio.to_thread(_whereabouts, params.pid)
    except psutil.Error as error:
        log.warning("cannot see where an agent runs", pid=params.pid, cause=str(error))
        return Empty()
    # Its own word, from roots/list, counts for more.
    caller.folder = caller.folder or folder
    if caller.editor:
        agent.bridge.editors.add(caller.editor)
        await agent.bridge.editors.settle()
    return Empty()


@methods.add("ping", Empty)
async def _ping(_agent: Agent, _: Empty) -> Model:
    return Empty()


@methods.add("tools/list", Empty)
async def _list_tools(_agent: Agent, _: Empty) -> Model:
    return mcp.ToolList(
        tools=[
            mcp.Tool(
                name=name, description=model.__doc__ or "", input_schema=model.model_json_schema()
            )
            for name, model in tools.models.items()
        ]
    )


@methods.add("tools/call", mcp.ToolCall)
async def _call_tool(agent: Agent, params: mcp.ToolCall) -> Model | Later:
    agent.active_at = time.monotonic()
    return await tools.call(agent, params.name, params.arguments)
