"""Gives each hook's action its verdict, whichever agent it came from."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from protocol.editor import ChangeStatus
from protocol.session import State
from server.gate.actions import (
    Action,
    AgentStart,
    Allow,
    Confirm,
    Deny,
    NoOpinion,
    Propose,
    RunShell,
    Tell,
    ToolEnd,
    TurnEdge,
    Verdict,
)
from server.gate.call import HookCall
from server.gate.policy import Policy
from server.gate.proposals import LOST, Parts, Proposal
from server.gate.recording import Recording
from server.gate.waiting import Hold
from server.review.files import resolve
from server.review.preview import Caller
from server.review.wording import joined


def _touched(action: RunShell, folder: Path) -> dict[Path, ChangeStatus]:
    # The parsers are slow to load, and many daemons never see a shell command.
    from server.edits.shell import touched

    return touched(action.command, folder, powershell=action.powershell)


def _state_after(action: Action, verdict: Verdict) -> State:
    if isinstance(action, AgentStart):
        return "idle"
    if isinstance(action, TurnEdge):
        return "working" if action.begins else "idle"
    asks = isinstance(action, Confirm) or (isinstance(action, Propose) and action.asking)
    return "waiting" if asks and isinstance(verdict, NoOpinion) else "working"


class Gatekeeper:
    def __init__(self, parts: Parts, policy: Policy, recording: Recording) -> None:
        self._parts, self._policy, self._recording = parts, policy, recording
        self._waiting: dict[bytes, tuple[Hold, asyncio.Future[Verdict]]] = {}
        # Hears what each hook shows of its agent's state.
        self.on_state: list[Callable[[Caller, State], None]] = []

    def has_reviewer(self, caller: Caller) -> bool:
        return self._parts.has_reviewer(caller, caller.folder)

    def tell_person(self, caller: Caller, text: str) -> None:
        self._parts.bridge.tell(caller, text)

    def reviewers_changed(self) -> None:
        for hold, _ in self._waiting.values():
            hold.hear()

    async def take(self, call: HookCall, action: Action) -> Verdict:
        verdict = await self._verdict(call, action)
        for listener in self.on_state:
            listener(call.caller, _state_after(action, verdict))
        return verdict

    async def _verdict(self, call: HookCall, action: Action) -> Verdict:
        running, folder = self._parts.running, call.folder
        match action:
            case Propose():
                await self._recording.follow(call, action)
                if not isinstance(verdict := await self._propose(call, action), Deny):
                    await self._recording.edits(call, action)
                return verdict
            case Confirm(names=names):
                paths = {resolve(name, folder) for name in names}
                if paths and paths <= running.accepted_paths(call.session):
                    return Allow()
            case RunShell():
                marks = await asyncio.to_thread(_touched, action, folder)
                running.start(call.session, action.key, marks)
                await self._recording.follow(call, action)
                self._recording.runs(call, action, marks)
            case ToolEnd():
                for key in {action.key, action.asked_key or action.key}:
                    running.end(call.session, key)
                    for hold in self._holds(call):
                        if hold.key == key:
                            hold.withdraw()
                await self._recording.follow(call, action)
                return self._tell(call) if action.takes_note else NoOpinion()
            case TurnEdge():
                running.end_all(call.session)
                for hold in self._holds(call) if action.withdraws else []:
                    hold.withdraw()
                for caller in self._parts.connected() if action.withdraws_diffs else []:
                    if caller.pid and caller.pid == call.caller.pid:
                        self._parts.registry.withdraw_all(caller)
                await self._recording.follow(call, action)
                if action.takes_note:
                    return self._tell(call, self._recording.notes(call))
        return NoOpinion()

    def _holds(self, call: HookCall) -> Iterator[Hold]:
        return (hold for hold, _ in [*self._waiting.values()] if hold.call.session == call.session)

    def _tell(self, call: HookCall, more: str = "") -> Verdict:
        note = joined([self._parts.notes.take(call.session, call.caller.pid), more])
        return Tell(note) if note else NoOpinion()

    async def _propose(self, call: HookCall, action: Propose) -> Verdict:
        if call.identity in self._waiting:
            # The hook is wired up twice, and the agent runs both at once.
            call.hold(LOST)
            verdict = await asyncio.shield(self._waiting[call.identity][1])
            return replace(verdict, note=None) if isinstance(verdict, Allow) else verdict
        self._parts.running.forget_paths(call.session)
        proposal = Proposal(self._parts, call, action, self._policy.current())
        shared: asyncio.Future[Verdict] = asyncio.get_running_loop().create_future()
        self._waiting[call.identity] = proposal.hold, shared
        verdict = LOST
        try:
            verdict = await proposal.verdict()
        finally:
            del self._waiting[call.identity]
            shared.set_result(verdict)
        return verdict
