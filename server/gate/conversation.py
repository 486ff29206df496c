"""What the gate knows of each agent's thread of prompts. It is kept with recording off too."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from server.gate import states
from server.gate.actions import Action, Allow, Verdict
from server.gate.call import HookCall
from server.gate.outbox import Outbox
from server.gate.policy import Policy, TurnPolicy
from server.gate.proposal import Proposal
from server.gate.running import RunningTools, ToolKey
from server.gate.states import State
from server.gate.verdicts import LOST
from server.gate.waiting import is_running
from server.review.changes import Changes
from server.review.preview import Caller
from server.turns.activity import Activity

# The integration's name, and the agent's own id for the conversation.
ConversationId = tuple[str, str]

_MOST_CONVERSATIONS = 200
_MOST_ENDED_PROPOSALS = 20


class Conversation:
    """One agent's thread of prompts, with its subagents."""

    def __init__(
        self, name: ConversationId, caller: Caller, policy: TurnPolicy, tools: RunningTools
    ) -> None:
        self.id = name
        # Its process and its project, as of its latest call.
        self.caller = caller
        # The ids under which its subagents call, for agents that give them ids of their own.
        self.subagents: set[str] = set()
        # From a prompt, or any other sign of work, until the agent stops.
        self.is_working = False
        # The current turn has had a reviewer, so its edits wait or are denied even with none.
        self.is_shut = False
        # The person has heard in this turn that a file was not written as it was accepted.
        self.has_said_otherwise = False
        # The policy of its current turn.
        self.policy = policy
        self.tools = tools
        # When its tools and its subagents ran, for the record of its turn.
        self.activity = Activity()
        self.outbox = Outbox()
        # Oldest first. Each stays for a while after its previews have ended.
        self.proposals: list[Proposal] = []
        # The verdicts that are being made, by their calls' identities.
        self._verdicts: dict[bytes, asyncio.Future[Verdict]] = {}

    @property
    def is_recorded(self) -> bool:
        return self.policy.current().record_turns

    @property
    def has_hooks(self) -> bool:
        """False while it is known only by an IDE connection, which names no conversation."""
        return bool(self.id[0])

    @property
    def is_waiting(self) -> bool:
        return any(proposal.state in states.OPEN for proposal in self.proposals)

    def add(self, proposal: Proposal) -> None:
        self.drop_proposals(keep=_MOST_ENDED_PROPOSALS)
        self.proposals.append(proposal)

    def drop_proposals(self, *, keep: int = 0) -> None:
        """Forget the oldest proposals that the agent has had its answer to."""
        ended = [each for each in self.proposals if each.state not in states.OPEN]
        for proposal in ended[: max(len(ended) - keep, 0)]:
            self.proposals.remove(proposal)
            proposal.is_due.set()

    async def once(self, call: HookCall, judge: Callable[[], Awaitable[Verdict]]) -> Verdict:
        """Make one verdict for both calls of a hook that is wired up twice."""
        if call.identity in self._verdicts:
            call.announce_wait(LOST)
            verdict = await asyncio.shield(self._verdicts[call.identity])
            return replace(verdict, note=None) if isinstance(verdict, Allow) else verdict
        self._verdicts[call.identity] = asyncio.get_running_loop().create_future()
        verdict = LOST
        try:
            verdict = await judge()
        finally:
            self._verdicts.pop(call.identity).set_result(verdict)
        return verdict

    def end_tool(self, key: ToolKey) -> None:
        """A hook that still waits for this tool was overtaken by a yes at the agent's prompt."""
        self.tools.end(key)
        for proposal in [each for each in self.proposals if key in each.tool_keys]:
            if proposal.state is State.HOOK_WAITS:
                proposal.withdraw()

    def withdraw_hooks(self, calling_as: str | None) -> None:
        """Withdraw what the hooks with this id wait for, or with None what any hook does."""
        for proposal in [each for each in self.proposals if each.state is State.HOOK_WAITS]:
            if any(calling_as in (None, name) for name, _ in proposal.tool_keys):
                proposal.withdraw()


class Conversations:
    """Finds the conversation that a call belongs to, and begins one where there is none."""

    def __init__(self, policy: Policy, changes: Changes, written: Callable[[Path], None]) -> None:
        """`written` hears of each file that a tool may have written unreviewed."""
        self._policy = policy
        self._new_tools = partial(RunningTools, changes, written)
        # The one that called last comes last.
        self._by_id: dict[ConversationId, Conversation] = {}
        # Each hears when a gate shuts or opens, and when a shut one's process, subagents or policy
        # change. That is always before the hook that caused it is answered.
        self.on_gate: list[Callable[[Conversation], None]] = []
        # What they last heard of each shut one.
        self._announced: dict[Conversation, object] = {}

    def __iter__(self) -> Iterator[Conversation]:
        return iter(list(self._by_id.values()))

    def of_hook(self, agent: str, action: Action, caller: Caller) -> Conversation:
        """The main agent's conversation. One that only an IDE connection knew of gets its id."""
        name = agent, action.parent or action.conversation
        unnamed = (each for each in self.of_process(caller) if not each.has_hooks)
        conversation = self._by_id.get(name) or next(unnamed, None) or self._begin(name, caller)
        del self._by_id[conversation.id]
        self._by_id[name] = conversation
        conversation.id = name
        conversation.caller = caller
        if action.parent:
            conversation.subagents.add(action.conversation)
        return conversation

    def restore(self, name: ConversationId, caller: Caller) -> Conversation:
        """Bring back a conversation whose gate was shut when the last daemon died."""
        conversation = self._by_id.get(name) or self._begin(name, caller)
        conversation.is_shut = True
        self._announced[conversation] = "by the last daemon"
        return conversation

    def set_gate(self, conversation: Conversation, *, is_shut: bool) -> None:
        conversation.is_shut = is_shut
        facts = conversation.caller.pid, len(conversation.subagents), conversation.policy
        earlier = self._announced.pop(conversation, None)
        if is_shut:
            self._announced[conversation] = facts
        if earlier != self._announced.get(conversation):
            for listener in self.on_gate:
                listener(conversation)

    def of_connection(self, caller: Caller) -> Conversation:
        """An IDE connection speaks for whichever conversation of its process called last."""
        known = self.of_process(caller)
        conversation = known[-1] if known else self._begin(("", str(id(caller))), caller)
        if not conversation.has_hooks:
            # No hook tells of its prompts, so each of its calls counts as a turn.
            self.begin_turn(conversation)
            conversation.has_said_otherwise = False
        return conversation

    def of_process(self, caller: Caller) -> list[Conversation]:
        pid = caller.pid
        return [each for each in self if each.caller is caller or (pid and each.caller.pid == pid)]

    def diffs_of(self, caller: Caller) -> list[Proposal]:
        """The proposals for which this IDE connection waits."""
        proposals = (proposal for each in self for proposal in each.proposals)
        return [each for each in proposals if each.diff and each.diff.caller is caller]

    def connection_closed(self, caller: Caller) -> None:
        for conversation in self:
            if conversation.caller is caller and not conversation.is_waiting:
                self.forget(conversation)

    def begin_turn(self, conversation: Conversation) -> None:
        conversation.policy = self._policy.pin()

    def forget(self, conversation: Conversation) -> None:
        del self._by_id[conversation.id]
        conversation.tools.end_all()
        conversation.drop_proposals()
        self.set_gate(conversation, is_shut=False)

    def _begin(self, name: ConversationId, caller: Caller) -> Conversation:
        if len(self._by_id) >= _MOST_CONVERSATIONS:
            self._make_room()
        self._by_id[name] = Conversation(name, caller, self._policy.pin(), self._new_tools())
        return self._by_id[name]

    def _make_room(self) -> None:
        """Forget those whose agents have gone, or else the open one that was silent longest."""
        idle = [each for each in self if not each.is_waiting]
        gone = [each for each in idle if not is_running(each.caller.pid)]
        for conversation in gone or [each for each in idle if not each.is_shut][:1]:
            self.forget(conversation)
