"""A person at a review in Neovim. Each step waits until the review has taken it in."""

import re

from tests.support.waiting import until

_REVIEW = "require('code_preview.state').review"
# No call is under way, and the wanted file has been drawn.
_SETTLED = """
local state = require("code_preview.state")
local review = state.review
return review and review.tab and not (next(state.calls) or review.awaited or review.cursor_to)
  and review.next_file == nil
  and (not review.file or review.is_left or state.view and state.view.is_drawn)
  and (review.file and review.file.name or "")
"""
_LINES = f"""
local buf = ({_REVIEW} or {{}}).panel_buf
return buf and vim.api.nvim_buf_is_loaded(buf)
  and vim.api.nvim_buf_get_lines(buf, 0, -1, true) or {{}}
"""


class Panel:
    def __init__(self, nvim):
        self.nvim = nvim

    def text(self):
        return "\n".join(self.nvim.lua(_LINES))

    def see(self, pattern):
        return until(lambda: re.search(pattern, self.text()), self.nvim.screen)

    def at(self, name):
        """Wait until this file is on show."""
        until(lambda: self.nvim.lua(_SETTLED) == name, self.nvim.screen)

    def press(self, keys, name):
        """Press keys, and wait until this file is on show."""
        self.nvim.keys(keys)
        self.at(name)

    def open(self, scope, name):
        self.press(f":CodePreview {scope}<CR>", name)

    def go_to_row(self, text):
        self.see(re.escape(text))
        if not self.has_cursor():
            self.nvim.keys("gQ")
            until(self.has_cursor, self.nvim.screen)
        self.nvim.keys(f"gg/\\V{text}<CR>")

    def choose(self, name):
        self.go_to_row(name)
        self.press("<CR>", name)

    def has_cursor(self):
        return self.nvim.eval("&filetype") == "code-preview-review"

    def line(self):
        return self.nvim.eval("getline('.')")

    def close(self):
        until(lambda: isinstance(self.nvim.lua(_SETTLED), str), self.nvim.screen)
        self.nvim.keys("q" if self.has_cursor() else ":q<CR>")
        self.nvim.wait_for(f"not {_REVIEW}")
