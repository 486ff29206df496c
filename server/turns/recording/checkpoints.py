"""Notes what a snapshot in mid-turn shows that the turn's first and last ones would not.

A file keeps only the time of its latest change, so that is read at each tool's end.
"""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from server.turns.recording.activity import Activity, latest_meaning
from server.turns.records import Change, OpenTurn, Save, Snapshot, Stamp, blob_of
from server.turns.store.workspace import Workspace


def stamp(path: Path) -> Stamp | None:
    try:
        info = path.lstat()
    except OSError:
        return None
    return info.st_mode, info.st_ctime_ns


def changed_at(root: Path, name: str, since: float) -> float | None:
    """Return when a file last changed, if that was after `since`.

    A file that is gone, or came with its folder, changed only a folder above it.
    """
    path = root / name
    for place in (path, *path.parents[: name.rstrip("/").count("/") + 1]):
        if (found := stamp(place)) and latest_meaning(at := found[1] / 1e9) >= since:
            return at
    return None


def watch(opened: OpenTurn, paths: Iterable[Path]) -> None:
    """Note how the paths that a tool names stand, before it runs."""
    for path in paths:
        opened.watched.setdefault(str(path), stamp(path))


def changed_while_idle(opened: OpenTurn, activity: Activity, paths: Iterable[Path]) -> bool:
    """Say whether one of these has a change by someone else that no checkpoint has seen yet."""
    times = [(path, found[1] / 1e9) for path in paths if (found := stamp(path))]
    return activity.turn.reports_all_tools and any(
        at >= opened.checked_at and not activity.could_write(path, at) for path, at in times
    )


async def advance(
    workspace: Workspace, opened: OpenTurn, activity: Activity, snapshot: Snapshot, at: float
) -> None:
    """Make a snapshot, which began at the time `at`, the turn's latest checkpoint."""
    if activity.turn.reports_all_tools:
        changes = await workspace.snapshots.between(opened.checked, snapshot)
        root = workspace.root
        since = opened.checked_at
        times = await asyncio.to_thread(lambda: [_times(root, c, since) for c in changes.values()])
        for change, stamps in zip(changes.values(), times, strict=True):
            path = root / change.name
            if idle := [when for when in stamps if not activity.could_write(path, when)]:
                _note_idle(opened, change, idle[0])
            elif stamps and not any(map(activity.ran_command, stamps)):
                step = Save(change.name, change.before, change.after, stamps[0])
                activity.turn.edits.setdefault(path, []).append(step)
    opened.checked = snapshot
    opened.checked_at = at


def _times(root: Path, change: Change, since: float) -> list[float]:
    """Return when a file changed, and when its text did if a `chmod` or a move has come after."""
    if not (at := changed_at(root, change.name, since)):
        return []
    try:
        written = (root / change.name).lstat().st_mtime
    except OSError:
        return [at]
    is_rewritten = blob_of(change.before) != blob_of(change.after)
    return [at, written] if is_rewritten and since <= written < at else [at]


def _note_idle(opened: OpenTurn, change: Change, at: float) -> None:
    steps = opened.idle.get(change.name, [])
    if steps and steps[-1].after == change.before:
        steps = [*steps[:-1], Save(change.name, steps[-1].before, change.after, steps[-1].at)]
    else:
        steps = [*steps, Save(change.name, change.before, change.after, at)]
    opened.idle[change.name] = steps
