"""What the model is told of a review, and those notes that wait for a hook to carry them."""

from collections.abc import Hashable

from server.review.preview import Accepted, Preview, Rejected
from server.review.wording import comment, diff, joined

_WAITING_NOTES, _WAITING_READERS = 20, 200


def about(preview: Preview) -> str:
    """Empty for an accept as proposed, and for a preview that nobody decided."""
    name = preview.display_path
    match preview.outcome:
        case Rejected(reason=reason, comments=comments):
            parts = [f"The user rejected the change to {name}" + (f": {reason}" if reason else ".")]
        case Accepted(text=text, comments=comments) if text != preview.proposed:
            parts = [
                f"The user corrected the change to {name} before accepting it. "
                f"From your version to theirs:\n{diff(preview.proposed, text)}"
            ]
        case Accepted(comments=comments):
            parts = []
        case _:
            return ""
    return joined([*parts, *(comment(each, name, " of the proposal") for each in comments)])


class Notes:
    """By reader: a session, or the pid of an agent that came over an IDE connection."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, list[str]] = {}

    def keep(self, reader: Hashable, note: str) -> None:
        if note:
            self._waiting[reader] = [*self._waiting.pop(reader, []), note][-_WAITING_NOTES:]
        if len(self._waiting) > _WAITING_READERS:
            del self._waiting[next(iter(self._waiting))]

    def take(self, *readers: Hashable) -> str:
        return joined(note for reader in readers for note in self._waiting.pop(reader, []))

    def follow(self, preview: Preview) -> None:
        """An IDE connection's answer has no room for a note, but says that it was rejected."""
        outcome = preview.outcome
        bare = isinstance(outcome, Rejected) and not outcome.has_words
        if preview.caller.pid and not preview.held and not bare:
            self.keep(preview.caller.pid, about(preview))
