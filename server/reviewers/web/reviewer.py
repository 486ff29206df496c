"""The open pages as one reviewer. Every page sees every preview, ending and notice."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from protocol.base import Model
from protocol.preview import Notice, ShownEnding
from server.review.preview import Caller, Preview
from server.review.request import Request
from server.review.reviewer import Reviewer
from server.reviewers.services import Services
from server.reviewers.web.endpoint import WebEndpoint
from server.reviewers.web.pages import Pages


class WebReviewer(Reviewer):
    """The web page. A person is present for as long as one page is connected."""

    def __init__(self, services: Services) -> None:
        self._pages = Pages(services)
        self._endpoint = WebEndpoint(self._pages)

    async def run(self) -> None:
        await self._endpoint.run()

    async def flush(self) -> None:
        for page in list(self._pages.open):
            await page.in_sync.wait()

    async def look_again(self) -> None:
        """A page connects by itself, so there is nothing to search for."""

    def is_present(self, caller: Caller, path: Path | None) -> bool:
        return bool(self._pages.open)

    async def would_show(self, caller: Caller, paths: Sequence[Path]) -> bool:
        return bool(self._pages.open)

    def has(self, item: Preview | Request) -> bool:
        return bool(self._pages.open)

    async def is_looking(self, item: Preview | Request) -> bool:
        return any(page.looking.id == item.id for page in self._pages.open)

    async def sees_terminal(self, caller: Caller) -> bool:
        name = self._pages.services.sessions.name_of(caller)
        return bool(name) and any(page.looking.session == name for page in self._pages.open)

    async def has_focus(self, caller: Caller) -> bool:
        # A phone's page has none until its notification is opened, so any open page counts.
        return bool(self._pages.open)

    def request_opened(self, request: Request) -> None:
        self._pages.refresh()

    def request_ended(self, request: Request, ending: ShownEnding) -> None:
        for page in self._pages.open:
            page.announce(ending)

    def opened(self, preview: Preview) -> None:
        self._pages.refresh()

    def explained(self, preview: Preview) -> None:
        self._pages.refresh()

    def ended(self, preview: Preview, ending: ShownEnding) -> None:
        for page in self._pages.open:
            page.announce(ending)

    def notice(self, caller: Caller | None, notice: Notice) -> bool:
        for page in self._pages.open:
            page.tell(notice)
        return bool(self._pages.open)

    def status(self) -> dict[str, Any]:
        return {"pages": len(self._pages.open)}

    def commands(self) -> Mapping[str, Callable[[Any], Awaitable[Model]]]:
        return {"web": self._endpoint.open}
