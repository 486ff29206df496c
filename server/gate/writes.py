"""Looks at the disk to learn what became of the edits that were allowed, or that were not.

1. When an allowed tool ends, its files are compared with what was accepted. A tool that fails or
   that another hook denies may send no end, so a stop, a prompt and a time limit count as one.
2. A formatter can run beside our hook. So a file that was written gets a second look, at the
   conversation's next action, by when all hooks of that tool have finished.
3. A file that was not written may yet be, as when the agent's own prompt was still up. So it is
   looked at again until the next prompt.
4. A difference is not the tool's if the person has since saved or undone the file, or accepted
   another edit of it.
5. An edit that was not accepted, and is on disk all the same, shows that the gate is not working.
"""

import asyncio
import contextlib
from collections.abc import Mapping
from pathlib import Path

from protocol.preview import EndingKind
from server.gate import running, states
from server.gate.actions import Action, Propose, ToolEnd, TurnEdge
from server.gate.conversation import Conversation
from server.gate.conversations import Conversations
from server.gate.outbox import Note
from server.gate.proposal import Proposal
from server.gate.recording import Recording
from server.gate.states import Event, State
from server.review.files import Original
from server.review.preview import Accepted, Preview
from server.review.reviewer import Reviewers

Findings = Mapping[Preview, EndingKind]

# The pauses between looks, for an agent that has no hooks to say when its tool has ended.
_PAUSES = (0.1, 0.5, 2.0, 8.0)
_ASKED_AGAIN = "it is asked to read the file and try again"
_TO_REPEAT = (
    "Your edit of {} was accepted, but it was not written, as the file had changed on disk. Read "
    "the file, and propose the version that the user accepted; it will need no second review."
)


async def _find(proposal: Proposal) -> Findings:
    """Read its files. Nothing is found if another look, which may be newer, moves it meanwhile."""
    state = proposal.state
    results = proposal.accepted.items()
    found = await asyncio.to_thread(lambda: {each: result.on_disk() for each, result in results})
    return found if proposal.state is state else {}


class Writes:
    """Gives every accepted preview its last ending, and moves its proposal to match."""

    def __init__(
        self, conversations: Conversations, reviewers: Reviewers, recording: Recording
    ) -> None:
        self._conversations = conversations
        self._reviewers = reviewers
        self._recording = recording
        # One for each proposal that is allowed and not yet written.
        self._timers: dict[asyncio.Task[None], tuple[Conversation, Proposal]] = {}
        reviewers.editors.on_save.append(lambda path, *_: self.overtake(path))

    def expect(self, conversation: Conversation, proposal: Proposal) -> None:
        """The agent has just been allowed to write this proposal."""
        for result in proposal.accepted.values():
            self.overtake(result.path, proposal)
        timer = asyncio.create_task(self._look_in_time(conversation, proposal))
        self._timers[timer] = conversation, proposal
        timer.add_done_callback(self._timers.pop)

    async def look(self, conversation: Conversation, action: Action) -> None:
        """Check what this action may have brought to an end, before it has any effect."""
        is_prompt = isinstance(action, TurnEdge) and action.begins
        for proposal in [each for each in conversation.proposals if each.state not in states.OPEN]:
            if proposal.unaccepted and not is_prompt:
                await self._look_for_unaccepted(conversation, proposal, action)
            if proposal.is_watched and not (is_prompt and proposal.state is State.WRITTEN):
                await self._look_at(conversation, proposal, action)

    def saw(self, conversation: Conversation, file: Original) -> None:
        """The gate has read this file for a new edit, which may show that the last was written."""
        for proposal in [each for each in conversation.proposals if each.state is State.ALLOWED]:
            if all(result.is_in(file) for result in proposal.accepted.values()):
                findings: Findings = dict.fromkeys(proposal.accepted, "written")
                self._conclude(conversation, proposal, findings, is_over=False)

    async def stop(self) -> None:
        """Take a last look, as the daemon is stopping."""
        for timer, (conversation, proposal) in list(self._timers.items()):
            timer.cancel()
            if findings := await _find(proposal):
                self._conclude(conversation, proposal, findings, is_over=False)
            if proposal.state is State.ALLOWED:
                proposal.move(Event.LOSE)
                proposal.announce_accepted("lost", "its agent has the accept, and may yet write it")

    def overtake(self, path: Path, by: Proposal | None = None) -> None:
        """The person has changed this file, or has allowed the proposal `by` to change it."""
        for conversation in self._conversations:
            for proposal in conversation.proposals:
                if proposal is by:
                    proposal.overtaken.discard(path)
                else:
                    proposal.overtaken.add(path)

    async def _look_in_time(self, conversation: Conversation, proposal: Proposal) -> None:
        pauses = [*(() if conversation.has_hooks else _PAUSES), running.LIFE_SECONDS]
        while proposal.state is State.ALLOWED:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(proposal.is_due.wait(), pauses.pop(0))
            if proposal.state is State.ALLOWED:
                is_over = proposal.is_due.is_set() or not pauses
                if findings := await _find(proposal):
                    self._conclude(conversation, proposal, findings, is_over=is_over)
                if is_over:
                    return

    async def _look_at(
        self, conversation: Conversation, proposal: Proposal, action: Action
    ) -> None:
        if not (findings := await _find(proposal)):
            return
        self._conclude(conversation, proposal, findings, is_over=_ends(proposal, action, findings))
        if proposal.state is State.WRITTEN and not isinstance(action, ToolEnd):
            proposal.had_last_look = True

    async def _look_for_unaccepted(
        self, conversation: Conversation, proposal: Proposal, action: Action
    ) -> None:
        results = proposal.unaccepted
        if isinstance(action, Propose):
            # From here on the same text may be written with good reason.
            proposal.proposed = {}
        for path in await asyncio.to_thread(lambda: [r.path for r in results if r.has_landed()]):
            proposal.proposed = {}
            if path not in proposal.overtaken:
                self._recording.written_undecided(conversation, path)

    def _conclude(
        self, conversation: Conversation, proposal: Proposal, found: Findings, *, is_over: bool
    ) -> None:
        """`is_over` says that the tool has ended, so that what is not written now has failed."""
        was_written = proposal.state is State.WRITTEN
        findings = {p: _reading(proposal, p, kind) for p, kind in found.items()}
        kinds = set(findings.values())
        if kinds == {"written"}:
            if was_written or Event.FOUND_ACCEPTED not in states.TABLE[proposal.state]:
                return
            proposal.move(Event.FOUND_ACCEPTED)
        elif not (was_written or is_over):
            return
        elif kinds == {"unconfirmed"} and proposal.state is State.ALLOWED:
            self._found_unchanged(conversation, proposal)
        elif kinds != {"unconfirmed"} and Event.FOUND_OTHER in states.TABLE[proposal.state]:
            proposal.move(Event.FOUND_OTHER)
        else:
            return
        is_asked_for = proposal.state is State.TO_BE_REPEATED
        for preview, kind in findings.items():
            proposal.announce(preview, kind, _ASKED_AGAIN if is_asked_for else "")
            if kind == "written_otherwise":
                self._written_otherwise(conversation, preview)

    def _found_unchanged(self, conversation: Conversation, proposal: Proposal) -> None:
        """Some agents refuse to write a file that has changed since their model read it."""
        proposal.move(Event.FOUND_UNCHANGED)
        if names := [each.display_path for each in proposal.accepted if each.is_over_newer_file]:
            proposal.ask_to_repeat()
            conversation.outbox.add([Note(_TO_REPEAT.format(", ".join(names)))])

    def _written_otherwise(self, conversation: Conversation, preview: Preview) -> None:
        self._recording.written_otherwise(conversation, preview.path)
        is_unseen = isinstance(preview.outcome, Accepted) and not preview.outcome.is_seen
        if conversation.has_said_otherwise or is_unseen:
            return
        conversation.has_said_otherwise = True
        text = f"{preview.display_path} differs from what you accepted, as after a formatter"
        if conversation.has_hooks and conversation.is_recorded:
            text += ". Such files are left unreviewed in the turn"
            self._reviewers.notice(preview.caller, text, command="review")
        else:
            self._reviewers.notice(preview.caller, text)


def _ends(proposal: Proposal, action: Action, found: Findings) -> bool:
    """Whether this action ends the proposal's tool. Once we have given up, only its report does."""
    if isinstance(action, ToolEnd) and proposal.tool_keys:
        return not proposal.tool_keys.isdisjoint(running.keys_of(action))
    if proposal.state is not State.ALLOWED:
        return False
    if isinstance(action, ToolEnd):
        # An `openDiff` names no tool. Its own has ended if its file has changed.
        return "unconfirmed" not in found.values()
    return isinstance(action, TurnEdge)


def _reading(proposal: Proposal, preview: Preview, found: EndingKind) -> EndingKind:
    """What a look at the disk says of the tool's own work."""
    was_written = proposal.state is State.WRITTEN
    if found == "written":
        return found
    if preview.path in proposal.overtaken:
        return "written" if was_written else "unconfirmed"
    return "written_otherwise" if was_written else found
