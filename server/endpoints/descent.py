"""Tells whether a process descends from an agent, and so must not act as the person.

A process is an agent if both of these are true:

1. Its program is named like one. A person's shell, editor or script can send a hook too.
2. It works with this daemon. It has sent a hook, has an IDE connection or was started by `run`, or
   else it descends from a process that did so, or from a session. An agent that only happens to be
   further up, such as one that runs a project's tests with a daemon of their own, is not ours.

The search stops at this daemon or a holder, so a session is the person's whoever is above those.
"""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath

import psutil

from server.system import processes

# As many as it takes to see the name in claude/versions/2.1.0 or gemini-cli/dist/index.js.
_FOLDERS = 2


def _names(program: PurePath) -> list[str]:
    """Return the parts of a program's path that may say which program it is."""
    # The folder around a bin folder says nothing, as in envs/claude/bin/python.
    folders = () if program.parent.name == "bin" else program.parents[:_FOLDERS]
    # Nor does the home folder, whose user may be called pi.
    names = [folder.name for folder in reversed(folders) if folder != Path.home()]
    # A launcher may keep the real program as .opencode or .claude-wrapped.
    return [*names, program.name.removeprefix(".")]


class AgentProcesses:
    """The processes of the agents that work with this daemon."""

    def __init__(
        self,
        names: Iterable[str],
        connected: Callable[[], Iterable[int | None]],
        holders: Callable[[], list[int]] = list,
    ) -> None:
        self.holders = holders
        self._name = re.compile(f"({'|'.join(map(re.escape, names))})(?![a-z])", re.IGNORECASE)
        self._connected = connected
        # These compare by start time too, so a pid that is used again matches none.
        self._known: set[psutil.Process] = set()

    def add(self, pid: int | None) -> None:
        """Note a process that has sent a hook, or that may be about to become an agent."""
        if (process := processes.find(pid)) and process not in self._known:
            self._known = {process, *(each for each in self._known if each.is_running())}

    def above(self, pid: int | None) -> str | None:
        """The agent that this process is or descends from, as in "codex (pid 41)", or None."""
        tops = {os.getpid(), *self.holders()}
        ours = {*tops, *self._connected()}
        agent = None
        for process in processes.lineage(pid):
            if process.pid not in tops:
                agent = agent or self._describe(process)
            if agent and (process.pid in ours or process in self._known):
                return agent
            if process.pid in tops:
                break
        return None

    def _describe(self, process: psutil.Process) -> str | None:
        for path in processes.program_paths(process):
            for part in _names(path):
                if found := self._name.match(part):
                    return f"{found[1]} (pid {process.pid})"
        return None
