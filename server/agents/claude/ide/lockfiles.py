"""Keeps the lockfile true while the daemon runs, and removes it afterwards."""

import os
from collections.abc import Callable
from pathlib import Path

import structlog
from pydantic import ValidationError

from protocol.lockfile import Lockfile
from server.system.paths import NAME, write_private

log = structlog.get_logger()


def searched_folders() -> list[Path]:
    """List where a Claude Code with this environment looks for lockfiles, its own folder first."""
    roots = [os.environ.get("CLAUDE_CONFIG_DIR"), Path.home() / ".claude"]
    return list(dict.fromkeys(Path(root, "ide").absolute() for root in roots if root))


class Lockfiles:
    """The daemon's lockfile, and a copy for each configuration folder that would not see it."""

    def __init__(self, port: int, token: str, workspaces: Callable[[], list[str]]) -> None:
        self._port = port
        self._token = token
        self._workspaces = workspaces
        self.paths: list[Path] = []
        self._searches: set[frozenset[Path]] = set()

    def reach(self, searched: list[Path]) -> None:
        """Make sure that an agent which searches these folders finds exactly one lockfile."""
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
    """Remove a daemon's lockfile, unless another IDE has taken its port and so its name."""
    try:
        lockfile = Lockfile.model_validate_json(path.read_bytes())
        if (lockfile.pid, lockfile.ide_name) == (pid, NAME):
            path.unlink()
    except FileNotFoundError:
        log.debug("the lockfile is gone already", file=str(path))
    except (OSError, ValidationError) as error:
        log.warning("left a lockfile alone", file=str(path), cause=type(error).__name__)
