"""Says which of the changes between a turn's two snapshots were its agent's.

What is known to be someone else's is a step from one text to another: a save, an undo, a rival's
file or what git brought. Each step is merged into the turn's start, so that the difference leaves
it out. What may be someone else's stays in, and makes its file uncertain.
"""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from server.review.files import decode
from server.review.text import BOM, with_lf
from server.turns.recording import brought
from server.turns.recording.brought import Brought
from server.turns.records import Change, Entry, OpenTurn, Rival, Save, Snapshot, blob_of, leads
from server.turns.store.extras import folders_of
from server.turns.store.workspace import Workspace

_IDLE = "it changed while none of the agent's tools ran"
_LATE = "it changed after the turn's last tool event"
_MIXED = "a change of yours, or another agent's, is mixed into it"
_MIXED_BY_GIT = "what git brought is mixed into it"
_UNWATCHED = "it changed while the daemon was not running"


def digest(text: str) -> str:
    """Identify a text without its line endings and BOM, which agents' proposals leave out."""
    lines = with_lf(text.removeprefix(BOM))
    return hashlib.sha256(lines.encode(errors="replace")).hexdigest()


def _is_named(name: str, named: set[str]) -> bool:
    return name in named or any(folder[:-1] in named for folder in folders_of(name))


class Attribution:
    """Works out one turn's changes. Its caller holds the workspace's lock."""

    def __init__(self, workspace: Workspace, opened: OpenTurn, commits: set[str]) -> None:
        self._workspace = workspace
        self._snapshots = workspace.snapshots
        self._opened = opened
        self._commits = commits
        self._brought = Brought()
        # By name: what others did to the file, and why it may not be the agent's change.
        self._others: defaultdict[str, list[Save]] = defaultdict(list)
        self._doubts = dict(opened.doubts)
        # By name: when a rival began whose change to the file is left out.
        self._rivals_since: dict[str, float] = {}

    async def changes(self, end: Snapshot, at: float, late_from: Snapshot | None) -> list[Change]:
        """`at` is when the last snapshot began, and `late_from` an interrupted turn's last tool."""
        opened = self._opened
        # The agent may have taken back what the person saved.
        found = await self._snapshots.between(opened.start, end, {s.name for s in opened.saves})
        for save in opened.saves:
            change = found.get(save.name)
            if change and (save.at < at or blob_of(save.after) == blob_of(change.after)):
                self._others[save.name].append(save)
        self._brought = await brought.read(self._workspace, opened, end, found, self._commits)
        self._doubts |= dict.fromkeys(self._brought.unclear, _MIXED_BY_GIT)
        for rival in [*opened.rivals.values()]:
            await self._weigh(rival, end)
        for gap in opened.gaps:
            self._doubts |= dict.fromkeys(await self._snapshots.between(*gap), _UNWATCHED)
        if late_from:
            self._doubt((await self._snapshots.between(late_from, end)).values(), _LATE)
        for name, steps in opened.idle.items():
            until = self._rivals_since.get(name)
            self._doubt([step for step in steps if not until or step.at < until], _IDLE)
        changes = [await self._own(change) for change in found.values()]
        return [change for change in changes if change.before != change.after]

    @property
    def brought_names(self) -> list[str]:
        """After `changes`, these are the files that git's moves changed."""
        return sorted(name for name, steps in self._brought.steps.items() if steps)

    async def explains_all(self, since: Snapshot, end: Snapshot) -> bool:
        """After `changes`, say whether all that changed since a snapshot is known to be others'."""
        changes = (await self._snapshots.between(since, end)).values()
        return all(leads(self._steps(c.name), c.before, c.after) for c in changes)

    def _steps(self, name: str) -> list[Save]:
        return sorted([*self._others[name], *self._brought.steps[name]], key=lambda step: step.at)

    def _doubt(self, changes: Iterable[Change | Save], cause: str) -> None:
        """Doubt each of these changes, unless what others are known to have done explains it."""
        for change in changes:
            if not leads(self._steps(change.name), change.before, change.after):
                self._doubts.setdefault(change.name, cause)

    async def _weigh(self, rival: Rival, end: Snapshot) -> None:
        """Give each file that changed beside a rival to the one of the two that named it."""
        other = "another " * (rival.agent == self._opened.turn.agent) + rival.agent
        during = await self._snapshots.between(
            rival.since or self._opened.start, rival.until or end
        )
        for name, change in during.items():
            if change.before == change.after or not name.startswith(rival.within):
                continue
            ours = _is_named(name, rival.ours)
            theirs = _is_named(name, rival.theirs) or (rival.works_alone and not ours)
            if theirs and not ours and rival.since:
                if not leads(self._steps(name), change.before, change.after):
                    self._others[name].append(Save(name, change.before, change.after, rival.at))
                self._rivals_since.setdefault(name, rival.at)
            elif theirs or not ours:
                self._doubt([change], f"{other} was at work at the same time")

    async def _own(self, change: Change) -> Change:
        name, before = change.name, change.before
        doubt, steps = self._doubts.get(name), self._steps(name)
        while steps:
            # A reflog has only whole seconds, so a step that starts from this very text goes first.
            fits = (n for n, step in enumerate(steps) if blob_of(step.before) == blob_of(before))
            step = steps.pop(next(fits, 0))
            before, problem = await self._applied(step, before)
            doubt = doubt or problem
        change = replace(change, before=before, uncertain=doubt)
        return replace(change, review="gate") if await self._was_accepted(change) else change

    async def _applied(self, step: Save, start: Entry | None) -> tuple[Entry | None, str | None]:
        """Return the start with a step applied to it, and the doubt that a conflict leaves."""
        is_gits = any(step is each for each in self._brought.steps[step.name])
        if start and step.before and step.after:
            start, is_clean = await self._workspace.objects.merge(step.before, start, step.after)
            if is_clean:
                return start, None
        elif blob_of(start) in (blob_of(step.before), blob_of(step.after)):
            return step.after, None
        elif start and not is_gits:
            # The person deleted the file, or made it anew after the agent had deleted it.
            return step.after, None
        if not is_gits:
            return start, _MIXED
        # Uncommitted work that git destroyed exists nowhere else, so an undo must bring it back.
        return start, None if step.name in self._brought.uncommitted else _MIXED_BY_GIT

    async def _was_accepted(self, change: Change) -> bool:
        """Say whether the person accepted, at the gate, each step from its start to its end."""
        steps = [(old, new) for name, old, new in self._opened.accepted if name == change.name]
        before, after = change.before, change.after
        if not steps or (before and after and before.mode != after.mode):
            return False
        reached = {await self._digest(before)}
        for old, new in steps:
            if old in reached:
                reached.add(new)
        return await self._digest(after) in reached

    async def _digest(self, entry: Entry | None) -> str | None:
        data = await self._workspace.objects.get(entry) if entry else None
        return None if data is None else digest((await asyncio.to_thread(decode, data))[0])
