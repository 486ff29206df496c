"""Words what the model is told of a preview."""

from server.review import wording
from server.review.preview import Accepted, Preview, Rejected


def remarks(preview: Preview) -> list[str]:
    """The rejection with its reason, if there was one, and each comment."""
    outcome = preview.outcome
    if not isinstance(outcome, Accepted | Rejected):
        return []
    name = preview.display_path
    notes = [wording.comment(each, name, " of the proposal") for each in outcome.comments]
    if isinstance(outcome, Rejected):
        reason = f": {outcome.reason}" if outcome.reason else "."
        notes.insert(0, f"The user rejected the change to {name}{reason}")
    return notes


def about(preview: Preview) -> list[str]:
    """The remarks, and how the person corrected the text. An untouched accept gives no note."""
    outcome = preview.outcome
    if not isinstance(outcome, Accepted) or outcome.text == preview.proposed:
        return remarks(preview)
    correction = (
        f"The user corrected the change to {preview.display_path} before accepting it. "
        f"From your version to theirs:\n{wording.diff(preview.proposed, outcome.text)}"
    )
    return [correction, *remarks(preview)]
