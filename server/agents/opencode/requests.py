"""OpenCode's prompts other than an edit's. The plugin tells when each comes, and when it goes."""

import sys
from pathlib import Path
from typing import Any

from pydantic import Field

from protocol.base import Model
from protocol.hook import HookEvent
from protocol.jsonrpc import parse_params
from server.agents import request_format
from server.agents.integration import Origin
from server.gate.actions import Action, AskPerson, RequestEnd
from server.review.request import Subject

_ASKED = "request.asked"
EVENTS = (_ASKED, "request.ended")


class _Prompt(Model):
    id: str
    # A prompt with questions has none.
    permission: str | None = None
    patterns: list[str] = Field(default_factory=list)
    # The patterns that "Allow always" would allow.
    always: list[str] = Field(default_factory=list)
    metadata: dict[str, Any] = Field(default_factory=dict)


class _Arguments(Model):
    command: str | None = None
    description: str | None = None
    workdir: str | None = None


def translate(event: HookEvent, origin: Origin, major: int) -> Action:
    given = event.payload.get("request")
    prompt = parse_params(_Prompt, given, event.name)
    if event.name != _ASKED:
        return RequestEnd(**origin, key=prompt.id)
    arguments = _Arguments()
    if prompt.permission in ("bash", "shell"):
        # Version 2 names the command only in the call.
        fields = (event.payload.get("args") or {}) | prompt.metadata
        arguments = parse_params(_Arguments, fields, event.name)
    if prompt.permission is None:
        subject = request_format.questions(given, event.name)
    elif arguments.command is not None:
        how_long = "until OpenCode exits" if major == 1 else "in this project from now on"
        origin["folder"] = str(Path(origin["folder"] or "", arguments.workdir or ""))
        subject = Subject(
            kind="command",
            text=arguments.command,
            description=arguments.description or "",
            always=f"{', '.join(prompt.always)} {how_long}" if prompt.always else None,
        )
    else:
        subject = Subject(kind="permission", text=" ".join([prompt.permission, *prompt.patterns]))
    return AskPerson(
        **origin,
        key=prompt.id,
        subject=subject,
        # Version 2 gives a plugin no way to answer a question.
        is_answerable=subject.kind == "command" or (subject.kind == "question" and major == 1),
        is_waiting=lambda: True,
        powershell=sys.platform == "win32",
    )


def of_edit(origin: Origin, key: str) -> AskPerson:
    """Describe an edit's prompt. It is up until its tool ends or fails."""
    subject = Subject(kind="permission")
    return AskPerson(
        **origin, key=key, subject=subject, is_answerable=True, is_waiting=lambda: True
    )
