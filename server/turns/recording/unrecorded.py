"""Names what a turn changed that its record cannot hold, and says why."""

import asyncio
import stat
from collections.abc import Collection, Iterable
from pathlib import Path

from server.turns.recording.activity import Activity, latest_meaning
from server.turns.recording.checkpoints import changed_at, stamp
from server.turns.records import OpenTurn, Snapshot
from server.turns.store.extras import Extras
from server.turns.store.git_data import GIT_DATA, GitData
from server.turns.store.workspace import Workspace

# A build can write thousands of ignored files, none of which a tool named.
_MOST_UNNAMED = 20
_OUTSIDE = "it is outside the workspace"


async def find(
    workspace: Workspace,
    opened: OpenTurn,
    activity: Activity,
    end: Snapshot,
    recorded: Collection[str],
) -> dict[str, str]:
    """Return each such path with its cause, for `Turn.unrecorded`."""
    snapshots = workspace.snapshots
    found = {**opened.turn.unrecorded, **await snapshots.unrecorded(opened.start, end)}
    old, new = await snapshots.extras(opened.start), await snapshots.extras(end)
    root = workspace.root

    def with_causes(names: Iterable[str]) -> dict[str, str]:
        causes = {n: _OUTSIDE if n[0] == "/" else snapshots.why_missed(n, old, new) for n in names}
        return {name: cause for name, cause in causes.items() if cause}

    def look() -> dict[str, str]:
        named = with_causes(_named_and_changed(workspace, opened) - {*recorded}) | found
        named |= _repositories(root, old, new, opened, activity)
        # Running tests fills ignored folders, which is worth a word only if nothing else changed.
        ignored = (old.unseen | new.unseen) - {*named, *recorded}
        others = {name for name in ignored if not (name.endswith("/") and (recorded or named))}
        return named | with_causes(_written(root, others, opened, activity)[:_MOST_UNNAMED])

    return dict(sorted((await asyncio.to_thread(look)).items()))


async def brought(
    workspace: Workspace, opened: OpenTurn, activity: Activity, end: Snapshot, names: list[str]
) -> dict[str, str]:
    """Name what the agent's own pull or checkout changed, in a turn that did nothing else.

    That is still a turn, so that an undo does not take the one before it.
    """
    differing = await workspace.snapshots.between(opened.start, end) if names else {}
    changed = {*names} & differing.keys()
    written = await asyncio.to_thread(_written, workspace.root, changed, opened, activity)
    return dict.fromkeys(written[:_MOST_UNNAMED], "git brought it as the agent moved HEAD")


def _repositories(
    root: Path, old: Extras, new: Extras, opened: OpenTurn, activity: Activity
) -> dict[str, str]:
    """Name the repositories that the agent made or removed, since an undo takes only their files.

    A new worktree or submodule has only a pointer to its data, and its files count as git's.
    """
    # A snapshot of version 1 does not list its checkouts.
    if old.folders is None:
        return {}
    gone = [top for top in old.heads.keys() - new.heads.keys() if not stamp(root / top / ".git")]
    come = [top for top in new.heads.keys() - old.heads.keys() if not old.hides(top)]
    made = [top for top in come if (root / top / ".git").is_dir()]
    return {
        name: GIT_DATA
        for name in (f"{top}.git" for top in gone + made)
        if (at := changed_at(root, name, opened.start_time))
        and activity.could_write(root / name, at)
    }


def _named_and_changed(workspace: Workspace, opened: OpenTurn) -> set[str]:
    """Return what tools named and has changed, spelled as the keys of `Turn.unrecorded`."""
    found = set()
    for spelled, before in [*opened.watched.items()]:
        now = stamp(path := Path(spelled))
        kind = stat.S_IFMT((now or before or (0, 0))[0])
        if now != before and kind not in (stat.S_IFCHR, stat.S_IFIFO) and path != workspace.root:
            found.add((workspace.name_of(path) or spelled) + "/" * (kind == stat.S_IFDIR))
    return found


def _written(root: Path, names: set[str], opened: OpenTurn, activity: Activity) -> list[str]:
    """Return those of the names that changed while one of the agent's commands ran."""
    git_data, found = GitData(root), []
    for name in sorted(names):
        # One that is still there, with an old time, has not changed even if its folder has.
        if (now := stamp(root / name)) and latest_meaning(now[1] / 1e9) < opened.start_time:
            continue
        at = changed_at(root, name, opened.start_time)
        if at and activity.could_write(root / name, at) and not git_data.covers(name.rstrip("/")):
            found.append(name)
    return found
