"""What a conversation's model has yet to be told."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from server.gate.call import HookCall
from server.review.wording import joined

_MOST_NOTES = 1000


@dataclass(eq=False)
class Note:
    """One thing to tell the model."""

    text: str
    # The subagent that it is for, or "" for the main agent. None is whichever calls next.
    reader: str | None = None
    # For a note that is also stored elsewhere: its name there, and how to remove it there.
    stored_as: Hashable = None
    on_delivery: Callable[[], None] | None = None
    is_on_its_way: bool = False


class Outbox:
    """Notes leave with a hook's answer, and are forgotten only once the agent has that answer."""

    def __init__(self) -> None:
        self._notes: list[Note] = []

    def add(self, notes: Iterable[Note]) -> list[Note]:
        """Return the notes that were added: an empty one is not, nor one that is here already."""
        stored = {note.stored_as for note in self._notes} - {None}
        added = [note for note in notes if note.text and note.stored_as not in stored]
        self._notes = [*self._notes, *added][-_MOST_NOTES:]
        return added

    def waiting(self, reader: str | None = None) -> list[Note]:
        """The notes for this reader, or without one all of them."""
        return [n for n in self._notes if reader is None or n.reader in (None, reader)]

    def send(self, call: HookCall, notes: Iterable[Note]) -> str:
        """Return the text of these notes for a hook's answer, less any that another has taken."""
        sent = [note for note in notes if note in self._notes and not note.is_on_its_way]
        for note in sent:
            note.is_on_its_way = True
        call.on_answered.append(lambda delivered: self._settle(sent, delivered))
        return joined(note.text for note in sent)

    def _settle(self, sent: list[Note], delivered: bool) -> None:
        for note in sent:
            note.is_on_its_way = False
            if delivered and note in self._notes:
                self._notes.remove(note)
                if note.on_delivery:
                    note.on_delivery()
