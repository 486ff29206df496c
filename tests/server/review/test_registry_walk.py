from tests.benchmarks.walk import walk


def test_no_short_sequence_loses_or_doubles_an_answer():
    states, steps = walk(4)

    print(f"{len(states):,} states, {steps:,} steps")
    # The walk gets as far as a listener that re-enters the replace loop twice over.
    replaced, open_still = ((0, "a"), "withdrawn"), ((0, "a"), None)
    assert ((replaced, replaced, replaced, open_still), (), (), (), False) in states
