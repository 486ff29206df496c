"""pynvim, made usable from asyncio: each Neovim gets a thread, so none can block the loop."""

import asyncio
import re
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from types import SimpleNamespace
from typing import Any, Self

import pynvim
import structlog

from nvim_bridge.discovery import is_shortage
from protocol.errors import EditorError

log = structlog.get_logger()


class ShortageError(EditorError):
    """The daemon is out of descriptors or memory, so it cannot tell whether a Neovim is there."""

    def __init__(self, error: OSError) -> None:
        super().__init__(f"Cannot look for Neovims: {error.strerror}")


class DisconnectedError(EditorError):
    """The Neovim has gone, or never answered at that address."""


def _attach(address: str) -> Any:
    if tcp := re.fullmatch(r"([^/\\]+):(\d+)", address):
        return pynvim.attach("tcp", address=tcp[1], port=int(tcp[2]))
    return pynvim.attach("socket", path=address)


def _pack_afresh(nvim: Any) -> None:
    """Give each message a packer of its own. pynvim's keeps the size of the largest for good."""
    stream = nvim._session._async_session._msgpack_stream
    packer = type(stream._packer)
    stream._packer = SimpleNamespace(
        pack=lambda message: packer(unicode_errors="surrogateescape").pack(message)
    )


class Connection:
    """One RPC channel to a Neovim. Every call ends, with an error if the Neovim goes away."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._loop = asyncio.get_running_loop()
        self._nvim: Any = None
        self._attached = asyncio.Event()
        self._lost: str | None = None
        self._shortage: OSError | None = None
        self._calls: set[asyncio.Future[Any]] = set()
        self._notifications: asyncio.Queue[tuple[str, list[Any]] | None] = asyncio.Queue()

    @classmethod
    @asynccontextmanager
    async def open(cls, address: str) -> AsyncIterator[Self]:
        self = cls(address)
        # Not the default executor: attach() has no timeout, and hangs on a stopped Neovim.
        threading.Thread(target=self._run, name=f"nvim {address}", daemon=True).start()
        try:
            await self._attached.wait()
            if self._shortage:
                raise ShortageError(self._shortage)
            if self._lost:
                raise DisconnectedError(self._lost)
            yield self
        finally:
            self._close()

    @property
    def channel(self) -> int:
        return int(self._nvim.channel_id)

    @property
    def version(self) -> tuple[int, int, int]:
        version = self._nvim.metadata["version"]
        return version["major"], version["minor"], version["patch"]

    def request(self, method: str, *args: object) -> asyncio.Future[Any]:
        """Send an API call. Neovim runs it even if the future is given up: it may only be busy."""
        future = self._loop.create_future()
        self._calls.add(future)

        def call() -> None:
            try:
                self._post(self._settle, future, self._nvim.request(method, *args), None)
            except (pynvim.NvimError, OSError, ValueError) as error:
                cause = str(error).partition("\nstack traceback")[0]
                self._post(self._settle, future, None, EditorError(f"Neovim failed: {cause}"))

        self._on_thread(call)
        return future

    async def receive(self) -> tuple[str, list[Any]]:
        """The next notification's name and arguments."""
        if (notification := await self._notifications.get()) is None:
            raise DisconnectedError(self._lost)
        return notification

    def _on_thread(self, call: Callable[[], None]) -> None:
        try:
            if not self._lost:
                self._nvim.async_call(call)
                return
        except RuntimeError:
            # The thread's loop has closed, and its word of that is still on the way.
            self._lost = "Neovim has exited"
        self._end(self._lost)

    def _opened(self) -> None:
        self._attached.set()
        if self._lost:
            # The caller gave up before this Neovim answered.
            self._hang_up()

    def _hang_up(self) -> None:
        """Have Neovim close the channel: pynvim leaves the socket open until it is collected."""
        call = ("nvim_call_function", "chanclose", [self.channel])
        try:
            self._nvim.async_call(lambda: self._nvim.request(*call, async_=True))
        except RuntimeError:
            log.debug("Neovim hung up first", address=self.address)

    def _close(self) -> None:
        if self._attached.is_set() and not self._lost:
            self._hang_up()
        self._end("The connection to Neovim was closed")

    def _settle(self, future: asyncio.Future[Any], value: object, error: Exception | None) -> None:
        self._calls.discard(future)
        if future.done():
            return
        if error:
            future.set_exception(error)
        else:
            future.set_result(value)

    def _end(self, cause: str) -> None:
        self._lost = self._lost or cause
        self._attached.set()
        self._notifications.put_nowait(None)
        for future in list(self._calls):
            self._settle(future, None, DisconnectedError(self._lost))

    def _post(self, callback: Callable[..., None], *args: object) -> None:
        try:
            self._loop.call_soon_threadsafe(callback, *args)
        except RuntimeError:
            log.debug("the daemon stopped before this Neovim's thread", address=self.address)

    def _run(self) -> None:
        cause = "Neovim has exited"
        try:
            self._nvim = _attach(self.address)
            _pack_afresh(self._nvim)
            self._nvim.run_loop(
                request_cb=lambda *_: None,
                notification_cb=lambda *note: self._post(self._notifications.put_nowait, note),
                setup_cb=lambda: self._post(self._opened),
                # The default prints the call's arguments, which are file contents.
                err_cb=lambda _: log.error("pynvim failed in a callback", address=self.address),
            )
        except EOFError:
            log.debug("Neovim hung up", address=self.address)
        except OSError as error:
            self._shortage = error if is_shortage(error) else None
            cause = f"No Neovim answers there: {error.strerror or error}"
        except Exception as error:
            log.exception("the connection to Neovim failed", address=self.address)
            cause = f"That is not a working Neovim ({type(error).__name__})"
        self._post(self._end, cause)
        if self._nvim:
            self._nvim.close()
