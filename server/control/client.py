"""A blocking client. It imports neither asyncio nor pydantic, so that commands start quickly."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from protocol.errors import CallError, NotPermittedError
from server.control import record

ANSWER_SECONDS = 15


class NotRunningError(CallError):
    """No daemon listens, or it has gone in the middle of a call."""

    def __init__(self) -> None:
        super().__init__("The daemon is not running. `code-preview run` or `serve` starts it")


class NoAnswerError(CallError):
    """The daemon took the connection, and did not reply in time."""


class RefusedError(CallError):
    """The daemon's own error, with its code, and its `data` as `details`."""

    def __init__(self, code: int, message: str, details: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.details = details or {}


class Client:
    """One connection to the daemon, on which calls are made one at a time."""

    def __init__(self, link: socket.socket, replies: BinaryIO, pid: int) -> None:
        self._link = link
        self._replies = replies
        self.pid = pid

    def be_patient(self, seconds: float | None) -> None:
        self._link.settimeout(seconds)

    def call(self, method: str, **params: object) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        try:
            # No buffer is used: a write that failed would fail again on closing, and hide this.
            self._link.sendall(json.dumps(request).encode() + b"\n")
            line = self._replies.readline()
        except TimeoutError:
            message = f"The daemon (pid {self.pid}) gave no answer in {ANSWER_SECONDS} seconds"
            raise NoAnswerError(message) from None
        except ConnectionError:
            raise NotRunningError from None
        if not line.endswith(b"\n"):
            raise NotRunningError
        reply = json.loads(line)
        if "error" in reply:
            error = reply["error"]
            raise RefusedError(error["code"], error["message"], error.get("data"))
        return reply["result"]


@contextmanager
def open_link(file: Path | None = None) -> Iterator[tuple[socket.socket, record.Record]]:
    """A connection on which nothing has been said yet."""
    found = record.read(file)
    if found is None or not found.address:
        raise NotRunningError
    address = found.address
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as link:
        link.settimeout(ANSWER_SECONDS)
        try:
            link.connect(address if isinstance(address, str) else ("127.0.0.1", address))
        except (FileNotFoundError, ConnectionError):
            raise NotRunningError from None
        yield link, found


@contextmanager
def connect(file: Path | None = None) -> Iterator[Client]:
    with open_link(file) as (link, found), link.makefile("rb") as replies:
        client = Client(link, replies, found.pid)
        client.call("hello", token=found.token)
        yield client


def call(method: str, **params: object) -> Any:
    with connect() as client:
        return client.call(method, **params)


def call_at(file: Path, method: str) -> Any:
    """Call the daemon that this daemon.json describes, in place of the user's own."""
    with connect(file) as client:
        return client.call(method)


def require_person() -> None:
    """Raise RefusedError if this process descends from one of the daemon's agents."""
    try:
        call("permit")
    except NotRunningError:
        return
    except RefusedError as error:
        # A daemon from before an upgrade may not know the method.
        if error.code == NotPermittedError.code:
            raise


def refuse_first_release() -> None:
    """Raise CallError if the daemon that has just answered is the first release's.

    It runs on after an upgrade while it has a session, and ignores unknown parameters.
    """
    if (found := record.read()) and found.address and not found.program:
        raise CallError("The daemon is too old for this command, which has done nothing")
