"""Keeps an indicator on each file of a turn until it is reviewed."""

import itertools
from pathlib import Path

from protocol.preview import Status
from server.changesets.chains import unread
from server.review.changes import Changes
from server.turns.archive import Archive

_MOST = 1000


class Indicators:
    """Tells file trees of the unreviewed files. Call `update` whenever a turn changes."""

    def __init__(self, archive: Archive, changes: Changes) -> None:
        self._archive = archive
        self._changes = changes
        self._shown: dict[Path, Status] = {}

    def update(self) -> None:
        waiting = ((w, chain) for w in self._archive.workspaces.values() for chain in unread(w))
        wanted: dict[Path, Status] = {}
        for workspace, chain in itertools.islice(waiting, _MOST):
            wanted.setdefault(workspace.root / chain.name, chain.outline().status)
        for path in {**self._shown, **wanted}:
            if wanted.get(path) != self._shown.get(path):
                self._changes.indicate(self, path, wanted.get(path))
        self._shown = wanted
