"""Words what the model is told of a preview."""

from pathlib import Path

from server.review import wording
from server.review.preview import Accepted, Preview, Rejected


def _names(preview: Preview) -> list[Path]:
    """Either end of a symlink or of a move may be the one whose name makes the file private."""
    return [path for original in preview.originals for path in (original.path, original.named)]


def remarks(preview: Preview) -> list[str]:
    """The rejection with its reason, if there was one, and each comment."""
    outcome = preview.outcome
    if not isinstance(outcome, Accepted | Rejected):
        return []
    name = preview.display_path
    notes = [
        wording.comment(each, name, " of the proposal", *_names(preview))
        for each in outcome.comments
    ]
    if isinstance(outcome, Rejected):
        reason = f": {outcome.reason}" if outcome.reason else "."
        notes.insert(0, f"The user rejected the change to {name}{reason}")
    return notes


def about(preview: Preview) -> list[str]:
    """The remarks, and how the person changed the text. An untouched accept gives no note."""
    notes = remarks(preview)
    name = preview.display_path
    if isinstance(outcome := preview.outcome, Accepted):
        if preview.is_rebased:
            notes.append(f"{name} changed on disk, and the user merged your change with that.")
        if outcome.text != preview.proposed:
            headline = f"The user corrected the change to {name} before accepting it."
            difference = wording.diff(preview.proposed, outcome.text)
            notes.append(wording.with_diff(headline, difference, *_names(preview)))
    return notes


def can_quote(preview: Preview, corrected: str) -> bool:
    """Whether a note could show the model this correction."""
    return wording.may_quote(wording.diff(preview.proposed, corrected), *_names(preview))
