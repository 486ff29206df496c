"""The part of the Model Context Protocol that the IDE endpoint speaks."""

from typing import Any, Literal, Self

from pydantic import Field

from protocol.base import CamelModel, PathText, Text

SUBPROTOCOL = "mcp"
TOKEN_HEADER = "X-Claude-Code-Ide-Authorization"
# Oldest first. A client that asks for another version is offered the last.
VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


class Implementation(CamelModel):
    name: Text
    title: Text | None = None
    version: str | None = None


class Initialize(CamelModel):
    protocol_version: str
    capabilities: dict[str, Any] = Field(default_factory=dict)
    client_info: Implementation | None = None


class InitializeResult(CamelModel):
    protocol_version: str
    capabilities: dict[str, Any]
    server_info: Implementation


class IdeConnected(CamelModel):
    pid: int = Field(gt=0, lt=2**31)


class Root(CamelModel):
    uri: PathText


class Roots(CamelModel):
    roots: list[Root]


class Tool(CamelModel):
    name: str
    description: str
    input_schema: dict[str, Any]


class ToolList(CamelModel):
    tools: list[Tool]


class ToolCall(CamelModel):
    name: str
    arguments: dict[str, Any] | None = None


class TextContent(CamelModel):
    type: Literal["text"] = "text"
    text: str


class ToolResult(CamelModel):
    content: list[TextContent]

    @classmethod
    def of(cls, *texts: str) -> Self:
        return cls(content=[TextContent(text=text) for text in texts])
