"""Decides which Neovim an agent's previews and questions go to."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from nvim_bridge.editor import Editor


class Origin(Protocol):
    """What is known of where an agent runs."""

    @property
    def folder(self) -> Path | None:
        """The folder that it works in."""

    @property
    def editor(self) -> str | None:
        """The address of the Neovim that it was started from."""

    @property
    def leader(self) -> int | None:
        """The pid of the first program on its terminal."""


def repository(folder: Path) -> Path | None:
    """The git folder that all the worktrees of this folder's repository share."""
    for parent in (folder, *folder.parents):
        marker = parent / ".git"
        try:
            if marker.is_dir():
                return marker.resolve()
            if marker.is_file():
                own = parent / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
                common = own / "commondir"
                shared = os.fsdecode(common.read_bytes()).strip() if common.exists() else "."
                return (own / shared).resolve()
        except (OSError, ValueError):
            # A repository that cannot be read relates nothing to anything.
            return None
    return None


def _depth(editor: Editor, path: Path | None) -> int:
    """How deep the editor's deepest folder above `path` is, or 0."""
    above = [folder for folder in editor.folders if path and path.is_relative_to(folder)]
    return max((len(folder.parts) for folder in above), default=0)


def _shares_project(editor: Editor, folder: Path) -> bool:
    """Whether one of the editor's folders is in `folder`, around it, or in the same repository."""
    if any(own.is_relative_to(folder) or folder.is_relative_to(own) for own in editor.folders):
        return True
    shared = repository(folder)
    return shared is not None and any(repository(own) == shared for own in editor.folders)


def _has_file_in(editor: Editor, folder: Path | None) -> bool:
    """A working folder can follow the cursor out of a project whose files are still open."""
    return folder is not None and any(file.is_relative_to(folder) for file in editor.files)


def _rank(editor: Editor, origin: Origin, path: Path | None) -> tuple[int, int] | None:
    """How well the editor suits the agent and the file: higher is better, and None unrelated."""
    if origin.editor in editor.addresses:
        return 3, 0
    if depth := _depth(editor, path):
        return 2, depth
    if origin.folder and _shares_project(editor, origin.folder):
        return 1, _depth(editor, origin.folder)
    if path in editor.files or _has_file_in(editor, origin.folder):
        return 0, 0
    return None


def for_file(editors: Iterable[Editor], origin: Origin, path: Path | None) -> Editor | None:
    """The best Neovim that someone can see, or else a suspended one. Never an unrelated one."""
    ranked = {each: _rank(each, origin, path) for each in editors if each.has_ui or each.suspended}
    related = {each: (each.has_ui, rank, each.focused_at) for each, rank in ranked.items() if rank}
    return max(related, key=related.__getitem__, default=None)


def for_agent(editors: list[Editor], origin: Origin, path: Path | None = None) -> Editor | None:
    """The Neovim to put questions to. An agent of unknown folder gets the one last used."""
    if (editor := for_file(editors, origin, path)) or origin.folder:
        return editor
    visible = [editor for editor in editors if editor.has_ui]
    return max(visible, key=lambda editor: editor.focused_at, default=None)


def is_related(editor: Editor, editors: list[Editor], origin: Origin) -> bool:
    """Whether an agent should hear of what the user does in this Neovim."""
    if any(origin.editor in other.addresses for other in editors):
        return origin.editor in editor.addresses
    folder = origin.folder
    return folder is None or _shares_project(editor, folder) or _has_file_in(editor, folder)
