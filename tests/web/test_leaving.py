"""A peer may leave any listener at any point of its request, and that is no fault of the daemon."""

import signal
import socket
import struct
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.agent import TOKEN_HEADER
from tests.support.browser import address
from tests.support.gemini_client import INITIALIZE, GeminiClient, discover
from tests.support.waiting import until
from tests.web.test_refusals import get

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    "Sec-WebSocket-Version": 13,
}


def request(port, line, headers, body=""):
    fields = {"Host": f"127.0.0.1:{port}", **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return port, f"{line} HTTP/1.1\r\n{head}\r\n{body}".encode()


@pytest.mark.parametrize("resets", [False, True])
def test_a_peer_that_leaves_before_its_answer_is_no_error(world, daemon, scratch, resets):
    url = address(scratch)["url"]
    page = urlsplit(url).port
    gemini = world.enter_context(closing(GeminiClient(discover(daemon))))
    hello = gemini.message("initialize", **INITIALIZE)
    claude = {TOKEN_HEADER: daemon.token, "Sec-WebSocket-Protocol": "mcp"}
    requests = [
        request(page, "GET /", {}),
        request(page, "GET /socket", {**UPGRADE, "Origin": f"http://127.0.0.1:{page}"}),
        request(gemini.port, "POST /mcp", {**gemini.headers, "Content-Length": len(hello)}, hello),
        request(daemon.port, "GET /", {**UPGRADE, **claude}),
    ]
    daemon.process.send_signal(signal.SIGSTOP)
    until(lambda: psutil.Process(daemon.process.pid).status() == psutil.STATUS_STOPPED)
    for port, data in requests:
        for length in (0, 20, len(data) - 3, len(data)):
            with socket.create_connection(("127.0.0.1", port)) as link:
                link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0))
                link.sendall(data[:length])
    daemon.process.send_signal(signal.SIGCONT)

    assert get(url, "/")[0] == 200
    gemini.connect()
    world.agent(daemon)
    daemon.stop()
    assert [entry for entry in scratch.log() if entry["level"] == "error"] == []
