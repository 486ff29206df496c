"""Keeps the workspaces and the `--nvim` pairs that the daemon was given, until it is stopped.

The daemon that follows a crash takes them up. Without them it would find no reviewer for a
workspace whose Neovim is in another folder, and would let that workspace's edits pass. A
restart also hands on the gate that the person has switched to.
"""

from pathlib import Path
from typing import Literal

import structlog

from protocol.base import Model
from protocol.control import Join
from protocol.policy import Gate
from server.control import record
from server.endpoints.workspaces import Workspaces
from server.gate.policy import Policy
from server.review.reviewer import TextEditors
from server.system import paths

log = structlog.get_logger()


class _Stored(Model):
    version: Literal[1] = 1
    joins: list[Join]
    switched: Gate | None = None


def _file() -> Path:
    return paths.state_folder() / record.JOINS_FILE


class Joins:
    """Adds the workspaces and the Neovims that each `serve`, `start` or `run` brings."""

    def __init__(self, workspaces: Workspaces, editors: TextEditors, policy: Policy) -> None:
        self._policy = policy
        self._workspaces = workspaces
        self._editors = editors
        self._lasting: list[Join] = []

    def restore(self) -> None:
        try:
            stored = _Stored.model_validate_json(_file().read_bytes())
        except FileNotFoundError:
            return
        except (OSError, ValueError) as error:
            log.warning("cannot read the last daemon's workspaces", cause=type(error).__name__)
            return
        self._lasting = stored.joins
        for join in stored.joins:
            self._connect(join)
        if stored.switched:
            self._policy.switched = stored.switched
            self._write()

    def hand_on(self) -> None:
        """Call this before a restart."""
        self._write(self._policy.switched)

    def lockfile_searches(self) -> list[list[str]]:
        """Where the agents of each join look for a lockfile, as they do again to reconnect."""
        return [join.lockfile_folders for join in self._lasting]

    def add(self, join: Join) -> None:
        self._connect(join)
        # Pidfiles lead to the other Neovims.
        lasting = join.model_copy(update={"editors": []})
        if lasting not in self._lasting:
            self._lasting.append(lasting)
            self._write()

    def _write(self, switched: Gate | None = None) -> None:
        try:
            paths.write_private(
                _file(), _Stored(joins=self._lasting, switched=switched).model_dump_json()
            )
        except (OSError, ValueError) as error:
            log.warning("cannot store the workspaces", cause=str(error))

    def _connect(self, join: Join) -> None:
        self._workspaces.add(join.workspaces)
        for address in join.editors:
            self._editors.connect(address)
        for address in join.paired_editors:
            self._editors.connect(address, join.workspaces)
