"""Finds the proposal that a call belongs to, when an agent tells of one edit more than once.

Claude Code sends a hook and an `openDiff` together, and they share a preview. An agent may also
ask again about an edit that was just accepted, and that needs no second review.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from server.gate import states
from server.gate.call import DiffCall
from server.gate.proposal import Proposal
from server.gate.results import Result
from server.gate.running import ToolKey
from server.gate.states import State


def _unpaired(proposals: Iterable[Proposal], path: Path) -> list[Proposal]:
    return [each for each in proposals if each.pairs_with and each.pairs_with.path == path]


def opened_by_diff(proposals: Iterable[Proposal], path: Path) -> list[Proposal]:
    """This file's proposals whose hook may yet come, oldest first."""
    return [each for each in _unpaired(proposals, path) if each.has_diff]


def _take(candidates: Iterable[Proposal], result: Result) -> Proposal | None:
    """Return the first candidate that proposes this very edit. It then pairs with no other."""
    for proposal in candidates:
        if proposal.pairs_with and proposal.pairs_with.matches(result):
            proposal.pairs_with = None
            return proposal
    return None


def join_hook(diffs: Iterable[Proposal], result: Result, key: ToolKey) -> Proposal | None:
    """Return the one of these that the hook now waits for.

    There is none if the decision has been made, or if the hook is about another text.
    """
    if proposal := _take(diffs, result):
        proposal.hook_came(key)
    return proposal if proposal and proposal.state is State.PAIRED else None


def join_diff(proposals: Sequence[Proposal], diff: DiffCall, result: Result) -> Proposal | None:
    """Return the proposal that answers this `openDiff`, or None if it needs its own preview."""
    hooked = [each for each in _unpaired(proposals, result.path) if not each.has_diff]
    if proposal := _take(hooked, result):
        proposal.diff_came(diff)
    elif proposal := _that_accepted([each for each in proposals if not each.has_diff], result):
        proposal.allow_diff(diff)
    elif hooked:
        # Our reading of the hook's edit differs from the agent's own, which is what it will write.
        hooked[0].withdraw()
    return proposal


def allow_again(proposals: Iterable[Proposal], result: Result, key: ToolKey) -> bool:
    """Whether a hook may write this with no second review. If so, its tool is the one to watch."""
    if proposal := _that_accepted(proposals, result):
        proposal.tool_keys.add(key)
        proposal.allow_again()
    return proposal is not None


def next_edit(proposals: Iterable[Proposal], path: Path) -> None:
    """A new edit of this file begins, so what was decided about it belongs to an earlier one."""
    for proposal in _unpaired(proposals, path):
        if proposal.state not in states.WAITING:
            proposal.pairs_with = None


def _that_accepted(proposals: Iterable[Proposal], result: Result) -> Proposal | None:
    """The proposal in which the person accepted this result, if it has yet to be written."""
    for proposal in proposals:
        is_due = proposal.state in (State.ALLOWED, State.TO_BE_REPEATED)
        if is_due and any(map(result.matches, proposal.accepted.values())):
            return proposal
    return None
