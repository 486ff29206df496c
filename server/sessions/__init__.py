"""Sessions: programs on PTYs, which outlive their windows and the daemon.

1. Each session has a process of its own, in `holder/`, which keeps its program and its screen.
2. `roster` keeps the sessions by name. It starts holders, and finds those of the last daemon again,
   through `sockets`. A `session` is the daemon's end of the link to one, over a `channel`.
3. `endpoint` hands each viewer to the holder, and `methods` offers the sessions to scripts.
4. `family` ends a program with all that it started.
"""

from collections import namedtuple

from protocol.limits import GRID_COLUMNS, GRID_ROWS

UNAVAILABLE = (
    "Sessions are unavailable here: they need pyghostty, which exists for Linux with glibc and "
    "for macOS 13 or later, on x86-64 and arm64. `code-preview run` reviews without it"
)


# Attaching loads this, and typing would slow it down.
class Size(namedtuple("Size", "columns rows")):
    """A terminal's size, in cells."""

    columns: int
    rows: int

    def within_limits(self) -> "Size":
        return Size(min(max(self.columns, 2), GRID_COLUMNS), min(max(self.rows, 2), GRID_ROWS))


def not_running(name: str) -> str:
    """The refusal of whatever needs a program, for a session that is resumable."""
    return f"{name} is not running. `code-preview session resume {name}` starts it"
