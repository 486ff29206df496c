"""Keeps each session's stored form up to date, and knows which agent a session holds.

1. A session is stored as it starts, and until it is dismissed. Its program's exit does not remove
   it, since at a reboot the programs may end before the daemon does.
2. An agent's conversation is stored once it has been prompted: before that, it cannot be resumed.
   One that the person has cleared is stored no longer.
3. A new session may take the name of a resumable one. That one gets a number, unless it has
   nothing that the new one lacks.
4. A disk that cannot be written stops no session. It is then stored only in memory.
"""

import itertools
import re
import secrets
import shutil
import time
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

import psutil
import structlog

from protocol.limits import SESSIONS
from protocol.session import Start
from server.review.preview import Caller
from server.sessions import stored_command
from server.sessions.agent_options import Resuming
from server.sessions.store import Store, Stored

log = structlog.get_logger()

# An id goes on a command line, so it must not read as an option.
_CONVERSATION = re.compile(r"\w[\w.:-]{0,199}")


class Agent(Protocol):
    """What sessions need of an integration."""

    @property
    def plain_commands(self) -> frozenset[str]: ...
    @property
    def resuming(self) -> Resuming: ...
    @property
    def mention(self) -> Callable[[str, str], str]: ...
    @property
    def dialog_on_screen(self) -> str | None: ...


class _Speaker(NamedTuple):
    """The agent whose hooks a session's terminal was last heard from."""

    agent: str
    pid: int | None


def _is_active(pid: int | None) -> bool:
    """Whether a process runs, and has not been suspended to a shell."""
    try:
        gone = (psutil.STATUS_ZOMBIE, psutil.STATUS_STOPPED)
        return pid is not None and psutil.Process(pid).status() not in gone
    except psutil.NoSuchProcess:
        return False


def free_name(base: str, taken: Container[str]) -> str:
    numbered = (f"{base[:58]}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([base], numbered) if name not in taken)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.warning("cannot store a session", cause=str(error))


class Storing:
    """Follows what happens to the sessions. `is_listed` says whether the roster has a name."""

    def __init__(self, agents: Mapping[str, Agent], is_listed: Callable[[str], bool]) -> None:
        self._agents = agents
        self._is_listed = is_listed
        self.store = Store()
        # By the id of the stored session.
        self._speakers: dict[str, _Speaker] = {}

    def started(self, name: str, start: Start, taken: Container[str]) -> None:
        """Store a session that has just started. `taken` has the names of all the others."""
        earlier = self.store.by_name.get(name)
        if earlier and start.resumes:
            self._speakers.pop(earlier.id, None)
            self.change(name, started_at=time.time(), is_killed=False, is_indirect=False)
            return
        stored = self._describe(name, start)
        is_same = earlier and (earlier.command, earlier.folder) == (stored.command, stored.folder)
        if earlier and not (is_same or earlier.is_killed):
            self.change(name, name=free_name(name, taken))
        self.forget(name)
        with _writing():
            self.store.put(stored)
        gone = [each for each in self.store.by_name.values() if not self._is_listed(each.name)]
        gone.sort(key=lambda each: each.started_at)
        for each in [*gone[:-SESSIONS], *(each for each in gone if each.is_killed)]:
            self.forget(each.name)

    def change(self, old_name: str, /, **fields: object) -> None:
        if old_name in self.store.by_name:
            with _writing():
                self.store.change(old_name, **fields)

    def forget(self, name: str) -> None:
        if stored := self.store.by_name.get(name):
            self._speakers.pop(stored.id, None)
            with _writing():
                self.store.forget(name)

    def agent_of(self, name: str) -> str | None:
        """Return the name of the agent that reads a running session's keys, if one does."""
        if (stored := self.store.by_name.get(name)) is None:
            return None
        if stored.agent and not stored.is_indirect:
            return stored.agent
        speaker = self._speakers.get(stored.id)
        return speaker.agent if speaker and _is_active(speaker.pid) else None

    def heard(self, name: str, agent: str, caller: Caller, conversation: str | None) -> None:
        """Take a hook from a session's terminal. It has a conversation once that was prompted."""
        if (stored := self._spoken_for(name, agent, caller)) is None:
            return
        self._speakers[stored.id] = _Speaker(agent, caller.pid)
        is_news = conversation != stored.conversation
        if conversation and is_news and _CONVERSATION.fullmatch(conversation):
            self.change(name, **self._on_conversation(stored, agent, caller, conversation))

    def cleared(self, name: str, agent: str, caller: Caller) -> None:
        """Make a session resume on no conversation, since its agent has begun an empty one."""
        if (stored := self._spoken_for(name, agent, caller)) and stored.agent == agent:
            resuming = self._agents[agent].resuming
            arguments = stored_command.on_conversation(stored.arguments, resuming, None)
            self.change(name, conversation=None, arguments=arguments)

    def _spoken_for(self, name: str, agent: str, caller: Caller) -> Stored | None:
        """Return the stored session, unless the caller is an agent that its own one has started."""
        if (stored := self.store.by_name.get(name)) is None:
            return None
        speaker = self._speakers.get(stored.id)
        is_other = speaker and speaker.pid != caller.pid and _is_active(speaker.pid)
        is_foreign = stored.agent not in (None, agent) and not stored.is_indirect
        return None if is_other or is_foreign else stored

    def _on_conversation(
        self, stored: Stored, agent: str, caller: Caller, conversation: str
    ) -> dict[str, object]:
        """Return the fields that change. An agent that a shell started takes the shell's place."""
        resuming = self._agents[agent].resuming
        is_indirect = stored.is_indirect or not stored.agent
        moves = caller.folder and (is_indirect or resuming.needs_its_folder)
        options = [] if is_indirect else stored.arguments
        return {
            "agent": agent,
            "conversation": conversation,
            "is_indirect": is_indirect,
            "program": [agent] if is_indirect else stored.program,
            "arguments": stored_command.on_conversation(options, resuming, conversation),
            "folder": str(caller.folder) if moves else stored.folder,
        }

    def _describe(self, name: str, start: Start) -> Stored:
        words = start.command
        agent, end = self._find_agent(start)
        origin = stored_command.Origin(start.folder, start.environment)
        program = stored_command.of_program(words[:end], origin)
        options = stored_command.Reduced([], [])
        if agent:
            resuming = self._agents[agent].resuming
            options = stored_command.of_agent(words[end:], origin, resuming)
        return Stored(
            id=secrets.token_hex(8),
            name=name,
            started_at=time.time(),
            folder=start.folder,
            program=program.words,
            arguments=options.words,
            agent=agent,
            homes={
                home: start.environment.get(home)
                for each in ([self._agents[agent]] if agent else self._agents.values())
                for home in each.resuming.home_variables
            },
            left_out=[*program.left_out, *options.left_out],
        )

    def _find_agent(self, start: Start) -> tuple[str | None, int]:
        """Return the agent that a command runs, if only by `env`, and where its arguments start."""
        for end, word in enumerate(start.command, 1):
            name = Path(word).name
            if name in self._agents:
                runs = end == 1 or shutil.which(word, path=start.environment.get("PATH"))
                is_plain = self._agents[name].plain_commands & {*start.command[end : end + 1]}
                if runs and not is_plain:
                    return name, end
        return None, len(start.command)
