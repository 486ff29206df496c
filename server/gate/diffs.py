"""The gate's part for IDE connections, over which an agent sends an edit as an `openDiff`."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial

from protocol.errors import AbortedError
from server.gate import pairing, verdicts
from server.gate.call import DiffCall, HookCall
from server.gate.conversation import Conversation
from server.gate.conversations import Conversations
from server.gate.explaining import Explainer, announced_edit
from server.gate.proposal import Proposal
from server.gate.rests import Rests
from server.gate.results import Result
from server.gate.writes import Writes
from server.review.files import read_original, resolve
from server.review.preview import Caller, Preview


class SkippedError(AbortedError):
    """The policy leaves this file to the agent's own prompt."""


class Diffs:
    """Opens and closes the previews for which IDE connections wait."""

    def __init__(
        self,
        conversations: Conversations,
        rests: Rests,
        explainer: Explainer,
        writes: Writes,
        new_proposal: Callable[[Conversation, Result | None], Proposal],
        connected: Callable[[], Iterable[Caller]],
    ) -> None:
        self._conversations = conversations
        self._rests = rests
        self._explainer = explainer
        self._writes = writes
        self._new_proposal = new_proposal
        self._connected = connected

    def connections_of(self, caller: Caller) -> list[Caller]:
        """The IDE connections of the process that has run a hook."""
        return [each for each in self._connected() if each.pid and each.pid == caller.pid]

    def is_expected(self, call: HookCall, file_name: str) -> bool:
        """Whether a connection will bring a preview of the file that this hook's agent asks about.

        A connection that names no process counts for every agent of its name.
        """
        caller = call.caller
        unknown = (each.name for each in self._connected() if not each.pid)
        path = resolve(file_name, call.folder)
        is_skipped = call.conversation.policy.current().skips(path, caller.folder)
        return not is_skipped and (bool(self.connections_of(caller)) or caller.name in unknown)

    async def open(self, diff: DiffCall) -> Callable[[], None]:
        """Have an `openDiff` reviewed, or raise CallError. Return a function that withdraws it."""
        caller = diff.caller
        original = await asyncio.to_thread(read_original, diff.file_name, caller.folder)
        source = original
        if diff.source_name:
            source = await asyncio.to_thread(read_original, diff.source_name, caller.folder)
        edit = await announced_edit(self._conversations.of_process(caller), original.path)
        conversation = self._conversations.of_connection(caller)
        if conversation.policy.current().skips(original.path, caller.folder):
            cause = f"{original.path} is in config.toml's skip; answer in the agent itself"
            raise SkippedError(cause)
        cover = await self._rests.cover(conversation, {original.path, source.path})
        self.close(caller, diff.tab_name)
        self._writes.saw(conversation, original)
        # Only a process can send a hook as well.
        result = Result.of_diff(original, diff.text) if caller.pid else None
        if result and (proposal := pairing.join_diff(conversation.proposals, diff, result)):
            return proposal.withdraw
        proposal = self._new_proposal(conversation, result)
        proposal.diff_came(diff)
        if edit:
            # The end of that tool is then known for this proposal's, even if no hook pairs with it.
            proposal.tool_keys.add((edit.action.conversation, edit.action.key))
        text = diff.as_written(original.text, diff.text)
        other = source if source.path != original.path else None
        preview = Preview(caller, diff.tab_name, original, text, proposal.hear, other)
        preview.check = partial(verdicts.check_diff, diff, conversation.has_hooks, preview)
        self._explainer.explain_diff(preview, conversation, edit)
        proposal.open([preview], cover.takes)
        return proposal.withdraw

    def close(self, caller: Caller, tab_name: str) -> None:
        for proposal in self._conversations.diffs_of(caller):
            if proposal.diff and proposal.diff.tab_name == tab_name:
                proposal.withdraw()

    def close_all(self, caller: Caller) -> int:
        """Withdraw all of a connection's previews, and return how many there were."""
        proposals = self._conversations.diffs_of(caller)
        for proposal in proposals:
            proposal.withdraw()
        return len(proposals)

    def disconnected(self, caller: Caller) -> None:
        self.close_all(caller)
        self._conversations.connection_closed(caller)
