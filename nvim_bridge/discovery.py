"""Finds the addresses of this user's Neovims. It scans folders, never processes."""

import asyncio
import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog
from watchdog.events import (
    DirCreatedEvent,
    FileCreatedEvent,
    FileMovedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer

log = structlog.get_logger()

# Neovim's default socket is <NVIM_APPNAME>.<pid>.<counter>.
_SOCKET = re.compile(r".+\.\d+\.\d+")
_PIPES = "\\\\.\\pipe\\"


def _user() -> str:
    """Named as Neovim names it: from the user database, and not from $USER."""
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def _socket_folders() -> dict[Path, bool]:
    """Each folder, and whether its sockets lie one level down."""
    if sys.platform == "win32":
        return {}
    folders = {Path(tempfile.gettempdir(), f"nvim.{_user()}"): True}
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        folders[Path(runtime)] = False
    return folders


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError as error:
        # Usual: these folders come and go with their Neovims.
        log.debug("cannot list a folder", folder=str(folder), cause=error.strerror)
        return []


def _is_own_socket(path: Path) -> bool:
    """Another user could plant a socket in a shared folder, and would be sent previews."""
    try:
        info = path.lstat()
    except OSError:
        return False
    return stat.S_ISSOCK(info.st_mode) and info.st_uid == os.getuid()


def _from_pidfiles(pidfiles: Path) -> Iterator[str]:
    for pidfile in _entries(pidfiles):
        try:
            address = os.fsdecode(pidfile.read_bytes()).strip()
        except OSError as error:
            log.debug("cannot read a pidfile", file=str(pidfile), cause=error.strerror)
            continue
        if address:
            yield address


def scan(pidfiles: Path) -> list[str]:
    found = list(_from_pidfiles(pidfiles))
    if sys.platform == "win32":
        names = [pipe.name for pipe in _entries(Path(_PIPES))]
        found += [_PIPES + name for name in names if "vim" in name and _SOCKET.fullmatch(name)]
    for folder, nested in _socket_folders().items():
        for parent in _entries(folder) if nested else [folder]:
            named = [path for path in _entries(parent) if _SOCKET.fullmatch(path.name)]
            found += [str(path) for path in named if _is_own_socket(path)]
    return list(dict.fromkeys(found))


def forget(pidfiles: Path, address: str) -> None:
    """Remove the pidfiles that a killed Neovim left."""
    for pidfile in _entries(pidfiles):
        try:
            if os.fsdecode(pidfile.read_bytes()).strip() == address:
                pidfile.unlink()
        except OSError as error:
            log.debug("cannot remove a pidfile", file=str(pidfile), cause=error.strerror)


class _Handler(FileSystemEventHandler):
    def __init__(self, changed: Callable[[], None]) -> None:
        self._loop, self._changed = asyncio.get_running_loop(), changed

    def on_any_event(self, event: FileSystemEvent) -> None:
        self._loop.call_soon_threadsafe(self._changed)


@contextmanager
def watching(pidfiles: Path, changed: Callable[[], None]) -> Iterator[None]:
    """Call `changed` when a Neovim may have started."""
    # The threads wake once a timeout, and stopping does not wait for it.
    observer = Observer(timeout=3600)
    observer.start()
    kinds = [DirCreatedEvent, FileCreatedEvent, FileMovedEvent]
    for folder in (pidfiles, *_socket_folders()):
        try:
            # Neovim accepts a folder that is there already only with this mode.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            observer.schedule(_Handler(changed), str(folder), event_filter=kinds)
        except OSError as error:
            log.warning("cannot watch for new Neovims", folder=str(folder), cause=str(error))
    try:
        yield
    finally:
        observer.stop()
        observer.join()
