"""Names the agent behind each call, so that no two in one workspace read the same.

1. The name is the agent's own, after that of its session if it runs in one.
2. If another running agent in that workspace has the name already, this one gets the lowest free
   number, as in "Claude Code #2". It keeps that until it exits.
3. A subagent's name follows, numbered in the same way among those of its conversation.
"""

import itertools
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from server.gate.actions import Action, AgentStart, TurnEdge
from server.gate.call import HookCall
from server.gate.conversation import Conversation
from server.gate.conversations import Conversations
from server.gate.waiting import is_running
from server.review.owner import Owner
from server.review.preview import Caller
from server.turns.places import Places, checkout_of

_SUBAGENT_CHARACTERS = 40


@dataclass
class _Named:
    """The name that one conversation has, and what it was chosen for."""

    name: str
    unnumbered: str
    pid: int | None
    workspace: Path | None
    # The names of its subagents, by their ids.
    subagents: dict[str, str] = field(default_factory=dict)


def _first_free(name: str, taken: Container[str]) -> str:
    numbered = (f"{name} #{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _subagent_name(named: _Named, subagent: str, kind: str | None) -> str:
    if subagent not in named.subagents:
        name = (kind or "subagent")[:_SUBAGENT_CHARACTERS].encode(errors="replace").decode()
        named.subagents[subagent] = _first_free(name, named.subagents.values())
    return named.subagents[subagent]


class Owners:
    """Gives previews and turns their owners."""

    def __init__(
        self,
        conversations: Conversations,
        places: Places,
        session_name: Callable[[Caller], str | None],
    ) -> None:
        self._conversations = conversations
        self._places = places
        self._session_name = session_name
        self._named: WeakKeyDictionary[Conversation, _Named] = WeakKeyDictionary()

    def follow(self, call: HookCall, action: Action) -> None:
        """Set the `owner_name` of a hook's caller. An agent takes no number until it works."""
        conversation = call.conversation
        if isinstance(action, AgentStart):
            return
        named = self._name(conversation, call.caller, shares_process=action.from_shared_server)
        call.caller.owner_name = conversation.owner_name = named.name
        if action.subagent:
            subagent = _subagent_name(named, action.subagent, action.subagent_kind)
            call.caller.owner_name += f" > {subagent}"
        if isinstance(action, TurnEdge) and action.exits:
            del self._named[conversation]
        elif isinstance(action, TurnEdge) and action.begins and not conversation.is_waiting:
            named.subagents.clear()

    def of_hook(self, call: HookCall) -> Owner:
        """Return the owner of a call that `follow` has seen."""
        caller = call.caller
        return Owner(caller.owner_name or caller.name, self._place(caller, call.folder))

    def of_connection(self, conversation: Conversation, caller: Caller) -> Owner:
        """Return the owner of an IDE connection's call, which names no subagent or worktree."""
        name = self._name(conversation, caller, shares_process=False).name
        return Owner(name, self._place(caller, None))

    def _place(self, caller: Caller, folder: Path | None) -> str:
        return self._places.describe(checkout_of(caller.folder, folder)) if caller.folder else ""

    def _name(self, conversation: Conversation, caller: Caller, *, shares_process: bool) -> _Named:
        session = self._session_name(caller)
        unnumbered = f"{session} ({caller.name})" if session else caller.name
        named = self._named.get(conversation)
        if named and (named.unnumbered, named.pid) == (unnumbered, caller.pid):
            return named
        self._named.pop(conversation, None)
        workspace = caller.folder and checkout_of(caller.folder)
        taken = self._taken(workspace, None if shares_process else caller.pid)
        named = _Named(_first_free(unnumbered, taken), unnumbered, caller.pid, workspace)
        self._named[conversation] = named
        return named

    def _taken(self, workspace: Path | None, pid: int | None) -> set[str]:
        """Return the names that are in use in a workspace, after freeing those that are not.

        A conversation gives its name up when its process has gone, or when it is idle and its
        process, `pid`, goes on to another conversation.
        """
        taken = set()
        for conversation in self._conversations:
            named = self._named.get(conversation)
            if named is None or named.workspace != workspace:
                continue
            is_replaced = named.pid == pid and not conversation.is_working
            is_over = named.pid and (is_replaced or not is_running(named.pid))
            if is_over and not conversation.is_waiting:
                del self._named[conversation]
            else:
                taken.add(named.name)
        return taken
