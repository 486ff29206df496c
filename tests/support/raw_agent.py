import json
import socket
from collections import deque

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from tests.support.agent import TOKEN_HEADER
from tests.support.waiting import PATIENCE


def diff_call(request_id, path, text, tab="tab"):
    arguments = {"old_file_path": str(path), "new_file_path": str(path), "tab_name": tab}
    params = {"name": "openDiff", "arguments": {**arguments, "new_file_contents": text}}
    return {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params}


class RawAgent:
    """Reads only when told to, as a suspended agent would, and can send any bytes."""

    def __init__(self, daemon):
        self.socket = socket.socket()
        # Small, so that a few megabytes fill the way here.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(("127.0.0.1", daemon.port))
        uri = parse_uri(f"ws://127.0.0.1:{daemon.port}")
        self._protocol = ClientProtocol(uri, subprotocols=["mcp"], max_size=None)
        self._events = deque()
        request = self._protocol.connect()
        request.headers[TOKEN_HEADER] = daemon.token
        self.socket.sendall(request.serialize())
        assert self._next().status_code == 101

    def _next(self):
        while not self._events:
            data = self.socket.recv(1 << 20)
            assert data, "The daemon hung up"
            self._protocol.receive_data(data)
            self._events += self._protocol.events_received()
        return self._events.popleft()

    def send(self, *messages):
        """Send them in one write. Each is an object, or the bytes of a text frame."""
        texts = [m if isinstance(m, bytes) else json.dumps(m).encode() for m in messages]
        self.socket.sendall(b"".join(Frame(Opcode.TEXT, t).serialize(mask=True) for t in texts))

    def read(self):
        """The next message, or the close frame's code and reason."""
        while (frame := self._next()).opcode is Opcode.PING:
            self.socket.sendall(b"".join(self._protocol.data_to_send()))
        return self._protocol.close_rcvd if frame.opcode is Opcode.CLOSE else json.loads(frame.data)

    def close(self):
        self.socket.close()
