"""The open pages, and the overview that each is kept up to date with."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from protocol.web import Overview, PendingPreview
from server.changesets import showing
from server.changesets.reviews import Reviews
from server.endpoints.workspaces import Workspaces
from server.review.preview import Preview
from server.review.registry import Registry
from server.sessions.roster import Sessions

# Of each workspace. `turn/list` gives the rest.
_TURNS = 20
_REST_SECONDS = 0.03


def _pending(preview: Preview) -> PendingPreview:
    return PendingPreview(
        id=preview.id,
        display_path=preview.display_path,
        workspace=str(preview.caller.folder or preview.path.parent),
        status=preview.status,
        agent=preview.caller.name,
    )


@dataclass
class Pages:
    registry: Registry
    sessions: Sessions
    turns: Reviews
    workspaces: Workspaces
    # A page has opened or closed.
    on_change: list[Callable[[], None]] = field(default_factory=list)
    _behind: list[asyncio.Event] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self._behind)

    def refresh(self, *_: object) -> None:
        for behind in self._behind:
            behind.set()

    async def keep_up(self, send: Callable[[Overview], Awaitable[None]]) -> None:
        """The page counts as a reviewer until this is cancelled. A slow one builds no backlog."""
        self._behind.append(behind := asyncio.Event())
        behind.set()
        self._changed()
        try:
            while await behind.wait():
                behind.clear()
                await send(self._overview())
                await asyncio.sleep(_REST_SECONDS)
        finally:
            self._behind.remove(behind)
            self._changed()

    def _changed(self) -> None:
        for listener in self.on_change:
            listener()

    def _overview(self) -> Overview:
        archive = self.turns.archive
        return Overview(
            previews=list(map(_pending, self.registry.pending())),
            sessions=self.sessions.summaries(),
            turns=[
                showing.summary(root, turn)
                for root, workspace in archive.workspaces.items()
                for turn in reversed(workspace.history.turns[-_TURNS:])
            ],
            workspaces=self.workspaces.all(),
            recording=sorted({str(w.root) for w, each in archive.open_turns() if not each.is_cut}),
        )
