"""Finds a scope's changeset with its marks up to date, for showing it or for deciding on it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import structlog

from protocol.errors import TurnError
from protocol.scope import Scope
from server.changesets import chains
from server.changesets.changeset import Changeset
from server.changesets.marks import Marks
from server.changesets.recent import Recent
from server.changesets.repository import Repository
from server.changesets.scopes import Scopes
from server.changesets.work import Works
from server.turns.archive import Archive
from server.turns.recording.recorder import Recorder
from server.turns.store import worktrees
from server.turns.store.workspace import Workspace

log = structlog.get_logger()


async def _staged(workspace: Workspace) -> set[str]:
    """Return the names that are staged. A broken repository must not stop a turn's undo."""
    if worktrees.top_of(workspace.root) != workspace.root:
        return set()
    try:
        return await Repository(workspace.root, workspace.history.environment).staged()
    except TurnError as error:
        log.warning("cannot tell which files are staged", cause=str(error))
        return set()


class Finder:
    """The way to every changeset. It takes workspaces' locks, so its caller must hold none."""

    def __init__(self, archive: Archive, recorder: Recorder, marks: Marks, works: Works) -> None:
        self._archive = archive
        self._recorder = recorder
        self._marks = marks
        self._works = works
        self.scopes = Scopes(archive)
        self._staged = Recent[Path, set[str]](16)
        # One workspace may lie in another, so their undos can meet in one file.
        self._deciding = asyncio.Lock()

    async def find(
        self, scope: Scope, *, looks: bool = False, name: str | None = None
    ) -> Changeset:
        """With `looks`, look at the workspace again. Otherwise only the named file is checked."""
        if looks and scope.kind != "turn":
            await self._recorder.look([self.scopes.workspace(scope)])
        changeset = await self.scopes.find(scope, looks=looks, name=name)
        if scope.is_of_git:
            unreviewed = {chain.name: chain for chain in chains.unread(changeset.workspace)}
            changeset = replace(changeset, unreviewed=unreviewed)
        await self._works.follow_renames(changeset.root, changeset.changes)
        if await self._marks.update(changeset):
            self._archive.changed()
        return await self.with_staged(changeset, looks=looks)

    async def with_staged(self, changeset: Changeset, *, looks: bool) -> Changeset:
        """Add which files are staged, once any has been read. With `looks`, git is asked anew."""
        root = changeset.root
        if looks:
            self._staged.pop(root, None)
        if root not in self._staged and any(change.review for change in changeset.changes):
            self._staged[root] = await _staged(changeset.workspace)
        return replace(changeset, staged=self._staged.get(root, set()))

    async def after(self, whole: Changeset, *, has_written: bool = False) -> Changeset:
        """Return a changeset as a decision left it. What it read is read in the turns too."""
        if has_written:
            whole = await self.find(whole.scope, looks=whole.scope.is_of_git)
        else:
            await self._marks.update(whole)
        if whole.scope.kind != "unreviewed" and chains.unread(whole.workspace):
            scope = Scope(kind="unreviewed", folder=str(whole.root))
            await self._marks.update(await self.scopes.of_turns(whole.workspace, scope))
        return whole

    @asynccontextmanager
    async def deciding(self) -> AsyncIterator[None]:
        """Decisions are made one at a time, and every reviewer hears of each, even if it fails."""
        async with self._deciding:
            try:
                yield
            finally:
                self._archive.changed()

    @asynccontextmanager
    async def locked(
        self, scope: Scope, *, looks: bool = False, name: str | None = None
    ) -> AsyncIterator[Changeset]:
        """Yield a changeset whose turns cannot be recorded anew until the block ends."""
        while True:
            whole = await self.find(scope, looks=looks, name=name)
            async with whole.workspace.lock:
                if whole.has_latest_records:
                    yield whole
                    return
            looks = False
