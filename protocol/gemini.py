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
    name: str
    display_name: str


class Discovery(CamelModel):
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
    content: str | None


class DiffAccepted(CamelModel):
    file_path: str
    content: str


class DiffRejected(CamelModel):
    file_path: str


def as_written(before: str | None, text: str) -> str:
    """What Gemini CLI makes of a text: one CRLF in the file turns every line ending into one."""
    return re.sub(r"\r?\n", "\r\n", text) if before and "\r\n" in before else text
