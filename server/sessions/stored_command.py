"""Makes the command that is stored for a session: it has no secret, and for an agent no prompt.

No pattern tells a password from any other word, as in `mysql -pX`. So a word is stored only if it
is known to be harmless: an option's bare name, the name of a file or a program, a common word such
as `run`, or the value of an agent's option that is a plain setting, such as its model.
"""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from server.review.privacy import holds_secret
from server.sessions.agent_options import Option, Resuming

# It stands for a word that was not stored, and that the command cannot do without.
MISSING = "[not stored]"

_OPTION_NAME = re.compile(r"-[a-zA-Z]|--[a-z-]*")
_ASSIGNMENT = re.compile(r"(--[a-z-]+|[A-Z_][A-Z0-9_]*)=(.*)", re.DOTALL)
_COMMON_WORD = re.compile(
    r"[01]|true|false|build|check|compose|console|dev|develop|exec|logs?|repl|run|serve|server"
    r"|shell|start|status|test|up|watch"
)
_SECRET = r"(?:(?<![a-z])|api)key|token|secret|passw(?:or)?d|credentials?|auth(?:orization)?"
_SECRET_NAME = re.compile(rf"(?:{_SECRET})(?![a-z])", re.IGNORECASE)
# A shorter value, such as "true", is part of too many harmless words.
_SHORTEST_SECRET = 8


class Origin(NamedTuple):
    """Where a command was started."""

    folder: str
    environment: Mapping[str, str]


class Reduced(NamedTuple):
    """The words to store, and the names of the options and variables that are missing from them."""

    words: list[str]
    left_out: list[str]


def _is_harmless(word: str, origin: Origin) -> bool:
    if assignment := _ASSIGNMENT.fullmatch(word):
        word = assignment[2]
    return bool(
        _OPTION_NAME.fullmatch(word)
        or _COMMON_WORD.fullmatch(word)
        # Unlike `Path.exists`, this takes a word that is too long for a file's name.
        or os.path.lexists(Path(origin.folder, word))
        or shutil.which(word, path=origin.environment.get("PATH"))
    )


def _has_known_secret(word: str, origin: Origin) -> bool:
    return holds_secret(word) or any(
        value in word
        for name, value in origin.environment.items()
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET and value[0] != "/"
    )


def of_program(words: list[str], origin: Origin) -> Reduced:
    """Reduce any command. A variable that `env` sets is left to whoever resumes it."""
    reduced = Reduced(words[:1], [])
    for word in words[1:]:
        variable = _ASSIGNMENT.fullmatch(word) if word[:1] != "-" else None
        if _is_harmless(word, origin):
            reduced.words.append(word)
        elif variable and Path(words[0]).name == "env":
            reduced.left_out.append(variable[1])
        else:
            reduced.words.append(MISSING)
    return reduced


def _may_store(option: Option, origin: Origin, agent: Resuming) -> bool:
    if option.use == "unclear" or any(_has_known_secret(word, origin) for word in option.words):
        return False
    return option.use != "open" or all(
        _is_harmless(value, origin) or re.fullmatch(agent.plain_values, value)
        for value in option.values
    )


def of_agent(arguments: list[str], origin: Origin, agent: Resuming) -> Reduced:
    """Reduce the arguments of an agent to its options."""
    reduced = Reduced([], [])
    for option in agent.options(arguments):
        if option.use == "once":
            continue
        if _may_store(option, origin, agent):
            reduced.words.extend(option.words)
        else:
            reduced.left_out.append(option.name)
    return reduced


def on_conversation(arguments: list[str], agent: Resuming, conversation: str | None) -> list[str]:
    """Make reduced arguments resume this conversation, or none, in place of any that they chose."""
    settings = [each for each in agent.options(arguments) if each.use in ("kept", "open")]
    chosen = agent.arguments(conversation) if conversation else []
    return [*(word for each in settings for word in each.words), *chosen]
