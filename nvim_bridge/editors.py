"""Keeps a connection to every Neovim that can be found."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

import structlog

from nvim_bridge import discovery
from nvim_bridge.attach import TooOldError, attach
from nvim_bridge.connection import Connection, DisconnectedError
from nvim_bridge.editor import Editor
from protocol.editor import EditorState
from protocol.errors import EditorError

log = structlog.get_logger()

# A socket appears a moment before it listens, and its folder a moment before that.
_LOOK_AGAIN_SECONDS = (0.05, 0.25, 1.0)
_SETTLE_SECONDS = 1.0


class Editors:
    def __init__(
        self,
        pidfiles: Path,
        changed: Callable[[], None],
        heard: Callable[[Editor, str, dict[str, Any]], Awaitable[None]],
    ) -> None:
        self.attached: list[Editor] = []
        # Why an address gave no editor.
        self.problems: dict[str, str] = {}
        self._pidfiles, self._changed, self._heard = pidfiles, changed, heard
        # Addresses that someone named, each with the workspaces that it is paired with.
        self._named: set[str] = set()
        self._paired: defaultdict[str, set[str]] = defaultdict(set)
        self._connected: set[str] = set()
        self._attaching: dict[str, asyncio.Future[None]] = {}
        self._look = asyncio.Event()
        self._tasks = asyncio.TaskGroup()
        self._running = asyncio.Event()

    async def run(self) -> None:
        async with self._tasks:
            with discovery.watching(self._pidfiles, self._look.set):
                self._running.set()
                self._look.set()
                await self._keep_looking()

    def look(self) -> None:
        """Scan again soon, for file systems that send no events."""
        self._look.set()

    def add(self, address: str, workspaces: Iterable[str] = ()) -> None:
        self._named.add(address)
        for folder in map(os.path.realpath, workspaces):
            self._paired[address].add(folder)
            for editor in self.attached:
                if address in editor.addresses:
                    editor.paired.add(folder)
        self._changed()
        self._look.set()

    async def settle(self) -> None:
        """Scan now, and give the Neovims that turn up a moment to answer."""
        await self._running.wait()
        await self._scan()
        if self._attaching:
            await asyncio.wait(self._attaching.values(), timeout=_SETTLE_SECONDS)

    async def _keep_looking(self) -> None:
        pauses: list[float] = []
        while True:
            try:
                async with asyncio.timeout(pauses.pop(0) if pauses else None):
                    await self._look.wait()
            except TimeoutError:
                log.debug("looking again for Neovims")
            else:
                self._look.clear()
                pauses = list(_LOOK_AGAIN_SECONDS)
            await self._scan()

    async def _scan(self) -> None:
        found = {*await asyncio.to_thread(discovery.scan, self._pidfiles), *self._named}
        self.problems = {key: why for key, why in self.problems.items() if key in found}
        known = self._connected.union(*(editor.addresses for editor in self.attached))
        for address in found - known:
            self._connected.add(address)
            self._attaching[address] = asyncio.get_running_loop().create_future()
            self._tasks.create_task(self._hold(address))

    def _settled(self, address: str, problem: str | None = None) -> None:
        if attaching := self._attaching.pop(address, None):
            attaching.set_result(None)
        if problem is None:
            self.problems.pop(address, None)
        elif self.problems.get(address) != problem:
            self.problems[address] = problem
            log.warning("cannot use a Neovim", address=address, cause=problem)

    async def _hold(self, address: str) -> None:
        """Own one connection. Its failure stops here, so that it cannot end the others."""
        opened = False
        try:
            async with Connection.open(address) as connection:
                opened = True
                await self._serve(connection, await self._wait_until_ready(connection))
        except* DisconnectedError as errors:
            if opened:
                self._named.discard(address)
            self._settled(address, str(errors.exceptions[0]) if address in self._named else None)
            await asyncio.to_thread(discovery.forget, self._pidfiles, address)
        except* Exception as errors:
            if errors.split(EditorError)[1]:
                log.exception("the connection to a Neovim failed", address=address)
            ours = any(address in editor.addresses for editor in self.attached)
            self._settled(address, None if ours else str(errors.exceptions[0]))
        finally:
            self._connected.discard(address)

    async def _wait_until_ready(self, connection: Connection) -> EditorState:
        try:
            while (state := await attach(connection, self._pidfiles)) is None:
                self._settled(connection.address)
                await connection.receive()
        except TooOldError as error:
            self._settled(connection.address, str(error))
            # Staying connected keeps the next scan from telling the person again.
            while True:
                await connection.receive()
        return state

    async def _serve(self, connection: Connection, state: EditorState) -> None:
        addresses = {connection.address, *state.addresses}
        paired = set().union(*(self._paired.get(address, ()) for address in addresses))
        editor = Editor(connection, state, paired)
        self.attached.append(editor)
        for address in addresses:
            self._settled(address)
        log.info("Neovim attached", editor=editor.pid, folder=editor.own_folders[0])
        try:
            self._changed()
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(editor.keep_in_sync())
                await self._listen(editor)
        finally:
            self.attached.remove(editor)
            self._named -= editor.addresses
            log.info("Neovim detached", editor=editor.pid)
            self._changed()

    async def _listen(self, editor: Editor) -> None:
        while True:
            name, arguments = await editor.connection.receive()
            if name == "state":
                editor.update(EditorState.model_validate(arguments[0]))
                self._changed()
            elif name != "ping":
                await self._heard(editor, name, arguments[0] if arguments else {})
