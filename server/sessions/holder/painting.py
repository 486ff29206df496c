"""Text that makes a terminal show what the grid holds."""

import re

from protocol.viewer import INPUT_MODES, PLAIN_INPUT, PLAIN_TEXT
from server.sessions import Size
from server.sessions.holder.clusters import pinned
from server.sessions.holder.grid import Grid

_PLAIN = "\x1b[?6l" + PLAIN_TEXT
_MOST_BLANK_ROWS = 100


def _styled(grid: Grid, first: int, last: int | None, size: Size) -> str:
    text = grid.styled(first, last, unwrap=size.columns == grid.size.columns)
    return pinned(text, grid.size.columns)


def continues(grid: Grid, row: int, size: Size) -> bool:
    """Whether this row continues a wrapped line, on a terminal of this size too."""
    if row == 0 or size.columns != grid.size.columns:
        return False
    return grid.styled(row - 1, row) != grid.styled(row - 1, row, unwrap=False)


def erasing(grid: Grid, row: int, size: Size) -> str:
    """Erase from the cursor's row down, where the terminal has or will get this row of the grid.

    It takes two steps: after one erase from the corner, tmux would keep the screen in history.
    A row that continues a line is not erased as a whole, since tmux would break the line there.
    """
    return "\r" + ("\x1b[X" if continues(grid, row, size) else "\x1b[2K") + "\x1b[C\x1b[J\r"


def _history(grid: Grid, first: int, size: Size) -> str:
    last = grid.history_rows - 1
    if first > last:
        return ""
    erase = "\x1b[H" + erasing(grid, first, size)
    if continues(grid, last + 1, size):
        # The screen's first row is painted too, so that the terminal wraps the line into it.
        return f"{erase}{_styled(grid, first, last + 1, size)}\x1b[0m" + "\r\n" * (size.rows - 1)
    text = _styled(grid, first, last, size)
    blank = 0
    while blank < min(last - first, _MOST_BLANK_ROWS) and not grid.styled(last - blank, last):
        blank += 1
    return f"{erase}{text}\x1b[0m" + "\r\n" * (blank + size.rows)


def _screen(grid: Grid, size: Size) -> str:
    text = _styled(grid, grid.history_rows, None, size)
    column, row = grid.cursor
    erase = erasing(grid, grid.history_rows, size)
    return f"\x1b[H{erase}{text}\x1b[0m\x1b[{row + 1};{column + 1}H"


def screen_only(grid: Grid, size: Size) -> str:
    """As much of the screen as fits a terminal of any size, with nothing added to its history."""
    column, row = grid.cursor
    skipped = max(row + 1 - size.rows, 0)
    first = grid.history_rows + skipped
    text = grid.styled(first, first + min(size.rows, grid.size.rows) - 1, unwrap=False)
    text = pinned(text, grid.size.columns)
    blank = "\x1b[H" + erasing(grid, 0, size)
    return f"{_PLAIN}{blank}\x1b[?7l{text}\x1b[0m\x1b[?7h\x1b[{row + 1 - skipped};{column + 1}H"


def everything(grid: Grid, size: Size, first: int = 0) -> str:
    """The history from `first` on, the screen and the title, for a blank terminal that they fit."""
    with grid.primary() as primary:
        text = _PLAIN + _history(primary, first, size) + _screen(primary, size)
    if grid.on_alternate:
        text += "\x1b[?1049h" + _screen(grid, size)
    title = "".join(filter(str.isprintable, grid.title))
    return text + (f"\x1b]2;{title}\x07" if title else "")


def since(grid: Grid, row: int, size: Size) -> str:
    """The newer history and the screen, for a terminal that has the history up to this row."""
    return _PLAIN + _history(grid, row, size) + _screen(grid, size)


def input_modes(grid: Grid) -> str:
    """The modes that decide how a terminal sends keys, the mouse and pastes."""
    modes = "".join(f"\x1b[?{mode}h" for mode in INPUT_MODES if grid.mode(mode))
    # Some terminals know the keypad's mode only by its older name.
    keypad = "\x1b=" if grid.mode(66) else ""
    return PLAIN_INPUT + modes + keypad + grid.state("keyboard", "kitty_keyboard")


def cursor(grid: Grid) -> str:
    return f"\x1b[{grid.cursor_shape()} q\x1b[?25{'h' if grid.mode(25) else 'l'}"


def drawing_state(grid: Grid) -> str:
    """The margins, style and modes that the program's next output counts on, at the grid's size."""
    text = ("\x1b[?69h" if grid.mode(69) else "") + grid.state("scrolling_region")
    if grid.mode(6):
        # In origin mode, rows count from the top margin.
        top = re.search(r"\[(\d+);\d+r", text)
        column, row = grid.cursor
        text += f"\x1b[?6h\x1b[{row + 2 - (int(top[1]) if top else 1)};{column + 1}H"
        text += grid.state("style", "charsets")
    else:
        text += grid.state("cursor", "style", "charsets")
    text += "\x1b[4h" if grid.mode(4, ansi=True) else ""
    text += "\x1b[?5h" if grid.mode(5) else ""
    return text + ("" if grid.mode(7) else "\x1b[?7l")
