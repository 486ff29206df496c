"""The one way into the gate. It passes each hook's action to the parts that it concerns."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial

from protocol.holder import State
from server.gate import running
from server.gate.actions import (
    Action,
    AgentStart,
    AskPerson,
    Deny,
    NoOpinion,
    Propose,
    RequestEnd,
    RunShell,
    Tell,
    ToolEnd,
    TurnEdge,
    Verdict,
)
from server.gate.call import HookCall
from server.gate.conversation import Conversation
from server.gate.conversations import Conversations
from server.gate.diffs import Diffs
from server.gate.explaining import Explainer
from server.gate.hook_edits import HookEdits
from server.gate.proposal import Proposal
from server.gate.recording import Recording
from server.gate.requests import Requests
from server.gate.rests import Rests
from server.gate.results import Result
from server.gate.writes import Writes
from server.review.preview import Caller
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.review.wording import WITHHELD


def _tell(call: HookCall, action: Action, reader: str | None) -> Verdict:
    outbox = call.conversation.outbox
    note = outbox.send(call, outbox.waiting(reader), action.note_bytes)
    return Tell(note, withholds=WITHHELD in note) if note else NoOpinion()


def _session_state(action: Action, verdict: Verdict) -> State:
    if isinstance(action, TurnEdge):
        return "working" if action.begins else "idle"
    if isinstance(action, AgentStart):
        return "idle"
    asks = isinstance(action, Propose) and action.asking
    return "waiting" if asks and isinstance(verdict, NoOpinion) else "working"


class Gatekeeper:
    """Gives each hook's action its verdict. An IDE connection calls `diffs` instead.

    It keeps no state: that is in the conversations and their proposals.
    """

    def __init__(
        self,
        registry: Registry,
        reviewers: Reviewers,
        conversations: Conversations,
        rests: Rests,
        recording: Recording,
        explainer: Explainer,
        requests: Requests,
        connected: Callable[[], Iterable[Caller]],
    ) -> None:
        """`connected` gives the agents that have an IDE connection."""
        self._registry = registry
        self._reviewers = reviewers
        self.conversations = conversations
        self._recording = recording
        self.explainer = explainer
        self.requests = requests
        self.writes = Writes(conversations, reviewers, recording)
        self.diffs = Diffs(
            conversations, rests, explainer, self.writes, self._new_proposal, connected
        )
        self._edits = HookEdits(
            reviewers, conversations, rests, explainer, self.diffs, requests, self._new_proposal
        )
        # Each hears what a hook shows of its agent's state.
        self.on_state: list[Callable[[Caller, State], None]] = []

    def guards(self, caller: Caller) -> bool:
        """Whether this agent's edit must be denied if a fault keeps it from review."""
        is_shut = any(each.is_shut for each in self.conversations.of_process(caller))
        return is_shut or self._reviewers.is_present(caller, caller.folder)

    async def take(self, call: HookCall, action: Action) -> Verdict:
        """Give a hook's action its verdict. For an edit, that waits until the person decides."""
        self.conversations.follow(call.conversation, action)
        self.explainer.follow(call, action)
        self.requests.follow(call, action)
        if isinstance(action, AskPerson):
            if action.diff_name and self.diffs.is_expected(call, action.diff_name):
                return NoOpinion()
            has_ide = bool(self.diffs.connections_of(call.caller))
            return await self.requests.ask(call, action, has_ide=has_ide)
        for key in running.keys_of(action) if isinstance(action, ToolEnd) else ():
            call.conversation.end_tool(key)
        await self.writes.look(call.conversation, action)
        match action:
            case Propose():
                verdict = await self._edit(call, action)
            case RunShell():
                verdict = await self._command(call, action)
            case ToolEnd() | RequestEnd():
                verdict = await self._tool_end(call, action)
            case TurnEdge():
                verdict = await self._turn_edge(call, action)
            case _:
                await self._recording.follow(call, action)
                verdict = NoOpinion()
        if news := call.conversation.policy.news():
            self._reviewers.notice(call.caller, news)
        for listener in self.on_state:
            listener(call.caller, _session_state(action, verdict))
        if isinstance(action, TurnEdge) and action.then_asks:
            await self.requests.ask(call, action.then_asks)
        return verdict

    def _new_proposal(self, conversation: Conversation, pairs_with: Result | None) -> Proposal:
        on_allow = partial(self.writes.expect, conversation)
        proposal = Proposal(self._registry, self._reviewers, conversation.outbox, on_allow)
        proposal.pairs_with = pairs_with
        conversation.add(proposal)
        return proposal

    async def _edit(self, call: HookCall, action: Propose) -> Verdict:
        await self._recording.follow(call, action)
        verdict = await call.conversation.once(call, lambda: self._edits.judge(call, action))
        if not isinstance(verdict, Deny):
            await self._recording.edits(call, action)
        return verdict

    async def _command(self, call: HookCall, action: RunShell) -> Verdict:
        indicators, detaches = await asyncio.to_thread(
            running.effects_of, action.command, call.folder, powershell=action.powershell
        )
        call.conversation.tools.start((action.conversation, action.key), indicators)
        await self._recording.follow(call, action)
        await self._recording.runs(call, action, indicators, detaches=detaches)
        return NoOpinion()

    async def _tool_end(self, call: HookCall, action: ToolEnd | RequestEnd) -> Verdict:
        await self._recording.follow(call, action)
        return _tell(call, action, action.subagent or "") if action.takes_note else NoOpinion()

    async def _turn_edge(self, call: HookCall, action: TurnEdge) -> Verdict:
        conversation = call.conversation
        conversation.tools.end_all()
        if action.begins:
            conversation.has_said_otherwise = False
            conversation.drop_proposals()
        if action.withdraws:
            conversation.withdraw_hooks(None if action.exits else action.conversation)
        for connection in self.diffs.connections_of(call.caller) if action.withdraws_diffs else []:
            self.diffs.close_all(connection)
        await self._recording.follow(call, action)
        if not action.takes_note:
            return NoOpinion()
        conversation.outbox.add(await self._recording.notes(call))
        return _tell(call, action, None)
