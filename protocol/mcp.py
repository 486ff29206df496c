"""The part of the Model Context Protocol that the IDE endpoint speaks."""

from typing import Any, Literal, Self

from pydantic import Field

from protocol.base import CamelModel, PathText, Text

SUBPROTOCOL = "mcp"
TOKEN_HEADER = "X-Claude-Code-Ide-Authorization"
# Oldest first. A client that asks for another version is offered the last.
VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


class Implementation(CamelModel):
    """The name and version of the program at one end."""

    name: Text
    title: Text | None = None
    version: str | None = None


class Initialize(CamelModel):
    """The client's first call."""

    protocol_version: str
    capabilities: dict[str, Any] = Field(default_factory=dict)
    client_info: Implementation | None = None


class InitializeResult(CamelModel):
    """The version that the server has chosen, and what it offers."""

    protocol_version: str
    capabilities: dict[str, Any]
    server_info: Implementation


class IdeConnected(CamelModel):
    """The notification in which an agent gives its pid."""

    pid: int = Field(gt=0, lt=2**31)


class Root(CamelModel):
    """A folder in which the agent works."""

    uri: PathText


class Roots(CamelModel):
    """The agent's reply to `roots/list`."""

    roots: list[Root]


class Tool(CamelModel):
    """One tool that the agent can call."""

    name: str
    description: str
    input_schema: dict[str, Any]


class ToolList(CamelModel):
    """The result of `tools/list`."""

    tools: list[Tool]


class ToolCall(CamelModel):
    """The parameters of `tools/call`."""

    name: str
    arguments: dict[str, Any] | None = None


class TextContent(CamelModel):
    """One piece of a tool's result."""

    type: Literal["text"] = "text"
    text: str


class ToolResult(CamelModel):
    """The result of `tools/call`."""

    content: list[TextContent]

    @classmethod
    def of(cls, *texts: str) -> Self:
        return cls(content=[TextContent(text=text) for text in texts])
