"""Accepting, as every reviewer does it."""

import asyncio

from protocol.errors import FileChangedError
from server.review.files import change_since
from server.review.preview import Accepted
from server.review.registry import Registry


async def accept(
    registry: Registry, preview_id: str, lines: str | None, *, force: bool, reviewer: str
) -> None:
    """Accept the proposal, or `lines` if it was corrected, after a fresh look at the file."""
    preview = registry.get(preview_id)
    for original in [] if force else preview.originals:
        change = await asyncio.to_thread(change_since, original)
        # Another decision may have come during the read, and the change may be its result.
        registry.get(preview_id)
        if change:
            raise FileChangedError(change)
    registry.end(preview, Accepted(preview.final_text(lines), reviewer))
