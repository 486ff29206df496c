"""Words a workspace's undos for the overview, and finds the turn that each belongs under."""

from collections.abc import Sequence
from pathlib import Path

from protocol.web import ListedUndo
from server.turns.records import Turn

_NAMED_FILES = 2


def _names(undo: Turn) -> str:
    names = [change.name for change in undo.changes] or list(undo.folders)
    more = len(names) - _NAMED_FILES
    return ", ".join(names[:_NAMED_FILES]) + (f" and {more:,} more" if more > 0 else "")


def listed(root: Path, history: Sequence[Turn]) -> list[ListedUndo]:
    """List the undos in this history, newest first. One that took an undo back is a redo."""
    by_id = {turn.id: turn for turn in history}
    found = []
    for undo in reversed(history):
        if not (turn_id := undo.undoes):
            continue
        is_redo = False
        while (earlier := by_id.get(turn_id)) and earlier.undoes:
            turn_id = earlier.undoes
            is_redo = not is_redo
        found.append(
            ListedUndo(
                id=undo.id,
                workspace=str(root),
                turn=turn_id,
                text=f"{'Redo' if is_redo else 'Undo'} in {_names(undo)}",
                ended=undo.ended,
                taken_back={change.review for change in undo.changes} == {"undone"},
            )
        )
    return found
