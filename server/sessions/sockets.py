"""Starts holders, and finds the running ones by their sockets in the state folder."""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from server.system import paths

COMMAND = [sys.executable, "-I", "-m", "server.sessions.holder"]
# The limit on a socket's path is 104 bytes on macOS, and 108 on Linux.
_LONGEST_PATH = 100


async def start_holder(path: Path) -> socket.socket:
    """Return the link to a new holder, which will listen at this path once it has a program."""
    ours, theirs = socket.socketpair()
    with theirs, paths.holders_log_file().open("ab") as errors:
        starter = await asyncio.create_subprocess_exec(
            *COMMAND,
            path,
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=path.anchor,
            start_new_session=True,
        )
    await starter.wait()
    return ours


def connect(path: Path) -> socket.socket | None:
    """Return a link to the holder at this path. If it has gone, remove the socket that it left."""
    link = socket.socket(socket.AF_UNIX)
    link.setblocking(False)
    try:
        if len(os.fsencode(path)) <= _LONGEST_PATH:
            link.connect(str(path))
        else:
            with tempfile.TemporaryDirectory(dir="/tmp") as folder:
                (short := Path(folder, "holder")).symlink_to(path)
                link.connect(str(short))
    except (FileNotFoundError, ConnectionRefusedError):
        link.close()
        path.unlink(missing_ok=True)
        return None
    return link


def any_holder_runs() -> bool:
    for path in paths.holder_sockets():
        if link := connect(path):
            link.close()
            return True
    return False
