"""Every waiting call lives here. Synchronous, with no I/O, and safe to re-enter from a listener."""

from collections.abc import Callable

from protocol.errors import AbortedError, FileChangedError, LimitError, UnknownPreviewError
from protocol.limits import PENDING_PREVIEWS
from server.review.files import Original
from server.review.preview import Aborted, Accepted, Caller, Outcome, Preview, Withdrawn

# Called when a preview opens and when it ends; `preview.outcome` says which state it is in now.
Listener = Callable[[Preview], None]


class Registry:
    def __init__(self) -> None:
        self._by_tab: dict[tuple[Caller, str], Preview] = {}
        self._by_id: dict[str, Preview] = {}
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
        # The replace loop. A listener told of one ending may register another preview under this
        # name, so look again until the name is free.
        while (holder := self._by_tab.get(key)) is not None:
            self.end(holder, Withdrawn())
        if self._stopped:
            raise AbortedError(self._stopped.cause)
        if len(self._by_id) >= PENDING_PREVIEWS:
            raise LimitError(f"The limit of {PENDING_PREVIEWS:,} pending previews is reached")
        if preview.id in self._by_id:
            raise AbortedError(f"The preview id {preview.id} is taken; send the call again")
        self._by_tab[key] = self._by_id[preview.id] = preview
        for listener in self.on_open:
            listener(preview)

    def end(self, preview: Preview, outcome: Outcome) -> None:
        """Answer and remove a preview. Safe to repeat: the first outcome stands."""
        if preview.outcome is None:
            preview.outcome = outcome
            preview.answer(outcome)
        key = (preview.caller, preview.tab_name)
        # Answering may have re-entered the registry, and the name may now be another preview's.
        if self._by_tab.get(key) is preview:
            del self._by_tab[key], self._by_id[preview.id]
            for listener in self.on_end:
                listener(preview)

    def accept(self, preview_id: str, decision: Accepted, on_disk: Original | None) -> None:
        """Accept, unless the file as just read differs from the one shown. None forces it."""
        preview = self.get(preview_id)
        before = preview.original.fingerprint
        if on_disk is not None and on_disk.fingerprint != before:
            how = "created" if not before else "changed" if on_disk.fingerprint else "deleted"
            raise FileChangedError(f"{preview.path.name} was {how} on disk after this proposal")
        self.end(preview, decision)

    def end_by_id(self, preview_id: str, outcome: Outcome) -> None:
        """End a preview if it is still pending."""
        if (preview := self._by_id.get(preview_id)) is not None:
            self.end(preview, outcome)

    def withdraw(self, caller: Caller, tab_name: str) -> None:
        if (preview := self._by_tab.get((caller, tab_name))) is not None:
            self.end(preview, Withdrawn())

    def withdraw_all(self, caller: Caller) -> int:
        previews = [preview for preview in self.pending() if preview.caller is caller]
        for preview in previews:
            self.end(preview, Withdrawn())
        return len(previews)

    def stop(self, cause: str) -> None:
        """Abort every pending preview, and refuse new ones."""
        self._stopped = Aborted(cause)
        for preview in self.pending():
            self.end(preview, self._stopped)
