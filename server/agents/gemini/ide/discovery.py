"""Keeps the discovery file true while the daemon runs, and removes it afterwards."""

import os
import stat
import sys
from collections.abc import Callable
from pathlib import Path

import structlog

from protocol.gemini import Discovery, IdeInfo
from server.agents.gemini.ide import discovery_files
from server.system import paths

log = structlog.get_logger()


def _objection(folder: Path) -> str | None:
    """Say why the folder is unsafe, if it is. Any user could have made one of this name."""
    info = folder.lstat()
    if not stat.S_ISDIR(info.st_mode):
        return "it is a link or a file"
    if sys.platform != "win32":
        if info.st_uid != os.getuid():
            return "another user owns it"
        if info.st_mode & 0o077:
            return "other users have access to it, so Gemini CLI ignores it"
    return None


class DiscoveryFile:
    """The file that tells Gemini CLI our port, token and workspaces."""

    def __init__(self, port: int, token: str, workspaces: Callable[[], list[str]]) -> None:
        self._port = port
        self._token = token
        self._workspaces = workspaces

    def refresh(self) -> None:
        """Write the file. A failure is only logged, so that other agents are still served."""
        path = discovery_files.path(os.getpid(), self._port)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (cause := _objection(path.parent)):
                paths.write_private(path, self._contents().model_dump_json(by_alias=True))
        except OSError as error:
            cause = error.strerror
        if cause:
            log.warning("Gemini CLI cannot find the daemon", folder=str(path.parent), cause=cause)

    def _contents(self) -> Discovery:
        # The halves of a name with the separator in it would stand for other folders.
        folders = os.pathsep.join(name for name in self._workspaces() if os.pathsep not in name)
        return Discovery(
            port=self._port,
            workspace_path=folders.encode(errors="replace").decode(),
            auth_token=self._token,
            ide_info=IdeInfo(name=paths.NAME, display_name=paths.NAME),
        )


def remove_discovery(pid: int) -> None:
    """Remove the file of the daemon with this pid. Another IDE's with that pid stays."""
    for path in discovery_files.written_by(pid):
        try:
            if not _objection(path.parent):
                path.unlink()
        except OSError as error:
            log.warning("left a discovery file alone", file=str(path), cause=error.strerror)
