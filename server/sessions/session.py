"""A session as the daemon sees it: its holder's last report, and the link to that holder."""

import asyncio
import itertools
import json
import signal
import socket
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import psutil

from protocol import holder as wire
from protocol.errors import LimitError, SessionError
from protocol.holder import State
from protocol.session import SessionSummary
from server.sessions import sockets
from server.sessions.channel import Channel
from server.system import paths, processes

# These calls do no harm if made twice, so they are made again after a holder has renewed itself.
_REPEATABLE = ("tail", "kill")


class Session:
    """The daemon's end of one holder. It has a name, a pid and a state once `is_known` is set."""

    _report: wire.Report

    def __init__(
        self, path: Path, link: socket.socket, changed: Callable[["Session"], None]
    ) -> None:
        """`changed` is called when its state or previews change, and when it has gone."""
        self._path = path
        self._changed = changed
        self._channel = Channel(link, self._hear, self._reconnect)
        self._is_new_link = True
        self._numbers = itertools.count(1)
        self._replies: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._label: dict[str, Any] = {}
        self._previews: list[str] = []
        self._requests: set[str] = set()
        self._state_changed = asyncio.Event()
        # Locked from a prompt's paste until its Enter.
        self.typing = asyncio.Lock()
        self.is_known = asyncio.Event()
        self.is_gone = asyncio.Event()
        self.holder: psutil.Process | None = None
        self.on_shown: list[Callable[[int, str], None]] = []

    @property
    def id(self) -> str:
        """The same under any name, and for every daemon."""
        return self._path.name

    @property
    def name(self) -> str:
        return str(self._label["name"])

    @property
    def started_at(self) -> float:
        return float(self._label["started_at"])

    @property
    def pid(self) -> int:
        return self._report["pid"]

    @property
    def _has_pending(self) -> bool:
        return bool(self._previews or self._requests)

    @property
    def state(self) -> State:
        state = self._report["state"]
        return "waiting" if self._has_pending and state != "exited" else state

    @property
    def problem(self) -> str | None:
        if not self.is_known.is_set() or self._report["version"] == wire.VERSION:
            return None
        return (
            f"{self.name} runs on, but its holder speaks version {self._report['version']} of the "
            f"link, and this daemon version {wire.VERSION}. To reach it, run `restart` with the "
            f"code-preview that started it; `code-preview session kill {self.name}` ends it"
        )

    def summary(self) -> SessionSummary:
        report = self._report
        return SessionSummary(
            name=self.name,
            started_as=self._label.get("started_as"),
            command=self._label["command"],
            folder=self._label["folder"],
            pid=self.pid,
            state=self.state,
            exit_code=report["exit_code"],
            killed=True if report["is_killed"] and self.state == "exited" else None,
            previews=list(self._previews),
            columns=report["columns"],
            rows=report["rows"],
            viewers=report["viewers"],
            problem=self.problem,
        )

    async def call(
        self, method: str, passed: socket.socket | None = None, /, **params: object
    ) -> Any:
        """Return the holder's result. Its report of what the call changed has come by then."""
        reply = await self._ask(method, params, passed)
        if not reply and method in _REPEATABLE:
            reply = await self._ask(method, params, passed)
        if not reply:
            raise SessionError(f"The session's holder has failed; see {paths.holders_log_file()}")
        if "error" in reply:
            raise (LimitError if reply.get("is_limit") else SessionError)(reply["error"])
        return reply["result"]

    async def _ask(
        self, method: str, params: object, passed: socket.socket | None
    ) -> dict[str, Any]:
        """Return the reply, or an empty one if the link is lost."""
        if self.problem:
            raise SessionError(self.problem)
        if self.is_gone.is_set():
            return {}
        number = next(self._numbers)
        self._replies[number] = asyncio.get_running_loop().create_future()
        self._send(number, method, params, passed)
        try:
            return await self._replies[number]
        finally:
            del self._replies[number]

    def rename(self, name: str) -> None:
        if self.problem:
            raise SessionError(self.problem)
        self._label.setdefault("started_as", self.name)
        self._label["name"] = name
        self._send(None, "label", self._label)

    def hooked(self, state: State) -> None:
        self._send(None, "hooked", {"state": state})

    def follow_preview(self, preview_id: str, *, is_pending: bool) -> None:
        self._previews = [each for each in self._previews if each != preview_id]
        self._previews += [preview_id] if is_pending else []
        self._announce_pending()

    def follow_request(self, request_id: str, *, is_pending: bool) -> None:
        (self._requests.add if is_pending else self._requests.discard)(request_id)
        self._announce_pending()

    def _announce_pending(self) -> None:
        self._send(None, "previews", {"are_pending": self._has_pending})
        self._announce()

    async def wait(self, states: Collection[State]) -> None:
        """Wait until it is in one of these states, or has exited."""
        while self.state != "exited" and self.state not in states:
            await self._state_changed.wait()

    def end(self) -> None:
        """Tell the holder to end its program and go. A holder of any version understands this."""
        try:
            if self.holder:
                self.holder.terminate()
                self.holder.resume()
        except psutil.NoSuchProcess:
            return

    def let_go(self) -> None:
        """Close the link, and leave the holder for the next daemon."""
        self._channel.close()

    def _send(
        self, number: int | None, method: str, params: object, passed: socket.socket | None = None
    ) -> None:
        if not self.problem:
            call = {"id": number, "method": method, "params": params}
            self._channel.send(wire.CALL, json.dumps(call).encode(), passed)

    def _hear(self, kind: bytes, payload: bytes) -> None:
        if kind == wire.REPORT:
            before = self.state if self.is_known.is_set() else None
            self._report = json.loads(payload)
            self._label = self._label or self._report["label"]
            self.holder = self.holder or processes.find(self._report["holder_pid"])
            self.is_known.set()
            if self._is_new_link:
                # What the holder has heard may be the last daemon's, or from before its renewal.
                self._is_new_link = False
                self._send(None, "label", self._label)
                self._send(None, "previews", {"are_pending": self._has_pending})
            if before != self.state:
                self._announce()
        elif self.problem:
            return
        elif kind == wire.REPLY:
            reply = json.loads(payload)
            self._settle(reply["id"], reply)
        elif kind == wire.SHOWN and self.state != "exited":
            for listener in self.on_shown:
                listener(self.pid, json.loads(payload))

    def _settle(self, number: int, reply: dict[str, Any]) -> None:
        if (answered := self._replies.get(number)) and not answered.done():
            answered.set_result(reply)

    def _reconnect(self) -> None:
        """A holder hangs up when it ends, and also when it renews itself after a crash."""
        for number in self._replies:
            self._settle(number, {})
        if link := sockets.connect(self._path):
            self._channel = Channel(link, self._hear, self._reconnect)
            self._is_new_link = True
        else:
            self.is_gone.set()
            self._announce()

    def lose(self) -> None:
        """Count its program as killed, since the holder that would have had its code has gone."""
        self._report["state"] = "exited"
        self._report["exit_code"] = 128 + signal.SIGHUP
        self._wake_waiters()

    def _announce(self) -> None:
        self._wake_waiters()
        self._changed(self)

    def _wake_waiters(self) -> None:
        self._state_changed.set()
        self._state_changed = asyncio.Event()
