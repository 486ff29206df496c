"""Puts what an agent asks of the person on the queue, for as long as the agent waits for it.

1. If the agent can take a decision from its hook, the hook waits for one. It does not wait with no
   reviewer. If waiting hides the agent's own prompt, it also stops once the person may be looking
   at that terminal, hands the request back or leaves.
2. A request whose hook does not wait is still listed, with no acts, so that the person knows.
3. Few agents tell that their own prompt was answered, so `own_prompt` observes that. The request
   is then withdrawn.
"""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import structlog

from protocol.errors import CallError
from server.gate import notes_on_requests, running
from server.gate.actions import Action, Approve, AskPerson, Deny, NoOpinion, Verdict
from server.gate.call import HookCall
from server.gate.outbox import Note
from server.gate.own_prompt import OwnPrompt
from server.gate.owners import Owners
from server.review.preview import Caller, Withdrawn
from server.review.registry import Registry
from server.review.request import Granted, HandedBack, Refused, Request, Subject
from server.review.reviewer import Reviewers
from server.sessions.roster import Sessions

log = structlog.get_logger()

_LOOK_SECONDS = 0.25
_FATES = {"deleted": "Deletes", "bash_created": "Creates", "bash_modified": "Changes"}


@dataclass(eq=False)
class _Asked:
    """One hook's event, and the request that stands for it on the queue."""

    call: HookCall
    prompt: OwnPrompt
    request: Request | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)


def _name(path: Path, folder: Path) -> str:
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def _details(action: AskPerson, folder: Path) -> list[tuple[str, str]]:
    """Say where a command runs, and which files it seems to write."""
    if action.subject.kind != "command":
        return []
    statuses, _ = running.effects_of(action.subject.text, folder, powershell=action.powershell)
    names: dict[str, list[str]] = {}
    for path, status in sorted(statuses.items()):
        names.setdefault(_FATES[status], []).append(_name(path, folder))
    return [("Folder", str(folder)), *((fate, ", ".join(each)) for fate, each in names.items())]


class Requests:
    """The gate's part for commands, plans and questions."""

    def __init__(
        self, registry: Registry, reviewers: Reviewers, owners: Owners, sessions: Sessions
    ) -> None:
        self._queue = registry.requests
        self._reviewers = reviewers
        self._owners = owners
        self._sessions = sessions
        # By the identity of the hook's call.
        self._asked: dict[bytes, _Asked] = {}
        self._watching: set[asyncio.Task[None]] = set()
        sessions.on_change.append(self._follow_renames)

    def follow(self, call: HookCall, action: Action) -> None:
        """Withdraw the requests that this action shows to be over."""
        for asked in list(self._asked.values()):
            is_related = asked.call.conversation is call.conversation
            if is_related and asked.prompt.is_ended_by(action):
                self._withdraw(asked)

    async def ask(self, call: HookCall, action: AskPerson, *, has_ide: bool = False) -> Verdict:
        """Queue a request. Wait for the person's decision, if the hook may."""
        # A hook that is wired up twice gives one request. If this is instead a second, equal
        # command, it is left to the agent: one approval must not run two.
        if call.identity in self._asked:
            return NoOpinion()
        asked = self._asked[call.identity] = _Asked(call, OwnPrompt(call, action, self._sessions))
        try:
            request = await self._build(asked, action)
            waits = action.is_answerable and await self._may_wait(call, action, has_ide=has_ide)
            if self._asked.get(call.identity) is not asked:
                # It was withdrawn meanwhile, by an answer in the terminal or an interrupt.
                return NoOpinion()
            if waits:
                call.announce_wait(NoOpinion())
                self._open(asked, request)
                await self._watch(asked)
                if not isinstance(request.outcome, HandedBack):
                    return self._verdict(call, action, request)
            self._list(asked, request)
        except CallError as error:
            log.info("cannot queue a request", agent=call.caller.name, cause=str(error))
        finally:
            if not asked.request or asked.request.is_answerable:
                self._withdraw(asked)
        return NoOpinion()

    async def list_edit(self, call: HookCall, prompt: AskPerson, paths: Iterable[Path]) -> None:
        """List the prompt with which the agent itself asks about an edit of these files."""
        text = f"Edit {', '.join(_name(path, call.folder) for path in paths)}".strip()
        subject = Subject(kind="permission", text=text)
        await self.ask(call, replace(prompt, subject=subject, is_answerable=False))

    async def stop(self) -> None:
        """Call this once the registry has stopped, which ends every request."""
        await asyncio.gather(*self._watching)

    def _follow_renames(self) -> None:
        for request in self._queue.pending():
            request.session = self._sessions.name_of(request.caller)

    async def _build(self, asked: _Asked, action: AskPerson) -> Request:
        call = asked.call
        return Request(
            caller=call.caller,
            subject=action.subject,
            answer=lambda _: asked.ended.set(),
            hides_prompt=action.hides_prompt,
            owner=self._owners.of_hook(call),
            session=self._sessions.name_of(call.caller),
            details=await asyncio.to_thread(_details, action, call.folder),
        )

    async def _may_wait(self, call: HookCall, action: AskPerson, *, has_ide: bool) -> bool:
        caller = call.caller
        # Beside a live prompt, waiting costs nothing. So the command line counts as a reviewer
        # where it does for edits, and for an agent in a session, whose terminal may be hidden.
        is_expected = has_ide or call.conversation.is_shut or self._sessions.name_of(caller)
        if is_expected and not action.hides_prompt:
            return True
        if not self._reviewers.is_present(caller, caller.folder):
            await self._reviewers.look_again()
        if action.hides_prompt and await self._may_be_at_terminal(caller):
            return False
        return self._reviewers.is_present(caller, caller.folder)

    async def _may_be_at_terminal(self, caller: Caller) -> bool:
        """Whether the person is at the agent's terminal, or may be, being at no reviewer."""
        if await self._reviewers.sees_terminal(caller):
            return True
        session = self._sessions.name_of(caller)
        is_on_a_screen = not session or self._sessions.get(session).summary().viewers > 0
        return is_on_a_screen and not await self._reviewers.has_focus(caller)

    def _open(self, asked: _Asked, request: Request) -> None:
        asked.ended.clear()
        asked.prompt.is_hidden = request.hides_prompt
        self._queue.open(request)
        asked.request = request
        self._sessions.hooked(request.caller, "waiting")

    def _list(self, asked: _Asked, request: Request) -> None:
        """Keep a request on the queue, without acts, while the agent's own prompt has it."""
        self._open(asked, request.for_terminal())
        task = asyncio.create_task(self._watch(asked))
        self._watching.add(task)
        task.add_done_callback(self._watching.discard)
        task.add_done_callback(lambda _: self._withdraw(asked))

    def _withdraw(self, asked: _Asked) -> None:
        if asked.request:
            self._queue.end(asked.request, Withdrawn())
        if self._asked.get(asked.call.identity) is asked:
            del self._asked[asked.call.identity]

    async def _watch(self, asked: _Asked) -> None:
        """Return when the request has ended. End it once nobody should wait for it."""
        request = asked.request
        assert request
        while request.outcome is None:
            if await asked.prompt.is_over():
                self._withdraw(asked)
            elif request.is_answerable and await self._must_hand_back(asked.call, request):
                self._queue.end(request, HandedBack())
            try:
                await asyncio.wait_for(asked.ended.wait(), _LOOK_SECONDS)
            except TimeoutError:
                continue

    async def _must_hand_back(self, call: HookCall, request: Request) -> bool:
        if asyncio.get_running_loop().time() >= call.deadline:
            return True
        if not request.hides_prompt:
            return False
        return not self._reviewers.has(request) or await self._may_be_at_terminal(call.caller)

    def _verdict(self, call: HookCall, action: AskPerson, request: Request) -> Verdict:
        outcome = request.outcome
        if not isinstance(outcome, Granted | Refused):
            return NoOpinion()
        self._sessions.hooked(call.caller, "working")
        note = notes_on_requests.of(action.subject, outcome)
        if isinstance(outcome, Refused):
            return Deny(note)
        call.conversation.outbox.add([Note(note, action.subagent or "")])
        return Approve(outcome.text, outcome.always, outcome.answers)
