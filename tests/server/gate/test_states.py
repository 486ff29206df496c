"""Walks every pair of a proposal's state and an event, against the lives that it can have."""

import itertools

import pytest

from server.gate import states
from server.gate.states import Event, State, StateError

# Written apart from the table. Each line is a life or its end: states, with the events between.
LIVES = """
PROPOSED HOOK_CAME HOOK_WAITS DECIDE DECIDED ALLOW ALLOWED FOUND_ACCEPTED WRITTEN
ALLOWED FOUND_ACCEPTED WRITTEN FOUND_OTHER WRITTEN_OTHERWISE
ALLOWED FOUND_OTHER WRITTEN_OTHERWISE
ALLOWED FOUND_UNCHANGED UNWRITTEN FOUND_ACCEPTED WRITTEN
ALLOWED FOUND_UNCHANGED UNWRITTEN ASK_TO_REPEAT TO_BE_REPEATED FOUND_ACCEPTED WRITTEN
ALLOWED FOUND_UNCHANGED UNWRITTEN FOUND_OTHER WRITTEN_OTHERWISE
ALLOWED LOSE LOST
PROPOSED HOOK_CAME HOOK_WAITS DECIDE DECIDED ASK_TO_REPEAT TO_BE_REPEATED ALLOW ALLOWED
PROPOSED HOOK_CAME HOOK_WAITS DECIDE DECIDED ABANDON ABANDONED
PROPOSED HOOK_CAME HOOK_WAITS ABANDON ABANDONED
PROPOSED HOOK_CAME HOOK_WAITS DIFF_CAME PAIRED DECIDE DECIDED DENY DENIED
PROPOSED DIFF_CAME DIFF_WAITS HOOK_CAME PAIRED ABANDON ABANDONED
PROPOSED DIFF_CAME DIFF_WAITS HOOK_CAME PAIRED HOOK_LEFT DIFF_WAITS DECIDE DECIDED
PROPOSED DIFF_CAME DIFF_WAITS ABANDON ABANDONED
"""
STEPS = {
    (State[words[place]], Event[words[place + 1]]): State[words[place + 2]]
    for words in map(str.split, LIVES.strip().splitlines())
    for place in range(0, len(words) - 1, 2)
}


def reachable(start, *, without=None):
    found = {start}
    for _ in State:
        steps = [step for state in found for step in states.TABLE[state].items()]
        found |= {state for event, state in steps if event is not without}
    return found


def test_each_pair_is_a_step_of_some_life_or_an_error():
    for pair in itertools.product(State, Event):
        if pair in STEPS:
            assert states.after(*pair) is STEPS[pair], pair
        else:
            with pytest.raises(StateError, match=f"{pair[1].name} .* {pair[0].name}"):
                states.after(*pair)


def test_every_state_is_reached_and_none_is_allowed_without_a_decision():
    assert reachable(State.PROPOSED) == set(State)
    undecided = {State.PROPOSED, *states.WAITING, State.ABANDONED}
    assert reachable(State.PROPOSED, without=Event.DECIDE) == undecided


def test_previews_never_open_again():
    for state in set(State) - states.OPEN:
        assert reachable(state).isdisjoint(states.OPEN)
