"""Repaints a terminal whose scrollback must not be erased, since it holds the person's own text.

No terminal can erase just a part of its scrollback. So a repaint leaves all of it, and goes on
from where it ends:

1. While the terminal is still up to date, `Scrollback` notes the last rows that it was sent.
2. A scratch grid replays those rows and the terminal's resizes. That tells which text has left the
   terminal's screen, and how many rows above its cursor have not.
3. Those rows are erased, counting from the cursor, so whatever else the terminal has pulled onto
   its screen is spared. The paint starts at the grid's first row that the scrollback lacks.
"""

from bisect import bisect_left
from contextlib import closing
from itertools import accumulate, takewhile

from server.sessions import Size
from server.sessions.holder import painting
from server.sessions.holder.grid import Grid
from server.sessions.holder.merge import ANCHOR, key

# The rows of history that are noted. A window that grows pulls some back onto its screen.
_ROWS = 200
# How many more are noted at most, to reach the start of a long line.
_LINE_ROWS = 1000


class Scrollback:
    """The end of the text in a terminal of `size` that shows `grid` as it is now."""

    def __init__(self, grid: Grid, size: Size) -> None:
        with grid.primary() as primary:
            first = max(primary.history_rows - _ROWS, 0)
            # From its middle, a line would wrap at other places than it does in the terminal.
            oldest = first - _LINE_ROWS
            while first > oldest and painting.continues(primary, first, size):
                first -= 1
            self._history_rows = primary.history_rows - first
            self._text = primary.styled(first, unwrap=size.columns == grid.size.columns)
            self._cursor = primary.cursor
        self._sizes = [size]

    def resize(self, size: Size) -> None:
        """Note that the terminal has taken another size."""
        self._sizes.append(size.within_limits())

    def resume(self, grid: Grid) -> tuple[str, int]:
        """Return the text that clears the terminal's screen, and the grid's row to paint from."""
        with closing(Grid(self._sizes[0].within_limits())) as replay:
            self._replay(replay)
            above = replay.cursor[1]
            rows = _keys(replay)
            gone = rows[: replay.history_rows]
            erase = painting.erasing(replay, replay.history_rows, replay.size)
        erase = "\x1b[A" * above + erase + "\n" * (self._sizes[-1].rows - 1)
        with grid.primary() as primary:
            return erase, _first_missing(_keys(primary), gone, "".join(rows))

    def _replay(self, replay: Grid) -> None:
        replay.feed(f"{self._text}\x1b[0m\x1b[{replay.size.rows}H")
        replay.feed("\n" * (self._history_rows - replay.history_rows))
        column, row = self._cursor
        replay.feed(f"\x1b[{row + 1};{column + 1}H")
        for size in self._sizes[1:]:
            replay.resize(size)


def _keys(grid: Grid) -> list[str]:
    rows = [key(row) for row in grid.text(0).split("\n")]
    return rows + [""] * (grid.history_rows - len(rows))


def _first_missing(rows: list[str], gone: list[str], noted: str) -> int:
    """The first of the grid's `rows` that comes after the scrollback's last rows, which are `gone`.

    `noted` is those and the terminal's screen. Its end may have been drawn anew since, so its
    longest start is looked for. If the grid has none of it, the terminal lacks every row.
    """
    text = "".join(rows)
    length = bisect_left(range(len(noted)), True, key=lambda last: noted[: last + 1] not in text)
    if not gone or length < min(ANCHOR, len(noted)):
        return 0
    start = text.rfind(noted[:length]) if noted else 0
    end = start + min(length, sum(map(len, gone)))
    ends = [0, *accumulate(map(len, rows))]
    row = bisect_left(ends, end)
    if ends[row] > end:
        # It has only a part of this row. A duplicate is better than a loss.
        return row - 1
    return row + min(_blank_rows(rows[row:]), _blank_rows(gone[::-1]))


def _blank_rows(rows: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda row: not row, rows))
