"""What the gate knows of one agent's thread of prompts. It is kept with recording off too."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from protocol.preview import Passage
from server.gate import states
from server.gate.actions import Action, Allow, Propose, SubagentEdge, TurnEdge, Verdict
from server.gate.call import HookCall
from server.gate.outbox import Outbox
from server.gate.policy import TurnPolicy
from server.gate.proposal import Proposal
from server.gate.running import RunningTools, ToolKey
from server.gate.states import State
from server.gate.verdicts import LOST
from server.review.preview import Caller
from server.turns.recording.activity import Activity
from server.turns.records import ConversationId

_MOST_ENDED_PROPOSALS = 20
_MOST_ANNOUNCED_EDITS = 16


@dataclass(frozen=True, eq=False)
class AnnouncedEdit:
    """The hook that came before an edit tool which has not ended yet."""

    call: HookCall
    action: Propose


class Conversation:
    """One agent's thread of prompts, with its subagents."""

    def __init__(
        self, name: ConversationId, caller: Caller, policy: TurnPolicy, tools: RunningTools
    ) -> None:
        self.id = name
        # Its process and its project, as of its latest call.
        self.caller = caller
        # Its main agent's name, as previews and turns show it.
        self.owner_name: str | None = None
        # The last pid of its agent's that was seen running. One in another namespace never is.
        self.seen_pid: int | None = None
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
        # The person's latest prompt and the turn's latest edits, by which previews are explained.
        self.prompt: Passage | None = None
        self.announced_edits: deque[AnnouncedEdit] = deque(maxlen=_MOST_ANNOUNCED_EDITS)
        # Oldest first. Each stays for a while after its previews have ended.
        self.proposals: list[Proposal] = []
        # The verdicts that are being made, by their calls' identities.
        self._verdicts: dict[bytes, asyncio.Future[Verdict]] = {}

    @property
    def is_recorded(self) -> bool:
        return self.policy.current().record_turns

    @property
    def waits_for_reviewer(self) -> bool:
        return self.policy.current().wait_for_reviewer

    @property
    def has_hooks(self) -> bool:
        """False while it is known only by an IDE connection, which names no conversation."""
        return bool(self.id[0])

    @property
    def is_waiting(self) -> bool:
        return any(proposal.state in states.OPEN for proposal in self.proposals)

    def is_finished_by(self, action: Action) -> bool:
        """Whether this action, which it has yet to take, ends all work on the turn."""
        subagents = self.activity.subagents
        match action:
            case TurnEdge(stops=True):
                return action.busy is False or not subagents
            case SubagentEdge(begins=False):
                return bool(self.activity.stopped) and subagents <= {action.subagent}
        return False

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
        """Withdraw a hook that still waits for this tool: the person said yes in the agent."""
        self.tools.end(key)
        for proposal in [each for each in self.proposals if key in each.tool_keys]:
            if proposal.state is State.HOOK_WAITS:
                proposal.withdraw()

    def withdraw_hooks(self, calling_as: str | None) -> None:
        """Withdraw what the hooks with this id wait for, or with None what any hook does."""
        for proposal in [each for each in self.proposals if each.state is State.HOOK_WAITS]:
            if any(calling_as in (None, name) for name, _ in proposal.tool_keys):
                proposal.withdraw()
