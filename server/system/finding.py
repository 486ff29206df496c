"""The result of one check, as `doctor` prints it and as `run` warns of it."""

from dataclasses import dataclass
from typing import Literal

RESTART = "Run `code-preview restart`."


@dataclass(frozen=True)
class Finding:
    """What a check says about one link in the chain from an agent to a reviewer."""

    # "broken" keeps edits from reaching a reviewer. A "note" is worth knowing, but does not.
    state: Literal["ok", "note", "broken"]
    link: str
    text: str
    remedy: str | None = None
