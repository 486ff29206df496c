"""One held program, with its grid, its viewers and its state."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

import structlog

from protocol.errors import LimitError
from protocol.session import SessionSummary, Start, State
from server.sessions import Size
from server.sessions.activity import Activity, Reading
from server.sessions.grid import Grid
from server.sessions.program import Program
from server.sessions.resizing import Resizing
from server.sessions.stream import Splitter
from server.sessions.viewer import Link, Viewer

log = structlog.get_logger()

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


def _readable(word: str) -> str:
    return word.encode(errors="replace").decode()


class Session:
    """Carries output to the grid and the viewers, and keys to the program, and tracks its state."""

    def __init__(
        self, name: str, start: Start, changed: Callable[[], None], prompts: Sequence[str]
    ) -> None:
        self.name = name
        self._changed = changed
        self._command = list(map(_readable, start.command))
        self._folder = _readable(start.folder)
        self._loop = asyncio.get_running_loop()
        size = Size(start.columns, start.rows)
        self.program = Program(size, self._take)
        self.grid = Grid(size)
        self._splitter = Splitter()
        self.grid.listen(self._reply, self._osc)
        if start.colours:
            self.grid.set_colours(start.colours)
        self._resizing = Resizing(self.grid, self.program, self._before_resize, self._resized)
        self._viewers: list[Viewer] = []
        self._activity = Activity(self._loop.time(), prompts)
        self._foreground: int | None = None
        self._screen_reading: asyncio.TimerHandle | None = None
        self._expiry: asyncio.TimerHandle | None = None
        self.sending = asyncio.Lock()
        self._state_changed = asyncio.Event()
        self._previews: list[str] = []
        self.state: State = "working"
        self.exit_code: int | None = None
        self.is_killed = False

    async def start(self, start: Start) -> None:
        await self.program.start(start, _environment(start.environment, self.name))
        self._update_state()

    async def run(self) -> None:
        try:
            code = await self.program.wait()
            self._resizing.release()
        except Exception:
            # An error that left this task would end every other session too.
            log.exception("session failed", name=self.name)
            code = 1
        self.exit_code = code
        log.info("session exited", name=self.name, code=code)
        self._update_state()
        for viewer in self._viewers:
            viewer.wake()

    def summary(self) -> SessionSummary:
        return SessionSummary(
            name=self.name,
            command=self._command,
            folder=self._folder,
            pid=self.program.pid,
            state=self.state,
            exit_code=self.exit_code,
            killed=True if self.is_killed and self.state == "exited" else None,
            previews=list(self._previews),
            columns=self.grid.size.columns,
            rows=self.grid.size.rows,
            viewers=len(self._viewers),
        )

    # Output

    def _take(self, data: bytes) -> None:
        output = self._splitter.whole(data)
        if not output or self._resizing.collects(output):
            return
        for viewer in self._viewers:
            viewer.pass_on(output)
        self.grid.feed(output)
        self._screen_reading = self._screen_reading or self._loop.call_later(
            _SCREEN_SECONDS, self._read_screen
        )

    def _reply(self, data: bytes) -> None:
        try:
            self.program.write(data)
        except LimitError:
            log.debug("dropped a reply to a program that does not read", name=self.name)

    def _osc(self, content: bytes) -> None:
        if content == _STATUS + b"?":
            self._reply(b"\x1b]%s\x1b\\" % content)
        elif content.startswith(_STATUS):
            self._note_foreground()
            self._activity.reported(content.removeprefix(_STATUS))
            self._update_state()

    # Viewers

    @contextmanager
    def viewed(self, link: Link) -> Iterator[Viewer]:
        viewer = Viewer(self.grid, link, lambda: not self._resizing.is_busy)
        self._viewers.append(viewer)
        try:
            yield viewer
        finally:
            self._viewers.remove(viewer)
            self.fit()

    def fit(self) -> None:
        """Take the smallest size that a viewer asks for. With none asking, the size stays."""
        sizes = [viewer.size for viewer in self._viewers if viewer.size and not viewer.is_hidden]
        columns, rows = map(min, zip(*(sizes or [self.grid.size]), strict=True))
        self._resizing.want(Size(columns, rows).within_limits())
        for viewer in self._viewers:
            viewer.wake()

    def _before_resize(self) -> None:
        for viewer in self._viewers:
            viewer.stop_live_output()

    def _resized(self, signals: bytes) -> None:
        self._activity.resized(self._loop.time())
        self._read_screen()
        for viewer in self._viewers:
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

    def follow_preview(self, preview_id: str, *, is_pending: bool) -> None:
        self._previews = [each for each in self._previews if each != preview_id]
        self._previews += [preview_id] if is_pending else []
        self._update_state()
        self._changed()

    async def wait(self, states: Collection[State]) -> None:
        """Wait until it is in one of these states, or has exited."""
        while self.state != "exited" and self.state not in states:
            await self._state_changed.wait()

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
        reading = Reading(self.grid.before_cursor(), self.program.local_modes)
        self._activity.saw(self.grid.text(unwrap=True), self._loop.time(), reading)
        self._update_state()

    def _update_state(self) -> None:
        now = self._loop.time()
        if self._expiry:
            self._expiry.cancel()
        later = self._activity.next_change(now) if self.exit_code is None else None
        self._expiry = self._loop.call_at(later, self._update_state) if later else None
        state = "waiting" if self._previews else self._activity.state(now)
        state = state if self.exit_code is None else "exited"
        if state != self.state:
            self.state = state
            self._state_changed.set()
            self._state_changed = asyncio.Event()
            self._changed()
