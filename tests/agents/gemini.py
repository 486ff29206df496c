"""The real Gemini CLI on a terminal, installed and started as a user does it."""

import json
import os
import shutil
import time
from contextlib import closing
from pathlib import Path

import psutil

from tests.agents.gemini_model import GeminiModel
from tests.support.daemon import control
from tests.support.detached import stop_daemon
from tests.support.scratch import COMMAND
from tests.support.waiting import until

PROGRAM = Path(__file__).resolve().parents[2] / ".tools/agents/node_modules/.bin/gemini"
START_SECONDS = 90
_IDLE = "Type your message"
_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "model": {"name": "gemini-2.5-pro"},
}


class Gemini:
    """Has answered the first-run questions, and has our hooks installed in the project."""

    def __init__(self, world):
        self._world, self.scratch = world, world.scratch
        self.model = world.enter_context(closing(GeminiModel()))
        self.env = {
            "PATH": os.pathsep.join([str(Path(shutil.which("node")).parent), os.defpath]),
            "GEMINI_API_KEY": "not-a-key-since-the-model-is-scripted",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
        }
        own = self.scratch.folder("home/.gemini")
        (own / "settings.json").write_text(json.dumps(_SETTINGS))
        trusted = {str(self.scratch.workspace): "TRUST_FOLDER"}
        (own / "trustedFolders.json").write_text(json.dumps(trusted))
        installed = self.scratch.cli("install", "gemini")
        assert installed.returncode == 0, installed.stderr
        world.callback(stop_daemon, self.scratch)

    def configure(self, **settings):
        """Add to the user's settings."""
        file = self.scratch.home / ".gemini/settings.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))

    def start(self, *arguments):
        command = [*COMMAND, "run", PROGRAM, *arguments]
        self.terminal = self._world.terminal(command, env=self.env, size=(120, 50))

    def converse(self, *arguments):
        self.start(*arguments)
        self.terminal.see(_IDLE, START_SECONDS)
        until(lambda: self.status()["agents"], self.terminal.screen)

    def status(self):
        return control(self.scratch, "status")["result"]

    def ask(self, *calls, prompt="go on"):
        """Send a prompt, to which the model replies with these tool calls."""
        self.model.play(*calls)
        self.terminal.type(prompt)
        due = time.monotonic() + 0.1

        def is_sent():
            # An Enter soon after another key counts as a pasted newline, so it may take several.
            nonlocal due
            if self.model.was_asked:
                return True
            screen = self.terminal.screen()
            if time.monotonic() > due and _IDLE not in screen:
                self.terminal.type("\r")
                due = time.monotonic() + 1
            elif time.monotonic() > due + 5 and "esc to cancel" not in screen:
                # Some time after a cancel, it empties its input of whatever has been typed since.
                self.terminal.type(prompt)
                due = time.monotonic() + 0.1
            return False

        until(is_sent, self.terminal.screen)

    def finish(self):
        until(lambda: self.model.turn_is_over, self.terminal.screen)
        self.wait_until_idle()

    def wait_until_idle(self):
        self.terminal.see_no("esc to cancel|Apply this change")
        self.terminal.see(_IDLE)

    def answer(self, key):
        """Press a key at Gemini CLI's own prompt."""
        self.terminal.see("Apply this change")
        self.terminal.type(key)

    def signal(self, number):
        """To the process that does the work, which is the child of the one that was started."""
        (child,) = psutil.Process(self.terminal.process.pid).children()
        child.send_signal(number)
