"""The MCP methods, through which an agent says who and where it is."""

import time
from functools import partial

from protocol import jsonrpc, mcp
from protocol.base import Empty, Model
from server.agents.claude.ide import context, diffs
from server.agents.claude.ide.agent import Agent
from server.agents.claude.ide.tools import tools
from server.agents.claude.ide.uris import path_of
from server.endpoints import callers, mcp_server
from server.review.files import resolve
from server.system.rpc import Later, Methods

methods = Methods[Agent]()
# Importing these files registers their tools.
_TOOL_MODULES = (diffs, context)


@methods.add("initialize", mcp.Initialize)
async def _initialize(agent: Agent, params: mcp.Initialize) -> Model:
    if client := params.client_info:
        agent.caller.name = (client.title or client.name)[:60]
    agent.offers_roots = "roots" in params.capabilities
    agent.initialized = True
    return mcp_server.agree(params)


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


@methods.add("ide_connected", mcp.IdeConnected)
async def _connected(agent: Agent, params: mcp.IdeConnected) -> Model:
    await callers.place(agent.caller, params.pid, agent.reviewers)
    return Empty()


@methods.add("ping", Empty)
async def _ping(_agent: Agent, _: Empty) -> Model:
    return Empty()


@methods.add("tools/list", Empty)
async def _list_tools(_agent: Agent, _: Empty) -> Model:
    return mcp_server.listed(tools)


@methods.add("tools/call", mcp.ToolCall)
async def _call_tool(agent: Agent, params: mcp.ToolCall) -> Model | Later:
    agent.active_at = time.monotonic()
    return await tools.call(agent, params.name, params.arguments)
