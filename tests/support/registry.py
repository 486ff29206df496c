"""The real registry beside a simple model of it: at most one pending preview in each slot."""

from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from protocol.errors import AbortedError, UnknownPreviewError
from server.review.files import Original
from server.review.preview import Aborted, Accepted, Caller, Preview, Rejected, Withdrawn
from server.review.registry import Registry

# The moments at which the registry runs other people's code.
HOOKS = ("answer", "open", "end")
_LOOKUPS = 2000
_MISSING = Original(Path("/a.txt"), Path("/a.txt"), None)


def require(condition, message):
    # Not an assertion: the registry outlives any Exception from a listener, and this is not one.
    if not condition:
        pytest.fail(message)


def new_preview(caller, tab, answer, text="text"):
    return Preview(caller, tab, _MISSING, text, answer)


class BoundedCaller(Caller):
    """Every look at a tab name hashes its caller, so counting here ends a loop that never would."""

    lookups = 0

    def __hash__(self):
        self.lookups += 1
        require(self.lookups < _LOOKUPS, f"endless loop: {_LOOKUPS} lookups in one operation")
        return id(self)


class Rig:
    """Runs operations, such as ("open", 0, "a"), and fails as soon as the model disagrees.

    A slot is an agent's number and a tab name. A preview is picked by its index in `opened`.
    """

    def __init__(self, agents=2):
        self.registry = Registry()
        self.registry.on_open.append(self._opened)
        self.registry.on_end.append(self._ended)
        self.callers = [BoundedCaller() for _ in range(agents)]
        self.pending, self.stopped = {}, False
        self.opened, self.slots, self.answers, self.ends = [], {}, {}, Counter()
        self.armed = {hook: [] for hook in HOOKS}
        # For each operation under way, innermost last: which previews it may end, and how.
        self._rights = []

    def do(self, name, *arguments):
        getattr(self, f"_{name}")(*arguments)
        require(self.registry.pending() == list(self.pending.values()), "a preview is lost or left")
        if not self._rights:
            require(self.ends == Counter(self.answers.keys()), "an ending was not told once")
            for caller in self.callers:
                caller.lookups = 0

    def finish(self):
        self.do("stop")
        require(set(self.answers) == set(self.opened), "a call was never answered")

    def _arm(self, hook, operation):
        """Have the next `hook` re-enter the registry with this operation."""
        self.armed[hook].append(operation)

    def _open(self, agent, tab):
        def answer(outcome):
            self._answered(preview, outcome)

        preview = new_preview(self.callers[agent], tab, answer, f"text {len(self.slots)}")
        self.slots[preview] = (agent, tab)
        try:
            self._ending(self._in(agent, tab), Withdrawn(), lambda: self.registry.open(preview))
        except AbortedError:
            require(self.stopped and preview not in self.opened, "a call was refused for nothing")
        else:
            require(preview in self.opened, "a preview did not open")

    def _close(self, agent, tab):
        self._withdraw(self._in(agent, tab))

    def _close_all(self, agent):
        self._withdraw(lambda preview: preview.caller is self.callers[agent])

    def _withdraw(self, covers):
        """As the gate does, end each of a list, although a listener may have ended it meanwhile."""
        for preview in [each for each in self.pending.values() if covers(each)]:
            end = partial(self.registry.end, preview, Withdrawn())
            self._ending(self._only(preview), Withdrawn(), end)

    def _accept(self, index):
        if preview := self._pick(index):
            try:
                found = self.registry.get(preview.id)
            except UnknownPreviewError:
                found = None
            require(found is (None if preview in self.answers else preview), "get is wrong")
            # As a reviewer would that looked it up earlier, and lost a race.
            outcome = Accepted(preview.proposed, "rig")
            self._ending(self._only(preview), outcome, lambda: self.registry.end(preview, outcome))

    def _reject(self, index):
        if preview := self._pick(index):
            self._ending(
                self._only(preview),
                Rejected(),
                lambda: self.registry.end_by_id(preview.id, Rejected()),
            )

    def _stop(self):
        self.stopped = True
        self._ending(lambda _: True, Aborted("stop"), lambda: self.registry.stop("stop"))

    def _pick(self, index):
        return self.opened[index % len(self.opened)] if self.opened else None

    def _only(self, preview):
        return lambda other: other is preview

    def _in(self, agent, tab):
        return lambda preview: self.slots[preview] == (agent, tab)

    def _ending(self, covers, outcome, operation):
        """Run an operation that must end the pending previews that it covers, and no others."""
        due = [preview for preview in self.pending.values() if covers(preview)]
        self._rights.append((covers, outcome))
        try:
            operation()
        finally:
            self._rights.pop()
        require(all(preview in self.answers for preview in due), "a call was left unanswered")

    def _answered(self, preview, outcome):
        require(preview not in self.answers, "a call was answered twice")
        covers, expected = self._rights[-1]
        require(covers(preview) and outcome == expected, "a call got the wrong answer")
        self.answers[preview] = outcome
        del self.pending[self.slots[preview]]
        self._react("answer")

    def _opened(self, preview):
        require(not self.stopped, "a preview opened after the stop")
        require(self.slots[preview] not in self.pending, "a preview opened over a pending one")
        self.pending[self.slots[preview]] = preview
        self.opened.append(preview)
        self._react("open")

    def _ended(self, preview):
        require(preview in self.answers, "a preview was removed with no answer")
        require(preview.outcome == self.answers[preview], "an answer changed afterwards")
        self.ends[preview] += 1
        self._react("end")

    def _react(self, hook):
        if self.armed[hook]:
            try:
                self.do(*self.armed[hook].pop(0))
            except Exception as error:  # noqa: BLE001
                pytest.fail(f"re-entering raised {error!r}")
