"""Requests as the command line sees them, and as Claude Code's hook makes them."""

from tests.support.daemon import control
from tests.support.waiting import PATIENCE, until

PLAN = "# Plan\n\n1. Paint the violets green.\n2. Remove the roses.\n"
QUESTIONS = [
    {
        "question": "Which colour?",
        "header": "Colour",
        "multiSelect": False,
        "options": [
            {"label": "Green", "description": "Like grass"},
            {"label": "White", "description": "Like snow"},
        ],
    },
    {
        "question": "Which flowers?",
        "header": "Flowers",
        "multiSelect": True,
        "options": [
            {"label": "Roses", "description": "The red ones"},
            {"label": "Violets", "description": "The blue ones"},
        ],
    },
]


class Queue:
    """The daemon's requests."""

    def __init__(self, scratch, explain=str):
        self._scratch = scratch
        self._explain = explain

    def listed(self):
        return control(self._scratch, "status")["result"]["requests"]

    def wait_for(self, text, *, answerable=True, timeout=PATIENCE):
        """Return the request that has this text, as it is shown."""

        def shown():
            for each in self.listed():
                if text in each["text"] and bool(each["acts"]) == answerable:
                    return control(self._scratch, "request/show", id=each["id"]).get("result")
            return None

        return until(shown, lambda: f"{self.listed()}\n{self._explain()}", timeout)

    def wait_until_empty(self):
        until(lambda: not self.listed(), lambda: f"{self.listed()}\n{self._explain()}")

    def decide(self, request, act, **fields):
        reply = control(self._scratch, "request/decide", id=request["id"], act=act, **fields)
        return reply["result"]["ending"] if "result" in reply else reply["error"]["message"]


def details(request):
    return {each["label"]: each["text"] for each in request["details"]}


def ask(world, tool, given, *, env=None, **fields):
    """Start the hook with which Claude Code asks the person about this call."""
    payload = {
        "session_id": "asking",
        "cwd": str(world.scratch.workspace),
        "permission_mode": "default",
        "tool_name": tool,
        "tool_input": given,
        **fields,
    }
    return world.hook("claude", "PermissionRequest", payload, env=env)
