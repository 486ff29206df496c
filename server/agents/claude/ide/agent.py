"""One agent's connection: who it is, and the notifications that wait to go to it."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from pathlib import Path

from protocol import jsonrpc
from protocol.errors import LimitError
from protocol.tools import Mention, Selection
from server.agents.ide import Services
from server.endpoints import sharing
from server.review.preview import Caller
from server.review.privacy import holds_secret
from server.system.rpc import Dispatcher, Methods

_WAITING_MENTIONS = 100


class Agent:
    """One connected Claude Code. Each of the endpoint's methods and tools is given this."""

    def __init__(
        self, services: Services, methods: Methods["Agent"], send: Callable[[str], Awaitable[None]]
    ) -> None:
        self.gatekeeper = services.gatekeeper
        self.reviewers = services.reviewers
        self.workspaces = services.workspaces
        self.caller = Caller()
        self.dispatcher = Dispatcher(methods, send)
        self.offers_roots = False
        self.initialized = False
        self.active_at = time.monotonic()
        self._send = send
        self._selection: Selection | None = None
        self._mentions: deque[Mention] = deque()
        self._has_news = asyncio.Event()
        self._closing: dict[str, asyncio.Event] = {}

    @property
    def is_placed(self) -> bool:
        """Whether it has said where it runs. Until then it hears of no selection or mention."""
        return self.initialized and not (self.offers_roots and self.caller.folder is None)

    async def wait_for_close(self, tab_name: str, seconds: float) -> None:
        """Return when the agent closes this tab, or after `seconds`."""
        closed = self._closing[tab_name] = asyncio.Event()
        limit = asyncio.get_running_loop().call_later(seconds, closed.set)
        try:
            await closed.wait()
        finally:
            limit.cancel()
            self._closing.pop(tab_name, None)

    def closed(self, tab_name: str) -> None:
        if closed := self._closing.get(tab_name):
            closed.set()

    def shared_path(self, name: str) -> Path | None:
        """The real path of an open file, if this agent may hear of it unasked."""
        own = self.caller.folder
        return sharing.shared_path(name, [own] if own else map(Path, self.workspaces.all()))

    def shared_selection(self, selection: Selection) -> Selection | None:
        """The selection as this agent may have it, if it may."""
        if (path := self.shared_path(selection.file_path)) is None or holds_secret(selection.text):
            return None
        return selection.model_copy(update={"file_path": str(path), "file_url": path.as_uri()})

    def select(self, selection: Selection) -> None:
        """Only the latest selection is worth sending, so it replaces one that still waits."""
        if shared := self.shared_selection(selection):
            self._selection = shared
            self._has_news.set()

    def mention(self, mention: Mention) -> None:
        if len(self._mentions) >= _WAITING_MENTIONS:
            raise LimitError(
                f"{self.caller.name} is not reading: {_WAITING_MENTIONS} mentions wait"
            )
        self._mentions.append(mention)
        self._has_news.set()

    async def send_news(self) -> None:
        while await self._has_news.wait():
            self._has_news.clear()
            while self._mentions:
                await self._send(jsonrpc.notification("at_mentioned", self._mentions.popleft()))
            if selection := self._selection:
                self._selection = None
                await self._send(jsonrpc.notification("selection_changed", selection))
