"""The folders that the daemon serves: those it was given, and those of its Neovims."""

import os
from collections.abc import Callable, Iterable


class Workspaces:
    """The folders in which an agent's IDE connection finds the daemon."""

    def __init__(self) -> None:
        self._given: list[str] = []
        self._of_editors: list[str] = []
        self.on_change: list[Callable[[], None]] = []

    def all(self) -> list[str]:
        return list(dict.fromkeys(self._given + self._of_editors))

    def add(self, folders: Iterable[str]) -> None:
        # An agent does not match a folder that is listed through a symlink.
        given = dict.fromkeys([*self._given, *map(os.path.realpath, folders)])
        self._update(list(given), self._of_editors)

    def follow_editors(self, folders: Iterable[str]) -> None:
        self._update(self._given, list(folders))

    def _update(self, given: list[str], of_editors: list[str]) -> None:
        before = self.all()
        self._given = given
        self._of_editors = of_editors
        if self.all() != before:
            for listener in self.on_change:
                listener()
