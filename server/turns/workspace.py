"""Everything that is kept for one workspace, and the pruning of it."""

import asyncio
import shutil
import time
from pathlib import Path

from protocol.errors import LimitError, TurnError
from protocol.limits import TURNS
from server.config import Config
from server.turns import scope
from server.turns.git import Git
from server.turns.history import History
from server.turns.objects import Objects
from server.turns.records import Change, Entry, Save, Snapshot, Turn, UnstoredSave
from server.turns.snapshots import Snapshots

_DAY = 24 * 3600
# A workspace that is too large is not looked at again for this many times as long as that took.
_REST = 20


class Workspace:
    def __init__(self, folder: Path, root: Path) -> None:
        self.root, self._folder = root, folder
        self.history = History(folder, root)
        # All that uses the repository holds it.
        self.lock = asyncio.Lock()
        self._git = Git(folder / "git", root)
        self.objects, self.snapshots = Objects(self._git), Snapshots(self._git)
        self._refusal, self._refused_until = "", 0.0
        self.unstored: list[UnstoredSave] = []

    def name_of(self, path: Path) -> str | None:
        inside = path.is_relative_to(self.root) and path != self.root
        return path.relative_to(self.root).as_posix() if inside else None

    async def snapshot(self, *, afresh: bool = False) -> Snapshot:
        if (began := time.monotonic()) < self._refused_until:
            raise LimitError(self._refusal)
        scope.check(self.root)
        self.history.mark_as_ours()
        try:
            return await self.snapshots.take(afresh=afresh)
        except LimitError as error:
            now = time.monotonic()
            self._refusal, self._refused_until = str(error), now + (now - began) * _REST
            raise
        except (TurnError, OSError, ValueError):
            # It may be damaged, and the next snapshot can build it again.
            (self._git.folder / "index").unlink(missing_ok=True)
            raise

    async def store_saves(self) -> None:
        while self.unstored:
            save = self.unstored.pop(0)
            if await self.snapshots.follows(save.name):
                before, after = [
                    None if data is None else Entry(await self.objects.put(data), save.mode)
                    for data in (save.before, save.after)
                ]
                await self.note_saves([Save(save.name, before, after, save.at)])

    async def note_saves(self, saves: list[Save]) -> None:
        for opened in list(self.history.open.values()):
            opened.saves += saves
            await self.history.save_open(opened)

    async def describe(self, turn: Turn, changes: list[Change]) -> None:
        """Give a turn its changes, counted."""
        turn.trees = await self.objects.trees(changes)
        # An undo is kept file by file, so that half of one can be taken back.
        turn.changes = await self.objects.counted(changes, turn.trees, renames=not turn.undoes)
        turn.size = await self.objects.size(e for c in changes for e in (c.before, c.after))

    async def prune(self, config: Config) -> None:
        """The newest turn goes only by age."""
        oldest, history = time.time() - config.history_days * _DAY, self.history
        size, dropped = 0, False
        for place, turn in enumerate(reversed(history.turns)):
            size += turn.size
            if turn.ended < oldest or place >= TURNS or (place and size > config.history_mib << 20):
                await history.remove(turn.id)
                dropped = dropped or turn.size > 0
        for opened in list(history.open.values()):
            if opened.turn.began < oldest:
                await history.remove_open(opened)
        if not self._git.folder.exists():
            return
        stamp = self._git.folder / "pruned"
        last_used = max(
            file.stat().st_mtime for file in self._git.folder.iterdir() if file != stamp
        )
        if not (history.turns or history.open) and last_used < oldest:
            await asyncio.to_thread(shutil.rmtree, self._folder)
        elif not stamp.exists():
            stamp.touch(0o600)
        elif dropped or stamp.stat().st_mtime < time.time() - _DAY:
            stamp.touch()
            await self._collect()

    async def _collect(self) -> None:
        turns, opens = self.history.turns, self.history.open.values()
        snapshots = [each for opened in opens for each in opened.snapshots]
        entries = [change.kept for turn in turns for change in turn.changes]
        entries += [mark.kept for turn in turns for mark in turn.marks]
        entries += [e for opened in opens for s in opened.saves for e in (s.before, s.after)]
        trees = [tree for turn in turns for tree in turn.trees or ()]
        await asyncio.to_thread(self.snapshots.keep_only, snapshots)
        await self.objects.keep_only(
            [*trees, *(each.tree for each in snapshots), *(e.blob for e in entries if e)]
        )
