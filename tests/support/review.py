import json

import pytest

from tests.support.waiting import until

OLD = "def greet(name):\n    return 'hello ' + name\n\n\ndef leave():\n    return 'bye'\n"
NEW = OLD.replace("hello", "welcome")
NOTES = "my notes\nsecond line\nthird line\n"
LAYOUTS = ["inline", "tab", "vsplit"]

every_layout = pytest.mark.parametrize("layout", LAYOUTS)
new_and_existing = pytest.mark.parametrize("exists", [True, False], ids=["existing", "new"])
both_renderers = pytest.mark.parametrize("layout", ["inline", "tab"])


def settings(**options):
    """Lua that sets vim.g.code_preview. The pauses are short, so that tests are quick."""
    chosen = {"idle_ms": 30, "unsaved_idle_ms": 60, **options}
    return f"vim.g.code_preview = vim.json.decode([==[{json.dumps(chosen)}]==])\n"


class Review:
    """A person in Neovim with notes.txt open, and an agent that proposes changes to app.py."""

    def __init__(self, world, daemon, *arguments, layout, exists, init="", options=None, **more):
        self.daemon, self.scratch = daemon, world.scratch
        self.path = self.scratch.workspace / "app.py"
        if exists:
            self.scratch.file("app.py", OLD)
        self.scratch.file("notes.txt", NOTES)
        init = settings(**{"layout": layout, **(options or {})}) + init
        self.nvim = world.neovim(*(arguments or ["notes.txt"]), init=init, **more)
        daemon.wait_for_editor(self.nvim)
        self.agent = world.agent(daemon)
        self.remember()

    def remember(self):
        """Take the editor as it is now for what a review must leave behind."""
        self.before = self.nvim.snapshot()

    def propose(self, text=NEW, tab="tab", path=None):
        return self.agent.open_diff(path or self.path, text, tab)

    def show(self, text=NEW, tab="tab", path=None):
        """Propose, and wait until the cursor is in that preview."""
        count = len(self.nvim.events("Opened"))
        call = self.propose(text, tab, path)
        until(lambda: len(self.nvim.events("Opened")) > count, self.nvim.screen)
        self.nvim.wait_for_preview("")
        return call

    def wait_until_known(self, count):
        """Wait until this many previews have reached the editor, on screen or not."""
        wanted = f"{count} preview{'s' * (count > 1)}" if count else ""
        shown = "(require('code_preview').status():match('^%d+ previews?') or '')"
        self.nvim.wait_for(f"{shown} == '{wanted}'")

    def assert_tidy(self):
        """No preview is left, each fired its two events once, and Neovim reported no error."""
        nvim = self.nvim
        self.daemon.wait_for_previews(0)
        self.wait_until_known(0)
        nvim.wait_until_as(self.before)
        until(lambda: len(nvim.events("Closed")) >= len(nvim.events("Opened")))
        opened, closed = ([e["id"] for e in nvim.events(name)] for name in ("Opened", "Closed"))
        assert sorted(opened) == sorted(closed) == sorted(set(opened))
        assert "stack traceback" not in nvim.messages()
        assert "Error" not in nvim.messages()
