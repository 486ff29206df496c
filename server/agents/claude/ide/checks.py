"""Checks that an agent in this folder can find the daemon, and is let in."""

import asyncio
import os
import stat
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from pydantic import BaseModel, Field, ValidationError

from protocol.errors import CallError
from protocol.lockfile import Lockfile
from server.agents.claude.ide.lockfiles import searched_folders
from server.agents.ide import Status
from server.system.finding import RESTART, Finding

if TYPE_CHECKING:
    from server.agents.claude.ide.client import IdeClient

_AGENT_NAME = "code-preview doctor"
_HANDSHAKE_SECONDS = 5
_REWRITE = "`code-preview run claude` or `code-preview serve`, started from here, writes it anew."


class _AnyLockfile(BaseModel):
    """Another IDE's lockfile, with only the fields that Claude Code needs."""

    pid: int | None = Field(default=None, gt=0, lt=2**31)
    name: str = Field(default="an IDE", alias="ideName")
    folders: list[str] = Field(alias="workspaceFolders")

    def matches(self, folder: Path) -> bool:
        alive = self.pid is None or psutil.pid_exists(self.pid)
        return alive and any(folder.is_relative_to(own) for own in self.folders)


def _visible_lockfile(status: Status) -> Path | None:
    ours = map(Path, status["lockfiles"])
    return next((path for path in ours if path.parent in searched_folders()), None)


def findings(folder: Path, status: Status) -> Iterator[Finding]:
    searched = searched_folders()
    if (path := _visible_lockfile(status)) is None:
        text = f"There is none in {searched[0]}, where Claude Code looks"
        yield Finding("broken", "lockfile", text, _REWRITE)
        return
    try:
        lockfile = Lockfile.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        cause = error.strerror if isinstance(error, OSError) else "It is damaged"
        yield Finding("broken", "lockfile", f"{path}: {cause}", _REWRITE)
        return
    yield _lockfile(path, lockfile, folder)
    yield from _rivals(folder, searched, [Path(name) for name in status["lockfiles"]])
    yield asyncio.run(_handshake(path, folder))


def _lockfile(path: Path, lockfile: Lockfile, folder: Path) -> Finding:
    mode = stat.S_IMODE(path.stat().st_mode)
    if os.name == "posix" and mode & 0o077:
        text = f"{path} has mode {mode:04o}, so other users may have read its token"
        return Finding("broken", "lockfile", text, RESTART)
    if not any(folder.is_relative_to(own) for own in lockfile.workspace_folders):
        text = f"{path} does not list this folder, so a plain `claude --ide` passes it over"
        return Finding("note", "lockfile", text, "`run` and `serve` add the folder they start in.")
    return Finding("ok", "lockfile", f"{path} is private, and lists this folder")


def _rivals(folder: Path, searched: list[Path], ours: list[Path]) -> Iterator[Finding]:
    for path in sorted({path for each in searched for path in each.glob("*.lock")} - {*ours}):
        try:
            rival = _AnyLockfile.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            # Claude Code cannot use such a file either.
            continue
        if rival.matches(folder):
            yield Finding(
                "note",
                "lockfile",
                f"{path}, of {rival.name}, lists this folder too: `claude --ide` takes neither",
                "`code-preview run claude` names the right one. Or close that IDE.",
            )


def _connected(lockfile: Path, folder: Path) -> "AbstractAsyncContextManager[IdeClient]":
    # Every command that names an agent loads this file, and websockets is slow to load.
    from server.agents.claude.ide.client import IdeClient

    return IdeClient.open(lockfile, _AGENT_NAME, folder)


async def _handshake(lockfile: Path, folder: Path) -> Finding:
    try:
        async with (
            asyncio.timeout(_HANDSHAKE_SECONDS),
            _connected(lockfile, folder) as daemon,
        ):
            tools = (await daemon.request("tools/list"))["tools"]
    except (CallError, OSError) as error:
        cause = str(error) or f"No answer in {_HANDSHAKE_SECONDS} seconds"
        return Finding("broken", "handshake", cause, RESTART)
    return Finding("ok", "handshake", f"Port {lockfile.stem} takes the token: {len(tools)} tools")


def ask_editor(folder: Path, status: Status) -> str | None:
    async def ask(lockfile: Path) -> None:
        async with _connected(lockfile, folder) as daemon:
            # From this the daemon learns whether we run inside a Neovim.
            await daemon.notify("ide_connected", pid=os.getpid())
            await daemon.tool("getOpenEditors")

    try:
        if lockfile := _visible_lockfile(status):
            asyncio.run(ask(lockfile))
    except CallError as error:
        return str(error)
    return None
