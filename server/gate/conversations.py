"""All conversations, and the rule for whose gate is shut.

1. A gate shuts as soon as its turn has a reviewer: at a hook, or when a reviewer arrives.
   With `wait_for_reviewer`, every turn counts as having one.
2. While it is shut, an edit waits for a decision or is denied, even if the reviewer has gone.
3. It opens at the person's next prompt, or when the agent exits. A stop does not open it, since a
   subagent or a script can still write afterwards.
"""

from collections.abc import Callable, Iterator

from server.gate.actions import Action, AgentStart, TurnEdge
from server.gate.conversation import Conversation
from server.gate.policy import Policy
from server.gate.proposal import Proposal
from server.gate.running import RunningTools
from server.gate.waiting import is_running
from server.review.changes import Changes
from server.review.preview import Caller
from server.review.reviewer import Reviewers
from server.turns.records import ConversationId

_MOST_CONVERSATIONS = 200


class Conversations:
    """Finds the conversation that a call belongs to, and begins one where there is none."""

    def __init__(self, policy: Policy, changes: Changes, reviewers: Reviewers) -> None:
        self._policy = policy
        self._changes = changes
        self._reviewers = reviewers
        # The one that called last comes last.
        self._by_id: dict[ConversationId, Conversation] = {}
        # Each hears when a gate shuts or opens, and when a shut one's process, subagents or policy
        # change. That is always before the hook that caused it is answered.
        self.on_gate: list[Callable[[Conversation], None]] = []
        # Each hears of every hook, once its conversation's `is_working` is up to date.
        self.on_hook: list[Callable[[Conversation], None]] = []
        # Each hears of every hook's action, before the conversation has taken it.
        self.on_action: list[Callable[[Conversation, Action], None]] = []
        # What `on_gate` last heard of each shut one.
        self._announced: dict[Conversation, object] = {}
        reviewers.on_change.append(self._reviewers_changed)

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
        if conversation.seen_pid != caller.pid and is_running(caller.pid):
            conversation.seen_pid = caller.pid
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
            conversation.policy = self._policy.pin()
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
                self._forget(conversation)

    def follow(self, conversation: Conversation, action: Action) -> None:
        """Shut or open a conversation's gate as this action demands. A prompt sets its policy."""
        for follower in self.on_action:
            follower(conversation, action)
        edge = action if isinstance(action, TurnEdge) else None
        conversation.is_working = edge.begins if edge else not isinstance(action, AgentStart)
        if edge and edge.begins:
            conversation.policy = self._policy.pin()
        stays_shut = conversation.is_shut and not (edge and (edge.begins or edge.exits))
        self.set_gate(conversation, is_shut=stays_shut or self._has_reviewer(conversation))
        for listener in self.on_hook:
            listener(conversation)

    def _has_reviewer(self, conversation: Conversation) -> bool:
        caller = conversation.caller
        return conversation.is_working and (
            self._reviewers.is_present(caller, caller.folder) or conversation.waits_for_reviewer
        )

    def _reviewers_changed(self) -> None:
        for conversation in self:
            if not conversation.is_shut and self._has_reviewer(conversation):
                self.set_gate(conversation, is_shut=True)
            for proposal in conversation.proposals:
                proposal.news.set()

    def _forget(self, conversation: Conversation) -> None:
        del self._by_id[conversation.id]
        conversation.tools.end_all()
        conversation.drop_proposals()
        self.set_gate(conversation, is_shut=False)

    def _begin(self, name: ConversationId, caller: Caller) -> Conversation:
        if len(self._by_id) >= _MOST_CONVERSATIONS:
            self._make_room()
        tools = RunningTools(self._changes, self._reviewers.editors.expect)
        self._by_id[name] = Conversation(name, caller, self._policy.pin(), tools)
        return self._by_id[name]

    def _make_room(self) -> None:
        """Forget those whose agents have gone, or else the open one that was silent longest."""
        idle = [each for each in self if not each.is_waiting]
        gone = [each for each in idle if not is_running(each.caller.pid)]
        for conversation in gone or [each for each in idle if not each.is_shut][:1]:
            self._forget(conversation)
