"""Keeps the workspaces and the `--nvim` pairs that the daemon was given, until it is stopped.

The daemon that follows a crash takes them up. Without them it would find no reviewer for a
workspace whose Neovim is in another folder, and would let that workspace's edits pass.
"""

from pathlib import Path
from typing import Literal

import structlog

from protocol.base import Model
from protocol.control import Join
from server.control import record
from server.endpoints.workspaces import Workspaces
from server.review.reviewer import TextEditors
from server.system import paths

log = structlog.get_logger()


class _Stored(Model):
    version: Literal[1] = 1
    joins: list[Join]


def _file() -> Path:
    return paths.state_folder() / record.JOINS_FILE


class Joins:
    """Adds the workspaces and the Neovims that each `serve`, `start` or `run` brings."""

    def __init__(self, workspaces: Workspaces, editors: TextEditors) -> None:
        self._workspaces = workspaces
        self._editors = editors
        self._lasting: list[Join] = []

    def restore(self) -> None:
        try:
            joins = _Stored.model_validate_json(_file().read_bytes()).joins
        except FileNotFoundError:
            return
        except (OSError, ValueError) as error:
            log.warning("cannot read the last daemon's workspaces", cause=type(error).__name__)
            return
        self._lasting = joins
        for join in joins:
            self._connect(join)

    def add(self, join: Join) -> None:
        self._connect(join)
        # Pidfiles lead to the other Neovims, and the next join says where the lockfile goes.
        lasting = join.model_copy(update={"editors": [], "lockfile_folders": []})
        if lasting not in self._lasting:
            self._lasting.append(lasting)
            self._write()

    def _write(self) -> None:
        try:
            paths.write_private(_file(), _Stored(joins=self._lasting).model_dump_json())
        except (OSError, ValueError) as error:
            log.warning("cannot store the workspaces", cause=str(error))

    def _connect(self, join: Join) -> None:
        self._workspaces.add(join.workspaces)
        for address in join.editors:
            self._editors.connect(address)
        for address in join.paired_editors:
            self._editors.connect(address, join.workspaces)
