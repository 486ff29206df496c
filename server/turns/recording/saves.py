"""Tells the open turns what the person does meanwhile: saving files, and accepting previews."""

import stat
import time
from pathlib import Path

from server.review.preview import Accepted, Preview
from server.turns.archive import Archive
from server.turns.recording.attribution import digest
from server.turns.records import UnstoredSave
from server.turns.store.workspace import Workspace

_TOO_LARGE = "you saved it during the turn, and it is too large to tell your part"


def saved(
    archive: Archive, path: Path, before: bytes | None, after: bytes | None, mode: int
) -> None:
    """The person saved a file from Neovim. Without its text, it can only be doubted."""

    async def store(workspace: Workspace) -> None:
        async with workspace.lock:
            await workspace.store_saves()

    for workspace in archive.workspaces.values():
        if not (workspace.history.open and (name := workspace.name_of(path))):
            continue
        if after is None:
            for opened in workspace.history.open.values():
                opened.doubts[name] = _TOO_LARGE
                archive.spawn(workspace.history.save_open(opened))
        else:
            # It is noted at once, so that a turn which ends before the lock is free stores it.
            save = UnstoredSave(name, before, after, stat.S_IFREG | mode, time.time())
            workspace.unstored.append(save)
            archive.spawn(store(workspace))


def follow(archive: Archive, preview: Preview) -> None:
    """Note what was accepted in a preview, so that the same change needs no second review."""
    if not (isinstance(outcome := preview.outcome, Accepted) and outcome.is_seen):
        return
    for workspace, opened in archive.open_turns():
        for original in preview.originals:
            is_source = original is not preview.original
            if (name := workspace.name_of(original.path)) and (preview.moves or not is_source):
                goes = is_source or (preview.deletes and not outcome.text)
                before = digest(original.text) if original.fingerprint else None
                opened.accepted.append((name, before, None if goes else digest(outcome.text)))
