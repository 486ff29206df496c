import itertools
import json
import threading
from collections import defaultdict
from contextlib import ExitStack

from websockets import ConnectionClosed
from websockets.sync.client import connect

from tests.support.waiting import until

TOKEN_HEADER = "X-Claude-Code-Ide-Authorization"


def open_socket(daemon, **options):
    options = {
        "subprotocols": ["mcp"],
        "additional_headers": {TOKEN_HEADER: daemon.token},
        "max_size": None,
        "ping_interval": None,
        "proxy": None,
        **options,
    }
    return connect(f"ws://127.0.0.1:{daemon.port}", **options)


class Call:
    def __init__(self, agent, request_id):
        self.agent, self.id = agent, request_id

    @property
    def replies(self):
        return self.agent.replies[self.id]

    def reply(self):
        return until(lambda: self.replies, lambda: f"Call {self.id} has no reply.")[0]

    def texts(self):
        reply = self.reply()
        assert "result" in reply, reply
        return [item["text"] for item in reply["result"]["content"]]

    def json(self):
        return json.loads(*self.texts())

    def error(self):
        reply = self.reply()
        assert "error" in reply, reply
        return reply["error"]

    def rejected(self):
        return self.texts()[0] == "DIFF_REJECTED"

    def accepted(self):
        """The text that was accepted."""
        word, text = self.texts()
        assert word == "FILE_SAVED", word
        return text

    def is_pending(self):
        self.agent.request("ping").reply()
        return not self.replies


class Agent:
    """Speaks to the daemon as Claude Code does, and keeps every reply."""

    def __init__(self, daemon, folder=None, name="Tester", pid=None, **options):
        self.folder = folder
        self.replies, self.notifications = defaultdict(list), []
        self._ids, self._asked_for_roots = itertools.count(), threading.Event()
        self._stack = ExitStack()
        self.socket = self._stack.enter_context(open_socket(daemon, **options))
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.greeting = self.request(
            "initialize",
            protocolVersion="2025-11-25",
            capabilities={"roots": {}} if folder else {},
            clientInfo={"name": name, "version": "1"},
        ).reply()
        self.send(method="notifications/initialized")
        if pid:
            self.send(method="ide_connected", params={"pid": pid})
        if folder:
            until(self._asked_for_roots.is_set)
        self.request("ping").reply()

    def _read(self):
        try:
            for frame in self.socket:
                self._take(json.loads(frame))
        except ConnectionClosed:
            return

    def _take(self, message):
        if message.get("method") == "roots/list":
            self.send(id=message["id"], result={"roots": [{"uri": self.folder.as_uri()}]})
            self._asked_for_roots.set()
        elif "method" in message:
            self.notifications.append(message)
        else:
            self.replies[message["id"]].append(message)

    def send(self, **message):
        self.socket.send(json.dumps({"jsonrpc": "2.0", **message}))

    def next_call(self):
        return Call(self, next(self._ids))

    def request(self, method, /, **params):
        call = self.next_call()
        self.send(id=call.id, method=method, params=params)
        return call

    def tool(self, name, /, **arguments):
        return self.request("tools/call", name=name, arguments=arguments)

    def open_diff(self, path, text, tab="tab"):
        return self.tool(
            "openDiff",
            old_file_path=str(path),
            new_file_path=str(path),
            new_file_contents=text,
            tab_name=tab,
        )

    def close_tab(self, tab="tab"):
        return self.tool("close_tab", tab_name=tab).texts()

    def heard(self, method):
        return [message["params"] for message in self.notifications if message["method"] == method]

    def close(self):
        self._stack.close()
        self._reader.join()
        doubled = {key: got for key, got in self.replies.items() if key is not None and got[1:]}
        assert not doubled, "A call was answered twice"
