"""A scripted stand-in for the Messages API, so that the real CLI runs with no account."""

import itertools
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LAST_WORDS = "That is all."


def read(path):
    return "Read", {"file_path": str(path)}


def edit(path, old, new):
    return "Edit", {"file_path": str(path), "old_string": old, "new_string": new}


def write(path, text):
    return "Write", {"file_path": str(path), "content": text}


class Model:
    """Makes one tool call a reply, in the script's order, and then ends the turn."""

    def __init__(self):
        self.script, self.conversation = deque(), []
        self.turn_is_over, self.last_words = False, LAST_WORDS
        # What it says before its next tool calls, one text for each.
        self.remarks = deque()
        self._numbers = itertools.count()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def play(self, *calls):
        self.script, self.turn_is_over = deque(calls), False

    def heard(self):
        """All the text in the latest request."""
        return "\n".join(_strings(self.conversation))

    def events(self, request):
        """The reply to one request, as the events of a stream."""
        # Requests without the file tools are side jobs, such as naming the conversation.
        is_main = "Read" in [tool.get("name") for tool in request.get("tools", [])]
        if is_main:
            self.conversation = request["messages"]
            self.turn_is_over = not self.script
        number = next(self._numbers)
        blocks = []
        if is_main and self.script and self.remarks:
            remark = {"type": "text_delta", "text": self.remarks.popleft()}
            blocks.append(({"type": "text", "text": ""}, remark))
        if is_main and self.script:
            name, arguments = self.script.popleft()
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
            reason = "tool_use"
        else:
            block, reason = {"type": "text", "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": self.last_words if is_main else "Edits"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        yield "message_start", {"message": {**head, "model": request["model"], "usage": usage}}
        for index, (start, rest) in enumerate([*blocks, (block, delta)]):
            yield "content_block_start", {"index": index, "content_block": start}
            yield "content_block_delta", {"index": index, "delta": rest}
            yield "content_block_stop", {"index": index}
        yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
        yield "message_stop", {}

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class _Handler(BaseHTTPRequestHandler):
    def log_request(self, *_):
        """Only errors are worth printing."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages" or not request.get("stream"):
            self.send_error(404)
            return
        body = "".join(
            f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
            for kind, fields in self.server.model.events(request)
        ).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
