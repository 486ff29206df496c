"""The life of a proposal, as one table.

1. A proposal is born of a hook or of an `openDiff`, which then waits while its previews are open.
2. Claude Code tells of one edit in both ways, in either order. The second joins the first, and
   the proposal is PAIRED: it has one preview, and both hear the decision. The second may also come
   after the decision, which then stands for it too.
3. When every preview is accepted or rejected, the proposal is DECIDED. If one ends in any other
   way, the whole proposal is ABANDONED.
4. The agent is told to write (ALLOWED) or not to (DENIED). Where a denial only means that this
   call cannot carry the person's text, the model is asked to propose that text (TO_BE_REPEATED).
5. The disk then shows an allowed proposal as WRITTEN, WRITTEN_OTHERWISE or UNWRITTEN, unless the
   daemon stops first (LOST). A later look can still find it written, or changed again.

A pair that the table lacks is a fault of ours, and raises.
"""

from enum import Enum, auto


class State(Enum):
    """Where a proposal stands."""

    PROPOSED = auto()
    HOOK_WAITS = auto()
    DIFF_WAITS = auto()
    PAIRED = auto()
    DECIDED = auto()
    ABANDONED = auto()
    ALLOWED = auto()
    DENIED = auto()
    TO_BE_REPEATED = auto()
    WRITTEN = auto()
    WRITTEN_OTHERWISE = auto()
    UNWRITTEN = auto()
    LOST = auto()


class Event(Enum):
    """What can happen to a proposal."""

    HOOK_CAME = auto()
    DIFF_CAME = auto()
    HOOK_LEFT = auto()
    DECIDE = auto()
    ABANDON = auto()
    ALLOW = auto()
    DENY = auto()
    ASK_TO_REPEAT = auto()
    FOUND_ACCEPTED = auto()
    FOUND_OTHER = auto()
    FOUND_UNCHANGED = auto()
    LOSE = auto()


_PREVIEWS_END = {Event.DECIDE: State.DECIDED, Event.ABANDON: State.ABANDONED}

TABLE: dict[State, dict[Event, State]] = {
    State.PROPOSED: {Event.HOOK_CAME: State.HOOK_WAITS, Event.DIFF_CAME: State.DIFF_WAITS},
    State.HOOK_WAITS: {Event.DIFF_CAME: State.PAIRED, **_PREVIEWS_END},
    State.DIFF_WAITS: {Event.HOOK_CAME: State.PAIRED, **_PREVIEWS_END},
    State.PAIRED: {Event.HOOK_LEFT: State.DIFF_WAITS, **_PREVIEWS_END},
    State.DECIDED: {
        Event.ALLOW: State.ALLOWED,
        Event.DENY: State.DENIED,
        Event.ASK_TO_REPEAT: State.TO_BE_REPEATED,
        Event.ABANDON: State.ABANDONED,
    },
    State.TO_BE_REPEATED: {Event.ALLOW: State.ALLOWED, Event.FOUND_ACCEPTED: State.WRITTEN},
    State.ALLOWED: {
        Event.FOUND_ACCEPTED: State.WRITTEN,
        Event.FOUND_OTHER: State.WRITTEN_OTHERWISE,
        Event.FOUND_UNCHANGED: State.UNWRITTEN,
        Event.LOSE: State.LOST,
    },
    State.UNWRITTEN: {
        Event.FOUND_ACCEPTED: State.WRITTEN,
        Event.FOUND_OTHER: State.WRITTEN_OTHERWISE,
        Event.ASK_TO_REPEAT: State.TO_BE_REPEATED,
    },
    State.WRITTEN: {Event.FOUND_OTHER: State.WRITTEN_OTHERWISE},
    State.WRITTEN_OTHERWISE: {},
    State.LOST: {},
    State.DENIED: {},
    State.ABANDONED: {},
}

# The states in which previews are open.
WAITING = frozenset({State.HOOK_WAITS, State.DIFF_WAITS, State.PAIRED})
# The states in which the agent has yet to get its answer.
OPEN = WAITING | {State.PROPOSED, State.DECIDED}


class StateError(Exception):
    """An event came that cannot happen in a proposal's state."""


def after(state: State, event: Event) -> State:
    if event not in TABLE[state]:
        raise StateError(f"{event.name} cannot happen to a proposal that is {state.name}")
    return TABLE[state][event]
