"""What the control socket offers for sessions."""

from collections.abc import Callable
from typing import TypeVar

from protocol import session as models
from protocol.asking import Ask, MentionPlace
from protocol.base import Empty, Model
from protocol.errors import SessionError
from server.sessions import asking
from server.sessions.roster import Sessions
from server.system.rpc import Later, Methods

C = TypeVar("C")


def add_to(methods: Methods[C], sessions: Callable[[C], Sessions]) -> None:
    @methods.add("session/start", models.Start)
    async def _start(daemon: C, params: models.Start) -> Model:
        return (await sessions(daemon).start(params)).summary()

    @methods.add("session/list", Empty)
    async def _list(daemon: C, _: Empty) -> Model:
        return models.SessionList(
            sessions=sessions(daemon).summaries(), resumable=sessions(daemon).resumable()
        )

    @methods.add("session/rename", models.Rename)
    async def _rename(daemon: C, params: models.Rename) -> Model:
        sessions(daemon).rename(params.name, params.new_name)
        return Empty()

    @methods.add("session/kill", models.Named)
    async def _kill(daemon: C, params: models.Named) -> Model | Later:
        if forgotten := sessions(daemon).forget(params.name):
            return forgotten
        session = sessions(daemon).get(params.name)
        return Later(lambda: sessions(daemon).kill(session))

    @methods.add("session/dismiss", models.Named)
    async def _dismiss(daemon: C, params: models.Named) -> Model:
        if not sessions(daemon).forget(params.name):
            if sessions(daemon).get(params.name).state != "exited":
                raise SessionError(f"{params.name} is still running")
            sessions(daemon).dismiss(params.name)
        return Empty()

    _add_terminal_methods(methods, sessions)


def _add_terminal_methods(methods: Methods[C], sessions: Callable[[C], Sessions]) -> None:
    @methods.add("session/ask", Ask)
    async def _ask(daemon: C, params: Ask) -> Later:
        return Later(lambda: asking.ask(sessions(daemon), params))

    @methods.add("session/mention", MentionPlace)
    async def _mention(daemon: C, params: MentionPlace) -> Later:
        return Later(lambda: asking.mention(sessions(daemon), params))

    @methods.add("session/tail", models.Tail)
    async def _tail(daemon: C, params: models.Tail) -> Later:
        session = sessions(daemon).get(params.name)

        async def read() -> Model:
            return models.GridText(text=await session.call("tail", history=params.history))

        return Later(read)

    @methods.add("session/send", models.Send)
    async def _send(daemon: C, params: models.Send) -> Later:
        session = sessions(daemon).get(params.name)

        async def sent() -> Model:
            await session.call("send", text=params.text, enter=params.enter, force=params.force)
            return session.summary()

        return Later(sent)

    @methods.add("session/wait", models.Wait)
    async def _wait(daemon: C, params: models.Wait) -> Later:
        session = sessions(daemon).get(params.name)

        async def reached() -> Model:
            await session.wait(params.states)
            return session.summary()

        return Later(reached)
