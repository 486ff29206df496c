"""Keeps a hook waiting while its proposal's previews are open."""

import asyncio

import psutil

from server.gate import states
from server.gate.call import HookCall
from server.gate.proposal import Proposal
from server.gate.states import State
from server.review.preview import Aborted
from server.review.reviewer import Reviewers

# How long a hook waits while no reviewer has its previews.
ORPHAN_SECONDS = 60.0
# Some agents exit and leave their hook running, so its connection does not show that they did.
_LOOK_SECONDS = 1.0
_TOO_LATE = "the agent would wait no longer for a decision"
ORPHANED = "the user's Neovim or page has closed"


def is_running(pid: int | None) -> bool:
    try:
        # In a container there may be nobody to reap an agent whose launcher left first.
        return pid is not None and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def wait(proposal: Proposal, call: HookCall, reviewers: Reviewers) -> None:
    """Return when the previews have ended, or when the hook can wait no longer.

    In that case they are aborted, unless an `openDiff` still waits for them.
    """
    clock = asyncio.get_running_loop().time
    # The agent may have died before this hook reached us.
    had_agent = call.caller.pid is not None and call.caller.pid == call.conversation.seen_pid
    orphaned_at = None
    while proposal.state in states.WAITING:
        is_alone = proposal.state is State.HOOK_WAITS
        is_shown = all(reviewers.has(each) for each in proposal.previews if each.outcome is None)
        is_orphan = is_alone and not is_shown and not call.conversation.waits_for_reviewer
        orphaned_at = (orphaned_at or clock()) if is_orphan else None
        limit = min(call.deadline, orphaned_at + ORPHAN_SECONDS) if orphaned_at else call.deadline
        if clock() >= limit:
            if is_alone:
                proposal.end_previews(Aborted(_TOO_LATE if limit == call.deadline else ORPHANED))
            return
        proposal.news.clear()
        try:
            async with asyncio.timeout_at(min(limit, clock() + _LOOK_SECONDS)):
                await proposal.news.wait()
        except TimeoutError:
            if had_agent and not is_running(call.caller.pid):
                proposal.withdraw()
