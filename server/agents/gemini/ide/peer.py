"""Finds the process at the other end of a connection, as Gemini CLI does not say who it is."""

import psutil

Address = tuple[str, int]


def _has_connection(pid: int, theirs: Address, ours: Address) -> bool:
    try:
        connections = psutil.Process(pid).net_connections("tcp4")
    except psutil.Error:
        # It has exited, or is another user's.
        return False
    return (theirs, ours) in [(each.laddr, each.raddr) for each in connections]


def find(theirs: Address, ours: Address) -> int | None:
    """Return its pid. Each process is asked in turn, as macOS shows only root the whole table."""
    return next((pid for pid in psutil.pids()[::-1] if _has_connection(pid, theirs, ours)), None)
