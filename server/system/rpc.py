"""The JSON-RPC dispatcher for one connection. Handlers return or raise; only this file replies."""

import asyncio
import itertools
from collections.abc import AsyncIterable, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import structlog

from protocol import jsonrpc
from protocol.base import Empty, Model
from protocol.errors import CallError, UnknownMethodError
from protocol.limits import CALLS_IN_FLIGHT

log = structlog.get_logger()

C = TypeVar("C")
P = TypeVar("P", bound=Model)
T = TypeVar("T")


@dataclass(frozen=True)
class Later:
    """A result to wait for while the connection goes on with its next message."""

    wait: Callable[[], Awaitable[Model]]
    # Makes `wait` return soon. It serves `notifications/cancelled`.
    cancel: Callable[[], None] | None = None


Handler = Callable[[C, P], Awaitable[Model | Later]]


class Methods(Generic[C]):
    """Handlers by name. Each takes a context of type C and its parsed parameters."""

    def __init__(self, unknown: Callable[[str], CallError] | None = None) -> None:
        self._unknown = unknown or (lambda name: UnknownMethodError(f"Unknown method: {name}"))
        self._handlers: dict[str, Handler[C, Any]] = {}
        self.models: dict[str, type[Model]] = {}

    def add(self, name: str, model: type[P]) -> Callable[[Handler[C, P]], Handler[C, P]]:
        def register(handler: Handler[C, P]) -> Handler[C, P]:
            if name in self._handlers:
                raise ValueError(f"{name} already has a handler")
            self._handlers[name] = handler
            self.models[name] = model
            return handler

        return register

    async def call(self, context: C, name: str, params: dict[str, Any] | None) -> Model | Later:
        if name not in self._handlers:
            raise self._unknown(name[:200])
        parsed = jsonrpc.parse_params(self.models[name], params, name)
        return await self._handlers[name](context, parsed)


async def guard(step: Callable[[], Awaitable[T]]) -> T | CallError:
    """Turn any failure into an error to reply with, so that no call goes unanswered."""
    try:
        return await step()
    except CallError as error:
        log.info("call refused", code=error.code, cause=str(error))
        # The traceback would keep the call's text alive while the reply waits to be sent.
        return error.with_traceback(None)
    except ImportError as error:
        log.warning("cannot load a part of the program", cause=str(error))
        return CallError(
            "code-preview's files have moved or changed since the daemon started. "
            "After `code-preview restart`, the daemon has the new ones"
        )
    except Exception as error:
        log.exception("call failed")
        return CallError(f"Internal error ({type(error).__name__}); see the daemon's log")


class Dispatcher(Generic[C]):
    """Runs handlers in the order of their messages, so that no close overtakes its open.

    Reading waits for sending, so a peer that does not read stalls only itself.
    """

    def __init__(
        self,
        methods: Methods[C],
        send: Callable[[str], Awaitable[None]],
        admit: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`admit` sees each call's method first, and refuses it by raising CallError."""
        self._methods = methods
        self._send = send
        self._admit = admit
        self._waiting: dict[asyncio.Task[None], tuple[int | str, Later]] = {}
        # Our own requests, by method. Only the answer to the latest of each is of use.
        self._asked: dict[str, tuple[int, Callable[[jsonrpc.Response], None]]] = {}
        self._ids = itertools.count(1)
        self._replying = asyncio.Lock()
        self._idle = asyncio.Event()
        self._idle.set()

    async def serve(self, context: C, frames: AsyncIterable[str | bytes]) -> None:
        """Return when the frames end. An error in `send` comes out in an ExceptionGroup."""
        try:
            async with asyncio.TaskGroup() as tasks:
                async for frame in frames:
                    self._idle.clear()
                    await self._receive(context, frame, tasks)
                    # Free the frame now: it may be large, and the next one hours away.
                    del frame
                    await self._wait_for_room()
                    self._idle.set()
                for task in self._waiting:
                    task.cancel()
        finally:
            self._idle.set()

    async def ask(
        self, method: str, params: Model, answered: Callable[[jsonrpc.Response], None]
    ) -> None:
        request_id = next(self._ids)
        self._asked[method] = (request_id, answered)
        await self._send(jsonrpc.request(request_id, method, params))

    async def flush(self) -> None:
        """Wait until every call that has arrived has had its reply."""
        while self._waiting or not self._idle.is_set():
            await (asyncio.wait(self._waiting) if self._waiting else self._idle.wait())

    async def _wait_for_room(self) -> None:
        # Let other connections run. Frames that are buffered already would come without a pause.
        await asyncio.sleep(0)
        while len(self._waiting) >= CALLS_IN_FLIGHT:
            await asyncio.wait(self._waiting, return_when=asyncio.FIRST_COMPLETED)
        # Queue behind the replies that the peer has yet to take.
        await self._replying.acquire()
        self._replying.release()

    async def _receive(self, context: C, frame: str | bytes, tasks: asyncio.TaskGroup) -> None:
        try:
            message = jsonrpc.parse(frame)
        except CallError as error:
            log.warning("bad message", cause=str(error))
            known = error.request_id if isinstance(error, jsonrpc.MalformedMessageError) else None
            await self._send(jsonrpc.failure(known, error))
            return
        outcome = await guard(lambda: self._handle(context, message))
        if not isinstance(message, jsonrpc.Request):
            # A notification gets no reply, so whatever would wait on its behalf is cancelled.
            if isinstance(outcome, Later) and outcome.cancel:
                outcome.cancel()
        elif isinstance(outcome, Later):
            task = tasks.create_task(self._reply_later(message.id, outcome))
            self._waiting[task] = (message.id, outcome)
            task.add_done_callback(self._waiting.pop)
        else:
            await self._reply(message.id, outcome)

    async def _handle(
        self, context: C, message: jsonrpc.Notification | jsonrpc.Response
    ) -> Model | Later:
        if isinstance(message, jsonrpc.Response):
            for request_id, answered in self._asked.values():
                if request_id == message.id:
                    answered(message)
        elif message.method == "notifications/cancelled":
            target = jsonrpc.parse_params(jsonrpc.Cancelled, message.params, message.method)
            for call_id, later in self._waiting.values():
                if call_id == target.request_id and later.cancel:
                    later.cancel()
        else:
            self._admit(message.method)
            return await self._methods.call(context, message.method, message.params)
        return Empty()

    async def _reply_later(self, request_id: int | str, later: Later) -> None:
        await self._reply(request_id, await guard(later.wait))

    async def _reply(self, request_id: int | str, outcome: Model | CallError) -> None:
        # Replies go one at a time, so that a peer that is stuck has only one buffered for it.
        async with self._replying:
            if isinstance(outcome, CallError):
                await self._send(jsonrpc.failure(request_id, outcome))
            else:
                await self._send(jsonrpc.result(request_id, outcome))
