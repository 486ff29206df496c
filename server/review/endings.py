"""Words what became of a preview or a request, once for all reviewers."""

from protocol.preview import EndingKind, ShownEnding
from server.review.preview import Aborted, Accepted, Preview, Rejected
from server.review.request import HandedBack, Request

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


def of_request(request: Request) -> ShownEnding:
    """A request's only ending. It says what was decided, and nothing of what the agent then did."""
    subject = request.subject.kind
    kind: EndingKind = "withdrawn"
    fate = "was answered in the agent, or withdrawn"
    where: str | None = None
    match request.outcome:
        case Accepted():
            where = request.outcome.reviewer
            kind = "accepted"
            fate = f"was {'answered' if subject == 'question' else 'approved'} from {where}"
        case Rejected():
            kind = "rejected"
            fate = "was sent back" if subject == "plan" else "was refused"
        case HandedBack():
            fate = "is left to its own prompt"
        case Aborted():
            kind = "lost"
            fate = "is left to its own prompt, since the daemon has stopped"
    text = f"{request.owner.name}'s {subject} {fate}"
    return ShownEnding(
        id=request.id, kind=kind, text=text, where=where, warning=kind in _WARNINGS, last=True
    )
