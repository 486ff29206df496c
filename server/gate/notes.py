"""Words what the model is told of a preview."""

from pathlib import Path

from server.review import wording
from server.review.preview import Accepted, Preview, Rejected


def names(preview: Preview) -> list[Path]:
    """Either end of a symlink or of a move may be the one whose name makes the file private."""
    return [path for original in preview.originals for path in (original.path, original.named)]


def remarks(preview: Preview) -> list[str]:
    """The rejection with its reason, if there was one, and each comment."""
    outcome = preview.outcome
    if not isinstance(outcome, Accepted | Rejected):
        return []
    name = preview.display_path
    notes = [wording.comment(each, name, " of the proposal", *names(preview)) for each in outcome.comments]
    if isinstance(outcome, Rejected):
        reason = f": {outcome.reason}" if outcome.reason else "."
        notes.insert(0, f"The user rejected the change to {name}{reason}")
    return notes


def about(preview: Preview) -> list[str]:
    """The remarks, and how the person corrected the text. An untouched accept gives no note."""
    outcome = preview.outcome
    if not isinstance(outcome, Accepted) or outcome.text == preview.proposed:
        return remarks(preview)
    headline = f"The user corrected the change to {preview.display_path} before accepting it."
    difference = wording.diff(preview.proposed, outcome.text)
    return [*remarks(preview), wording.with_diff(headline, difference, *names(preview))]
