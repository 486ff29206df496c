"""Lets the rest of a turn's edits through, after the person has accepted one with that wish.

1. Such an edit takes the path of any accepted one, but never joins the queue. So its agent gets
   the answer that an accept gives: no prompt of its own, and no denial overruled.
2. Only what the turn's record will hold passes, since that is where the person reads it later.
   Any other edit waits for a decision as before.
3. It covers one conversation, with its subagents, and only edits.
4. It ends with the turn, when the person takes it back, and with the daemon. Some agents have no
   hook for an interrupt, and a killed one sends none, so both are looked for while it lasts.
"""

import asyncio
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

import structlog

from protocol.errors import CallError, InvalidParamsError, TurnError
from protocol.rest import EndedRests, Rest
from server.gate.actions import Action, Propose, Resume, TurnEdge
from server.gate.conversation import Conversation
from server.gate.conversations import Conversations
from server.gate.waiting import is_running
from server.review.preview import Preview
from server.turns.recording.recorder import Recorder

log = structlog.get_logger()

_LOOK_SECONDS = 0.5


def _paths(preview: Preview) -> list[Path]:
    return [original.path for original in preview.originals]


def _ends_rest(conversation: Conversation, action: Action) -> bool:
    """Say whether an action, which the conversation's activity has yet to take, ends it."""
    match action:
        case TurnEdge(stops=False) | Propose(is_planning=True):
            return True
        case Resume():
            # An agent that is woken without having stopped was interrupted.
            return not conversation.activity.stopped
    return conversation.is_finished_by(action)


@dataclass(frozen=True)
class Cover:
    """The files of one action that may pass, for as long as their rest of a turn lasts."""

    paths: Collection[Path]
    lasts: Callable[[], bool]

    def has(self, paths: Iterable[Path]) -> bool:
        return self.lasts() and all(path in self.paths for path in paths)

    def takes(self, preview: Preview) -> bool:
        return self.has(_paths(preview))


class Rests:
    """The conversations whose edits are let through. `on_change` hears when one begins or ends."""

    def __init__(self, conversations: Conversations, recorder: Recorder) -> None:
        self._conversations = conversations
        self._recorder = recorder
        self._rests: dict[Conversation, Rest] = {}
        # The latest edit of each turn, which knows where its agent notes an interrupt.
        self._edits: WeakKeyDictionary[Conversation, Propose] = WeakKeyDictionary()
        self._has_any = asyncio.Event()
        self.on_change: list[Callable[[], None]] = []
        conversations.on_action.append(self._follow)

    def listed(self) -> list[Rest]:
        return list(self._rests.values())

    def conversation_of(self, preview: Preview) -> Conversation:
        """Return a pending preview's conversation, or raise if its turn would miss every edit."""
        conversation = next(
            each
            for each in self._conversations
            if any(preview in proposal.previews for proposal in each.proposals)
        )
        if not conversation.has_hooks:
            cause = f"{preview.caller.name} runs without our hooks"
        elif not conversation.is_recorded:
            cause = "record_turns is off in config.toml"
        elif not self._recorder.is_recording(conversation.id):
            cause = "this turn is not being recorded"
        else:
            return conversation
        raise TurnError(f"The rest could not be read afterwards, since {cause}")

    def begin(self, conversation: Conversation, accepted: Preview) -> Rest:
        name = conversation.owner_name or accepted.caller.name
        owner = f"{name} {accepted.owner.place}".rstrip()
        self._rests[conversation] = Rest(
            id=accepted.id,
            owner=owner,
            short_owner=name,
            workspace=str(conversation.caller.folder),
            text=f"{name}'s edits pass until its turn ends",
        )
        self._changed()
        return self._rests[conversation]

    def end(self, rest_id: str | None) -> EndedRests:
        """Take one back for the person, or with None all."""
        chosen = {c: rest for c, rest in self._rests.items() if rest_id in (None, rest.id)}
        if rest_id and not chosen:
            raise InvalidParamsError(f"No turn is let through under the id {rest_id}")
        for conversation in chosen:
            self._end(conversation)
        owners = ", ".join(rest.owner for rest in chosen.values())
        summary = f"The edits of {owners} wait again" if chosen else "No turn is let through"
        return EndedRests(summary=summary)

    async def cover(self, conversation: Conversation, paths: Collection[Path]) -> Cover:
        """Find which of these files may be written with no decision."""
        await self._look_at(conversation)
        rest = self._rests.get(conversation)
        try:
            held = await self._recorder.would_record(conversation, paths) if rest else []
        except (CallError, OSError) as error:
            log.warning("cannot tell whether an edit would be recorded", cause=str(error))
            held = []
        return Cover(held, lambda: bool(rest) and conversation in self._rests)

    async def covered_previews(self, conversation: Conversation) -> list[Preview]:
        """Return the conversation's previews that wait already, and that the rest covers."""
        waiting = [p for each in conversation.proposals for p in each.previews if not p.outcome]
        cover = await self.cover(conversation, {path for p in waiting for path in _paths(p)})
        return list(filter(cover.takes, waiting))

    async def watch(self) -> None:
        """End those whose turns end without a hook. Run until cancelled."""
        while await self._has_any.wait():
            await asyncio.sleep(_LOOK_SECONDS)
            for conversation in list(self._rests):
                await self._look_at(conversation)

    async def _look_at(self, conversation: Conversation) -> None:
        if not (rest := self._rests.get(conversation)):
            return
        is_over = bool(conversation.seen_pid and not is_running(conversation.seen_pid))
        try:
            if edit := self._edits.get(conversation):
                is_over = is_over or await asyncio.to_thread(edit.was_interrupted)
        except (OSError, ValueError, RecursionError) as error:
            log.debug("cannot read a transcript", cause=type(error).__name__)
        if is_over and self._rests.get(conversation) is rest:
            self._end(conversation)

    def _follow(self, conversation: Conversation, action: Action) -> None:
        if _ends_rest(conversation, action):
            self._end(conversation)
        if isinstance(action, Propose):
            self._edits[conversation] = action
        elif isinstance(action, TurnEdge) and conversation not in self._rests:
            self._edits.pop(conversation, None)

    def _end(self, conversation: Conversation) -> None:
        if self._rests.pop(conversation, None):
            self._changed()

    def _changed(self) -> None:
        if self._rests:
            self._has_any.set()
        else:
            self._has_any.clear()
        for listener in self.on_change:
            listener()
