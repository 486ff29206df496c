"""The sessions, by name. It loads no grid until one is started."""

import asyncio
import gc
import re
import signal
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from protocol.errors import LimitError, SessionError
from protocol.limits import SESSIONS
from protocol.session import Killed, Resumable, SessionSummary, Start, State
from server.review.preview import Caller, Preview
from server.sessions import UNAVAILABLE
from server.sessions.storing import Agent, Storing, free_name

if TYPE_CHECKING:
    from server.sessions.session import Session

log = structlog.get_logger()


def _session_class() -> type["Session"]:
    try:
        from server.sessions.session import Session
    except (ImportError, OSError) as error:
        # A module of our own is missing only if the package has moved. The dispatcher says that.
        if isinstance(error, ModuleNotFoundError) and str(error.name).startswith("server."):
            raise
        raise SessionError(f"{UNAVAILABLE} ({error})") from None
    return Session


class Sessions:
    """Starts, finds and ends sessions. `on_change` hears when a summary may have changed."""

    def __init__(
        self, prompts_on_screen: Sequence[str] = (), agents: Mapping[str, Agent] | None = None
    ) -> None:
        self._prompts_on_screen = prompts_on_screen
        self._by_name: dict[str, Session] = {}
        self._storing = Storing(agents or {}, lambda name: name in self._by_name)
        self._starting = asyncio.Lock()
        self._tasks: asyncio.TaskGroup | None = None
        self.on_change: list[Callable[[], None]] = []

    @asynccontextmanager
    async def holding(self) -> AsyncIterator[None]:
        """Sessions can be started inside this block. On the way out, every program is ended."""
        for file in self._storing.store.load().unreadable:
            log.warning("cannot read a stored session", file=str(file))
        self._changed()
        async with asyncio.TaskGroup() as self._tasks:
            try:
                yield
            finally:
                async with self._starting:
                    self._tasks = None
                await asyncio.gather(*(each.program.end() for each in self._by_name.values()))

    def summaries(self) -> list[SessionSummary]:
        return [
            session.summary().model_copy(update={"agent": self._storing.agent_of(name)})
            for name, session in self._by_name.items()
        ]

    def resumable(self) -> list[Resumable]:
        return [each for each in self._storing.store.resumable() if each.name not in self._by_name]

    def agent_of(self, session: "Session") -> str | None:
        return self._storing.agent_of(session.name)

    def get(self, name: str) -> "Session":
        if name not in self._by_name:
            if any(each.name == name for each in self.resumable()):
                raise SessionError(f"{name} is not running. `session resume {name}` starts it")
            names = f"There are: {', '.join(self._by_name)}" if self._by_name else "There are none"
            raise SessionError(f"No session is called {name[:100]!a}. {names}")
        return self._by_name[name]

    async def start(self, start: Start) -> "Session":
        async with self._starting:
            if self._tasks is None:
                raise SessionError("The daemon is stopping")
            if len(self._by_name) >= SESSIONS:
                raise LimitError(f"The limit of {SESSIONS} sessions is reached; `kill` some")
            name = self._name(start)
            try:
                session = _session_class()(name, start, self._changed, self._prompts_on_screen)
            except OSError as error:
                raise SessionError(f"Cannot open a terminal: {error.strerror}") from None
            asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, self._resume)
            await session.start(start)
            # One that is resumed takes the place of its exited self.
            self._by_name.pop(name, None)
            self._by_name[name] = session
            self._storing.started(name, start, self._names())
            session.program.resume_if_stopped()
            self._tasks.create_task(session.run())
        log.info("session started", name=name, pid=session.program.pid)
        self._changed()
        return session

    async def kill(self, session: "Session") -> Killed:
        """End a running session, or dismiss one that has exited."""
        dismissed = session.state == "exited"
        if dismissed:
            self.dismiss(session.name)
        elif self._tasks:
            session.is_killed = True
            self._storing.change(session.name, is_killed=True)
            # It goes on to the end even if the caller leaves.
            self._tasks.create_task(session.program.end())
        await session.wait([])
        return Killed(session=session.summary(), dismissed=dismissed)

    def dismiss(self, name: str) -> None:
        if name in self._by_name and self._by_name[name].state == "exited":
            del self._by_name[name]
            self._storing.forget(name)
            # The collector does not count a grid's memory, and so would be in no hurry.
            asyncio.get_running_loop().call_later(1, gc.collect)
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
        self._storing.change(old, name=new)
        if session := self._by_name.get(old):
            session.name = new
            self._by_name = {each.name: each for each in self._by_name.values()}
        self._changed()

    def heard(self, caller: Caller, agent: str, conversation: str, *, is_prompted: bool) -> None:
        """Note which agent, and which conversation, a session holds."""
        if session := self._of(caller):
            known = self.agent_of(session)
            self._storing.heard(session.name, agent, caller, conversation if is_prompted else None)
            if known != self.agent_of(session):
                self._changed()

    def follow(self, preview: Preview) -> None:
        """Tell an agent's session that one of its previews has opened or ended."""
        if session := self._of(preview.caller):
            session.follow_preview(preview.id, is_pending=preview.outcome is None)

    def hooked(self, caller: Caller, state: State) -> None:
        """Tell an agent's session what its latest hook shows of its state."""
        if session := self._of(caller):
            session.hooked(state)

    def name_of(self, caller: Caller) -> str | None:
        """Return the name of the session that an agent runs in."""
        return session.name if (session := self._of(caller)) else None

    def _resume(self) -> None:
        for session in self._by_name.values():
            session.program.resume_if_stopped()

    def _of(self, caller: Caller) -> "Session | None":
        # The newest first, as an exited one's pid may have been used again.
        sessions = reversed(self._by_name.values())
        return next((each for each in sessions if each.program.pid == caller.leader), None)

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
