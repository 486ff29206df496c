"""Says what git brought into a turn's files, as steps between texts that the work tree had."""

import stat
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from server.turns.recording.reflog import Move, Reflog
from server.turns.records import Change, Entry, OpenTurn, Save, Snapshot, blob_of
from server.turns.store.objects import blob_name
from server.turns.store.workspace import Workspace


@dataclass
class Brought:
    """What git did to a workspace's files during a turn."""

    steps: defaultdict[str, list[Save]] = field(default_factory=lambda: defaultdict(list))
    # The files among those that had uncommitted changes when the turn began.
    uncommitted: set[str] = field(default_factory=set)
    # The files of which git's part is not known.
    unclear: set[str] = field(default_factory=set)


async def note_start(workspace: Workspace, opened: OpenTurn) -> None:
    """Note how each checkout stands as a turn opens."""
    for folder, head in (await workspace.snapshots.extras(opened.start)).heads.items():
        if head:
            reflog = Reflog(workspace, folder)
            opened.reflogs[folder] = await reflog.place()
            if reflog.is_merging():
                opened.merging.add(folder)


async def read(
    workspace: Workspace, opened: OpenTurn, end: Snapshot, found: dict[str, Change], own: set[str]
) -> Brought:
    """Read each checkout's moves. The turn's commits are added to `own`.

    `found` has the files that differ between the turn's snapshots. It gains those that git
    changed and that are as they were all the same, since the agent may have changed them back.
    """
    brought = Brought()
    first, last = [(await workspace.snapshots.extras(each)).heads for each in (opened.start, end)]
    for folder, head in last.items():
        reflog = Reflog(workspace, folder)
        moves = []
        if head and (start := first.get(folder)) and folder in opened.reflogs:
            log = await reflog.since(opened.reflogs[folder])
        elif head and _was_checked_out(workspace, folder, first) and (log := await reflog.whole()):
            start = log[0].commit
            moves = [Move(name, None, e, 0) for name, e in (await reflog.files(start)).items()]
        else:
            continue
        own |= {each.identity for each in log if each.kind == "commit"}
        brought.unclear |= await reflog.unclear(start, log, head)
        moves += await reflog.sparse_moves(start, found, opened.start_time)
        moves += await reflog.moves(start, log, own, was_merging=folder in opened.merging)
        if rest := {move.name for move in moves} - found.keys():
            same = await workspace.snapshots.between(opened.start, end, rest)
            found |= {name: same[name] for name in rest if name in same and same[name].after}
        if moves := [m for m in moves if m.name in found and m.name not in brought.unclear]:
            await _Translation(workspace, reflog, found, brought).add(moves, start)
    return brought


def _was_checked_out(workspace: Workspace, folder: str, earlier: Collection[str]) -> bool:
    """Say whether a checkout is a new worktree or submodule. A new repository is the agent's."""
    return folder not in earlier and (workspace.root / folder / ".git").is_file()


def _with_crlf(text: bytes) -> bytes:
    return text if b"\r" in text or b"\0" in text else text.replace(b"\n", b"\r\n")


class _Translation:
    """Turns one checkout's moves, which name git's blobs, into steps between our own entries."""

    def __init__(
        self, workspace: Workspace, reflog: Reflog, found: Mapping[str, Change], into: Brought
    ) -> None:
        self._objects = workspace.objects
        self._reflog = reflog
        self._found = found
        self._brought = into
        # The texts of git's blobs that are neither the start nor the end of their file.
        self._texts: dict[str, bytes] = {}

    async def add(self, moves: list[Move], start: str) -> None:
        committed = await self._reflog.files(start)
        wanted = [(m.name, e) for m in moves for e in (m.before, m.after, committed.get(m.name))]
        unknown = [(name, e) for name, e in wanted if e and not self._known(name, e, {e.blob})]
        if unknown:
            unclear = await self._reflog.converted([name for name, _ in unknown])
            self._texts = await self._reflog.texts({e.blob for n, e in unknown if n not in unclear})
            self._brought.unclear |= unclear | {n for n, e in unknown if e.blob not in self._texts}
        for move in moves:
            if (name := move.name) in self._brought.unclear:
                continue
            before, after = [await self._ours(name, each) for each in (move.before, move.after)]
            step = Save(name, before, after, move.at)
            if not move.is_reset or await self._reached_the_work_tree(step):
                self._brought.steps[name].append(step)
            if blob_of(await self._ours(name, committed.get(name))) != self._start_blob(name):
                self._brought.uncommitted.add(name)

    def _start_blob(self, name: str) -> str | None:
        return blob_of(self._found[name].before)

    def _known(self, name: str, entry: Entry, blobs: set[str]) -> Entry | None:
        """Return the file's end or start, if that has one of these texts and the entry's kind."""
        change = self._found[name]
        ours = (each for each in (change.after, change.before) if each and each.blob in blobs)
        return next((each for each in ours if each.git_mode == entry.git_mode), None)

    async def _ours(self, name: str, entry: Entry | None) -> Entry | None:
        """Return one of git's versions as the work tree has it, which may be with CRLF."""
        if not entry:
            return None
        if known := self._known(name, entry, {entry.blob}):
            return known
        text = self._texts[entry.blob]
        if known := self._known(name, entry, {blob_name(text), blob_name(_with_crlf(text))}):
            return known
        change, mode = self._found[name], entry.mode
        if (model := change.after or change.before) and stat.S_ISREG(mode):
            text = _with_crlf(text) if b"\r\n" in await self._objects.get(model) else text
            mode = model.mode if model.git_mode == entry.git_mode else mode
        return Entry(await self._objects.put(text), mode)

    async def _reached_the_work_tree(self, step: Save) -> bool:
        """A reset was a hard one if the file now has what it would bring."""
        now = self._found[step.name].after
        if blob_of(now) == blob_of(step.after) or self._start_blob(step.name) == blob_of(
            step.after
        ):
            return True
        if not (step.before and now and step.after):
            return bool(now and step.after)
        merged, is_clean = await self._objects.merge(step.before, now, step.after)
        if not is_clean:
            self._brought.unclear.add(step.name)
        return is_clean and merged.blob == now.blob
