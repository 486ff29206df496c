"""Keeps the lockfile true while the daemon runs, and removes it afterwards."""

import os
from collections.abc import Callable
from pathlib import Path

import structlog
from pydantic import ValidationError

from protocol.lockfile import Lockfile
from server.system.paths import NAME, write_private

log = structlog.get_logger()


class Lockfiles:
    """One file. Only agents with configuration folders that hide it get a copy of their own."""

    def __init__(self, port: int, token: str, workspaces: Callable[[], list[str]]) -> None:
        self._port, self._token, self._workspaces = port, token, workspaces
        self.paths: list[Path] = []
        self._searches: set[frozenset[Path]] = set()

    def reach(self, searched: list[Path]) -> None:
        """Make sure that an agent which searches these folders finds the daemon, once."""
        if searched and not any(path.parent in searched for path in self.paths):
            path = searched[0] / f"{self._port}.lock"
            self._write(path)
            self._remove_superseded(path.parent)
            self.paths.append(path)
        else:
            # Someone may have deleted it.
            self.refresh()
        self._searches.add(frozenset(searched))

    def _remove_superseded(self, folder: Path) -> None:
        # An agent that sees two lockfiles connects to neither.
        for path in list(self.paths):
            if all(folder in search for search in self._searches if path.parent in search):
                self.paths.remove(path)
                remove_if_ours(path, os.getpid())

    def refresh(self) -> None:
        for path in self.paths:
            try:
                self._write(path)
            except OSError as error:
                log.error("cannot write the lockfile", file=str(path), cause=error.strerror)

    def remove(self) -> None:
        while self.paths:
            remove_if_ours(self.paths.pop(), os.getpid())

    def _write(self, path: Path) -> None:
        # JSON cannot hold a name that is not valid UTF-8, and no agent could match one.
        folders = [name.encode(errors="replace").decode() for name in self._workspaces()]
        lockfile = Lockfile(
            pid=os.getpid(), workspace_folders=folders, ide_name=NAME, auth_token=self._token
        )
        write_private(path, lockfile.model_dump_json(by_alias=True))


def remove_if_ours(path: Path, pid: int) -> None:
    """Another IDE may have taken the port, and with it the file's name."""
    try:
        lockfile = Lockfile.model_validate_json(path.read_bytes())
        if (lockfile.pid, lockfile.ide_name) == (pid, NAME):
            path.unlink()
    except FileNotFoundError:
        log.debug("the lockfile is gone already", file=str(path))
    except (OSError, ValidationError) as error:
        log.warning("left a lockfile alone", file=str(path), cause=type(error).__name__)
