"""Keeps a file for each shut gate, so that a crash opens none.

A hook that finds no daemon looks only at the files' names. The next daemon reads them, and takes
up each turn with its gate shut and the policy that it began with. A stop removes them all.
"""

from pathlib import Path
from typing import Literal

import structlog
from pydantic import ValidationError

from protocol.base import Model
from protocol.policy import Gate
from server import hook
from server.config import Config
from server.gate.conversation import Conversation
from server.gate.conversations import Conversations
from server.gate.policy import Policy, TurnPolicy
from server.review.preview import Caller
from server.system import paths

log = structlog.get_logger()


class _ShutGate(Model):
    version: Literal[1] = 1
    id: tuple[str, str]
    subagents: list[str]
    pid: int | None
    # What config.toml said at the turn's prompt.
    gate: Gate
    skip: list[str]
    record_turns: bool
    wait_for_reviewer: bool = False
    # The gate that the person had switched to.
    switched: Gate | None


def _folder() -> Path:
    return paths.state_folder() / hook.SHUT_GATES_FOLDER


def _files(conversation: Conversation) -> list[Path]:
    """One for each id under which the conversation's hooks call."""
    agent, own = conversation.id
    names = [own, *conversation.subagents] if agent and own else []
    return [_folder() / hook.gate_file_name(agent, name) for name in names]


class ShutGates:
    """Mirrors the conversations' gates on disk."""

    def __init__(self, conversations: Conversations, policy: Policy) -> None:
        self._conversations = conversations
        self._policy = policy
        conversations.on_gate.append(self._write)
        policy.on_switch.append(self.write_all)

    def restore(self) -> None:
        """Shut the gates that the last daemon left shut. Each opens at its next prompt."""
        for file in _folder().glob("*"):
            try:
                self._restore(_ShutGate.model_validate_json(file.read_bytes()))
            except (OSError, ValidationError) as error:
                log.warning("cannot read a shut gate", file=file.name, cause=type(error).__name__)
                file.unlink(missing_ok=True)

    def write_all(self) -> None:
        for conversation in self._conversations:
            if conversation.is_shut:
                self._write(conversation)

    def _restore(self, stored: _ShutGate) -> None:
        conversation = self._conversations.restore(stored.id, Caller(pid=stored.pid))
        conversation.subagents = set(stored.subagents)
        at_prompt = Config(
            stored.gate,
            stored.skip,
            stored.record_turns,
            wait_for_reviewer=stored.wait_for_reviewer,
        )
        conversation.policy = TurnPolicy(self._policy, at_prompt)
        # A switch to "agent" ends with its daemon, since forgetting it opens nothing.
        if stored.switched == "always":
            self._policy.switched = stored.switched

    def _write(self, conversation: Conversation) -> None:
        at_prompt = conversation.policy.at_prompt
        stored = _ShutGate(
            id=conversation.id,
            subagents=sorted(conversation.subagents),
            pid=conversation.caller.pid,
            gate=at_prompt.gate,
            skip=at_prompt.skip,
            record_turns=at_prompt.record_turns,
            wait_for_reviewer=at_prompt.wait_for_reviewer,
            switched=self._policy.switched,
        )
        try:
            for file in _files(conversation):
                if conversation.is_shut:
                    paths.write_private(file, stored.model_dump_json())
                else:
                    file.unlink(missing_ok=True)
        except (OSError, ValueError) as error:
            # The gate itself still holds for as long as this daemon lives.
            log.warning("cannot store a gate", cause=str(error))
