import itertools

import pytest

from tests.support.review import OLD


@pytest.fixture
def app(scratch):
    return scratch.file("app.py", OLD)


@pytest.fixture
def claude(world, scratch):
    """Runs one of Claude Code's hooks, with a payload of the shape that it sends."""
    numbers = itertools.count()

    def run(event, tool=None, given=None, *options, env=None, **fields):
        payload = {"session_id": "one", "cwd": str(scratch.workspace), "hook_event_name": event}
        if tool:
            payload |= {"tool_name": tool, "tool_input": given}
        if tool and event != "PermissionRequest":
            payload["tool_use_id"] = f"toolu_{next(numbers)}"
        return world.hook("claude", event, {**payload, **fields}, *options, env=env)

    return run
