"""Finds what differs between a commit and the files on disk, untracked ones included.

In these changes, `before` names a blob of the user's repository and `after` the bytes on disk.
Both have git's modes.
"""

import asyncio
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from protocol.errors import LimitError, TurnError
from protocol.limits import CHANGESET_FILES
from protocol.scope import Scope
from server.changesets import repository as disk
from server.changesets.repository import NAMES_AT_ONCE, Content, Repository, batches
from server.turns.records import Change, Entry, blob_of
from server.turns.store import git

_MAIN_BRANCHES = ("origin/HEAD", "main", "master", "origin/main", "origin/master")
_SUBMODULE = 0o160000
_COMPARE = ("--literal-pathspecs", "-c", "core.quotePath=false", "diff-index", "-M")
_LIST = ("-z", "--raw", "--numstat")


async def _commit(repository: Repository, ref: str) -> str:
    verify = ("rev-parse", "--quiet", "--verify", "--end-of-options")
    return await repository.word(*verify, f"{ref}^{{commit}}")


async def base_of(repository: Repository, scope: Scope, head: str | None) -> tuple[Scope, str]:
    """Return the scope with its ref filled in, and the commit or tree that it starts from."""
    if scope.kind == "uncommitted":
        return scope, head or await repository.word("hash-object", "-t", "tree", "--stdin")
    if not head:
        raise TurnError(f"{repository.top} has no commit yet, so it has no branch to review")
    for ref in [scope.base] if scope.base else _MAIN_BRANCHES:
        if "\0" not in ref and (commit := await _commit(repository, ref)):
            if not (base := await repository.word("merge-base", commit, head)):
                raise TurnError(f"This branch shares no commit with {ref}")
            return scope.model_copy(update={"base": ref}), base
    if scope.base:
        raise TurnError(f"No branch, tag or commit is called {scope.base[:100]}")
    raise TurnError("There is no main or master branch. Name the branch to compare with")


def _parsed(output: bytes) -> list[Change]:
    """Read git's raw rows and then its counts. A file that was only touched has no count."""
    found = {}
    changes = []
    rows = iter(git.names(output))
    for row in rows:
        if row.startswith(":"):
            old_mode, new_mode, old_blob, _, status = row[1:].split()
            old_name = next(rows) if status.startswith("R") else None
            name = next(rows)
            before = Entry(old_blob, int(old_mode, 8)) if int(old_mode) else None
            after = Entry("", int(new_mode, 8)) if int(new_mode) else None
            found[name] = Change(name, before, after, old_name)
            continue
        added, removed, name = row.split("\t", 2)
        change = found[name or [next(rows), next(rows)][1]]
        change.added = None if added == "-" else int(added)
        change.removed = None if removed == "-" else int(removed)
        changes.append(change)
    return changes


@dataclass
class Comparison:
    """A checkout's files on disk, against one commit."""

    repository: Repository
    base: str
    changes: list[Change] = field(default_factory=list)
    # A line for each thing that differs and is not among the changes.
    notes: list[str] = field(default_factory=list)

    async def look(self) -> None:
        run = self.repository.run
        tracked, others = await git.together(
            run(*_COMPARE, *_LIST, self.base, "--"),
            run("ls-files", "-z", "--others", "--exclude-standard"),
        )
        changes = _parsed(tracked)
        nested = [name for name in git.names(others) if name.endswith("/")]
        untracked = [name for name in git.names(others) if not name.endswith("/")]
        if len(changes) + len(untracked) > CHANGESET_FILES:
            raise LimitError(f"More than {CHANGESET_FILES:,} files differ. Ignore or commit some")
        if untracked:
            # Git pairs a deleted file with a new one only if it compares both in one go.
            deleted = [change.name for change in changes if not change.after]
            changes = [change for change in changes if change.after]
            present = set(untracked)
            for names in batches(list(dict.fromkeys(deleted + untracked))):
                changes += _parsed(await self._compare(names, present, *_LIST))
        for change in changes:
            if any(side and side.mode == _SUBMODULE for side in (change.before, change.after)):
                nested.append(change.name + "/")
            else:
                self.changes.append(change)
        self.notes += [f"{name} is a repository of its own: review it there" for name in nested]
        await asyncio.to_thread(self._name_files)

    def _name_files(self) -> None:
        """Give each change the blob name of its bytes on disk, which is what a decision names."""
        named = []
        for change in sorted(self.changes, key=lambda change: change.name):
            if change.after:
                content = disk.read(f"{self.repository.top}/{change.name}")
                change.after = Entry(content.blob, change.after.mode) if content else None
            if change.before or change.after:
                named.append(change)
        self.changes = named

    async def _compare(self, names: Sequence[str], present: set[str], *options: str) -> bytes:
        """Compare these names with the base as if the index had the present ones and no others."""
        # An entry with no times never matches its file, so git reads the file and not the blob.
        stand_in = Entry("1" * len(self.base), 0o100644)
        entries = {name: stand_in for name in names if name in present}
        try:
            async with self.repository.scratch_index(entries) as index:
                return await self.repository.run(
                    *_COMPARE, *options, self.base, "--", *names, index=index
                )
        except TurnError:
            # Git fails if a file goes while it compares, as an agent's temporary files do.
            if not (gone := await asyncio.to_thread(self._missing, entries)):
                raise
        return await self._compare(names, present - gone, *options)

    def _missing(self, names: Iterable[str]) -> set[str]:
        return {name for name in names if not os.path.lexists(self.repository.top / name)}

    async def patch(self, changes: Sequence[Change], *, binary: bool) -> bytes:
        present = {change.name for change in changes if change.after}
        parts = []
        for at in range(0, len(changes), NAMES_AT_ONCE):
            names = [name for change in changes[at : at + NAMES_AT_ONCE] for name in change.names]
            parts.append(await self._compare(names, present, "-p", *["--binary"] * binary))
        return b"".join(parts)

    def is_current(self, change: Change) -> bool:
        """Say whether a file's bytes on disk are still those of its change. This blocks."""
        content = disk.read(self.repository.top / change.name)
        return (content and content.blob) == blob_of(change.after)

    async def contents(
        self, changes: Sequence[Change]
    ) -> list[tuple[Content | None, Content | None]]:
        """Return each change's two sides. Raise TurnError if a file has changed since the look."""
        olds = await self.repository.checked_out(
            {c.old_name or c.name: c.before for c in changes if c.before}
        )
        top = self.repository.top
        news = await asyncio.to_thread(
            lambda: [disk.read(top / c.name) if c.after else None for c in changes]
        )
        sides = []
        for change, new in zip(changes, news, strict=True):
            if (new and new.blob) != blob_of(change.after):
                raise TurnError(f"{change.name} has changed since it was shown. Open it again")
            sides.append((olds[change.old_name or change.name] if change.before else None, new))
        return sides
