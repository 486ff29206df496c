"""Accepting, as every reviewer does it."""

import asyncio

from server.review.files import read_original
from server.review.preview import Accepted
from server.review.registry import Registry


async def accept(
    registry: Registry, preview_id: str, lines: str | None, *, force: bool, reviewer: str
) -> None:
    """Accept the proposal, or `lines` if it was corrected, after a fresh look at the file."""
    preview = registry.get(preview_id)
    on_disk = None if force else await asyncio.to_thread(read_original, preview.path)
    # The registry looks the id up again: another decision may have come during the read.
    registry.accept(preview_id, Accepted(preview.final_text(lines), reviewer), on_disk)
