import pytest

from tests.benchmarks.ledger import Entry
from tests.benchmarks.soak import soak

SAVED, REJECTED = ["FILE_SAVED", "call 0\n"], ["DIFF_REJECTED", "tab"]


def test_a_short_soak_loses_and_doubles_nothing():
    run = soak(agents=50, calls=1500)

    assert len(run.entries) == 1500
    verdicts = {entry.verdict() for entry in run.entries}
    assert verdicts == {"accepted", "rejected", "withdrawn", "abandoned"}


@pytest.mark.parametrize(
    ("seen", "verdict"),
    [
        ({"decisions": ["accept"]}, "lost"),
        ({"replies": [REJECTED, REJECTED], "withdrawn": True}, "doubled"),
        ({"replies": [SAVED], "decisions": ["accept", "reject"]}, "doubled"),
        ({"replies": [SAVED], "abandoned": True}, "wrong"),
        ({"replies": [REJECTED]}, "wrong"),
        ({"replies": [REJECTED], "decisions": ["accept"], "withdrawn": True}, "wrong"),
        ({"replies": [["FILE_SAVED", "call 1\n"]], "decisions": ["accept"]}, "wrong"),
    ],
)
def test_the_ledger_sees_each_kind_of_fault(seen, verdict):
    assert Entry(0, "tab", **seen).verdict() == verdict
