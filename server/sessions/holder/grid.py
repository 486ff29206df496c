"""A session's screen and history.

Only this file calls pyghostty. It uses private names of that library, so the version is pinned.
"""

import re
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pyghostty import Terminal, UnknownSequence, ffi, lib
from pyghostty._ffi import check, union_fn
from pyghostty.core import init_sized

from server.sessions import Size

HISTORY_ROWS = 10_000
# History is dropped a page at a time, so the limit is set a page above what is promised.
_PAGE_CELLS = 50_000
_CELL_PIXELS = 8, 16
_TRACK = "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyTrackedGridRef*)"
# DECSCUSR's number for each shape when it blinks. A block is left to the viewer's own taste.
_SHAPES = {
    lib.GHOSTTY_RENDER_STATE_CURSOR_VISUAL_STYLE_UNDERLINE: 3,
    lib.GHOSTTY_RENDER_STATE_CURSOR_VISUAL_STYLE_BAR: 5,
}
# The grid is given no links. No repaint brings them back, and long ones abort the library.
_LINK = re.compile(rb"\x1b\]8;[^\x1b\x07\x18\x1a]*+\x07?")
# In this mode a joined emoji, or a sign with a variation selector, is one character of two cells.
_CLUSTER_MODE = 2027


def clusters(text: str) -> list[tuple[str, int]]:
    """Split a text into the characters that a person sees, each with its width in cells."""
    points = ffi.new("uint32_t[]", list(map(ord, text)))
    width = ffi.new("uint8_t*")
    found = []
    start = 0
    while start < len(text):
        count = lib.ghostty_unicode_grapheme_width(points + start, len(text) - start, width)
        found.append((text[start : start + count], width[0]))
        start += count
    return found


class HistoryEnd:
    """The end of the history at some moment. It moves up as old rows are dropped."""

    def __init__(self, reference: Any = None) -> None:
        self._reference = reference
        if reference is not None:
            weakref.finalize(self, lib.ghostty_tracked_grid_ref_free, reference)

    def next_row(self) -> int | None:
        """The first row that has joined the history since, or None if that is no longer known."""
        if self._reference is None:
            return 0
        point = ffi.new("GhosttyPointCoordinate*")
        tag = lib.GHOSTTY_POINT_TAG_SCREEN
        lost = lib.ghostty_tracked_grid_ref_point(self._reference, tag, point)
        return None if lost else int(point.y) + 1


class Grid:
    """A terminal with no display, fed with a program's output. Rows count from the oldest."""

    def __init__(self, size: Size) -> None:
        self._terminal = Terminal(*size)
        # The default keeps about 600 rows, whatever the limit on rows says.
        self._set("SCROLLBACK_MAX_BYTES", ffi.NULL)
        # No viewer could be repainted with an image, so programs are not offered them.
        self._set("KITTY_IMAGE_STORAGE_LIMIT", ffi.new("uint64_t*", 0))
        self._set("MODE_DEFAULT", ffi.new("GhosttyTerminalModeConfig*", [_CLUSTER_MODE, True]))
        self._is_light: bool | None = None
        self.resize(size)

    def _set(self, option: str, value: Any) -> None:
        number = getattr(lib, f"GHOSTTY_TERMINAL_OPT_{option}")
        check(lib.ghostty_terminal_set(self._terminal._t[0], number, value), option)

    def listen(self, reply: Callable[[bytes], None], unknown_osc: Callable[[bytes], None]) -> None:
        """Pass on the grid's replies to queries, and the OSC strings that it does not know."""

        def unknown(sequence: UnknownSequence) -> None:
            if sequence.kind == "osc":
                unknown_osc(sequence.content)

        def measure(_terminal: Any, _data: Any, out: Any) -> bool:
            out.columns, out.rows = self.size
            out.cell_width, out.cell_height = _CELL_PIXELS
            return True

        def scheme(_terminal: Any, _data: Any, out: Any) -> bool:
            light, dark = lib.GHOSTTY_COLOR_SCHEME_LIGHT, lib.GHOSTTY_COLOR_SCHEME_DARK
            out[0] = light if self._is_light else dark
            return self._is_light is not None

        self._terminal.on_reply(reply)
        self._terminal.on_unknown_sequence(unknown)
        self._measure = ffi.callback("GhosttyTerminalSizeFn", measure)
        self._set("SIZE", self._measure)
        self._scheme = ffi.callback("GhosttyTerminalColorSchemeFn", scheme)
        self._set("COLOR_SCHEME", self._scheme)

    def set_colours(self, colours: str) -> None:
        """Answer queries with a viewer's colours. Tell a program that follows dark and light."""
        given = [tuple(bytes.fromhex(each)) for each in colours.split()]
        foreground, background = (ffi.new("GhosttyColorRgb*", each) for each in given[:2])
        palette = ffi.new("GhosttyColorRgb[256]")
        lib.ghostty_color_palette_default(palette)
        palette[0 : len(given) - 2] = given[2:]
        self._set("COLOR_FOREGROUND", foreground)
        self._set("COLOR_BACKGROUND", background)
        self._set("COLOR_PALETTE", palette)
        was_light = self._is_light
        self._is_light = lib.ghostty_color_perceived_luminance(background) > 0.5
        if self._is_light != was_light and self.mode(2031):
            # The report is the reply to this query.
            self.feed("\x1b[?996n")

    def feed(self, data: bytes | str) -> None:
        if isinstance(data, bytes) and b"\x1b" in data:
            data = _LINK.sub(rb"\033\\", data)
        self._terminal.feed(data)

    def resize(self, size: Size) -> None:
        self.size = size
        rows = HISTORY_ROWS + _PAGE_CELLS // size.columns
        self._set("SCROLLBACK_MAX_LINES", ffi.new("size_t*", rows))
        # Rows that do not reflow can be left with half a wide character, and a terminal with one
        # cannot be copied. So the primary screen always reflows, and the alternate one is mended.
        wraps = self.mode(7)
        on_alternate = self.on_alternate
        self.feed("\x1b[?7h")
        self._terminal.resize(*size, *_CELL_PIXELS)
        self.feed("" if on_alternate else "\x1b[?47h")
        self.feed(self._erasing_halves())
        self.feed(("" if on_alternate else "\x1b[?47l") + ("" if wraps else "\x1b[?7l"))

    def _erasing_halves(self) -> str:
        """The sequences that erase each wide character that the last column cuts in half."""
        (columns, rows), (column, row) = self.size, self.cursor
        cut = [each for each in range(rows) if self._is_wide(columns - 1, each)]
        erasing = "".join(f"\x1b[{each + 1};{columns}H\x1b[P" for each in cut)
        return erasing and f"{erasing}\x1b[{row + 1};{column + 1}H"

    def _is_wide(self, column: int, row: int) -> bool:
        cell, width = ffi.new("uint64_t*"), ffi.new("int*")
        check(lib.ghostty_grid_ref_cell(self._terminal.ref(column, row), cell), "cell")
        check(lib.ghostty_cell_get(cell[0], lib.GHOSTTY_CELL_DATA_WIDE, width), "width")
        return bool(width[0] == lib.GHOSTTY_CELL_WIDE_WIDE)

    def compress(self) -> None:
        """Shrink the history's memory. Whatever is read later is expanded again by itself."""
        whole = lib.GHOSTTY_TERMINAL_COMPRESSION_MODE_FULL
        result = ffi.new("GhosttyTerminalCompressionResult*")
        check(lib.ghostty_terminal_compress(self._terminal._t[0], whole, result), "compress")

    def close(self) -> None:
        self._terminal.close()

    @property
    def cursor(self) -> tuple[int, int]:
        column, row = self._terminal.cursor
        return column, row

    @property
    def on_alternate(self) -> bool:
        return bool(self._terminal.get("active_screen", "int"))

    @property
    def history_rows(self) -> int:
        return int(self._terminal.get("scrollback_rows", "size_t"))

    @property
    def title(self) -> str:
        out = ffi.new("GhosttyString*")
        wanted = lib.GHOSTTY_TERMINAL_DATA_TITLE
        check(lib.ghostty_terminal_get(self._terminal._t[0], wanted, out), "title")
        return bytes(ffi.buffer(out.ptr, out.len)).decode(errors="replace")

    def mode(self, number: int, *, ansi: bool = False) -> bool:
        return bool(self._terminal.mode(number, ansi))

    def cursor_shape(self) -> int:
        """The cursor's shape, as DECSCUSR numbers it."""
        state, shape = ffi.new("GhosttyRenderState*"), ffi.new("int*")
        check(lib.ghostty_render_state_new(ffi.NULL, state), "render state")
        try:
            check(lib.ghostty_render_state_update(state[0], self._terminal._t[0]), "render state")
            wanted = lib.GHOSTTY_RENDER_STATE_DATA_CURSOR_VISUAL_STYLE
            check(lib.ghostty_render_state_get(state[0], wanted, shape), "cursor shape")
        finally:
            lib.ghostty_render_state_free(state[0])
        return _SHAPES[shape[0]] + (not self.mode(12)) if shape[0] in _SHAPES else 0

    def text(self, first: int | None = None, *, unwrap: bool = False) -> str:
        """The screen's rows, or all from `first` on. `unwrap` joins those of a wrapped line."""
        rows = self._rows(self.history_rows if first is None else first)
        return self._format(rows, plain=True, unwrap=unwrap)

    def before_cursor(self) -> str:
        """What the cursor's row has to the left of the cursor."""
        column, row = self.cursor
        cells = self._rows(self.history_rows + row)
        cells.end = self._terminal.ref(column, row)[0]
        return self._format(cells, plain=True).ljust(column) if column else ""

    def contents(self) -> str:
        """The history and the screen, with wrapped lines joined."""
        return self.text(0, unwrap=True)

    def styled(self, first: int, last: int | None = None, *, unwrap: bool = True) -> str:
        """These rows with their colours, CRLF between lines. Blank ones at the end are left out."""
        return self._format(self._rows(first, last), unwrap=unwrap)

    def state(self, *parts: str) -> str:
        """The sequences that set these parts of the state. The names are the formatter's."""
        # The formatter always writes some text first.
        cell = self._rows(self.history_rows)
        cell.end = cell.start
        return self._format(cell, parts=parts).removeprefix(self._format(cell))

    def history_end(self) -> HistoryEnd:
        if not self.history_rows:
            return HistoryEnd()
        point, out = ffi.new("GhosttyPointS*"), ffi.new("GhosttyTrackedGridRef*")
        point.tag, point.value.y = lib.GHOSTTY_POINT_TAG_SCREEN, self.history_rows - 1
        track = union_fn("ghostty_terminal_grid_ref_track", _TRACK)
        check(track(self._terminal._t[0], point[0], out), "history end")
        return HistoryEnd(out[0])

    @contextmanager
    def primary(self) -> Iterator["Grid"]:
        """The primary screen. Behind the alternate one it can be read only in a copy."""
        if not self.on_alternate:
            yield self
            return
        data, size = ffi.new("uint8_t**"), ffi.new("size_t*")
        decoder, handle = ffi.new("GhosttySnapshotDecoder*"), ffi.new("GhosttyTerminal*")
        with ExitStack() as stack:
            # Output that is not well formed can leave the parser where no copy can be made.
            self.feed("\x18")
            original = self._terminal._t[0]
            check(lib.ghostty_snapshot_encode_alloc(original, ffi.NULL, data, size), "encode")
            stack.callback(lib.ghostty_free, ffi.NULL, data[0], size[0])
            check(lib.ghostty_snapshot_decoder_new_buf(ffi.NULL, decoder, data[0], size[0]), "copy")
            stack.callback(lib.ghostty_snapshot_decoder_free, decoder[0])
            check(lib.ghostty_snapshot_decoder_decode(decoder[0], handle), "decode")
            stack.callback(lib.ghostty_terminal_free, handle[0])
            copy = Grid.__new__(Grid)
            copy.size = self.size
            copy._terminal = Terminal.__new__(Terminal)
            copy._terminal._t, copy._terminal._cb_err = handle, None
            copy.feed("\x1b[?1049l")
            yield copy

    def _rows(self, first: int, last: int | None = None) -> Any:
        last = self.history_rows + self.size.rows - 1 if last is None else last
        selection = init_sized("GhosttySelection")
        selection.start = self._terminal.ref(0, first, "screen")[0]
        selection.end = self._terminal.ref(self.size.columns - 1, last, "screen")[0]
        return selection

    def _format(
        self,
        selection: Any,
        *,
        plain: bool = False,
        unwrap: bool = False,
        parts: tuple[str, ...] = (),
    ) -> str:
        options = init_sized("GhosttyFormatterTerminalOptions")
        options.emit = (
            lib.GHOSTTY_FORMATTER_FORMAT_PLAIN if plain else lib.GHOSTTY_FORMATTER_FORMAT_VT
        )
        options.selection, options.unwrap, options.trim = selection, unwrap, plain
        for part in parts:
            setattr(
                options.extra if hasattr(options.extra, part) else options.extra.screen, part, 1
            )
        formatter = ffi.new("GhosttyFormatter*")
        terminal = self._terminal._t[0]
        data, size = ffi.new("uint8_t**"), ffi.new("size_t*")
        check(lib.ghostty_formatter_terminal_new(ffi.NULL, formatter, terminal, options[0]), "new")
        try:
            check(lib.ghostty_formatter_format_alloc(formatter[0], ffi.NULL, data, size), "format")
            return str(ffi.buffer(data[0], size[0]), errors="replace")
        finally:
            lib.ghostty_free(ffi.NULL, data[0], size[0])
            lib.ghostty_formatter_free(formatter[0])
