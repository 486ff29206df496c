"""The contents of files, in the private repository: storing, comparing and merging them."""

import asyncio
import hashlib
import tempfile
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from protocol.errors import TurnError
from server.turns.records import Change, Entry
from server.turns.store.git import Git, listed, names

# The exit code with which `git merge-file` refuses a binary file.
_BINARY = 255
T = TypeVar("T")


class Objects:
    """The blobs and trees of one workspace. Only reading them needs no lock."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self.files = git.object_files

    async def put(self, data: bytes) -> str:
        """Store these bytes durably, and return their blob's name."""
        await asyncio.to_thread(lambda: self.files.make_way(blob_name(data)))
        store = ("-c", "core.fsync=loose-object", "hash-object", "-w", "--no-filters", "--stdin")
        return (await self._git(*store, given=data)).decode().strip()

    async def lost(self, blobs: Iterable[str]) -> set[str]:
        """Those of these blobs that are missing or damaged."""
        return await asyncio.to_thread(self.files.lost, set(blobs))

    async def get(self, entry: Entry) -> bytes:
        return (await self.get_all([entry.blob]))[0]

    async def get_all(self, blobs: Sequence[str]) -> list[bytes]:
        output = await self._batch("--batch=%(objectsize)", blobs)
        found = []
        place = 0
        for _ in blobs:
            start = output.index(b"\n", place) + 1
            size = _size(output[place : start - 1])
            found.append(output[start : start + size])
            place = start + size + 1
        return found

    async def size(self, entries: Iterable[Entry | None]) -> int:
        """The bytes of these files, uncompressed."""
        return sum((await self.sizes({entry.blob for entry in entries if entry})).values())

    async def sizes(self, blobs: Collection[str]) -> dict[str, int]:
        sizes = await self._batch("--batch-check=%(objectsize)", blobs)
        return dict(zip(blobs, map(_size, sizes.splitlines()), strict=True))

    async def _batch(self, option: str, blobs: Iterable[str]) -> bytes:
        return await self._git("cat-file", option, given=_lines(blobs))

    async def merge(self, base: Entry, ours: Entry, theirs: Entry) -> tuple[Entry, bool]:
        """Apply to `ours` what led from `base` to `theirs`, and say whether that was clean.

        Where they conflict, the result keeps what `ours` has.
        """
        mode = theirs.mode if ours.mode == base.mode else ours.mode
        if len({base.is_link, ours.is_link, theirs.is_link}) > 1:
            is_clean = ours.is_link == base.is_link and ours.blob == base.blob
            return theirs if is_clean else ours, is_clean
        if ours.blob in (base.blob, theirs.blob):
            return Entry(theirs.blob, mode), True
        if theirs.blob == base.blob:
            return Entry(ours.blob, mode), True
        if base.is_link:
            return ours, False
        with tempfile.TemporaryDirectory(dir=self._git.folder) as folder:
            files = [str(Path(folder, name)) for name in ("ours", "base", "theirs")]
            texts = await self.get_all([ours.blob, base.blob, theirs.blob])
            for file, text in zip(files, texts, strict=True):
                Path(file).write_bytes(text)  # noqa: ASYNC240
            code, merged = await self._git.call("merge-file", "-p", *files, codes=range(256))
            if code == _BINARY:
                return ours, False
            if code:
                merged = await self._git("merge-file", "-p", "--ours", *files)
        return Entry(await self.put(merged), mode), not code

    async def _tree(self, entries: Mapping[str, Entry | None]) -> str:
        rows = (f"{each.git_mode} {each.blob}\t{name}" for name, each in entries.items() if each)
        self._git.empty_scratch()
        await self._git.on_scratch("update-index", "-z", "--index-info", given=listed(rows))
        return (await self._git.on_scratch("write-tree")).decode().strip()

    async def _on_trees(
        self, changes: Sequence[Change], work: Callable[[tuple[str, str]], Awaitable[T]]
    ) -> T:
        """Do work on two trees that hold the changed files alone, as they were and as they are."""

        async def attempt() -> T:
            before = await self._tree({c.old_name or c.name: c.before for c in changes})
            return await work((before, await self._tree({c.name: c.after for c in changes})))

        try:
            return await attempt()
        except TurnError:
            # An equal tree may have been stored before, and damaged since.
            if not await asyncio.to_thread(self.files.check):
                raise
        return await attempt()

    async def counted(
        self, changes: Sequence[Change], *, renames: bool
    ) -> tuple[tuple[str, str], list[Change]]:
        """The changes' two trees, and the changes with their lines counted and renames paired."""

        async def count(trees: tuple[str, str]) -> tuple[tuple[str, str], list[Change]]:
            return trees, await self._count(changes, trees, renames=renames)

        return await self._on_trees(changes, count)

    async def _count(
        self, changes: Sequence[Change], trees: tuple[str, str], *, renames: bool
    ) -> list[Change]:
        by_name = {change.name: change for change in changes}
        compare = ("diff-tree", "-r", "-z", "--numstat", "-M" if renames else "--no-renames")
        rows = iter(names(await self._git(*compare, *trees)))
        for row in rows:
            added, removed, name = row.split("\t", 2)
            if not name:
                old = by_name.pop(next(rows))
                name = next(rows)
                by_name[name] = _renamed(old, by_name[name])
            counts = (None, None) if added == "-" else (int(added), int(removed))
            by_name[name] = replace(by_name[name], added=counts[0], removed=counts[1])
        if renames:
            _pair_by_case(by_name)
        return sorted(by_name.values(), key=lambda change: change.name)

    async def patch(self, changes: Sequence[Change], *, binary: bool) -> bytes:
        """The changes as a patch that `git apply` takes."""
        compare = ("-c", "core.quotePath=false", "diff-tree", "-p", "-M", *["--binary"] * binary)
        return await self._on_trees(changes, lambda trees: self._git(*compare, *trees))

    async def keep_only(self, trees: Collection[str], blobs: set[str]) -> None:
        """Remove every object that is not among these, in these trees or in the index."""
        walk = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any")
        words = (*walk, "--ignore-missing", "--indexed-objects", "--stdin")
        try:
            reached = await self._git(*words, given=_lines(trees))
        except TurnError:
            await asyncio.to_thread(self.files.check)
            reached = await self._git(*words, given=_lines(trees))
        await asyncio.to_thread(self.files.keep_only, blobs.union(reached.decode().split()))


def _renamed(old: Change, new: Change) -> Change:
    """A deletion and a creation as one change."""
    return replace(
        new,
        before=old.before,
        old_name=old.name,
        added=None if old.removed is None else new.added,
        removed=None if new.added is None else old.removed,
        uncertain=new.uncertain or old.uncertain,
        review=new.review if old.review else None,
    )


def _pair_by_case(changes: dict[str, Change]) -> None:
    """Take names that differ only in case for a rename, however unlike their texts are.

    On a disk that ignores case they are one file, so neither half could be undone alone.
    """
    deleted = {name.casefold(): name for name, change in changes.items() if not change.after}
    for new in [change for change in changes.values() if not change.before]:
        if old_name := deleted.pop(new.name.casefold(), None):
            changes[new.name] = _renamed(changes.pop(old_name), new)


def _lines(objects: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in objects).encode()


def _size(answer: bytes) -> int:
    """The size in a line from `git cat-file`, which says "missing" of an object it cannot read."""
    if not answer.isdigit():
        raise TurnError("A file's copy in the history is damaged")
    return int(answer)


def blob_name(data: bytes) -> str:
    """What git calls these bytes."""
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()
