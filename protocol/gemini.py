"""Gemini CLI's IDE protocol: the discovery file, two tools and two notifications.

`tools/list` is made from the argument models: a docstring there is a tool's description.
"""

import re

from pydantic import Field

from protocol.base import CamelModel, PathText, Text

AGENT = "Gemini CLI"
ROUTE = "/mcp"
SESSION_HEADER = "Mcp-Session-Id"
ACCEPTED = "ide/diffAccepted"
REJECTED = "ide/diffRejected"


class IdeInfo(CamelModel):
    """How an IDE names itself to Gemini CLI."""

    name: str
    display_name: str


class Discovery(CamelModel):
    """The contents of the discovery file."""

    port: int
    # The workspaces, joined as in PATH.
    workspace_path: str
    auth_token: str
    ide_info: IdeInfo


class OpenDiff(CamelModel):
    """Show a proposed edit. The decision comes later as a notification; the caller writes."""

    file_path: PathText = Field(description="The file that the caller will write.")
    new_content: Text = Field(description="The whole proposed text.")


class CloseDiff(CamelModel):
    """Withdraw the caller's preview of this file, and return the text that was proposed."""

    file_path: PathText
    suppress_notification: bool = Field(default=False, description=f"Send no {REJECTED}.")


class ClosedDiff(CamelModel):
    """The result of `closeDiff`. After a yes at its own prompt, Gemini CLI writes this text."""

    content: str | None


class DiffAccepted(CamelModel):
    """The parameters of the notification that accepts, with the text to write."""

    file_path: str
    content: str


class DiffRejected(CamelModel):
    """The parameters of the notification that rejects."""

    file_path: str


def as_written(before: str | None, text: str) -> str:
    """Return what Gemini CLI writes for a text. One CRLF in the file makes every ending CRLF."""
    return re.sub(r"\r?\n", "\r\n", text) if before and "\r\n" in before else text
