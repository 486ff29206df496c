"""A request: something other than an edit that an agent waits for."""

import sys
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from protocol.errors import LimitError
from protocol.limits import REQUEST_CHARACTERS
from protocol.preview import Passage
from protocol.request import (
    Act,
    OfferedAct,
    Option,
    Question,
    RequestKind,
    RequestSummary,
    ShownRequest,
)
from server.review.explanation import passage
from server.review.owner import Owner
from server.review.preview import Accepted, Caller, Outcome, Rejected, Withdrawn, new_id

_TITLES: dict[RequestKind, str] = {
    "command": "asks to run a command",
    "plan": "has a plan to approve",
    "question": "has a question",
    "permission": "asks for a permission",
}
_LABELS: dict[RequestKind, dict[Act, str]] = {
    "command": {"approve": "Approve", "refuse": "Refuse"},
    "plan": {"approve": "Approve", "refuse": "Send back"},
    "question": {"answer": "Answer", "refuse": "Decline"},
}
# Letters and marks that draw as nothing. Python counts them as printable.
_BLANK_NAMES = ("VARIATION SELECTOR", "FILLER", "GRAPHEME JOINER", "INHERENT", "PATTERN BLANK")
# These shape emoji and several scripts, and in prose they can hide nothing that would run.
_JOINERS = "\u200c\u200d\ufe0f\u00a0"


def _is_invisible(character: str) -> bool:
    if character.isascii():
        return not character.isprintable() and character not in "\n\t"
    name = unicodedata.name(character, "")
    return not character.isprintable() or any(word in name for word in _BLANK_NAMES)


def spelled_out(text: str, *, is_prose: bool = False) -> str:
    """Replace each character that would not be seen, or would move others, with its number."""
    if is_prose:
        text = text.replace("\r\n", "\n")
    hidden = {c for c in set(text) if _is_invisible(c) and not (is_prose and c in _JOINERS)}
    return text.translate({ord(c): f"<U+{ord(c):04X}>" for c in hidden})


def _prose(text: str) -> str:
    return spelled_out(text, is_prose=True)


def _line(text: str) -> str:
    return " ".join(_prose(text).split())


def _shown_question(question: Question) -> Question:
    return Question(
        text=_line(question.text),
        header=_line(question.header),
        options=[
            Option(label=_line(each.label), description=_line(each.description))
            for each in question.options
        ],
        multiple=question.multiple,
    )


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What an agent asks of the person, in the agent's own text."""

    kind: RequestKind
    # The command, the plan, or what the permission is for.
    text: str = field(default="", repr=False)
    questions: Sequence[Question] = field(default=(), repr=False)
    # Why the agent wants it.
    description: str = field(default="", repr=False)
    # What an approval for the conversation would allow and for how long, if the agent offers one.
    always: str | None = None
    # What else an approval allows, such as running outside a sandbox.
    warnings: Sequence[str] = ()

    @property
    def length(self) -> int:
        """The characters in all of its texts."""
        texts = [self.text, self.description, self.always or "", *self.warnings]
        for question in self.questions:
            texts += [question.text, question.header]
            texts += [each.label + each.description for each in question.options]
        return sum(map(len, texts))


@dataclass(frozen=True)
class Granted(Accepted):
    """The person approved a request or answered its questions. `text` is a plan as corrected."""

    always: bool = False
    # For each question: the agent's own labels of the chosen options, and any free text.
    answers: Sequence[Sequence[str]] = field(default=(), repr=False)


@dataclass(frozen=True)
class Refused(Rejected):
    """The person refused a request, or sent a plan back."""

    # The plan as they had corrected it, if they had.
    corrected: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class HandedBack(Withdrawn):
    """The request is left to the agent's own prompt."""


@dataclass(eq=False, kw_only=True)
class Request:
    """A command, a plan or a question on the queue."""

    caller: Caller
    subject: Subject
    # The registry calls this exactly once.
    answer: Callable[[Outcome], None]
    # A hook waits for the decision. Otherwise only the agent's terminal can take one.
    is_answerable: bool = True
    # The agent shows its own prompt only once the hook has returned.
    hides_prompt: bool = False
    owner: Owner = field(default=Owner("agent"))
    session: str | None = None
    # Labels and texts, such as a command's folder.
    details: Sequence[tuple[str, str]] = field(default=(), repr=False)
    id: str = field(default_factory=new_id)
    outcome: Outcome | None = None
    # Each request has a caller of its own, so none replaces another.
    tab_name: str = "request"
    size: int = field(init=False)

    def __post_init__(self) -> None:
        if self.subject.length > REQUEST_CHARACTERS:
            raise LimitError(f"The request is past the limit of {REQUEST_CHARACTERS:,} characters")
        self.size = sys.getsizeof(self.subject.text)

    @property
    def kind(self) -> RequestKind:
        return self.subject.kind

    @property
    def title(self) -> str:
        """What the agent waits for. It quotes nothing, so it may leave the machine."""
        return _TITLES[self.subject.kind]

    @property
    def acts(self) -> list[OfferedAct]:
        if not self.is_answerable:
            return []
        labels = list(_LABELS[self.subject.kind].items())
        if always := self.subject.always:
            labels.insert(1, ("always", f"Approve, and allow {_line(always)}"))
        if self.hides_prompt:
            labels.append(("hand_back", "Answer in the terminal"))
        return [OfferedAct(act=act, label=label) for act, label in labels]

    def for_terminal(self) -> "Request":
        """A new request for the same subject, which only the agent's own prompt can answer."""
        return replace(self, id=new_id(), outcome=None, is_answerable=False, hides_prompt=False)

    def summary(self) -> RequestSummary:
        shown = self.shown()
        return RequestSummary(**{key: getattr(shown, key) for key in RequestSummary.model_fields})

    def shown(self) -> ShownRequest:
        subject = self.subject
        questions = list(map(_shown_question, subject.questions))
        text = "\n".join(each.text for each in questions) or spelled_out(
            subject.text, is_prose=subject.kind == "plan"
        )
        warnings = list(map(_line, subject.warnings))
        if subject.kind == "command" and text != subject.text:
            warnings.append("It holds invisible characters, which are spelled out as <U+…>")
        if not self.is_answerable:
            warnings.append(f"Only {self.caller.name}'s own terminal can take the answer")
        start = passage("", text)
        return ShownRequest(
            id=self.id,
            kind=subject.kind,
            agent=self.caller.name,
            text=text,
            owner=str(self.owner),
            title=self.title,
            acts=self.acts,
            session=self.session,
            short_owner=self.owner.name,
            workspace=str(self.caller.folder or ""),
            brief=start.brief if start else "",
            details=self._passages(),
            warnings=warnings,
            questions=questions,
        )

    def _passages(self) -> list[Passage]:
        facts = [("Description", self.subject.description), *self.details]
        return list(filter(None, (passage(label, _prose(text)) for label, text in facts)))
