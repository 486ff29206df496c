"""The files that agents are touching, and how."""

from collections.abc import Callable, Hashable
from pathlib import Path

from protocol.editor import ChangeStatus
from server.review.preview import Preview

# Where several proposals touch one file, the status that comes first here is the one shown.
_PRECEDENCE: list[ChangeStatus] = [
    "deleted",
    "created",
    "modified",
    "bash_created",
    "bash_modified",
]


class Changes:
    """Each mark has an owner, so that one proposal's end leaves another's mark on the file."""

    def __init__(self) -> None:
        self._marks: dict[Path, dict[Hashable, ChangeStatus]] = {}
        self.on_change: list[Callable[[Path, ChangeStatus | None], None]] = []

    def status(self, path: Path) -> ChangeStatus | None:
        return min(self._marks.get(path, {}).values(), key=_PRECEDENCE.index, default=None)

    def all(self) -> dict[Path, ChangeStatus]:
        return {path: status for path in self._marks if (status := self.status(path))}

    def mark(self, owner: Hashable, path: Path, status: ChangeStatus | None) -> None:
        """A status of None takes the owner's mark away."""
        before, marks = self.status(path), self._marks.setdefault(path, {})
        if status:
            marks[owner] = status
        else:
            marks.pop(owner, None)
        if not marks:
            del self._marks[path]
        if (after := self.status(path)) != before:
            for listener in self.on_change:
                listener(path, after)

    def follow(self, preview: Preview) -> None:
        """A listener for both of the registry's events."""
        self.mark(preview, preview.path, None if preview.outcome else preview.status)
        if preview.moves and preview.source:
            self.mark(preview, preview.source.path, None if preview.outcome else "deleted")
