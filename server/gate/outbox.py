"""What a conversation's model has yet to be told.

Agents cut a long note, so one answer carries only so many bytes:

1. The person's own words go first. The other notes follow, oldest first.
2. Diffs share the room that is left, and are cut to fit. The model can read the file.
3. Nothing else is cut. What does not fit stays here for the next hook.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from server.gate.call import HookCall
from server.review.wording import CUT, DIFF_FOLLOWS, has_words, joined

_MOST_NOTES = 1000
_CONTINUES = " [continued in a later note]"
# What each note takes beside its text: the gap before it, and the sign that it was cut.
_MARGIN = 2 + len(CUT)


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

    @property
    def parts(self) -> tuple[str, str]:
        """What must arrive whole, and the diff that follows it, if there is one."""
        head, sign, diff = self.text.partition(DIFF_FOLLOWS)
        return (self.text, "") if has_words(self.text) else (head + sign, diff)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _start(text: str, size: int) -> str:
    """As many whole characters from the start of a text as fit into `size` bytes."""
    return text.encode(errors="replace")[:size].decode(errors="ignore")


def _with_diffs(notes: list[Note], room: int) -> str:
    """Join notes, with `room` bytes for all their diffs. The shortest are served first."""
    diffs = {note: diff for note in notes if (diff := note.parts[1])}
    for place, note in enumerate(sorted(diffs, key=lambda note: len(diffs[note]))):
        start = _start(diffs[note], room // (len(diffs) - place))
        room -= _size(start)
        diffs[note] = start + CUT * (len(start) < len(diffs[note]))
    return joined(note.parts[0] + diffs.get(note, "") for note in notes)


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

    def send(self, call: HookCall, notes: Iterable[Note], room: int) -> str:
        """Return a text of at most `room` bytes for a hook's answer, made of these notes."""
        due = [note for note in notes if note in self._notes and not note.is_on_its_way]
        due.sort(key=lambda note: not has_words(note.text))
        if due and _size(due[0].parts[0]) + _MARGIN > room:
            due = [self._split(due[0], room - _MARGIN - len(_CONTINUES))]
        sent = []
        for note in due:
            if (size := _size(note.parts[0]) + _MARGIN) > room:
                break
            room -= size
            note.is_on_its_way = True
            sent.append(note)
        call.on_answered.append(lambda delivered: self._settle(sent, delivered))
        return _with_diffs(sent, room)

    def _split(self, note: Note, size: int) -> Note:
        """Make a note of its own from the start of one that no answer could carry whole."""
        start = _start(note.text, size)
        note.text = note.text[len(start) :]
        first = Note(start + _CONTINUES, note.reader)
        self._notes.insert(self._notes.index(note), first)
        return first

    def _settle(self, sent: list[Note], delivered: bool) -> None:
        for note in sent:
            note.is_on_its_way = False
            if delivered and note in self._notes:
                self._notes.remove(note)
                if note.on_delivery:
                    note.on_delivery()
