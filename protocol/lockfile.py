"""The file through which Claude Code finds an IDE."""

from typing import Literal

from protocol.base import CamelModel


class Lockfile(CamelModel):
    """The contents of `<port>.lock`."""

    pid: int
    workspace_folders: list[str]
    ide_name: str
    transport: Literal["ws"] = "ws"
    auth_token: str
