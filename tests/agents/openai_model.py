"""A scripted stand-in for OpenAI's Responses and Chat Completions APIs."""

import itertools
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.agents.model import LAST_WORDS


class OpenAIModel:
    """Answers each request with the script's next step, and then ends the turn.

    A step is a call, `(tool, arguments)`, or a list of calls for one reply. Arguments that are a
    string make a free-form call, which only the Responses API has.
    """

    def __init__(self):
        self.script, self.conversation = deque(), []
        self.turn_is_over, self.last_words = False, LAST_WORDS
        # What it says before its next steps, one text for each.
        self.remarks = deque()
        # While this holds, it makes its latest step again.
        self.repeats_while, self._step = lambda: False, []
        self._numbers = itertools.count()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def play(self, *steps):
        self.script, self.turn_is_over = deque(steps), False

    def heard(self):
        """All the text in the latest request, but for the model's own tool calls."""
        return "\n".join(_strings(self.conversation))

    def next_calls(self, request):
        """The reply's calls, each with an id."""
        if _is_side_job(request):
            return []
        self.conversation = request.get("input") or request["messages"]
        if self._step and self.repeats_while():
            self.script.appendleft(self._step)
        self.turn_is_over = not self.script
        step = self._step = self.script.popleft() if self.script else []
        calls = step if isinstance(step, list) else [step]
        return [(f"call_{next(self._numbers)}", *call) for call in calls]

    def next_words(self, calls):
        if not calls:
            return self.last_words
        return self.remarks.popleft() if self.remarks else None

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _is_side_job(request):
    """Such as naming the conversation: it offers no tools, or wants its answer in a schema."""
    offers = [request, *(item for item in request.get("input", []) if isinstance(item, dict))]
    wanted = request.get("text", {}).get("format", {}).get("type")
    return wanted == "json_schema" or not any(each.get("tools") for each in offers)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict) and not str(value.get("type")).endswith("_call"):
        yield from _strings([item for key, item in value.items() if key != "tool_calls"])


def _item(call_id, tool, arguments):
    namespace, _, name = tool.rpartition(".")
    head = {"id": f"item_{call_id}", "call_id": call_id, "name": name, "status": "completed"}
    head |= {"namespace": namespace} if namespace else {}
    if isinstance(arguments, str):
        return {**head, "type": "custom_tool_call", "input": arguments}
    return {**head, "type": "function_call", "arguments": json.dumps(arguments)}


def _responses(model, calls, text):
    """The whole reply, and the same as the events of a stream."""
    words = {"type": "output_text", "text": text, "annotations": []}
    message = {"id": "msg", "type": "message", "role": "assistant", "status": "completed"}
    output = [] if text is None else [{**message, "content": [words]}]
    output += [_item(*call) for call in calls]
    head = {"id": "resp", "object": "response", "created_at": 0, "model": model}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    whole = {**head, "status": "completed", "output": output, "usage": usage}
    events = [("created", {"response": {**head, "status": "in_progress", "output": []}})]
    for index, item in enumerate(output):
        events.append(("output_item.added", {"output_index": index, "item": item}))
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append(("completed", {"response": whole}))
    return whole, [
        f"event: response.{kind}\ndata: "
        + json.dumps({"type": f"response.{kind}", "sequence_number": number, **fields})
        for number, (kind, fields) in enumerate(events)
    ]


def _chat(model, calls, text):
    tool_calls = [
        {
            "index": index,
            "id": call_id,
            "type": "function",
            "function": {"name": tool, "arguments": json.dumps(arguments)},
        }
        for index, (call_id, tool, arguments) in enumerate(calls)
    ]
    said = {"content": text, "tool_calls": tool_calls} if calls else {"content": text}
    message, reason = {"role": "assistant", **said}, "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}

    def reply(kind, **choice):
        choices = [{"index": 0, "finish_reason": None, **choice}]
        return {"id": "chat", "object": kind, "created": 0, "model": model, "choices": choices}

    chunks = [
        reply("chat.completion.chunk", delta=message),
        {**reply("chat.completion.chunk", delta={}, finish_reason=reason), "usage": usage},
    ]
    whole = {**reply("chat.completion", message=message, finish_reason=reason), "usage": usage}
    return whole, [*(f"data: {json.dumps(chunk)}" for chunk in chunks), "data: [DONE]"]


_APIS = {"/v1/responses": _responses, "/v1/chat/completions": _chat}


class _Handler(BaseHTTPRequestHandler):
    def log_request(self, *_):
        """Only errors are worth printing."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if (api := _APIS.get(self.path)) is None:
            self.send_error(404)
            return
        model = self.server.model
        calls = model.next_calls(request)
        whole, events = api(request["model"], calls, model.next_words(calls))
        if request.get("stream"):
            kind, body = "text/event-stream", "".join(f"{event}\n\n" for event in events)
        else:
            kind, body = "application/json", json.dumps(whole)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())
