"""Claude Code's commands, plans and questions. Each is a `PermissionRequest` beside a prompt."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from protocol.base import Model
from protocol.jsonrpc import parse_params
from server.agents import request_format
from server.gate.actions import Approve
from server.review.request import Subject
from server.review.text import BOM

SHELLS = ("Bash", "PowerShell")
QUESTION = "AskUserQuestion"
PLAN = "ExitPlanMode"


class _Shell(Model):
    command: str
    description: str | None = None


class _Plan(Model):
    plan: str = ""


def _suggested_rules(payload: dict[str, Any]) -> list[dict[str, Any]]:
    """The allow rules that its prompt offers. Other suggestions would change the mode too."""
    rules = []
    for suggestion in payload.get("permission_suggestions") or []:
        match suggestion:
            case {"type": "addRules", "behavior": "allow", "rules": list(offered)}:
                rules += [each for each in offered if isinstance(each, dict)]
    return rules


def _spelled(rule: dict[str, Any]) -> str:
    content = rule.get("ruleContent")
    return f"{rule.get('toolName')}({content})" if content else str(rule.get("toolName"))


def subject(payload: dict[str, Any]) -> Subject:
    tool = payload["tool_name"]
    given: Any = payload.get("tool_input")
    if tool == QUESTION:
        return request_format.questions(given, tool)
    if tool == PLAN:
        return Subject(kind="plan", text=parse_params(_Plan, given, tool).plan.removeprefix(BOM))
    if tool not in SHELLS:
        return request_format.permission(tool, given)
    shell = parse_params(_Shell, given, tool)
    rules = ", ".join(map(_spelled, _suggested_rules(payload)))
    return Subject(
        kind="command",
        text=shell.command,
        description=shell.description or "",
        always=f"{rules} in this conversation" if rules else None,
        warnings=["It runs outside the sandbox"] * bool(given.get("dangerouslyDisableSandbox")),
    )


def decision(payload: dict[str, Any], verdict: Approve) -> dict[str, Any]:
    """Word an approval. It always has the input, since a plan's is ignored without."""
    given = dict(payload["tool_input"])
    if payload["tool_name"] == PLAN:
        given["plan"] = verdict.text
    if payload["tool_name"] == QUESTION:
        texts = (each["question"] for each in given["questions"])
        given["answers"] = dict(zip(texts, map(", ".join, verdict.answers), strict=True))
    fields = {"behavior": "allow", "updatedInput": given}
    if verdict.always:
        # The suggestion itself would be written into the user's settings.
        update = {"type": "addRules", "behavior": "allow", "destination": "session"}
        fields["updatedPermissions"] = [{**update, "rules": _suggested_rules(payload)}]
    return fields


def own_report(home: Path, pid: int | None) -> Callable[[], bool | None]:
    """Build a test of whether Claude Code shows a prompt. It keeps its state in a file."""

    def is_waiting() -> bool | None:
        try:
            return bool(
                json.loads((home / f"sessions/{pid}.json").read_bytes())["status"] == "waiting"
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None

    return is_waiting
