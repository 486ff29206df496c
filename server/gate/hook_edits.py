"""The gate's part for an edit that a hook announces."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

import structlog

from protocol.errors import CallError, EditorError
from server.config import Config
from server.gate import pairing, verdicts, waiting
from server.gate.actions import (
    Allow,
    Ask,
    Deny,
    NoOpinion,
    Propose,
    Verdict,
)
from server.gate.call import HookCall
from server.gate.conversation import Conversation
from server.gate.conversations import Conversations
from server.gate.diffs import Diffs
from server.gate.explaining import Explainer
from server.gate.files import ProposedFile, Target, locate
from server.gate.proposal import Proposal
from server.gate.requests import Requests
from server.gate.rests import Cover, Rests
from server.gate.results import Result
from server.review.preview import Caller
from server.review.reviewer import Reviewers

log = structlog.get_logger()


def _is_left_to_agent(target: Target, action: Propose, policy: Config, caller: Caller) -> bool:
    skips = (policy.skips(path, caller.folder) for path in (*target.paths, target.entry))
    return all(skips) or all(map(action.is_own, target.paths))


class HookEdits:
    """Applies the policy to a hook's edit, and builds the previews of what must be reviewed."""

    def __init__(
        self,
        reviewers: Reviewers,
        conversations: Conversations,
        rests: Rests,
        explainer: Explainer,
        diffs: Diffs,
        requests: Requests,
        new_proposal: Callable[[Conversation, Result | None], Proposal],
    ) -> None:
        self._reviewers = reviewers
        self._conversations = conversations
        self._rests = rests
        self._explainer = explainer
        self._diffs = diffs
        self._requests = requests
        self._new_proposal = new_proposal

    async def judge(self, call: HookCall, action: Propose) -> Verdict:
        """Give an edit its verdict. If it must be reviewed, that waits until the person decides."""
        policy = call.conversation.policy.current()
        if policy.gate == "agent" and not (action.asking or action.only_chance):
            return NoOpinion()
        targets: list[Target] = []
        try:
            targets = await asyncio.to_thread(lambda: locate(action.edits(), call.folder))
            return await self._route(call, action, policy, targets)
        except CallError as error:
            log.info("cannot preview an edit", agent=call.caller.name, cause=type(error).__name__)
            if self._has_ide(call, action):
                # The agent sends its own result there, so nothing passes unseen.
                return NoOpinion() if action.asking else Ask()
            places = [call.folder, *(target.path for target in targets)]
            # An EditorError says that we cannot even tell whether somebody reviews.
            is_guarded = call.conversation.is_shut or isinstance(error, EditorError)
            if is_guarded or any(self._reviewers.is_present(call.caller, p) for p in places):
                return Deny(f"The user reviews each edit, and this one cannot be shown: {error}")
            await self._leave_to_prompt(call, action, targets)
            return NoOpinion()

    async def _route(
        self, call: HookCall, action: Propose, policy: Config, targets: list[Target]
    ) -> Verdict:
        wanted = [t for t in targets if not _is_left_to_agent(t, action, policy, call.caller)]
        if not all(self._reviewers.is_present(call.caller, target.path) for target in wanted):
            await self._reviewers.look_again()
        if any(self._reviewers.is_present(call.caller, target.path) for target in wanted):
            self._conversations.set_gate(call.conversation, is_shut=True)
        cover = await self._rests.cover(call.conversation, {p for t in wanted for p in t.paths})
        due = {
            target.path
            for target in wanted
            if cover.has(target.paths) or await self._is_for_review(call, action, target)
        }
        if not due:
            indicators = {target.path: target.likely_status for target in targets}
            call.conversation.tools.start((action.conversation, action.key), indicators)
            # An IDE connection still brings a preview of any file that the policy wants.
            if not (wanted and self._has_ide(call, action)):
                await self._leave_to_prompt(call, action, targets)
            return NoOpinion()
        if self._has_ide(call, action) and not action.asking:
            pairing.next_edit(call.conversation.proposals, targets[0].path)
            if not cover.has(due):
                return Ask()
        files = await asyncio.to_thread(ProposedFile.read_all, targets, call.folder)
        verdict = await self._review(call, action, files, due, cover)
        if isinstance(verdict, Allow) and action.own_prompt and not self._has_ide(call, action):
            is_answered = verdict.skips_prompt and action.own_prompt.is_answerable
            if not is_answered:
                await self._leave_to_prompt(call, action, targets)
        return verdict

    async def _leave_to_prompt(
        self, call: HookCall, action: Propose, targets: list[Target]
    ) -> None:
        """Keep the agent's own prompt on the queue, since no preview stands for it."""
        if action.own_prompt:
            await self._requests.list_edit(call, action.own_prompt, (t.path for t in targets))

    async def _is_for_review(self, call: HookCall, action: Propose, target: Target) -> bool:
        if self._reviewers.is_present(call.caller, target.path):
            return await self._reviewers.would_show(call.caller, target.paths)
        # An IDE connection's call waits for any reviewer, the command line too.
        return call.conversation.is_shut or (self._has_ide(call, action) and not action.asking)

    async def _review(
        self,
        call: HookCall,
        action: Propose,
        files: list[ProposedFile],
        due: set[Path],
        cover: Cover,
    ) -> Verdict:
        """Have the files whose paths are `due` reviewed, and wait for the person."""
        if (proposal := self._propose(call, action, files, due, cover)) is None:
            return NoOpinion()
        try:
            # Beside an IDE connection the agent's own prompt is live, and can take over.
            has_prompt = action.asking and self._has_ide(call, action)
            call.announce_wait(NoOpinion() if has_prompt else verdicts.LOST)
            await waiting.wait(proposal, call, self._reviewers)
            passed = {f.target.path: f.status for f in files if f.target.path not in due}
            verdict = await verdicts.conclude(proposal, call, action, files, passed)
        finally:
            proposal.hook_left()
        if passed and isinstance(verdict, Allow):
            call.conversation.tools.start((action.conversation, action.key), passed)
        return verdict

    def _propose(
        self,
        call: HookCall,
        action: Propose,
        files: list[ProposedFile],
        due: set[Path],
        cover: Cover,
    ) -> Proposal | None:
        """Return the proposal for the hook to wait for, or None to leave it to an `openDiff`."""
        earlier = call.conversation.proposals
        key = action.conversation, action.key
        results = [(f, Result.of_file(f, f.computed.text)) for f in files if f.target.path in due]
        pairs_with = results[0][1] if action.asking and action.has_ide_route else None
        if pairs_with and (diffs := pairing.opened_by_diff(earlier, pairs_with.path)):
            return pairing.join_hook(diffs, pairs_with, key)
        unseen = [
            (f, result) for f, result in results if not pairing.allow_again(earlier, result, key)
        ]
        proposal = self._new_proposal(call.conversation, pairs_with if unseen else None)
        proposal.hook_came(key)
        previews = {file.preview(call.caller, proposal.hear): result for file, result in unseen}
        self._explainer.explain_hook(list(previews), call, action)
        for preview in previews:
            preview.check = partial(verdicts.check, proposal, call, action, files, preview)
        # Where the agent asks, the person can also allow the edit at its prompt.
        proposal.proposed = {} if action.asking else previews
        proposal.open(list(previews), cover.takes)
        return proposal

    def _has_ide(self, call: HookCall, action: Propose) -> bool:
        return action.has_ide_route and bool(self._diffs.connections_of(call.caller))
