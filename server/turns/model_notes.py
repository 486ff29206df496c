"""What the model is told, with the next prompt, of the review of its turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from server.turns.archive import Archive
from server.turns.open_turns import is_gone
from server.turns.records import Change, Session
from server.turns.undo import Step

_NAMES = 50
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


@dataclass(frozen=True)
class StoredNote:
    """A note that is kept with its turn, so that it outlasts the daemon, until it is delivered."""

    archive: Archive
    # The turn's id, and the note as it is stored.
    name: tuple[str, str]
    text: str

    def remove(self) -> None:
        turn_id, note = self.name
        if (found := self.archive.get(turn_id)) and note in found[1].notes:
            workspace, turn = found
            turn.notes.remove(note)
            self.archive.spawn(workspace.history.save(turn))


def waiting(archive: Archive, name: Session, folder: Path | None) -> Iterator[StoredNote]:
    """A conversation's notes. It inherits those of an agent of its kind that has exited there."""
    for workspace, turn in archive.turns():
        if not turn.notes or turn.session[0] != name[0]:
            continue
        is_heir = folder and folder.is_relative_to(workspace.root) and is_gone(turn.pid)
        place = "" if folder == workspace.root else f"(Paths start at {workspace.root}.) "
        for note in turn.notes if turn.session == name or is_heir else []:
            text = (place + note).encode(errors="replace").decode()
            yield StoredNote(archive, (turn.id, note), text)
