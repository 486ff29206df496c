"""The queue: every item that waits for a person, and that an agent waits for.

The registry is synchronous and does no I/O, so nothing happens between two of its steps except in
a listener or an answer, and either may safely call it again.
"""

from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

import structlog

from protocol.errors import AbortedError, LimitError, UnknownPreviewError
from protocol.limits import PENDING_BYTES, PENDING_PREVIEWS
from server.review.preview import Aborted, Caller, Outcome, Preview, Withdrawn, new_id
from server.review.request import Request

log = structlog.get_logger()


class Pending(Protocol):
    """What the registry needs of an item. It is a preview or a request."""

    id: str
    # An item replaces any other with the same caller and tab name.
    caller: Caller
    tab_name: str
    # The memory that it takes, which must not change while it is pending.
    size: int
    # None while it is pending.
    outcome: Outcome | None

    @property
    def answer(self) -> Callable[[Outcome], None]:
        """The registry calls this exactly once, after it has set `outcome`."""


Item = TypeVar("Item", bound=Pending)


def _tell(listeners: list[Callable[[Item], None]], item: Item) -> None:
    for listener in listeners:
        try:
            listener(item)
        except Exception:
            # One reviewer's fault must not cost another call its answer.
            log.exception("a listener failed", id=item.id)


class ItemRegistry(Generic[Item]):
    """Keeps pending items, and sees to it that each is answered exactly once."""

    def __init__(self) -> None:
        self._by_tab: dict[tuple[Caller, str], Item] = {}
        self._by_id: dict[str, Item] = {}
        self._size = 0
        self._stopped: Aborted | None = None
        # Listeners, which can tell from `item.outcome` whether it has ended meanwhile.
        self.on_open: list[Callable[[Item], None]] = []
        self.on_end: list[Callable[[Item], None]] = []

    def pending(self) -> list[Item]:
        """Oldest first."""
        return [item for item in self._by_id.values() if item.outcome is None]

    def find(self, item_id: str) -> Item | None:
        """The item with this id, if it is pending."""
        item = self._by_id.get(item_id)
        return item if item and item.outcome is None else None

    def open(self, item: Item) -> None:
        """Register an item in place of any that has its tab name, or raise."""
        key = (item.caller, item.tab_name)
        self._free(key)
        self._admit(item)
        self._by_tab[key] = self._by_id[item.id] = item
        self._size += item.size
        _tell(self.on_open, item)

    def end(self, item: Item, outcome: Outcome) -> None:
        """Answer and remove an item. Safe to repeat: the first outcome stands."""
        self._answer(item, outcome)
        self._remove(item)

    def stop(self, cause: str) -> None:
        """Abort every pending item, and refuse new ones."""
        self._stopped = Aborted(cause)
        for item in self.pending():
            self.end(item, self._stopped)

    def _free(self, key: tuple[Caller, str]) -> None:
        # The replace loop. A listener told of one ending may register another item under this
        # name, so look again until the name is free.
        while (earlier := self._by_tab.get(key)) is not None:
            self._answer(earlier, Withdrawn())
            self._remove(earlier)

    def _admit(self, item: Item) -> None:
        if self._stopped:
            raise AbortedError(self._stopped.cause)
        if len(self._by_id) >= PENDING_PREVIEWS:
            raise LimitError(f"The limit of {PENDING_PREVIEWS:,} pending previews is reached")
        if self._size + item.size > PENDING_BYTES:
            raise LimitError(f"The limit of {PENDING_BYTES >> 20} MiB of pending text is reached")
        while item.id in self._by_id:
            item.id = new_id()

    def _answer(self, item: Item, outcome: Outcome) -> None:
        if item.outcome is None:
            item.outcome = outcome
            item.answer(outcome)

    def _remove(self, item: Item) -> None:
        key = (item.caller, item.tab_name)
        # Answering may have re-entered the registry, and the name may now be another item's.
        if self._by_tab.get(key) is item:
            del self._by_tab[key], self._by_id[item.id]
            self._size -= item.size
            _tell(self.on_end, item)


class OfKind(Generic[Item]):
    """The items of one kind in a registry. Nothing done through this can reach another kind."""

    def __init__(self, queue: ItemRegistry[Any], kind: type[Item]) -> None:
        self._queue = queue
        self._kind = kind
        self.on_open: list[Callable[[Item], None]] = []
        self.on_end: list[Callable[[Item], None]] = []
        queue.on_open.append(lambda item: self._pass_on(self.on_open, item))
        queue.on_end.append(lambda item: self._pass_on(self.on_end, item))

    def pending(self) -> list[Item]:
        """Oldest first."""
        return [item for item in self._queue.pending() if isinstance(item, self._kind)]

    def find(self, item_id: str) -> Item | None:
        item = self._queue.find(item_id)
        return item if isinstance(item, self._kind) else None

    def get(self, item_id: str) -> Item:
        if (item := self.find(item_id)) is None:
            noun = self._kind.__name__.lower()
            raise UnknownPreviewError(f"No pending {noun} has the id {item_id}")
        return item

    def open(self, item: Item) -> None:
        self._queue.open(item)

    def end(self, item: Item, outcome: Outcome) -> None:
        self._queue.end(item, outcome)

    def end_by_id(self, item_id: str, outcome: Outcome) -> None:
        """End an item if it is still pending."""
        if item := self.find(item_id):
            self.end(item, outcome)

    def _pass_on(self, listeners: list[Callable[[Item], None]], item: object) -> None:
        if isinstance(item, self._kind):
            _tell(listeners, item)


class Registry(OfKind[Preview]):
    """The daemon's registry. Its own methods reach only previews, so no accept runs a command.

    `requests` reaches only requests, and `queue` has both kinds in the order in which they came.
    """

    def __init__(self) -> None:
        self.queue = ItemRegistry[Preview | Request]()
        super().__init__(self.queue, Preview)
        self.requests = OfKind(self.queue, Request)

    def stop(self, cause: str) -> None:
        self.queue.stop(cause)
