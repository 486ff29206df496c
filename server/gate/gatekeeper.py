"""The one way into the gate, for hooks and IDE connections alike."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import structlog

from protocol.errors import AbortedError, CallError, EditorError
from protocol.holder import State
from server.config import Config
from server.gate import pairing, running, verdicts, waiting
from server.gate.actions import (
    Action,
    AgentStart,
    Allow,
    Ask,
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
from server.gate.call import DiffCall, HookCall
from server.gate.conversation import Conversation
from server.gate.conversations import Conversations
from server.gate.explaining import Explainer, announced_edit
from server.gate.files import ProposedFile, Target, locate
from server.gate.proposal import Proposal
from server.gate.recording import Recording
from server.gate.requests import Requests
from server.gate.rests import Cover, Rests
from server.gate.results import Result
from server.gate.writes import Writes
from server.review.files import read_original
from server.review.preview import Caller, Preview
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.review.wording import WITHHELD

log = structlog.get_logger()


class SkippedError(AbortedError):
    """The policy leaves this file to the agent's own prompt."""


def _is_left_to_agent(target: Target, action: Propose, policy: Config, caller: Caller) -> bool:
    skips = (policy.skips(path, caller.folder) for path in (*target.paths, target.entry))
    return all(skips) or all(map(action.is_own, target.paths))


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
    """Applies the policy to what agents do, and builds the previews of what must be reviewed.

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
        self._rests = rests
        self._recording = recording
        self.explainer = explainer
        self.requests = requests
        self._connected = connected
        self.writes = Writes(conversations, reviewers, recording)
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
            has_ide = bool(self._connections_of(call.caller))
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

    async def open_diff(self, diff: DiffCall) -> Callable[[], None]:
        """Have an `openDiff` reviewed, or raise CallError. Return a function that withdraws it."""
        caller = diff.caller
        original = await asyncio.to_thread(read_original, diff.file_name, caller.folder)
        source = original
        if diff.source_name:
            source = await asyncio.to_thread(read_original, diff.source_name, caller.folder)
        edit = await announced_edit(self.conversations.of_process(caller), original.path)
        conversation = self.conversations.of_connection(caller)
        if conversation.policy.current().skips(original.path, caller.folder):
            cause = f"{original.path} is in config.toml's skip; answer in the agent itself"
            raise SkippedError(cause)
        cover = await self._rests.cover(conversation, {original.path, source.path})
        self.close_diff(caller, diff.tab_name)
        self.writes.saw(conversation, original)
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
        self.explainer.explain_diff(preview, conversation, edit)
        proposal.open([preview], cover.takes)
        return proposal.withdraw

    def close_diff(self, caller: Caller, tab_name: str) -> None:
        for proposal in self.conversations.diffs_of(caller):
            if proposal.diff and proposal.diff.tab_name == tab_name:
                proposal.withdraw()

    def close_diffs(self, caller: Caller) -> int:
        """Withdraw all of a connection's previews, and return how many there were."""
        proposals = self.conversations.diffs_of(caller)
        for proposal in proposals:
            proposal.withdraw()
        return len(proposals)

    def disconnected(self, caller: Caller) -> None:
        self.close_diffs(caller)
        self.conversations.connection_closed(caller)

    def _connections_of(self, caller: Caller) -> list[Caller]:
        return [each for each in self._connected() if each.pid and each.pid == caller.pid]

    def _has_ide(self, call: HookCall, action: Propose) -> bool:
        return action.has_ide_route and bool(self._connections_of(call.caller))

    async def _edit(self, call: HookCall, action: Propose) -> Verdict:
        await self._recording.follow(call, action)
        verdict = await call.conversation.once(call, lambda: self._judge(call, action))
        if not isinstance(verdict, Deny):
            await self._recording.edits(call, action)
        return verdict

    async def _judge(self, call: HookCall, action: Propose) -> Verdict:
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
            return NoOpinion()

    async def _route(
        self, call: HookCall, action: Propose, policy: Config, targets: list[Target]
    ) -> Verdict:
        wanted = [t for t in targets if not _is_left_to_agent(t, action, policy, call.caller)]
        if not all(self._reviewers.is_present(call.caller, target.path) for target in wanted):
            await self._reviewers.look_again()
        if any(self._reviewers.is_present(call.caller, target.path) for target in wanted):
            self.conversations.set_gate(call.conversation, is_shut=True)
        cover = await self._rests.cover(call.conversation, {p for t in wanted for p in t.paths})
        due = {
            target.path
            for target in wanted
            if cover.has(target.paths) or await self._is_for_review(call, action, target)
        }
        if not due:
            indicators = {target.path: target.likely_status for target in targets}
            call.conversation.tools.start((action.conversation, action.key), indicators)
            return NoOpinion()
        if self._has_ide(call, action) and not action.asking:
            pairing.next_edit(call.conversation.proposals, targets[0].path)
            if not cover.has(due):
                return Ask()
        files = await asyncio.to_thread(
            lambda: [ProposedFile.read(t, call.folder) for t in targets]
        )
        return await self._review(call, action, files, due, cover)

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
        self.explainer.explain_hook(list(previews), call, action)
        for preview in previews:
            preview.check = partial(verdicts.check, proposal, call, action, files, preview)
        # Where the agent asks, the person can also allow the edit at its prompt.
        proposal.proposed = {} if action.asking else previews
        proposal.open(list(previews), cover.takes)
        return proposal

    def _new_proposal(self, conversation: Conversation, pairs_with: Result | None) -> Proposal:
        on_allow = partial(self.writes.expect, conversation)
        proposal = Proposal(self._registry, self._reviewers, conversation.outbox, on_allow)
        proposal.pairs_with = pairs_with
        conversation.add(proposal)
        return proposal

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
        for connection in self._connections_of(call.caller) if action.withdraws_diffs else []:
            self.close_diffs(connection)
        await self._recording.follow(call, action)
        if not action.takes_note:
            return NoOpinion()
        conversation.outbox.add(await self._recording.notes(call))
        return _tell(call, action, None)
