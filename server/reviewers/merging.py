"""Merges an accepted text with what has been saved to its file since the proposal, by git."""

import asyncio
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import structlog

from protocol.errors import CallError
from server.review.line_matcher import LineMatcher
from server.review.text import Form, with_lf
from server.system import paths
from server.turns.store import git

log = structlog.get_logger()

_NAMED_RANGES = 5


@dataclass(frozen=True)
class Merge:
    """The result of merging one text with the file on disk. In a conflict, that text wins."""

    text: str
    # The lines on disk that are lost to conflicts, in words. None if there is no conflict.
    overwrites: str | None


async def merge(base: str, ours: str, on_disk: str) -> Merge | None:
    """Apply to `ours` what led from `base` to `on_disk`. Return None if git cannot."""
    if Form.of(ours).endings == "LF":
        # An agent may propose LF for a CRLF file, which must not make every line a conflict.
        base, on_disk = with_lf(base), with_lf(on_disk)
    try:
        with tempfile.TemporaryDirectory(dir=paths.state_folder()) as name:
            files = {"ours": ours, "base": base, "theirs": on_disk}
            for file, text in files.items():
                await asyncio.to_thread(Path(name, file).write_bytes, text.encode())
            # The exit code counts the conflicts, up to 127.
            conflicts, merged = await git.run(
                Path(name), "merge-file", "-p", *files, codes=range(128)
            )
            if not conflicts:
                return Merge(merged.decode(), None)
            _, merged = await git.run(Path(name), "merge-file", "-p", "--ours", *files)
    except (CallError, OSError) as error:
        log.warning("cannot merge", cause=str(error))
        return None
    lost = await asyncio.to_thread(_lost_lines, base, on_disk, merged.decode())
    return Merge(merged.decode(), lost)


def _opcodes(old: str, new: str) -> Sequence[tuple[str, int, int, int, int]]:
    return LineMatcher(None, old.split("\n"), new.split("\n")).get_opcodes()


def _lost_lines(base: str, on_disk: str, merged: str) -> str:
    """Name the lines that were changed on disk and that `merged` changes again."""
    saved = [(start, end) for tag, _, _, start, end in _opcodes(base, on_disk) if tag != "equal"]
    redone = [(start, end) for tag, start, end, _, _ in _opcodes(on_disk, merged) if tag != "equal"]
    ranges = [
        f"{start + 1}" + f"-{end}" * (end > start + 1)
        for start, end in saved
        if any(first <= end and start <= last for first, last in redone)
    ]
    named = ", ".join(ranges[:_NAMED_RANGES]) + " and more" * (len(ranges) > _NAMED_RANGES)
    return f"line{'s' * (not named.isdecimal())} {named}" if ranges else "that change"
