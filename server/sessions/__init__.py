"""Programs on PTYs that the daemon holds, their grids, and what is attached to them."""

from typing import NamedTuple

from protocol.limits import GRID_COLUMNS, GRID_ROWS

UNAVAILABLE = (
    "Sessions are unavailable here: they need pyghostty, which exists for Linux with glibc and "
    "for macOS 13 or later, on x86-64 and arm64. `code-preview run` reviews without it"
)


class Size(NamedTuple):
    columns: int
    rows: int

    def within_limits(self) -> "Size":
        return Size(min(max(self.columns, 2), GRID_COLUMNS), min(max(self.rows, 2), GRID_ROWS))
