"""Bad requests. They share one daemon, which must outlive them all."""

import json
import socket
from contextlib import closing

import pytest

from protocol.limits import MESSAGE_BYTES
from tests.support.gemini_client import INITIALIZE, GeminiClient, discover
from tests.support.waiting import PATIENCE
from tests.support.world import World


@pytest.fixture(scope="module")
def world():
    with World() as world:
        yield world


@pytest.fixture(scope="module")
def daemon(world):
    return world.daemon()


@pytest.fixture
def gemini(daemon):
    with closing(GeminiClient(discover(daemon)).connect()) as gemini:
        yield gemini
        assert gemini.call("ping")["result"] == {}
        assert daemon.previews() == []
        assert gemini.token not in daemon.output()


@pytest.fixture
def proposal(gemini, path):
    arguments = {"filePath": str(path), "newContent": "new\n"}
    return gemini.message("tools/call", name="openDiff", arguments=arguments)


@pytest.mark.parametrize("verb", ["POST", "GET", "DELETE"])
@pytest.mark.parametrize(
    ("headers", "status", "cause"),
    [
        ({"Authorization": None}, 401, "authToken"),
        ({"Authorization": "Bearer wrong"}, 401, "authToken"),
        ({"Authorization": "Bearer \xff"}, 401, "authToken"),
        ({"Origin": "http://localhost"}, 403, "Origin"),
        ({"Origin": ""}, 403, "Origin"),
        ({"Host": "example.test"}, 403, "Host"),
        ({"Host": "127.0.0.1:1"}, 403, "Host"),
        ({"Mcp-Session-Id": "unknown"}, 404, "has ended"),
    ],
)
def test_a_request_is_refused_with_its_cause(gemini, proposal, verb, headers, status, cause):
    refusal = gemini.http(proposal, verb=verb, headers=headers)

    assert refusal[0] == status
    assert cause in refusal[1]


def test_only_one_path_three_verbs_and_one_stream_are_served(gemini, proposal):
    assert gemini.http(proposal, path="/other") == (404, "The only path is /mcp\n")
    assert gemini.http(proposal, verb="PUT")[0] == 405
    assert gemini.http(verb="GET")[0] == 409
    assert gemini.http(verb="GET", headers={"Mcp-Session-Id": None})[0] == 400


def test_without_a_session_only_initialize_works(gemini, proposal):
    _, text = gemini.http(proposal, headers={"Mcp-Session-Id": None})

    assert "needs the Mcp-Session-Id" in json.loads(text)["error"]["message"]


def test_a_failed_initialize_starts_no_session(new_client):
    stranger = new_client()

    assert "protocolVersion" in stranger.call("initialize")["error"]["message"]
    assert "Mcp-Session-Id" not in stranger.headers
    assert "result" in stranger.call("initialize", **INITIALIZE)


@pytest.mark.parametrize(
    ("body", "code"),
    [(b"", -32700), (b"{", -32700), (b'"\xff"', -32700), (b"[]", -32600), (b"[" * 100, -32002)],
)
def test_a_bad_body_gets_an_error(gemini, body, code):
    assert json.loads(gemini.http(body)[1])["error"]["code"] == code


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("openDiff", {"filePath": "/a"}, "newContent: Field required"),
        ("openDiff", {"filePath": "/a", "newContent": "\ud800"}, "lone surrogate"),
        ("openDiff", {"filePath": "/a\0", "newContent": ""}, "NUL"),
        ("openDiff", {"filePath": "/", "newContent": ""}, "is a folder"),
        ("closeDiff", {"filePath": 1}, "filePath: Input should be a valid string"),
        ("openFile", {}, "Unknown tool: openFile"),
    ],
)
def test_a_bad_call_names_its_fault(gemini, name, arguments, cause):
    assert cause in gemini.call("tools/call", name=name, arguments=arguments)["error"]["message"]


@pytest.mark.parametrize("chunked", [False, True])
def test_the_limit_on_a_message_is_exact(gemini, chunked):
    def send(size):
        body = gemini.message("ping").encode().ljust(size)
        return gemini.http(iter([body]) if chunked else body)

    assert send(MESSAGE_BYTES)[0] == 200
    assert send(MESSAGE_BYTES + 1) == (413, "The limit of 32 MiB a message is passed\n")


@pytest.mark.parametrize(
    "request_text",
    [
        "not HTTP {token}\r\n\r\n",
        "POST /mcp HTTP/1.1\r\nAuthorization : Bearer {token}\r\n\r\n",
        "POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nAuthorization: Bearer {token}\r\n"
        "Transfer-Encoding: chunked\r\n\r\n{token}z\r\n",
    ],
    ids=["start", "header", "chunk"],
)
def test_broken_http_is_refused_and_is_not_quoted_in_the_log(gemini, request_text):
    with socket.create_connection(("127.0.0.1", gemini.port), PATIENCE) as link:
        link.sendall(request_text.format(token=gemini.token, port=gemini.port).encode())

        assert link.recv(4096).split()[1] == b"400"


def test_a_body_that_is_cut_off_opens_nothing(gemini, proposal):
    headers = "".join(f"{name}: {value}\r\n" for name, value in gemini.headers.items())
    head = f"POST /mcp HTTP/1.1\r\nHost: localhost:{gemini.port}\r\n{headers}"
    with socket.create_connection(("127.0.0.1", gemini.port), PATIENCE) as link:
        link.sendall(f"{head}Content-Length: {len(proposal) + 1}\r\n\r\n{proposal}".encode())

    assert gemini.call("ping")["result"] == {}
