"""Decides which of the user's open files an agent hears of unasked.

Selections, diagnostics and the list of open files all pass through here. A mention does not, since
the user asked for it.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from nvim_bridge.routing import repository
from server.review.privacy import is_private


def shared_path(name: str, folders: Iterable[Path]) -> Path | None:
    """The real path of an open file, if an agent that works in `folders` may hear of it."""
    path = Path(os.path.realpath(name))
    # Either end of a symlink may be the one with the private name.
    if is_private(name) or is_private(path):
        return None
    return path if any(_is_in_workspace(path, folder) for folder in folders) else None


def _is_in_workspace(path: Path, folder: Path) -> bool:
    """A workspace is the agent's folder, with the rest of its repository and of its worktrees.

    The home folder is no project. An agent that is started there gets none of the hidden files,
    where programs keep their keys, and a repository of dotfiles widens nothing.
    """
    home = Path.home().resolve()
    if path.is_relative_to(folder):
        is_in_home = home.is_relative_to(folder) and path.is_relative_to(home)
        return not (is_in_home and any(part[0] == "." for part in path.relative_to(home).parts))
    shared = repository(folder)
    return bool(shared and shared.parent != home and repository(path.parent) == shared)
