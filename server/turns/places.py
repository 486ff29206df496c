"""Says where an agent works: its workspace or worktree, and the branch. No git process runs."""

from collections.abc import Callable, Iterable
from pathlib import Path

from server.turns.store import worktrees
from server.turns.store.git_data import git_folder_of, read_line

_BRANCH = "ref: refs/heads/"
# What HEAD names in a repository that keeps its branches in a reftable, which only git can read.
_NO_BRANCH = ".invalid"


def short_name(folder: Path, others: Iterable[Path]) -> str:
    """Return the shortest end of a folder's path that none of the others has."""
    parts = folder.parts
    alike = [other.parts for other in others if other.name == folder.name and other != folder]
    for count in range(1, len(parts)):
        if all(other[-count:] != parts[-count:] for other in alike):
            return "/".join(parts[-count:])
    return str(folder)


def checkout_of(project: Path, folder: Path | None = None) -> Path:
    """Return the top of a project's checkout, or of its other worktree that `folder` lies in.

    A project in no repository, or in one that holds the home folder, is its own top.
    """
    top = worktrees.top_of(project)
    if top is None or Path.home().is_relative_to(top):
        return project
    other = folder and worktrees.top_of(folder)
    return other if other and other != top and worktrees.are_kin(other, top) else top


def _head(git_folder: Path) -> str:
    head = read_line(git_folder / "HEAD")
    if not head.startswith("ref:"):
        return head and f" at {head[:7]}"
    branch = head.removeprefix(_BRANCH)
    return "" if branch in (head, _NO_BRANCH) else f" on {branch}"


class Places:
    """Words the place of a workspace so that no other one which the daemon knows reads the same."""

    def __init__(self) -> None:
        # Each gives more folders to tell apart, besides those that have been described.
        self.sources: list[Callable[[], Iterable[Path]]] = []
        self._described: set[Path] = set()

    def _known(self) -> set[Path]:
        return self._described.union(*(source() for source in self.sources))

    def short_names(self, folders: Iterable[str]) -> dict[str, str]:
        """Return the short name of each of these folders."""
        paths = {folder: Path(folder) for folder in folders}
        known = self._known().union(paths.values())
        return {folder: short_name(path, known) for folder, path in paths.items()}

    def describe(self, root: Path) -> str:
        """Return words such as "in work/shop on main" or "in worktree login at 5d0e77c"."""
        self._described.add(root)
        name = short_name(root, self._known())
        if git_folder := git_folder_of(root):
            is_linked = (git_folder / "commondir").exists()
            name = "worktree " * is_linked + name + _head(git_folder)
        # A folder's or a branch's name need not be UTF-8.
        return f"in {name}".encode(errors="replace").decode()
