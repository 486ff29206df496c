"""Words for the model about the person's decision on a request."""

from server.review import wording
from server.review.request import Granted, Refused, Subject

_REFUSALS = {
    "command": "The user rejected this command, so it did not run.",
    "plan": "The user rejected this plan. Do not carry it out: revise it, and present it again.",
    "question": "The user declined to answer.",
}


def of(subject: Subject, outcome: Granted | Refused) -> str:
    """The reason for a refusal, or what the person said along with an approval, if anything."""
    comments = [wording.comment(each, "your plan") for each in outcome.comments]
    if isinstance(outcome, Granted):
        return wording.joined(comments)
    notes = [_REFUSALS[subject.kind]]
    if outcome.reason:
        notes[0] += f" Their reason: {outcome.reason}"
    if outcome.corrected is not None:
        difference = wording.diff(subject.text, outcome.corrected)
        comments.append(wording.with_diff("The user corrected the plan.", difference))
    return wording.joined([*notes, *comments])
