"""From a request until its diff is drawn, for every contestant in turn."""

from contextlib import ExitStack

from tests.benchmarks.speed import contestants
from tests.benchmarks.speed.texts import SIZES, Case

CASES = [*map(Case, SIZES), *(Case(size, "Python") for size in SIZES[:2]), Case(5_000, "rewrite")]
# No target is near for the others, so they take part in the first round only.
_EVERY_ROUND = ("ours", "floor", *contestants.CLAUDECODE)


def measure(samples, peers, rounds):
    with ExitStack() as stack:
        everyone = contestants.line_up(stack, peers)
        for contestant in everyone.values():
            contestant.run(Case(200))
            contestant.run(Case(200, "Python"))
        for number in range(rounds):
            # The shortest time is the least steady, so it is taken twice.
            for case in [*CASES, Case(200)]:
                for name, contestant in everyone.items():
                    if not number or (name in _EVERY_ROUND and case.kind != "rewrite"):
                        samples.add(name, case, contestant.run(case))
