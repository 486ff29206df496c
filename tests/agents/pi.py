"""The real pi, on a terminal or with `--print`."""

import json
import os
from contextlib import closing

from tests.agents.claude import PROGRAM
from tests.agents.openai_model import OpenAIModel
from tests.agents.opencode import NEWER_PROGRAMS, Driver

NODE = PROGRAM.parents[3] / "node/bin"


class Pi(Driver):
    name = "pi"
    title = "pi"
    program = NEWER_PROGRAMS / "pi"
    TUI = ("go",)
    PRINTING = ("--print", "go")

    def __init__(self, world):
        self._world = world
        self.model = world.enter_context(closing(OpenAIModel()))
        self.home = world.scratch.home / ".pi/agent"
        provider = {
            "baseUrl": self.model.url,
            "api": "openai-completions",
            "apiKey": "not-a-key",
            "models": [{"id": "scripted"}],
        }
        settings = {"defaultProvider": "local", "defaultModel": "scripted", "quietStartup": True}
        files = {"models.json": {"providers": {"local": provider}}, "settings.json": settings}
        for name, value in files.items():
            world.scratch.file(self.home / name, json.dumps(value))
        path = os.pathsep.join(map(str, [NEWER_PROGRAMS, NODE, os.defpath]))
        self.env = {"PATH": path, "PI_OFFLINE": "1"}

    @staticmethod
    def edit(path, *texts):
        """`texts` are an old text and a new one, for each replacement."""
        pairs = zip(texts[::2], texts[1::2], strict=True)
        edits = [{"oldText": old, "newText": new} for old, new in pairs]
        return "edit", {"path": str(path), "edits": edits}

    @staticmethod
    def write(path, content):
        return "write", {"path": str(path), "content": content}

    @staticmethod
    def shell(command):
        return "bash", {"command": command}

    def finish(self):
        super().finish()
        self.terminal.see_no("Working")

    def interrupt(self):
        self.terminal.see("Working")
        self.terminal.type("\x1b[27u")
        self.terminal.see_no("Working")
