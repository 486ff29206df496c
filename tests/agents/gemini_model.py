"""A scripted stand-in for the Gemini API, so that the real CLI runs with no account."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LAST_WORDS = "That is all."


def replace(path, old, new):
    arguments = {"file_path": str(path), "old_string": old, "new_string": new}
    return {"name": "replace", "args": {**arguments, "instruction": "Change it."}}


def write(path, text):
    return {"name": "write_file", "args": {"file_path": str(path), "content": text}}


class GeminiModel:
    """Makes one tool call a reply, in the script's order, and then ends the turn."""

    def __init__(self):
        self.play()
        self.conversation = []
        self.last_words = LAST_WORDS
        # What it says before its next tool calls, one text for each.
        self.remarks = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def play(self, *calls):
        self._script, self._news, self.turn_is_over = deque(calls), [], False

    @property
    def was_asked(self):
        return bool(self._news)

    def heard(self):
        """The prompt and the tools' results, since the script began."""
        return json.dumps(self._news, ensure_ascii=False)

    def reply(self, request):
        parts = [{"text": self.last_words}]
        # Requests without tools are side jobs.
        if request.get("tools"):
            self.conversation = request["contents"]
            self._news.append(request["contents"][-1])
            self.turn_is_over = not self._script
            if self._script:
                parts = [{"text": self.remarks.popleft()}] if self.remarks else []
                parts.append({"functionCall": self._script.popleft()})
        content = {"role": "model", "parts": parts}
        return {"candidates": [{"content": content, "finishReason": "STOP"}], "totalTokens": 1}

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_request(self, *_):
        """Only errors are worth printing."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text, kind = json.dumps(self.server.model.reply(request)), "application/json"
        if "streamGenerateContent" in self.path:
            text, kind = f"data: {text}\n\n", "text/event-stream"
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())
