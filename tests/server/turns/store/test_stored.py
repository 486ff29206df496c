import json

import pytest

from protocol.errors import TurnError
from server.turns.records import Change, Entry, OpenTurn, Snapshot, Turn
from server.turns.store import stored


def written(record):
    return json.loads(json.dumps(stored.dump(record)))


@pytest.fixture
def turn():
    change = Change("caf\udce9", None, Entry("b" * 40, 0o100644), uncertain="why")
    return Turn("Codex", ("codex", "id"), 1, "go", 1.5, changes=[change], unrecorded={"a": "b"})


def test_a_record_comes_back_as_it_was(turn):
    opened = OpenTurn(turn, Snapshot("a", "b"), Snapshot("c", "d"), named={"x"})
    opened.watched = {"/there": (1, 2), "/absent": None}
    assert stored.load(OpenTurn, written(opened)) == opened


@pytest.mark.parametrize("version", [1, stored.VERSION])
def test_a_renamed_field_is_refused_by_name(turn, version):
    record = {**written(turn), "version": version}
    record["changes"][0]["doubt"] = record["changes"][0].pop("uncertain")
    with pytest.raises(TurnError, match="unknown field 'doubt'"):
        stored.load(Turn, record)


def test_only_an_earlier_version_may_lack_a_field(turn):
    record = written(turn)
    del record["unrecorded"]
    with pytest.raises(TurnError, match="lacks the field 'unrecorded'"):
        stored.load(Turn, record)
    assert stored.load(Turn, {**record, "version": 1}).changes == turn.changes
