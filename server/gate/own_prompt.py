"""Observes whether an agent still waits at its own prompt.

An answer in the terminal fires no hook, and the tool may then run for minutes. So a prompt is over
at the first of these signs:

1. Its tool, its subagent or its turn has ended, or the agent's process has.
2. The agent's own report, or else its session's state, said "waiting" and no longer does.
3. With neither of those, the agent has started the command.
4. The agent goes on to another tool, and does not report that it still waits.
"""

import asyncio
import shlex
import time
from pathlib import PurePath

import psutil

from server.gate.actions import (
    Action,
    AgentStart,
    AskPerson,
    RequestEnd,
    SubagentEdge,
    ToolEnd,
    TurnEdge,
)
from server.gate.call import HookCall
from server.gate.running import keys_of
from server.gate.waiting import is_running
from server.sessions.roster import Sessions

# How long an agent may take to put its prompt up.
_DRAWING_SECONDS = 10.0
# Listing processes is slow, so it is done no more often than this.
_LISTING_SECONDS = 2.0


def _descendants(pid: int) -> set[psutil.Process]:
    try:
        return set(psutil.Process(pid).children(recursive=True))
    except psutil.Error:
        return set()


def _runs(process: psutil.Process, command: str) -> bool:
    """Whether a process is a shell that was given this command, or a program that it names."""
    try:
        program, *arguments = process.cmdline()
    except (psutil.Error, ValueError):
        return False
    is_part = shlex.join([PurePath(program).name, *arguments]) in command
    return is_part or any(command in argument for argument in arguments)


class OwnPrompt:
    """The prompt that an agent shows for one request."""

    def __init__(self, call: HookCall, action: AskPerson, sessions: Sessions) -> None:
        self._caller = call.caller
        self._action = action
        self._sessions = sessions
        # It cannot be up yet, since the agent waits for our hook or the request is being built.
        self.is_hidden = True
        # A process in another namespace is never seen running.
        self._pid = call.caller.pid if call.caller.pid == call.conversation.seen_pid else None
        self._asked_at = time.monotonic()
        self._has_waited = False
        self._was_waiting = False
        self._earlier_processes: set[psutil.Process] | None = None
        self._next_listing = 0.0

    def is_ended_by(self, event: Action) -> bool:
        """Whether a later event of the same conversation shows that this prompt has gone."""
        asked = self._action
        is_same_agent = event.subagent == asked.subagent
        match event:
            case TurnEdge():
                return is_same_agent or event.exits
            case SubagentEdge():
                return is_same_agent and not event.begins
            case RequestEnd():
                return is_same_agent and event.key == asked.key
            case ToolEnd() if is_same_agent and (asked.conversation, asked.key) in keys_of(event):
                return True
            case AskPerson() | AgentStart():
                return False
        if self.is_hidden or not is_same_agent:
            return False
        # Calls run side by side, so another's event may come before this prompt is up.
        is_due = self._has_waited or time.monotonic() > self._asked_at + _DRAWING_SECONDS
        is_waiting = asked.is_waiting()
        return is_waiting is None or (is_due and not is_waiting)

    async def is_over(self) -> bool:
        """Look once. The caller does so again and again."""
        if self._pid and not is_running(self._pid):
            return True
        if self.is_hidden:
            return False
        if (is_waiting := self._action.is_waiting()) is None:
            if (session := self._sessions.name_of(self._caller)) is None:
                return await self._has_started_command()
            is_waiting = self._sessions.get(session).state == "waiting"
        # One look is not enough, since an agent works for a moment between two of its prompts.
        is_over = self._has_waited and not self._was_waiting and is_waiting is False
        self._was_waiting = bool(is_waiting)
        self._has_waited |= self._was_waiting
        return is_over

    async def _has_started_command(self) -> bool:
        subject = self._action.subject
        if not self._pid or subject.kind != "command" or time.monotonic() < self._next_listing:
            return False
        self._next_listing = time.monotonic() + _LISTING_SECONDS
        processes = await asyncio.to_thread(_descendants, self._pid)
        if self._earlier_processes is None:
            self._earlier_processes = processes
        return any(_runs(each, subject.text) for each in processes - self._earlier_processes)
