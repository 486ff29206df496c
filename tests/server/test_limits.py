"""Each limit, against a daemon with too little memory to parse or keep what is past it."""

import json
import resource
import struct
from contextlib import closing

import pytest

from protocol.limits import MESSAGE_BYTES, PENDING_PREVIEWS
from tests.support.raw_agent import RawAgent, diff_call
from tests.support.world import World

CAP = 640 * 2**20


@pytest.fixture(scope="module")
def world():
    with World() as world:
        yield world


@pytest.fixture(scope="module")
def daemon(world):
    return world.daemon(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)))


@pytest.fixture
def raw(daemon):
    with closing(RawAgent(daemon)) as raw:
        yield raw
    daemon.wait_for_previews(0)


@pytest.fixture
def path(scratch):
    return scratch.workspace / "new.txt"


def call_of_size(size, path, start=""):
    """The message and its text."""
    text = start + "x" * (size - len(json.dumps(diff_call(1, path, start))))
    return diff_call(1, path, text), text


# One character past U+FFFF makes Python keep four bytes for each of the others.
@pytest.mark.parametrize("start", ["", "😀"], ids=["ASCII", "wide"])
def test_a_message_at_the_limit_is_reviewed(daemon, raw, path, start):
    message, text = call_of_size(MESSAGE_BYTES, path, start)
    raw.send(message)

    daemon.call("accept", id=daemon.wait_for_previews(1)[0]["id"])

    assert raw.read()["result"]["content"][1]["text"] == text


def test_one_byte_more_ends_that_connection_alone(daemon, raw, path):
    raw.send(diff_call(1, path, "new\n"))
    with closing(RawAgent(daemon)) as large:
        large.send(call_of_size(MESSAGE_BYTES + 1, path)[0])
        closed = large.read()

    assert closed.code == 1009
    assert f"limit of {MESSAGE_BYTES} bytes" in closed.reason
    daemon.call("reject", id=daemon.wait_for_previews(1)[0]["id"])
    assert raw.read()["result"]["content"][0]["text"] == "DIFF_REJECTED"


def test_a_huge_message_is_refused_from_its_header(raw):
    raw.socket.sendall(struct.pack("!BBQ4x", 0x81, 0xFF, 2**40))

    assert raw.read().code == 1009


COSTLY = {
    "arrays in arrays": (b"[", "64 levels"),
    "objects in objects": (b'{"a":', "64 levels"),
    "empty arrays": (b"[],", "100,000 values"),
    "empty objects": (b"{},", "100,000 values"),
    "strings with no commas": (b'""', "100,000 values"),
}


@pytest.mark.parametrize(("unit", "named"), COSTLY.values(), ids=COSTLY)
def test_json_that_is_costly_to_parse_is_refused(raw, unit, named):
    raw.send(b"[" + unit * ((MESSAGE_BYTES - 1) // len(unit)))
    raw.send({"jsonrpc": "2.0", "id": 1, "method": "ping"})

    error = raw.read()["error"]
    assert error["code"] == -32002
    assert named in error["message"]
    assert raw.read()["result"] == {}


def test_the_preview_past_the_limit_is_refused_until_one_ends(daemon, raw, path):
    raw.send(*(diff_call(n, path, "new\n", str(n)) for n in range(PENDING_PREVIEWS + 1)))

    refusal = raw.read()
    assert (refusal["id"], refusal["error"]["code"]) == (PENDING_PREVIEWS, -32002)
    assert "1,000 pending previews" in refusal["error"]["message"]

    raw.send(diff_call("replacement", path, "new\n", "0"))
    assert raw.read()["id"] == 0
    daemon.call("reject", id=daemon.previews()[0]["id"])
    assert raw.read()["id"] == 1
    raw.send(diff_call("in the gap", path, "new\n"))
    daemon.wait_for_previews(PENDING_PREVIEWS)


def test_pending_text_is_limited_too(daemon, raw, scratch):
    large = scratch.file("large.txt", b"x" * (MESSAGE_BYTES - 1024))

    raw.send(*(diff_call(n, large, "new\n", str(n)) for n in range(10)))

    for number in (8, 9):
        refusal = raw.read()
        assert (refusal["id"], refusal["error"]["code"]) == (number, -32002)
        assert "256 MiB of pending text" in refusal["error"]["message"]
    assert len(daemon.previews()) == 8
