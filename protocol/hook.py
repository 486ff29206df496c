"""The line with which a hook opens its connection. Its payload follows."""

import os
from dataclasses import dataclass
from typing import Self

from protocol.errors import InvalidRequestError


@dataclass(frozen=True)
class HookHeader:
    agent: str
    event: str
    # The agent's timeout for this hook in seconds, where that is not its default.
    timeout: int | None
    parent_pid: int
    claude_pid: int | None
    folder: str | None
    # $NVIM: the Neovim that the agent was started from.
    editor: str | None
    payload_bytes: int

    @classmethod
    def parse(cls, fields: list[bytes]) -> Self:
        """Each field is in hexadecimal, which the hook can write with no import."""
        try:
            texts = [os.fsdecode(bytes.fromhex(field.decode())) for field in fields]
            agent, event, timeout, parent, claude, folder, editor, size = texts
            return cls(
                agent[:100],
                event[:100],
                int(timeout) if timeout else None,
                int(parent),
                int(claude) if claude.isdecimal() else None,
                folder or None,
                editor or None,
                max(int(size), 0),
            )
        except ValueError:
            raise InvalidRequestError("The hook's header cannot be read") from None
