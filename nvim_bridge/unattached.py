"""Asks about unsaved buffers in the Neovims that were found and are no reviewers.

One may be suspended, detached, too old, another daemon's, or started for a commit message. Each can
hold unsaved work all the same. They have none of our Lua, so the question is plain Vimscript.
"""

import asyncio
import os
from pathlib import Path

import psutil

from nvim_bridge import discovery
from nvim_bridge.connection import Connection, DisconnectedError
from protocol.editor import ANSWER_SECONDS
from protocol.errors import EditorError

_UNSAVED = "map(getbufinfo({'bufmodified': 1}), 'v:val.name')"


async def unsaved(address: str, root: Path) -> set[Path]:
    """The files of its modified buffers. Raise if it does not answer and may work in `root`."""
    try:
        async with asyncio.timeout(ANSWER_SECONDS), Connection.open(address) as connection:
            names = await connection.request("nvim_eval", _UNSAVED)
    except DisconnectedError:
        # A killed Neovim leaves its socket behind.
        return set()
    except TimeoutError:
        if await asyncio.to_thread(_works_elsewhere, address, root):
            return set()
        raise EditorError(
            f"Cannot tell which files are unsaved. The Neovim at {address} does not answer: "
            "it is at a prompt, running a command, or stopped"
        ) from None
    return await asyncio.to_thread(lambda: {Path(os.path.realpath(n)) for n in names if n})


def _works_elsewhere(address: str, root: Path) -> bool:
    """Whether its process is known to run in a folder that is neither in `root` nor around it."""
    if (pid := discovery.pid_at(address)) is None:
        return False
    try:
        folder = Path(psutil.Process(pid).cwd())
    except psutil.Error:
        return False
    return not (folder.is_relative_to(root) or root.is_relative_to(folder))
