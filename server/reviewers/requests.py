"""Deciding a request, by the same rules in Neovim, on the page and on the command line.

This is the only code that approves one, and it takes one request's id and an act that the request
offers. No way of accepting previews leads here.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from protocol.base import Model
from protocol.errors import InvalidParamsError, UnknownPreviewError
from protocol.preview import Decided, ShownEnding
from protocol.request import DecideRequest, RequestId
from server.review.comments import on_agents_text
from server.review.preview import Comment, Outcome
from server.review.registry import Registry
from server.review.request import Granted, HandedBack, Refused, Request
from server.review.reviewer import Reviewers
from server.system.rpc import Methods

C = TypeVar("C")


class RequestDecisions:
    """Decides pending requests."""

    def __init__(self, registry: Registry, reviewers: Reviewers) -> None:
        self._requests = registry.requests
        self._reviewers = reviewers

    def pending(self, request_id: str) -> Request:
        """Return a pending request, or raise with what became of it."""
        if request := self._requests.find(request_id):
            return request
        ending = self._reviewers.endings.get(request_id)
        fate = f": {ending.text}" if ending else ""
        raise UnknownPreviewError(f"No pending request has the id {request_id}{fate}")

    def decide(self, decision: DecideRequest, reviewer: str) -> ShownEnding:
        """End a request, or raise and leave it pending. `reviewer` says where the person is."""
        request = self.pending(decision.id)
        offered = [each.act for each in request.acts]
        if decision.act not in offered:
            only = f"It takes only: {', '.join(offered)}" if offered else "Answer in its terminal"
            raise InvalidParamsError(f"{request.owner.name} {request.title}. {only}")
        self._requests.end(request, _outcome(request, decision, reviewer))
        return self._reviewers.endings[request.id]


def add_to(methods: Methods[C], decisions: Callable[[C], RequestDecisions], reviewer: str) -> None:
    """Add the `request/` methods. `reviewer` names the place, as in "the web page"."""

    @methods.add("request/show", RequestId)
    async def _show(context: C, params: RequestId) -> Model:
        return decisions(context).pending(params.id).shown()

    @methods.add("request/decide", DecideRequest)
    async def _decide(context: C, params: DecideRequest) -> Model:
        return Decided(ending=decisions(context).decide(params, reviewer))


def _outcome(request: Request, decision: DecideRequest, reviewer: str) -> Outcome:
    if decision.act == "hand_back":
        return HandedBack()
    shown = request.shown().text
    text = shown if decision.text is None else decision.text
    is_corrected = text.rstrip("\n") != shown.rstrip("\n")
    if is_corrected and request.subject.kind != "plan":
        raise InvalidParamsError("Only a plan can be corrected. Refuse with a reason instead")
    comments = decision.comments
    if decision.act == "refuse":
        comments = on_agents_text(comments, text, shown)
    said = tuple(Comment.of(Path(request.kind), each) for each in comments)
    if decision.act == "refuse":
        return Refused(decision.reason, said, corrected=text if is_corrected else None)
    if is_corrected and not text.strip():
        raise InvalidParamsError("The plan is empty. Send it back instead")
    return Granted(
        text if is_corrected else request.subject.text,
        reviewer,
        said,
        always=decision.act == "always",
        answers=_answers(request, decision.answers),
    )


def _answers(request: Request, given: list[list[str]]) -> list[list[str]]:
    """Check that each question has its answer, and spell each label as the agent did."""
    questions = request.shown().questions
    if len(given) != len(questions):
        raise InvalidParamsError(
            f"Each question takes one answer: {len(questions)} asked, {len(given)} given"
        )
    answers = []
    for asked, shown, texts in zip(request.subject.questions, questions, given, strict=True):
        labels = {a.label: b.label for a, b in zip(shown.options, asked.options, strict=True)}
        if not (parts := [labels.get(text, text) for text in texts if text.strip()]):
            raise InvalidParamsError(f"This question has no answer yet: {shown.text}")
        if not shown.multiple and sum(text in labels for text in texts) > 1:
            raise InvalidParamsError(f"This question takes only one option: {shown.text}")
        answers.append(parts)
    return answers
