"""One action of an agent that would write files, from its previews to the agent's answer."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import structlog

from protocol.errors import CallError, FileError
from protocol.preview import EndingKind
from server.gate import notes, states
from server.gate.call import DiffCall
from server.gate.outbox import Note, Outbox
from server.gate.results import Result
from server.gate.running import ToolKey
from server.gate.states import Event, State
from server.review.endings import STOPPED
from server.review.files import Original, read_original
from server.review.preview import Aborted, Accepted, Outcome, Preview, Rejected, Withdrawn
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.review.text import Form, to_lines

log = structlog.get_logger()

# The hook and the `openDiff` are sent together, so the second is never later than this.
_LATE_SECONDS = 2.0
_REST = "the rest of its turn"


def _written_over(preview: Preview) -> Original:
    """The file that an accepted text replaces. After a forced accept it is not the one shown."""
    if isinstance(preview.outcome, Accepted) and preview.outcome.forced:
        try:
            return read_original(str(preview.path), None)
        except FileError as error:
            log.info("cannot read a file that was accepted by force", cause=str(error))
    return preview.original


class Proposal:
    """Follows its previews, and moves through the table in `states`.

    It answers its `openDiff` itself, in the step in which the preview ends. A hook waits for
    `news` instead, and its verdict is made in `verdicts`.
    """

    def __init__(
        self,
        registry: Registry,
        reviewers: Reviewers,
        outbox: Outbox,
        on_allow: Callable[["Proposal"], None],
    ) -> None:
        self._registry = registry
        self._reviewers = reviewers
        self._outbox = outbox
        self._on_allow = on_allow
        self.state = State.PROPOSED
        self.previews: Sequence[Preview] = ()
        # Set when a preview ends, or a reviewer comes or goes.
        self.news = asyncio.Event()

        # The keys of the hooks that have asked about it. The end of their tool carries one of them.
        self.tool_keys: set[ToolKey] = set()
        self.has_diff = False
        # The `openDiff` that waits for an answer.
        self.diff: DiffCall | None = None
        # The edit as proposed, while the agent may still tell of it in its other way.
        self.pairs_with: Result | None = None
        # What it has put in the outbox for its hook to deliver.
        self.notes: list[Note] = []

        # What each preview proposed, where only we can allow it, and what is to be written.
        self.proposed: dict[Preview, Result] = {}
        self.accepted: dict[Preview, Result] = {}
        # Files that the person has saved, undone or accepted another edit of, since this was
        # proposed or allowed.
        self.overtaken: set[Path] = set()
        # Set when there is no reason to wait any longer for an allowed write.
        self.is_due = asyncio.Event()
        self.had_last_look = False
        self._announced: dict[Preview, EndingKind] = {}
        self._passed: set[Preview] = set()

    @property
    def is_watched(self) -> bool:
        """Whether a look at the disk could still change what we know of it."""
        looks = {Event.FOUND_ACCEPTED, Event.FOUND_OTHER} & states.TABLE[self.state].keys()
        return bool(looks and self.accepted) and not self.had_last_look

    @property
    def unaccepted(self) -> list[Result]:
        return [result for each, result in self.proposed.items() if each not in self.accepted]

    def move(self, event: Event) -> None:
        """Nothing else assigns the state."""
        was_open = self.state in states.OPEN
        self.state = states.after(self.state, event)
        if was_open and self.state not in states.OPEN:
            self._conclude()
        if self.state is not State.ALLOWED:
            self.is_due.set()
        elif self.accepted:
            self.is_due.clear()
            for preview in self.accepted.keys() & self._announced:
                self.announce(preview, "accepted")
            self._on_allow(self)

    def announce(self, preview: Preview, kind: EndingKind, cause: str = "") -> None:
        """Tell the reviewers what has become of an accepted preview, if that is news."""
        if self._announced.get(preview) != kind and preview not in self._passed:
            self._announced[preview] = kind
            self._reviewers.ended(preview, kind, cause)

    def announce_accepted(self, kind: EndingKind, cause: str = "") -> None:
        for preview in self.previews:
            # One that was denied by itself stays so.
            if isinstance(preview.outcome, Accepted) and self._announced.get(preview) != "denied":
                self.announce(preview, kind, cause)

    def allow_again(self) -> None:
        """The agent asks about the very text that was accepted here."""
        if self.state is not State.ALLOWED:
            self.move(Event.ALLOW)

    def ask_to_repeat(self) -> None:
        self.has_diff = False
        self.move(Event.ASK_TO_REPEAT)

    def open(self, previews: Sequence[Preview], passes: Callable[[Preview], bool]) -> None:
        """Queue previews whose `answer` is `hear`. If one is refused, none stays.

        Those that `passes` picks are accepted unseen instead, and no reviewer hears of them.
        """
        self.previews = previews
        self._passed = set(filter(passes, previews))
        for preview in self._passed:
            self._reviewers.editors.expect(preview.path)
            self._registry.end(preview, Accepted(preview.proposed, _REST, is_seen=False))
        try:
            for preview in previews:
                preview.patch = previews[0].id if len(previews) > 1 else None
                # A listener may end one as it opens, and the others end with it.
                if preview.outcome is None:
                    self._registry.open(preview)
        except CallError:
            # The refusal is the call's answer.
            self.diff = None
            self.withdraw()
            raise
        if not previews:
            self.move(Event.DECIDE)

    def hook_came(self, key: ToolKey) -> None:
        self.tool_keys.add(key)
        if self.state in states.OPEN:
            self.move(Event.HOOK_CAME)

    def hook_left(self) -> None:
        """Its hook has been answered or killed. An `openDiff` waits on without it."""
        if self.state is State.PAIRED:
            self.move(Event.HOOK_LEFT)
        elif self.state is State.HOOK_WAITS:
            self.withdraw()
        elif self.state is State.DECIDED:
            self._abandon(Withdrawn())

    def diff_came(self, diff: DiffCall) -> None:
        self.has_diff = True
        if self.state in (State.PROPOSED, State.HOOK_WAITS):
            self.diff = diff
            self.move(Event.DIFF_CAME)
        else:
            self._answer(diff, hook_waits=True)

    def allow_diff(self, diff: DiffCall) -> None:
        """Answer an `openDiff` for the very text that the person accepted here."""
        outcome = next(iter(self.accepted)).outcome
        assert isinstance(outcome, Accepted)
        self.has_diff = True
        self.allow_again()
        diff.answer(replace(outcome, text=diff.text))

    def withdraw(self) -> None:
        self.end_previews(Withdrawn())

    def end_previews(self, outcome: Outcome) -> None:
        """End those that are still pending."""
        for preview in [each for each in self.previews if each.outcome is None]:
            self._registry.end(preview, outcome)

    def hear(self, outcome: Outcome) -> None:
        """Take the outcome of one of its previews."""
        self.news.set()
        if self.state not in states.WAITING:
            return
        hook_waits = self.state is not State.DIFF_WAITS
        if not isinstance(outcome, Accepted | Rejected):
            self._abandon(outcome)
        elif all(preview.outcome for preview in self.previews):
            self.move(Event.DECIDE)
            if self.diff:
                self._conclude_for_diff(outcome)
        else:
            self.announce_accepted("waiting")
        if diff := self.diff:
            self.diff = None
            self._answer(diff, hook_waits=hook_waits)

    def _conclude(self) -> None:
        """Let go of the texts and stop pairing, once no late call can need either."""

        def stop_pairing() -> None:
            self.pairs_with = None
            for preview in self.previews:
                preview.free_texts()

        loop = asyncio.get_running_loop()
        if self.pairs_with and self.state is not State.ABANDONED:
            loop.call_later(_LATE_SECONDS, stop_pairing)
        else:
            self.pairs_with = None
            loop.call_soon(stop_pairing)

    def _abandon(self, outcome: Outcome) -> None:
        """Nothing will be written, but the model should still hear what the person said."""
        self.move(Event.ABANDON)
        self.end_previews(outcome)
        cause = outcome.cause if isinstance(outcome, Aborted) else "the agent withdrew its edit"
        if cause == STOPPED:
            self.announce_accepted("lost")
        else:
            self.announce_accepted("denied", cause)
        self.notes = self._outbox.add(Note(t) for p in self.previews for t in notes.remarks(p))

    def _conclude_for_diff(self, outcome: Accepted | Rejected) -> None:
        """An `openDiff`'s answer says yes or no, and all else must wait for a hook."""
        (preview,) = self.previews
        if isinstance(outcome, Accepted):
            self.accepted = {preview: Result.of_diff(_written_over(preview), outcome.text)}
        if isinstance(outcome, Accepted) or outcome.has_words:
            self.notes = self._outbox.add(map(Note, notes.about(preview)))
        self.move(Event.ALLOW if self.accepted else Event.DENY)

    def _answer(self, diff: DiffCall, *, hook_waits: bool) -> None:
        (preview,) = self.previews
        outcome = preview.outcome
        assert outcome
        is_untouched = isinstance(outcome, Accepted) and outcome.text == preview.proposed
        if isinstance(outcome, Accepted) and is_untouched and not preview.is_rebased:
            outcome = replace(outcome, text=diff.text)
        elif isinstance(outcome, Accepted) and preview.caller is not diff.caller:
            # A hook's preview has the file's line endings, and an `openDiff` expects its own.
            lines = to_lines(outcome.text)
            outcome = replace(outcome, text=Form.of(diff.text).restore(lines))
        elif isinstance(outcome, Rejected):
            outcome = replace(outcome, told_by_hook=hook_waits and outcome.has_words)
        diff.answer(outcome)
