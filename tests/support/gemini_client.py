"""Speaks to the daemon as Gemini CLI does: calls by POST, and decisions on an event stream."""

import itertools
import json
import os
from contextlib import closing
from http.client import HTTPConnection

from tests.support.waiting import PATIENCE

INITIALIZE = {"protocolVersion": "2025-11-25", "capabilities": {}}


def discovery_folder(scratch):
    return scratch.tmp / f"gemini-ide-{os.getuid()}"


def discover(daemon):
    (path,) = discovery_folder(daemon.scratch).glob(f"gemini-ide-server-{daemon.process.pid}-*")
    return json.loads(path.read_text())


class GeminiClient:
    def __init__(self, discovery):
        self.port, self.token = discovery["port"], discovery["authToken"]
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self._ids = itertools.count()
        self._listening = self._connection()
        self._stream = None

    def _connection(self):
        return HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def http(self, body=None, *, verb="POST", path="/mcp", headers=None):
        """Return the status and the text. A header of None is left out."""
        sent = {k: v for k, v in {**self.headers, **(headers or {})}.items() if v is not None}
        with closing(self._connection()) as connection:
            connection.request(verb, path, body, sent)
            response = connection.getresponse()
            if session := response.getheader("Mcp-Session-Id"):
                self.headers["Mcp-Session-Id"] = session
            return response.status, response.read().decode()

    def message(self, method, **params):
        fields = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        return json.dumps(fields)

    def call(self, method, **params):
        status, text = self.http(self.message(method, **params))
        assert status == 200, text
        return json.loads(text)

    def connect(self):
        self.call("initialize", **INITIALIZE)
        return self.listen()

    def listen(self):
        self._listening.request("GET", "/mcp", headers=self.headers)
        self._stream = self._listening.getresponse()
        assert self._stream.getheader("Content-Type") == "text/event-stream"
        return self

    def open_diff(self, path, text):
        arguments = {"filePath": str(path), "newContent": text}
        return self.call("tools/call", name="openDiff", arguments=arguments)

    def close_diff(self, path, **more):
        reply = self.call("tools/call", name="closeDiff", arguments={"filePath": str(path), **more})
        return json.loads(reply["result"]["content"][0]["text"])

    def line(self):
        return self._stream.readline()

    def event(self):
        """The next notification's method and parameters, or None once the stream has ended."""
        while line := self.line():
            if line.startswith(b"data: "):
                message = json.loads(line.removeprefix(b"data: "))
                return message["method"], message["params"]
        return None

    def last_events(self):
        """End the session, and return all that it had yet to say."""
        assert self.http(verb="DELETE") == (204, "")
        return list(iter(self.event, None))

    def close(self):
        self._listening.close()
