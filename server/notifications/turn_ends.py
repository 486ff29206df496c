"""Finds the ends of long turns, since the person has probably turned to something else."""

import time
from functools import partial
from weakref import WeakKeyDictionary

from server.gate.actions import Action, Propose, Resume, RunShell, RunTool, TurnEdge
from server.gate.conversation import Conversation
from server.gate.policy import Policy
from server.notifications.matters import Matter
from server.notifications.notifier import Notifier
from server.review.owner import Owner
from server.review.reviewer import Reviewers
from server.turns.places import Places, checkout_of

# A turn is long if it lasts this many times `notify_after_seconds`.
_LONG = 3


class TurnEnds:
    """Gives the notifier one matter for each long turn that its agent finishes by itself."""

    def __init__(
        self, notifier: Notifier, policy: Policy, reviewers: Reviewers, places: Places
    ) -> None:
        self._notifier = notifier
        self._policy = policy
        self._reviewers = reviewers
        self._places = places
        # When each turn's prompt came.
        self._prompts: WeakKeyDictionary[Conversation, float] = WeakKeyDictionary()
        self._ends: WeakKeyDictionary[Conversation, Matter] = WeakKeyDictionary()

    def follow(self, conversation: Conversation, action: Action) -> None:
        """Take each hook's action, before the conversation has."""
        is_prompt = isinstance(action, TurnEdge) and action.begins
        end = self._ends.get(conversation)
        if is_prompt or isinstance(action, Resume | Propose | RunShell | RunTool):
            # It is at work again. A turn whose end has been told is not told of twice.
            if end and (is_prompt or not end.is_told):
                self._notifier.remove(self._ends.pop(conversation))
            if is_prompt:
                self._prompts[conversation] = time.monotonic()
        elif not end and conversation.is_finished_by(action) and self._is_long(conversation):
            self._ends[conversation] = self._matter(conversation)
            self._notifier.add(self._ends[conversation])

    def _is_long(self, conversation: Conversation) -> bool:
        least = _LONG * self._policy.written().notify_after_seconds
        began = self._prompts.get(conversation)
        return began is not None and time.monotonic() - began >= least

    def _matter(self, conversation: Conversation) -> Matter:
        caller = conversation.caller
        place = self._places.describe(checkout_of(caller.folder)) if caller.folder else ""
        owner = Owner(conversation.owner_name or caller.name, place)
        sees = partial(self._reviewers.sees_terminal, caller)
        return Matter("turn", caller, owner, "has finished its turn", sees)
