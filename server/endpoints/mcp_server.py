"""What both IDE endpoints answer as MCP servers."""

from typing import TypeVar

from protocol import mcp
from protocol.errors import InvalidParamsError
from server.system.paths import NAME
from server.system.rpc import Methods
from server.version import VERSION

C = TypeVar("C")


def unknown_tool(name: str) -> InvalidParamsError:
    """MCP counts an unknown tool as a bad parameter of tools/call."""
    return InvalidParamsError(f"Unknown tool: {name}")


def agree(params: mcp.Initialize) -> mcp.InitializeResult:
    """Take the client's version of MCP if it is known, and otherwise offer the newest."""
    known = params.protocol_version in mcp.VERSIONS
    return mcp.InitializeResult(
        protocol_version=params.protocol_version if known else mcp.VERSIONS[-1],
        capabilities={"tools": {}},
        server_info=mcp.Implementation(name=NAME, version=VERSION),
    )


def listed(tools: Methods[C]) -> mcp.ToolList:
    return mcp.ToolList(
        tools=[
            mcp.Tool(
                name=name, description=model.__doc__ or "", input_schema=model.model_json_schema()
            )
            for name, model in tools.models.items()
        ]
    )
