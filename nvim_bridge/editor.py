"""One attached Neovim: what it should show, and the questions put to it."""

import asyncio
import itertools
import os
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import structlog

from nvim_bridge.connection import Connection
from protocol.editor import (
    ANSWER_SECONDS,
    Answer,
    Change,
    ChangesetNews,
    ChangeStatus,
    EditorState,
    Ended,
    Longest,
    Reply,
    SessionListing,
    Sync,
)
from protocol.errors import EditorError
from protocol.limits import PENDING_PREVIEWS
from protocol.preview import Notice, Passage, ShownEnding, ShownPreview
from protocol.request import ShownRequest
from protocol.rest import Rest

log = structlog.get_logger()

_RETRY_SECONDS = 0.05
# Neovim handles no key while it takes in a message, so a backlog goes in pieces.
_PREVIEWS_A_SYNC = 16
_SYNC = "require('code_preview.daemon.bridge').sync(...)"
# The parentheses prevent a tail call: Lua counts stack frames to tell whether a plugin waits.
_ASK = "return (require('code_preview.daemon.bridge').ask(...))"


class Editor:
    """One attached Neovim.

    Its methods only record what the Neovim should show, and `keep_in_sync` sends the difference.
    So a stopped Neovim costs bounded memory.
    """

    def __init__(self, connection: Connection, state: EditorState, paired: set[str]) -> None:
        self.connection = connection
        self.address = connection.address
        self.focused_at = 0.0
        # The workspaces that it was named for with --nvim.
        self.paired = paired
        self._unsent: dict[str, Callable[[], ShownPreview | ShownRequest]] = {}
        self._explanations: dict[str, list[Passage]] = {}
        self._ended: list[Ended] = []
        self._endings: deque[ShownEnding] = deque(maxlen=PENDING_PREVIEWS)
        self._writes: deque[str] = deque(maxlen=PENDING_PREVIEWS)
        self._notices: deque[Notice] = deque(maxlen=PENDING_PREVIEWS)
        self._changes: Mapping[str, ChangeStatus] = {}
        self._changes_sent: dict[str, ChangeStatus] = {}
        self._sessions: SessionListing | None = None
        self._sessions_sent: SessionListing | None = None
        self._recording: list[str] = []
        self._recording_sent: list[str] = []
        self._longest = self._longest_sent = Longest()
        self._rests: list[Rest] = []
        self._rests_sent: list[Rest] = []
        self._answers: list[Answer] = []
        self._news: Callable[[], ChangesetNews] | None = None
        self._behind = asyncio.Event()
        self.in_sync = asyncio.Event()
        self.in_sync.set()
        # Questions that were given up on. No new one is sent until these are answered.
        self._overdue: set[asyncio.Future[Any]] = set()
        self.update(state)

    def update(self, state: EditorState) -> None:
        self.pid = state.pid
        self.has_ui = state.has_ui
        self.suspended = state.suspended
        self._visible_only = state.visible_only
        self._unsaved = state.unsaved
        self.addresses = {self.address, *state.addresses}
        self.own_folders = [os.path.realpath(folder) for folder in state.folders]
        self.files = list(map(Path, state.files))
        if state.focused:
            self.focused_at = time.monotonic()

    @property
    def folders(self) -> list[Path]:
        return [Path(folder) for folder in (*self.own_folders, *self.paired)]

    def show(self, preview_id: str, shown: Callable[[], ShownPreview | ShownRequest]) -> None:
        self._unsent[preview_id] = shown
        self._changed()

    def explain(self, preview_id: str, passages: list[Passage]) -> None:
        if preview_id not in self._unsent:
            self._explanations[preview_id] = passages
            self._changed()

    def close(self, ended: Ended) -> None:
        self._explanations.pop(ended.id, None)
        if self._unsent.pop(ended.id, None) is None:
            self._ended.append(ended)
            self._changed()

    def announce(self, ending: ShownEnding) -> None:
        self._endings.append(ending)
        self._changed()

    def expect(self, path: str) -> None:
        self._writes.append(path)
        self._changed()

    def indicate(self, changes: Mapping[str, ChangeStatus]) -> None:
        self._changes = changes
        self._changed()

    def list_sessions(self, listing: SessionListing) -> None:
        if listing is not self._sessions:
            self._sessions = listing
            self._changed()

    def name_longest(self, longest: Longest) -> None:
        if longest != self._longest:
            self._longest = longest
            self._changed()

    def list_rests(self, rests: list[Rest]) -> None:
        if rests != self._rests:
            self._rests = rests
            self._changed()

    def watch_saves(self, workspaces: list[str]) -> None:
        if workspaces != self._recording:
            self._recording = workspaces
            self._changed()

    def answer(self, answer: Answer) -> None:
        self._answers.append(answer)
        self._changed()

    def bring_news(self, news: Callable[[], ChangesetNews]) -> None:
        """`news` is called only when it is about to be sent, so a burst of changes costs one."""
        self._news = news
        self._changed()

    def tell(self, notice: Notice) -> None:
        self._notices.append(notice)
        self._changed()

    def _changed(self) -> None:
        self._behind.set()
        self.in_sync.clear()

    def _take_sync(self) -> Sync:
        ids = list(itertools.islice(self._unsent, _PREVIEWS_A_SYNC))
        items = [self._unsent.pop(item_id)() for item_id in ids]
        sync = Sync(
            opened=[item for item in items if isinstance(item, ShownPreview)],
            requests=[item for item in items if isinstance(item, ShownRequest)],
            explanations=self._explanations,
            ended=self._ended,
            endings=list(self._endings),
            writes=list(self._writes),
            notices=list(self._notices),
            changes=[
                Change(path=path, status=self._changes.get(path))
                for path in {**self._changes_sent, **self._changes}
                if self._changes.get(path) != self._changes_sent.get(path)
            ],
            sessions=None if self._sessions is self._sessions_sent else self._sessions,
            recording=None if self._recording is self._recording_sent else self._recording,
            rests=None if self._rests == self._rests_sent else self._rests,
            longest=None if self._longest == self._longest_sent else self._longest,
            answers=self._answers,
            changesets=self._news() if self._news else None,
        )
        self._sessions_sent = self._sessions
        self._recording_sent = self._recording
        self._rests_sent = self._rests
        self._longest_sent = self._longest
        self._changes_sent = dict(self._changes)
        self._answers = []
        self._news = None
        self._explanations = {}
        self._ended = []
        self._endings.clear()
        self._writes.clear()
        self._notices.clear()
        return sync

    async def keep_in_sync(self) -> None:
        """Send what has changed, one message at a time. A failure ends the connection."""
        while await self._behind.wait():
            message = self._take_sync().wire()
            if not self._unsent:
                self._behind.clear()
            await self.connection.request("nvim_exec_lua", _SYNC, [message])
            if not self._behind.is_set():
                self.in_sync.set()

    async def ask(self, question: str, **arguments: object) -> Any:
        """Return Lua's answer, or raise EditorError within ANSWER_SECONDS."""
        # A busy Neovim runs the request later all the same. The deadline tells Lua not to act.
        deadline = time.time() + ANSWER_SECONDS
        given = {name: value for name, value in arguments.items() if value is not None}
        busy = "it is at a prompt, running a command, or stopped"
        while not self._overdue and (left := deadline - time.time()) > _RETRY_SECONDS:
            call = self.connection.request("nvim_exec_lua", _ASK, [question, given, deadline])
            try:
                await asyncio.wait([call], timeout=left)
            except asyncio.CancelledError:
                self._give_up(call)
                raise
            if not call.done():
                self._give_up(call)
                break
            # Lua's empty table arrives as a list.
            reply = Reply.model_validate(call.result() or {})
            if reply.refused:
                raise EditorError(reply.refused)
            if not reply.busy:
                return reply.value
            busy = reply.busy
            await asyncio.sleep(_RETRY_SECONDS)
        raise EditorError(f"Neovim is busy: {busy}")

    async def wants(self, paths: list[Path]) -> bool:
        """Whether the person wants to review these files. In doubt they do."""
        try:
            return not self._visible_only or await self.ask("visible", paths=list(map(str, paths)))
        except EditorError as error:
            log.info("cannot tell which files are in windows", editor=self.pid, cause=str(error))
            return True

    async def unsaved(self, root: Path) -> list[Path]:
        """The files of its modified buffers. It raises if those in `root` cannot be known."""
        works_there = any(f.is_relative_to(root) or root.is_relative_to(f) for f in self.folders)
        try:
            # A suspended Neovim cannot answer, but what it last reported cannot have changed.
            names = self._unsaved if self.suspended else await self.ask("unsaved")
        except EditorError as error:
            if works_there:
                raise EditorError(f"Cannot tell which files are unsaved. {error}") from None
            names = self._unsaved
        return [Path(name) for name in names]

    def _give_up(self, call: asyncio.Future[Any]) -> None:
        self._overdue.add(call)
        call.add_done_callback(self._came_late)

    def _came_late(self, call: asyncio.Future[Any]) -> None:
        self._overdue.discard(call)
        if error := call.exception():
            log.info("a question that was given up failed", editor=self.pid, cause=str(error))
