import json

import pytest
from websockets import InvalidStatus

from tests.support.agent import TOKEN_HEADER, open_socket


def test_the_log_tells_a_review_and_holds_no_token_or_text(daemon, agent, scratch):
    record = json.loads((scratch.state / "daemon.json").read_text())
    path = scratch.file("a\x1b[2J.txt", "SECRET on disk\n")
    for decision, fields in (("accept", {}), ("reject", {"reason": "SECRET reason"})):
        call = agent.open_diff(path, "SECRET proposal\n")
        daemon.call(decision, id=daemon.wait_for_previews(1)[0]["id"], **fields)
        call.reply()
    agent.socket.send('{"new_file_contents": "SECRET in broken JSON')
    agent.open_diff(path, ["SECRET of the wrong type"]).error()
    agent.open_diff(path, "SECRET beside a surrogate \ud800").error()
    for options in ({"origin": "null"}, {"additional_headers": {TOKEN_HEADER: "SECRET token"}}):
        with pytest.raises(InvalidStatus), open_socket(daemon, **options):
            pass
    daemon.stop()

    entries = scratch.log()
    assert all({"event", "level", "timestamp"} <= entry.keys() for entry in entries)
    assert [e["path"] for e in entries if e["event"] == "preview opened"] == [str(path)] * 2
    assert [e["ending"] for e in entries if "ending" in e] == ["accepted", "rejected"]
    assert {"bad message", "call refused", "refused a request with a wrong token"} <= {
        entry["event"] for entry in entries
    }
    for log in ((scratch.state / "daemon.log").read_text(), daemon.output()):
        assert "preview opened" in log
        for hidden in ("SECRET", daemon.token, record["token"], "\x1b"):
            assert hidden not in log
    assert not daemon.output().startswith("{")
