"""Refuses an edit that would take too much memory or time, before its result is built."""

import time

from protocol.errors import LimitError
from protocol.limits import EDIT_LINES, EDIT_SECONDS, MESSAGE_BYTES


def check_size(name: str, size: int) -> None:
    """Raise LimitError if a result of at least `size` bytes is too large."""
    if size > MESSAGE_BYTES:
        raise LimitError(f"{name} would pass the limit of {MESSAGE_BYTES >> 20} MiB")


def check_lines(name: str, *texts: str) -> None:
    """Raise LimitError if a text has too many lines to split: each costs far more than its size."""
    for text in texts:
        if len(text) > EDIT_LINES and max(text.count("\n"), text.count("\r")) > EDIT_LINES:
            raise LimitError(f"{name} is past the limit of {EDIT_LINES:,} lines")


class Clock:
    """Limits the time of one file's edit, each of whose many steps may read the whole file.

    It counts processor time, so that a busy machine gives the same result.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._deadline = time.thread_time() + EDIT_SECONDS

    def check(self) -> None:
        if time.thread_time() > self._deadline:
            raise LimitError(
                f"The edit of {self._name} is past the limit of {EDIT_SECONDS:g} seconds of work. "
                "Make it in smaller steps."
            )
