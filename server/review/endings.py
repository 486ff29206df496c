"""Words what became of a preview, once for all reviewers."""

from protocol.preview import EndingKind, ShownEnding
from server.review.preview import Aborted, Accepted, Preview, Rejected

# The cause with which a stopping daemon aborts its previews.
STOPPED = "code-preview stopped before a decision; answer in the agent itself"

_WORDS: dict[EndingKind, str] = {
    "accepted": "{name} was accepted from {where}",
    "waiting": "{name} is accepted, and waits for the other files of its edit",
    "written": "{name} was written",
    "written_otherwise": "{name} was written, but not as it was accepted",
    "unconfirmed": "{name} was accepted, but {agent} has not written it",
    "denied": "{name} was denied",
    "rejected": "{name} was rejected",
    "withdrawn": "{name} was answered in the agent, or withdrawn",
    "lost": "{name} was lost with the daemon",
}
# "Written otherwise" is no warning, since a formatter causes it for every file. The gate gives one
# notice of it a turn.
_WARNINGS: set[EndingKind] = {"unconfirmed", "denied", "lost"}


def worded(preview: Preview, kind: EndingKind, cause: str = "") -> ShownEnding:
    where = preview.outcome.reviewer if isinstance(preview.outcome, Accepted) else None
    text = _WORDS[kind].format(name=preview.display_path, where=where, agent=preview.caller.name)
    return ShownEnding(
        id=preview.id,
        kind=kind,
        text=f"{text}: {cause}" if cause else text,
        where=where,
        warning=kind in _WARNINGS,
        last=kind not in ("accepted", "waiting"),
    )


def of_outcome(preview: Preview) -> ShownEnding:
    """The ending that the preview's outcome alone makes true."""
    match preview.outcome:
        case Accepted():
            return worded(preview, "accepted")
        case Rejected():
            return worded(preview, "rejected")
        case Aborted(cause=cause) if cause == STOPPED:
            return worded(preview, "lost")
        case Aborted(cause=cause):
            return worded(preview, "denied", cause)
    return worded(preview, "withdrawn")
