"""Keeps a program running when its grid crashes.

libghostty can abort, and nothing in its process can be trusted after that. So the handler of the
fatal signal writes down the holder's state, and executes the holder again. The process stays the
program's parent, and keeps the PTY and every viewer's socket. Only the history is lost.

An upgrade may have replaced the code meanwhile, so every version must read what earlier ones wrote.
"""

import json
import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from pyghostty import ffi

log = logging.getLogger(__name__)

# What one part of a holder needs in order to go on. It must fit JSON.
Kept = dict[str, Any]

# The last of these is the watchdog's.
_FATAL = (
    *(signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP),
    signal.SIGVTALRM,
)
_STUCK_SECONDS = 10


def inherited(number: int) -> int:
    """Let a file descriptor outlast the renewal."""
    os.set_inheritable(number, True)
    return number


def watch(*, is_on: bool) -> None:
    """Start or stop the watchdog. It counts processor time, and so never wakes an idle holder."""
    signal.setitimer(signal.ITIMER_VIRTUAL, _STUCK_SECONDS if is_on else 0)


def read(number: int) -> Kept:
    with os.fdopen(number, "rb") as file:
        kept: Kept = json.load(file)
    return kept


class Renewal:
    """Renews the holder at any fatal signal. `keep` gives its state, without asking the grid."""

    def __init__(self, path: str, keep: Callable[[], Kept]) -> None:
        self._path = path
        self._keep = keep
        # Python's own handlers run only once the C code has returned, and this C code will not.
        self._handler = ffi.callback("void(int)", lambda number: self.renew(f"signal {number}"))
        library = ffi.dlopen(None)
        for number in _FATAL:
            library.signal(number, self._handler)
        # The handler that started this run never returned, so its signal is still blocked.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _FATAL)

    def renew(self, cause: str) -> NoReturn:
        watch(is_on=False)
        log.warning("the grid has failed (%s), so the holder starts again", cause)
        state = json.dumps(self._keep()).encode()
        name = f"{self._path}.state"
        number = os.open(name, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600)
        os.unlink(name)  # noqa: PTH108
        os.pwrite(number, state, 0)
        command = [sys.executable, "-I", "-m", __package__, self._path, str(inherited(number))]
        os.execv(sys.executable, command)
