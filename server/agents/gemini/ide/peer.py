"""Finds the process at the other end of a connection, as Gemini CLI does not say who it is."""

from dataclasses import dataclass

import psutil

from protocol import gemini

Address = tuple[str, int]


@dataclass(frozen=True)
class Peer:
    pid: int
    prints: bool


def _holder(pid: int, theirs: Address, ours: Address) -> Peer | None:
    try:
        process = psutil.Process(pid)
        if (theirs, ours) in [(each.laddr, each.raddr) for each in process.net_connections("tcp4")]:
            return Peer(pid, gemini.prints(process.cmdline()))
    except psutil.Error:
        # It has exited, or is another user's.
        return None
    return None


def find(theirs: Address, ours: Address) -> Peer | None:
    """Asks each process, since macOS shows the whole table only to root. The newest come first."""
    holders = (_holder(pid, theirs, ours) for pid in reversed(psutil.pids()))
    return next(filter(None, holders), None)
