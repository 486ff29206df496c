"""Walks every sequence of operations on the real registry, up to a length.

Sequences that lead to the same state are continued once. A state is every call so far with its
slot and answer, the operations that listeners have yet to make, and whether there was a stop.
"""

import argparse

from tests.support.registry import HOOKS, Rig

_SLOTS = [(0, "a"), (0, "b"), (1, "a")]
_REENTRIES = [("open", 0, "a"), ("close", 0, "a"), ("close_all", 0), ("accept", -1), ("stop",)]
OPERATIONS = [
    *((name, *slot) for name in ("open", "close") for slot in _SLOTS),
    *(("close_all", agent) for agent in (0, 1)),
    *((name, index) for name in ("accept", "reject") for index in (0, -1)),
    ("stop",),
    *(("arm", hook, operation) for hook in HOOKS for operation in _REENTRIES),
]


def _state_after(sequence):
    rig = Rig()
    try:
        for operation in sequence:
            rig.do(*operation)
        calls = tuple((rig.slots[p], p.outcome and p.outcome.ending) for p in rig.opened)
        state = (calls, *map(tuple, rig.armed.values()), rig.stopped)
        rig.finish()
    except BaseException as error:
        error.add_note(f"The sequence: {sequence}")
        raise
    return state


def walk(length):
    """Return the states reached, and the number of steps tried."""
    states, frontier, steps = {_state_after(())}, [()], 0
    for _ in range(length):
        earlier, frontier = frontier, []
        for sequence in ((*start, operation) for start in earlier for operation in OPERATIONS):
            steps += 1
            if (state := _state_after(sequence)) not in states:
                states.add(state)
                frontier.append(sequence)
    return states, steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=5)
    length = parser.parse_args().length
    states, steps = walk(length)
    print(f"Sequences of up to {length} of {len(OPERATIONS)} operations:")
    print(f"{len(states):,} states, {steps:,} steps, no lost, double or wrong answer")


if __name__ == "__main__":
    main()
