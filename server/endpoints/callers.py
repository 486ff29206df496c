"""Finds out where a connected agent runs, so that its previews reach the right Neovim."""

import asyncio
from pathlib import Path

import psutil
import structlog

from server.review.preview import Caller
from server.review.reviewer import Reviewers
from server.system import processes

log = structlog.get_logger()


def _read(pid: int) -> tuple[Path, str | None]:
    process = psutil.Process(pid)
    return Path(process.cwd()), process.environ().get("NVIM")


async def place(caller: Caller, pid: int, reviewers: Reviewers) -> None:
    """Fill in the caller's process, folder and Neovim, and attach to that Neovim."""
    caller.pid = pid
    caller.leader = processes.leader(pid)
    try:
        folder, caller.editor = await asyncio.to_thread(_read, pid)
    except psutil.Error as error:
        log.warning("cannot see where an agent runs", pid=pid, cause=str(error))
        return
    # A folder that the agent has named itself, in roots/list, outranks its working folder.
    caller.folder = caller.folder or folder
    if caller.editor:
        reviewers.editors.connect(caller.editor)
        await reviewers.look_again()
