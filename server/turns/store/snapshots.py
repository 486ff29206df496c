"""Takes snapshots of a workspace. A snapshot is a git tree and a side file (extras.py).

1. A walk lists the files that are not ignored (listing.py).
2. Those that are new, or whose times differ from the index's, are examined (survey.py).
3. Git stores them, and writes the tree (index.py). A file that cannot be stored is left out.

Nothing is carried from one snapshot to the next that cannot be found again, so whatever goes
wrong is mended by removing the damaged objects and the index, and taking the snapshot again.
"""

import asyncio
import os
from collections.abc import Collection, Iterable
from dataclasses import replace

import psutil

from protocol.errors import LimitError, TurnError
from server.turns.records import Change, Snapshot
from server.turns.store.comparing import compare
from server.turns.store.extras import Extras, ExtrasFiles, LeftOut, folders_of
from server.turns.store.git import Git, together
from server.turns.store.git_data import GIT_DATA, GitData, is_separate_worktree
from server.turns.store.ignoring import Ignoring
from server.turns.store.index import Index
from server.turns.store.listing import Listing, Walk
from server.turns.store.survey import RECENT_NS, Survey, survey

_NOT_STORED = "git could not store it; it may have changed while it was read"
_IGNORED = "git ignores it"
_WAS_IGNORED = "git ignored it when the turn began"
_DAMAGED = "its copy in the history is damaged"
# A power cut can damage only what the disk had yet to write, which takes less time than this.
_UNFLUSHED_NS = 120_000_000_000


def _folders_with(files: set[str]) -> set[str]:
    parents = {name[: name.rfind("/") + 1] for name in files}
    return set().union(*map(folders_of, parents))


def _blobs(change: Change) -> set[str]:
    return {entry.blob for entry in (change.before, change.after) if entry}


class Snapshots:
    """The snapshots of one workspace. Its caller holds the workspace's lock."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._files = ExtrasFiles(git.folder / "extras")
        self.index = Index(git)
        self.ignoring = Ignoring(git)
        # The latest snapshot with its extras. Without it, the next one examines every file.
        self._last: tuple[Snapshot, Extras] | None = None
        # The ctime of each file whose next change git could miss.
        self._recent: dict[str, int] = {}
        self._enters_new_checkouts = True
        self._has_checked_objects = False
        # Blobs that were found sound, and lost, since the last snapshot between turns.
        self._sound: set[str] = set()
        self._lost: set[str] = set()
        # The size of the files stored since the last collection: at most this much is garbage.
        self.stored_bytes = 0
        # How many files the latest snapshot has.
        self.file_count = 0

    async def take(self, *, afresh: bool = False) -> Snapshot:
        """Take a snapshot. Pass `afresh` between turns.

        Only then is a recorded file that has become ignored dropped, since within a turn that
        would look like its deletion.
        """
        try:
            return await self._take(afresh=afresh)
        except LimitError:
            if not self._enters_new_checkouts:
                raise
            return await self._take_without_new_checkouts(afresh=afresh)
        except (TurnError, OSError):
            await asyncio.to_thread(self._git.object_files.check)
            self.index.discard()
        return await self._take(afresh=afresh)

    async def _take_without_new_checkouts(self, *, afresh: bool) -> Snapshot:
        """Leave out the nested repositories that are not yet recorded, from now on if it helps."""
        self._enters_new_checkouts = False
        try:
            return await self._take(afresh=afresh)
        except LimitError:
            self._enters_new_checkouts = True
            raise

    async def _take(self, *, afresh: bool) -> Snapshot:
        written_ns = await asyncio.to_thread(self._open)
        # It is set again only on success, so that a failure halfway leaves nothing to trust.
        last = self._last if written_ns else None
        self._last = None
        walking = self._list(last[1].folders if last else None, afresh=afresh)
        (indexed, listing), touched = await together(walking, self.index.touched())
        files = listing.files
        if last:
            watched = {name: at for name, at in self._recent.items() if name in files}
        else:
            watched = dict.fromkeys(files, (written_ns or 0) - RECENT_NS)
        suspects = (files - indexed) | (files & touched)
        found = await asyncio.to_thread(survey, self._git.root, suspects, watched)
        files -= {*found.gone, *found.left_out}
        # Git would skip a changed file that looks the same to it, so it forgets that one first.
        await self.index.forget((indexed - files) | (found.changed.keys() - suspects))
        for name in await self.index.add(list(found.changed)):
            found.left_out[name] = LeftOut(_NOT_STORED, found.changed[name])
        self.stored_bytes += found.size if indexed else 0
        self.file_count = len(files)
        self._recent = found.recent
        extras = await self._describe(listing, found, last[1] if last else None)
        if last and extras == last[1]:
            side_file = last[0].extras
        else:
            side_file = await asyncio.to_thread(self._files.save, extras)
        snapshot = Snapshot(await self.index.tree(), side_file)
        if afresh:
            await self._check_trees(snapshot)
        self._last = snapshot, extras
        return snapshot

    def _open(self) -> int | None:
        """Make the repository fit for use. Return when its index was written, if it has one."""
        self._git.prepare()
        objects = self._git.object_files
        if not self._has_checked_objects:
            self._has_checked_objects = True
            written_ns = self.index.written_ns() or 0
            has_rebooted = psutil.boot_time() * 1e9 > written_ns
            objects.check(written_ns - _UNFLUSHED_NS * has_rebooted)
        if objects.has_losses or not self.index.written_ns():
            objects.has_losses = False
            self.index.discard()
        return self.index.written_ns()

    async def _check_trees(self, snapshot: Snapshot) -> None:
        """Fail now on a damaged tree, while the files from which to mend it are unchanged."""
        await self._git("ls-tree", "-r", "-d", "--name-only", snapshot.tree)
        self._sound.clear()
        self._lost.clear()

    async def _list(
        self, folders: Iterable[str] | None, *, afresh: bool
    ) -> tuple[set[str], Listing]:
        """The index's files, and a listing of the workspace. `folders` are the last snapshot's."""

        async def walk(followed: set[str]) -> Listing:
            only_checkouts = None if self._enters_new_checkouts else known
            return await Walk(self._git.root, self.ignoring, followed, only_checkouts).run()

        indexed = await self.index.files()
        known = indexed.union(_folders_with(indexed) if folders is None else folders)
        if not (afresh and self.ignoring.has_changed):
            listing = await walk(known)
        if afresh and self.ignoring.has_changed:
            listing = await walk(set())
            self.ignoring.has_changed = False
        return indexed, listing

    async def _describe(self, listing: Listing, found: Survey, last: Extras | None) -> Extras:
        extras = await asyncio.to_thread(found.permissions, last, listing.files)
        return replace(
            extras,
            attributes=extras.attributes | listing.attributes,
            unseen=frozenset(listing.ignored),
            left_out=listing.left_out | found.left_out,
            folders=listing.folders,
            heads={top: await self.ignoring.checkout(top).head() for top in listing.checkouts},
        )

    async def extras(self, snapshot: Snapshot) -> Extras:
        if self._last and self._last[0].extras == snapshot.extras:
            return self._last[1]
        return await asyncio.to_thread(self._files.load, snapshot.extras)

    async def why_unrecorded(self, name: str) -> str | None:
        """Why snapshots do not hold this name, or would not if it existed. None if they do."""
        if cause := self._out_of_reach(name, self._last[1] if self._last else Extras()):
            return cause
        is_ignored = await self.ignoring.is_ignored(name) and not await self.index.has(name)
        return _IGNORED if is_ignored else None

    def why_missed(self, name: str, old: Extras, new: Extras) -> str | None:
        """Why two snapshots do not show a change of this name. It blocks, but starts no git."""
        if cause := self._out_of_reach(name, new):
            return cause
        if new.ignores(name):
            return _IGNORED
        if not old.ignores(name):
            return None
        return _WAS_IGNORED if os.path.lexists(self._git.root / name) else _IGNORED

    def _out_of_reach(self, name: str, extras: Extras) -> str | None:
        """Why no snapshot holds this name, whatever the ignore rules say."""
        root = self._git.root
        if GitData(root).covers(name):
            return GIT_DATA
        if cause := extras.why_left_out(name):
            return cause
        if any((root / folder).is_symlink() for folder in folders_of(name)):
            return "it lies behind a symlink"
        if any(is_separate_worktree(root / folder, root) for folder in folders_of(name)):
            return "it is in another worktree"
        return None

    async def between(
        self, first: Snapshot, second: Snapshot, also: Collection[str] = ()
    ) -> dict[str, Change]:
        """The changes from one snapshot to another, less what `unrecorded` names.

        The names in `also` are included even if they are the same in both.
        """
        changes = await self._compare(first, second, also)
        return {name: each for name, each in changes.items() if self._lost.isdisjoint(_blobs(each))}

    async def unrecorded(self, first: Snapshot, second: Snapshot) -> dict[str, str]:
        """What changed from one snapshot to another but is not stored, each with the cause."""
        old, new = await self.extras(first), await self.extras(second)
        differing = {name for name, _ in old.left_out.items() ^ new.left_out.items()}
        causes = {name: (new.left_out.get(name) or old.left_out[name]).cause for name in differing}
        changes = (await self._compare(first, second, ())).items() if self._lost else ()
        return causes | {name: _DAMAGED for name, each in changes if self._lost & _blobs(each)}

    async def _compare(
        self, first: Snapshot, second: Snapshot, also: Collection[str]
    ) -> dict[str, Change]:
        if first == second and not also:
            return {}
        sides = (first.tree, second.tree), await self.extras(first), await self.extras(second)
        try:
            changes = await compare(self._git, *sides, also)
        except TurnError:
            await asyncio.to_thread(self._git.object_files.check)
            await self._store_anew()
            changes = await compare(self._git, *sides, also)
        blobs = set().union(*map(_blobs, changes.values())) - self._sound - self._lost
        if lost := await asyncio.to_thread(self._git.object_files.lost, blobs):
            # What is still in the workspace comes back.
            await self._store_anew()
            self._lost |= await asyncio.to_thread(self._git.object_files.lost, lost)
        self._sound |= blobs - self._lost
        return changes

    async def _store_anew(self) -> None:
        self.index.discard()
        await self.take()

    def keep_only(self, snapshots: Iterable[Snapshot]) -> set[str]:
        """Remove the side files of all but these and the latest. Return the trees of those."""
        kept = [*snapshots, *(self._last[:1] if self._last else ())]
        self._files.keep_only({each.extras for each in kept})
        self.stored_bytes = 0
        return {each.tree for each in kept}
