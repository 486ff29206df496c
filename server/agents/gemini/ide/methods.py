"""The MCP methods that Gemini CLI calls, and its two tools, which open and close a diff."""

from protocol import gemini, mcp
from protocol.base import Empty, Model
from protocol.errors import UnknownMethodError
from server.agents.gemini.ide.session import McpSession
from server.endpoints import mcp_server
from server.system.rpc import Later, Methods

# For a message that names no MCP session.
opening = Methods[McpSession](
    lambda name: UnknownMethodError(f"{name} needs the {gemini.SESSION_HEADER} from initialize")
)
methods = Methods[McpSession]()
tools = Methods[McpSession](mcp_server.unknown_tool)


@opening.add("initialize", mcp.Initialize)
async def _initialize(session: McpSession, params: mcp.Initialize) -> Model:
    session.initialized = True
    return mcp_server.agree(params)


@methods.add("notifications/initialized", Empty)
@methods.add("ping", Empty)
async def _acknowledge(_session: McpSession, _: Empty) -> Model:
    return Empty()


@methods.add("tools/list", Empty)
async def _list_tools(_session: McpSession, _: Empty) -> Model:
    return mcp_server.listed(tools)


@methods.add("tools/call", mcp.ToolCall)
async def _call_tool(session: McpSession, params: mcp.ToolCall) -> Model | Later:
    return await tools.call(session, params.name, params.arguments)


@tools.add("openDiff", gemini.OpenDiff)
async def _open_diff(session: McpSession, call: gemini.OpenDiff) -> Model:
    await session.open(call)
    return mcp.ToolResult.of()


@tools.add("closeDiff", gemini.CloseDiff)
async def _close_diff(session: McpSession, call: gemini.CloseDiff) -> Model:
    # After a yes in its terminal Gemini CLI writes this text, so it must have no correction.
    sent = session.close(call.file_path, quietly=call.suppress_notification)
    return mcp.ToolResult.of(gemini.ClosedDiff(content=sent).model_dump_json())
