"""Keeps an indicator on each file of a turn until it is reviewed."""

import itertools
from pathlib import Path

from protocol.preview import Status
from server.review.changes import Changes
from server.turns.archive import Archive

_MOST = 1000


class Indicators:
    def __init__(self, archive: Archive, changes: Changes) -> None:
        self._archive, self._changes = archive, changes
        self._marks: dict[Path, Status] = {}

    def update(self) -> None:
        newest_first = sorted(self._archive.turns(), key=lambda each: -each[1].ended)
        waiting = ((w, change) for w, turn in newest_first for change in turn.unreviewed)
        marks: dict[Path, Status] = {}
        for workspace, change in itertools.islice(waiting, _MOST):
            marks.setdefault(workspace.root / change.name, change.status)
        for path in {**self._marks, **marks}:
            if marks.get(path) != self._marks.get(path):
                self._changes.mark(self, path, marks.get(path))
        self._marks = marks
