"""An accept reads the file first. These put each rival exactly into that gap."""

import asyncio

import pytest

from protocol.errors import UnknownPreviewError
from protocol.preview import Accept
from server.review.files import read_original
from server.review.preview import Accepted, Caller, Preview, Rejected, Withdrawn
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.reviewers.decisions import Decisions
from tests.support.registry import new_preview


@pytest.fixture
def case(tmp_path):
    registry, answers = Registry(), []
    original = read_original("a.txt", tmp_path)
    preview = Preview(Caller(), "tab", original, "new\r\n", answers.append)
    registry.open(preview)
    return registry, preview, answers


RIVALS = {
    "withdrawal": (lambda r, p: r.end(p, Withdrawn()), Withdrawn()),
    "replacement": (lambda r, p: r.open(new_preview(p.caller, "tab", pytest.fail)), Withdrawn()),
    "second reviewer": (lambda r, p: r.end(p, Rejected()), Rejected()),
}


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize(("rival", "outcome"), RIVALS.values(), ids=RIVALS)
async def test_an_accept_that_loses_the_race_is_told_so(case, rival, outcome, written):
    registry, preview, answers = case
    if written:
        preview.path.write_text("approved in the terminal\n")
    accept = Decisions(registry, Reviewers(), None).accept(Accept(id=preview.id), "one")
    accepting = asyncio.create_task(accept)
    await asyncio.sleep(0)

    rival(registry, preview)

    with pytest.raises(UnknownPreviewError):
        await accepting
    assert answers == [outcome]


async def test_of_two_accepts_one_wins_with_its_own_text(case):
    registry, preview, answers = case
    decisions = Decisions(registry, Reviewers(), None)
    names = ["one", "two"]

    results = await asyncio.gather(
        *(decisions.accept(Accept(id=preview.id, text=f"{n}\n"), n) for n in names),
        return_exceptions=True,
    )

    winner = names[results.index(None)]
    assert answers == [Accepted(f"{winner}\r\n", winner)]
    assert {type(result) for result in results} == {type(None), UnknownPreviewError}
