"""Every waiting call lives here. Synchronous, with no I/O, and safe to re-enter from a listener."""

from collections.abc import Callable

import structlog

from protocol.errors import AbortedError, LimitError, UnknownPreviewError
from protocol.limits import PENDING_BYTES, PENDING_PREVIEWS
from server.review.preview import Aborted, Caller, Outcome, Preview, Withdrawn, new_id

log = structlog.get_logger()

# Called when a preview opens and when it ends; `preview.outcome` says which state it is in now.
Listener = Callable[[Preview], None]


def _tell(listeners: list[Listener], preview: Preview) -> None:
    for listener in listeners:
        try:
            listener(preview)
        except Exception:
            # One reviewer's fault must not cost another call its answer.
            log.exception("a listener failed", id=preview.id)


class Registry:
    def __init__(self) -> None:
        self._by_tab: dict[tuple[Caller, str], Preview] = {}
        self._by_id: dict[str, Preview] = {}
        self._size = 0
        self._stopped: Aborted | None = None
        self.on_open: list[Listener] = []
        self.on_end: list[Listener] = []

    def pending(self) -> list[Preview]:
        """Oldest first."""
        return [preview for preview in self._by_id.values() if preview.outcome is None]

    def get(self, preview_id: str) -> Preview:
        preview = self._by_id.get(preview_id)
        if preview is None or preview.outcome is not None:
            raise UnknownPreviewError(f"No pending preview has the id {preview_id}")
        return preview

    def open(self, preview: Preview) -> None:
        """Register a preview in place of any that holds its tab name, or raise."""
        key = (preview.caller, preview.tab_name)
        self._free(key)
        self._admit(preview)
        self._by_tab[key] = self._by_id[preview.id] = preview
        self._size += preview.size
        _tell(self.on_open, preview)

    def hand_over(self, preview: Preview, caller: Caller, tab_name: str) -> None:
        """Put a pending preview under another caller's tab name, in place of any that holds it."""
        self._free((caller, tab_name))
        if preview.outcome is None:
            self._by_tab[caller, tab_name] = self._by_tab.pop((preview.caller, preview.tab_name))
            preview.caller, preview.tab_name = caller, tab_name

    def end(self, preview: Preview, outcome: Outcome) -> None:
        """Answer and remove a preview. Safe to repeat: the first outcome stands."""
        self._answer(preview, outcome)
        self._remove(preview)

    def end_by_id(self, preview_id: str, outcome: Outcome) -> None:
        """End a preview if it is still pending."""
        if (preview := self._by_id.get(preview_id)) is not None:
            self.end(preview, outcome)

    def withdraw(self, caller: Caller, tab_name: str) -> None:
        if (preview := self._by_tab.get((caller, tab_name))) is not None:
            self.end(preview, Withdrawn())

    def withdraw_all(self, caller: Caller) -> int:
        """Leave the caller with no preview, even one that a listener registers meanwhile."""
        count = 0
        while previews := [preview for preview in self.pending() if preview.caller is caller]:
            for preview in previews:
                count += preview.outcome is None
                self.end(preview, Withdrawn())
        return count

    def stop(self, cause: str) -> None:
        """Abort every pending preview, and refuse new ones."""
        self._stopped = Aborted(cause)
        for preview in self.pending():
            self.end(preview, self._stopped)

    def _free(self, key: tuple[Caller, str]) -> None:
        # The replace loop. A listener told of one ending may register another preview under this
        # name, so look again until the name is free.
        while (holder := self._by_tab.get(key)) is not None:
            self._answer(holder, Withdrawn())
            self._remove(holder)

    def _admit(self, preview: Preview) -> None:
        if self._stopped:
            raise AbortedError(self._stopped.cause)
        if len(self._by_id) >= PENDING_PREVIEWS:
            raise LimitError(f"The limit of {PENDING_PREVIEWS:,} pending previews is reached")
        if self._size + preview.size > PENDING_BYTES:
            raise LimitError(f"The limit of {PENDING_BYTES >> 20} MiB of pending text is reached")
        while preview.id in self._by_id:
            preview.id = new_id()

    def _answer(self, preview: Preview, outcome: Outcome) -> None:
        if preview.outcome is None:
            preview.outcome = outcome
            preview.answer(outcome)

    def _remove(self, preview: Preview) -> None:
        key = (preview.caller, preview.tab_name)
        # Answering may have re-entered the registry, and the name may now be another preview's.
        if self._by_tab.get(key) is preview:
            del self._by_tab[key], self._by_id[preview.id]
            self._size -= preview.size
            _tell(self.on_end, preview)
