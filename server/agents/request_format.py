"""What several agents' requests have in common: the form of a question, and of a permission."""

import json
from typing import Any

from pydantic import AliasChoices, Field

from protocol.base import Model
from protocol.jsonrpc import parse_params
from protocol.request import Option, Question
from server.review.request import Subject


class _Question(Model):
    question: str
    header: str = ""
    options: list[Option] | None = None
    multiple: bool = Field(False, validation_alias=AliasChoices("multiple", "multiSelect"))


class _Questions(Model):
    questions: list[_Question] = Field(min_length=1)


def questions(given: Any, tool: str) -> Subject:
    """Read a tool's input of the form `{"questions": [{"question", "options", ...}]}`."""
    asked = [
        Question(text=q.question, header=q.header, options=q.options or [], multiple=q.multiple)
        for q in parse_params(_Questions, given, tool).questions
    ]
    return Subject(kind="question", questions=asked)


def permission(tool: str, given: Any) -> Subject:
    """Describe the call of a tool that we know nothing more of."""
    return Subject(kind="permission", text=f"{tool} {json.dumps(given, ensure_ascii=False)}")
