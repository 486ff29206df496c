"""Deciding, as every reviewer does it."""

import asyncio
from collections.abc import Sequence

from protocol import preview as wire
from protocol.errors import FileChangedError
from server.review.files import change_since
from server.review.preview import Accepted, Comment, Preview, Rejected
from server.review.registry import Registry


async def accept(
    registry: Registry,
    preview_id: str,
    lines: str | None,
    *,
    force: bool,
    reviewer: str,
    comments: Sequence[wire.Comment] = (),
) -> None:
    """Accept the proposal, or `lines` if it was corrected, after a fresh look at the file."""
    preview = registry.get(preview_id)
    for original in [] if force else preview.originals:
        change = await asyncio.to_thread(change_since, original)
        # Another decision may have come during the read, and the change may be its result.
        registry.get(preview_id)
        if change:
            raise FileChangedError(change)
    accepted = Accepted(preview.final_text(lines), reviewer, _on(preview, comments), forced=force)
    await asyncio.to_thread(preview.check, accepted)
    registry.end(registry.get(preview_id), accepted)


def reject(
    registry: Registry, preview_id: str, reason: str | None, comments: Sequence[wire.Comment] = ()
) -> None:
    preview = registry.get(preview_id)
    registry.end(preview, Rejected(reason, _on(preview, comments)))


def _on(preview: Preview, comments: Sequence[wire.Comment]) -> tuple[Comment, ...]:
    return tuple(Comment(preview.path, **comment.model_dump()) for comment in comments)
