"""Writes a turn's record, from what is known of it and a last snapshot.

A turn may be recorded several times under one id: when someone looks at it, when its agent stops,
and when work in the background ends.
"""

import asyncio
import time
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from server.turns.recording import checkpoints, moved_in, unrecorded
from server.turns.recording.activity import Activity
from server.turns.recording.attribution import Attribution
from server.turns.records import Change, OpenTurn, Snapshot, Turn
from server.turns.store import folder_changes
from server.turns.store.workspace import Workspace

_UNHOOKED = "it changed while {} ran without its hooks"
T = TypeVar("T")


async def record(
    workspace: Workspace,
    opened: OpenTurn,
    activity: Activity,
    end: Snapshot,
    at: float,
    *,
    interrupted: bool,
) -> Turn | None:
    """Store the turn up to a snapshot that began at the time `at`, unless it changed nothing.

    Return it if there is news to tell of it.
    """
    await workspace.store_saves()
    # The turn may go on, so its own checkpoint stays that of its last tool event.
    final = replace(opened, idle={**opened.idle})
    await checkpoints.advance(workspace, final, activity, end, at)
    attribution = Attribution(workspace, final, activity.turn.commits)
    changes = await attribution.changes(end, at, opened.checked if interrupted else None)
    earlier = workspace.history.get(opened.turn.id)
    if earlier and opened.is_resting and await attribution.explains_all(opened.checked, end):
        # Its record stands, with what the person has undone of it since.
        return None
    if opened.is_unhooked:
        changes = [replace(c, uncertain=_UNHOOKED.format(opened.turn.agent)) for c in changes]
    left_out = await unrecorded.find(workspace, opened, activity, end, {c.name for c in changes})
    if not (changes or left_out):
        left_out = await unrecorded.brought(
            workspace, opened, activity, end, attribution.brought_names
        )
    notes = earlier.notes if earlier else []
    turn = replace(opened.turn, ended=time.time(), notes=notes, unrecorded=left_out)
    turn.ending = "interrupted" if interrupted else "stopped"
    if changes or opened.start.extras != end.extras:
        await workspace.describe(turn, changes, opened.start, end)
        await moved_in.doubt(workspace, turn, opened.start, end, activity.turn)
    turn.folders = _from_earlier(opened.turn.folders, turn.folders)
    turn.attributes = _from_earlier(opened.turn.attributes, turn.attributes)
    has_folders = await asyncio.to_thread(_sort_out_folders, workspace.root, turn, opened, activity)
    if not (changes or notes or left_out or has_folders):
        await workspace.history.remove(opened.turn.id)
        return None
    turn.changes = _with_reviews(turn.changes, earlier)
    if earlier and opened.was_announced and _outline(turn) == _outline(earlier):
        # It keeps its place in the history, behind the turns that have ended since.
        return None
    await workspace.history.save(turn)
    return turn


def _from_earlier(
    earlier: dict[str, tuple[T, T]], later: dict[str, tuple[T, T]]
) -> dict[str, tuple[T, T]]:
    """Join the pairs of before and after from the two parts of a turn that was opened again."""
    return later | {name: (pair[0], later.get(name, pair)[1]) for name, pair in earlier.items()}


def _sort_out_folders(root: Path, turn: Turn, opened: OpenTurn, activity: Activity) -> bool:
    """Drop the empty folders that someone else made. Say whether the agent changed any folder."""
    found = False
    for step in folder_changes.own_steps(turn):
        at = checkpoints.changed_at(root, step.name, opened.start_time)
        is_own = step.name in opened.turn.folders or not activity.turn.reports_all_tools
        if is_own or (at and activity.could_write(root / step.name, at)):
            found = True
        elif step.before is None:
            del turn.folders[step.name]
    return found


def _outline(turn: Turn) -> object:
    changes = [(c.names, c.before, c.after, c.uncertain) for c in turn.changes]
    return changes, turn.unrecorded, turn.folders, turn.ending


def _with_reviews(changes: list[Change], earlier: Turn | None) -> list[Change]:
    """What was reviewed in an earlier record of the turn stays so, unless it changed again."""
    seen = {c.name: c for c in (earlier.changes if earlier else []) if c.review}
    return [
        replace(change, review="kept" if old.kept else old.review)
        if (old := seen.get(change.name)) and old.now == change.after and old.review != "undone"
        else change
        for change in changes
    ]
