"""Makes the command that is stored for a session: it has no secret, and for an agent no prompt."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from server.review.privacy import holds_secret
from server.sessions.agent_options import Resuming

# It stands for a secret that the command cannot do without.
MISSING = "[secret]"

_SECRET = r"(?:(?<![a-z])|api)key|token|secret|passw(?:or)?d|credentials?|auth(?:orization)?"
_SECRET_NAME = re.compile(rf"(?:{_SECRET})(?![a-z])", re.IGNORECASE)
# As in `--api-key=X`, `TOKEN=X`, a header or JSON. Whatever X looks like, it is not stored.
_SECRET_VALUE = re.compile(
    rf"""(?:{_SECRET})(?![a-z])[\w-]{{0,40}}\\?["']?\s*[:=]""", re.IGNORECASE
)
_SECRET_FLAG = re.compile(rf"-[\w-]*(?:{_SECRET})", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"([A-Z_][A-Z0-9_]*)=")
# A shorter value, such as "true", is part of too many harmless words.
_SHORTEST_SECRET = 8


class Reduced(NamedTuple):
    """The words to store, and the names of the options and variables that are missing from them."""

    words: list[str]
    left_out: list[str]


def _secret_places(words: list[str], environment: Mapping[str, str]) -> set[int]:
    values = [
        value
        for name, value in environment.items()
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET and value[0] != "/"
    ]
    return {
        place
        for place, word in enumerate(words)
        if holds_secret(word)
        or _SECRET_VALUE.search(word)
        or any(value in word for value in values)
        or (place and _SECRET_FLAG.fullmatch(words[place - 1]) and not word.startswith("-"))
    }


def of_program(words: list[str], environment: Mapping[str, str]) -> Reduced:
    """Reduce any command. A variable that `env` sets is left to whoever resumes it."""
    secret = _secret_places(words, environment)
    reduced = Reduced([], [])
    for place, word in enumerate(words):
        if place not in secret:
            reduced.words.append(word)
        elif words[0].rpartition("/")[2] == "env" and (variable := _ASSIGNMENT.match(word)):
            reduced.left_out.append(variable[1])
        else:
            reduced.words.append(MISSING)
    return reduced


def of_agent(arguments: list[str], environment: Mapping[str, str], agent: Resuming) -> Reduced:
    """Reduce the arguments of an agent to its options."""
    reduced = Reduced([], [])
    for option in agent.options(arguments):
        if option.use == "once":
            continue
        if option.use == "unclear" or _secret_places(option.words, environment):
            reduced.left_out.append(option.name)
        else:
            reduced.words.extend(option.words)
    return reduced


def on_conversation(arguments: list[str], agent: Resuming, conversation: str) -> list[str]:
    """Make reduced arguments resume this conversation, in place of any that they chose."""
    kept = [word for each in agent.options(arguments) if each.use == "kept" for word in each.words]
    return [*kept, *agent.arguments(conversation)]
