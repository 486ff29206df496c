"""Puts lines that the person has read into git's index.

What is staged is always a hunk between the index and the file on disk, so it is never out of date,
and the index keeps all its other lines. A hunk is staged if it was chosen and has been read in
full. Any other chosen hunk is named, and left out.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from protocol.errors import TurnError
from server.changesets import readings, taken_back
from server.changesets import repository as disk
from server.changesets.changeset import Changeset
from server.changesets.readings import Progress, Reading, Text, differences, digests, split
from server.changesets.repository import Content, Repository
from server.changesets.seen import Judged, Seen
from server.changesets.texts import Texts
from server.turns.records import Change, Entry, blob_of
from server.turns.store import worktrees

CHANGED_SINCE = "it has changed since you read it, or has other changes, in the index or on disk"


@dataclass(frozen=True)
class Selection:
    """Some hunks of a file as it was shown, all of which have been read."""

    shown: Judged
    hunks: Collection[int]

    @property
    def is_whole(self) -> bool:
        return self.shown.is_read and len(self.hunks) == len(self.shown.progress.hunks)


@dataclass
class Staged:
    """What staging did."""

    files: int = 0
    hunks: int = 0
    left_out: list[str] = field(default_factory=list)


def _chosen_places(selection: Selection, on_disk: Text) -> list[range]:
    """Return where the chosen hunks are in the file on disk, by their nearest neighbours."""
    progress = selection.shown.progress
    moved = readings.places(progress.new, on_disk)
    spans = []
    for hunk in (progress.hunks[index] for index in sorted(selection.hunks)):
        above = next(moved[at] for at in range(hunk.new.start - 1, -2, -1) if at in moved)
        below = next(moved[at] for at in range(hunk.new.stop, len(progress.new) + 1) if at in moved)
        spans.append(range(above + 1, below))
    return spans


def _sort_hunks(
    selection: Selection, unstaged: Texts, read: Sequence[Reading], *, starts_at_commit: bool
) -> tuple[Progress, list[int], list[int]]:
    """Return the unstaged hunks, and the indexes of the chosen ones: those read, and the others."""
    shown = selection.shown.progress
    indexed = digests(unstaged.old_lines)
    on_disk = digests(unstaged.new_lines)
    known = [*read, *shown.readings(selection.hunks, 0)]
    progress = Progress.of(indexed, on_disk, known)
    places = _chosen_places(selection, on_disk)
    reaches = (readings.reach(hunk, indexed, on_disk).new for hunk in progress.hunks)
    chosen = {index for index, span in enumerate(reaches) if readings.touching(places, span)}
    unread = {index for index, spans in enumerate(progress.unread) if spans}
    if starts_at_commit and chosen & unread:
        # The person saw all that the lines will be, so they replace a version staged earlier.
        edits = (shown.hunks[index].as_edit(shown.new) for index in sorted(selection.hunks))
        result = readings.applied(shown.old, edits)
        step = Reading.of(indexed, result, differences(indexed, result), 0)
        still = Progress.of(indexed, on_disk, [step]).unread
        unread -= {index for index in chosen if not still[index]}
    if starts_at_commit and selection.is_whole:
        # A hunk that was staged and then dropped is no longer shown, and goes with its file.
        chosen = set(range(len(progress.hunks)))
    return progress, sorted(chosen - unread), sorted(chosen & unread)


@dataclass
class _File:
    """One chosen file, under its names in its own repository."""

    changeset: Changeset
    selection: Selection
    name: str
    old_name: str | None
    indexed: Entry | None = None
    # The index's version as a checkout would write it.
    checked_out: Content | None = None
    # What undos did to it, which the index may follow if the whole file has been read.
    undos: Sequence[Reading] = ()


class Staging:
    """One act of staging. Each repository's index changes in one step, or not at all."""

    def __init__(self, seen: Seen) -> None:
        self._seen = seen
        self._entries: defaultdict[Path, dict[str, Entry]] = defaultdict(dict)
        self._repositories: dict[Path, Repository] = {}
        self._staged = Staged()

    def _leave_out(self, selection: Selection, cause: str, what: str = "") -> None:
        self._staged.left_out.append(
            f"{what}{selection.shown.texts.change.name} is not staged: {cause}"
        )

    async def add(self, changeset: Changeset, selections: Sequence[Selection]) -> None:
        """Work out what to stage of these files, and store its blobs."""
        root = changeset.root
        files: defaultdict[Path, list[_File]] = defaultdict(list)
        undone = taken_back.undone(changeset) if changeset.scope.is_of_git else []
        for selection in selections:
            paths = [root / name for name in selection.shown.texts.change.names]
            if not (top := worktrees.top_of(paths[0].parent)):
                raise TurnError(f"{root} is not in a git repository")
            names = [path.relative_to(top).as_posix() for path in paths if path.is_relative_to(top)]
            file = _File(changeset, selection, names[0], next(iter(names[1:]), None))
            if selection.is_whole:
                file.undos = await taken_back.undos(changeset, undone, file.name)
            files[top].append(file)
        for top, some in files.items():
            self._repositories[top] = Repository(top, changeset.workspace.history.environment)
            await self._add_in(self._repositories[top], some)

    async def _add_in(self, repository: Repository, files: list[_File]) -> None:
        names = [name for file in files for name in (file.name, file.old_name) if name]
        indexed, conflicts = await repository.indexed(names)
        ignored = await repository.ignored(name for name in names if name not in indexed)
        contents = await repository.checked_out(indexed)
        for file in files:
            # A rename is staged with the first of its hunks, unless the old name is in use again.
            if file.old_name not in indexed or (repository.top / file.old_name).exists():
                file.old_name = None
            source = file.name if file.name in indexed else file.old_name or ""
            file.indexed = indexed.get(source)
            file.checked_out = contents.get(source)
            if file.name in conflicts:
                self._leave_out(file.selection, "it has a conflict in the index")
            elif file.name in ignored:
                self._leave_out(file.selection, "git ignores it")
            else:
                await self._add_file(repository, file)

    async def _add_file(self, repository: Repository, file: _File) -> None:
        now = await asyncio.to_thread(disk.read, repository.top / file.name)
        try:
            data, hunks = await asyncio.to_thread(self._wanted, file, now)
        except TurnError as error:
            self._leave_out(file.selection, str(error))
            return
        entries = {}
        if data is not None and now:
            entries[file.name] = Entry(await _store(repository, file, now, data), _mode(file, now))
        elif file.indexed and not now and hunks:
            entries[file.name] = replace(file.indexed, mode=0)
        if entries and file.old_name and file.indexed:
            entries[file.old_name] = replace(file.indexed, mode=0)
        if entries and entries != {file.name: file.indexed}:
            self._entries[repository.top] |= entries
            self._staged.files += 1
            self._staged.hunks += hunks

    def _wanted(self, file: _File, now: Content | None) -> tuple[bytes | None, int]:
        """Return the bytes to stage, if any, and how many hunks or deletions that makes."""
        selection = file.selection
        shown = selection.shown.texts
        old = file.checked_out
        change = Change(shown.change.name, old.entry if old else None, now.entry if now else None)
        unstaged = Texts.of(change, old, now)
        read = [*self._seen.of(file.changeset.root, shown.change).readings, *file.undos]
        is_of_git = file.changeset.scope.is_of_git
        progress, due, unread = _sort_hunks(selection, unstaged, read, starts_at_commit=is_of_git)
        for index in unread:
            self._leave_out(
                selection, CHANGED_SINCE, f"line {progress.hunks[index].new.start + 1} of "
            )
        is_all = len(due) == len(progress.hunks)
        if not now:
            is_deleted = is_all and not shown.change.now
            if old and not is_deleted and not unread:
                raise TurnError("it was deleted since")
            return None, int(is_deleted)
        is_as_shown = selection.is_whole and now.blob == blob_of(shown.change.now)
        if is_all and (is_as_shown or (due and not unstaged.facts)):
            if now.data is None:
                raise TurnError("it is too large. Use `git add`")
            return now.data, len(due)
        if not due:
            return (old.data if old and is_as_shown else None), 0
        lines = split(unstaged.new_lines)
        edits = (progress.hunks[index].as_edit(lines) for index in due)
        text = readings.joined(readings.applied(split(unstaged.old_lines), edits))
        # The index's line endings and BOM stay, since no chosen hunk showed a change of them.
        model = Texts.of(change, now, old) if old and old.size else unstaged
        return model.restored(text), len(due)

    async def finish(self) -> Staged:
        for top, entries in self._entries.items():
            await self._repositories[top].write_index(entries)
        return self._staged


def _mode(file: _File, now: Content) -> int:
    """The index keeps its mode, unless the person has read the whole file with a new one."""
    shown = file.selection.shown.texts.change
    if not (file.indexed and shown.now) or now.entry.is_link != file.indexed.is_link:
        return now.mode
    is_new = not shown.before or shown.before.git_mode != shown.now.git_mode
    return int(shown.now.git_mode, 8) if is_new and file.selection.is_whole else file.indexed.mode


async def _store(repository: Repository, file: _File, now: Content, data: bytes) -> str:
    old = file.checked_out
    if old and file.indexed and data == old.data:
        return file.indexed.blob
    # As `git add` does, leave CRLF alone in a file that is committed with it.
    has_crlf = old and old.blob == blob_of(file.indexed) and b"\r\n" in (old.data or b"")
    return await repository.store(data, None if has_crlf or now.entry.is_link else file.name)
