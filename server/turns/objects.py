"""The contents of files, in the private repository: storing, comparing and merging them."""

import hashlib
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from server.turns.git import Git, listed, names
from server.turns.records import Change, Entry

_BINARY = 255


class Objects:
    def __init__(self, git: Git) -> None:
        self._git = git

    async def put(self, data: bytes) -> str:
        store = ("-c", "core.fsync=loose-object", "hash-object", "-w", "--no-filters", "--stdin")
        return (await self._git(*store, given=data)).decode().strip()

    async def get(self, entry: Entry) -> bytes:
        return await self._git("cat-file", "blob", entry.blob)

    async def get_all(self, blobs: Sequence[str]) -> list[bytes]:
        output, found, place = await self._batch("--batch=%(objectsize)", blobs), [], 0
        for _ in blobs:
            start = output.index(b"\n", place) + 1
            size = int(output[place:start])
            found.append(output[start : start + size])
            place = start + size + 1
        return found

    async def size(self, entries: Iterable[Entry | None]) -> int:
        blobs = {entry.blob for entry in entries if entry}
        return sum(map(int, (await self._batch("--batch-check=%(objectsize)", blobs)).split()))

    async def _batch(self, option: str, blobs: Iterable[str]) -> bytes:
        return await self._git("cat-file", option, given="".join(f"{b}\n" for b in blobs).encode())

    async def merge(self, base: Entry, ours: Entry, theirs: Entry) -> tuple[Entry, bool]:
        """Apply to `ours` what led from `base` to `theirs`. False for a conflict: ours stays."""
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

    async def trees(self, changes: Sequence[Change]) -> tuple[str, str]:
        before = await self._tree({c.old_name or c.name: c.before for c in changes})
        return before, await self._tree({c.name: c.after for c in changes})

    async def counted(
        self, changes: Sequence[Change], trees: tuple[str, str], *, renames: bool
    ) -> list[Change]:
        """With the lines added and removed, and each renamed file as one change."""
        by_name = {change.name: change for change in changes}
        compare = ("diff-tree", "-r", "-z", "--numstat", "-M" if renames else "--no-renames")
        rows = iter(names(await self._git(*compare, *trees)))
        for row in rows:
            added, removed, name = row.split("\t", 2)
            if not name:
                old, name = by_name.pop(next(rows)), next(rows)
                new = by_name[name]
                doubt = new.uncertain or old.uncertain
                review = new.review if old.review else None
                by_name[name] = Change(name, old.before, new.after, old.name, 0, 0, doubt, review)
            counts = (None, None) if added == "-" else (int(added), int(removed))
            by_name[name] = replace(by_name[name], added=counts[0], removed=counts[1])
        return sorted(by_name.values(), key=lambda change: change.name)

    async def patch(self, changes: Sequence[Change], *, binary: bool) -> bytes:
        compare = ("-c", "core.quotePath=false", "diff-tree", "-p", "-M", *["--binary"] * binary)
        return await self._git(*compare, *await self.trees(changes))

    async def keep_only(self, objects: Iterable[str]) -> None:
        """Remove whatever neither these nor the index lead to."""
        found = await self._batch("--batch-check", set(objects))
        modes = {"blob": "100644", "tree": "040000"}
        rows = [line.split()[:2] for line in found.decode().splitlines()]
        tree = "".join(f"{modes[k]} {k} {name}\t{name}\n" for name, k in rows if k in modes)
        await self._git("prune", (await self._git("mktree", given=tree.encode())).decode().strip())


def blob_name(data: bytes) -> str:
    """What git calls these bytes."""
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()
