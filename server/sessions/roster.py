"""The sessions, by name: those that this daemon has started, and those that it has found."""

import asyncio
import re
import secrets
import socket
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import structlog

from protocol import holder
from protocol.errors import LimitError, SessionError
from protocol.holder import State
from protocol.limits import SESSIONS
from protocol.session import Killed, Resumable, SessionSummary, Start
from server.review.preview import Caller, Preview
from server.review.request import Request
from server.sessions import UNAVAILABLE, family, not_running, sockets
from server.sessions.session import Session
from server.sessions.storing import Agent, Storing, free_name
from server.system import paths

log = structlog.get_logger()

# How long a starting daemon waits for the holders' reports. One that is later is listed later.
_REPORT_SECONDS = 3
_END_SECONDS = 8
_IS_AVAILABLE = find_spec("pyghostty") is not None


def _readable(word: str) -> str:
    return word.encode(errors="replace").decode()


async def _wait_for_all(events: list[asyncio.Event], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for event in events:
                await event.wait()


class Sessions:
    """Starts, finds and ends sessions. `on_change` hears when a summary may have changed."""

    def __init__(
        self, prompts_on_screen: Sequence[str] = (), agents: Mapping[str, Agent] | None = None
    ) -> None:
        self._prompts_on_screen = prompts_on_screen
        # Every holder that is linked, also one that has yet to report or has been dismissed.
        self._linked: set[Session] = set()
        self._dismissed: set[Session] = set()
        self._by_name: dict[str, Session] = {}
        self.agents = agents or {}
        self._storing = Storing(self.agents, lambda name: name in self._by_name)
        self._starting = asyncio.Lock()
        self._is_stopping = False
        # Each ends what a lost holder left running. A task group would wrap the daemon's own
        # errors, and so hide why it could not start.
        self._ending_families: list[asyncio.Task[None]] = []
        self.on_change: list[Callable[[], None]] = []
        # These take a session's pid, and the address of a Neovim in which it has come into view.
        self.on_shown: list[Callable[[int, str], None]] = []

    @asynccontextmanager
    async def linked(self) -> AsyncIterator[None]:
        """Take up the holders that run. On the way out, those not ended are left running."""
        for file in self._storing.store.load().unreadable:
            log.warning("cannot read a stored session", file=str(file))
        self._changed()
        try:
            for path in paths.holder_sockets():
                if link := sockets.connect(path):
                    self._link(path, link)
            await _wait_for_all([each.is_known for each in self._linked], _REPORT_SECONDS)
            yield
        finally:
            for session in self._linked:
                session.let_go()
            await asyncio.gather(*self._ending_families)

    async def finish(self, *, ends_all: bool) -> None:
        """Start no more sessions. With `ends_all`, end every program and its holder."""
        async with self._starting:
            self._is_stopping = True
        if ends_all:
            for session in self._linked:
                session.end()
            await _wait_for_all([each.is_gone for each in self._linked], _END_SECONDS)

    def holder_pids(self) -> list[int]:
        return [each.holder.pid for each in self._linked if each.holder]

    def summaries(self) -> list[SessionSummary]:
        return [
            session.summary().model_copy(update={"agent": self._storing.agent_of(name)})
            for name, session in self._by_name.items()
        ]

    def resumable(self) -> list[Resumable]:
        return [each for each in self._storing.store.resumable() if each.name not in self._by_name]

    def agent_of(self, session: Session) -> str | None:
        return self._storing.agent_of(session.name)

    def get(self, name: str) -> Session:
        if name not in self._by_name:
            if any(each.name == name for each in self.resumable()):
                raise SessionError(not_running(name))
            names = f"There are: {', '.join(self._by_name)}" if self._by_name else "There are none"
            raise SessionError(f"No session is called {name[:100]!a}. {names}")
        return self._by_name[name]

    async def start(self, start: Start) -> Session:
        if not _IS_AVAILABLE:
            raise SessionError(UNAVAILABLE)
        if find_spec("pyghostty") is None:
            raise ImportError("pyghostty has gone since the daemon started")
        async with self._starting:
            if self._is_stopping:
                raise SessionError("The daemon is stopping")
            if len(self._by_name) >= SESSIONS:
                raise LimitError(f"The limit of {SESSIONS} sessions is reached; `kill` some")
            label = {
                "name": self._name(start),
                "command": list(map(_readable, start.command)),
                "folder": _readable(start.folder),
                "started_at": time.time(),
            }
            earlier = self._by_name.get(start.name or "")
            session = await self._start_holder(start, label)
            # One that is resumed takes the place of its exited self.
            if earlier:
                self._end(earlier)
            self._storing.started(session.name, start, self._names())
        self._changed()
        log.info("session started", name=session.name, pid=session.pid)
        return session

    async def _start_holder(self, start: Start, label: dict[str, object]) -> Session:
        path = paths.holders_folder() / secrets.token_hex(4)
        try:
            session = self._link(path, await sockets.start_holder(path))
        except OSError as error:
            raise SessionError(f"Cannot start a holder: {error}") from None
        ours = {"version": holder.VERSION, "label": label, "prompts": self._prompts_on_screen}
        await session.call("start", **dict(start), **ours)
        return session

    async def kill(self, session: Session) -> Killed:
        """End a running session, or dismiss one that has exited."""
        dismissed = session.state == "exited" or bool(session.problem)
        if dismissed:
            self._storing.forget(session.name)
            self._end(session)
            await _wait_for_all([session.is_gone], _END_SECONDS)
        else:
            self._storing.change(session.name, is_killed=True)
            await session.call("kill")
            await session.wait([])
        return Killed(session=session.summary(), dismissed=dismissed)

    def dismiss(self, name: str) -> None:
        if name in self._by_name and self._by_name[name].state == "exited":
            self._storing.forget(name)
            self._end(self._by_name[name])

    def _end(self, session: Session) -> None:
        self._dismissed.add(session)
        session.end()
        self._list()

    def _link(self, path: Path, link: socket.socket) -> Session:
        session = Session(path, link, self._heard_from)
        session.on_shown = self.on_shown
        self._linked.add(session)
        return session

    def _heard_from(self, session: Session) -> None:
        if session.is_gone.is_set():
            self._linked.discard(session)
            self._dismissed.discard(session)
            if session.is_known.is_set() and session.state != "exited":
                log.warning("a session's holder has gone", name=session.name)
                session.lose()
                self._ending_families.append(asyncio.create_task(family.end(session.pid)))
        elif session.problem:
            log.warning("cannot reach a session", cause=session.problem)
        self._list()

    def _list(self) -> None:
        known = [each for each in self._linked - self._dismissed if each.is_known.is_set()]
        self._by_name = {each.name: each for each in sorted(known, key=lambda s: s.started_at)}
        self._changed()

    def forget(self, name: str) -> Killed | None:
        """Take a resumable session off the list. Return None if there is none of that name."""
        if found := next((each for each in self.resumable() if each.name == name), None):
            self._storing.forget(name)
            self._changed()
        return Killed(session=found, dismissed=True) if found else None

    def rename(self, old: str, new: str) -> None:
        if old not in self._names():
            self.get(old)
        if new != old and new in self._names():
            raise SessionError(f"The name {new} is taken by another session")
        if new != old:
            # Only one that was killed can still have the name.
            self._storing.forget(new)
        if session := self._by_name.get(old):
            session.rename(new)
        self._storing.change(old, name=new)
        self._list()

    def heard(self, caller: Caller, agent: str, conversation: str, *, is_prompted: bool) -> None:
        """Note which agent, and which conversation, a session holds."""
        if session := self._of(caller):
            known = self.agent_of(session)
            self._storing.heard(session.name, agent, caller, conversation if is_prompted else None)
            if known != self.agent_of(session):
                self._changed()

    def cleared(self, caller: Caller, agent: str) -> None:
        """Note that a session's agent has left its conversation for an empty one."""
        if session := self._of(caller):
            self._storing.cleared(session.name, agent, caller)

    def follow(self, preview: Preview) -> None:
        """Tell an agent's session that one of its previews has opened or ended."""
        if session := self._of(preview.caller):
            session.follow_preview(preview.id, is_pending=preview.outcome is None)

    def follow_request(self, request: Request) -> None:
        """Count a session as waiting while a request keeps its agent's own prompt back."""
        if request.hides_prompt and (session := self._of(request.caller)):
            session.follow_request(request.id, is_pending=request.outcome is None)

    def hooked(self, caller: Caller, state: State) -> None:
        """Tell an agent's session what its latest hook shows of its state."""
        if session := self._of(caller):
            session.hooked(state)

    def name_of(self, caller: Caller) -> str | None:
        """Return the name of the session that an agent runs in."""
        return session.name if (session := self._of(caller)) else None

    def _of(self, caller: Caller) -> Session | None:
        # The newest first, as an exited one's pid may have been used again.
        sessions = reversed(self._by_name.values())
        return next((each for each in sessions if each.pid == caller.leader), None)

    def _names(self) -> set[str]:
        return {*self._by_name, *(each.name for each in self.resumable())}

    def _name(self, start: Start) -> str:
        if start.name in self._by_name:
            state = self._by_name[start.name].state
            if start.resumes and state == "exited":
                return start.name
            remedy = "; `kill` dismisses it" if state == "exited" else ""
            raise SessionError(
                f"The name {start.name} is taken by a session that is {state}{remedy}"
            )
        base = "-".join(re.findall(r"\w[\w.+]*", Path(start.command[0]).name))[:50] or "session"
        # A resumable session gives up the plain name, but no numbered one.
        return start.name or (free_name(base, self._names()) if base in self._by_name else base)

    def _changed(self) -> None:
        for listener in self.on_change:
            listener()
