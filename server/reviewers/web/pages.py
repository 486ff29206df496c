"""The open pages, and the overview that each is kept up to date with."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from protocol.limits import PENDING_PREVIEWS
from protocol.preview import Notice, ShownEnding
from protocol.web import Looking, Overview, PendingPreview
from server.changesets import showing
from server.review.preview import Preview
from server.reviewers.services import Services
from server.reviewers.web import undos
from server.turns.records import Turn
from server.version import VERSION

# How many turns of each workspace an overview has. `turn/list` gives the rest.
_TURNS = 20
_REST_SECONDS = 0.03


def _pending(preview: Preview) -> PendingPreview:
    return PendingPreview(
        id=preview.id,
        display_path=preview.display_path,
        workspace=str(preview.caller.folder or preview.path.parent),
        status=preview.status,
        agent=preview.caller.name,
        owner=str(preview.owner),
        passages=len(preview.explanation.passages),
        patch=preview.patch,
    )


def _newest(history: list[Turn]) -> list[Turn]:
    return [turn for turn in reversed(history) if not turn.undoes][:_TURNS]


class Page:
    """One open page. It is sent the latest state, so a slow one builds no backlog."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.looking = Looking()
        self._reviews_version = 0
        self.in_sync = asyncio.Event()
        self._behind = asyncio.Event()
        # A page that was away learns what became of the previews that it has corrections for.
        self._endings = deque(services.reviewers.endings.values(), maxlen=PENDING_PREVIEWS)
        self._notices: deque[Notice] = deque(maxlen=PENDING_PREVIEWS)
        self.refresh()

    def refresh(self) -> None:
        self._behind.set()
        self.in_sync.clear()

    def refresh_reviews(self) -> None:
        self._reviews_version += 1
        self.refresh()

    def announce(self, ending: ShownEnding) -> None:
        self._endings.append(ending)
        self.refresh()

    def tell(self, notice: Notice) -> None:
        self._notices.append(notice)
        self.refresh()

    async def keep_up(self, send: Callable[[Overview], Awaitable[None]]) -> None:
        """Send an overview whenever something has changed, until cancelled."""
        while await self._behind.wait():
            self._behind.clear()
            await send(self._take_overview())
            if not self._behind.is_set():
                self.in_sync.set()
            await asyncio.sleep(_REST_SECONDS)

    def _take_overview(self) -> Overview:
        services = self.services
        archive = services.turns.archive
        previews = list(map(_pending, services.registry.pending()))
        sessions = services.sessions.summaries()
        requests = [each.shown() for each in services.registry.requests.pending()]
        resumable = services.sessions.resumable()
        rests = services.rests.listed()
        folders = [*services.workspaces.all(), *map(str, archive.workspaces)]
        for listed in (previews, requests, rests):
            folders += [each.workspace for each in listed if each.workspace]
        folders += [each.folder for each in sessions] + [each.folder for each in resumable]
        overview = Overview(
            version=VERSION,
            previews=previews,
            requests=requests,
            rests=rests,
            sessions=sessions,
            resumable=resumable,
            turns=[
                showing.summary(root, turn)
                for root, workspace in archive.workspaces.items()
                for turn in _newest(workspace.history.turns)
            ],
            undos=[
                undo
                for root, workspace in archive.workspaces.items()
                for undo in undos.listed(root, workspace.history.turns)
            ],
            workspaces=services.workspaces.all(),
            workspace_names=archive.places.short_names(folders),
            recording=sorted({str(w.root) for w, each in archive.open_turns() if not each.is_cut}),
            unread={str(root): services.turns.unread([root]) for root in archive.workspaces},
            reviews_version=self._reviews_version,
            endings=list(self._endings),
            notices=list(self._notices),
        )
        self._endings.clear()
        self._notices.clear()
        return overview


class Pages:
    """The pages that are connected now."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.open: list[Page] = []
        for source in (services.sessions, services.workspaces, services.rests):
            source.on_change.append(self.refresh)
        services.turns.on_change.append(self._refresh_reviews)

    def refresh(self) -> None:
        for page in self.open:
            page.refresh()

    def _refresh_reviews(self) -> None:
        for page in self.open:
            page.refresh_reviews()

    @contextmanager
    def connected(self) -> Iterator[Page]:
        """Count a new page as a reviewer for the length of the block."""
        self.open.append(page := Page(self.services))
        self.services.reviewers.changed()
        try:
            yield page
        finally:
            self.open.remove(page)
            # Nothing more can be sent, so a stopping daemon need not wait for it.
            page.in_sync.set()
            self.services.reviewers.changed()
