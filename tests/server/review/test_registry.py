from types import SimpleNamespace

import pytest
from structlog.testing import capture_logs

from protocol.errors import AbortedError, LimitError
from protocol.limits import PENDING_BYTES, PENDING_PREVIEWS
from server.review.preview import Aborted, Accepted, Caller, Withdrawn
from server.review.registry import ItemRegistry, Registry
from tests.support.registry import BoundedCaller, Rig, new_preview

OPEN = ("open", 0, "tab")


def run(*operations):
    rig = Rig()
    for operation in operations:
        rig.do(*operation)
    return rig


def test_a_call_replaces_the_holder_of_its_tab_name():
    rig = run(OPEN, OPEN)

    x, a = rig.opened
    assert rig.answers == {x: Withdrawn()}
    assert rig.registry.pending() == [a]


@pytest.mark.parametrize("hook", ["end", "answer"])
def test_b_is_registered_while_a_replaces_x(hook):
    rig = run(OPEN, ("arm", hook, OPEN), OPEN)

    x, a, b = rig.slots
    assert rig.opened == [x, b, a]
    assert rig.answers == {x: Withdrawn(), b: Withdrawn()}
    assert rig.registry.pending() == [a]


def test_listeners_register_three_in_a_row():
    rig = run(OPEN, *[("arm", "end", OPEN)] * 3, OPEN)

    x, a, *late = rig.slots
    assert rig.answers == dict.fromkeys([x, *late], Withdrawn())
    assert len(late) == 3
    assert rig.registry.pending() == [a]


def test_an_accepted_preview_keeps_its_answer_when_replaced_before_its_removal():
    rig = run(OPEN, ("arm", "answer", OPEN), ("accept", 0))

    x, a = rig.opened
    assert rig.answers == {x: Accepted(x.proposed, "rig")}
    assert rig.registry.pending() == [a]


def test_a_stop_during_the_replace_loop_refuses_the_newcomer():
    rig = run(OPEN, ("arm", "end", ("stop",)), OPEN)

    x, _ = rig.slots
    assert rig.opened == [x]
    assert rig.registry.pending() == []


def test_a_listener_that_raises_costs_no_call_its_answer():
    registry, answers, heard = Registry(), [], []
    for listeners in (registry.on_open, registry.on_end):
        listeners += [lambda _: 1 / 0, heard.append]
    previews = [new_preview(Caller(), "tab", answers.append) for _ in range(2)]

    with capture_logs() as logged:
        for preview in previews:
            registry.open(preview)
        registry.stop("bye")

    assert answers == [Aborted("bye")] * 2
    assert heard == previews * 2
    assert [entry["event"] for entry in logged] == ["a listener failed"] * 4
    with pytest.raises(AbortedError, match="bye"):
        registry.open(new_preview(Caller(), "tab", answers.append))


def test_two_previews_that_drew_one_id_both_open():
    registry = Registry()
    first, second = (new_preview(Caller(), "tab", print) for _ in range(2))
    second.id = first.id

    registry.open(first)
    registry.open(second)

    assert (registry.get(first.id), registry.get(second.id)) == (first, second)


@pytest.mark.parametrize(
    ("count", "size", "named"),
    [(PENDING_PREVIEWS, 1, "1,000 pending previews"), (15, PENDING_BYTES // 16, "256 MiB")],
)
def test_a_full_registry_refuses_until_there_is_room(count, size, named):
    registry, answers, text = Registry(), [], "x" * size
    for _ in range(count):
        registry.open(new_preview(Caller(), "tab", answers.append, text))
    extra = new_preview(Caller(), "tab", answers.append, text)

    with pytest.raises(LimitError, match=named):
        registry.open(extra)
    assert answers == []

    registry.end(registry.pending()[0], Withdrawn())
    registry.open(extra)
    assert registry.pending()[-1] is extra


def test_an_item_of_another_kind_is_replaced_and_answered_as_a_preview_is():
    registry, answers, caller = ItemRegistry(), [], BoundedCaller()
    fields = {"caller": caller, "tab_name": "tab", "size": 1, "outcome": None}
    question = SimpleNamespace(id="q", answer=answers.append, **fields)
    registry.open(new_preview(caller, "tab", answers.append))

    registry.open(question)
    assert registry.find("q") is question
    registry.stop("bye")

    assert answers == [Withdrawn(), Aborted("bye")]
