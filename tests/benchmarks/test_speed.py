"""The benchmark still runs. Nothing here judges a time."""

from contextlib import ExitStack
from xml.etree import ElementTree

from tests.benchmarks.speed import contestants, holders, report, reviews, snapshots
from tests.benchmarks.speed.texts import Case


def figures(rows):
    """How many times each row of the table has."""
    return [line.count(" ms |") for line in report.table(rows)][1:]


def test_a_round_fills_the_table_and_the_chart():
    samples = report.Samples()
    with ExitStack() as stack:
        everyone = contestants.line_up(stack, [])
        for name, contestant in everyone.items():
            samples.add(name, Case(200), contestant.run(Case(200)))
    rows = list(report.times(samples))[1:]
    assert [row.split("|")[2].count("/") for row in rows] == [1] * len(everyone)
    labels = ElementTree.fromstring(report.chart(samples)).itertext()
    assert set(everyone) <= set(labels)


def test_both_holders_fill_the_table_of_sessions():
    samples = report.Samples()
    for who, holder in (("ours", holders.Daemon), ("tmux", holders.Tmux)):
        with ExitStack() as stack:
            small = holder(stack)
            small.settling = 0
            small.sessions = 2
            small.attachments = 1
            samples.add(who, "held", small.measure(100))
    assert figures(report.sessions(samples))[:9] == [2] * 9


def test_snapshots_fill_the_table_of_turns():
    samples = report.Samples()
    snapshots.measure(samples, calls=1, files=100)
    assert figures(report.turns(samples)) == [2, 2, 2, 2, 2, 1, 1]


def test_the_next_file_fills_the_table_of_reviews():
    samples = report.Samples()
    reviews.measure(samples, rounds=1, sizes=[200])
    assert figures(report.reviews(samples)) == [2]
