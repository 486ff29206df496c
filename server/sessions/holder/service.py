"""What a holder offers the daemon, on a socket in the state folder that only its user can reach.

The temporary and runtime folders would not do: one is swept, and the other goes at a logout.
"""

import asyncio
import json
import logging
import os
import signal
import socket
from collections.abc import Coroutine
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

from pyghostty import GhosttyError

from protocol import holder as wire
from protocol.errors import CallError, LimitError, SessionError
from server.sessions.channel import Channel
from server.sessions.holder import sending
from server.sessions.holder.attachment import Attachment
from server.sessions.holder.holder import Holder, begin
from server.sessions.holder.renewal import Kept, Renewal, inherited

log = logging.getLogger(__name__)

# How long an ending holder waits for its viewers to take the last screen.
_FAREWELL_SECONDS = 0.5


class _Service:
    """One holder's socket, its link to the daemon of the moment, and its viewers' connections."""

    _holder: Holder
    _running: asyncio.Task[None]

    def __init__(self, path: Path) -> None:
        self._path = path
        self._loop = asyncio.get_running_loop()
        self._listener: socket.socket | None = None
        self._links: set[Channel] = set()
        self._reported: wire.Report | None = None
        self._attachments: dict[Attachment, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_held = False
        self._ending = asyncio.Event()
        self._renewal = Renewal(str(path), self._keep)

    async def run(self, kept: Kept | None) -> None:
        self._loop.set_exception_handler(self._failed)
        self._loop.add_signal_handler(signal.SIGTERM, self._ending.set)
        if kept:
            self._recover(kept)
        else:
            self._link(socket.socket(fileno=0))
        try:
            await self._ending.wait()
            if self._is_held:
                await self._end()
        finally:
            self._path.unlink(missing_ok=True)
        # Nothing is left to save, and the daemon takes the link's end for the holder's.
        os._exit(0)

    async def _end(self) -> None:
        await self._holder.program.end()
        await asyncio.wait([self._running], timeout=_FAREWELL_SECONDS)
        if self._attachments:
            await asyncio.wait(self._attachments.values(), timeout=_FAREWELL_SECONDS)
        for attachment in self._attachments:
            attachment.say_exit()

    def _start_task(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """No task's failure may end the holder, since the program would end with it."""

        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self._failed(self._loop, {"message": "a task failed", "exception": error})

        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(done)
        return task

    def _failed(self, _loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if isinstance(error := context.get("exception"), GhosttyError):
            self._renewal.renew(str(error))
        log.error(context["message"], exc_info=error)

    def _hold(self, kept: Kept) -> None:
        self._holder = Holder(kept, self._report)
        self._is_held = True
        self._running = self._start_task(self._holder.run())

    # Renewal

    def _keep(self) -> Kept:
        self._listen()
        assert self._listener
        return {
            "version": 1,
            "holder": self._holder.keep(),
            "listener": inherited(self._listener.fileno()),
            "attachments": list(filter(None, (each.keep() for each in self._attachments))),
            "is_ending": self._ending.is_set(),
        }

    def _recover(self, kept: Kept) -> None:
        self._listen_on(socket.socket(fileno=kept["listener"]))
        self._hold(kept["holder"])
        self._holder.recover(kept["holder"]["screen"])
        for given in kept["attachments"]:
            self._attach(socket.socket(fileno=given["socket"]), given)
        if self._holder.is_killed:
            self._start_task(self._holder.program.end())
        if kept["is_ending"]:
            self._ending.set()

    # The link

    def _listen(self) -> None:
        """Make the socket, unless it is there. People remove the state folder."""
        if not self._path.exists():
            self._path.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._path.parent.mkdir(0o700, exist_ok=True)
            listener = socket.socket(socket.AF_UNIX)
            # The whole path may be too long for a socket's.
            with chdir(self._path.parent):
                listener.bind(self._path.name)
            listener.listen()
            self._listen_on(listener)

    def _listen_on(self, listener: socket.socket) -> None:
        if self._listener:
            self._loop.remove_reader(self._listener)
            self._listener.close()
        self._listener = listener
        self._loop.add_reader(listener, lambda: self._link(listener.accept()[0]))

    def _link(self, link: socket.socket) -> None:
        """Take a daemon's connection, or that of a command which only looks whether we run."""
        link.set_inheritable(False)
        channel: Channel = Channel(
            link,
            lambda _, call: self._hear(channel, call),
            lambda: self._unlink(channel),
        )
        self._links.add(channel)
        self._reported = None
        if self._is_held:
            self._report()

    def _unlink(self, channel: Channel) -> None:
        self._links.remove(channel)
        if self._is_held:
            self._listen()
        else:
            self._ending.set()

    def _tell(self, kind: bytes, message: object) -> None:
        for channel in self._links:
            channel.send(kind, json.dumps(message).encode())

    def _report(self) -> None:
        if not self._links:
            self._listen()
            return
        holder = self._holder
        report = wire.Report(
            version=wire.VERSION,
            holder_pid=os.getpid(),
            label=holder.label,
            pid=holder.program.pid,
            state=holder.own_state,
            exit_code=holder.exit_code,
            is_killed=holder.is_killed,
            columns=holder.grid.size.columns,
            rows=holder.grid.size.rows,
            viewers=len(holder.viewers),
        )
        if report != self._reported:
            self._reported = report
            self._tell(wire.REPORT, report)

    def _hear(self, daemon: Channel, call: bytes) -> None:
        self._start_task(self._answer(daemon, json.loads(call)))

    async def _answer(self, daemon: Channel, call: Kept) -> None:
        reply: Kept = {"error": "Internal error; see holders.log, beside the daemon's log"}
        try:
            reply = {"result": await self._do(daemon, call["method"], call["params"])}
            self._report()
        except (CallError, OSError) as error:
            reply = {"error": str(error), "is_limit": isinstance(error, LimitError)}
        finally:
            if call["id"]:
                daemon.send(wire.REPLY, json.dumps({"id": call["id"], **reply}).encode())
            if not self._is_held:
                self._ending.set()

    async def _do(self, daemon: Channel, method: str, params: Kept) -> str | None:
        match method:
            case "start" if params["version"] != wire.VERSION:
                raise SessionError("code-preview has been upgraded. Run `code-preview restart`")
            case "start":
                self._listen()
                self._hold(begin(params))
            case "view":
                self._attach(daemon.sockets.popleft(), params)
            case "tail":
                return self._holder.tail(**params)
            case "send":
                await sending.send(self._holder, **params)
            case "kill":
                self._holder.is_killed = True
                await self._holder.program.end()
            case "hooked":
                self._holder.hooked(params["state"])
            case "previews":
                self._holder.has_previews = params["are_pending"]
            case "label":
                self._holder.label = params
                for attachment in self._attachments:
                    attachment.say_name()
            case _:
                raise SessionError(f"This session's holder is too old for {method}")
        return None

    def _attach(self, link: socket.socket, given: Kept) -> None:
        link.set_inheritable(False)
        shown = partial(self._tell, wire.SHOWN)
        attachment = Attachment(self._holder, link, given, shown)
        self._attachments[attachment] = task = self._start_task(attachment.run())
        task.add_done_callback(lambda _: self._attachments.pop(attachment))


def run(path: str, kept: Kept | None) -> None:
    """Hold a session until SIGTERM. With `kept`, go on with the one that this process has."""
    logging.basicConfig(format="%(asctime)s holder %(process)d %(levelname)s: %(message)s")
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    async def serve() -> None:
        await _Service(Path(path)).run(kept)

    asyncio.run(serve())
