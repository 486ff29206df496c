"""Sessions: programs that the daemon holds on PTYs, so that they outlive their windows.

1. `roster` keeps the sessions by name. Each `session` joins a `program` on a PTY to a `grid`, which
   is the one true screen, and which alone answers the program's queries.
2. `stream` cuts the program's output between escape sequences. Each piece goes to the viewers and
   then to the grid.
3. A `viewer` is a terminal, a Neovim or a page, connected through `endpoint`. One that keeps up and
   has the grid's size gets the output itself. Any other is brought up to date by `painting`.
4. The grid takes the smallest size in view. `resizing` collects the program's answer to a new size,
   and `merge` joins that to the history, so that no text is doubled or lost.
5. `activity` tells whether the program is working, waiting or idle. `methods` offers all this to
   scripts, and `sending` types their prompts.
"""

from typing import NamedTuple

from protocol.limits import GRID_COLUMNS, GRID_ROWS

UNAVAILABLE = (
    "Sessions are unavailable here: they need pyghostty, which exists for Linux with glibc and "
    "for macOS 13 or later, on x86-64 and arm64. `code-preview run` reviews without it"
)


class Size(NamedTuple):
    """A terminal's size, in cells."""

    columns: int
    rows: int

    def within_limits(self) -> "Size":
        return Size(min(max(self.columns, 2), GRID_COLUMNS), min(max(self.rows, 2), GRID_ROWS))
