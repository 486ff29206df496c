"""Finds out where a connected agent runs, so that its previews reach the right Neovim."""

import asyncio
from pathlib import Path

import psutil
import structlog

from nvim_bridge.bridge import Bridge
from server.review.preview import Caller

log = structlog.get_logger()


def _read(pid: int) -> tuple[Path, str | None]:
    process = psutil.Process(pid)
    return Path(process.cwd()), process.environ().get("NVIM")


async def place(caller: Caller, pid: int, bridge: Bridge) -> None:
    caller.pid = pid
    try:
        folder, caller.editor = await asyncio.to_thread(_read, pid)
    except psutil.Error as error:
        log.warning("cannot see where an agent runs", pid=pid, cause=str(error))
        return
    # Its own word, from roots/list, counts for more.
    caller.folder = caller.folder or folder
    if caller.editor:
        bridge.editors.add(caller.editor)
        await bridge.editors.settle()
