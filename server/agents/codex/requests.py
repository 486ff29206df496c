"""Codex's commands, questions and plans. Only a command can be answered from outside."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from protocol.base import Model
from protocol.hook import HookEvent
from protocol.jsonrpc import parse_params
from server.agents import request_format
from server.agents.integration import Origin
from server.agents.transcripts import newest_first, text_of
from server.gate.actions import Action, AskPerson, RequestEnd
from server.review.request import Subject

PATCH = "apply_patch"
SHELL = "Bash"
QUESTION = "request_user_input"
_PLAN = re.compile(r"<proposed_plan>\s*(.*)</proposed_plan>", re.DOTALL)


class _Shell(Model):
    command: str
    description: str | None = None


def has_a_person(event: HookEvent) -> bool:
    """Return whether Codex can put its prompt to anyone. The transcript's first line tells.

    Under `codex exec` every prompt fails, and that is what enforces a read-only sandbox.
    """
    try:
        with Path(event.payload["transcript_path"]).open("rb") as transcript:
            return bool(json.loads(transcript.readline())["payload"]["originator"] != "codex_exec")
    except (OSError, ValueError, KeyError, TypeError):
        # An ephemeral run has no transcript. Leaving the prompt to Codex is always safe.
        return False


def _turn_settings(event: HookEvent) -> dict[str, Any]:
    for record in newest_first(event.payload["transcript_path"]):
        match record:
            case {"type": "turn_context", "payload": dict(settings)}:
                return settings
    return {}


def permission(event: HookEvent, origin: Origin, key: str) -> AskPerson | None:
    """Translate a `PermissionRequest`, unless Codex's own automatic reviewer is to answer it."""
    if not has_a_person(event):
        return None
    settings = _turn_settings(event)
    if settings.get("approvals_reviewer") not in (None, "user"):
        return None
    # This event's folder is the command's own.
    origin = origin.copy()
    origin["project"] = origin.get("project") or settings.get("cwd")
    tool = event.payload["tool_name"]
    given = event.payload.get("tool_input")
    if tool == PATCH:
        return AskPerson(**origin, key=key, subject=Subject(kind="permission"), is_answerable=True)
    if tool != SHELL:
        return AskPerson(**origin, key=key, subject=request_format.permission(tool, given))
    shell = parse_params(_Shell, given, tool)
    subject = Subject(
        kind="command",
        text=shell.command,
        description=shell.description or "",
        warnings=["An approval may let it run outside the sandbox"],
    )
    return AskPerson(
        **origin,
        key=key,
        subject=subject,
        is_answerable=True,
        hides_prompt=True,
        powershell=sys.platform == "win32",
    )


def question(event: HookEvent, origin: Origin, key: str) -> Action | None:
    if event.name == "PostToolUse":
        return RequestEnd(**origin, key=key)
    if not has_a_person(event):
        return None
    subject = request_format.questions(event.payload.get("tool_input"), QUESTION)
    return AskPerson(**origin, key=key, subject=subject)


def plan(event: HookEvent, origin: Origin) -> AskPerson | None:
    """Find the plan with which a turn has stopped. Codex then asks whether to carry it out."""
    for record in newest_first(event.payload["transcript_path"]) if has_a_person(event) else ():
        match record:
            case {"type": "response_item", "payload": {"role": str(role), "content": content}}:
                found = role == "assistant" and _PLAN.search(text_of(content, "output_text"))
                if not found:
                    return None
                return AskPerson(**origin, key="plan", subject=Subject(kind="plan", text=found[1]))
    return None
