"""Finds the other worktrees of a repository, in which an agent may go on with its turn."""

import os
from pathlib import Path

from server.turns.store.git_data import git_folder_of, read_line


def top_of(path: Path) -> Path | None:
    """Return the top of the checkout that a path lies in."""
    return next((each for each in (path, *path.parents) if os.path.lexists(each / ".git")), None)


def _repository(top: Path) -> Path | None:
    """Return the folder of git's data that all worktrees of a checkout's repository share."""
    own = git_folder_of(top)
    # A bare repository, as at the top of the `.bare` layout, has no work tree and no index.
    if not (own and os.path.lexists(own / "index")):
        return None
    return (own / read_line(own / "commondir")).resolve()


def are_kin(first: Path, second: Path) -> bool:
    """Say whether two folders are the tops of worktrees of one repository."""
    repository = _repository(first)
    return repository is not None and repository == _repository(second)
