"""The real Claude Code on a terminal, started as a user starts it: `code-preview run claude`."""

import json
import os
import re
import time
from contextlib import closing
from pathlib import Path

from tests.agents.model import Model
from tests.support.daemon import control
from tests.support.detached import stop_daemon
from tests.support.scratch import COMMAND
from tests.support.waiting import until

PROGRAM = Path(__file__).resolve().parents[2] / ".tools/agents/node_modules/.bin/claude"
_KEY = "not-a-key-since-the-model-is-scripted"
_START_SECONDS = 90


def prepare(world, model, preferences=None):
    """Answer the first-run questions, and nothing else. Return the environment."""
    scratch = world.scratch
    answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [_KEY[-20:]]},
        "projects": {str(scratch.workspace): {"hasTrustDialogAccepted": True}},
    }
    (scratch.home / ".claude.json").write_text(json.dumps({**answers, **(preferences or {})}))
    world.callback(stop_daemon, scratch)
    return {
        "PATH": f"{PROGRAM.parent}{os.pathsep}{os.defpath}",
        "ANTHROPIC_API_KEY": _KEY,
        "ANTHROPIC_BASE_URL": model.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_IDE_SKIP_AUTO_INSTALL": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


class Claude:
    def __init__(self, world, *arguments, env=None, preferences=None, connects=True):
        self.scratch = world.scratch
        self.model = world.enter_context(closing(Model()))
        env = {**prepare(world, self.model, preferences), **(env or {})}
        command = [*COMMAND, "run", "claude", *arguments]
        self.terminal = world.terminal(command, env=env, size=(120, 40))
        # pytest shows this only for a test that failed.
        world.callback(lambda: print(self.terminal.screen()))
        if self.terminal.see("❯|Enter starts it now", _START_SECONDS)[0] != "❯":
            self.terminal.type("\r")
            self.terminal.see("❯", _START_SECONDS)
        if connects:
            self.wait_until_connected()

    def warnings(self):
        """What `run` said before Claude Code took the screen."""
        return "\n".join(
            re.findall(r"code-preview: .*", self.terminal.raw.decode(errors="replace"))
        )

    def status(self):
        return control(self.scratch, "status")["result"]

    def wait_until_connected(self):
        pid = self.terminal.process.pid
        until(lambda: pid in [a.get("pid") for a in self.status()["agents"]], self.terminal.screen)
        # The reply to a prompt that is sent in the same moment goes without the connection.
        until(self._model_is_offered_the_editor, self.terminal.screen)

    def _model_is_offered_the_editor(self):
        self.ask(prompt="hello")
        self.finish()
        return "mcp__ide__getDiagnostics" in self.model.heard()

    def ask(self, *calls, prompt="go on"):
        """Send a prompt, to which the model replies with these tool calls."""
        self.model.play(*calls)
        self.terminal.type(prompt)
        # An Enter that arrives with the text counts as part of a paste.
        self.terminal.see(rf"^❯.*{prompt}\s*\n─")
        self.terminal.type("\r")

    def finish(self):
        until(lambda: self.model.turn_is_over, self.terminal.screen)
        self.terminal.see_no("esc to interrupt")

    def answer(self, choice):
        """Choose "Yes" or "No" at Claude's own prompt."""
        key = self.terminal.see(rf"(\d)\. {choice}\s*$")[1]
        due = 0

        def taken():
            # A prompt ignores keys for its first moments, and the screen does not show how long.
            nonlocal due
            if "1. Yes" not in self.terminal.screen():
                return True
            if time.monotonic() > due:
                self.terminal.type(key)
                due = time.monotonic() + 1
            return False

        until(taken, self.terminal.screen)
