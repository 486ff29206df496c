"""Keeps the daemon findable: its lock, its socket, daemon.json, and the files that hooks read.

Cleaners sweep the temporary folder, and people remove the state folder. A daemon that cannot be
found lets every edit pass, so it watches both and puts back whatever goes missing.
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import structlog
from watchdog import events

from nvim_bridge.watching import Watcher
from protocol import holder
from server.control import lock, record
from server.control.endpoint import ControlEndpoint
from server.endpoints.hook_files import HookFiles
from server.system import logs, paths
from server.version import VERSION

log = structlog.get_logger()

_REMOVALS = [
    *(events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirDeletedEvent, events.DirMovedEvent),
]
# Whoever removes a folder would fail if it were filled again in the middle of that.
_PAUSE_SECONDS = 0.05
# How often to look while file events cannot be had, or the files cannot be written.
_POLL_SECONDS = 1.0


class Publisher:
    """Writes the files by which commands and hooks find this daemon. It holds the lock already."""

    def __init__(
        self,
        endpoint: ControlEndpoint,
        hook_files: HookFiles,
        port: int,
        lockfiles: Callable[[], list[Path]],
    ) -> None:
        self._endpoint = endpoint
        self._hook_files = hook_files
        self._port = port
        self._lockfiles = lockfiles
        self._locked_file = lock.path().stat()
        # The locks on files that replace a removed one. They are held until the process ends.
        self._locks = ExitStack()

    def write_record(self) -> None:
        address = self._endpoint.address
        lockfiles = list(map(str, self._lockfiles()))
        fields = os.getpid(), address, self._endpoint.token, self._port, lockfiles
        record.write(record.Record(*fields, VERSION, holder.VERSION))

    def write_hook_files(self) -> None:
        self._hook_files.write(self._endpoint.address, self._endpoint.token)

    def withdraw(self, *, is_stop: bool) -> None:
        """Only a stop removes the hooks' files. After a failure, hooks bring a new daemon."""
        if self._has_lock():
            record.write(record.Record.stopped(self._port))
            if is_stop:
                record.note_stop()

    async def keep(self) -> None:
        """Run until cancelled."""
        has_warned = False
        while True:
            await self._wait_for_a_loss()
            await asyncio.sleep(_PAUSE_SECONDS)
            try:
                await self._restore()
                has_warned = False
            except OSError as error:
                if not has_warned:
                    log.warning("cannot put back the daemon's files", cause=str(error))
                has_warned = True
                await asyncio.sleep(_POLL_SECONDS)

    def _has_lock(self) -> bool:
        try:
            return os.path.samestat(lock.path().stat(), self._locked_file)
        except OSError:
            return False

    def _is_whole(self) -> bool:
        found = self._endpoint.is_reachable() and paths.record_file().exists()
        return found and self._has_lock() and self._hook_files.exist()

    async def _wait_for_a_loss(self) -> None:
        if not self._is_whole():
            return
        # Only its parent shows that a folder is renamed.
        folders = [paths.state_folder(), paths.state_folder().parent]
        if isinstance(address := self._endpoint.address, str):
            folders.append(Path(address).parent)
        changed = asyncio.Event()
        with closing(Watcher(folders, changed.set, _REMOVALS)) as watcher:
            seconds = None if watcher.renew() else _POLL_SECONDS
            while self._is_whole():
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), seconds)
                changed.clear()

    async def _restore(self) -> None:
        if not self._has_lock():
            # This raises a kind of OSError if another daemon has started meanwhile.
            self._locks.enter_context(lock.create().acquire(timeout=_PAUSE_SECONDS))
            self._locked_file = lock.path().stat()
            logs.reopen()
        if not self._endpoint.is_reachable():
            await self._endpoint.listen()
        self.write_hook_files()
        self.write_record()
        log.warning("put back the daemon's files, which had been removed")
