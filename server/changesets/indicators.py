"""Keeps an indicator on each file of a turn until it is reviewed."""

import itertools
from pathlib import Path

from protocol.preview import Status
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
        newest_first = sorted(self._archive.turns(), key=lambda each: -each[1].sequence)
        waiting = ((w, change) for w, turn in newest_first for change in turn.unreviewed)
        wanted: dict[Path, Status] = {}
        for workspace, change in itertools.islice(waiting, _MOST):
            wanted.setdefault(workspace.root / change.name, change.status)
        for path in {**self._shown, **wanted}:
            if wanted.get(path) != self._shown.get(path):
                self._changes.indicate(self, path, wanted.get(path))
        self._shown = wanted
