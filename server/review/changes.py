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
    """The status that each file's indicator shows in a file tree.

    Each status has an owner, such as a preview, so that one owner's end leaves another's in place.
    """

    def __init__(self) -> None:
        self._statuses: dict[Path, dict[Hashable, ChangeStatus]] = {}
        self.on_change: list[Callable[[Path, ChangeStatus | None], None]] = []

    def status(self, path: Path) -> ChangeStatus | None:
        return min(self._statuses.get(path, {}).values(), key=_PRECEDENCE.index, default=None)

    def all(self) -> dict[Path, ChangeStatus]:
        return {path: status for path in self._statuses if (status := self.status(path))}

    def indicate(self, owner: Hashable, path: Path, status: ChangeStatus | None) -> None:
        """Set an owner's status for a file. None takes it away."""
        before = self.status(path)
        statuses = self._statuses.setdefault(path, {})
        if status:
            statuses[owner] = status
        else:
            statuses.pop(owner, None)
        if not statuses:
            del self._statuses[path]
        if (after := self.status(path)) != before:
            for listener in self.on_change:
                listener(path, after)

    def follow(self, preview: Preview) -> None:
        """Indicate a preview's files while it is pending. It listens to the registry."""
        self.indicate(preview, preview.path, None if preview.outcome else preview.status)
        if preview.moves and preview.source:
            self.indicate(preview, preview.source.path, None if preview.outcome else "deleted")
