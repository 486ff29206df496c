"""Opens a turn at its first snapshot, or opens again one whose agent goes on after its stop."""

from dataclasses import replace

from server.turns.recording import brought
from server.turns.records import OpenTurn, Save, Snapshot, Turn
from server.turns.store.workspace import Workspace


async def open_turn(
    workspace: Workspace, turn: Turn, start: Snapshot, at: float, earlier: Turn | None = None
) -> OpenTurn:
    """Open a turn at a snapshot that began at the time `at`, as `earlier` if that can go on."""
    opened = OpenTurn(turn, start, start, opened_at=at, checked_at=at)
    await brought.note_start(workspace, opened)
    if earlier and (steps := await _steps_back(workspace, earlier, start)) is not None:
        opened.turn = replace(earlier, pid=turn.pid, changes=[], trees=None, size=0, notes=[])
        opened.turn.unrecorded = {**earlier.unrecorded}
        opened.saves = steps
        opened.doubts = {n: c.uncertain for c in earlier.changes if c.uncertain for n in c.names}
        opened.was_announced = True
    return opened


async def _steps_back(workspace: Workspace, earlier: Turn, now: Snapshot) -> list[Save] | None:
    """Return the steps that take a turn's changes out of a snapshot, which then starts it again.

    Return None if any of its files is no longer as the turn left it.
    """
    steps = []
    for change in earlier.changes:
        steps.append(Save(change.name, change.after, None if change.old_name else change.before, 0))
        if change.old_name:
            steps.append(Save(change.old_name, None, change.before, 0))
    found = await workspace.snapshots.between(now, now, {step.name for step in steps})
    is_intact = all(s.name in found and found[s.name].after == s.before for s in steps)
    return steps if is_intact and not earlier.problem else None
