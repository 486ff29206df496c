"""The real OpenCode 1 and 2, on a terminal or with `opencode run`."""

import json
import os
import re
from contextlib import closing

from tests.agents.claude import PROGRAM
from tests.agents.openai_model import OpenAIModel
from tests.support.scratch import COMMAND
from tests.support.waiting import until

_START_SECONDS = 90
NEWER_PROGRAMS = PROGRAM.parents[3] / "newer-agents/node_modules/.bin"
# OpenCode gives this model apply_patch, in place of edit and write.
PATCHING_MODEL = "gpt-5.4"


def edit(path, old, new):
    return "edit", {"filePath": str(path), "oldString": old, "newString": new}


def write(path, content):
    return "write", {"filePath": str(path), "content": content}


def patch(*lines):
    return "apply_patch", {"patchText": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


class Driver:
    """Starts and prompts an agent that runs a plugin of ours."""

    def start(self, *arguments, steps, through_run=True, cwd=None):
        """Start it with a first prompt, and wait until the model has taken the first step."""
        self.model.play(*steps)
        self.model.conversation = []
        program = [*COMMAND, "run", self.name] if through_run else [self.program]
        command = [*program, *arguments]
        self.terminal = self._world.terminal(command, cwd=cwd, env=self.env, size=(120, 40))
        until(self._has_started, self.terminal.screen, _START_SECONDS)

    def _has_started(self):
        if "Enter starts it now" in self.terminal.screen():
            self.terminal.type("\r")
            self.terminal.see_no("Enter starts it now")
        return self.model.conversation

    def ask(self, *steps):
        self.model.play(*steps)
        self.terminal.type("one more")
        self.terminal.see("one more")
        self.terminal.type("\r")

    def finish(self):
        until(lambda: self.model.turn_is_over, self.terminal.screen)


class OpenCode(Driver):
    name = "opencode"
    title = "OpenCode"
    program = PROGRAM.with_name("opencode")
    TUI = ("--prompt", "go")
    PRINTING = ("run", "go")

    def __init__(self, world, *, model="scripted", asks=False, permission=None):
        self._world = world
        self.model = world.enter_context(closing(OpenAIModel()))
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "models": {model: {}},
            "options": {"baseURL": self.model.url, "apiKey": "not-a-key"},
        }
        settings = {"model": f"local/{model}", "provider": {"local": provider}, "snapshot": False}
        if asks or permission:
            settings["permission"] = permission or {"edit": "ask"}
        self.env = {
            "PATH": f"{self.program.parent}{os.pathsep}{os.defpath}",
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        }

    def finish(self):
        super().finish()
        self.terminal.see_no("esc .*interrupt")

    def interrupt(self):
        def asks_again():
            # The second Esc must follow within seconds, which a busy machine can miss.
            self.terminal.type("\x1b[27u")
            return "interrupted" in self.terminal.see("again to interrupt|interrupted")[0]

        until(asks_again, self.terminal.screen)


class OpenCode2(OpenCode):
    """Without `run` or --standalone it starts a service, which the test must stop."""

    program = NEWER_PROGRAMS / "opencode"

    @staticmethod
    def edit(path, old, new, **more):
        return "edit", {"path": str(path), "oldString": old, "newString": new, **more}

    @staticmethod
    def write(path, content):
        return "write", {"path": str(path), "content": content}

    @staticmethod
    def shell(command):
        return "shell", {"command": command}

    def interrupt(self):
        """Go by the footer, since the words of an earlier interrupt may still be on the screen."""

        def has_stopped():
            if hint := re.search("esc .*interrupt", self.terminal.screen()):
                self.terminal.type("\x1b[27u")
                self.terminal.see_no(hint[0])
            return not hint

        self.terminal.see("esc .*interrupt")
        until(has_stopped, self.terminal.screen)
