"""Watches the folders in which a starting Neovim leaves a socket or a pidfile."""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path

import structlog
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

log = structlog.get_logger()

_KINDS: list[type[events.FileSystemEvent]] = [
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
]


class Watcher(events.FileSystemEventHandler):
    """Calls `changed` on the event loop for events of `kinds`: by default, a Neovim's start.

    A watch ends with its folder, as at a logout, and the system may have no watch to give. So the
    owner calls `renew` with each scan, and polls for as long as that fails.
    """

    def __init__(
        self,
        folders: Iterable[Path],
        changed: Callable[[], None],
        kinds: list[type[events.FileSystemEvent]] = _KINDS,
    ) -> None:
        self._kinds = kinds
        self._folders = list(folders)
        self._changed = changed
        self._loop = asyncio.get_running_loop()
        # Each watch, with the device and inode that its folder had.
        self._watches: dict[Path, tuple[ObservedWatch, tuple[int, int]]] = {}
        self._failed: set[Path] = set()
        # The threads wake once a timeout, and stopping does not wait for it.
        self._observer = Observer(timeout=3600)
        self._observer.start()
        for folder in self._folders:
            try:
                # Neovim accepts a folder that is there already only with this mode.
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                self._fail(folder, error)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._loop.call_soon_threadsafe(self._changed)

    def renew(self) -> bool:
        """Watch each folder that has no working watch. Return whether all are watched."""
        for folder in self._folders:
            try:
                self._watch(folder)
                self._failed.discard(folder)
            except OSError as error:
                self._fail(folder, error)
        return not self._failed

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def _watch(self, folder: Path) -> None:
        info = folder.stat()
        identity = info.st_dev, info.st_ino
        if folder in self._watches:
            watch, watched = self._watches[folder]
            # A new folder can get the old one's inode, but the deletion has stopped the emitter.
            working = [each.watch for each in self._observer.emitters if each.should_keep_running()]
            if watched == identity and watch in working:
                return
            del self._watches[folder]
            self._observer.unschedule(watch)
        watch = self._observer.schedule(self, str(folder), event_filter=self._kinds)
        self._watches[folder] = watch, identity

    def _fail(self, folder: Path, error: OSError) -> None:
        if folder not in self._failed:
            self._failed.add(folder)
            log.warning("cannot watch a folder", folder=str(folder), cause=str(error))
