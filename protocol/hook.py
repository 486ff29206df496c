"""What a hook and the daemon say to each other. server/hook.py has the other side.

1. The hook sends one line, the header, and then the payload.
2. The daemon may send `wait SECONDS REPLY`: how long to wait, and the reply if it is lost.
3. The daemon sends `answer REPLY`.
4. The hook sends one byte, once it has given that reply to its agent.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from protocol.errors import InvalidRequestError


@dataclass(frozen=True)
class HookHeader:
    """What the hook knows besides the payload."""

    agent: str
    event: str
    # The agent's timeout for this hook in seconds, where that is not its default.
    timeout: int | None
    parent_pid: int
    folder: str | None
    payload_bytes: int
    variables: Mapping[str, str] = field(repr=False)

    @property
    def editor(self) -> str | None:
        """The address of the Neovim that the agent was started from."""
        return self.variables.get("NVIM") or None

    @classmethod
    def parse(cls, fields: list[bytes]) -> Self:
        """Each field is in hexadecimal, which the hook can write with no import."""
        try:
            texts = [os.fsdecode(bytes.fromhex(each.decode())) for each in fields]
            agent, event, timeout, parent, folder, size, variables = texts
            return cls(
                agent[:100],
                event[:100],
                int(timeout) if timeout else None,
                int(parent),
                folder or None,
                max(int(size), 0),
                dict(pair.partition("=")[::2] for pair in variables.split("\0")),
            )
        except ValueError:
            raise InvalidRequestError("The hook's header cannot be read") from None


@dataclass(frozen=True)
class HookEvent:
    """What an agent gave one run of its hook."""

    # The agent's own name for the event.
    name: str
    payload: dict[str, Any] = field(default_factory=dict, repr=False)
    # The hook's environment.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class HookReply:
    """What the hook gives its agent: JSON on standard output, an exit status, standard error."""

    output: dict[str, Any] = field(default_factory=dict)
    status: int = 0
    error: str = ""

    def encode(self) -> bytes:
        """One line, without its ending: the status, the error in hexadecimal, and the output."""
        output = json.dumps(self.output) if self.output else ""
        return f"{self.status} {self.error.encode(errors='replace').hex()} {output}".encode()
