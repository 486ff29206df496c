"""Hooks of the user's own, and Claude Code in print mode."""

import json
import shlex
from contextlib import closing

from tests.agents.claude import prepare
from tests.agents.model import Model
from tests.support.scratch import COMMAND
from tests.support.waiting import until

START_SECONDS = 90


def printing(answer, delay=0):
    """A shell command that gives this answer."""
    return f"cat >/dev/null; sleep {delay}; printf %s {shlex.quote(json.dumps(answer))}"


def own_hook(event, matcher, delay=0, **fields):
    """Settings with one hook, in the form that Claude Code, Codex and Gemini CLI share."""
    command = printing({"hookSpecificOutput": {"hookEventName": event, **fields}}, delay)
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    return {"hooks": {event: [group]}}


class PrintingClaude:
    """`code-preview run claude -p`, whose model makes these calls."""

    def __init__(self, world, *calls, options=()):
        self.model = world.enter_context(closing(Model()))
        self.model.play(*calls)
        command = [*COMMAND, "run", "claude", *options, "-p", "go on"]
        self.terminal = world.terminal(command, env=prepare(world, self.model), size=(300, 40))
        until(lambda: self.model.conversation, self.terminal.screen, START_SECONDS)


def wait_for_exit(agent):
    agent.terminal.process.wait(START_SECONDS)
    assert agent.model.turn_is_over, agent.terminal.screen()
