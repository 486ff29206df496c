"""Keeps a hook waiting until each of its previews has ended."""

import asyncio
from collections.abc import Callable, Sequence

import psutil

from nvim_bridge.bridge import Bridge
from protocol.editor import Notice
from server.gate.call import HookCall
from server.review.preview import Aborted, Outcome, Preview, Withdrawn
from server.review.registry import Registry

ORPHAN_SECONDS = 60.0
# Some agents exit and leave their hook running, so its connection does not show that they did.
_LOOK_SECONDS = 1.0


class Hold:
    def __init__(
        self,
        call: HookCall,
        key: str,
        registry: Registry,
        bridge: Bridge,
        has_page: Callable[[], bool],
    ) -> None:
        self.call, self.key = call, key
        self._registry, self._bridge, self._has_page = registry, bridge, has_page
        self._news = asyncio.Event()
        self.is_over = False

    def hear(self, _: Outcome | None = None) -> None:
        self._news.set()

    def withdraw(self) -> None:
        self._registry.withdraw_all(self.call.caller)

    async def wait(self, previews: Sequence[Preview]) -> None:
        """One that ends with no decision ends the wait: the proposal cannot be whole."""
        clock, orphaned_at = asyncio.get_running_loop().time, None
        had_agent = self._has_agent()
        while pending := [preview for preview in previews if preview.outcome is None]:
            if any(isinstance(each.outcome, Aborted | Withdrawn) for each in previews):
                return
            lost = any(each.held and not self._bridge.holder(each.id) for each in pending)
            orphaned_at = (orphaned_at or clock()) if lost and not self._has_page() else None
            limit, cause = self.call.deadline, "the agent would wait no longer for a decision"
            if orphaned_at and orphaned_at + ORPHAN_SECONDS < limit:
                limit, cause = orphaned_at + ORPHAN_SECONDS, "the user's Neovim or page has closed"
            self._news.clear()
            try:
                async with asyncio.timeout_at(min(limit, clock() + _LOOK_SECONDS)):
                    await self._news.wait()
            except TimeoutError:
                if clock() >= limit:
                    self._abort(pending, cause)
                    return
                if had_agent and not self._has_agent():
                    self.withdraw()

    def _has_agent(self) -> bool:
        if (pid := self.call.caller.pid) is None:
            return False
        try:
            # In a container there may be nobody to reap an agent whose launcher left first.
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def _abort(self, pending: list[Preview], cause: str) -> None:
        # One that an IDE connection has taken over waits on without the hook.
        for preview in [each for each in pending if each.held]:
            if editor := self._bridge.holder(preview.id):
                editor.tell(Notice(text=f"{preview.display_path} was denied: {cause}"))
            self._registry.end(preview, Aborted(cause))
