"""What the model is told, with the next prompt, of the review of its turns."""

from collections.abc import Sequence
from pathlib import Path

from server.review.wording import joined
from server.turns.archive import Archive
from server.turns.recorder import is_gone
from server.turns.records import Change, Session
from server.turns.undo import Step

_NAMES = 50
_CHARACTERS = 40_000
_STATES = {"created": "is removed", "deleted": "is back", "modified": "is as it was"}


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _NAMES:,} more"] if len(lines) > _NAMES else []
    return "".join(f"\n- {line}" for line in [*lines[:_NAMES], *more])


def _state(step: Step) -> str:
    change = step.change
    state = f"is {change.old_name} again" if change.old_name else _STATES[change.status]
    return f"{change.name} {state}" + ", but for later changes" * step.keeps_later_work


def undone(steps: Sequence[Step], reason: str | None) -> list[str]:
    notes = [
        f"The user undid part of your earlier change to {step.change.name}. "
        f"From your version to theirs:\n{step.difference}"
        for step in steps
        if step.wanted
    ]
    if whole := [_state(step) for step in steps if not step.wanted]:
        why = f"\nTheir reason: {reason}" if reason else ""
        notes.append(f"The user undid these earlier changes of yours:{_listed(whole)}{why}")
    return notes


def taken_back(changes: Sequence[Change]) -> list[str]:
    states = {"undone": "is undone again", "partly undone": "stands in part; read the file"}
    lines = [f"your change to {c.name} {states.get(c.review or '', 'stands')}" for c in changes]
    return [f"The user took an undo back:{_listed(lines)}"] if lines else []


def take(archive: Archive, session: Session, folder: Path | None) -> str:
    """If a turn's own agent has exited, the next of its kind in that workspace is told."""
    notes = []
    for workspace, turn in archive.turns():
        if not turn.notes or turn.session[0] != session[0]:
            continue
        is_heir = folder and folder.is_relative_to(workspace.root) and is_gone(turn.pid)
        if turn.session == session or is_heir:
            if folder != workspace.root:
                notes.append(f"Paths in what follows start at {workspace.root}.")
            notes += turn.notes
            turn.notes = []
            archive.spawn(workspace.history.save(turn))
    text = joined(notes).encode(errors="replace").decode()
    return text[:_CHARACTERS] + "\n[cut here]" * (len(text) > _CHARACTERS)
