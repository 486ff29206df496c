import asyncio
import json
import socket
import stat
from contextlib import suppress
from pathlib import Path

import pytest

from protocol.limits import MESSAGE_BYTES
from server.control.endpoint import ControlEndpoint
from tests.support.waiting import PATIENCE
from tests.support.world import World


@pytest.fixture(scope="module")
def world():
    with World() as world:
        yield world


@pytest.fixture(scope="module")
def daemon(world):
    return world.daemon(umask=0)


@pytest.fixture
def record(daemon, scratch):
    return json.loads((scratch.state / "daemon.json").read_text())


def line(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).encode()


def exchange(record, *lines):
    """Send the lines, and return every reply up to the end of the connection."""
    replies = []
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as stream:
        link.settimeout(PATIENCE)
        link.connect(record["address"])
        # A daemon that hangs up may leave some of the lines unread.
        with suppress(ConnectionError):
            link.sendall(b"\n".join(lines) + b"\n")
            link.shutdown(socket.SHUT_WR)
        with suppress(ConnectionResetError):
            replies.extend(map(json.loads, stream))
    return replies


def test_only_this_user_can_reach_the_socket_the_token_or_the_log(record, scratch):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    assert mode(Path(record["address"]).parent) == mode(scratch.state) == 0o700
    assert mode(scratch.state / "daemon.json") == 0o600


OPENINGS = {
    "no hello": (lambda _: line("stop"), -32600, "must be hello"),
    "no token": (lambda _: line("hello"), -32602, "token"),
    "empty token": (lambda _: line("hello", token=""), -32600, "daemon.json"),
    "not ASCII": (lambda _: line("hello", token="é"), -32600, "daemon.json"),
    "the IDE token": (lambda daemon: line("hello", token=daemon.token), -32600, "daemon.json"),
    "not JSON": (lambda _: b"hello", -32700, "Invalid JSON"),
}


@pytest.mark.parametrize(("opening", "code", "named"), OPENINGS.values(), ids=OPENINGS)
def test_nothing_is_served_without_the_token(daemon, record, opening, code, named):
    (reply,) = exchange(record, opening(daemon), line("stop"))

    assert reply["error"]["code"] == code
    assert named in reply["error"]["message"]
    assert daemon.status()["pid"] == record["pid"]


BAD = {
    "broken": (b"{", -32700, "Invalid JSON"),
    "not UTF-8": (b'"\xff"', -32700, "byte 1 is not UTF-8"),
    "nested": (b"[" * 100_000, -32002, "64 levels"),
    "unknown method": (line("frob"), -32601, "frob"),
    "no id": (line("accept"), -32602, "id: Field required"),
    "force a string": (line("accept", id="a", force="no"), -32602, "force"),
    "surrogate reason": (line("reject", id="a", reason="\ud800"), -32602, "reason"),
    "NUL in a folder": (line("locate", folder="/a\0"), -32602, "folder"),
    **{name: (line(name, id="feed"), -32005, "feed") for name in ("show", "accept", "reject")},
}


@pytest.mark.parametrize(("bad", "code", "named"), BAD.values(), ids=BAD)
def test_a_bad_line_gets_an_error_and_the_connection_lives_on(record, bad, code, named):
    hello = line("hello", token=record["token"])

    _, refusal, status = exchange(record, hello, bad, line("status"))

    assert refusal["error"]["code"] == code
    assert named in refusal["error"]["message"]
    assert status["result"]["pid"] == record["pid"]


def test_a_line_past_the_limit_ends_the_connection(daemon, record):
    hello = line("hello", token=record["token"])

    _, refusal = exchange(record, hello, b" " * (MESSAGE_BYTES + 1), line("stop"))

    assert refusal["error"]["code"] == -32002
    assert "32 MiB" in refusal["error"]["message"]
    assert daemon.status()["pid"] == record["pid"]


def test_a_command_that_does_not_read_holds_up_no_other(daemon, record, agent, scratch):
    call = agent.open_diff(scratch.workspace / "a.txt", "x" * 2**20)
    (preview,) = daemon.wait_for_previews(1)
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(record["address"])
        lines = [line("hello", token=record["token"]), *[line("show", id=preview["id"])] * 20]
        link.sendall(b"\n".join(lines) + b"\n")

        daemon.call("reject", id=preview["id"])

        assert call.rejected()


@pytest.mark.parametrize("steps", range(8))
async def test_a_connection_at_any_step_of_a_stop_is_ended_with_it(steps):
    async def serve(fields, reader, writer):
        await reader.read()

    endpoint = ControlEndpoint(None, None, {b"wait": serve})
    with socket.socket(socket.AF_UNIX) as link:
        async with endpoint.listening():
            link.connect(endpoint.address)
            link.sendall(f"wait {endpoint.token}\n".encode())
            for _ in range(steps):
                await asyncio.sleep(0)
        for _ in range(8):
            await asyncio.sleep(0)

        assert asyncio.all_tasks() == {asyncio.current_task()}
