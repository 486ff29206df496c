"""Turns the outcomes of a proposal's previews into the one verdict that its hook gets."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from protocol.errors import CallError
from server.edits.file_edit import EditError, Reviewed
from server.gate import notes
from server.gate.actions import Allow, Deny, NoOpinion, Propose, Verdict
from server.gate.call import DiffCall, HookCall
from server.gate.files import ProposedFile
from server.gate.outbox import Note
from server.gate.proposal import Proposal
from server.gate.results import Result
from server.gate.states import Event, State
from server.gate.waiting import ORPHANED
from server.review.preview import Aborted, Accepted, Outcome, Preview, Rejected
from server.review.wording import joined

LOST = Deny("code-preview stopped before the user decided. Nothing was written; try again.")
# Every agent passes on a denial's reason of this size whole.
_DENIAL_BYTES = 30_000
_NOT_WRITTEN = "Nothing was written."
_NOBODY_THERE = (
    " Do not write it in another way. Stop, and ask the user to open a reviewer again, "
    "or to send a new prompt, after which edits no longer wait for one."
)
_FORCED = "{} changed on disk, and the user chose your version of the whole file over that."
_LEFT_OUT = "{} changed on disk during the review, and was left out."
_ASKED_TO_REPEAT = "its agent is asked to propose your version, which needs no second review"
_REPEAT = (
    "This approval cannot carry the user's changes, so nothing was written. "
    "Propose the user's version, exactly; it will need no second review."
)


@dataclass
class _Plan:
    """What is to be written, after a last look at the files."""

    files: list[Reviewed] = field(default_factory=list)
    accepted: dict[Preview, Result] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Accepted previews whose files changed on disk afterwards.
    left_out: list[Preview] = field(default_factory=list)
    # Whether the agent's own input would write something else than the person decided.
    needs_new_input: bool = False

    def allow(self, action: Propose) -> Allow:
        is_exact = not self.needs_new_input and all(file.as_proposed for file in self.files)
        return Allow(self.files, as_proposed=is_exact or not action.takes_input)


def _plan(files: Sequence[ProposedFile], outcomes: Mapping[Preview, Outcome | None]) -> _Plan:
    """Read the files again, since one may have changed while the others were under review."""
    plan = _Plan()
    by_path = {preview.path: preview for preview in outcomes}
    for file in files:
        if (preview := by_path.get(file.original.path)) is None:
            plan.files.append(file.reviewed(file.computed.text))
        elif isinstance(outcome := outcomes[preview], Accepted):
            _add_accepted(plan, file, preview, outcome)
        elif outcome:
            plan.needs_new_input = True
    return plan


def _add_accepted(plan: _Plan, file: ProposedFile, preview: Preview, outcome: Accepted) -> None:
    shown = file
    if preview.is_rebased:
        merged = replace(file.computed, exact=False)
        shown = replace(file, original=preview.original, source=preview.source, computed=merged)
    if (now := shown.as_it_is_now()) is not shown:
        if not outcome.forced:
            plan.left_out.append(preview)
            plan.notes.append(_LEFT_OUT.format(preview.display_path))
            plan.needs_new_input = True
            return
        plan.notes.append(_FORCED.format(preview.display_path))
    text = file.final_text(outcome)
    plan.files.append(now.reviewed(text))
    plan.accepted[preview] = Result.of_file(now, text)
    plan.needs_new_input |= now is not file or text != file.computed.text


def check(
    proposal: Proposal,
    call: HookCall,
    action: Propose,
    files: Sequence[ProposedFile],
    preview: Preview,
    accepted: Accepted,
) -> None:
    """Raise CallError if the agent could not write this accept, beside what is decided so far."""
    outcomes = {each: accepted if each is preview else each.outcome for each in proposal.previews}
    is_plain = (
        isinstance(outcome, Accepted) and outcome.text == each.proposed and not each.is_rebased
        for each, outcome in outcomes.items()
        if outcome
    )
    if all(is_plain) and all(file.computed.exact for file in files) and not accepted.forced:
        return
    if action.takes_input:
        plan = _plan(files, outcomes)
        if plan.files and (cause := _obstacle(call, plan.allow(action))):
            raise EditError(f"{call.caller.name} cannot write this: {cause}")
    else:
        _refuse_private_correction(preview, accepted)


def check_diff(diff: DiffCall, has_hooks: bool, preview: Preview, accepted: Accepted) -> None:
    """Raise CallError if an `openDiff` cannot be answered with this accept."""
    diff.check(accepted)
    if diff.quotes_correction and not has_hooks:
        _refuse_private_correction(preview, accepted)


def _refuse_private_correction(preview: Preview, accepted: Accepted) -> None:
    if accepted.text != preview.proposed and not notes.can_quote(preview, accepted.text):
        raise EditError(
            f"{preview.caller.name} would show this correction to its model, and the text "
            "is private. Accept it unchanged or reject it, and then edit the file yourself"
        )


def _denial(call: HookCall, told: Sequence[Note], reason: str) -> Deny:
    return Deny(joined([call.conversation.outbox.send(call, told, _DENIAL_BYTES), reason]))


def without_a_plan(proposal: Proposal, call: HookCall, action: Propose) -> Verdict:
    """The verdict on a proposal that was abandoned, or that its `openDiff` answers for."""
    outcomes = [preview.outcome for preview in proposal.previews]
    if proposal.has_diff:
        # The hook adds only what that answer has no room for: the words of a rejection.
        has_words = isinstance(outcomes[0], Rejected) and outcomes[0].has_words
        return _denial(call, proposal.notes, _NOT_WRITTEN) if has_words else NoOpinion()
    for outcome in outcomes:
        if isinstance(outcome, Aborted):
            reason = f"The edit was not reviewed: {outcome.cause}. {_NOT_WRITTEN}"
            reason += _NOBODY_THERE * (outcome.cause == ORPHANED)
            return _denial(call, proposal.notes, reason)
    if action.asking:
        # The agent has had its answer elsewhere, or still shows its prompt.
        return NoOpinion()
    return _denial(call, proposal.notes, f"The edit was withdrawn. {_NOT_WRITTEN}")


async def conclude(
    proposal: Proposal,
    call: HookCall,
    action: Propose,
    files: Sequence[ProposedFile],
    unreviewed: Collection[Path],
) -> Verdict:
    """Make the verdict, now that the hook has stopped waiting, and move the proposal to match.

    `files` are all of the action's. `unreviewed` are those of them that the policy lets pass.
    """
    if proposal.state is not State.DECIDED:
        proposal.hook_left()
        return without_a_plan(proposal, call, action)
    plan = await asyncio.to_thread(_plan, files, {each: each.outcome for each in proposal.previews})
    allow = replace(plan.allow(action), skips_prompt=not unreviewed)
    texts = await asyncio.to_thread(lambda: [t for p in proposal.previews for t in notes.about(p)])
    event, reason = Event.ALLOW, ""
    for preview in plan.left_out:
        proposal.announce(preview, "denied", "it changed on disk after it was accepted")
    if not plan.files:
        event, reason = Event.DENY, _NOT_WRITTEN
    elif plan.needs_new_input and not action.takes_input:
        proposal.announce_accepted("denied", _ASKED_TO_REPEAT)
        event, reason = Event.ASK_TO_REPEAT, _REPEAT
    elif cause := await asyncio.to_thread(_obstacle, call, allow):
        proposal.announce_accepted("denied", cause)
        event, reason = Event.DENY, f"The reviewed text cannot be written with this tool: {cause}"
    elif len(plan.files) < len(files):
        plan.notes.append("The other files of this edit go ahead.")
    proposal.accepted = plan.accepted
    proposal.move(event)
    outbox = call.conversation.outbox
    told = outbox.add(Note(text, action.subagent or "") for text in [*texts, *plan.notes])
    if reason:
        return _denial(call, told, reason)
    note = outbox.send(call, told, action.note_bytes) if action.takes_note else None
    return replace(allow, note=note or None)


def _obstacle(call: HookCall, allow: Allow) -> str | None:
    try:
        call.check(allow)
    except CallError as error:
        return str(error)
    return None
