"""Says which of the changes between a turn's two snapshots were its agent's."""

import hashlib
import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from server.review.text import BOM
from server.turns.extras import folders_of
from server.turns.records import Change, Entry, OpenTurn, Save, Snapshot, Turn, blob_of
from server.turns.workspace import Workspace

_LATE = "it changed after the turn's last tool event"
_MOVED_IN = "it is older than the turn, so it may have been moved here"
# Some file systems keep times only this finely.
_CLOCK_SECONDS = 2
_MIXED = "a change of yours, or another agent's, is mixed into it"
_UNWATCHED = "it changed while the daemon was not running"


def digest(text: str) -> str:
    """Agents put back the line endings and the BOM that their proposals leave out."""
    lines = text.removeprefix(BOM).replace("\r\n", "\n")
    return hashlib.sha256(lines.encode(errors="replace")).hexdigest()


def _is_named(name: str, named: set[str]) -> bool:
    return name in named or any(folder[:-1] in named for folder in folders_of(name))


def doubt_the_moved_in(root: Path, turn: Turn) -> None:
    """Undoing the creation of a file that was moved here from out of sight would remove it."""
    known = {change.before.blob for change in turn.changes if change.before}
    for change in turn.changes:
        path = root / change.name
        is_new = change.after and not change.before and change.after.blob not in known
        if is_new and os.path.lexists(path) and path.lstat().st_mtime < turn.began - _CLOCK_SECONDS:
            change.uncertain = change.uncertain or _MOVED_IN


class Attribution:
    def __init__(self, workspace: Workspace, turn: OpenTurn) -> None:
        self._snapshots, self._objects, self._turn = workspace.snapshots, workspace.objects, turn
        # By name: what others did to the file, and why it may not be the agent's change.
        self._others: defaultdict[str, list[Save]] = defaultdict(list)
        self._doubts: dict[str, str] = {}

    async def changes(self, end: Snapshot, at: float, *, interrupted: bool) -> list[Change]:
        """`at` is when the last snapshot began."""
        turn = self._turn
        # The agent may have taken back what the person saved.
        found = await self._snapshots.between(turn.start, end, {save.name for save in turn.saves})
        for save in turn.saves:
            change = found.get(save.name)
            if change and (save.at < at or blob_of(save.after) == blob_of(change.after)):
                self._others[save.name].append(save)
        await self._weigh_rivals(end)
        for gap in turn.gaps:
            self._doubts |= dict.fromkeys(await self._snapshots.between(*gap), _UNWATCHED)
        if interrupted:
            await self._doubt_the_late(end)
        changes = [await self._own(change) for change in found.values()]
        return [change for change in changes if change.before != change.after]

    async def _weigh_rivals(self, end: Snapshot) -> None:
        turn = self._turn
        for rival in turn.rivals.values():
            other = "another " * (rival.agent == turn.turn.agent) + rival.agent
            during = await self._snapshots.between(rival.since or turn.start, rival.until or end)
            for name, change in during.items():
                if change.before == change.after or not name.startswith(rival.within):
                    continue
                ours, theirs = _is_named(name, rival.ours), _is_named(name, rival.theirs)
                if theirs and not ours and rival.since:
                    self._others[name].append(Save(name, change.before, change.after, rival.at))
                elif theirs or not ours:
                    self._doubts[name] = f"{other} was at work at the same time"

    async def _doubt_the_late(self, end: Snapshot) -> None:
        for name, change in (await self._snapshots.between(self._turn.checked, end)).items():
            reached = blob_of(change.before)
            for save in self._others[name]:
                reached = blob_of(save.after) if blob_of(save.before) == reached else reached
            if not self._others[name] or reached != blob_of(change.after):
                self._doubts.setdefault(name, _LATE)

    async def _own(self, change: Change) -> Change:
        """What others did is applied to the start, so that the difference leaves it out."""
        before, doubt = change.before, self._doubts.get(change.name)
        for other in sorted(self._others[change.name], key=lambda each: each.at):
            before, clean = await self._applied(other, before)
            doubt = doubt or (None if clean else _MIXED)
        change = replace(change, before=before, uncertain=doubt)
        return replace(change, review="gate") if await self._was_accepted(change) else change

    async def _applied(self, other: Save, start: Entry | None) -> tuple[Entry | None, bool]:
        if start and other.before and other.after:
            return await self._objects.merge(other.before, start, other.after)
        if blob_of(start) in (blob_of(other.before), blob_of(other.after)):
            return other.after, True
        # A file that the agent created stays its own, whatever was saved into it.
        return (other.after, True) if start else (None, False)

    async def _was_accepted(self, change: Change) -> bool:
        steps = [(old, new) for name, old, new in self._turn.accepted if name == change.name]
        before, after = change.before, change.after
        if not steps or (before and after and before.mode != after.mode):
            return False
        reached = {await self._digest(before)}
        for old, new in steps:
            if old in reached:
                reached.add(new)
        return await self._digest(after) in reached

    async def _digest(self, entry: Entry | None) -> str | None:
        return digest((await self._objects.get(entry)).decode(errors="replace")) if entry else None
