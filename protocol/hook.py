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
    folder: str | None
    payload_bytes: int
    # $NVIM: the Neovim that the agent was started from.
    editor: str | None
    claude_pid: int | None
    claude_project: str | None

    @classmethod
    def parse(cls, fields: list[bytes]) -> Self:
        """Each field is in hexadecimal, which the hook can write with no import."""
        try:
            texts = [os.fsdecode(bytes.fromhex(field.decode())) for field in fields]
            agent, event, timeout, parent, folder, size, editor, claude, project = texts
            # Other agents inherit Claude Code's variables when it starts them.
            is_claude = agent == "claude"
            return cls(
                agent[:100],
                event[:100],
                int(timeout) if timeout else None,
                int(parent),
                folder or None,
                max(int(size), 0),
                editor or None,
                int(claude) if is_claude and claude.isdecimal() else None,
                project if is_claude and project else None,
            )
        except ValueError:
            raise InvalidRequestError("The hook's header cannot be read") from None
