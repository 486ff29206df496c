"""Replays what Claude Code 2.1.358 sent, and expects the replies that it was seen to act on."""

import json
import os
from pathlib import Path

import pytest

from protocol.mcp import InitializeResult, ToolList

RECORDINGS = Path(__file__).with_name("transcripts")


def recorded(name, folder):
    text = (RECORDINGS / f"{name}.jsonl").read_text().replace("/workspace", str(folder))
    return [json.loads(line) for line in text.splitlines()]


def shake_hands(raw, folder):
    _, *events = recorded("handshake", folder)
    initialize, initialized, connected, listing = (
        event["msg"] for event in events if event["dir"] == "claude->ide"
    )
    raw.send(initialize)
    assert InitializeResult(**raw.read()["result"]).protocol_version == "2025-11-25"
    # The recorded pid would now be some other program's.
    raw.send(initialized, {**connected, "params": {"pid": os.getpid()}}, listing)
    assert raw.read()["method"] == "roots/list"
    assert "openDiff" in [tool.name for tool in ToolList(**raw.read()["result"]).tools]


@pytest.mark.parametrize(
    ("name", "decision"),
    [
        ("edit-accept", "accept"),
        ("edit-crlf", "accept"),
        ("write-new", "accept"),
        ("write-existing", "accept"),
        ("edit-reject", "reject"),
        ("terminal-yes", None),
        ("terminal-escape", None),
    ],
)
def test_a_recorded_edit(daemon, raw, folder, name, decision):
    before, *events, _ = recorded(name, folder)
    if before["content"] is not None:
        Path(before["path"]).write_bytes(before["content"].encode())
    shake_hands(raw, folder)
    expected = {e["msg"]["id"]: e["msg"] for e in events if e["dir"] == "ide->claude"}
    calls = [event["msg"] for event in events if event["dir"] == "claude->ide"]

    for call in calls:
        raw.send(call)
        if call["params"]["name"] == "openDiff":
            (preview,) = daemon.wait_for_previews(1)
            assert (preview["path"], preview["agent"]) == (before["path"], "Claude Code")
            if decision:
                daemon.call(decision, id=preview["id"])
    replies = {reply["id"]: reply for reply in (raw.read() for _ in calls)}

    for call in calls:
        reply = replies[call["id"]]
        if call["params"]["name"] == "getDiagnostics":
            assert reply["error"]["code"] == -32003
        elif call["params"]["name"] == "openDiff" and not decision:
            assert reply["result"]["content"][0]["text"] == "DIFF_REJECTED"
        else:
            assert reply == expected[call["id"]]
    assert daemon.previews() == []
