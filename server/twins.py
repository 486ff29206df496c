"""Claude Code tells of one edit twice, by a hook and by openDiff. Both get the same preview.

Whichever comes first opens it, and it ends up as openDiff's, whose text is the agent's own result.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from server.review.preview import Outcome, Preview, Rejected, Withdrawn
from server.review.registry import Registry
from server.review.text import Form, to_lines

Answer = Callable[[Outcome], None]


def _both(diff: Answer, hook: Answer, hook_waits: Callable[[], bool]) -> Answer:
    def answer(outcome: Outcome) -> None:
        hook(outcome)
        if isinstance(outcome, Rejected) and outcome.has_words and hook_waits():
            outcome = replace(outcome, told_by_hook=True)
        diff(outcome)

    return answer


def _same_lines(one: str, other: str) -> bool:
    return to_lines(one, Form.of("")) == to_lines(other, Form.of(""))


class Twins:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        # Previews that a hook opened, and that an openDiff may yet come for.
        self._early: dict[tuple[int | None, Path], tuple[Preview, Callable[[], bool]]] = {}
        self._joined: set[str] = set()

    def open_for_hook(self, preview: Preview, hook_waits: Callable[[], bool]) -> Preview:
        """Return the preview that the hook must wait for."""
        key = preview.caller.pid, preview.path
        for other in self._registry.pending() if preview.caller.pid else []:
            if (other.caller.pid, other.path) == key and not (
                other.held or other.id in self._joined
            ):
                other.answer = _both(other.answer, preview.answer, hook_waits)
                self._joined.add(other.id)
                return other
        self._registry.open(preview)
        if preview.caller.pid and preview.outcome is None:
            self._early.setdefault(key, (preview, hook_waits))
        return preview

    def open_for_diff(self, preview: Preview) -> Preview:
        """Return the preview that holds openDiff's tab name."""
        if found := self._early.pop((preview.caller.pid, preview.path), None):
            early, hook_waits = found
            same_file = early.original.fingerprint == preview.original.fingerprint
            if same_file and _same_lines(early.proposed, preview.proposed):
                early.answer = _both(preview.answer, early.answer, hook_waits)
                early.proposed, early.held = preview.proposed, False
                self._joined.add(early.id)
                self._registry.hand_over(early, preview.caller, preview.tab_name)
                return early
            self._registry.end(early, Withdrawn())
        self._registry.open(preview)
        return preview

    def ended(self, preview: Preview) -> None:
        self._joined.discard(preview.id)
        key = preview.caller.pid, preview.path
        if key in self._early and self._early[key][0] is preview:
            del self._early[key]
