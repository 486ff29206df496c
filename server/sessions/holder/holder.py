"""One held program, with its grid, its viewers and its state."""

import asyncio
import logging
import re
from collections.abc import Callable

from protocol.errors import LimitError
from protocol.holder import State
from server.sessions import Size
from server.sessions.holder import painting, renewal
from server.sessions.holder.activity import Activity, Reading
from server.sessions.holder.grid import Grid
from server.sessions.holder.program import Program, launch
from server.sessions.holder.renewal import Kept
from server.sessions.holder.resizing import Resizing
from server.sessions.holder.stream import Splitter
from server.sessions.holder.viewer import Link, Viewer

log = logging.getLogger(__name__)

# The history is compressed soon after it was written or read, but seldom while output goes on.
_COMPRESS_SECONDS = 0.1
_BUSY_COMPRESS_SECONDS = 2.0
_LOST = "\x1b[7m[code-preview: this terminal failed, and its history is lost]\x1b[0m\r\n"
# The screen's text is read this long after output, and so never while there is none.
_SCREEN_SECONDS = 0.2
_STATUS = b"7501;"
# These variables are left out. They describe the user's terminal, and the program's is the grid.
_OF_THE_TERMINAL = re.compile(
    r"COLUMNS|LINES|STY|TMUX(_PANE)?|TERM_PROGRAM(_VERSION)?|TERMCAP|VTE_VERSION|LC_TERMINAL.*"
    r"|ZELLIJ.*|KITTY_WINDOW_ID|WEZTERM_PANE|ITERM_SESSION_ID"
)


def _environment(given: dict[str, str], name: str) -> dict[str, str]:
    kept = {key: value for key, value in given.items() if not _OF_THE_TERMINAL.fullmatch(key)}
    return {**kept, "TERM": "xterm-256color", "CODE_PREVIEW_SESSION": name}


def begin(start: Kept) -> Kept:
    """Start a session's program, and return what its `Holder` is made from."""
    return {
        "program": launch(start, _environment(start["environment"], start["label"]["name"])),
        "label": start["label"],
        "prompts": start["prompts"],
        "size": [start["columns"], start["rows"]],
        "colours": start["colours"],
        "is_killed": False,
    }


class Holder:
    """Carries output to the grid and the viewers, and keys to the program, and tracks its state."""

    def __init__(self, kept: Kept, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._loop = asyncio.get_running_loop()
        self.label: Kept = kept["label"]
        self._prompts: list[str] = kept["prompts"]
        self.is_killed: bool = kept["is_killed"]
        self.program = Program(kept["program"], self._take)
        # The size that it last settled on, which stays while no viewer asks for one.
        self._size = Size(*kept["size"])
        self.grid = Grid(self._size)
        self._splitter = Splitter()
        self.grid.listen(self._reply, self._osc)
        self.set_colours(kept["colours"])
        self._resizing = Resizing(self.grid, self.program, self._before_resize, self._resized)
        self.viewers: list[Viewer] = []
        self._activity = Activity(self._loop.time(), self._prompts)
        self._foreground: int | None = None
        self._screen_reading: asyncio.TimerHandle | None = None
        self._compressing: asyncio.TimerHandle | None = None
        self._compressed_at = 0.0
        self._expiry: asyncio.TimerHandle | None = None
        self.sending = asyncio.Lock()
        self.has_previews = False
        # The state that the program itself shows, whatever previews it has.
        self.own_state: State = "working"
        self.exit_code: int | None = None
        # The screen's text and modes at the last reading, as a new grid would be fed them.
        self._last_screen = ""

    @property
    def name(self) -> str:
        return str(self.label["name"])

    @property
    def state(self) -> State:
        return "waiting" if self.has_previews and self.exit_code is None else self.own_state

    async def run(self) -> None:
        self._update_state()
        code = await self.program.wait()
        self._resizing.release()
        self.exit_code = code
        self._update_state()
        for viewer in self.viewers:
            viewer.wake()

    # Renewal

    def keep(self) -> Kept:
        return {
            "program": self.program.keep(),
            "label": self.label,
            "prompts": self._prompts,
            "size": self._size,
            "colours": self._colours,
            "is_killed": self.is_killed,
            "screen": self._last_screen,
        }

    def recover(self, screen: str) -> None:
        """Put the last screen on a new grid, and have the program draw itself again."""
        # Only a change of size makes every program do that. `fit` changes it back.
        other = Size(self._size.columns, self._size.rows - 1 if self._size.rows > 2 else 3)
        self.grid.resize(other)
        self.program.resize(other)
        self._resizing = Resizing(self.grid, self.program, self._before_resize, self._resized)
        self.grid.feed(_LOST + screen)
        self.fit()

    # Output

    def _take(self, data: bytes) -> None:
        output = self._splitter.whole(data)
        if not output or self._resizing.collects(output):
            return
        for viewer in self.viewers:
            viewer.pass_on(output)
        if not self._screen_reading:
            self._screen_reading = self._loop.call_later(_SCREEN_SECONDS, self._read_screen)
            renewal.watch(is_on=True)
        self.grid.feed(output)

    def tail(self, *, history: bool) -> str:
        if not history:
            return self.grid.text()
        self.compress_soon()
        with self.grid.primary() as primary:
            texts = [primary.contents(), self.grid.text() if self.grid.on_alternate else ""]
        return "\n".join(filter(None, texts))

    def compress_soon(self) -> None:
        def compress() -> None:
            self._compressing = None
            now = self._loop.time()
            if not self._screen_reading or now > self._compressed_at + _BUSY_COMPRESS_SECONDS:
                self._compressed_at = now
                self.grid.compress()

        self._compressing = self._compressing or self._loop.call_later(_COMPRESS_SECONDS, compress)

    def _reply(self, data: bytes) -> None:
        try:
            self.program.write(data)
        except LimitError:
            log.debug("dropped a reply to a program that does not read")

    def _osc(self, content: bytes) -> None:
        if content == _STATUS + b"?":
            self._reply(b"\x1b]%s\x1b\\" % content)
        elif content.startswith(_STATUS):
            self._note_foreground()
            self._activity.reported(content.removeprefix(_STATUS))
            self._update_state()

    # Viewers

    def add_viewer(self, link: Link) -> Viewer:
        viewer = Viewer(self.grid, link, lambda: not self._resizing.is_busy)
        self.viewers.append(viewer)
        self._changed()
        return viewer

    def remove_viewer(self, viewer: Viewer) -> None:
        self.viewers.remove(viewer)
        self.fit()

    def fit(self) -> None:
        """Take the smallest size that a viewer asks for. With none asking, the size stays."""
        sizes = [viewer.size for viewer in self.viewers if viewer.size and not viewer.is_hidden]
        columns, rows = map(min, zip(*(sizes or [self._size]), strict=True))
        self._resizing.want(Size(columns, rows).within_limits())
        self._changed()
        for viewer in self.viewers:
            viewer.wake()

    def set_colours(self, colours: str | None) -> None:
        self._colours = colours
        if colours:
            self.grid.set_colours(colours)

    def _before_resize(self) -> None:
        for viewer in self.viewers:
            viewer.stop_live_output()

    def _resized(self, signals: bytes) -> None:
        self._size = self.grid.size
        self._activity.resized(self._loop.time())
        self._read_screen()
        for viewer in self.viewers:
            viewer.signal(signals)
            viewer.lose_track()

    # Input

    def type(self, keys: bytes) -> None:
        self.program.write(keys)
        self._activity.typed(keys, self._loop.time())
        if self.state == "waiting":
            self._update_state()

    def submit(self) -> None:
        self.type(b"\r")
        self._activity.sent(self._loop.time())
        self._update_state()

    # State

    def catch_up(self) -> None:
        """Update the state from all that the program has written so far."""
        self.program.read()
        self._read_screen()

    def hooked(self, state: State) -> None:
        self._note_foreground()
        self._activity.hooked(state, self._loop.time())
        self._update_state()

    def _note_foreground(self) -> None:
        """Forget what hooks and reports said, once another program has the terminal."""
        if (group := self.program.foreground()) != self._foreground:
            self._foreground = group
            self._activity.forget()

    def _read_screen(self) -> None:
        if self._screen_reading:
            self._screen_reading.cancel()
        self._screen_reading = None
        self._note_foreground()
        text = self.grid.text(unwrap=True)
        reading = Reading(self.grid.before_cursor(), self.program.local_modes)
        self._activity.saw(text, self._loop.time(), reading)
        alternate = "\x1b[?1049h" if self.grid.on_alternate else ""
        self._last_screen = alternate + text.replace("\n", "\r\n") + painting.input_modes(self.grid)
        renewal.watch(is_on=False)
        self.compress_soon()
        self._update_state()

    def _update_state(self) -> None:
        now = self._loop.time()
        if self._expiry:
            self._expiry.cancel()
        later = self._activity.next_change(now) if self.exit_code is None else None
        self._expiry = self._loop.call_at(later, self._update_state) if later else None
        self.own_state = self._activity.state(now) if self.exit_code is None else "exited"
        self._changed()
