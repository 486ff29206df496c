"""What the model is told of the review of its turns.

These notes are stored with the turn. At the conversation's next prompt they join its outbox, and
they leave the turn once they have been delivered.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from server.review import wording
from server.turns.archive import Archive
from server.turns.recording.open_turns import is_gone
from server.turns.records import Change, ConversationId
from server.turns.undo.files import Step

_NAMES = 50
_STATES = {"created": "is removed", "deleted": "is back", "modified": "is as it was"}


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _NAMES:,} more"] if len(lines) > _NAMES else []
    return "".join(f"\n- {line}" for line in [*lines[:_NAMES], *more])


def _state(step: Step) -> str:
    change = step.change
    state = f"is {change.old_name} again" if change.old_name else _STATES[change.status]
    return f"{change.name} {state}" + ", but for later changes" * step.keeps_later_work


def undone(root: Path, steps: Sequence[Step], reason: str | None) -> list[str]:
    """A note for each file that was undone in part, and one for all that were undone whole."""
    notes = [
        wording.with_diff(
            f"The user undid part of your earlier change to {step.change.name}.",
            step.difference,
            *(root / name for name in step.change.names),
        )
        for step in steps
        if step.wanted
    ]
    if whole := [step for step in steps if not step.wanted]:
        if reason:
            # A note of its own goes first, and the others stay in the order of their events.
            files = whole[0].change.name + f" and {len(whole) - 1:,} more" * (len(whole) > 1)
            notes.append(f"The user undid your change to {files}. Their reason: {reason}")
        states = _listed([_state(step) for step in whole])
        notes.append(f"The user undid these earlier changes of yours:{states}")
    return notes


def taken_back(changes: Sequence[Change], reason: str | None) -> list[str]:
    """A note on how these changes stand, now that an undo of them was itself undone."""
    states = {"undone": "is undone again", "partly undone": "stands in part; read the file"}
    lines = [f"your change to {c.name} {states.get(c.review or '', 'stands')}" for c in changes]
    why = [f"The user took an undo back. Their reason: {reason}"] if reason else []
    return [*why, f"The user took an undo back:{_listed(lines)}"] if lines else []


@dataclass(frozen=True)
class StoredNote:
    """A note that is stored, so that it outlasts the daemon, until it is delivered."""

    # It is the same each time that the note is found.
    name: tuple[str, str]
    text: str
    remove: Callable[[], None]


def _remove(archive: Archive, turn_id: str, note: str) -> None:
    if (found := archive.get(turn_id)) and note in found[1].notes:
        workspace, turn = found
        turn.notes.remove(note)
        archive.spawn(workspace.history.save(turn))


def waiting(archive: Archive, name: ConversationId, folder: Path | None) -> Iterator[StoredNote]:
    """A conversation's notes. It inherits those of an agent of its kind that has exited there."""
    for workspace, turn in archive.turns():
        if not turn.notes or turn.session[0] != name[0]:
            continue
        is_heir = folder and folder.is_relative_to(workspace.root) and is_gone(turn.pid)
        place = "" if folder == workspace.root else f"(Paths start at {workspace.root}.) "
        for note in turn.notes if turn.session == name or is_heir else []:
            text = (place + note).encode(errors="replace").decode()
            yield StoredNote((turn.id, note), text, partial(_remove, archive, turn.id, note))
