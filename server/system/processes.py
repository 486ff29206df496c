"""What the system says about other processes, on Linux and macOS alike."""

import os
import socket
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import TypeVar

import psutil

T = TypeVar("T")

# From <sys/un.h> on macOS. Python has no names for them.
_SOL_LOCAL = 0
_LOCAL_PEERPID = 2
_SCRIPT_RUNNERS = {"node", "nodejs", "bun", "deno"}


def peer_pid(link: socket.socket) -> int | None:
    """The process at the other end of a Unix socket, or None where the system does not say."""
    if sys.platform == "linux":
        credentials = struct.Struct("iII")
        given = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, credentials.size)
        # It is 0 for a process in another container.
        return credentials.unpack(given)[0] or None
    if sys.platform == "darwin":
        try:
            return link.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
        except OSError:
            # The peer has hung up already.
            return None
    return None


def _visible(read: Callable[[], T]) -> T | None:
    """None for a process that has exited, or that is another user's."""
    try:
        return read()
    except psutil.Error:
        return None


def find(pid: int | None) -> psutil.Process | None:
    return _visible(lambda: psutil.Process(pid)) if pid else None


def is_alive(process: psutil.Process) -> bool:
    """Whether a process still runs. A zombie does not, and its parent may never reap it."""
    return process.is_running() and _visible(process.status) not in (None, psutil.STATUS_ZOMBIE)


def leader(pid: int | None) -> int | None:
    """The first process on this one's terminal. In a session, that is the session's program."""
    if sys.platform == "win32" or not pid:
        return None
    try:
        return os.getsid(pid)
    except (OSError, OverflowError):
        # It has gone, or the agent gave a pid that is none.
        return None


def environment(pid: int | None) -> dict[str, str]:
    """The variables that a process was started with, or none if it cannot be seen."""
    process = find(pid)
    return (process and _visible(process.environ)) or {}


def lineage(pid: int | None) -> Iterator[psutil.Process]:
    """The process itself, then its parent, and so on."""
    process = find(pid)
    while process:
        yield process
        process = _visible(process.parent)


def program_paths(process: psutil.Process) -> list[PurePath]:
    """The paths that say what a process runs: its command, its executable, and Node's script."""
    words = _visible(process.cmdline) or []
    names = [*words[:1], _visible(process.exe)]
    if any(name and PurePath(name).stem in _SCRIPT_RUNNERS for name in names):
        names.append(next((word for word in words[1:] if not word.startswith("-")), None))
    return [PurePath(name) for name in names if name]
