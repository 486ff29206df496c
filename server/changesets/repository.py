"""Runs the user's own git on their repository, with their settings, filters and attributes.

Only `write_index` and `store` change anything there.
"""

import asyncio
import hashlib
import os
import stat
import tempfile
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from protocol.errors import TurnError
from protocol.limits import MESSAGE_BYTES
from server.system import paths
from server.turns.records import Entry
from server.turns.store import git
from server.turns.store.objects import blob_name

# Names go on the command line, whose length is limited.
NAMES_AT_ONCE = 1000
_FILES = ("-z", "--no-renames", "--ignore-submodules")
_SCRATCH = ("-c", "core.splitIndex=false", "-c", f"core.hooksPath={os.devnull}")


@dataclass(frozen=True)
class Content:
    """A file's bytes, or a symlink's target, with git's name for them."""

    blob: str
    size: int
    # None if it is too large to show.
    data: bytes | None
    # As stat gives it.
    mode: int

    @property
    def entry(self) -> Entry:
        return Entry(self.blob, self.mode)


def read(path: Path | str) -> Content | None:
    """Return what is at a path, or None if that is neither a file nor a symlink. This blocks."""
    try:
        info = os.lstat(path)
        if stat.S_ISLNK(info.st_mode):
            target = os.fsencode(os.readlink(path))  # noqa: PTH115
            return Content(blob_name(target), len(target), target, info.st_mode)
        if not stat.S_ISREG(info.st_mode):
            return None
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            if info.st_size <= MESSAGE_BYTES:
                data = file.readall()
                return Content(blob_name(data), len(data), data, info.st_mode)
            start = hashlib.sha1(b"blob %d\0" % info.st_size, usedforsecurity=False)
            blob = hashlib.file_digest(file, lambda: start).hexdigest()
            return Content(blob, info.st_size, None, info.st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise TurnError(f"{path} is unreadable: {error.strerror}") from None


def _rows(entries: Mapping[str, Entry]) -> bytes:
    rows = (f"{e.git_mode if e.mode else 0} {e.blob}\t{name}" for name, e in entries.items())
    return git.listed(rows)


class Repository:
    """One checkout of the user's. A name is a path from its top."""

    def __init__(self, top: Path, environment: Mapping[str, str]) -> None:
        self.top = top
        self._environment = environment

    async def run(
        self, *words: str, given: bytes = b"", index: Path | None = None, may_fail: bool = False
    ) -> bytes:
        """Return git's output. With `may_fail`, the exit code 1 is an answer and no error."""
        environment = {**self._environment, **({"GIT_INDEX_FILE": str(index)} if index else {})}
        _, output = await git.run(
            self.top,
            *(_SCRATCH if index else ()),
            *words,
            given=given,
            environment=environment,
            codes=(0, 1) if may_fail else (0,),
            is_private=bool(index),
        )
        return output

    async def word(self, *words: str) -> str:
        """Return a command's answer of one line, which is empty if it has none."""
        return os.fsdecode(await self.run(*words, may_fail=True)).strip()

    @asynccontextmanager
    async def scratch_index(self, entries: Mapping[str, Entry]) -> AsyncIterator[Path]:
        """Yield an index that has only these entries, in a folder of its own."""
        with tempfile.TemporaryDirectory(dir=paths.state_folder()) as folder:
            index = Path(folder, "index")
            await self.run("update-index", "-z", "--index-info", given=_rows(entries), index=index)
            yield index

    async def checked_out(self, entries: Mapping[str, Entry]) -> dict[str, Content | None]:
        """Return these blobs as a checkout would write them under these names."""
        if not entries:
            return {}
        async with self.scratch_index(entries) as index:
            folder = index.parent / "files"
            await self.run("checkout-index", "--all", f"--prefix={folder}/", index=index)
            return await asyncio.to_thread(lambda: {name: read(folder / name) for name in entries})

    async def indexed(self, names: Sequence[str]) -> tuple[dict[str, Entry], set[str]]:
        """Return the index's entries for these names, and those names that have a conflict."""
        entries = {}
        conflicts = set()
        for some in batches(names):
            listing = await self.run(
                "--literal-pathspecs", "ls-files", "-z", "--stage", "--", *some
            )
            for head, _, name in (row.partition("\t") for row in git.names(listing)):
                mode, blob, stage = head.split()
                if stage != "0":
                    conflicts.add(name)
                elif name in some:
                    entries[name] = Entry(blob, int(mode, 8))
        return entries, conflicts

    async def changed_in_index(self) -> list[str]:
        """Return the names under which the index differs from the last commit."""
        return git.names(await self.run("diff", "--cached", "--name-only", *_FILES))

    async def staged(self) -> set[str]:
        """Return the names that the index changes, and in which the disk differs no further."""
        names = await self.changed_in_index()
        found = set(names)
        for some in batches(names):
            # Unlike a list of names, counts leave out a file that was only touched.
            counts = await self.run(
                "--literal-pathspecs", "diff-files", "--numstat", *_FILES, "--", *some
            )
            found -= {row.split("\t", 2)[2] for row in git.names(counts)}
        return found

    async def ignored(self, names: Iterable[str]) -> set[str]:
        given = git.listed(f"./{name}" for name in names)
        found = await self.run("check-ignore", "-z", "--stdin", given=given, may_fail=True)
        return {name.removeprefix("./") for name in git.names(found)}

    async def store(self, data: bytes, name: str | None) -> str:
        """Store a blob, through the filters of the file with this name. Return the blob's name."""
        filters = f"--path={name}" if name else "--no-filters"
        return (
            (await self.run("hash-object", "-w", filters, "--stdin", given=data)).decode().strip()
        )

    async def write_index(self, entries: Mapping[str, Entry]) -> None:
        """Change these entries of the index, all or none. One whose mode is 0 is removed."""
        try:
            await self.run("update-index", "-z", "--index-info", given=_rows(entries))
        except TurnError:
            lock = self.top / await self.word("rev-parse", "--git-path", "index.lock")
            if not await asyncio.to_thread(lock.exists):
                raise
            raise TurnError(
                f"git's index is locked, so nothing was staged. If no git is running, remove {lock}"
            ) from None


def batches(names: Sequence[str]) -> list[Sequence[str]]:
    return [names[at : at + NAMES_AT_ONCE] for at in range(0, len(names), NAMES_AT_ONCE)]
