"""The page's side of its WebSocket, as PROTOCOL.md gives it."""

import hmac
import json
from contextlib import contextmanager
from urllib.parse import urlsplit

from websockets.sync.client import connect


def open_socket(url, **options):
    host = urlsplit(url).netloc
    return connect(f"ws://{host}/socket", **{"origin": f"http://{host}", "proxy": None, **options})


def hello(socket, token, **more):
    nonce = json.loads(socket.recv(20))["params"]["nonce"]
    proof = hmac.new(token.encode(), nonce.encode(), "sha256").hexdigest()
    request = {"jsonrpc": "2.0", "id": 0, "method": "hello", "params": {"proof": proof, **more}}
    socket.send(json.dumps(request))
    return request


@contextmanager
def admitted(url):
    with open_socket(url, close_timeout=0.1) as socket:
        hello(socket, url.partition("token=")[2])
        assert json.loads(socket.recv(20))["result"] == {}
        yield socket
