"""Keeps a connection to every Neovim that can be found."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import structlog

from nvim_bridge import discovery, unattached
from nvim_bridge.attach import NotYet, TooOldError, attach
from nvim_bridge.connection import Connection, DisconnectedError, ShortageError
from nvim_bridge.editor import Editor
from nvim_bridge.watching import Watcher
from protocol.editor import EditorState
from protocol.errors import EditorError

log = structlog.get_logger()

# A socket appears a moment before it listens, and its folder a moment before that.
_LOOK_AGAIN_SECONDS = (0.05, 0.25, 1.0)
# How long `look_again` waits for a Neovim, counted from when it was first found.
_ATTACH_SECONDS = 3.0
# How often to scan while file events cannot be had.
_POLL_SECONDS = 2.0


class Editors:
    """The attached Neovims.

    `changed` is called when one comes, goes or reports a new state, and `heard` with its other
    reports.
    """

    def __init__(
        self,
        pidfiles: Path,
        changed: Callable[[], None],
        heard: Callable[[Editor, str, dict[str, Any]], Awaitable[None]],
    ) -> None:
        self.attached: list[Editor] = []
        # Why an address gave no editor.
        self.problems: dict[str, str] = {}
        # Given a Neovim's pid, says why it must not be used, if there is a reason.
        self.objection: Callable[[int], str | None] = lambda _: None
        self._pidfiles = pidfiles
        self._changed = changed
        self._heard = heard
        # Addresses that someone named, each with the workspaces that it is paired with.
        self._named: set[str] = set()
        self._paired: defaultdict[str, set[str]] = defaultdict(set)
        self._found: set[str] = set()
        self._connected: set[str] = set()
        self._is_watched = True
        # Why the latest scan was not whole.
        self._shortage: ShortageError | None = None
        # The new connections that `look_again` waits for.
        self._attaching: dict[str, asyncio.Future[None]] = {}
        self._look = asyncio.Event()
        self._tasks = asyncio.TaskGroup()
        self._running = asyncio.Event()

    async def run(self) -> None:
        async with self._tasks:
            self._watcher = Watcher([self._pidfiles, *discovery.socket_folders()], self._look.set)
            with closing(self._watcher):
                self._running.set()
                self._look.set()
                await self._keep_looking()

    def look(self) -> None:
        """Scan again soon, for file systems that send no events."""
        self._look.set()

    def add(self, address: str, workspaces: Iterable[str] = ()) -> None:
        """Attach to the Neovim at this address, and count `workspaces` among its folders."""
        self._named.add(address)
        for folder in map(os.path.realpath, workspaces):
            self._paired[address].add(folder)
            for editor in self.attached:
                if address in editor.addresses:
                    editor.paired.add(folder)
        self._changed()
        self._look.set()

    async def look_again(self) -> None:
        """Scan now, and wait until the Neovims that turn up are attached.

        Call this before concluding that no Neovim is there, since a file event may have been
        missed. A Neovim that does not answer delays only the calls in its first few seconds.
        Raise ShortageError if the daemon cannot look.
        """
        await self._running.wait()
        await self._scan()
        if self._attaching:
            await asyncio.wait(self._attaching.values())
        if self._shortage:
            # This starts the polling.
            self._look.set()
            raise self._shortage

    async def unsaved_in_unattached(self, root: Path) -> set[Path]:
        """Look again, and return the unsaved files of the Neovims that are still not attached.

        Raise EditorError if one that may work in `root` does not answer.
        """
        await self.look_again()
        others = self._found.difference(*(editor.addresses for editor in self.attached))
        return set().union(*await asyncio.gather(*(unattached.unsaved(a, root) for a in others)))

    async def _keep_looking(self) -> None:
        pauses: list[float] = []
        while True:
            idle = None if self._is_watched and not self._shortage else _POLL_SECONDS
            try:
                async with asyncio.timeout(pauses.pop(0) if pauses else idle):
                    await self._look.wait()
            except TimeoutError:
                log.debug("looking again for Neovims")
            else:
                self._look.clear()
                pauses = list(_LOOK_AGAIN_SECONDS)
            await self._scan()

    async def _scan(self) -> None:
        was_watched = self._is_watched
        self._is_watched = self._watcher.renew()
        if was_watched and not self._is_watched:
            self._look.set()
        try:
            self._found = {*await asyncio.to_thread(discovery.scan, self._pidfiles), *self._named}
        except OSError as error:
            if not self._shortage:
                log.warning("cannot look for Neovims", cause=error.strerror)
            self._shortage = ShortageError(error)
            return
        self._shortage = None
        self.problems = {key: why for key, why in self.problems.items() if key in self._found}
        known = self._connected.union(*(editor.addresses for editor in self.attached))
        for address in self._found - known:
            self._connected.add(address)
            self._attaching[address] = asyncio.get_running_loop().create_future()
            self._tasks.create_task(self._connect(address))

    def _stop_waiting_for(self, address: str) -> None:
        if attaching := self._attaching.pop(address, None):
            attaching.set_result(None)

    def _settled(self, address: str, problem: str | None = None) -> None:
        self._stop_waiting_for(address)
        if problem is None:
            self.problems.pop(address, None)
        elif self.problems.get(address) != problem:
            self.problems[address] = problem
            log.warning("cannot use a Neovim", address=address, cause=problem)

    async def _connect(self, address: str) -> None:
        """Own one connection. Its failure stops here, so that it cannot end the others."""
        opened = False
        loop = asyncio.get_running_loop()
        patience = loop.call_later(_ATTACH_SECONDS, self._stop_waiting_for, address)
        try:
            async with Connection.open(address) as connection:
                opened = True
                await self._serve(connection, await self._wait_until_ready(connection))
        except* DisconnectedError as errors:
            if opened:
                self._named.discard(address)
            await asyncio.to_thread(discovery.forget, self._pidfiles, address)
            self._settled(address, str(errors.exceptions[0]) if address in self._named else None)
        except* Exception as errors:
            if errors.split(EditorError)[1]:
                log.exception("the connection to a Neovim failed", address=address)
            if isinstance(error := errors.exceptions[0], ShortageError):
                self._shortage = error
            ours = any(address in editor.addresses for editor in self.attached)
            self._settled(address, None if ours else str(error))
        finally:
            patience.cancel()
            self._connected.discard(address)

    async def _wait_until_ready(self, connection: Connection) -> EditorState:
        try:
            while isinstance(state := await attach(connection, self._pidfiles), NotYet):
                if not state.is_brief:
                    self._settled(connection.address, state.problem)
                await connection.receive()
            if (problem := self.objection(state.pid)) is None:
                return state
        except TooOldError as error:
            problem = str(error)
        self._settled(connection.address, problem)
        # Staying connected keeps the next scan from telling the user again.
        while True:
            await connection.receive()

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
            # Nothing more can be sent, so a stopping daemon need not wait for it.
            editor.in_sync.set()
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
