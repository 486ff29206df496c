"""The private repository's index, which holds the files of the latest snapshot."""

from collections.abc import Collection, Sequence

from protocol.errors import TurnError
from server.turns.store.git import Git, listed, names, together

_ADD = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
_MANY_FILES = 2000
# If git fails on more files than this, the fault is not theirs: the disk may be full.
_MOST_FAILURES = 20


class Index:
    """Tells git which files to store and which to forget, and makes a tree of them."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._file = git.folder / "index"
        # The tree of its files, unless they have changed since that was written.
        self._tree: str | None = None

    def written_ns(self) -> int | None:
        """When it was last written. None if there is none."""
        return self._file.stat().st_mtime_ns if self._file.exists() else None

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)
        self._tree = None

    async def files(self) -> set[str]:
        return set(names(await self._git("ls-files", "-z")))

    async def touched(self) -> set[str]:
        """Those of its files whose times or size on disk are no longer the same."""
        # Unlike `git status`, this also lists a file of which only the ctime has changed.
        return set(names(await self._git("diff-files", "-z", "--name-only")))

    async def has(self, name: str) -> bool:
        return name in names(await self._git("ls-files", "-z", "--", f":(literal){name}"))

    async def blobs(self) -> set[str]:
        return {row.split(" ", 2)[1] for row in names(await self._git("ls-files", "-z", "--stage"))}

    async def forget(self, files: Collection[str]) -> None:
        if files:
            self._tree = None
            await self._git("update-index", "--force-remove", "-z", "--stdin", given=listed(files))

    async def add(self, files: Sequence[str]) -> list[str]:
        """Store these files. Return those that git gave up on, which the index then lacks.

        Git stops at a file that changes while it is read, and keeps none of the others. So a
        batch that fails is halved until the files at fault are alone.
        """
        failed: list[str] = []
        batches = [files] if files else []
        while batches:
            try:
                await self._add(batch := batches.pop())
            except TurnError:
                self._git.prepare()
                if len(batch) > 1:
                    batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
                elif len(failed) < _MOST_FAILURES:
                    failed += batch
                else:
                    raise
        await self.forget(failed)
        return failed

    async def _add(self, files: Sequence[str]) -> None:
        self._tree = None
        calls = [self._git(*_ADD, given=listed(files))]
        if len(files) > _MANY_FILES:
            # A second git stores the second half, which the first then finds already there.
            self._git.empty_scratch()
            calls.append(self._git.on_scratch(*_ADD, given=listed(files[len(files) // 2 :])))
        await together(*calls)

    async def tree(self) -> str:
        if self._tree is None:
            self._tree = (await self._git("write-tree", "--missing-ok")).decode().strip()
        return self._tree
