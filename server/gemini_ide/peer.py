"""Finds the process at the other end of a connection, as Gemini CLI does not say who it is."""

import psutil

Address = tuple[str, int]


def _holds(pid: int, theirs: Address, ours: Address) -> bool:
    try:
        connections = psutil.Process(pid).net_connections("tcp4")
    except psutil.Error:
        # It has exited, or is another user's.
        return False
    return any((each.laddr, each.raddr) == (theirs, ours) for each in connections)


def find_pid(theirs: Address, ours: Address) -> int | None:
    """Asks each process, since macOS shows the whole table only to root. The newest come first."""
    return next((pid for pid in reversed(psutil.pids()) if _holds(pid, theirs, ours)), None)
