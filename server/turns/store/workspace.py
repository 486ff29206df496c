"""Everything that is kept for one workspace: its turns, its snapshots and their files."""

import asyncio
import shutil
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path

from protocol.errors import LimitError
from server.turns.records import Change, Entry, Save, Snapshot, Turn, UnstoredSave
from server.turns.store import folder_changes, scope
from server.turns.store.checkouts import Checkout, config_variables
from server.turns.store.git import Git
from server.turns.store.history import History
from server.turns.store.objects import Objects
from server.turns.store.snapshots import Snapshots

# A workspace that is too large is not looked at again for this many times as long as that took.
_REST = 20
_MOST_PINNED = 5000


class Workspace:
    """The store of one folder's turns. Whoever changes its repository holds `lock`."""

    def __init__(self, folder: Path, root: Path) -> None:
        self.root = root
        self.lock = asyncio.Lock()
        self.history = History(folder, root)
        self._git = Git(folder / "git", root)
        self.objects = Objects(self._git)
        self.snapshots = Snapshots(self._git)
        # Saves that were reported, and wait for the lock to be stored.
        self.unstored: list[UnstoredSave] = []
        # Each hears, under the lock, that a snapshot has been taken.
        self.on_snapshot: list[Callable[[Workspace], None]] = []
        self._folder = folder
        self._collection_stamp = self._git.folder / "pruned"
        self._refusal = ""
        self._refused_until = 0.0
        # When an agent last asked for it.
        self.wanted_at = 0.0
        # Blobs that a review shows and no turn names, oldest first. Garbage collection spares them.
        self.pinned: deque[str] = deque(maxlen=_MOST_PINNED)
        self._merges: dict[tuple[Entry, Entry, Entry], tuple[Entry, bool]] = {}

    def name_of(self, path: Path) -> str | None:
        """The path from the root, or None if it does not lie below the root."""
        inside = path.is_relative_to(self.root) and path != self.root
        return path.relative_to(self.root).as_posix() if inside else None

    def use_environment(self, environment: Mapping[str, str]) -> None:
        """Look for the user's git configuration where an agent with this environment does."""
        if chosen := config_variables(environment):
            self.history.use_environment(chosen)

    def checkout(self, folder: str) -> Checkout:
        """The user's repository at the root (""), or at a nested folder, with its slash."""
        return self.snapshots.ignoring.checkout(folder)

    async def snapshot(self, *, afresh: bool = False) -> Snapshot:
        if (began := time.monotonic()) < self._refused_until:
            raise LimitError(self._refusal)
        scope.check(self.root)
        self.history.describe_folder()
        self.snapshots.ignoring.use_environment(self.history.environment)
        try:
            snapshot = await self.snapshots.take(afresh=afresh)
        except LimitError as error:
            now = time.monotonic()
            self._refusal = str(error)
            self._refused_until = now + (now - began) * _REST
            raise
        for listener in self.on_snapshot:
            listener(self)
        return snapshot

    async def pin(self, data: bytes) -> str:
        """Store bytes that no turn names, also where nothing has been recorded yet."""
        self.history.describe_folder()
        self._git.prepare()
        self.pinned.append(blob := await self.objects.put(data))
        return blob

    async def merged(self, base: Entry, ours: Entry, theirs: Entry) -> tuple[Entry, bool]:
        """Merge as `Objects.merge` does, and pin the result. This takes the lock itself."""
        key = (base, ours, theirs)
        if key not in self._merges or self._merges[key][0].blob not in self.pinned:
            async with self.lock:
                if len(self._merges) >= _MOST_PINNED:
                    self._merges.clear()
                self._merges[key] = await self.objects.merge(*key)
                self.pinned.append(self._merges[key][0].blob)
        return self._merges[key]

    async def store_saves(self) -> None:
        while self.unstored:
            save = self.unstored.pop(0)
            if not await self.snapshots.why_unrecorded(save.name):
                before, after = [
                    None if data is None else Entry(await self.objects.put(data), save.mode)
                    for data in (save.before, save.after)
                ]
                await self.note_saves([Save(save.name, before, after, save.at)])

    async def note_saves(self, saves: list[Save]) -> None:
        for opened in list(self.history.open.values()):
            opened.saves += saves
            await self.history.save_open(opened)

    async def describe(
        self,
        turn: Turn,
        changes: list[Change],
        start: Snapshot | None = None,
        end: Snapshot | None = None,
    ) -> None:
        """Give a turn its changes, counted, and what an undo needs of its two snapshots."""
        # An undo is kept file by file, so that half of one can be taken back.
        turn.trees, turn.changes = await self.objects.counted(changes, renames=not turn.undoes)
        blobs = {entry.blob for c in changes for entry in (c.before, c.after) if entry}
        turn.size = await asyncio.to_thread(self.objects.files.size, blobs)
        if start and end:
            old, new = await self.snapshots.extras(start), await self.snapshots.extras(end)
            changed = await self.snapshots.between(start, end) if old.folders != new.folders else {}
            await asyncio.to_thread(folder_changes.record, turn, old, new, changed)

    @property
    def collected_at(self) -> float:
        """When garbage was last collected. A new repository has none."""
        files = (self._collection_stamp, self._git.folder / "HEAD")
        return next((file.stat().st_mtime for file in files if file.exists()), time.time())

    async def collect_garbage(self) -> None:
        """Remove the objects and side files that no turn needs, open or ended."""
        if not self._git.folder.exists():
            return
        self._collection_stamp.touch(0o600)
        turns = self.history.turns
        opens = self.history.open.values()
        snapshots = [each for opened in opens for each in opened.snapshots]
        entries = [e for turn in turns for c in turn.changes for e in (c.before, c.after, c.kept)]
        entries += [c.fix.saved for turn in turns for c in turn.changes if c.fix]
        entries += [mark.kept for turn in turns for mark in turn.marks]
        entries += [e for opened in opens for s in opened.saves for e in (s.before, s.after)]
        trees = {tree for turn in turns for tree in turn.trees or ()}
        trees |= await asyncio.to_thread(self.snapshots.keep_only, snapshots)
        blobs = {entry.blob for entry in entries if entry}
        await self.objects.keep_only(trees, blobs.union(self.pinned))

    async def erase_if_unused(self, since: float) -> bool:
        """Remove the workspace's copy once it has no turn and has not been used since then.

        Return whether nothing at all is left. The stubs of pruned turns outlast the copy.
        """
        history = self.history
        last_used = (self.snapshots.index.written_ns() or 0) / 1e9
        has_turns = history.open or not all(turn.pruned for turn in history.turns)
        if has_turns or max(last_used, self.wanted_at) >= since:
            return False
        if (unused := self._git.folder if history.turns else self._folder).exists():
            await asyncio.to_thread(shutil.rmtree, unused)
        # An agent may have asked for it meanwhile.
        return not history.turns and self.wanted_at < since
