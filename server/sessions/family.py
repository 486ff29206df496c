"""Ends a session's program and all that it started. Its holder does, or else the daemon."""

import asyncio
import logging
import signal
import time

import psutil

from server.system import processes

log = logging.getLogger(__name__)

_GRACE_SECONDS = 2.0


def _signal(processes: set[psutil.Process], *numbers: int) -> None:
    for process in processes:
        try:
            for number in numbers:
                process.send_signal(number)
        except psutil.NoSuchProcess:
            continue
        except psutil.AccessDenied:
            log.warning("cannot end process %d, which is another user's", process.pid)


def _family(leader: int) -> set[psutil.Process]:
    """The processes on the leader's terminal, in any process group, and all that they started."""
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        try:
            if processes.leader(pid) == leader and (process := psutil.Process(pid)) not in found:
                found |= {process, *process.children(recursive=True)}
        except psutil.NoSuchProcess:
            continue
    return found


async def end(leader: int) -> None:
    """End them by SIGHUP and SIGTERM, and later by SIGKILL."""
    family = _family(leader)
    _signal(family, signal.SIGHUP, signal.SIGTERM, signal.SIGCONT)
    deadline = time.monotonic() + _GRACE_SECONDS
    # Most are not our children, so there is nothing to wait on.
    while any(map(processes.is_alive, family)) and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(0.02)
    family |= _family(leader)
    # All stop first: an agent that saw its hook die would write the file.
    _signal(family, signal.SIGSTOP)
    _signal(family, signal.SIGKILL)
