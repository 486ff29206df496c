"""A request as any reviewer gets it, and the decision that comes back."""

from typing import Literal

from pydantic import Field

from protocol.base import Model, ShortText, Text
from protocol.preview import Comment, Passage

# A "permission" is for any other tool, such as a fetch. It is answered in the agent.
RequestKind = Literal["command", "plan", "question", "permission"]
# "always" approves, and lets the agent do the like unasked for the rest of its conversation.
# "hand_back" leaves the request to the agent's own prompt.
Act = Literal["approve", "always", "answer", "refuse", "hand_back"]


class Option(Model):
    """One answer that a question offers."""

    label: str
    description: str = ""


class Question(Model):
    """One question of a request. Free text answers it as well as any option does."""

    text: str
    header: str = ""
    options: list[Option] = Field(default_factory=list)
    # Whether several options may be given.
    multiple: bool = False


class OfferedAct(Model):
    """Something that the person can do with a request, and the words for its button or key."""

    act: Act
    label: str


class RequestSummary(Model):
    """One request, as `status` lists it."""

    id: str
    kind: RequestKind
    agent: str
    # The whole command, the plan in Markdown, or the questions one to a line. Lines end in LF,
    # and characters that would not be seen are spelled out, as in <U+202E>.
    text: str
    owner: str
    # What the agent waits for, such as "asks to run a command". It follows the owner's name.
    title: str
    # With none, the request can be answered only in the agent's terminal.
    acts: list[OfferedAct]
    # The session that the agent runs in, if it runs in one.
    session: str | None = None


class ShownRequest(RequestSummary):
    """A request as a reviewer shows it. While it is pending, only `session` can change."""

    short_owner: str
    workspace: str
    # The start of `text`, as one line.
    brief: str
    # Labelled facts to show with the text, such as a command's folder and the files it writes.
    details: list[Passage]
    warnings: list[str]
    questions: list[Question]


class RequestId(Model):
    """Picks a pending request."""

    id: ShortText


class DecideRequest(RequestId):
    """The person's act on one request. It must be among the request's `acts`."""

    act: Act
    # A plan as corrected. Absent when it is untouched.
    text: Text | None = None
    # On a plan's lines.
    comments: list[Comment] = Field(default_factory=list)
    # With "refuse".
    reason: Text | None = None
    # With "answer", for each question: the labels of the chosen options, and any free text.
    answers: list[list[Text]] = Field(default_factory=list)
