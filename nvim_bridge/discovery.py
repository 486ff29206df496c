"""Finds the addresses of this user's Neovims. It scans folders, never processes."""

import errno
import os
import re
import socket
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil
import structlog

log = structlog.get_logger()

# Neovim's default socket is <NVIM_APPNAME>.<pid>.<counter>.
_SOCKET = re.compile(r".+\.(\d{1,9})\.\d+")
_PIPES = "\\\\.\\pipe\\"


def is_shortage(error: OSError) -> bool:
    """Whether the error is our own lack of descriptors or memory, which says nothing of Neovim."""
    return error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOBUFS)


def pid_at(address: str) -> int | None:
    """The pid in the name of a default socket."""
    named = _SOCKET.fullmatch(Path(address).name)
    return int(named[1]) if named else None


def _user() -> str:
    """The user's name, which Neovim takes from the user database and not from $USER."""
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def socket_folders() -> dict[Path, bool]:
    """The folders of Neovim's default sockets, each with whether they lie one level down."""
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
        if is_shortage(error):
            raise
        # This is usual: these folders come and go with their Neovims.
        log.debug("cannot list a folder", folder=str(folder), cause=error.strerror)
        return []


def _is_own_socket(path: Path) -> bool:
    """Another user could plant a socket in a shared folder, and would be sent previews."""
    try:
        info = path.lstat()
    except OSError:
        return False
    return stat.S_ISSOCK(info.st_mode) and info.st_uid == os.getuid()


def _is_left_over(path: Path) -> bool:
    """Whether a killed Neovim left this socket. Finding that out by attaching costs milliseconds.

    A missing process does not prove it, since the Neovim may run in a container.
    """
    if psutil.pid_exists(pid_at(str(path)) or 0):
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except OSError as error:
            return isinstance(error, ConnectionRefusedError)
    return False


def _from_pidfiles(pidfiles: Path) -> Iterator[tuple[Path, str]]:
    """Each pidfile, with the address that it holds."""
    for pidfile in _entries(pidfiles):
        try:
            address = os.fsdecode(pidfile.read_bytes()).strip()
        except OSError as error:
            if is_shortage(error):
                raise
            log.debug("cannot read a pidfile", file=str(pidfile), cause=error.strerror)
            continue
        if address:
            yield pidfile, address


def scan(pidfiles: Path) -> list[str]:
    """Every address that may be a Neovim's. Raise OSError if a shortage kept us from looking."""
    found = [address for _, address in _from_pidfiles(pidfiles)]
    if sys.platform == "win32":
        names = [pipe.name for pipe in _entries(Path(_PIPES))]
        found += [_PIPES + name for name in names if "vim" in name and _SOCKET.fullmatch(name)]
    for folder, nested in socket_folders().items():
        for parent in _entries(folder) if nested else [folder]:
            named = [path for path in _entries(parent) if _SOCKET.fullmatch(path.name)]
            found += [
                str(path) for path in named if _is_own_socket(path) and not _is_left_over(path)
            ]
    return list(dict.fromkeys(found))


def forget(pidfiles: Path, address: str) -> None:
    """Remove the pidfiles that a killed Neovim left."""
    try:
        for pidfile, written in _from_pidfiles(pidfiles):
            if written == address:
                pidfile.unlink()
    except OSError as error:
        log.debug("cannot remove a pidfile", address=address, cause=error.strerror)
