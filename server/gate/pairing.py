"""Claude Code tells of one edit twice, by a hook and by openDiff. Both get the same preview.

Whichever comes first opens it, and it ends up as openDiff's, whose text is the agent's own result.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from server.review.preview import Accepted, Outcome, Preview, Rejected, Withdrawn
from server.review.registry import Registry
from server.review.text import Form, to_lines

Answer = Callable[[Outcome], None]
_Key = tuple[int, Path]

# The two are sent together, so the second is never later than this.
_LATE_SECONDS = 2.0


@dataclass
class _Single:
    """A preview whose twin has yet to come."""

    preview: Preview
    # Set where a hook opened it.
    hook_waits: Callable[[], bool] | None = None
    ended_at: float | None = None

    @property
    def is_stale(self) -> bool:
        return self.ended_at is not None and time.monotonic() > self.ended_at + _LATE_SECONDS


def _for_diff(outcome: Outcome, hook_waits: bool) -> Outcome:
    if isinstance(outcome, Rejected) and outcome.has_words and hook_waits:
        return replace(outcome, told_by_hook=True)
    return outcome


def _both(diff: Answer, hook: Answer, hook_waits: Callable[[], bool]) -> Answer:
    def answer(outcome: Outcome) -> None:
        hook(outcome)
        diff(_for_diff(outcome, hook_waits()))

    return answer


def _same_edit(one: Preview, other: Preview) -> bool:
    same_file = one.original.fingerprint == other.original.fingerprint
    # openDiff's text has LF endings, whatever will be written.
    return same_file and one.proposed.replace("\r\n", "\n") == other.proposed.replace("\r\n", "\n")


class Twins:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._singles: dict[_Key, _Single] = {}

    def open_for_hook(self, preview: Preview, hook_waits: Callable[[], bool]) -> Preview | None:
        """Return the preview that the hook must wait for, or None to leave it to openDiff."""
        if (single := self._take(preview, from_hook=False)) is None:
            return self._open(_Single(preview, hook_waits))
        if not _same_edit(single.preview, preview):
            return None
        single.preview.answer = _both(single.preview.answer, preview.answer, hook_waits)
        return single.preview

    def open_for_diff(self, preview: Preview) -> Preview:
        """Return the preview that stands for this call."""
        single = self._take(preview, from_hook=True)
        if single and single.hook_waits and _same_edit(early := single.preview, preview):
            if early.outcome is None:
                early.answer = _both(preview.answer, early.answer, single.hook_waits)
                early.proposed, early.held = preview.proposed, False
                self._registry.hand_over(early, preview.caller, preview.tab_name)
                return early
            if isinstance(outcome := early.outcome, Accepted):
                lines = to_lines(outcome.text, Form.of(preview.proposed))
                outcome = replace(outcome, text=preview.final_text(lines))
            if isinstance(outcome, Accepted | Rejected):
                preview.answer(_for_diff(outcome, hook_waits=True))
                return early
        elif single:
            self._registry.end(single.preview, Withdrawn())
        return self._open(_Single(preview))

    def next_edit(self, pid: int | None, path: Path) -> None:
        """What was decided about this file belongs to an earlier edit."""
        if pid and (single := self._singles.get((pid, path))) and single.ended_at:
            del self._singles[pid, path]

    def ended(self, preview: Preview) -> None:
        single = self._singles.get((preview.caller.pid or 0, preview.path))
        if single and single.preview is preview:
            single.ended_at = time.monotonic()
            self._singles = {key: each for key, each in self._singles.items() if not each.is_stale}

    def _take(self, preview: Preview, *, from_hook: bool) -> _Single | None:
        key = preview.caller.pid or 0, preview.path
        single = self._singles.get(key)
        if single and not single.is_stale and (single.hook_waits is not None) == from_hook:
            return self._singles.pop(key)
        return None

    def _open(self, single: _Single) -> Preview:
        preview = single.preview
        self._registry.open(preview)
        if preview.caller.pid and preview.outcome is None:
            key = preview.caller.pid, preview.path
            # Of two subagents' edits, the earlier is the one that openDiff comes for.
            if key not in self._singles or self._singles[key].ended_at:
                self._singles[key] = single
        return preview
