"""Makes the Neovims one reviewer: gives each preview to the right one, and hears decisions."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nvim_bridge import routing
from nvim_bridge.editor import Editor
from nvim_bridge.editors import Editors
from nvim_bridge.routing import Origin
from protocol.editor import ChangeStatus, Ended, Ending, SessionListing
from protocol.preview import ShownPreview
from protocol.request import ShownRequest

_SEARCH_SECONDS = 2.0


@dataclass
class Offer:
    """A pending preview or request, as far as the bridge needs to know it."""

    id: str
    path: Path | None
    origin: Origin
    # Called only when the text is about to be sent.
    shown: Callable[[], ShownPreview | ShownRequest]
    editor: Editor | None = None
    # The Neovim in which the person has asked for it, whatever project that is in.
    claimed_by: Editor | None = None


@dataclass(frozen=True)
class _Moved:
    """The origin of a session's agent, once another Neovim has shown that session."""

    folder: Path | None
    editor: str
    leader: int | None


class Bridge:
    """All attached Neovims. A preview goes to one; indicators and sessions go to each."""

    def __init__(self, pidfiles: Path) -> None:
        self.editors = Editors(pidfiles, self._editors_changed, self._heard)
        self._changes: dict[str, ChangeStatus] = {}
        self.on_change: list[Callable[[], None]] = []
        # A report goes to the listener under its name, or else under "".
        self.on_report: dict[str, Callable[[Editor, str, dict[str, Any]], Awaitable[None]]] = {}
        self._offers: dict[str, Offer] = {}
        self._unplaced = asyncio.Event()
        self._sessions: SessionListing | None = None
        self._recording: list[str] = []
        # By a session's pid, the address of the Neovim that last showed it.
        self._homes: dict[int | None, str] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.editors.run())
            # File events find new Neovims. Some file systems send none, so also search for as long
            # as a preview has no Neovim.
            while await self._unplaced.wait():
                self.editors.look()
                await asyncio.sleep(_SEARCH_SECONDS)
                if all(offer.editor for offer in self._offers.values()):
                    self._unplaced.clear()

    def offer(self, offer: Offer) -> None:
        self._offers[offer.id] = offer
        self._place(offer)

    def claim(self, offer_id: str, editor: Editor) -> None:
        """Move an offer to this Neovim, if it is still pending."""
        if offer := self._offers.get(offer_id):
            offer.claimed_by = editor
            self._place(offer)

    def retract(self, preview_id: str, ending: Ending, *, applied: bool) -> Editor | None:
        """Close a preview, and return the Neovim that had it."""
        offer = self._offers.pop(preview_id, None)
        if offer and offer.editor:
            offer.editor.close(Ended(id=preview_id, ending=ending, applied=applied))
        return offer.editor if offer else None

    def expect(self, path: Path) -> None:
        """Tell every Neovim that a file is about to be written, since any may have it open."""
        for editor in self.editors.attached:
            editor.expect(str(path))

    def indicate(self, path: Path, status: ChangeStatus | None) -> None:
        """Set a file's indicator in every Neovim, since any file tree may have the file in it."""
        if status:
            self._changes[str(path)] = status
        else:
            self._changes.pop(str(path), None)
        for editor in self.editors.attached:
            editor.indicate(self._changes)

    def list_sessions(self, listing: SessionListing) -> None:
        self._sessions = listing
        running = {session.pid for session in listing.sessions if session.state != "exited"}
        self._homes = {pid: home for pid, home in self._homes.items() if pid in running}
        for editor in self.editors.attached:
            editor.list_sessions(listing)

    def watch_saves(self, workspaces: list[str]) -> None:
        self._recording = workspaces
        for editor in self.editors.attached:
            editor.watch_saves(workspaces)

    async def unsaved(self, root: Path) -> set[Path]:
        """The files that any Neovim has unsaved. Raise if those in `root` cannot be known."""
        paths = await self.editors.unsaved_in_unattached(root)
        for editor in list(self.editors.attached):
            paths.update(await editor.unsaved(root))
        return paths

    def move_home(self, leader: int, address: str) -> None:
        """Count a session's agents as started from this Neovim from now on."""
        self._homes[leader] = address
        self.editors.add(address)

    def _current(self, origin: Origin) -> Origin:
        home = self._homes.get(origin.leader)
        return _Moved(origin.folder, home, origin.leader) if home else origin

    def editor_with(self, preview_id: str) -> Editor | None:
        offer = self._offers.get(preview_id)
        return offer.editor if offer else None

    def reviewer_of(self, origin: Origin, path: Path | None) -> Editor | None:
        """The Neovim that would get this file's preview now."""
        return routing.for_file(self.editors.attached, self._current(origin), path)

    def editor_for(self, origin: Origin, path: Path | None = None) -> Editor | None:
        return routing.for_agent(self.editors.attached, self._current(origin), path)

    def is_related(self, editor: Editor, origin: Origin) -> bool:
        return routing.is_related(editor, self.editors.attached, self._current(origin))

    async def flush(self) -> None:
        for editor in list(self.editors.attached):
            await editor.in_sync.wait()

    def _place(self, offer: Offer) -> None:
        """Give a preview to the best Neovim, or move it if its own no longer suits."""
        if offer.editor not in self.editors.attached:
            offer.editor = None
        best = self._best_for(offer)
        if best and best is not offer.editor and (best.has_ui or not offer.editor):
            if offer.editor:
                offer.editor.close(Ended(id=offer.id, ending="moved"))
            offer.editor = best
            best.show(offer.id, offer.shown)
        elif not offer.editor:
            self._unplaced.set()

    def _best_for(self, offer: Offer) -> Editor | None:
        """A preview stays where it is, corrections and all, while someone can see it there.

        Only the person moves it sooner: by claiming it, or by showing its session elsewhere.
        """
        claimant = offer.claimed_by
        if claimant and claimant.has_ui and claimant in self.editors.attached:
            return claimant
        home = self._homes.get(offer.origin.leader)
        stays = offer.editor and offer.editor.has_ui
        if stays and not home:
            return offer.editor
        best = self.reviewer_of(offer.origin, offer.path)
        return offer.editor if stays and not (best and home in best.addresses) else best

    def _editors_changed(self) -> None:
        for offer in self._offers.values():
            self._place(offer)
        for editor in self.editors.attached if self._changes else []:
            editor.indicate(self._changes)
        for editor in self.editors.attached:
            if self._sessions:
                editor.list_sessions(self._sessions)
            editor.watch_saves(self._recording)
        for listener in self.on_change:
            listener()

    async def _heard(self, editor: Editor, name: str, fields: dict[str, Any]) -> None:
        await self.on_report.get(name, self.on_report[""])(editor, name, fields)
