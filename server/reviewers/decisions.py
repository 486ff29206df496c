"""Accepting and rejecting, by the same rules in Neovim, on the page and on the command line.

An accept looks at the file again, and then:

1. If the person dropped every hunk, the preview is rejected.
2. If the file is the one that they were shown, it is accepted.
3. If the file has changed and that merges, the accept is refused with the merge, which is a new
   *revision* of the preview. The reviewer shows that, and the next accept names it.
4. If the change conflicts, the accept is refused with what forcing would overwrite.

A forced accept takes the merge at once, and its own side of each conflict. An accept of the rest
also accepts, unseen, what else of that turn waits, and then lets its edits through (`gate/rests`).
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

import structlog

from protocol import preview as wire
from protocol.errors import (
    CallError,
    FileChangedError,
    FileError,
    InvalidParamsError,
    UnknownPreviewError,
)
from server.gate.rests import Rests
from server.review.comments import carried_over, on_agents_text
from server.review.files import Original, change_since, read_original
from server.review.preview import Accepted, Comment, Preview, Rejected
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.reviewers import merging
from server.reviewers.requests import RequestDecisions

log = structlog.get_logger()

_MERGED = "merged with changes on disk"
_DROPPED = "every change was dropped, so the proposal is rejected"


@dataclass(frozen=True)
class _Revision:
    # A copy of the preview, over the file as it then was. It is in no registry.
    preview: Preview
    # The reviewer for which it was merged. None for the proposal itself.
    reviewer: str | None = None


@dataclass(frozen=True)
class _Merged:
    """A preview over the file as it is now, and the accepted text carried over to it."""

    preview: Preview
    text: str
    overwrites: str | None


class Decisions:
    """Decides pending previews, and keeps the revisions that reviewers have been shown."""

    def __init__(self, registry: Registry, reviewers: Reviewers, rests: Rests) -> None:
        self._rests = rests
        self._registry = registry
        self._reviewers = reviewers
        # By preview id, for those that have been merged. The first is the proposal.
        self._revisions: dict[str, list[_Revision]] = {}
        registry.on_end.append(self._forget)
        self.requests = RequestDecisions(registry, reviewers)

    def pending(self, preview_id: str) -> Preview:
        """Return a pending preview, or raise with what became of it."""
        try:
            return self._registry.get(preview_id)
        except UnknownPreviewError as error:
            if ending := self._reviewers.endings.get(preview_id):
                raise UnknownPreviewError(f"{error}: {ending.text}") from None
            raise

    def latest_revision(self, preview_id: str, reviewer: str) -> int:
        """The last revision that was merged for this reviewer, or else 0."""
        revisions = enumerate(self._revisions.get(preview_id, []))
        return max((number for number, each in revisions if each.reviewer == reviewer), default=0)

    def at(self, preview_id: str, revision: int) -> Preview:
        """A pending preview as one of its revisions has it."""
        preview = self.pending(preview_id)
        revisions = self._revisions.get(preview_id, [_Revision(preview)])
        if revision >= len(revisions):
            raise InvalidParamsError(f"Preview {preview_id} has no revision {revision}")
        return revisions[revision].preview

    def shown(self, preview_id: str, revision: int) -> wire.ShownPreview:
        shown = self.at(preview_id, revision).shown()
        warnings = [_MERGED] * bool(revision) + shown.warnings
        return shown.model_copy(update={"revision": revision, "warnings": warnings})

    async def shown_against_disk(self, preview_id: str, revision: int) -> wire.ShownPreview:
        """As `shown`, with a warning if the file is no longer the one in that revision."""
        shown = self.shown(preview_id, revision)
        change = await asyncio.to_thread(_change, self.at(preview_id, revision))
        return shown.model_copy(update={"warnings": [change, *shown.warnings]}) if change else shown

    async def accept(self, accept: wire.Accept, reviewer: str) -> str | None:
        """Accept, or raise and leave it pending. Return what a forced accept overwrites."""
        if not accept.rest:
            return await self._accept(accept, reviewer)
        preview = self.pending(accept.id)
        conversation = self._rests.conversation_of(preview)
        overwrites = await self._accept(accept, reviewer)
        if isinstance(preview.outcome, Accepted):
            self._rests.begin(conversation, preview)
            for other in await self._rests.covered_previews(conversation):
                if other.id not in accept.spared:
                    await self._accept_unseen(other, reviewer)
        return overwrites

    async def _accept_unseen(self, preview: Preview, reviewer: str) -> None:
        """One that cannot be accepted as proposed goes on waiting for the person."""
        try:
            if not await asyncio.to_thread(_change, preview):
                await self._accept(wire.Accept(id=preview.id, unseen=True), reviewer)
        except CallError as error:
            log.info("a preview is not let through", id=preview.id, cause=type(error).__name__)

    async def _accept(self, accept: wire.Accept, reviewer: str) -> str | None:
        seen = self.at(accept.id, accept.revision)
        if _is_void(seen, accept.text):
            self.reject(wire.Reject.model_validate(accept.model_dump()))
            self._reviewers.notice(seen.caller, _DROPPED, warning=False)
            return None
        text = seen.final_text(accept.text)
        change = await asyncio.to_thread(_change, seen)
        merged = await _merge(seen, text) if change else None
        # Another decision may have come meanwhile, and the change may be its result.
        preview = self.pending(accept.id)
        overwrites = merged.overwrites if merged else change and "the whole file"
        if change and not accept.force:
            revised = None
            if merged and not overwrites:
                revised = self._revise(seen, merged, accept, reviewer)
            raise FileChangedError(change, wire.FileChanged(overwrites=overwrites, merged=revised))
        comments = accept.comments
        if merged:
            comments = carried_over(comments, text, merged.text)
            seen, text = merged.preview, merged.text
        forced = bool(change and not merged)
        accepted = Accepted(text, reviewer, _on(seen, comments), forced, is_seen=not accept.unseen)
        await self._end(preview, seen, accepted)
        if overwrites:
            words = f"{change}; the forced accept overwrites {overwrites}"
            self._reviewers.notice(preview.caller, words)
        return overwrites

    def reject(self, reject: wire.Reject) -> None:
        """Reject. The comments get the line numbers of the text that the agent proposed."""
        preview = self.pending(reject.id)
        if comments := reject.comments:
            seen = self.at(reject.id, reject.revision).shown().new
            corrected = seen if reject.text is None else reject.text
            comments = on_agents_text(comments, corrected, self.at(reject.id, 0).shown().new)
        self._registry.end(preview, Rejected(reject.reason, _on(preview, comments)))

    async def _end(self, preview: Preview, seen: Preview, accepted: Accepted) -> None:
        """End the preview as `seen`, unless the agent's tool cannot write the accepted text."""
        if seen is not preview:
            self._remember(preview)
            preview.rebase(seen.original, seen.proposed, seen.source)
        await asyncio.to_thread(preview.check, accepted)
        self.pending(preview.id)
        if seen is not preview:
            # Another reviewer's accept may have rebased it during the check.
            preview.rebase(seen.original, seen.proposed, seen.source)
        self._registry.end(preview, accepted)

    def _remember(self, preview: Preview) -> list[_Revision]:
        return self._revisions.setdefault(preview.id, [_Revision(replace(preview))])

    def _revise(
        self, seen: Preview, merged: _Merged, accept: wire.Accept, reviewer: str
    ) -> wire.Merged:
        revisions = self._remember(self.pending(accept.id))
        revisions.append(_Revision(merged.preview, reviewer))
        text = replace(merged.preview, proposed=merged.text).shown().new
        before = seen.shown().new if accept.text is None else accept.text
        return wire.Merged(
            shown=self.shown(accept.id, len(revisions) - 1),
            text=text,
            comments=carried_over(accept.comments, before, text),
        )

    def _forget(self, preview: Preview) -> None:
        self._revisions.pop(preview.id, None)


def _is_void(preview: Preview, lines: str | None) -> bool:
    """Whether the person has dropped all that the proposal would do."""
    if lines is None:
        return False
    shown = preview.shown()
    return lines == shown.old != shown.new and not shown.moves


def _change(preview: Preview) -> str | None:
    return next(filter(None, map(change_since, preview.originals)), None)


def _mergeable_base(preview: Preview) -> Original | None:
    """Read again the file that the proposal's text came from, if lines can be merged with it.

    They cannot if the file is to be deleted, has appeared or gone, is no text, is shown only in
    part, or if the name now leads elsewhere.
    """
    base = preview.source or preview.original
    if preview.deletes or preview.is_part or not base.encoding:
        return None
    if preview.source and change_since(preview.original):
        return None
    try:
        now = read_original(str(base.named), None)
    except FileError:
        return None
    return now if (now.path, now.encoding) == (base.path, base.encoding) else None


async def _merge(preview: Preview, text: str) -> _Merged | None:
    """Merge the proposal and the accepted text with the file, or return None if that cannot be."""
    if not (now := await asyncio.to_thread(_mergeable_base, preview)):
        return None
    base = (preview.source or preview.original).text
    accepted = proposed = await merging.merge(base, text, now.text)
    if text != preview.proposed:
        proposed = await merging.merge(base, preview.proposed, now.text)
    if not (accepted and proposed):
        return None
    over = replace(preview, source=now) if preview.source else replace(preview, original=now)
    return _Merged(replace(over, proposed=proposed.text), accepted.text, accepted.overwrites)


def _on(preview: Preview, comments: Sequence[wire.Comment]) -> tuple[Comment, ...]:
    return tuple(Comment.of(preview.path, comment) for comment in comments)
